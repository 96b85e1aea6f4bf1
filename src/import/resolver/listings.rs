//! A cache of folder listings, shared by any number of models.

use super::search::folded;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// A folder's entries by [`folded`] name.
type Listing = BTreeMap<String, Entry>;

#[derive(Debug)]
pub(super) struct Entry {
    pub path: PathBuf,
    /// False for a symbolic link to a folder.
    pub is_folder: bool,
}

/// Files by [`folded`] name; `None` where several share one.
type Names = HashMap<String, Option<PathBuf>>;

/// A folder, and how many levels below it are searched.
pub(super) type SearchScope = (PathBuf, usize);

#[derive(Debug, Default)]
pub(crate) struct Listings {
    entries: Mutex<HashMap<PathBuf, Arc<Listing>>>,
    files: Mutex<HashMap<SearchScope, Arc<Names>>>,
}

impl Listings {
    pub(super) fn entries(&self, folder: &Path) -> Arc<Listing> {
        let list = || {
            let mut found: Vec<_> = fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .collect();
            // Of names that differ only in case, the same one must be chosen on every system.
            found.sort_by_cached_key(fs::DirEntry::file_name);
            let entry = |found: fs::DirEntry| {
                let is_folder = found.file_type().is_ok_and(|kind| kind.is_dir());
                (
                    folded(found.file_name()),
                    Entry {
                        path: found.path(),
                        is_folder,
                    },
                )
            };
            Arc::new(found.into_iter().map(entry).collect())
        };
        self.entries
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(folder.into())
            .or_insert_with(list)
            .clone()
    }

    /// The files in a scope, by breadth-first search up to a maximum number of entries. Hidden files are skipped.
    pub(super) fn files(&self, scope: &SearchScope) -> Arc<Names> {
        const MAX_ENTRIES: usize = 20_000;
        let list = || {
            let mut files = Names::new();
            let mut seen = 0;
            let mut folders = VecDeque::from([scope.clone()]);
            while seen < MAX_ENTRIES
                && let Some((folder, depth)) = folders.pop_front()
            {
                for (name, entry) in self
                    .entries(&folder)
                    .iter()
                    .filter(|(name, _)| !name.starts_with('.'))
                {
                    seen += 1;
                    if !entry.is_folder {
                        files
                            .entry(name.clone())
                            .and_modify(|only| *only = None)
                            .or_insert(Some(entry.path.clone()));
                    } else if depth > 0 {
                        folders.push_back((entry.path.clone(), depth - 1));
                    }
                }
            }
            Arc::new(files)
        };
        self.files
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(scope.clone())
            .or_insert_with(list)
            .clone()
    }
}
