//! The record of a batch: a line of JSON for each finished piece of work, written after its files are in place.

use super::{BatchError, Shard};
use crate::digest::Digest;
use crate::output::{OutputError, write_whole};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// One line: a model, or one frame of it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Entry {
    pub name: String,
    /// Its number, and how many the model has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<[u32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub outputs: Vec<Stamped>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The model first, then the files that it names.
    pub inputs: Vec<Stamped>,
    /// References that were not found as written, each with the file that has it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unresolved: Vec<[String; 2]>,
    /// Of the release and the options.
    pub recipe: Option<Digest>,
}

/// A file and its contents.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(super) struct Stamped {
    pub file: String,
    pub xxh128: Digest,
}

impl Stamped {
    pub fn is_intact(&self, folder: &Path) -> bool {
        let file = folder.join(&self.file);
        file.is_file() && Digest::of_file(file).is_ok_and(|digest| digest == self.xxh128)
    }
}

/// This shard's record, and what all earlier runs recorded. Lines stay on the disk until they are needed.
pub(super) struct Record {
    path: PathBuf,
    log: Mutex<File>,
    earlier: Mutex<BufReader<File>>,
    /// For each earlier line, the digest of its name and its offset. Sorted.
    index: Vec<(Digest, u64)>,
}

impl Record {
    /// `batch`, or `batch-2-of-8`.
    pub fn stem(Shard { number, count }: Shard) -> String {
        if count == 1 {
            "batch".into()
        } else {
            format!("batch-{number}-of-{count}")
        }
    }

    fn path(folder: &Path, shard: Shard) -> PathBuf {
        folder.join(Self::stem(shard)).with_extension("jsonl")
    }

    /// Other programs call their files `batch.jsonl` too. A line that is not JSON at all may be a killed run's.
    pub fn check(folder: &Path, shard: Shard) -> Result<(), BatchError> {
        let path = Self::path(folder, shard);
        let Ok(file) = File::open(&path) else {
            return Ok(());
        };
        let mut lines = BufReader::new(file).split(b'\n').map_while(Result::ok);
        match lines.find_map(|line| serde_json::from_slice::<serde_json::Value>(&line).ok()) {
            Some(first) if first.get("recipe").and(first.get("outputs")).is_none() => {
                Err(BatchError::NotARecord(path))
            }
            _ => Ok(()),
        }
    }

    pub fn open(folder: &Path, shard: Shard) -> Result<Self, BatchError> {
        let path = Self::path(folder, shard);
        // The newline ends any line that a killed run left unfinished.
        let log = File::options().create(true).append(true).open(&path);
        let log = log
            .and_then(|mut log| writeln!(log).map(|()| log))
            .map_err(OutputError::writing(&path))?;
        let mut index = Vec::new();
        let earlier = Self::gather(folder, &mut index).map_err(BatchError::reading(folder))?;
        Ok(Self {
            path,
            log: log.into(),
            earlier: BufReader::new(earlier).into(),
            index,
        })
    }

    /// Copies every shard's record into one nameless file, since the others may be at work, and may be thousands.
    fn gather(folder: &Path, index: &mut Vec<(Digest, u64)>) -> io::Result<File> {
        let (mut copy, mut offset) = (io::BufWriter::new(tempfile::tempfile_in(folder)?), 0);
        for found in fs::read_dir(folder)? {
            let found = found?;
            if found
                .file_name()
                .to_str()
                .is_some_and(|name| name.starts_with("batch") && name.ends_with(".jsonl"))
                && let Ok(file) = File::open(found.path())
            {
                for_each_entry(BufReader::new(file), |entry, _, line| {
                    index.push((Digest::of(&entry.name), offset));
                    offset += line.len() as u64;
                    copy.write_all(line)
                })?;
            }
        }
        index.sort_unstable();
        Ok(copy.into_inner()?)
    }

    /// What earlier runs recorded under `name`.
    pub fn earlier(&self, name: &str) -> Vec<Entry> {
        let key = Digest::of(name);
        let lines = self.index[self.index.partition_point(|line| line.0 < key)..]
            .iter()
            .take_while(|line| line.0 == key);
        let read = |&(_, offset): &(Digest, u64)| {
            let mut file = self.earlier.lock().unwrap_or_else(PoisonError::into_inner);
            serde_json::from_slice(&line_at(&mut file, offset).ok()?).ok()
        };
        lines.filter_map(read).collect()
    }

    pub fn add(&self, entry: &Entry) -> Result<(), OutputError> {
        let line = serde_json::to_string(entry).map_err(io::Error::other);
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        line.and_then(|line| log.write_all((line + "\n").as_bytes()))
            .map_err(OutputError::writing(&self.path))
    }

    /// Keeps the last word on each piece of work, in order, so that the record does not depend on threads.
    pub fn tidy(self) -> Result<PathBuf, OutputError> {
        drop((self.log, self.earlier, self.index));
        write_whole(&self.path, |tidy| {
            let (mut file, mut lines) = (BufReader::new(File::open(&self.path)?), Vec::new());
            for_each_entry(&mut file, |entry, offset, _| {
                lines.push((entry.name, offset, entry.frame, entry.error.is_some()));
                Ok(())
            })?;
            lines.sort_unstable();
            for model in lines.chunk_by(|a, b| a.0 == b.0) {
                // Frames replace a still or another number of frames. A failure replaces nothing: those files remain.
                let drawn = model.iter().filter(|line| !line.3);
                let count = |frame: Option<[u32; 2]>| frame.map(|[_, count]| count);
                let current = drawn.clone().next_back().map(|line| count(line.2));
                let latest: BTreeMap<_, _> = drawn
                    .filter(|line| Some(count(line.2)) == current)
                    .map(|line| (line.2, line.1))
                    .collect();
                let failure = model.last().filter(|line| line.3).map(|line| line.1);
                latest
                    .into_values()
                    .chain(failure)
                    .try_for_each(|offset| tidy.write_all(&line_at(&mut file, offset)?))?;
            }
            Ok(())
        })?;
        Ok(self.path)
    }
}

fn line_at(file: &mut BufReader<File>, offset: u64) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    file.seek(SeekFrom::Start(offset))
        .and_then(|_| file.read_until(b'\n', &mut line))
        .map(|_| line)
}

/// Calls `visit` with each whole line's entry, offset and bytes.
fn for_each_entry(
    mut file: impl BufRead,
    mut visit: impl FnMut(Entry, u64, &[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let (mut line, mut offset) = (Vec::new(), 0);
    while file.read_until(b'\n', &mut line)? > 0 {
        if let (Ok(entry), Some(b'\n')) = (serde_json::from_slice(&line), line.last()) {
            visit(entry, offset, &line)?;
        }
        offset += line.len() as u64;
        line.clear();
    }
    Ok(())
}
