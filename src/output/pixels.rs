//! A picture's pixels as a slice, for the encoders.

use crate::pipeline::Picture;

/// The RGBA pixels, row by row. A picture's buffer may have unused bytes after them.
pub(crate) fn pixels_of(picture: &Picture) -> &[[u8; 4]] {
    &picture.as_chunks().0[..picture.pixels().len()]
}
