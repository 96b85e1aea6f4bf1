//! Coarse rasterization: the blocks of 4x4 pixels that each triangle may touch.
//!
//! In: 16 triangles, set up. Out: one flat list of (triangle, block) pairs, so that fine
//! rasterization is one loop with no branch to mispredict. A block of the bounding box is rejected if
//! the maximum of any edge function over the block is negative.

use super::setup::Setup;
use crate::lanes::{
    Ints, LANES, Mask, MaskExt, Simd, SimdBase, SimdMask, compress, kernel, lane_numbers,
    mask_from_bits, set_bits,
};
use crate::pipeline::frame::{BLOCK, BLOCK_STRIDE, BlockSet, MAX_BLOCKS, MIDDLE, lanes_in_square};

/// A triangle and a block, stored as `block * LANES + lane`.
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

/// Room for every pair, and for one more vector, because whole vectors are stored.
pub(super) struct Candidates(Vec<i32>);

/// A triangle is small if its bounding box is at most this many blocks wide and high.
const SMALL: i32 = 4;

impl Default for Candidates {
    fn default() -> Self {
        Self(vec![0; (MAX_BLOCKS + 1) * LANES])
    }
}

impl Candidates {
    /// With `keep_order`, all blocks of one triangle come before those of the next.
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        setup: &Setup,
        keep_order: bool,
        hidden: Option<&BlockSet>,
    ) -> &[Candidate] {
        kernel!(simd, {
            let mut len = 0;
            let may_be_small = if keep_order { 0 } else { setup.live };
            let small = self.add_small_triangles(simd, &mut len, setup, may_be_small);
            for lane in set_bits(setup.live & !small) {
                self.add_large_triangle(simd, &mut len, setup, lane);
            }
            if let Some(hidden) = hidden {
                len = self.remove_hidden(simd, len, hidden);
            }
            bytemuck::cast_slice(&self.0[..len])
        })
    }

    /// Traverses the bounding boxes of the small triangles among `lanes` together, one triangle in
    /// each lane. Returns which those were.
    #[inline(always)]
    fn add_small_triangles<S: Simd>(
        &mut self,
        simd: S,
        len: &mut usize,
        setup: &Setup,
        lanes: u16,
    ) -> u16 {
        let first = [
            setup.first_block[0].load(simd),
            setup.first_block[1].load(simd),
        ];
        let last_column = setup.last_block[0].load(simd) - first[0];
        let last_row = setup.last_block[1].load(simd) - first[1];
        let small =
            mask_from_bits(simd, lanes) & last_column.simd_lt(SMALL) & last_row.simd_lt(SMALL);

        let mut edges = [[Ints::splat(simd, 0); 3]; 3];
        for (edge, [a, b, c]) in edges.iter_mut().enumerate() {
            *a = setup.a[edge].load(simd);
            *b = setup.b[edge].load(simd);
            *c = setup.block_c[edge].load(simd);
        }
        let mut row_start = Cursor::new(&edges, first, lane_numbers(simd));
        for row in 0..SMALL {
            let in_row = small & last_row.simd_ge(row);
            if !in_row.any_true() {
                break;
            }
            let mut cursor = row_start;
            for column in 0..SMALL {
                let in_box = in_row & last_column.simd_ge(column);
                if !in_box.any_true() {
                    break;
                }
                self.add_touched(len, cursor, in_box);
                cursor.step(&edges, 0, 1);
            }
            row_start.step(&edges, 1, 1);
        }
        small.bits()
    }

    /// Traverses one bounding box 4x4 blocks at a time, one block in each lane.
    #[inline(always)]
    fn add_large_triangle<S: Simd>(
        &mut self,
        simd: S,
        len: &mut usize,
        setup: &Setup,
        lane: usize,
    ) {
        let first = [setup.first_block[0].0[lane], setup.first_block[1].0[lane]];
        let last_column = setup.last_block[0].0[lane] - first[0];
        let last_row = setup.last_block[1].0[lane] - first[1];

        let mut edges = [[Ints::splat(simd, 0); 3]; 3];
        for (edge, [a, b, c]) in edges.iter_mut().enumerate() {
            *a = Ints::splat(simd, setup.a[edge].0[lane]);
            *b = Ints::splat(simd, setup.b[edge].0[lane]);
            *c = Ints::splat(simd, setup.block_c[edge].0[lane]);
        }
        let [columns, rows] = lanes_in_square(simd);
        let blocks = [columns + first[0], rows + first[1]];
        let mut row_start = Cursor::new(&edges, blocks, Ints::splat(simd, lane as i32));
        for row in 0..last_row / 4 + 1 {
            let in_row = rows.simd_le(last_row - 4 * row);
            let mut cursor = row_start;
            for column in 0..last_column / 4 + 1 {
                self.add_touched(
                    len,
                    cursor,
                    in_row & columns.simd_le(last_column - 4 * column),
                );
                cursor.step(&edges, 0, 4);
            }
            row_start.step(&edges, 1, 4);
        }
    }

    /// Appends the pairs in which no edge has the whole block on its outer side.
    #[inline(always)]
    fn add_touched<S: Simd>(&mut self, len: &mut usize, cursor: Cursor<S>, in_box: Mask<S>) {
        let [e0, e1, e2] = cursor.edge_maxima;
        let touched = (in_box & (e0 | e1 | e2).simd_ge(0)).bits();
        compress(
            cursor.pairs,
            touched,
            &mut self.0[*len..].as_chunks_mut().0[0],
        );
        *len += touched.count_ones() as usize;
    }

    /// Removes the pairs in `hidden` blocks from the first `len`, and returns how many are left.
    #[inline(always)]
    fn remove_hidden<S: Simd>(&mut self, simd: S, len: usize, hidden: &BlockSet) -> usize {
        let mut kept = 0;
        for start in (0..len).step_by(LANES) {
            let pairs = Ints::from_slice(simd, &self.0[start..][..LANES]);
            let in_list = u16::MAX >> (start + LANES).saturating_sub(len);
            let visible = hidden.lacks(pairs >> LANES.ilog2()) & in_list;
            compress(pairs, visible, &mut self.0[kept..].as_chunks_mut().0[0]);
            kept += visible.count_ones() as usize;
        }
        kept
    }
}

