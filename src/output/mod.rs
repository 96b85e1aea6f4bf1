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
mod error;
mod extension;
mod file;
mod format;
mod gif_frame;
mod jpeg;
mod markup;
mod names;
mod palette;
mod picture;
mod pixels;
mod png_data;
mod png_stream;
mod provenance;
mod shown;

pub use animation::AnimationWriter;
pub use cameras::{CameraFileError, SavedView};
pub use capture::Capture;
pub use data::{Data, DataImage, Values};
pub use error::OutputError;
pub(crate) use file::text_of;
pub use file::{check_writable, write_whole};
pub use format::{DataFormat, Format};
pub(crate) use markup::Escaped;
pub use names::save_names;
pub use picture::{encode, save};
use pixels::pixels_of;
pub use provenance::Provenance;
#[cfg(feature = "import")]
pub(crate) use provenance::SOFTWARE;
pub use shown::Shown;
