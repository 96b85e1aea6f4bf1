//! Finds files on disk, and confines reading to the folders that a model is allowed to use.

use super::listings::{Listings, SearchScope};
use super::packages;
use super::search::{self, Tree, folded};
use super::{Found, ResolveError, Resolver};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Reads files only from under one folder, with symbolic links resolved.
///
/// A reference may use percent escapes, either slash, any letter case and any Unicode normalisation form.
/// A path on the author's own machine is matched by its last components, down to the file name alone.
#[derive(Debug)]
pub struct FolderResolver {
    /// Paths are resolved from here. It contains all the readable folders.
    base: PathBuf,
    /// The folders that may be read. The first is the root, which messages name.
    readable: Vec<PathBuf>,
    /// Where a file is looked for by its name alone.
    searched: Vec<SearchScope>,
    /// The packages that the user named, each confined to its own folder.
    packages: BTreeMap<String, FolderResolver>,
    listings: Arc<Listings>,
}

/// The root may be a whole home folder, so only its top levels are searched.
const SEARCH_DEPTH: usize = 3;

/// A ROS package or a Gazebo model has one of these files.
const PACKAGE_MANIFESTS: [&str; 3] = [packages::MANIFEST, "model.config", "model.sdf"];

/// The folders in which a package keeps the textures that its models share.
const PACKAGE_TEXTURE_FOLDERS: [&str; 6] =
    ["images", "maps", "materials", "tex", "texture", "textures"];

/// The folders beside `meshes` that may be read even outside a package.
const SIBLING_TEXTURE_FOLDERS: [&str; 2] = ["materials", "textures"];

impl FolderResolver {
    /// Confines reading to `root`.
    ///
    /// # Errors
    /// If there is no such folder.
    pub fn new(root: impl AsRef<Path>) -> io::Result<Self> {
        Self::with_root(root.as_ref(), Arc::default())
    }

    pub(in crate::import) fn with_root(root: &Path, listings: Arc<Listings>) -> io::Result<Self> {
        let root = root.canonicalize()?;
        if !root.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        Ok(Self {
            searched: vec![(root.clone(), SEARCH_DEPTH)],
            readable: vec![root.clone()],
            base: root,
            packages: BTreeMap::new(),
            listings,
        })
    }

    /// Confines reading to a model's folder.
    ///
    /// A model in a `meshes` folder, or up to two folders below one, may also read the `materials` and `textures`
    /// folders beside `meshes`. If the parent of `meshes` is a robot package (it has a `package.xml`, `model.config`
    /// or `model.sdf`), the model may read all of it. A URDF file may read all of the nearest enclosing folder
    /// that has a `package.xml`.
    ///
    /// # Errors
    /// If the model's folder does not exist.
    pub fn for_model(model: impl AsRef<Path>) -> io::Result<Self> {
        Self::with_default_root(model.as_ref(), Arc::default())
    }

    pub(in crate::import) fn with_default_root(
        model: &Path,
        listings: Arc<Listings>,
    ) -> io::Result<Self> {
        let folder = folder_of(model)?;
        let is_package = |folder: &&Path| folder.join(packages::MANIFEST).is_file();
        if packages::is_urdf(model)
            && let Some(package) = folder.ancestors().find(is_package)
        {
            return Self::with_root(package, listings);
        }
        let mut resolver = Self::with_root(&folder, listings)?;
        let is_meshes = |folder: &&Path| {
            folder
                .file_name()
                .is_some_and(|name| folded(name) == "meshes")
        };
        let meshes = folder.ancestors().take(3).find(is_meshes);
        let Some(parent) = meshes.and_then(Path::parent) else {
            return Ok(resolver);
        };
        resolver.base = parent.into();
        if PACKAGE_MANIFESTS
            .iter()
            .any(|name| parent.join(name).is_file())
        {
            resolver.readable = vec![parent.into()];
            // Other models' folders are not searched: a file with the same name there is unlikely to be the right one.
            for above in folder.ancestors().skip(1) {
                if above.starts_with(parent) {
                    resolver.search_subfolders(above, &PACKAGE_TEXTURE_FOLDERS, &folder);
                    resolver.searched.push((above.into(), 0));
                }
            }
        } else {
            resolver.search_subfolders(parent, &SIBLING_TEXTURE_FOLDERS, &folder);
            resolver.readable = (resolver.searched.iter())
                .map(|(folder, _)| folder.clone())
                .collect();
        }
        Ok(resolver)
    }

