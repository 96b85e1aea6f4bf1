//! The record of a batch: one line of JSON for each model or frame, written after its files are in place.

use super::{BatchError, Shard};
use crate::digest::Digest;
use crate::output::{OutputError, write_whole};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// A frame's number and the model's number of frames, or `None` for a still picture.
pub(super) type Frame = Option<[u32; 2]>;

/// One line of the record: a model, or one frame of it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Entry {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Frame,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub outputs: Vec<HashedFile>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The model first, then the files that it refers to.
    pub inputs: Vec<HashedFile>,
    /// References that were not found as written, each with the file that contains it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unresolved: Vec<[String; 2]>,
    /// The hash of the release and the options.
    #[serde(rename = "recipe")]
    pub options_hash: Option<Digest>,
}

/// A file's path and the hash of its contents.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(super) struct HashedFile {
    pub file: String,
    pub xxh128: Digest,
}

impl HashedFile {
    /// Whether the file, relative to `folder`, still has this hash.
    pub fn is_unchanged(&self, folder: &Path) -> bool {
        let file = folder.join(&self.file);
        file.is_file() && Digest::of_file(file).is_ok_and(|digest| digest == self.xxh128)
    }
}

/// This shard's record, and the entries of all earlier runs. Those stay on disk until they are needed.
pub(super) struct Record {
    path: PathBuf,
    log: Mutex<File>,
    earlier: Mutex<BufReader<File>>,
    /// For each line of `earlier`, the hash of its name and its offset. Sorted.
    index: Vec<(Digest, u64)>,
}

/// What [`Record::compact`] needs to know of a line. Lines sort by name, and then in the order written.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    name: String,
    offset: u64,
    frame: Frame,
    failed: bool,
}

impl Record {
    fn path(folder: &Path, shard: Shard) -> PathBuf {
        folder.join(shard.file_stem()).with_extension("jsonl")
    }

    /// Refuses another program's `batch.jsonl`. Lines that are not JSON are ignored: a killed run can leave one.
    pub fn check(folder: &Path, shard: Shard) -> Result<(), BatchError> {
        let path = Self::path(folder, shard);
        let Ok(file) = File::open(&path) else {
            return Ok(());
        };
        let mut lines = BufReader::new(file).split(b'\n').map_while(Result::ok);
        match lines.find_map(|line| serde_json::from_slice::<serde_json::Value>(&line).ok()) {
            Some(first) if first.get("recipe").is_none() || first.get("outputs").is_none() => {
                Err(BatchError::NotARecord(path))
            }
            _ => Ok(()),
        }
    }

    pub fn open(folder: &Path, shard: Shard) -> Result<Self, BatchError> {
        let path = Self::path(folder, shard);
        let log = File::options().create(true).append(true).open(&path);
        let mut log = log.map_err(OutputError::writing(&path))?;
        // The newline ends any line that a killed run left unfinished.
        writeln!(log).map_err(OutputError::writing(&path))?;
        let mut index = Vec::new();
        let earlier = Self::snapshot(folder, &mut index).map_err(BatchError::reading(folder))?;
        Ok(Self {
            path,
            log: log.into(),
            earlier: BufReader::new(earlier).into(),
            index,
        })
    }

    /// Copies every shard's record into one temporary file. Other shards may be changing theirs, and there may be
    /// too many to keep open.
    fn snapshot(folder: &Path, index: &mut Vec<(Digest, u64)>) -> io::Result<File> {
        let mut copy = io::BufWriter::new(tempfile::tempfile_in(folder)?);
        let mut offset = 0;
        for found in fs::read_dir(folder)? {
            let found = found?;
            let name = found.file_name().to_string_lossy().into_owned();
            if name.starts_with("batch")
                && name.ends_with(".jsonl")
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

    /// The entries that earlier runs recorded under `name`.
    pub fn earlier(&self, name: &str) -> Vec<Entry> {
        let key = Digest::of(name);
        let start = self.index.partition_point(|&(hash, _)| hash < key);
        let lines = self.index[start..]
            .iter()
            .take_while(|&&(hash, _)| hash == key);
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

    /// Keeps the latest entry for each model and frame, sorted, so that the record does not depend on thread timing.
    pub fn compact(self) -> Result<PathBuf, OutputError> {
        drop((self.log, self.earlier, self.index));
        write_whole(&self.path, |compacted| {
            let mut file = BufReader::new(File::open(&self.path)?);
            let mut lines = Vec::new();
            for_each_entry(&mut file, |entry, offset, _| {
                lines.push(Line {
                    name: entry.name,
                    offset,
                    frame: entry.frame,
                    failed: entry.error.is_some(),
                });
                Ok(())
            })?;
            lines.sort_unstable();
            for model in lines.chunk_by(|a, b| a.name == b.name) {
                for offset in current_lines(model) {
                    compacted.write_all(&line_at(&mut file, offset)?)?;
                }
            }
            Ok(())
        })?;
        Ok(self.path)
    }
}

/// The offsets of one model's lines that are still true.
///
/// Frames replace a still picture, or a different number of frames. A failure replaces nothing, because the earlier
/// files remain.
fn current_lines(model: &[Line]) -> impl Iterator<Item = u64> {
    let drawn = model.iter().filter(|line| !line.failed);
    let frame_count = |line: &Line| line.frame.map(|[_, count]| count);
    let current_count = drawn.clone().next_back().map(frame_count);
    let latest: BTreeMap<_, _> = drawn
        .filter(|line| Some(frame_count(line)) == current_count)
        .map(|line| (line.frame, line.offset))
        .collect();
    let failure = model.last().filter(|line| line.failed);
    latest.into_values().chain(failure.map(|line| line.offset))
}

fn line_at(file: &mut BufReader<File>, offset: u64) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.read_until(b'\n', &mut line)?;
    Ok(line)
}

/// Calls `visit` with each complete line's entry, offset and bytes.
fn for_each_entry(
    mut file: impl BufRead,
    mut visit: impl FnMut(Entry, u64, &[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut line = Vec::new();
    let mut offset = 0;
    while file.read_until(b'\n', &mut line)? > 0 {
        if line.ends_with(b"\n")
            && let Ok(entry) = serde_json::from_slice(&line)
        {
            visit(entry, offset, &line)?;
        }
        offset += line.len() as u64;
        line.clear();
    }
    Ok(())
}
