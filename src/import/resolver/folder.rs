//! Files on disk, under one folder.

use super::search::{self, Tree};
use super::{Found, ResolveError, Resolver};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Reads files only from under one folder, with symbolic links resolved.
///
/// Within it, a reference may use percent escapes, either slash and any letter case. A path on the author's
/// own machine is matched by its end, down to the bare file name.
#[derive(Debug)]
pub struct FolderResolver {
    root: PathBuf,
    listings: Mutex<HashMap<PathBuf, Arc<Listing>>>,
    /// The files near the root by lower-case name; `None` where several share a name.
    by_name: OnceLock<HashMap<String, Option<PathBuf>>>,
}

/// A folder's entries by lower-case name.
type Listing = BTreeMap<String, PathBuf>;

impl FolderResolver {
    /// Confines reading to `root`.
    ///
    /// # Errors
    /// If there is no such folder.
    pub fn new(root: impl AsRef<Path>) -> io::Result<Self> {
        let root = root.as_ref().canonicalize()?;
        if !root.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        Ok(Self { root, listings: Mutex::default(), by_name: OnceLock::new() })
    }

    /// Confines reading to a model's folder. For a model in a `meshes` folder, or up to two folders below
    /// one, as in robot packages, the root is the parent of `meshes`.
    ///
    /// # Errors
    /// If the model's folder does not exist.
    pub fn for_model(model: impl AsRef<Path>) -> io::Result<Self> {
        let folder = folder_of(model.as_ref())?;
        let is_meshes = |folder: &&Path| folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("meshes"));
        Self::new(folder.ancestors().take(3).find(is_meshes).and_then(Path::parent).unwrap_or(&folder))
    }

    fn listing(&self, folder: &Path) -> Arc<Listing> {
        let list = || {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
            // The system's order must not choose between names that differ only in case.
            paths.sort();
            Arc::new(paths.into_iter().map(|path| (lower_case_name(&path), path)).collect())
        };
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        listings.entry(folder.into()).or_insert_with(list).clone()
    }

    /// The root may be a whole home folder, so only its top is searched.
    fn files_by_name(&self) -> HashMap<String, Option<PathBuf>> {
        const DEPTH: usize = 3;
        const ENTRIES: usize = 20_000;
        let (mut files, mut seen) = (HashMap::new(), 0);
        let mut folders = VecDeque::from([(self.root.clone(), 0)]);
        while let Some((folder, depth)) = folders.pop_front().filter(|_| seen < ENTRIES) {
            for (name, path) in self.listing(&folder).iter().filter(|(name, _)| !name.starts_with('.')) {
                seen += 1;
                if !path.symlink_metadata().is_ok_and(|entry| entry.is_dir()) {
                    files.entry(name.clone()).and_modify(|only| *only = None).or_insert(Some(path.clone()));
                } else if depth < DEPTH {
                    folders.push_back((path.clone(), depth + 1));
                }
            }
        }
        files
    }
}

impl Tree for FolderResolver {
    fn root(&self) -> &Path {
        &self.root
    }

    fn file(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        let mut real = self.root.clone();
        for step in path.strip_prefix(&self.root).map_err(|_| ResolveError::NotFound)? {
            let in_any_case = || self.listing(&real).get(&lower_case_name(step.as_ref()))?.canonicalize().ok();
            real = real.join(step).canonicalize().ok().or_else(in_any_case).ok_or(ResolveError::NotFound)?;
            if !real.starts_with(&self.root) {
                return Err(ResolveError::Outside(self.root.clone()));
            }
        }
        if real.is_file() { Ok(real) } else { Err(ResolveError::NotFound) }
    }

    fn only_file_named(&self, name: &str) -> Option<PathBuf> {
        self.file(self.by_name.get_or_init(|| self.files_by_name()).get(name)?.as_ref()?).ok()
    }
}

impl Resolver for FolderResolver {
    fn find(&self, reference: &str, from: &Path) -> Result<Found, ResolveError> {
        search::find(self, reference, &folder_of(from).unwrap_or_else(|_| self.root.clone()))
    }

    fn open(&self, path: &Path) -> io::Result<(u64, Box<dyn Read + '_>)> {
        // Opening a pipe would wait for ever.
        let entry = path.metadata()?;
        if !entry.is_file() {
            return Err(io::Error::other(if entry.is_dir() { "it is a folder" } else { "it is not a plain file" }));
        }
        Ok((entry.len(), Box::new(File::open(path)?)))
    }
}

fn folder_of(file: &Path) -> io::Result<PathBuf> {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")).canonicalize()
}

fn lower_case_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
