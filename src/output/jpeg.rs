//! Writes JPEG files, with the `image` crate's encoder.

use super::pixels_of;
use crate::overlay::srgb::SRGB;
use crate::pipeline::Picture;
use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, ImageResult};
use rayon::prelude::*;
use std::io::Write;

const QUALITY: u8 = 92;

/// A JPEG has no alpha channel, so the picture is composited over white.
pub(super) fn write_jpeg(writer: impl Write, picture: &Picture) -> ImageResult<()> {
    let rgb: Vec<[u8; 3]> = pixels_of(picture)
        .par_iter()
        .copied()
        .map(over_white)
        .collect();
    let (width, height) = picture.dimensions();
    JpegEncoder::new_with_quality(writer, QUALITY).encode(
        rgb.as_flattened(),
        width,
        height,
        ExtendedColorType::Rgb8,
    )
}

#[inline]
fn over_white(pixel: [u8; 4]) -> [u8; 3] {
    let [r, g, b, _] = if pixel[3] == u8::MAX {
        pixel
    } else {
        let premultiplied = SRGB.decode(pixel);
        SRGB.encode(premultiplied.map(|channel| channel + (1.0 - premultiplied[3])))
    };
    [r, g, b]
}
