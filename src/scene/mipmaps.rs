//! A texture as the pipeline reads it: linear 15-bit texels, at every halving of its size.
//!
//! ```text
//! +-----------+
//! |  level 0  |    All levels share one array and one stride, so that each lane can read a level of its own.
//! |           |    Each has a border of one texel, copied from its opposite edge, so that the four texels
//! +-----+--+-++    of a bilinear filter are always neighbours in memory, even across a repeat.
//! |  1  |2 |3|
//! +-----+--+-+
//! ```

use super::Encoding;
use crate::bulk::Bulk;
use crate::colour::{linear_from_srgb, srgb_from_linear};
use crate::lanes::{LANES, Lanes};
use glam::{DVec3, Vec2};
use image::{DynamicImage, GenericImageView, RgbaImage};
use rayon::prelude::*;

/// The value of a full channel. It leaves the sign bit free for the filter's signed multiply-add.
pub(crate) const TEXEL_ONE: u16 = i16::MAX as u16;

type Texel = [u16; 4];

pub(crate) struct Mipmaps {
    pub texels: Bulk<Texel>,
    /// Texels from one row to the next.
    pub stride: usize,
    pub last_level: usize,
    /// Whether colours are multiplied by alpha, so that the colour of a clear texel never bleeds into its neighbours.
    pub premultiplied: bool,
    /// By level, without the border.
    pub size: [Lanes<f32>; 2],
    /// By level, the index of the border's top left corner.
    pub start: Lanes<u32>,
}

/// Where a level lies. `x` and `y` are those of its border.
#[derive(Clone, Copy)]
struct Level {
    x: usize,
    y: usize,
    width: usize,
    height: usize,
}

impl Mipmaps {
    pub(super) const MAX_SIDE: u32 = 16_384;

    /// The width and height of level 0.
    #[inline]
    pub fn full_size(&self) -> Vec2 {
        Vec2::new(self.size[0].0[0], self.size[1].0[0])
    }

    /// `image` holds 8-bit RGB or RGBA.
    pub(super) fn of(image: &DynamicImage, encoding: Encoding, alpha_hides: bool) -> Self {
        let (width, height) = (image.width(), image.height());
        if width == 0 || height == 0 {
            return Self::of(&image::RgbImage::from_pixel(1, 1, [255; 3].into()).into(), encoding, alpha_hides);
        }
        if width.max(height) > Self::MAX_SIDE {
            return Self::of(&halved(image, encoding), encoding, alpha_hides);
        }
        let premultiplied = alpha_hides && image.as_rgba8().is_some_and(would_fringe);
        let first = Level { x: 0, y: 0, width: width as usize, height: height as usize };
        let levels: Vec<_> = std::iter::successors(Some(first), |level| level.halved(first)).collect();
        let stride = levels.iter().map(|level| level.x + level.width + 2).max().unwrap_or(0);
        let rows = levels.iter().map(|level| level.y + level.height + 2).max().unwrap_or(0);
        let mut texels = Bulk::zeroed(stride * rows);

        let (top, bottom) = texels.split_at_mut(stride * (first.height + 2));
        decode(image, encoding, premultiplied, first, top, stride);
        let mut above = Vec::new();
        for (index, pair) in levels.windows(2).enumerate() {
            let (from, to) = (pair[0], pair[1]);
            if index > 0 {
                // The smaller levels share their rows, so the source is set apart while they are written.
                above.clear();
                bottom
                    .chunks(stride)
                    .take(from.height + 2)
                    .for_each(|row| above.extend(&row[from.x..][..from.width + 2]));
            }
            let (source, source_stride) = if index == 0 { (&*top, stride) } else { (&above[..], from.width + 2) };
            let source_row = |y: usize| &source[(y + 1) * source_stride + 1..][..from.width];
            fill(to, bottom, stride, |y, row| shrink(from, to, y, source_row, row));
        }

        let by_level: [Level; LANES] = std::array::from_fn(|level| levels[level.min(levels.len() - 1)]);
        Self {
            texels,
            stride,
            last_level: levels.len() - 1,
            premultiplied,
            size: [Lanes(by_level.map(|level| level.width as f32)), Lanes(by_level.map(|level| level.height as f32))],
            start: Lanes(by_level.map(|level| (level.y * stride + level.x) as u32)),
        }
    }
}

/// Whether the colours that alpha hides are unlike those that it shows, on the whole or across their edges.
///
/// Artists usually carry an image's colours on under its clear parts. Such an image has no fringe, and is filtered as
/// it stands, as OpenGL would, which also saves a division for each fragment.
fn would_fringe(image: &RgbaImage) -> bool {
    const UNLIKE: f64 = 48.0;
    let split = |texel: &[u8; 4]| (DVec3::new(texel[0].into(), texel[1].into(), texel[2].into()), f64::from(texel[3]));
    // Weighted sums, and the sums of their weights: of what shows, what is hidden, and the steps at edges.
    let mut sums = [(DVec3::ZERO, 0.0); 3];
    let rows = image.as_chunks::<4>().0.chunks(image.width() as usize);
    for row in rows.step_by(image.height() as usize / 256 + 1) {
        for ((colour, alpha), (next, next_alpha)) in row.iter().map(split).zip(row.iter().cycle().skip(1).map(split)) {
            let terms = [(colour, alpha), (colour, 255.0 - alpha), ((next - colour).abs(), (next_alpha - alpha).abs())];
            for (sum, (value, weight)) in sums.iter_mut().zip(terms) {
                *sum = (sum.0 + value * weight, sum.1 + weight);
            }
        }
    }
    let [shown, hidden, step] = sums.map(|(sum, weight)| sum / weight);
    [(shown - hidden).abs(), step].iter().any(|difference| difference.cmpgt(DVec3::splat(UNLIKE)).any())
}