    /// Resolves `package://NAME/PATH` for this `name` to `PATH` under `folder`, and allows reading that folder.
    ///
    /// # Errors
    /// If there is no such folder.
    pub fn with_package(
        mut self,
        name: impl Into<String>,
        folder: impl AsRef<Path>,
    ) -> io::Result<Self> {
        let package = Self::with_root(folder.as_ref(), self.listings.clone())?;
        self.packages.insert(name.into(), package);
        Ok(self)
    }

    /// Adds the subfolders of `parent` that have these names to the search. Symbolic links are not added.
    fn search_subfolders(&mut self, parent: &Path, names: &[&str], model_folder: &Path) {
        let listing = self.listings.entries(parent);
        for entry in names.iter().filter_map(|&name| listing.get(name)) {
            if entry.is_folder && !model_folder.starts_with(&entry.path) {
                self.searched.push((entry.path.clone(), SEARCH_DEPTH));
            }
        }
    }

    fn is_readable(&self, path: &Path) -> bool {
        self.readable.iter().any(|folder| path.starts_with(folder))
    }
}

impl Tree for FolderResolver {
    fn base(&self) -> &Path {
        &self.base
    }

    fn outside_error(&self) -> ResolveError {
        ResolveError::Outside(self.readable[0].clone())
    }

    /// Every path that leaves the readable folders gives the same error, so that errors do not reveal what exists there.
    fn file(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        let components = path.strip_prefix(&self.base);
        let mut current = self.base.clone();
        for component in components.map_err(|_| self.outside_error())? {
            let mut next = current.join(component);
            if next.symlink_metadata().is_err() {
                match self.listings.entries(&current).get(&folded(component)) {
                    Some(entry) => next.clone_from(&entry.path),
                    None if self.is_readable(&current) => return Err(ResolveError::NotFound),
                    None => return Err(self.outside_error()),
                }
            }
            // This fails for a broken symbolic link, whose target may be outside.
            current = next.canonicalize().map_err(|_| self.outside_error())?;
            let leads_to_readable = current.starts_with(&self.base)
                && self
                    .readable
                    .iter()
                    .any(|folder| folder.starts_with(&current));
            if !self.is_readable(&current) && !leads_to_readable {
                return Err(self.outside_error());
            }
        }
        if current.is_file() {
            Ok(current)
        } else {
            Err(ResolveError::NotFound)
        }
    }

    fn only_file_named(&self, name: &str) -> Option<PathBuf> {
        let found: Vec<_> = (self.searched.iter())
            .filter_map(|scope| self.listings.files(scope).get(name).cloned())
            .collect();
        match &found[..] {
            [Some(only)] => self.file(only).ok(),
            _ => None,
        }
    }
}

impl Resolver for FolderResolver {
    fn find(&self, reference: &str, from: &Path) -> Result<Found, ResolveError> {
        if let Some((name, path)) = packages::split_uri(reference)
            && let Some(package) = self.packages.get(name)
        {
            // People also name the folder that contains the package.
            let in_subfolder =
                || search::find_exactly(package, &format!("{name}/{path}"), &package.base);
            return match search::find(package, path, &package.base) {
                Ok(found) if !found.guessed => Ok(found),
                // A symbolic link may lead from the package to a file under the root.
                other => in_subfolder()
                    .or_else(|_| search::find_exactly(self, path, &package.base))
                    .or(other),
            };
        }
        let folder = folder_of(from).unwrap_or_else(|_| self.readable[0].clone());
        // A file in a named package, such as a mesh, finds its own files in that package.
        let mut found = packages::find(self, reference, from, &folder);
        for package in self.packages.values().filter(|it| it.is_readable(&folder)) {
            if !self.is_readable(&folder) || found.is_err() {
                found = packages::find(package, reference, from, &folder);
            }
        }
        found
    }

    fn open(&self, path: &Path) -> io::Result<(u64, Box<dyn Read + '_>)> {
        // Opening a named pipe would block for ever.
        let metadata = path.metadata()?;
        if metadata.is_dir() {
            return Err(io::Error::other("it is a folder"));
        }
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        Ok((metadata.len(), Box::new(File::open(path)?)))
    }
}

fn folder_of(file: &Path) -> io::Result<PathBuf> {
    file.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
        .canonicalize()
}
