//! Decodes image files, and converts images to opacity maps and normal maps.

use super::context::Bytes;
use crate::math::Vec3;
use image::{DynamicImage, ImageFormat, ImageReader, ImageResult, Pixel, RgbaImage};
use std::io::Cursor;

/// The formats that are read. Other features of the crate add decoders, such as EXR, whose values are not sRGB.
pub(super) const FORMATS: [ImageFormat; 7] = [
    ImageFormat::Png,
    ImageFormat::Jpeg,
    ImageFormat::Tga,
    ImageFormat::Bmp,
    ImageFormat::Tiff,
    ImageFormat::Gif,
    ImageFormat::WebP,
];

/// An image file whose header has been read.
pub(super) struct EncodedImage<'a> {
    bytes: Bytes<'a>,
    format: ImageFormat,
    pub texels: u64,
    /// Whether it is a PNG file with a wrong checksum. It is decoded as if the checksum were right.
    pub has_wrong_checksum: bool,
}

impl<'a> EncodedImage<'a> {
    pub fn new(mut bytes: Bytes<'a>, name: &str) -> ImageResult<Self> {
        let format = format_of(&bytes, name);
        if !FORMATS.contains(&format) {
            let hint = image::error::ImageFormatHint::Exact(format);
            return Err(image::ImageError::Unsupported(hint.into()));
        }
        let mut has_wrong_checksum = false;
        if format == ImageFormat::Png
            && let Some(corrected) = with_correct_checksums(&bytes)
        {
            bytes = Box::new(corrected);
            has_wrong_checksum = true;
        }
        let (width, height) =
            ImageReader::with_format(Cursor::new(&bytes[..]), format).into_dimensions()?;
        Ok(Self {
            bytes,
            format,
            texels: u64::from(width) * u64::from(height),
            has_wrong_checksum,
        })
    }

    pub fn decode(&self) -> ImageResult<DynamicImage> {
        const MAX_BYTES_PER_TEXEL: u64 = 16;
        let mut limits = image::Limits::default();
        if let Some(max_alloc) = &mut limits.max_alloc {
            *max_alloc += self.texels * MAX_BYTES_PER_TEXEL;
        }
        let mut reader = ImageReader::with_format(Cursor::new(&self.bytes[..]), self.format);
        reader.limits(limits);
        let mut image = reader.decode()?;
        // Many programs that write these two formats leave the fourth byte at zero.
        if matches!(self.format, ImageFormat::Tga | ImageFormat::Bmp)
            && let DynamicImage::ImageRgba8(texels) = &mut image
            && texels.pixels().all(|texel| texel[3] == 0)
        {
            for texel in texels.pixels_mut() {
                texel[3] = 255;
            }
        }
        Ok(image)
    }
}

/// File extensions are often wrong, so the contents decide. TGA has no signature, and is recognised by its header.
fn format_of(bytes: &[u8], name: &str) -> ImageFormat {
    // Another file read as TGA would have an arbitrary size, which could exceed a limit and fail the whole model.
    let could_be_tga = matches!(bytes, [_, 0 | 1, 1..=3 | 9..=11, ..]);
    match image::guess_format(bytes) {
        Ok(format) => format,
        Err(_) if could_be_tga => ImageFormat::Tga,
        Err(_) => ImageFormat::from_path(name).unwrap_or(ImageFormat::Png),
    }
}

/// A corrected copy of a PNG file, if any chunk's CRC is wrong. The `image` crate cannot be told to ignore them.
fn with_correct_checksums(png: &[u8]) -> Option<Vec<u8>> {
    let mut corrected = None;
    // After the 8-byte signature, each chunk is a length, a type, the data, and a CRC of the type and the data.
    let mut rest = png.get(8..)?;
    while let Some((length, chunk)) = rest.split_first_chunk()
        && let Some((checked, tail)) =
            chunk.split_at_checked((u32::from_be_bytes(*length) as usize).saturating_add(4))
        && let Some((stored, next)) = tail.split_first_chunk()
        && !checked.starts_with(b"IEND")
    {
        let crc = crc32fast::hash(checked).to_be_bytes();
        if *stored != crc {
            let copy = corrected.get_or_insert_with(|| png.to_vec());
            copy[png.len() - tail.len()..][..4].copy_from_slice(&crc);
        }
        rest = next;
    }
    corrected
}

