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
//!
//! The two finest levels are 15/16 of the whole, and a thumbnail hardly reads them. So they may be left out, and
//! the few texels that are wanted of them worked out from the image, to the same values.

use super::texels::{Decoder, Size, Texel, shrink_row};
use crate::bulk::Bulk;
use crate::lanes::{LANES, Lanes};
use glam::Vec2;
use rayon::prelude::*;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// Which levels are stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Levels {
    All,
    Coarse,
}

pub(crate) struct Mipmaps {
    pub texels: Bulk<Texel>,
    /// Texels from one row to the next.
    pub stride: usize,
    /// The first level that is stored, and the last.
    pub first_level: usize,
    pub last_level: usize,
    /// By level, without the border.
    pub size: [Lanes<f32>; 2],
    /// By level, the index of the border's top left corner.
    pub start: Lanes<u32>,
    decoder: Decoder,
    missed: AtomicBool,
    alpha_columns: OnceLock<Vec<[u16; 2]>>,
}

/// Where a level lies. `x` and `y` are those of its border.
#[derive(Clone, Copy)]
struct Place {
    x: usize,
    y: usize,
    size: Size,
}

impl Mipmaps {
    pub(super) fn of(decoder: Decoder, levels: Levels) -> Self {
        let [width, height] = decoder.size(0);
        let last_level = width.max(height).ilog2() as usize;
        let first_level = if levels == Levels::Coarse {
            last_level.min(2)
        } else {
            0
        };
        let first = Place {
            x: 0,
            y: 0,
            size: decoder.size(first_level),
        };
        let (mut places, mut x) = (vec![first], 0);
        for size in (first_level + 1..=last_level).map(|level| decoder.size(level)) {
            places.push(Place {
                x,
                y: first.size[1] + 2,
                size,
            });
            x += size[0] + 2;
        }
        let stride = x.max(first.size[0] + 2);
        let rows = places
            .iter()
            .map(|place| place.y + place.size[1] + 2)
            .max()
            .unwrap_or(0);
        let mut texels = Bulk::zeroed(stride * rows);

        let (top, bottom) = texels.split_at_mut(stride * (first.size[1] + 2));
        fill(first, top, stride, |y, row| {
            decoder.row(first_level, y, row)
        });
        let mut above = Vec::new();
        for (index, pair) in places.windows(2).enumerate() {
            let (
                from @ Place {
                    size: [width, height],
                    ..
                },
                to,
            ) = (pair[0], pair[1]);
            if index > 0 {
                // The smaller levels share their rows, so the source is set apart while they are written.
                above.clear();
                bottom
                    .chunks(stride)
                    .take(height + 2)
                    .for_each(|row| above.extend(&row[from.x..][..width + 2]));
            }
            let (source, source_stride) = if index == 0 {
                (&*top, stride)
            } else {
                (&above[..], width + 2)
            };
            let source_row = |y: usize| &source[(y + 1) * source_stride + 1..][..width];
            fill(to, bottom, stride, |y, row| {
                shrink_row(from.size, y, source_row, row)
            });
        }

        let levels: [usize; LANES] = std::array::from_fn(|level| level.min(last_level));
        let places = levels.map(|level| places[level.saturating_sub(first_level)]);
        Self {
            texels,
            stride,
            first_level,
            last_level,
            size: [0, 1].map(|axis| Lanes(levels.map(|level| decoder.size(level)[axis] as f32))),
            start: Lanes(places.map(|place| (place.y * stride + place.x) as u32)),
            decoder,
            missed: AtomicBool::new(false),
            alpha_columns: OnceLock::new(),
        }
    }

    /// The width and height of level 0.
    #[inline]
    pub fn full_size(&self) -> Vec2 {
        Vec2::new(self.size[0].0[0], self.size[1].0[0])
    }

    /// Whether colours are multiplied by alpha, so that the colour of a clear texel never bleeds into its neighbours.
    #[inline]
    pub fn is_premultiplied(&self) -> bool {
        self.decoder.premultiplied
    }

    /// For each texel, its alpha and that of the texel below. The alpha test then reads four texels with one load.
    #[inline]
    pub fn alpha_columns(&self) -> &[[u16; 2]] {
        let columns = self
            .texels
            .iter()
            .zip(&self.texels[self.stride..])
            .map(|(upper, lower)| [upper[3], lower[3]]);
        self.alpha_columns.get_or_init(|| columns.collect())
    }

    /// Two rows of two texels of any level, stored or not. `corner` counts from the border.
    pub fn square(&self, level: usize, corner: [usize; 2]) -> [[Texel; 2]; 2] {
        if level >= self.first_level {
            let index = self.start.0[level] as usize + corner[1] * self.stride + corner[0];
            return [index, index + self.stride]
                .map(|index| [self.texels[index], self.texels[index + 1]]);
        }
        if !self.has_missed() {
            self.missed.store(true, Ordering::Relaxed);
        }
        let [columns, rows] = [0, 1].map(|axis| {
            let (at, side) = (corner[axis], self.decoder.size(level)[axis]);
            [
                at.checked_sub(1).unwrap_or(side - 1),
                if at < side { at } else { 0 },
            ]
        });
        rows.map(|y| columns.map(|x| self.decoder.texel(level, [x, y])))
    }

    /// Whether a level that is left out has been read.
    pub(super) fn has_missed(&self) -> bool {
        self.missed.load(Ordering::Relaxed)
    }
}

/// Writes each row of a level in parallel, then its border. `rows` starts at the level's top border.
fn fill(
    place: Place,
    rows: &mut [Texel],
    stride: usize,
    write_row: impl Fn(usize, &mut [Texel]) + Sync,
) {
    let Place {
        x,
        size: [width, height],
        ..
    } = place;
    let inside = rows[stride..]
        .par_chunks_mut(stride)
        .take(height)
        .with_min_len((1 << 14) / width + 1);
    inside.enumerate().for_each(|(y, row)| {
        write_row(y, &mut row[x + 1..][..width]);
        (row[x], row[x + width + 1]) = (row[x + width], row[x + 1]);
    });
    for (from, to) in [(height, 0), (1, height + 1)] {
        rows.copy_within(
            from * stride + x..from * stride + x + width + 2,
            to * stride + x,
        );
    }
}
