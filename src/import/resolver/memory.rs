//! Files held in memory.

use super::packages;
use super::search::{self, Tree, folded};
use super::{Found, ResolveError, Resolver};
use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Files in memory, found by the same rules as a [`FolderResolver`](super::FolderResolver)'s. The default has none.
///
/// ```
/// let files = kawara::import::MemoryResolver::default().with("maps/wall.png", vec![/* the file's bytes */]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct MemoryResolver<'a> {
    files: HashMap<PathBuf, Cow<'a, [u8]>>,
    by_folded_path: HashMap<String, PathBuf>,
    /// `None` where several files share a name.
    by_name: HashMap<String, Option<PathBuf>>,
}

impl<'a> MemoryResolver<'a> {
    /// Adds a file at a relative path.
    #[must_use]
    pub fn with(mut self, path: impl AsRef<Path>, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        let path = search::without_dots(path.as_ref()).unwrap_or_else(|| path.as_ref().into());
        if self.files.insert(path.clone(), bytes.into()).is_none() {
            let name = folded(path.file_name().unwrap_or_default());
            self.by_name
                .entry(name)
                .and_modify(|only| *only = None)
                .or_insert(Some(path.clone()));
            self.by_folded_path.insert(folded(&path), path);
        }
        self
    }

    /// The contents of the file at exactly this path.
    pub fn get(&self, path: impl AsRef<Path>) -> Option<&[u8]> {
        self.files.get(path.as_ref()).map(AsRef::as_ref)
    }
}

impl Tree for MemoryResolver<'_> {
    fn base(&self) -> &Path {
        Path::new("")
    }

    fn outside_error(&self) -> ResolveError {
        ResolveError::NotFound
    }

    fn file(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        let exact = self.files.get_key_value(path).map(|(path, _)| path);
        let found = exact.or_else(|| self.by_folded_path.get(&folded(path)));
        found.cloned().ok_or(ResolveError::NotFound)
    }

    fn only_file_named(&self, name: &str) -> Option<PathBuf> {
        self.by_name.get(name)?.clone()
    }
}

impl Resolver for MemoryResolver<'_> {
    fn find(&self, reference: &str, from: &Path) -> Result<Found, ResolveError> {
        packages::find(self, reference, from, from.parent().unwrap_or(self.base()))
    }

    fn open(&self, path: &Path) -> io::Result<(u64, Box<dyn Read + '_>)> {
        let bytes = self.get(path).ok_or(io::ErrorKind::NotFound)?;
        Ok((bytes.len() as u64, Box::new(bytes)))
    }
}
