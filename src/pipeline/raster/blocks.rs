//! The blocks that each triangle may touch.
//!
//! In: 16 triangles, set up. Out: one flat list of (triangle, block) pairs, so that the test of samples
//! runs in one loop with no branch to mispredict.

use super::setup::Setup;
use crate::lanes::{
    Ints, LANES, Mask, MaskExt, Simd, SimdBase, SimdMask, kernel, lane_numbers, mask_of, pack,
    set_bits,
};
use crate::pipeline::tiles::{BLOCK, BLOCK_STRIDE, BlockSet, MAX_BLOCKS, MIDDLE, lanes_in_square};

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
    /// If `in_order`, each triangle's blocks come before the next one's.
    pub fn list<S: Simd>(
        &mut self,
        simd: S,
        setup: &Setup,
        in_order: bool,
        hidden: Option<&BlockSet>,
    ) -> &[Candidate] {
        kernel!(simd, {
            let first = [
                setup.first_block[0].load(simd),
                setup.first_block[1].load(simd),
            ];
            let extent = [
                setup.last_block[0].load(simd) - first[0],
                setup.last_block[1].load(simd) - first[1],
            ];
            let small = mask_of(simd, if in_order { 0 } else { setup.live })
                & extent[0].simd_lt(SMALL)
                & extent[1].simd_lt(SMALL);
            let mut len = 0;

            // Small triangles walk their boxes in step, a triangle to a lane.
            let mut edges = [[Ints::splat(simd, 0); 3]; 3];
            for (edge, lanes) in edges.iter_mut().enumerate() {
                *lanes = [
                    setup.a[edge].load(simd),
                    setup.b[edge].load(simd),
                    setup.block_c[edge].load(simd),
                ];
            }
            let mut row_start = Walk::start(&edges, first, lane_numbers(simd));
            for row in 0..SMALL {
                let (in_row, mut here) = (small & extent[1].simd_ge(row), row_start);
                if !in_row.any_true() {
                    break;
                }
                for column in 0..SMALL {
                    let in_box = in_row & extent[0].simd_ge(column);
                    if !in_box.any_true() {
                        break;
                    }
                    self.keep_touched(&mut len, here, in_box);
                    here.step(&edges, 0, 1);
                }
                row_start.step(&edges, 1, 1);
            }

            // A large one takes 4x4 blocks at a time, a block to a lane.
            let spread = lanes_in_square(simd);
            for lane in set_bits(setup.live & !small.bits()) {
                for (edge, lanes) in edges.iter_mut().enumerate() {
                    let [a, b, c] = [
                        setup.a[edge].0[lane],
                        setup.b[edge].0[lane],
                        setup.block_c[edge].0[lane],
                    ];
                    *lanes = [
                        Ints::splat(simd, a),
                        Ints::splat(simd, b),
                        Ints::splat(simd, c),
                    ];
                }
                let first = [setup.first_block[0].0[lane], setup.first_block[1].0[lane]];
                let extent = [
                    setup.last_block[0].0[lane] - first[0],
                    setup.last_block[1].0[lane] - first[1],
                ];
                let blocks = [spread[0] + first[0], spread[1] + first[1]];
                let mut row_start = Walk::start(&edges, blocks, Ints::splat(simd, lane as i32));
                for row in 0..extent[1] / 4 + 1 {
                    let (in_row, mut here) = (spread[1].simd_le(extent[1] - 4 * row), row_start);
                    for column in 0..extent[0] / 4 + 1 {
                        self.keep_touched(
                            &mut len,
                            here,
                            in_row & spread[0].simd_le(extent[0] - 4 * column),
                        );
                        here.step(&edges, 0, 4);
                    }
                    row_start.step(&edges, 1, 4);
                }
            }
            if let Some(hidden) = hidden {
                len = self.drop_hidden(simd, len, hidden);
            }
            bytemuck::cast_slice(&self.0[..len])
        })
    }

    /// Returns how many of the first `len` are left.
    #[inline(always)]
    fn drop_hidden<S: Simd>(&mut self, simd: S, len: usize, hidden: &BlockSet) -> usize {
        let mut kept = 0;
        for start in (0..len).step_by(LANES) {
            let pairs = Ints::from_slice(simd, &self.0[start..][..LANES]);
            let spared = hidden.lacks(pairs >> LANES.ilog2())
                & u16::MAX >> (start + LANES).saturating_sub(len);
            pack(pairs, spared, &mut self.0[kept..].as_chunks_mut().0[0]);
            kept += spared.count_ones() as usize;
        }
        kept
    }

    /// Appends the pairs in which no edge has the whole block outside.
    #[inline(always)]
    fn keep_touched<S: Simd>(&mut self, len: &mut usize, here: Walk<S>, in_box: Mask<S>) {
        let touched = (in_box & (here.edges[0] | here.edges[1] | here.edges[2]).simd_ge(0)).bits();
        pack(
            here.pairs,
            touched,
            &mut self.0[*len..].as_chunks_mut().0[0],
        );
        *len += touched.count_ones() as usize;
    }
}

/// By edge: `a`, `b` and the `c` of blocks.
type Edges<S> = [[Ints<S>; 3]; 3];

/// Sixteen candidates, and the greatest value of each edge's function in their blocks.
#[derive(Clone, Copy)]
struct Walk<S: Simd> {
    pairs: Ints<S>,
    edges: [Ints<S>; 3],
}

impl<S: Simd> Walk<S> {
    #[inline(always)]
    fn start(edges: &Edges<S>, [column, row]: [Ints<S>; 2], triangle: Ints<S>) -> Self {
        let (x, y) = (column * BLOCK as i32 - MIDDLE, row * BLOCK as i32 - MIDDLE);
        let mut walk = Self {
            pairs: (row * BLOCK_STRIDE as i32 + column) * LANES as i32 + triangle,
            edges: [x; 3],
        };
        for (value, &[a, b, c]) in walk.edges.iter_mut().zip(edges) {
            *value = a * x + b * y + c;
        }
        walk
    }

    /// Moves on by `blocks` along an axis. An edge function is linear, so that takes one addition.
    #[inline(always)]
    fn step(&mut self, edges: &Edges<S>, axis: usize, blocks: i32) {
        self.pairs += blocks * [LANES, LANES * BLOCK_STRIDE][axis] as i32;
        for (value, edge) in self.edges.iter_mut().zip(edges) {
            *value += edge[axis] * (blocks * BLOCK as i32);
        }
    }
}
