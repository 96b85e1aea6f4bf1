//! From an image's bytes to linear 15-bit texels, and from one mip level's texels to the next's.

use super::Encoding;
use crate::colour::{linear_from_srgb, srgb_from_linear};
use glam::DVec3;
use image::{DynamicImage, GenericImageView, RgbaImage};
use rayon::prelude::*;
use std::sync::Arc;

/// The value of a full channel. It leaves the sign bit free for the filter's signed multiply-add.
pub(crate) const TEXEL_ONE: u16 = i16::MAX as u16;

/// The longest side that is read.
pub(super) const MAX_SIDE: u32 = 16_384;

pub(crate) type Texel = [u16; 4];

/// A width and a height.
pub(super) type Size = [usize; 2];

/// An image of 8-bit RGB or RGBA, and what its codes stand for.
pub(super) struct Decoder {
    image: Arc<DynamicImage>,
    colour: [u16; 256],
    alpha: [u16; 256],
    pub premultiplied: bool,
}

impl Decoder {
    pub fn new(image: &Arc<DynamicImage>, encoding: Encoding, alpha_hides: bool) -> Self {
        let mut image = image.clone();
        if image.width() == 0 || image.height() == 0 {
            image = Arc::new(image::RgbImage::from_pixel(1, 1, [255; 3].into()).into());
        }
        while image.width().max(image.height()) > MAX_SIDE {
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
        let premultiplied = alpha_hides && image.as_rgba8().is_some_and(would_fringe);
        Self {
            image,
            colour,
            alpha,
            premultiplied,
        }
    }

    #[inline]
    pub fn size(&self, level: usize) -> Size {
        [self.image.width(), self.image.height()].map(|side| (side as usize >> level).max(1))
    }

    /// Works one row of a level out from the image.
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
        let mut rows = vec![[0; 4]; count * width];
        rows.chunks_mut(width)
            .zip(2 * y..)
            .for_each(|(row, y)| self.row(finer, y, row));
        shrink_row(
            [width, height],
            y,
            |at| &rows[(at - 2 * y) * width..][..width],
            row,
        );
    }

    /// Works one texel of level 0 or 1 out from the image.
    #[inline]
    pub fn texel(&self, level: usize, [x, y]: [usize; 2]) -> Texel {
        let size = self.size(0);
        let finest = |x: usize, y: usize| {
            let mut texel = [[0; 4]];
            self.decode(y * size[0] + x, &mut texel);
            texel[0]
        };
        if level == 0 {
            finest(x, y)
        } else {
            shrunk(size, [x, y], finest)
        }
    }

    #[inline(always)]
    fn decode(&self, start: usize, texels: &mut [Texel]) {
        let Self { colour, alpha, .. } = self;
        let texel = |[r, g, b, a]: [u8; 4]| {
            [
                colour[r as usize],
                colour[g as usize],
                colour[b as usize],
                alpha[a as usize],
            ]
        };
        if let Some(rgba) = self.image.as_rgba8() {
            texels
                .iter_mut()
                .zip(&rgba.as_chunks().0[start..])
                .for_each(|(out, &rgba)| *out = texel(rgba));
            for texel in texels.iter_mut().filter(|_| self.premultiplied) {
                let (alpha, one) = (u32::from(texel[3]), u32::from(TEXEL_ONE));
                texel[..3].iter_mut().for_each(|value| {
                    *value = ((u32::from(*value) * alpha + one / 2) / one) as u16
                });
            }
        } else if let Some(rgb) = self.image.as_rgb8() {
            texels
                .iter_mut()
                .zip(&rgb.as_chunks().0[start..])
                .for_each(|(out, &[r, g, b])| *out = texel([r, g, b, 255]));
        }
    }
}

/// Row `y` of the level after one of `size`.
pub(super) fn shrink_row<'a>(
    size: Size,
    y: usize,
    finer_row: impl Fn(usize) -> &'a [Texel],
    row: &mut [Texel],
) {
    if is_even(size) {
        let pairs = |y| finer_row(y).as_chunks::<2>().0;
        for (texel, (&[a, b], &[c, d])) in row
            .iter_mut()
            .zip(pairs(2 * y).iter().zip(pairs(2 * y + 1)))
        {
            *texel = mean([a, b, c, d]);
        }
    } else {
        for (x, texel) in row.iter_mut().enumerate() {
            *texel = shrunk(size, [x, y], |x, y| finer_row(y)[x]);
        }
    }
}

