//! Writes a picture that is in memory to a file.

use super::arrays::{Channels, write_exr};
use super::gif_frame::{gif_encoder, gif_error, gif_frame};
use super::jpeg::write_jpeg;
use super::png_stream::write_png;
use super::{Format, OutputError, pixels_of, write_whole};
use crate::overlay::srgb::SRGB;
use crate::pipeline::Picture;
use image::codecs::webp::WebPEncoder;
use std::io::{self, Write};
use std::path::Path;

/// Writes `picture` in the format that the extension of `path` names.
///
/// # Errors
/// If the extension names no [`Format`], or the file cannot be written.
pub fn save(picture: &Picture, path: impl AsRef<Path>) -> Result<(), OutputError> {
    let format = Format::of(&path)?;
    write_whole(path, |file| encode(picture, format, file))
}

/// Writes the bytes of a picture file. A JPEG is composited over white. For anti-aliased edges in a GIF, draw on
/// [`Format::background`].
///
/// # Errors
/// If the picture is empty or too large for the format, or `writer` fails.
pub fn encode(picture: &Picture, format: Format, writer: impl Write) -> io::Result<()> {
    let size @ [width, height] = picture.dimensions().into();
    let pixels = pixels_of(picture);
    match format {
        _ if pixels.is_empty() => Err(io::Error::other(format!(
            "a picture cannot be {width}x{height}"
        ))),
        Format::Png | Format::Apng => write_png(writer, size, &[], |add| add(pixels)),
        Format::Exr => {
            let linear: Vec<_> = pixels.iter().map(|&pixel| SRGB.decode(pixel)).collect();
            write_exr(writer, size, Channels::RGBA, &[], |add| {
                add(bytemuck::cast_slice(&linear))
            })
        }
        Format::Jpeg => write_jpeg(writer, picture).map_err(image_error),
        Format::WebP => picture
            .write_with_encoder(WebPEncoder::new_lossless(writer))
            .map_err(image_error),
        Format::Gif => {
            let mut gif = gif_encoder(writer, size)?;
            gif.write_lzw_pre_encoded_frame(&gif_frame(picture))
                .map_err(gif_error)?;
            gif.into_inner().map(drop).map_err(gif_error)
        }
    }
}

/// Preserves the kind of an I/O error, so that callers can detect a closed pipe.
fn image_error(error: image::ImageError) -> io::Error {
    match error {
        image::ImageError::IoError(error) => error,
        error => io::Error::other(error),
    }
}