/// An image that is too large, at half its size. Colours are averaged in linear light.
fn halved(image: &DynamicImage, encoding: Encoding) -> DynamicImage {
    let light: [f32; 256] = std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0));
    let mut half = RgbaImage::new(image.width().div_ceil(2), image.height().div_ceil(2));
    let width = half.width() as usize;
    half.as_chunks_mut().0.par_iter_mut().enumerate().for_each(|(index, texel): (_, &mut [u8; 4])| {
        let (x, y) = (2 * (index % width) as u32, 2 * (index / width) as u32);
        let covered = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)]
            .map(|(x, y)| image.get_pixel(x.min(image.width() - 1), y.min(image.height() - 1)));
        *texel = std::array::from_fn(|channel| match covered.map(|texel| usize::from(texel[channel])) {
            codes if channel == 3 || encoding == Encoding::Linear => ((codes.iter().sum::<usize>() + 2) / 4) as u8,
            codes => (srgb_from_linear(codes.iter().map(|&code| light[code]).sum::<f32>() / 4.0) * 255.0 + 0.5) as u8,
        });
    });
    half.into()
}

impl Level {
    fn halved(&self, first: Level) -> Option<Level> {
        let x = if self.y == 0 { 0 } else { self.x + self.width + 2 };
        let (width, height) = ((self.width / 2).max(1), (self.height / 2).max(1));
        (self.width.max(self.height) > 1).then_some(Level { x, y: first.height + 2, width, height })
    }
}

/// Writes each row of `level` in parallel, then its border. `rows` starts at the level's top border.
fn fill(level: Level, rows: &mut [Texel], stride: usize, write_row: impl Fn(usize, &mut [Texel]) + Sync) {
    let Level { x, width, height, .. } = level;
    let inside = rows[stride..].par_chunks_mut(stride).take(height).with_min_len((1 << 14) / width + 1);
    inside.enumerate().for_each(|(y, row)| {
        write_row(y, &mut row[x + 1..][..width]);
        (row[x], row[x + width + 1]) = (row[x + width], row[x + 1]);
    });
    for (from, to) in [(height, 0), (1, height + 1)] {
        rows.copy_within(from * stride + x..from * stride + x + width + 2, to * stride + x);
    }
}

fn decode(
    image: &DynamicImage,
    encoding: Encoding,
    premultiplied: bool,
    level: Level,
    rows: &mut [Texel],
    stride: usize,
) {
    let table = |curve: fn(f32) -> f32| -> [u16; 256] {
        std::array::from_fn(|code| (curve(code as f32 / 255.0) * f32::from(TEXEL_ONE)).round() as u16)
    };
    let linear = table(|value| value);
    let colour = if encoding == Encoding::Srgb { table(linear_from_srgb) } else { linear };
    let texel =
        |[r, g, b, a]: [u8; 4]| [colour[r as usize], colour[g as usize], colour[b as usize], linear[a as usize]];
    let row_bytes = level.width * usize::from(image.color().channel_count());
    fill(level, rows, stride, |y, row| {
        let bytes = &image.as_bytes()[y * row_bytes..][..row_bytes];
        if image.color().has_alpha() {
            row.iter_mut().zip(bytes.as_chunks().0).for_each(|(out, &rgba)| *out = texel(rgba));
            for texel in row.iter_mut().filter(|_| premultiplied) {
                let (alpha, one) = (u32::from(texel[3]), u32::from(TEXEL_ONE));
                texel[..3].iter_mut().for_each(|value| *value = ((u32::from(*value) * alpha + one / 2) / one) as u16);
            }
        } else {
            row.iter_mut().zip(bytes.as_chunks().0).for_each(|(out, &[r, g, b])| *out = texel([r, g, b, 255]));
        }
    });
}

/// One row of the next level: each texel is the mean of the area that it covers.
fn shrink<'a>(from: Level, to: Level, y: usize, source_row: impl Fn(usize) -> &'a [Texel], row: &mut [Texel]) {
    if from.width == 2 * to.width && from.height == 2 * to.height {
        let pairs = |y| source_row(y).as_chunks::<2>().0;
        for (texel, ([a, b], [c, d])) in row.iter_mut().zip(pairs(2 * y).iter().zip(pairs(2 * y + 1))) {
            *texel = std::array::from_fn(|i| ((u32::from(a[i] + b[i]) + u32::from(c[i] + d[i]) + 2) / 4) as u16);
        }
        return;
    }
    let rows = footprint(from.height, y).map(|(y, weight)| (source_row(y), weight));
    for (x, texel) in row.iter_mut().enumerate() {
        let mut sum = [0.5; 4];
        for (x, across) in footprint(from.width, x) {
            for (row, down) in rows {
                sum = std::array::from_fn(|i| sum[i] + f32::from(row[x][i]) * (across * down));
            }
        }
        *texel = sum.map(|sum| (sum as u16).min(TEXEL_ONE));
    }
}

/// Along a side of `length` texels, those that texel `at` of the next level covers, and their shares.
fn footprint(length: usize, at: usize) -> [(usize, f32); 3] {
    let (half, first) = (length / 2, 2 * at);
    let share = |part: usize| part as f32 / length as f32;
    match length {
        1 => [(0, 1.0), (0, 0.0), (0, 0.0)],
        _ if length.is_multiple_of(2) => [(first, 0.5), (first + 1, 0.5), (first, 0.0)],
        _ => [(first, share(half - at)), (first + 1, share(half)), (first + 2, share(at + 1))],
    }
}
