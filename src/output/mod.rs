//! Pictures and animations as files. Each appears whole or not at all.
//!
//! ```no_run
//! # let picture = kawara::Picture::new(1, 1);
//! kawara::output::save(&picture, "picture.png")?;
//! # Ok::<(), kawara::output::OutputError>(())
//! ```

mod animation;
mod file;
mod format;
mod picture;

pub use animation::{AnimationWriter, numbered_path};
pub use file::{check_writable, write_whole};
pub use format::Format;
pub use picture::{encode, save};

use std::io;
use std::path::{Path, PathBuf};

/// Why a file was not written. Whatever was at its path before is still there.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum OutputError {
    #[error("cannot tell a format from the name {}; end it in {}", .0.display(), Format::extensions())]
    UnknownFormat(PathBuf),
    #[error("{} cannot hold an animation; end its name in .gif or .apng", .0.display())]
    NotAnimated(PathBuf),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
}

impl OutputError {
    fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Write { path: path.into(), cause }
    }
}
