//! Writes pictures, animations, data and cameras to files. Every write is atomic.
//!
//! ```no_run
//! # let picture = kawara::Picture::new(1, 1);
//! kawara::output::save(&picture, "picture.png")?;
//! # Ok::<(), kawara::output::OutputError>(())
//! ```

mod animation;
mod arrays;
mod camera_json;
mod cameras;
mod capture;
mod data;
mod depth_png;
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
pub(crate) use cameras::parse_cameras;
pub use cameras::{CameraFileError, SavedView};
pub use capture::Capture;
pub use data::{Data, DataImage, Values};
pub use depth_png::{DepthError, MILLIMETRE, encode_depth_png, save_depth_png};
pub use error::OutputError;
#[cfg(feature = "import")]
pub(crate) use file::is_part_file;
pub(crate) use file::read_text;
pub use file::{check_writable, write_whole};
pub use format::{DataFormat, Format};
pub(crate) use markup::Escaped;
pub use names::save_names;
pub use picture::{encode, save};
pub(crate) use pixels::pixels_of;
pub(crate) use png_stream::write_png;
pub use provenance::Provenance;
#[cfg(feature = "import")]
pub(crate) use provenance::SOFTWARE;
pub(crate) use provenance::{CAMERA_NOTE, INPUTS_NOTE};
pub use shown::Shown;
