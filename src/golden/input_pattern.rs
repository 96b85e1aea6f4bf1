//! A case's `input` when it is a folder or a glob, and so stands for many models.

use super::case::joined;
use crate::discovery::search_folder;
use crate::import::is_model;
use glob::{MatchOptions, Pattern};
use std::path::{Component, Path, PathBuf};

/// `*` does not match a slash, and `*.glb` matches `.GLB` too.
const MATCH_OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: false,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

pub(super) struct InputPattern {
    /// The folder to search: the part of the input before its first wildcard.
    pub folder: PathBuf,
    /// That part as it is written, without a root or `..`. The cases' names start with it.
    pub prefix: String,
    /// The rest, which is matched against paths relative to `folder`.
    pattern: Pattern,
    max_depth: usize,
}

/// A model that the pattern matches.
pub(super) struct Match {
    /// Relative to the pattern's folder, with forward slashes.
    pub relative: String,
    pub path: PathBuf,
    pub refusal: Option<String>,
}

impl InputPattern {
    /// `None` if `input` names a single file. A path that exists is never a glob.
    pub fn parse(input: &str, suite_folder: &Path) -> Result<Option<Self>, String> {
        let input = input.replace('\\', "/");
        let path = joined(suite_folder, &input);
        let (base, rest) = match input.find(['*', '?', '[']) {
            _ if path.is_dir() => (input.as_str(), "**"),
            Some(wildcard) if !path.exists() => {
                input.split_at(input[..wildcard].rfind('/').map_or(0, |slash| slash + 1))
            }
            _ => return Ok(None),
        };
        Ok(Some(Self {
            folder: joined(suite_folder, if base.is_empty() { "." } else { base }),
            prefix: slash_separated(base.as_ref()),
            pattern: Pattern::new(rest)
                .map_err(|error| format!("{input:?} is not a valid glob: {}", error.msg))?,
            max_depth: if rest.contains("**") {
                usize::MAX
            } else {
                rest.split('/').count()
            },
        }))
    }

    /// The models, sorted. A folder that may hold matches but cannot be searched is included, with its refusal.
    pub fn matches(&self) -> Vec<Match> {
        let mut matches = Vec::new();
        for candidate in search_folder(&self.folder, self.max_depth).candidates {
            let relative = candidate
                .path
                .strip_prefix(&self.folder)
                .unwrap_or(&candidate.path);
            let is_match = if candidate.path.is_dir() {
                self.may_match_under(relative)
            } else {
                self.is_match(relative)
            };
            if is_match {
                matches.push(Match {
                    relative: slash_separated(relative),
                    path: candidate.path,
                    refusal: candidate.refusal,
                });
            }
        }
        matches.sort_by(|a, b| a.relative.cmp(&b.relative));
        matches
    }

    /// The goldens under `goldens` whose model would match but no longer exists. An exporter that fails to write a
    /// model must not pass. Each `relative` is the golden's path without `.png`.
    pub fn missing_models(&self, goldens: &Path) -> Vec<Match> {
        let mut missing = Vec::new();
        for entry in walkdir::WalkDir::new(goldens)
            .sort_by_file_name()
            .into_iter()
            .flatten()
        {
            let golden = entry.path();
            let name = golden
                .strip_prefix(goldens)
                .unwrap_or(golden)
                .with_extension("");
            // With several views, the model's name is that of the golden's folder.
            let model = name
                .ancestors()
                .take(2)
                .find(|model| is_model(model) && self.is_match(model));
            if golden.extension() == Some("png".as_ref())
                && let Some(path) = model.map(|model| self.folder.join(model))
                && path.symlink_metadata().is_err()
            {
                let refusal = format!(
                    "{} no longer exists; if that is intended, delete {}",
                    path.display(),
                    golden.display()
                );
                missing.push(Match {
                    relative: slash_separated(&name),
                    path,
                    refusal: Some(refusal),
                });
            }
        }
        missing
    }

    fn is_match(&self, relative: &Path) -> bool {
        self.pattern
            .matches_with(&slash_separated(relative), MATCH_OPTIONS)
    }

    fn may_match_under(&self, folder: &Path) -> bool {
        let mut parts = self.pattern.as_str().split('/');
        for name in folder {
            match parts.next().map(Pattern::new) {
                Some(Ok(part)) if part.as_str() == "**" => return true,
                Some(Ok(part)) if part.matches_with(&name.to_string_lossy(), MATCH_OPTIONS) => {}
                _ => return false,
            }
        }
        parts.next().is_some()
    }
}

fn slash_separated(path: &Path) -> String {
    let names = path.components().filter_map(|part| match part {
        Component::Normal(name) => Some(name.to_string_lossy()),
        _ => None,
    });
    names.collect::<Vec<_>>().join("/")
}
