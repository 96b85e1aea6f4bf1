//! The blocks that each triangle may touch.
//!
//! In: 16 triangles, set up. Out: one flat list of (triangle, block) pairs, so that the test of samples
//! runs in one loop with no branch to mispredict.

use super::setup::Setup;
use crate::lanes::{Ints, LANES, Mask, Simd, SimdBase, SimdMask, kernel, lane_numbers, mask_of, set_bits};
use crate::pipeline::tiles::{BLOCK, BLOCK_STRIDE, MAX_BLOCKS, MIDDLE};

/// A triangle's lane, and a block's number above it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Candidate(i32);

impl Candidate {
    #[inline(always)]
    pub fn lane(self) -> usize {
        self.0 as usize % LANES
    }

    #[inline(always)]
    pub fn block(self) -> usize {
        self.0 as usize / LANES % MAX_BLOCKS
    }
}

pub(super) struct Candidates(Vec<i32>);

/// A triangle is small if its box has at most this many blocks each way.
const SMALL: i32 = 4;

impl Default for Candidates {
    fn default() -> Self {
        Self(vec![0; (MAX_BLOCKS + 1) * LANES])
    }
}

impl Candidates {
    pub fn list<S: Simd>(&mut self, simd: S, setup: &Setup) -> &mut [Candidate] {
        kernel!(simd, {
            let first = [setup.first_block[0].load(simd), setup.first_block[1].load(simd)];
            let extent = [setup.last_block[0].load(simd) - first[0], setup.last_block[1].load(simd) - first[1]];
            let small = mask_of(simd, setup.live) & extent[0].simd_lt(SMALL) & extent[1].simd_lt(SMALL);
            let mut len = 0;

            // Small triangles walk their boxes in step, a triangle to a lane.
            let mut edges = [[Ints::splat(simd, 0); 3]; 3];
            for (edge, lanes) in edges.iter_mut().enumerate() {
                *lanes = [setup.a[edge].load(simd), setup.b[edge].load(simd), setup.block_c[edge].load(simd)];
            }
            for row in 0..SMALL {
                let in_row = small & extent[1].simd_ge(row);
                if !in_row.any_true() {
                    break;
                }
                for column in 0..SMALL {
                    let in_box = in_row & extent[0].simd_ge(column);
                    if !in_box.any_true() {
                        break;
                    }
                    self.keep_touched(
                        &mut len,
                        &edges,
                        [first[0] + column, first[1] + row],
                        lane_numbers(simd),
                        in_box,
                    );
                }
            }

            // A large one takes 4x4 blocks at a time, a block to a lane.
            let spread = [lane_numbers(simd) & 3, lane_numbers(simd) >> 2];
            for lane in set_bits(setup.live & !small.to_bitmask() as u16) {
                for (edge, lanes) in edges.iter_mut().enumerate() {
                    let [a, b, c] = [setup.a[edge].0[lane], setup.b[edge].0[lane], setup.block_c[edge].0[lane]];
                    *lanes = [Ints::splat(simd, a), Ints::splat(simd, b), Ints::splat(simd, c)];
                }
                let last = [setup.last_block[0].0[lane], setup.last_block[1].0[lane]];
                for row in (setup.first_block[1].0[lane]..last[1] + 1).step_by(4) {
                    for column in (setup.first_block[0].0[lane]..last[0] + 1).step_by(4) {
                        let block = [spread[0] + column, spread[1] + row];
                        let in_box = block[0].simd_le(last[0]) & block[1].simd_le(last[1]);
                        self.keep_touched(&mut len, &edges, block, Ints::splat(simd, lane as i32), in_box);
                    }
                }
            }
            bytemuck::cast_slice_mut(&mut self.0[..len])
        })
    }

    /// Appends the pairs in which no edge has the whole block outside.
    #[inline(always)]
    fn keep_touched<S: Simd>(
        &mut self,
        len: &mut usize,
        edges: &[[Ints<S>; 3]; 3],
        [column, row]: [Ints<S>; 2],
        triangle: Ints<S>,
        in_box: Mask<S>,
    ) {
        let (x, y) = (column * BLOCK as i32 - MIDDLE, row * BLOCK as i32 - MIDDLE);
        let mut signs = Ints::splat(x.simd, 0);
        for &[a, b, c] in edges {
            signs |= a * x + b * y + c;
        }
        let touched = in_box & signs.simd_ge(0);
        let pairs = (row * BLOCK_STRIDE as i32 + column) * LANES as i32 + triangle;
        pairs.compress(touched).store_slice(&mut self.0[*len..][..LANES]);
        *len += touched.to_bitmask().count_ones() as usize;
    }
}
