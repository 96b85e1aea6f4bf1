//! The trait that every resolver implements.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Finds and opens the files that a model names: textures, buffers, material libraries.
pub trait Resolver: Sync {
    /// The file that `reference` means, as it is written in the file `from`.
    ///
    /// # Errors
    /// If there is none, or it may not be read.
    fn find(&self, reference: &str, from: &Path) -> Result<Found, ResolveError>;

    /// The size in bytes and the contents of a file that [`find`](Self::find) gave. Exactly that size is read.
    ///
    /// # Errors
    /// If it cannot be read.
    fn open(&self, path: &Path) -> io::Result<(u64, Box<dyn Read + '_>)>;
}

/// A file that a [`Resolver`] has found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// Its canonical path, which is the same for every reference to this file.
    pub path: PathBuf,
    /// Whether it was found in another place than the reference gives. This is reported as a repair.
    pub guessed: bool,
}

/// Why a [`Resolver`] has no file for a reference.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ResolveError {
    /// There is no such file.
    #[error("was not found")]
    NotFound,
    /// There is no such file, and the name is not in UTF-8.
    #[error(
        "was not found: its name may be in an encoding that is not read (save the file that names it as UTF-8)"
    )]
    NotUtf8,
    /// The reference leads out of this folder, to which reading is confined.
    #[error("lies outside \"{}\" and is not read (--asset-root DIR allows another folder)", .0.display())]
    Outside(PathBuf),
    /// The reference is to a ROS package whose folder is not known.
    #[error(
        "is in the package {0:?}, which was not found; give its folder with --package NAME=DIR (in code, `packages`)"
    )]
    UnknownPackage(String),
    /// The reference is to a server.
    #[error("is on a network and is not fetched (save it beside the model)")]
    Network,
}
