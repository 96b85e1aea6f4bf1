//! The errors of one model, and of a whole batch.

use crate::output::OutputError;
use std::io;
use std::path::{Path, PathBuf};

/// Why one model has no picture.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Why a whole batch had to stop.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum BatchError {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Write(#[from] OutputError),
    #[error("another run is drawing into {}; wait for it, or give each run its own shard", .0.display())]
    Busy(PathBuf),
    #[error("{} is not the record of a batch, and would be lost; move it, or draw into another folder", .0.display())]
    NotARecord(PathBuf),
    #[error("the worker process could not start: {0}")]
    Worker(String),
}

impl BatchError {
    pub(super) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Read {
            path: path.into(),
            cause,
        }
    }
}
