//! Reads a picture file at its full bit depth.

use super::CompareError;
use crate::overlay::srgb::SRGB;
use crate::pipeline::Picture;
use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{AnimationDecoder, DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};
use rayon::prelude::*;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

/// The maximum number of pixels in a golden or a mask: 16384x16384.
pub(crate) const MAX_PIXELS: u64 = 1 << 28;

/// A still picture at the bit depth of its file: 8 or 16 bits in a channel, or an EXR's floats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PictureFile {
    picture: Picture,
    pub(super) floats: Option<FloatPixels>,
}

/// Pixels of more than 8 bits in a channel. White is 1.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct FloatPixels {
    pub pixels: Vec<[f32; 4]>,
    /// Whether they are linear with premultiplied alpha. Otherwise they are sRGB with straight alpha.
    pub is_linear: bool,
}

impl PictureFile {
    /// Reads a file. Its values are used as stored: colour profiles and EXIF orientation are ignored.
    ///
    /// # Errors
    /// If it is not a still picture, or has more than `max_pixels`.
    pub fn read(path: impl AsRef<Path>, max_pixels: u64) -> Result<Self, CompareError> {
        let path = path.as_ref();
        let unreadable = |cause| CompareError::Read {
            path: path.into(),
            cause,
        };
        let reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format);
        let reader = reader.map_err(|error| unreadable(error.into()))?;
        let format = reader.format();
        let decoder = reader.into_decoder().map_err(unreadable)?;
        let (width, height) = decoder.dimensions();
        let pixels = u64::from(width) * u64::from(height);
        if pixels > max_pixels {
            return Err(CompareError::TooLarge {
                path: path.into(),
                pixels,
                allowed: max_pixels,
            });
        }
        if is_animated(path, format).map_err(unreadable)? {
            return Err(CompareError::Animated(path.into()));
        }
        let image = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
        let Some(floats) = FloatPixels::of(&image) else {
            return Ok(image.into_rgba8().into());
        };
        let mut picture = Picture::new(width, height);
        let rounded = |&pixel: &[f32; 4]| {
            if floats.is_linear {
                SRGB.encode(pixel)
            } else {
                pixel.map(|value| (value * 255.0 + 0.5) as u8)
            }
        };
        let targets = picture.as_chunks_mut().0.par_iter_mut();
        targets
            .zip(&floats.pixels)
            .for_each(|(target, pixel)| *target = rounded(pixel));
        Ok(Self {
            picture,
            floats: Some(floats),
        })
    }

    /// The picture, rounded to 8 bits.
    pub fn picture(&self) -> &Picture {
        &self.picture
    }
}

impl From<Picture> for PictureFile {
    fn from(picture: Picture) -> Self {
        Self {
            picture,
            floats: None,
        }
    }
}

impl From<PictureFile> for Picture {
    fn from(file: PictureFile) -> Self {
        file.picture
    }
}

impl FloatPixels {
    /// `None` for an image of 8 bits in a channel.
    fn of(image: &DynamicImage) -> Option<Self> {
        let channels = usize::from(image.color().channel_count());
        let channel_size = usize::from(image.color().bytes_per_pixel()) / channels;
        if channel_size == 1 {
            return None;
        }
        let to_rgba = |bytes: &[u8]| {
            let value = |channel: usize| match bytes[channel * channel_size..][..channel_size] {
                [a, b] => f32::from(u16::from_ne_bytes([a, b])) / 65535.0,
                ref float => bytemuck::pod_read_unaligned(float),
            };
            match channels {
                1 => [value(0), value(0), value(0), 1.0],
                2 => [value(0), value(0), value(0), value(1)],
                3 => [value(0), value(1), value(2), 1.0],
                _ => [value(0), value(1), value(2), value(3)],
            }
        };
        let pixels = image.as_bytes().par_chunks_exact(channels * channel_size);
        Some(Self {
            pixels: pixels.map(to_rgba).collect(),
            is_linear: channel_size == size_of::<f32>(),
        })
    }
}

/// A decoder returns only the first frame, so a difference in a later frame would be missed.
fn is_animated(path: &Path, format: Option<ImageFormat>) -> ImageResult<bool> {
    let file = || File::open(path).map(BufReader::new);
    Ok(match format {
        Some(ImageFormat::Png) => PngDecoder::new(file()?)?.is_apng()?,
        Some(ImageFormat::WebP) => WebPDecoder::new(file()?)?.has_animation(),
        Some(ImageFormat::Gif) => {
            let mut decoder = GifDecoder::new(file()?)?;
            decoder.set_limits(image::Limits::default())?;
            decoder.into_frames().nth(1).is_some()
        }
        _ => false,
    })
}
