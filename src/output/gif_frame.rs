//! GIF encoding that still pictures and animations both use.

use super::palette::Indexed;
use super::pixels_of;
use crate::pipeline::Picture;
use std::io::{self, Write};

pub(super) fn gif_encoder<W: Write>(
    writer: W,
    [width, height]: [u32; 2],
) -> io::Result<gif::Encoder<W>> {
    match (u16::try_from(width), u16::try_from(height)) {
        (Ok(width @ 1..), Ok(height @ 1..)) => {
            gif::Encoder::new(writer, width, height, &[]).map_err(gif_error)
        }
        _ => Err(io::Error::other(format!(
            "a GIF cannot be {width}x{height}"
        ))),
    }
}

/// A compressed frame with its own palette. [`gif_encoder`] must have accepted the picture's size.
pub(super) fn gif_frame(picture: &Picture) -> gif::Frame<'static> {
    let Indexed {
        palette,
        indices,
        transparent_index,
    } = Indexed::of(pixels_of(picture));
    let (width, height) = (picture.width() as u16, picture.height() as u16);
    let mut frame = gif::Frame::from_palette_pixels(
        width,
        height,
        indices,
        palette.into_flattened(),
        transparent_index,
    );
    frame.dispose = gif::DisposalMethod::Background;
    frame.make_lzw_pre_encoded();
    frame
}

/// Preserves the kind of an I/O error, so that callers can detect a closed pipe.
pub(super) fn gif_error(error: gif::EncodingError) -> io::Error {
    match error {
        gif::EncodingError::Io(error) => error,
        error => io::Error::other(error),
    }
}