/// The channel of an image that holds an opacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OpacityChannel {
    Red,
    Brightness,
    /// Alpha if the image uses it, and otherwise brightness.
    Either,
}

/// A white image whose alpha is `opacity` of the channel's value.
pub(super) fn opacity_map(
    mut image: RgbaImage,
    channel: OpacityChannel,
    opacity: impl Fn(u8) -> u8,
) -> RgbaImage {
    let use_alpha = channel == OpacityChannel::Either && uses_alpha(&image);
    for texel in image.pixels_mut() {
        let value = match channel {
            OpacityChannel::Red => texel[0],
            OpacityChannel::Either if use_alpha => texel[3],
            OpacityChannel::Either | OpacityChannel::Brightness => texel.to_luma()[0],
        };
        texel.0 = [255, 255, 255, opacity(value)];
    }
    image
}

/// Whether the opacity is in the alpha channel. A few stray alpha values in a greyscale mask do not count.
fn uses_alpha(image: &RgbaImage) -> bool {
    let count = |test: fn([u8; 4]) -> bool| image.pixels().filter(|texel| test(texel.0)).count();
    let not_opaque = count(|texel| texel[3] < 255);
    let is_greyscale_mask =
        || count(|texel| !is_grey(texel)) == 0 && count(|texel| texel[1] < 128) > 100 * not_opaque;
    not_opaque > 0 && !is_greyscale_mask()
}

/// The tolerance allows for JPEG compression.
fn is_grey([red, green, blue, _]: [u8; 4]) -> bool {
    red.abs_diff(green).max(green.abs_diff(blue)) <= 16
}

/// Returns a normal map unchanged. Any other image is read as a height map, and converted to a normal map.
pub(super) fn normal_map(image: RgbaImage) -> RgbaImage {
    let is_normal = |texel @ [red, green, blue, _]: [u8; 4]| {
        let normal = Vec3::new(red.into(), green.into(), blue.into()) / 127.5 - 1.0;
        !is_grey(texel) && normal.z > 0.0 && (0.6..1.5).contains(&normal.length_squared())
    };
    // Texels that no face uses are often black.
    let used = image
        .pixels()
        .filter(|texel| texel.0[..3] != [0; 3])
        .count();
    if image.pixels().filter(|texel| is_normal(texel.0)).count() * 2 > used {
        return image;
    }
    /// The height of white above black, in texels.
    const HEIGHT_SCALE: f32 = 4.0;
    let (columns, rows) = image.dimensions();
    let height =
        |x: u32, y: u32| f32::from(image[(x % columns, y % rows)][1]) / 255.0 * HEIGHT_SCALE;
    RgbaImage::from_fn(columns, rows, |x, y| {
        // Central differences, which wrap at the edges.
        let normal = Vec3::new(
            height(x + columns - 1, y) - height(x + 1, y),
            height(x, y + 1) - height(x, y + rows - 1),
            2.0,
        );
        let encoded = normal.normalize() * 127.5 + 128.0;
        [encoded.x as u8, encoded.y as u8, encoded.z as u8, 255].into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_opacity_map_takes_the_channel_that_is_asked_for() {
        let image = RgbaImage::from_pixel(1, 1, [255, 0, 0, 0].into());
        let alpha = |channel| opacity_map(image.clone(), channel, |value| value)[(0, 0)][3];
        assert_eq!(alpha(OpacityChannel::Red), 255);
        assert_eq!(alpha(OpacityChannel::Brightness), 54);
        assert_eq!(alpha(OpacityChannel::Either), 0);
    }

    #[test]
    fn one_stray_alpha_value_does_not_disable_a_greyscale_mask() {
        let mut mask = RgbaImage::from_pixel(16, 16, [0, 0, 0, 255].into());
        mask[(0, 0)][3] = 254;
        let map = opacity_map(mask, OpacityChannel::Either, |value| value);
        assert_eq!(map[(8, 8)][3], 0);
    }

    #[test]
    fn only_unit_normals_are_taken_for_a_normal_map() {
        let read = |texel: [u8; 4]| normal_map(RgbaImage::from_pixel(2, 2, texel.into()))[(0, 0)].0;
        assert_eq!(read([200, 128, 232, 255]), [200, 128, 232, 255]);
        for flat in [[180, 80, 60, 255], [110, 70, 40, 255], [201, 201, 201, 255]] {
            assert_eq!(read(flat), [128, 128, 255, 255]);
        }
    }
}