/// One texel of the level after one of `size`: the mean of the area that it covers.
#[inline(always)]
fn shrunk(size: Size, [x, y]: [usize; 2], finer: impl Fn(usize, usize) -> Texel) -> Texel {
    if is_even(size) {
        return mean([
            finer(2 * x, 2 * y),
            finer(2 * x + 1, 2 * y),
            finer(2 * x, 2 * y + 1),
            finer(2 * x + 1, 2 * y + 1),
        ]);
    }
    let (mut sum, rows) = ([0.5; 4], footprint(size[1], y));
    for (x, across) in footprint(size[0], x) {
        for (y, down) in rows {
            let texel = finer(x, y);
            sum = std::array::from_fn(|i| sum[i] + f32::from(texel[i]) * (across * down));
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

/// Along a side of `length` texels, those that texel `at` of the next level covers, and their shares.
#[inline(always)]
fn footprint(length: usize, at: usize) -> [(usize, f32); 3] {
    let (half, first) = (length / 2, 2 * at);
    let share = |part: usize| part as f32 / length as f32;
    match length {
        1 => [(0, 1.0), (0, 0.0), (0, 0.0)],
        _ if length.is_multiple_of(2) => [(first, 0.5), (first + 1, 0.5), (first, 0.0)],
        _ => [
            (first, share(half - at)),
            (first + 1, share(half)),
            (first + 2, share(at + 1)),
        ],
    }
}

/// Whether the colours that alpha hides are unlike those that it shows, on the whole or across their edges.
///
/// Artists usually carry an image's colours on under its clear parts. Such an image has no fringe, and is filtered as
/// it stands, as OpenGL would, which also saves a division for each fragment.
fn would_fringe(image: &RgbaImage) -> bool {
    const UNLIKE: f64 = 48.0;
    let split = |texel: &[u8; 4]| {
        (
            DVec3::new(texel[0].into(), texel[1].into(), texel[2].into()),
            f64::from(texel[3]),
        )
    };
    // Weighted sums, and the sums of their weights: of what shows, what is hidden, and the steps at edges.
    let mut sums = [(DVec3::ZERO, 0.0); 3];
    let rows = image.as_chunks::<4>().0.chunks(image.width() as usize);
    for row in rows.step_by(image.height() as usize / 256 + 1) {
        for ((colour, alpha), (next, next_alpha)) in row
            .iter()
            .map(split)
            .zip(row.iter().cycle().skip(1).map(split))
        {
            let terms = [
                (colour, alpha),
                (colour, 255.0 - alpha),
                ((next - colour).abs(), (next_alpha - alpha).abs()),
            ];
            for (sum, (value, weight)) in sums.iter_mut().zip(terms) {
                *sum = (sum.0 + value * weight, sum.1 + weight);
            }
        }
    }
    let [shown, hidden, step] = sums.map(|(sum, weight)| sum / weight);
    [(shown - hidden).abs(), step]
        .iter()
        .any(|difference| difference.cmpgt(DVec3::splat(UNLIKE)).any())
}

/// An image that is too large, at half its size. Colours are averaged in linear light.
fn halved(image: &DynamicImage, encoding: Encoding) -> DynamicImage {
    let light: [f32; 256] = std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0));
    let mut half = RgbaImage::new(image.width().div_ceil(2), image.height().div_ceil(2));
    let width = half.width() as usize;
    half.as_chunks_mut().0.par_iter_mut().enumerate().for_each(
        |(index, texel): (_, &mut [u8; 4])| {
            let (x, y) = (2 * (index % width) as u32, 2 * (index / width) as u32);
            let covered = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)]
                .map(|(x, y)| image.get_pixel(x.min(image.width() - 1), y.min(image.height() - 1)));
            *texel = std::array::from_fn(|channel| {
                match covered.map(|texel| usize::from(texel[channel])) {
                    codes if channel == 3 || encoding == Encoding::Linear => {
                        ((codes.iter().sum::<usize>() + 2) / 4) as u8
                    }
                    codes => {
                        (srgb_from_linear(codes.iter().map(|&code| light[code]).sum::<f32>() / 4.0)
                            * 255.0
                            + 0.5) as u8
                    }
                }
            });
        },
    );
    half.into()
}
