//! Occlusion culling, with a coarse depth buffer: one value for each block. After Greene, Kass and Miller (1993).
//!
//! In: a cluster's rectangle, and how near it may come. Out: the blocks in which it cannot win a sample.

use super::{DepthBuffer, StampLog};
use crate::lanes::{Floats, FloatsExt, LANES, Lanes, MaskExt, Simd, SimdBase, kernel};
use crate::pipeline::geometry::Entry;
use crate::pipeline::tiles::{BLOCK, BLOCK_STRIDE, BlockSet, Tile};

#[derive(Default)]
pub(in crate::pipeline) struct Occlusion {
    /// By row of blocks: no sample of a block is farther.
    farthest: [[Lanes<f32>; BLOCK_STRIDE / LANES]; BLOCK_STRIDE],
    /// How many of the log's stamps that takes in.
    stamps_seen: usize,
    hidden: BlockSet,
}

/// How much of a cluster may show.
pub(in crate::pipeline) enum Showing<'a> {
    Nothing,
    AllBut(&'a BlockSet),
    All,
}

impl Occlusion {
    pub fn clear(&mut self, tile: &Tile) {
        self.farthest[..tile.block_counts()[1]].fill([Lanes::splat(f32::NEG_INFINITY); 2]);
        self.stamps_seen = 0;
    }

    /// Takes in the blocks that opaque triangles have been written to since the last call.
    pub fn catch_up<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        depth: &DepthBuffer,
        written: &StampLog,
    ) {
        kernel!(simd, {
            for stamp in &written.stamps()[self.stamps_seen..] {
                let (block, mut farthest) = (stamp.block(), Floats::splat(simd, f32::INFINITY));
                for sample in &depth.blocks::<SAMPLES>()[block] {
                    farthest = farthest.at_most(sample.nearness.load(simd));
                }
                self.farthest.as_flattened_mut()[block / LANES].0[block % LANES] =
                    farthest.reduce_min();
            }
            self.stamps_seen = written.len;
        });
    }

    pub fn showing<S: Simd>(&mut self, simd: S, entry: &Entry, tile: &Tile) -> Showing<'_> {
        kernel!(simd, {
            let blocks_along = |axis: usize, start: u32, pixels: u32| {
                let block = |pixel: u16| {
                    u32::from(pixel).saturating_sub(start).min(pixels - 1) as usize / BLOCK
                };
                block(entry.first[axis])..block(entry.last[axis]) + 1
            };
            let columns = blocks_along(0, tile.pixels.x, tile.pixels.width);
            let columns = ((1u64 << columns.end) - (1 << columns.start)) as u32;
            let (mut in_any_row, mut in_every_row) = (0, columns);
            for row in blocks_along(1, tile.pixels.y, tile.pixels.height) {
                let [left, right] = &self.farthest[row];
                let (left, right) = (
                    left.load(simd).simd_gt(entry.nearness),
                    right.load(simd).simd_gt(entry.nearness),
                );
                let hidden = (u32::from(left.bits()) | u32::from(right.bits()) << LANES) & columns;
                self.hidden.set_row(row, hidden);
                (in_any_row, in_every_row) = (in_any_row | hidden, in_every_row & hidden);
            }
            match in_any_row {
                _ if in_every_row == columns => Showing::Nothing,
                0 => Showing::All,
                _ => Showing::AllBut(&self.hidden),
            }
        })
    }
}
