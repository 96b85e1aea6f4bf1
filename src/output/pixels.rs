//! A picture as the encoders take it.

use crate::pipeline::Picture;

/// A picture's buffer may be longer than its pixels.
pub(crate) fn pixels_of(picture: &Picture) -> &[[u8; 4]] {
    &picture.as_chunks().0[..picture.pixels().len()]
}
