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
    /// Where a bare name is looked for: folders, each with how many levels below it count.
    searched: Vec<(PathBuf, usize)>,
    listings: Mutex<HashMap<PathBuf, Arc<Listing>>>,
    /// The files in those folders by lower-case name; `None` where several share a name.
    by_name: OnceLock<HashMap<String, Option<PathBuf>>>,
}

/// A folder's entries by lower-case name.
type Listing = BTreeMap<String, PathBuf>;

/// The root may be a whole home folder, so only its top is searched.
const DEPTH: usize = 3;

/// Where packages keep the pictures that their models share.
const TEXTURE_FOLDERS: &[&str] = &["images", "maps", "materials", "tex", "texture", "textures"];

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
        Ok(Self { searched: vec![(root.clone(), DEPTH)], root, listings: Mutex::default(), by_name: OnceLock::new() })
    }

    /// Confines reading to a model's folder. For a model in a `meshes` folder, or up to two folders below
    /// one, as in robot packages, the root is the parent of `meshes`. A bare name is still looked for only
    /// under the model's folder, and in the folders above it and their folders for textures.
    ///
    /// # Errors
    /// If the model's folder does not exist.
    pub fn for_model(model: impl AsRef<Path>) -> io::Result<Self> {
        let folder = folder_of(model.as_ref())?;
        let is_meshes = |folder: &&Path| folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("meshes"));
        let resolver = Self::new(folder.ancestors().take(3).find(is_meshes).and_then(Path::parent).unwrap_or(&folder))?;
        // The folders beside the model's may be other people's.
        let mut searched = vec![(folder.clone(), DEPTH)];
        for above in folder.ancestors().skip(1).take_while(|above| above.starts_with(&resolver.root)) {
            let listing = resolver.listing(above);
            let shared = TEXTURE_FOLDERS.iter().filter_map(|&name| listing.get(name));
            let shared = shared.filter(|path| is_folder(path) && !folder.starts_with(path));
            searched.extend(shared.map(|path| (path.clone(), DEPTH)).chain([(above.into(), 0)]));
        }
        Ok(Self { searched, ..resolver })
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

    fn files_by_name(&self) -> HashMap<String, Option<PathBuf>> {
        const ENTRIES: usize = 20_000;
        let (mut files, mut seen) = (HashMap::new(), 0);
        let mut folders = VecDeque::from(self.searched.clone());
        while let Some((folder, depth)) = folders.pop_front().filter(|_| seen < ENTRIES) {
            for (name, path) in self.listing(&folder).iter().filter(|(name, _)| !name.starts_with('.')) {
                seen += 1;
                if !is_folder(path) {
                    files.entry(name.clone()).and_modify(|only| *only = None).or_insert(Some(path.clone()));
                } else if depth > 0 {
                    folders.push_back((path.clone(), depth - 1));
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

/// A link to a folder is none.
fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|entry| entry.is_dir())
}

fn folder_of(file: &Path) -> io::Result<PathBuf> {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")).canonicalize()
}

fn lower_case_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
