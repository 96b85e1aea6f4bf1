//! One picture in one file.

use super::animation::{gif_encoder, gif_frame};
use super::arrays::{Channels, write_exr};
use super::png_stream::write_png;
use super::{Format, OutputError, write_whole};
use crate::colour::linear_from_srgb;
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
    let length = picture.pixels().len() * 4;
    match format {
        Format::Png | Format::Apng => write_png(writer, [width, height], &[], |add| add(&picture.as_raw()[..length])),
        Format::Exr => {
            let light: [f32; 256] = std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0));
            let premultiplied = |&image::Rgba([r, g, b, a]): &image::Rgba<u8>| {
                [r, g, b, 255].map(|code| (light[usize::from(code)] * f32::from(a) / 255.0).to_le_bytes())
            };
            let samples: Vec<_> = picture.pixels().flat_map(premultiplied).collect();
            write_exr(writer, [width, height], Channels::RGBA, &samples, &[])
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

fn image_error(error: image::ImageError) -> io::Error {
    match error {
        image::ImageError::IoError(error) => error,
        error => io::Error::other(error),
    }
}
