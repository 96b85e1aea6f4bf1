//! The errors of writing a file.

use super::{DepthError, Format};
use crate::pipeline::RenderError;
use std::io;
use std::path::{Path, PathBuf};

/// Why a file was not written. Any earlier file at its path is unchanged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum OutputError {
    #[error("cannot determine a format from the name {}; end it in {}", .0.display(), Format::extensions())]
    UnknownFormat(PathBuf),
    #[error("cannot determine a data format from the name {}; end it in .npy, .exr or .png", .0.display())]
    UnknownDataFormat(PathBuf),
    #[error(transparent)]
    Render(#[from] RenderError),
    #[error("{} cannot hold an animation; end its name in .gif or .apng", .0.display())]
    NotAnimated(PathBuf),
    #[error(
        "an animation cannot have {frames} frames at {frames_per_second} a second; make both more than 0"
    )]
    Timing { frames: u32, frames_per_second: f64 },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Depth { path: PathBuf, cause: DepthError },
}

impl OutputError {
    /// Converts an I/O error for `path`. A [`RenderError`] that is wrapped inside it is unwrapped.
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| match cause.downcast() {
            Ok(render_error) => Self::Render(render_error),
            Err(cause) => Self::Write {
                path: path.into(),
                cause,
            },
        }
    }
}
