//! Occlusion culling with hierarchical Z (Greene, Kass and Miller, 1993).
//!
//! In: a meshlet's bounding rectangle and nearest depth. Out: the blocks of 4x4 pixels in which it
//! is hidden. The hierarchy has one coarse level, which holds the farthest depth in each block.

use super::BinEntry;
use crate::lanes::{Floats, FloatsExt, LANES, Lanes, MaskExt, Simd, SimdBase, kernel};
use crate::pipeline::frame::{BLOCK, BLOCK_STRIDE, BlockSet, Tile};
use crate::pipeline::rasterize::{Centres, CoverageList, VisibilityBuffer};

#[derive(Default)]
pub(in crate::pipeline) struct HierarchicalZ {
    /// By row and column of blocks.
    farthest: [[Lanes<f32>; BLOCK_STRIDE / LANES]; BLOCK_STRIDE],
    /// How many entries of the coverage list `farthest` accounts for.
    pub entries_seen: usize,
    /// Blocks in which everything counts as hidden, because the caller draws them in another pass.
    pub excluded: BlockSet,
    hidden: BlockSet,
}

pub(in crate::pipeline) enum Visibility<'a> {
    Hidden,
    HiddenIn(&'a BlockSet),
    /// Not known to be hidden anywhere.
    Visible,
}

impl HierarchicalZ {
    pub fn clear(&mut self, tile: &Tile) {
        let [_, rows] = tile.block_counts();
        self.farthest[..rows].fill([Lanes::splat(f32::NEG_INFINITY); 2]);
        self.entries_seen = 0;
        self.excluded = BlockSet::default();
    }

    /// Recomputes the blocks that opaque triangles have covered since the last call.
    pub fn update<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        depth: &VisibilityBuffer,
        centres: &Centres,
        list: &CoverageList,
    ) {
        kernel!(simd, {
            for coverage in &list.entries()[self.entries_seen..] {
                let block = coverage.block();
                let mut farthest = Floats::splat(simd, f32::INFINITY);
                for sample in &depth.blocks::<SAMPLES>()[block] {
                    farthest = farthest.at_most(sample.depth.load(simd));
                }
                if SAMPLES > 1 && centres.is_active {
                    farthest =
                        farthest.at_most(centres.depth.blocks::<1>()[block][0].depth.load(simd));
                }
                self.farthest.as_flattened_mut()[block / LANES].0[block % LANES] =
                    farthest.reduce_min();
            }
            self.entries_seen = list.len();
        });
    }

    /// A meshlet is hidden in a block if the farthest sample there is nearer than all of the meshlet.
    pub fn test<S: Simd>(&mut self, simd: S, entry: &BinEntry, tile: &Tile) -> Visibility<'_> {
        kernel!(simd, {
            let blocks_along = |axis: usize, start: u32, pixels: u32| {
                let block = |pixel: u16| {
                    u32::from(pixel).saturating_sub(start).min(pixels - 1) as usize / BLOCK
                };
                block(entry.first[axis])..block(entry.last[axis]) + 1
            };
            let columns = blocks_along(0, tile.pixels.x, tile.pixels.width);
            // From here on, a set of columns is a bit mask.
            let columns = ((1u64 << columns.end) - (1 << columns.start)) as u32;
            let mut hidden_in_any_row = 0;
            let mut hidden_in_every_row = columns;
            for row in blocks_along(1, tile.pixels.y, tile.pixels.height) {
                let [left, right] = &self.farthest[row];
                let left = left.load(simd).simd_gt(entry.nearest_depth).bits();
                let right = right.load(simd).simd_gt(entry.nearest_depth).bits();
                let occluded = u32::from(left) | (u32::from(right) << LANES);
                let hidden = (occluded | self.excluded.row(row)) & columns;
                self.hidden.set_row(row, hidden);
                hidden_in_any_row |= hidden;
                hidden_in_every_row &= hidden;
            }
            if hidden_in_every_row == columns {
                Visibility::Hidden
            } else if hidden_in_any_row != 0 {
                Visibility::HiddenIn(&self.hidden)
            } else {
                Visibility::Visible
            }
        })
    }
}
