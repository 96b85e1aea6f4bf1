//! Files on disk, under one folder.

use super::listings::{Listings, Reach};
use super::search::{self, Tree, folded};
use super::{Found, ResolveError, Resolver};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Reads files only from under one folder, with symbolic links resolved.
///
/// Within it, a reference may use percent escapes, either slash, any letter case, and accents that are joined to
/// their letters or apart from them. A path on the author's own machine is
/// matched by its end, down to the bare file name.
#[derive(Debug)]
pub struct FolderResolver {
    root: PathBuf,
    /// Where a bare name is looked for.
    searched: Vec<Reach>,
    listings: Arc<Listings>,
}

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
        Self::under(root.as_ref(), Arc::default())
    }

    pub(in crate::import) fn under(root: &Path, listings: Arc<Listings>) -> io::Result<Self> {
        let root = root.canonicalize()?;
        if !root.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        Ok(Self {
            searched: vec![(root.clone(), DEPTH)],
            root,
            listings,
        })
    }

    /// Confines reading to a model's folder. For a model in a `meshes` folder, or up to two folders below
    /// one, as in robot packages, the root is the parent of `meshes`. A bare name is still looked for only
    /// under the model's folder, and in the folders above it and their folders for textures.
    ///
    /// # Errors
    /// If the model's folder does not exist.
    pub fn for_model(model: impl AsRef<Path>) -> io::Result<Self> {
        Self::around(model.as_ref(), Arc::default())
    }

    pub(in crate::import) fn around(model: &Path, listings: Arc<Listings>) -> io::Result<Self> {
        let folder = folder_of(model)?;
        let is_meshes = |folder: &&Path| {
            folder
                .file_name()
                .is_some_and(|name| name.eq_ignore_ascii_case("meshes"))
        };
        let root = folder
            .ancestors()
            .take(3)
            .find(is_meshes)
            .and_then(Path::parent)
            .unwrap_or(&folder);
        let resolver = Self::under(root, listings)?;
        // The folders beside the model's may be other people's.
        let mut searched = vec![(folder.clone(), DEPTH)];
        for above in folder
            .ancestors()
            .skip(1)
            .take_while(|above| above.starts_with(&resolver.root))
        {
            let listing = resolver.listings.entries(above);
            let shared = TEXTURE_FOLDERS.iter().filter_map(|&name| listing.get(name));
            let shared = shared.filter(|entry| entry.is_folder && !folder.starts_with(&entry.path));
            searched.extend(
                shared
                    .map(|entry| (entry.path.clone(), DEPTH))
                    .chain([(above.into(), 0)]),
            );
        }
        Ok(Self {
            searched,
            ..resolver
        })
    }
}

impl Tree for FolderResolver {
    fn root(&self) -> &Path {
        &self.root
    }

    fn file(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        let mut real = self.root.clone();
        for step in path
            .strip_prefix(&self.root)
            .map_err(|_| ResolveError::NotFound)?
        {
            let in_any_form = || {
                self.listings
                    .entries(&real)
                    .get(&folded(step))?
                    .path
                    .canonicalize()
                    .ok()
            };
            real = real
                .join(step)
                .canonicalize()
                .ok()
                .or_else(in_any_form)
                .ok_or(ResolveError::NotFound)?;
            if !real.starts_with(&self.root) {
                return Err(ResolveError::Outside(self.root.clone()));
            }
        }
        if real.is_file() {
            Ok(real)
        } else {
            Err(ResolveError::NotFound)
        }
    }

    fn only_file_named(&self, name: &str) -> Option<PathBuf> {
        let mut found = self
            .searched
            .iter()
            .filter_map(|reach| self.listings.files(reach).get(name).cloned());
        let only = found.next()?.filter(|_| found.next().is_none())?;
        self.file(&only).ok()
    }
}

impl Resolver for FolderResolver {
    fn find(&self, reference: &str, from: &Path) -> Result<Found, ResolveError> {
        search::find(
            self,
            reference,
            &folder_of(from).unwrap_or_else(|_| self.root.clone()),
        )
    }

    fn open(&self, path: &Path) -> io::Result<(u64, Box<dyn Read + '_>)> {
        // Opening a pipe would wait for ever.
        let entry = path.metadata()?;
        if !entry.is_file() {
            return Err(io::Error::other(if entry.is_dir() {
                "it is a folder"
            } else {
                "it is not a plain file"
            }));
        }
        Ok((entry.len(), Box::new(File::open(path)?)))
    }
}

fn folder_of(file: &Path) -> io::Result<PathBuf> {
    file.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
        .canonicalize()
}
