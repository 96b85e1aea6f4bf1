//! A picture as its file holds it.

use super::CompareError;
use crate::overlay::srgb::SRGB;
use crate::pipeline::Picture;
use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{AnimationDecoder, DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};
use rayon::prelude::*;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

/// The most pixels that goldens and masks may have: 16384x16384.
pub(crate) const MOST_PIXELS: u64 = 1 << 28;

/// A still picture with all the bits of its file: 8 or 16 in a channel, or an EXR's floats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PictureFile {
    picture: Picture,
    pub(super) deep: Option<Deep>,
}

/// Pixels of more than 8 bits, with 1 for white.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Deep {
    pub pixels: Vec<[f32; 4]>,
    /// Whether they are premultiplied light, and not sRGB with straight alpha.
    pub is_linear: bool,
}

impl PictureFile {
    /// Reads a file. Its values are taken as they are stored, whatever it says of colour profiles or turning.
    ///
    /// # Errors
    /// If it is no still picture, or has more than `most_pixels`.
    pub fn read(path: impl AsRef<Path>, most_pixels: u64) -> Result<Self, CompareError> {
        let path = path.as_ref();
        let unreadable = |cause| CompareError::Read {
            path: path.into(),
            cause,
        };
        let reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format);
        let reader = reader.map_err(|error| unreadable(error.into()))?;
        let (format, decoder) = (reader.format(), reader.into_decoder().map_err(unreadable)?);
        let (width, height) = decoder.dimensions();
        let pixels = u64::from(width) * u64::from(height);
        if pixels > most_pixels {
            return Err(CompareError::TooLarge {
                path: path.into(),
                pixels,
                allowed: most_pixels,
            });
        }
        if is_animated(path, format).map_err(unreadable)? {
            return Err(CompareError::Animated(path.into()));
        }
        let image = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
        let Some(deep) = Deep::of(&image) else {
            return Ok(image.into_rgba8().into());
        };
        let mut picture = Picture::new(width, height);
        let rounded = |&pixel: &[f32; 4]| {
            if deep.is_linear {
                SRGB.encode(pixel)
            } else {
                pixel.map(|share| (share * 255.0 + 0.5) as u8)
            }
        };
        picture
            .as_chunks_mut()
            .0
            .par_iter_mut()
            .zip(&deep.pixels)
            .for_each(|(codes, pixel)| *codes = rounded(pixel));
        Ok(Self {
            picture,
            deep: Some(deep),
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
            deep: None,
        }
    }
}

impl From<PictureFile> for Picture {
    fn from(file: PictureFile) -> Self {
        file.picture
    }
}

impl Deep {
    fn of(image: &DynamicImage) -> Option<Self> {
        let channels = usize::from(image.color().channel_count());
        let size = usize::from(image.color().bytes_per_pixel()) / channels;
        let pixel = |bytes: &[u8]| {
            let value = |channel: usize| match bytes[channel * size..][..size] {
                [a, b] => f32::from(u16::from_ne_bytes([a, b])) / 65535.0,
                ref float => bytemuck::pod_read_unaligned(float),
            };
            let [r, g, b] = if channels < 3 { [0; 3] } else { [0, 1, 2] }.map(value);
            [
                r,
                g,
                b,
                if channels % 2 == 0 {
                    value(channels - 1)
                } else {
                    1.0
                },
            ]
        };
        let pixels = image
            .as_bytes()
            .par_chunks_exact(channels * size)
            .map(pixel);
        (size > 1).then(|| Self {
            pixels: pixels.collect(),
            is_linear: size == size_of::<f32>(),
        })
    }
}

/// A decoder gives only the first frame, and a difference in any other would pass unseen.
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
