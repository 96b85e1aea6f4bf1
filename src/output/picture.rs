//! One picture in one file.

use super::animation::{gif_encoder, gif_frame};
use super::{Format, OutputError, write_whole};
use crate::pipeline::Picture;
use image::codecs::{jpeg::JpegEncoder, webp::WebPEncoder};
use std::io::{self, Write};
use std::path::Path;

const JPEG_QUALITY: u8 = 92;

/// Writes `picture` in the format that the extension of `path` names.
///
/// # Errors
/// If the extension names no [`Format`], or the file cannot be written.
pub fn save(picture: &Picture, path: impl AsRef<Path>) -> Result<(), OutputError> {
    let format = Format::of(path.as_ref())?;
    write_whole(path, |file| encode(picture, format, file))
}

/// Writes the bytes of a picture file. For a format without alpha, draw on [`Format::background`].
///
/// # Errors
/// If the picture is empty or too large for the format, or `writer` fails.
pub fn encode(picture: &Picture, format: Format, writer: impl Write) -> io::Result<()> {
    let (width, height) = picture.dimensions();
    match format {
        Format::Png | Format::Apng => {
            let mut png = png_encoder(writer, width, height).write_header().map_err(png_error)?;
            png.write_image_data(picture).and_then(|()| png.finish()).map_err(png_error)
        }
        Format::Jpeg => JpegEncoder::new_with_quality(writer, JPEG_QUALITY).encode_image(picture).map_err(image_error),
        Format::WebP => picture.write_with_encoder(WebPEncoder::new_lossless(writer)).map_err(image_error),
        Format::Gif => {
            let mut gif = gif_encoder(writer, width, height)?;
            gif.write_lzw_pre_encoded_frame(&gif_frame(picture.clone())).map_err(io::Error::other)?;
            gif.into_inner().map(drop).map_err(io::Error::other)
        }
    }
}

/// Set for speed: stronger compression would take longer than drawing the picture.
pub(super) fn png_encoder<W: Write>(writer: W, width: u32, height: u32) -> png::Encoder<'static, W> {
    let mut encoder = png::Encoder::new(writer, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder.set_compression(png::Compression::Fast);
    encoder
}

/// Keeps the kind of an I/O error, by which callers tell a closed pipe.
pub(super) fn png_error(error: png::EncodingError) -> io::Error {
    match error {
        png::EncodingError::IoError(error) => error,
        error => io::Error::other(error),
    }
}

fn image_error(error: image::ImageError) -> io::Error {
    match error {
        image::ImageError::IoError(error) => error,
        error => io::Error::other(error),
    }
}
