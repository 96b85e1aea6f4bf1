//! Keeps the failures of a suite between runs, so that a run of some cases does not lose the report of the others.

use super::Outcome;
use crate::output::{OutputError, write_whole};
use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

const INDEX_FILE: &str = "outcomes.json";
/// Leaves room for a suffix in a file name of 255 bytes, even if each character takes four.
const MAX_STEM_LENGTH: usize = 56;

/// A folder with the pictures of the cases that fail, as PNG files, and a JSON index of their [`Outcome`]s.
#[derive(Clone, Debug)]
pub struct FailureFolder(pub PathBuf);

impl FailureFolder {
    /// The outcomes that were saved last, with their pictures. `None` if there is no index.
    pub fn load(&self) -> Option<Vec<Outcome>> {
        let mut outcomes = self.read_index()?;
        for outcome in &mut outcomes {
            for (&figure, file) in &outcome.files {
                if let Ok(png) = fs::read(self.path_of(file)) {
                    outcome.pictures.insert(figure, png);
                }
            }
        }
        Some(outcomes)
    }

    /// Replaces the folder's contents with those of `outcomes` that did not succeed, and sets their
    /// [`files`](Outcome::files). If all succeeded, the folder is removed. Files that the index does not list are kept.
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn save(&self, outcomes: &mut [Outcome]) -> Result<(), OutputError> {
        let index = self.0.join(INDEX_FILE);
        if let Some(earlier) = self.read_index() {
            for file in earlier.iter().flat_map(|outcome| outcome.files.values()) {
                fs::remove_file(self.path_of(file)).ok();
            }
            fs::remove_file(&index).ok();
            fs::remove_dir(&self.0).ok();
        }
        let mut failures: Vec<_> = outcomes
            .iter_mut()
            .filter(|outcome| !outcome.verdict.is_success())
            .collect();
        if failures.is_empty() {
            return Ok(());
        }

        fs::create_dir_all(&self.0).map_err(OutputError::writing(&self.0))?;
        let mut used_stems = HashSet::new();
        let mut pictures = Vec::new();
        for outcome in &mut failures {
            let stem = unique_stem(&outcome.name, &mut used_stems);
            for &figure in outcome.pictures.keys() {
                let path = self.0.join(format!("{stem}.{figure}.png"));
                outcome.files.insert(figure, path.display().to_string());
                pictures.push(path);
            }
        }
        // The index is written first, so that an interrupted run leaves no picture that it does not list.
        write_whole(index, |file| Ok(serde_json::to_writer(file, &failures)?))?;
        let contents = failures
            .iter()
            .flat_map(|outcome| outcome.pictures.values());
        for (path, png) in pictures.iter().zip(contents) {
            write_whole(path, |file| file.write_all(png))?;
        }
        Ok(())
    }

    fn read_index(&self) -> Option<Vec<Outcome>> {
        serde_json::from_slice(&fs::read(self.0.join(INDEX_FILE)).ok()?).ok()
    }

    /// Only the file's name is used, because an earlier run may have had another working directory.
    fn path_of(&self, file: &str) -> PathBuf {
        self.0.join(Path::new(file).file_name().unwrap_or_default())
    }
}

/// A case's name as a file name that is valid on every system, with a number if that name is in use.
fn unique_stem(name: &str, used: &mut HashSet<String>) -> String {
    let portable = |character: char| {
        if character.is_alphanumeric() || character == '-' {
            character
        } else {
            '_'
        }
    };
    let mut stem: String = name.chars().take(MAX_STEM_LENGTH).map(portable).collect();
    if !used.insert(stem.to_lowercase()) {
        // The number of stems only grows, so this name is new.
        stem = format!("{stem}.{}", used.len());
        used.insert(stem.to_lowercase());
    }
    stem
}
