//! Pictures, animations, data and cameras as files. Each appears whole or not at all.
//!
//! ```no_run
//! # let picture = kawara::Picture::new(1, 1);
//! kawara::output::save(&picture, "picture.png")?;
//! # Ok::<(), kawara::output::OutputError>(())
//! ```

mod animation;
mod arrays;
mod cameras;
mod capture;
mod data;
mod file;
mod format;
mod gif_frame;
mod jpeg;
mod markup;
mod names;
mod palette;
mod picture;
mod png_data;
mod png_stream;
mod provenance;

pub use animation::AnimationWriter;
pub use cameras::{CameraFileError, SavedView};
pub use capture::{Capture, Shown};
pub use data::{Data, DataImage, Values};
pub(crate) use file::text_of;
pub use file::{check_writable, write_whole};
pub use format::{DataFormat, Format};
pub(crate) use markup::Escaped;
pub(crate) use names::object_names;
pub use names::save_names;
use picture::pixels_of;
pub use picture::{encode, save};
pub use provenance::Provenance;
#[cfg(feature = "import")]
pub(crate) use provenance::SOFTWARE;

use crate::pipeline::RenderError;
use std::io;
use std::path::{Path, PathBuf};

/// Why a file was not written. Whatever was at its path before is still there.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum OutputError {
    #[error("cannot tell a format from the name {}; end it in {}", .0.display(), Format::extensions())]
    UnknownFormat(PathBuf),
    #[error("cannot tell a format for data from the name {}; end it in .npy, .exr or .png", .0.display())]
    UnknownDataFormat(PathBuf),
    #[error(transparent)]
    Render(#[from] RenderError),
    #[error("{} cannot hold an animation; end its name in .gif or .apng", .0.display())]
    NotAnimated(PathBuf),
    #[error("an animation cannot have {frames} frames at {frames_per_second} a second; make both more than 0")]
    Timing { frames: u32, frames_per_second: f64 },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
}

impl OutputError {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| cause.downcast().map_or_else(|cause| Self::Write { path: path.into(), cause }, Self::Render)
    }
}