/// By edge: `a`, `b` and `block_c`.
type Edges<S> = [[Ints<S>; 3]; 3];

/// Sixteen candidates, and the maximum of each edge function over their blocks.
#[derive(Clone, Copy)]
struct Cursor<S: Simd> {
    pairs: Ints<S>,
    edge_maxima: [Ints<S>; 3],
}

impl<S: Simd> Cursor<S> {
    #[inline(always)]
    fn new(edges: &Edges<S>, [column, row]: [Ints<S>; 2], triangle: Ints<S>) -> Self {
        let (x, y) = (column * BLOCK as i32 - MIDDLE, row * BLOCK as i32 - MIDDLE);
        let mut edge_maxima = [x; 3];
        for (maximum, &[a, b, c]) in edge_maxima.iter_mut().zip(edges) {
            *maximum = a * x + b * y + c;
        }
        let block = row * BLOCK_STRIDE as i32 + column;
        Self {
            pairs: block * LANES as i32 + triangle,
            edge_maxima,
        }
    }

    /// Moves by `blocks` along an axis. An edge function is linear, so that takes one addition.
    #[inline(always)]
    fn step(&mut self, edges: &Edges<S>, axis: usize, blocks: i32) {
        self.pairs += blocks * [LANES, LANES * BLOCK_STRIDE][axis] as i32;
        for (maximum, edge) in self.edge_maxima.iter_mut().zip(edges) {
            *maximum += edge[axis] * (blocks * BLOCK as i32);
        }
    }
}
