//! A texture's mipmap chain: its texels at full size, at half size, and so on down to 1x1.
//!
//! ```text
//! +-----------+    All levels share one array and one row stride, so that each SIMD lane can read
//! |  level 0  |    a different level. Each level has a border of one texel, copied from its
//! |           |    opposite edge, so that the four texels of a bilinear filter are always
//! +-----+--+-++    neighbours in memory, even where the texture repeats.
//! |  1  |2 |3|
//! +-----+--+-+
//! ```
//!
//! Levels 0 and 1 are 15/16 of the chain, and a thumbnail rarely reads them. They may be omitted.
//! A texel of an omitted level is then computed from the image when it is read, with the same value.

use super::texels::{Decoder, Size, Texel, downsample_row};
use crate::lanes::{LANES, Lanes};
use crate::large_array::{LargeArray, OutOfMemory};
use glam::Vec2;
use rayon::prelude::*;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// Which mip levels are stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Levels {
    All,
    /// All but levels 0 and 1.
    Coarse,
}

pub(crate) struct Mipmaps {
    pub texels: LargeArray<Texel>,
    /// The number of texels from one row to the next.
    pub stride: usize,
    /// The first level that is stored.
    pub first_level: usize,
    pub last_level: usize,
    /// By axis and level: the size without the border.
    pub size: [Lanes<f32>; 2],
    /// By level: the index of the top left texel of its border.
    pub start: Lanes<u32>,
    decoder: Decoder,
    missing_level_read: AtomicBool,
    alpha_columns: OnceLock<Option<Vec<[u16; 2]>>>,
}

/// Where a level lies in the array. `x` and `y` are those of its border.
#[derive(Clone, Copy)]
struct Placement {
    x: usize,
    y: usize,
    size: Size,
}

impl Mipmaps {
    pub(super) fn new(decoder: Decoder, levels: Levels) -> Result<Self, OutOfMemory> {
        let [width, height] = decoder.size(0);
        let last_level = width.max(height).ilog2() as usize;
        let first_level = if levels == Levels::Coarse {
            last_level.min(2)
        } else {
            0
        };

        let first = Placement {
            x: 0,
            y: 0,
            size: decoder.size(first_level),
        };
        let mut placements = vec![first];
        let mut x = 0;
        for level in first_level + 1..=last_level {
            let size = decoder.size(level);
            placements.push(Placement {
                x,
                y: first.size[1] + 2,
                size,
            });
            x += size[0] + 2;
        }
        let stride = x.max(first.size[0] + 2);
        let rows = placements
            .iter()
            .map(|level| level.y + level.size[1] + 2)
            .max()
            .unwrap_or(0);
        let mut texels = LargeArray::try_zeroed(stride * rows).ok_or(OutOfMemory)?;

        let (top, bottom) = texels.split_at_mut(stride * (first.size[1] + 2));
        fill(first, top, stride, |y, row| {
            decoder.row(first_level, y, row)
        });
        let mut copy = Vec::new();
        for (index, pair) in placements.windows(2).enumerate() {
            let (finer, coarser) = (pair[0], pair[1]);
            let [width, height] = finer.size;
            let (source, source_stride) = if index == 0 {
                (&*top, stride)
            } else {
                // The smaller levels share their rows, so the source is copied before they are written.
                copy.clear();
                copy.try_reserve((width + 2) * (height + 2))?;
                for row in bottom.chunks(stride).take(height + 2) {
                    copy.extend(&row[finer.x..][..width + 2]);
                }
                (&copy[..], width + 2)
            };
            let source_row = |y: usize| &source[(y + 1) * source_stride + 1..][..width];
            fill(coarser, bottom, stride, |y, row| {
                downsample_row(decoder.filter, finer.size, y, source_row, row)
            });
        }

        let levels: [usize; LANES] = std::array::from_fn(|level| level.min(last_level));
        let placements = levels.map(|level| placements[level.saturating_sub(first_level)]);
        Ok(Self {
            texels,
            stride,
            first_level,
            last_level,
            size: [0, 1].map(|axis| Lanes(levels.map(|level| decoder.size(level)[axis] as f32))),
            start: Lanes(placements.map(|level| (level.y * stride + level.x) as u32)),
            decoder,
            missing_level_read: AtomicBool::new(false),
            alpha_columns: OnceLock::new(),
        })
    }

    /// The width and height of level 0.
    #[inline]
    pub fn full_size(&self) -> Vec2 {
        Vec2::new(self.size[0].0[0], self.size[1].0[0])
    }

    /// Whether the texels have premultiplied alpha, which stops the colour of a transparent texel
    /// from bleeding into its neighbours.
    #[inline]
    pub fn is_premultiplied(&self) -> bool {
        self.decoder.premultiplied
    }

    /// For each texel, its alpha and that of the texel below, so that the alpha test reads four
    /// texels with one load. `None` if there is no memory for this table.
    #[inline]
    pub fn alpha_columns(&self) -> Option<&[[u16; 2]]> {
        let build = || {
            let pairs = self.texels.iter().zip(&self.texels[self.stride..]);
            let mut columns = Vec::new();
            columns.try_reserve_exact(pairs.len()).ok()?;
            columns.extend(pairs.map(|(upper, lower)| [upper[3], lower[3]]));
            Some(columns)
        };
        self.alpha_columns.get_or_init(build).as_deref()
    }

    /// 2x2 texels of any level, stored or not, by row. `top_left` counts from the border.
    pub fn texels_2x2(&self, level: usize, top_left: [usize; 2]) -> [[Texel; 2]; 2] {
        if level >= self.first_level {
            let index = self.start.0[level] as usize + top_left[1] * self.stride + top_left[0];
            return [index, index + self.stride].map(|at| [self.texels[at], self.texels[at + 1]]);
        }
        if !self.was_missing_level_read() {
            self.missing_level_read.store(true, Ordering::Relaxed);
        }
        let [columns, rows] = [0, 1].map(|axis| {
            let at = top_left[axis];
            let side = self.decoder.size(level)[axis];
            [
                at.checked_sub(1).unwrap_or(side - 1),
                if at < side { at } else { 0 },
            ]
        });
        rows.map(|y| columns.map(|x| self.decoder.texel(level, [x, y])))
    }

    /// Whether a frame has read a level that is not stored.
    pub(super) fn was_missing_level_read(&self) -> bool {
        self.missing_level_read.load(Ordering::Relaxed)
    }
}

/// Writes the rows of a level in parallel, and then its border. `rows` starts at its top border.
fn fill(
    level: Placement,
    rows: &mut [Texel],
    stride: usize,
    write_row: impl Fn(usize, &mut [Texel]) + Sync,
) {
    let Placement {
        x,
        size: [width, height],
        ..
    } = level;
    let inner_rows = rows[stride..].par_chunks_mut(stride).take(height);
    inner_rows
        .with_min_len((1 << 14) / width + 1)
        .enumerate()
        .for_each(|(y, row)| {
            write_row(y, &mut row[x + 1..][..width]);
            row[x] = row[x + width];
            row[x + width + 1] = row[x + 1];
        });
    for (from, to) in [(height, 0), (1, height + 1)] {
        let start = from * stride + x;
        rows.copy_within(start..start + width + 2, to * stride + x);
    }
}
