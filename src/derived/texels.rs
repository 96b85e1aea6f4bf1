//! Decodes an image to linear texels, and downsamples one mip level to the next.

use crate::colour::{Encoding, linear_from_srgb, srgb_from_linear};
use glam::DVec3;
use image::{DynamicImage, GenericImageView, RgbaImage};
use rayon::prelude::*;
use std::sync::Arc;

/// Linear RGBA. Each channel is a 15-bit value, from 0 to [`TEXEL_ONE`], stored in 16 bits.
pub(crate) type Texel = [u16; 4];

/// The value that means 1.0. The top bit stays 0 because the filter's multiply-add is signed.
pub(crate) const TEXEL_ONE: u16 = i16::MAX as u16;

/// The longest side of level 0, in texels.
pub(crate) const MAX_TEXTURE_SIDE: u32 = 16_384;

/// A width and a height.
pub(super) type Size = [usize; 2];

/// How a mip level is computed from the next finer one. The two are the same for even sizes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum MipFilter {
    /// The mean of the area that the texel covers. It keeps the image's mean colour.
    #[default]
    Box,
    /// One bilinear sample at the texel's centre, as in Mesa's `glGenerateMipmap`.
    Bilinear,
}

/// An image of 8-bit RGB or RGBA, with the tables that decode its values.
pub(super) struct Decoder {
    image: Arc<DynamicImage>,
    colour: [u16; 256],
    alpha: [u16; 256],
    pub premultiplied: bool,
    pub filter: MipFilter,
}

impl Decoder {
    pub fn new(
        image: &Arc<DynamicImage>,
        encoding: Encoding,
        filter: MipFilter,
        alpha_is_opacity: bool,
    ) -> Self {
        let mut image = image.clone();
        if image.width() == 0 || image.height() == 0 {
            image = Arc::new(image::RgbImage::from_pixel(1, 1, [255; 3].into()).into());
        }
        while image.width().max(image.height()) > MAX_TEXTURE_SIDE {
            image = Arc::new(halved(&image, encoding));
        }
        let table = |curve: fn(f32) -> f32| -> [u16; 256] {
            std::array::from_fn(|code| {
                (curve(code as f32 / 255.0) * f32::from(TEXEL_ONE)).round() as u16
            })
        };
        let alpha = table(|value| value);
        let colour = if encoding == Encoding::Srgb {
            table(linear_from_srgb)
        } else {
            alpha
        };
        let premultiplied = alpha_is_opacity && image.as_rgba8().is_some_and(would_bleed);
        Self {
            image,
            colour,
            alpha,
            premultiplied,
            filter,
        }
    }

    #[inline]
    pub fn size(&self, level: usize) -> Size {
        [self.image.width(), self.image.height()].map(|side| (side as usize >> level).max(1))
    }

    /// Computes one row of a level from the image.
    pub fn row(&self, level: usize, y: usize, row: &mut [Texel]) {
        let Some(finer) = level.checked_sub(1) else {
            return self.decode(y * row.len(), row);
        };
        let [width, height] = self.size(finer);
        let count = if height.is_multiple_of(2) {
            2
        } else {
            height.min(3)
        };
        let mut finer_rows = vec![[0; 4]; count * width];
        for (finer_row, finer_y) in finer_rows.chunks_mut(width).zip(2 * y..) {
            self.row(finer, finer_y, finer_row);
        }
        let finer_row = |finer_y| &finer_rows[(finer_y - 2 * y) * width..][..width];
        downsample_row(self.filter, [width, height], y, finer_row, row);
    }

    /// Computes one texel of level 0 or 1 from the image.
    #[inline]
    pub fn texel(&self, level: usize, [x, y]: [usize; 2]) -> Texel {
        let size = self.size(0);
        let of_level_0 = |x: usize, y: usize| {
            let mut texel = [[0; 4]];
            self.decode(y * size[0] + x, &mut texel);
            texel[0]
        };
        if level == 0 {
            of_level_0(x, y)
        } else {
            downsample(self.filter, size, [x, y], of_level_0)
        }
    }

    #[inline(always)]
    fn decode(&self, start: usize, texels: &mut [Texel]) {
        let Self { colour, alpha, .. } = self;
        let decode = |[r, g, b, a]: [u8; 4]| {
            [
                colour[r as usize],
                colour[g as usize],
                colour[b as usize],
                alpha[a as usize],
            ]
        };
        if let Some(rgba) = self.image.as_rgba8() {
            for (texel, &rgba) in texels.iter_mut().zip(&rgba.as_chunks().0[start..]) {
                *texel = decode(rgba);
            }
        } else if let Some(rgb) = self.image.as_rgb8() {
            for (texel, &[r, g, b]) in texels.iter_mut().zip(&rgb.as_chunks().0[start..]) {
                *texel = decode([r, g, b, 255]);
            }
        }
        if self.premultiplied {
            let one = u32::from(TEXEL_ONE);
            for [r, g, b, alpha] in texels {
                for value in [r, g, b] {
                    *value = ((u32::from(*value) * u32::from(*alpha) + one / 2) / one) as u16;
                }
            }
        }
    }
}

/// Computes row `y` of a level from the next finer level, which has this `size`.
pub(super) fn downsample_row<'a>(
    filter: MipFilter,
    size: Size,
    y: usize,
    finer_row: impl Fn(usize) -> &'a [Texel],
    row: &mut [Texel],
) {
    if is_even(size) {
        let upper = finer_row(2 * y).as_chunks::<2>().0;
        let lower = finer_row(2 * y + 1).as_chunks::<2>().0;
        for (texel, (&[a, b], &[c, d])) in row.iter_mut().zip(upper.iter().zip(lower)) {
            *texel = mean([a, b, c, d]);
        }
    } else {
        for (x, texel) in row.iter_mut().enumerate() {
            *texel = downsample(filter, size, [x, y], |x, y| finer_row(y)[x]);
        }
    }
}

