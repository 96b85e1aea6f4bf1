//! Compares two pictures: changed pixels, PSNR, FLIP, and the objects that changed.
//!
//! ```
//! use kawara::compare::{Comparison, Tolerance};
//! let (before, mut after) = (kawara::Picture::new(8, 8), kawara::Picture::new(8, 8));
//! after.put_pixel(3, 4, [255, 0, 0, 255].into());
//! let exact = Tolerance::default();
//! let comparison = Comparison::new(&before, &after, &exact)?;
//! assert_eq!((comparison.passes(), comparison.changed), (false, 1));
//! # Ok::<(), kawara::compare::CompareError>(())
//! ```

mod comparison;
mod error;
mod file;
mod objects;
mod pair;
mod perceptual;
mod tolerance;

pub use comparison::{Comparison, Statistics};
pub use error::CompareError;
pub(crate) use file::MAX_PIXELS;
pub use file::PictureFile;
pub use objects::{ChangedObject, ObjectMap};
pub use tolerance::{ParsePixelsError, Pixels, Tolerance};
