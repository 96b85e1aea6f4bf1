//! Finding the models, and giving each a name of its own.

use super::BatchError;
use crate::import::is_model;
use crate::output::text_of;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

/// A model of a batch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Input {
    /// What the names of its files start with: its path, extension and all, from the folder that holds every input.
    pub name: PathBuf,
    /// Where it is.
    pub path: PathBuf,
}

/// The files among `paths`, and the models at any depth in the folders among them, sorted by name.
///
/// The result does not depend on the order of `paths`, or of a folder's entries. Hidden files are passed over.
/// What cannot be read is kept, to fail on its own later.
///
/// # Errors
/// If there is no current folder to count relative paths from.
pub fn find_inputs(paths: &[PathBuf]) -> Result<Vec<Input>, BatchError> {
    let (mut found, mut common) = (Vec::new(), None::<PathBuf>);
    let mut real_folders = HashMap::new();
    for path in paths {
        let (folder, file) = match path.file_name().filter(|_| !path.is_dir()) {
            Some(file) => (
                path.parent().filter(|it| *it != "").unwrap_or(".".as_ref()),
                Some(file),
            ),
            None => (path.as_path(), None),
        };
        if !real_folders.contains_key(folder) {
            let real = folder
                .canonicalize()
                .or_else(|_| std::path::absolute(folder));
            real_folders.insert(folder, real.map_err(BatchError::reading(path))?);
        }
        let folder = &real_folders[folder];
        match file {
            Some(file) => found.push(folder.join(file)),
            None => found.extend(models_under(folder)),
        }
        let shared = |common: PathBuf| {
            common
                .ancestors()
                .find(|it| folder.starts_with(it))
                .map(PathBuf::from)
        };
        common = Some(common.map_or_else(
            || folder.clone(),
            |common| shared(common).unwrap_or_default(),
        ));
    }
    found.sort();
    found.dedup();

    let (common, mut taken) = (common.unwrap_or_default(), HashSet::new());
    let named = |path: PathBuf| {
        // Only plain names are kept, so that nothing leads out of the folder of results.
        let parts = path.strip_prefix(&common).unwrap_or(&path).components();
        let plain: PathBuf = parts
            .filter(|part| matches!(part, std::path::Component::Normal(_)))
            .collect();
        // Many file systems take no notice of letter case.
        let (mut name, mut number) = (plain.clone(), 1);
        while !taken.insert(crate::digest::Digest::of(
            name.to_string_lossy().to_lowercase(),
        )) {
            number += 1;
            name = plain.with_added_extension(number.to_string());
        }
        Input { name, path }
    };
    Ok(found.into_iter().map(named).collect())
}

fn models_under(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    walkdir::WalkDir::new(folder)
        .follow_links(true)
        .into_iter()
        .filter_entry(is_shown)
        .filter_map(move |entry| match entry {
            Ok(entry) => {
                (entry.file_type().is_file() && is_model(entry.path())).then(|| entry.into_path())
            }
            Err(error) if error.loop_ancestor().is_some() => None,
            Err(error) => error
                .path()
                .filter(|path| is_model(path) || path.is_dir())
                .map(PathBuf::from),
        })
}

/// The paths in a text file, one to a line and counted from the file's folder; or, for `-`, in standard input.
///
/// Blank lines and lines that start with `#` are passed over, as are spaces and double quotes around a path.
///
/// # Errors
/// If it cannot be read.
pub fn read_list(list: impl AsRef<Path>) -> Result<Vec<PathBuf>, BatchError> {
    let list = list.as_ref();
    let text = if list == "-" {
        io::read_to_string(io::stdin())
    } else {
        text_of(list)
    };
    let (text, folder) = (
        text.map_err(BatchError::reading(list))?,
        list.parent().unwrap_or(list),
    );
    let lines = text
        .split(['\n', '\r'])
        .map(|line| line.trim_matches(|it: char| it.is_whitespace() || it == '\u{feff}'));
    let path = |line: &str| {
        let line = line
            .strip_prefix('"')
            .and_then(|line| line.strip_suffix('"'))
            .unwrap_or(line);
        Some(folder.join(line))
            .filter(|path| path.exists())
            .unwrap_or_else(|| folder.join(line.replace('\\', "/")))
    };
    Ok(lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(path)
        .collect())
}