/// One texel, from those that it covers in the next finer level, which has this `size`.
#[inline(always)]
fn downsample(
    filter: MipFilter,
    size: Size,
    [x, y]: [usize; 2],
    finer: impl Fn(usize, usize) -> Texel,
) -> Texel {
    if is_even(size) {
        return mean([
            finer(2 * x, 2 * y),
            finer(2 * x + 1, 2 * y),
            finer(2 * x, 2 * y + 1),
            finer(2 * x + 1, 2 * y + 1),
        ]);
    }
    // Starting from 0.5 rounds the sum to the nearest integer.
    let mut sum = [0.5; 4];
    let rows = weights(filter, size[1], y);
    for (x, x_weight) in weights(filter, size[0], x) {
        for (y, y_weight) in rows {
            let texel = finer(x, y);
            sum = std::array::from_fn(|i| sum[i] + f32::from(texel[i]) * (x_weight * y_weight));
        }
    }
    sum.map(|sum| (sum as u16).min(TEXEL_ONE))
}

#[inline(always)]
fn is_even([width, height]: Size) -> bool {
    (width | height).is_multiple_of(2)
}

#[inline(always)]
fn mean([a, b, c, d]: [Texel; 4]) -> Texel {
    std::array::from_fn(|i| ((u32::from(a[i] + b[i]) + u32::from(c[i] + d[i]) + 2) / 4) as u16)
}

/// Along a side of `length` texels: those that texel `at` of the next level covers, and their weights.
#[inline(always)]
fn weights(filter: MipFilter, length: usize, at: usize) -> [(usize, f32); 3] {
    let half = length / 2;
    let first = 2 * at;
    let weight = |part: usize| part as f32 / length as f32;
    if length == 1 {
        [(0, 1.0), (0, 0.0), (0, 0.0)]
    } else if length.is_multiple_of(2) {
        [(first, 0.5), (first + 1, 0.5), (first, 0.0)]
    } else if filter == MipFilter::Bilinear {
        // The texel's centre is this far from the centre of the middle one of the three.
        let offset = (at as f32 + 0.5) / half as f32 - 0.5;
        [
            (first, (-offset).max(0.0)),
            (first + 1, 1.0 - offset.abs()),
            (first + 2, offset.max(0.0)),
        ]
    } else {
        [
            (first, weight(half - at)),
            (first + 1, weight(half)),
            (first + 2, weight(at + 1)),
        ]
    }
}

/// Whether filtering with straight alpha would show the colour of transparent texels as a fringe.
///
/// Artists usually extend an image's colours under its transparent parts. Such an image has no
/// fringe, so it is filtered with straight alpha as in OpenGL, which saves a division per fragment.
fn would_bleed(image: &RgbaImage) -> bool {
    /// In 8-bit codes.
    const MAX_DIFFERENCE: f64 = 48.0;
    let split = |&[r, g, b, a]: &[u8; 4]| (DVec3::new(r.into(), g.into(), b.into()), f64::from(a));
    // Three weighted sums, each with the sum of its weights: the colour of opaque texels, the colour
    // of transparent ones, and the change in colour where alpha changes.
    let mut sums = [(DVec3::ZERO, 0.0); 3];
    let rows = image.as_chunks::<4>().0.chunks(image.width() as usize);
    for row in rows.step_by(image.height() as usize / 256 + 1) {
        for (texel, next) in row.iter().zip(row.iter().cycle().skip(1)) {
            let (colour, alpha) = split(texel);
            let (next_colour, next_alpha) = split(next);
            let terms = [
                (colour, alpha),
                (colour, 255.0 - alpha),
                ((next_colour - colour).abs(), (next_alpha - alpha).abs()),
            ];
            for (sum, (value, weight)) in sums.iter_mut().zip(terms) {
                *sum = (sum.0 + value * weight, sum.1 + weight);
            }
        }
    }
    let [opaque, transparent, at_edges] = sums.map(|(sum, weight)| sum / weight);
    let is_large = |difference: DVec3| difference.cmpgt(DVec3::splat(MAX_DIFFERENCE)).any();
    is_large((opaque - transparent).abs()) || is_large(at_edges)
}

/// An image that is too large, at half its size. Colours are averaged in linear light.
fn halved(image: &DynamicImage, encoding: Encoding) -> DynamicImage {
    let linear: [f32; 256] = std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0));
    let mut half = RgbaImage::new(image.width().div_ceil(2), image.height().div_ceil(2));
    let width = half.width() as usize;
    let texels: &mut [[u8; 4]] = half.as_chunks_mut().0;
    texels
        .par_iter_mut()
        .enumerate()
        .for_each(|(index, texel)| {
            let x = 2 * (index % width) as u32;
            let y = 2 * (index / width) as u32;
            let covered = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)]
                .map(|(x, y)| image.get_pixel(x.min(image.width() - 1), y.min(image.height() - 1)));
            *texel = std::array::from_fn(|channel| {
                let codes = covered.map(|texel| usize::from(texel[channel]));
                if channel == 3 || encoding == Encoding::Linear {
                    ((codes.iter().sum::<usize>() + 2) / 4) as u8
                } else {
                    let mean = codes.iter().map(|&code| linear[code]).sum::<f32>() / 4.0;
                    (srgb_from_linear(mean) * 255.0 + 0.5) as u8
                }
            });
        });
    half.into()
}
