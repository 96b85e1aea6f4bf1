//! Listing the models of a batch, and giving each a unique name.

use super::BatchError;
use crate::digest::Digest;
use crate::discovery::{Candidate, search_folder};
use crate::output::read_text;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Component, Path, PathBuf};

/// A model of a batch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Input {
    /// The start of its output files' names: its path, with the extension, relative to the deepest folder that
    /// holds every input.
    pub name: PathBuf,
    /// Where it is.
    pub path: PathBuf,
    /// Why it is not loaded, such as an unsupported format. A batch records it as failed.
    pub refusal: Option<String>,
}

/// The result of searching for models.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Search {
    /// Sorted by path.
    pub inputs: Vec<Input>,
    /// The number of files in the folders that are hidden or are not models, such as textures.
    pub skipped: u64,
}

/// The [`inputs`](Search::inputs) that [`Search::of`] finds.
///
/// # Errors
/// If there is no current folder to resolve relative paths against.
pub fn find_inputs(paths: &[PathBuf]) -> Result<Vec<Input>, BatchError> {
    Search::of(paths).map(|search| search.inputs)
}

impl Search {
    /// Lists the files among `paths`, and the models at any depth in the folders among them.
    ///
    /// The result does not depend on the order of `paths`, or of a folder's entries. Models in unsupported formats,
    /// and links that lead out of their folder, are listed with a [`refusal`](Input::refusal).
    ///
    /// # Errors
    /// If there is no current folder to resolve relative paths against.
    pub fn of(paths: &[PathBuf]) -> Result<Self, BatchError> {
        let mut candidates = Vec::new();
        let mut skipped = 0;
        let mut real_folders = HashMap::new();
        for path in paths {
            let (folder, file_name) = split_path(path);
            if !real_folders.contains_key(folder) {
                let real = folder
                    .canonicalize()
                    .or_else(|_| std::path::absolute(folder));
                real_folders.insert(folder, real.map_err(BatchError::reading(path))?);
            }
            let folder = &real_folders[folder];
            if let Some(file_name) = file_name {
                candidates.push(Candidate {
                    path: folder.join(file_name),
                    refusal: None,
                });
            } else {
                let contents = search_folder(folder, usize::MAX);
                candidates.extend(contents.candidates);
                skipped += contents.skipped;
            }
        }
        // `None` sorts first, so a link that is named as an input is not refused.
        candidates.sort_by(|a, b| (&a.path, &a.refusal).cmp(&(&b.path, &b.refusal)));
        candidates.dedup_by(|a, b| a.path == b.path);
        let named_folders: Vec<&Path> = paths
            .iter()
            .filter(|path| path.is_symlink())
            .filter_map(|path| real_folders.get(path.as_path()).map(PathBuf::as_path))
            .collect();
        candidates.retain(|candidate| !is_link_to_any(candidate, &named_folders));

        let common = common_ancestor(real_folders.values());
        let mut used_names = HashSet::new();
        let inputs = candidates
            .into_iter()
            .map(|Candidate { path, refusal }| Input {
                name: unique_name(path.strip_prefix(&common).unwrap_or(&path), &mut used_names),
                path,
                refusal,
            });
        Ok(Self {
            inputs: inputs.collect(),
            skipped,
        })
    }
}

/// A file's folder and name, or a folder and `None`.
fn split_path(path: &Path) -> (&Path, Option<&std::ffi::OsStr>) {
    match path.file_name() {
        Some(name) if !path.is_dir() => {
            let folder = path.parent().filter(|folder| *folder != "");
            (folder.unwrap_or(".".as_ref()), Some(name))
        }
        _ => (path, None),
    }
}

fn is_link_to_any(candidate: &Candidate, folders: &[&Path]) -> bool {
    candidate.refusal.is_some()
        && candidate.path.is_symlink()
        && candidate
            .path
            .canonicalize()
            .is_ok_and(|target| folders.contains(&&*target))
}

fn common_ancestor<'a>(mut folders: impl Iterator<Item = &'a PathBuf>) -> PathBuf {
    let mut common = folders.next().cloned().unwrap_or_default();
    for folder in folders {
        let ancestor = common
            .ancestors()
            .find(|ancestor| folder.starts_with(ancestor));
        common = ancestor.map(PathBuf::from).unwrap_or_default();
    }
    common
}

/// `path`, with a number added if its name is in use. Letter case is ignored, as many file systems ignore it.
fn unique_name(path: &Path, used_names: &mut HashSet<Digest>) -> PathBuf {
    // Without roots and `..`, a name cannot lead out of the output folder.
    let relative: PathBuf = path
        .components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect();
    let mut name = relative.clone();
    let mut number = 1;
    while !used_names.insert(Digest::of(name.to_string_lossy().to_lowercase())) {
        number += 1;
        name = relative.with_added_extension(number.to_string());
    }
    name
}

/// Reads paths from a text file, one to a line and relative to the file's folder. `-` reads standard input.
///
/// Blank lines and lines that start with `#` are skipped. Spaces and double quotes around a path are removed.
///
/// # Errors
/// If it cannot be read.
pub fn read_list(list: impl AsRef<Path>) -> Result<Vec<PathBuf>, BatchError> {
    let list = list.as_ref();
    let text = if list == "-" {
        io::read_to_string(io::stdin())
    } else {
        read_text(list)
    };
    let text = text.map_err(BatchError::reading(list))?;
    let folder = list.parent().unwrap_or(list);

    let mut paths = Vec::new();
    for line in text.split(['\n', '\r']) {
        let line = line
            .trim_matches(|character: char| character.is_whitespace() || character == '\u{feff}');
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let unquoted = line
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        let line = unquoted.unwrap_or(line);
        let path = folder.join(line);
        // A list from Windows has backslashes.
        paths.push(if path.exists() {
            path
        } else {
            folder.join(line.replace('\\', "/"))
        });
    }
    Ok(paths)
}
