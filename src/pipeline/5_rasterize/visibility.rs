//! The visibility buffer: a depth buffer (z-buffer) that also stores a triangle id at each sample.
//!
//! It stores no colour. Shading waits until all opaque triangles are drawn, and then runs only for
//! the fragments that are still visible (Burns and Hunt, 2013).

use super::DepthPlane;
use crate::lanes::{
    Floats, FloatsExt, Ints, Lanes, Mask, Select, Simd, SimdBase, SimdInt, SimdMask, Uints, kernel,
    mask_from_bits,
};
use crate::pipeline::frame::{BLOCK, BLOCK_STRIDE, MAX_BLOCKS, Tile};

const NO_TRIANGLE: u32 = u32::MAX;

/// The depth test, on pairs of depth and id. A greater depth is nearer. A tie goes to the lower id,
/// which is the triangle that comes first in the scene, so the order of drawing never matters.
#[inline(always)]
pub(in crate::pipeline) fn is_nearer<S: Simd>(
    (depth, id): (Floats<S>, Uints<S>),
    (other_depth, other_id): (Floats<S>, Uints<S>),
) -> Mask<S> {
    depth.simd_gt(other_depth) | (depth.simd_eq(other_depth) & id.simd_lt(other_id))
}

/// The nearest triangle so far, at one sample of each of a block's 16 pixels.
#[derive(Clone, Copy)]
pub(in crate::pipeline) struct Nearest {
    pub depth: Lanes<f32>,
    pub id: Lanes<u32>,
}

impl Nearest {
    const EMPTY: Self = Self {
        depth: Lanes::splat(f32::NEG_INFINITY),
        id: Lanes::splat(NO_TRIANGLE),
    };

    /// Whether any of the 16 samples has no triangle.
    #[inline(always)]
    pub fn shows_background<S: Simd>(&self, simd: S) -> bool {
        self.id.load(simd).simd_eq(NO_TRIANGLE).any_true()
    }

    /// The samples that pass the depth test. `depth` is NaN at those that are not covered.
    #[inline(always)]
    pub(super) fn test<S: Simd>(&self, depth: Floats<S>, id: u32) -> Mask<S> {
        let simd = depth.simd;
        is_nearer(
            (depth, Uints::splat(simd, id)),
            (self.depth.load(simd), self.id.load(simd)),
        )
    }

    /// The same test, which also writes the samples that pass.
    ///
    /// It stores the maximum depth and, among the triangles that have it, the minimum id. A masked
    /// store would stall the next triangle, which is often in the same block. Samples that another
    /// piece of the same clipped triangle has won count as passing too, which does no harm.
    #[inline(always)]
    pub(super) fn test_and_write<S: Simd>(&mut self, depth: Floats<S>, id: u32) -> Mask<S> {
        let simd = depth.simd;
        let old_depth = self.depth.load(simd);
        let no_triangle = Uints::splat(simd, NO_TRIANGLE);
        let new_id = depth
            .simd_ge(old_depth)
            .select(Uints::splat(simd, id), no_triangle);
        let winner = depth
            .simd_gt(old_depth)
            .select(new_id, self.id.load(simd))
            .min(new_id);
        self.depth.store(depth.at_least(old_depth));
        self.id.store(winner);
        winner.simd_eq(id)
    }

    /// Records a translucent fragment as the latest at its samples, and returns whether it is in
    /// front of the previous one at all of them. `outside` is -1 at samples that it does not cover.
    #[inline(always)]
    pub(super) fn record_layer<S: Simd>(
        &mut self,
        depth: Floats<S>,
        id: u32,
        outside: Ints<S>,
    ) -> bool {
        let simd = depth.simd;
        let outside = outside.cast_unsigned();
        let id = Uints::splat(simd, id);
        let (old_depth, old_id) = (self.depth.load(simd), self.id.load(simd));
        self.depth.store(depth.at_least(old_depth));
        self.id.store((old_id | !outside).min(id | outside));
        // Only a tie needs the ids.
        !depth.simd_le(old_depth).any_true()
            || !is_nearer((old_depth, old_id), (depth, id)).any_true()
    }
}

/// The depths and ids of one tile, by block and then by sample.
#[derive(Default)]
pub(in crate::pipeline) struct VisibilityBuffer(Vec<Nearest>);

impl VisibilityBuffer {
    #[inline(always)]
    pub fn blocks<const SAMPLES: usize>(&self) -> &[[Nearest; SAMPLES]; MAX_BLOCKS] {
        &self.0.as_chunks().0.as_chunks().0[0]
    }

    #[inline(always)]
    pub(super) fn blocks_mut<const SAMPLES: usize>(
        &mut self,
    ) -> &mut [[Nearest; SAMPLES]; MAX_BLOCKS] {
        &mut self.0.as_chunks_mut().0.as_chunks_mut().0[0]
    }

    pub fn clear<S: Simd, const SAMPLES: usize>(&mut self, simd: S, tile: &Tile) {
        kernel!(simd, {
            self.0
                .resize(self.0.len().max(MAX_BLOCKS * SAMPLES), Nearest::EMPTY);
            let blocks = self.blocks_mut::<SAMPLES>();
            for row in tile.block_rows() {
                blocks[row].as_flattened_mut().fill(Nearest::EMPTY);
            }

            // The last blocks may reach past the picture. An infinite depth there fails every test.
            let [columns, rows] = tile.block_counts();
            let columns_in_last = tile.pixels.width as usize % BLOCK;
            let rows_in_last = tile.pixels.height as usize % BLOCK;
            if columns_in_last > 0 {
                let outside = 0x1111 * ((0xf << columns_in_last) & 0xf);
                for row in 0..rows {
                    exclude(simd, &mut blocks[row * BLOCK_STRIDE + columns - 1], outside);
                }
            }
            if rows_in_last > 0 {
                let outside = 0xffff << (rows_in_last * BLOCK);
                for column in 0..columns {
                    exclude(
                        simd,
                        &mut blocks[(rows - 1) * BLOCK_STRIDE + column],
                        outside,
                    );
                }
            }
        });
    }

    /// Tests and writes some `samples` of a triangle that have passed the alpha test.
    #[inline(always)]
    pub fn write<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        block: usize,
        plane: &DepthPlane,
        samples: [u16; SAMPLES],
    ) {
        let at_pixels = plane.at_pixels(simd, block);
        for (sample, nearest) in self.blocks_mut::<SAMPLES>()[block].iter_mut().enumerate() {
            let depth = plane.at_sample::<S, SAMPLES>(at_pixels, sample);
            let covered = mask_from_bits(simd, samples[sample]);
            nearest.test_and_write(
                covered.select(depth, Floats::splat(simd, f32::NAN)),
                plane.id,
            );
        }
    }
}

#[inline(always)]
fn exclude<S: Simd>(simd: S, block: &mut [Nearest], pixels: u16) {
    for sample in block {
        sample.depth.replace(
            mask_from_bits(simd, pixels),
            Floats::splat(simd, f32::INFINITY),
        );
    }
}

/// Finds the blocks in which translucent fragments do not arrive back to front.
#[derive(Default)]
pub(in crate::pipeline) struct OrderCheck {
    /// The latest fragment at each sample. The next is in order if it is nearer.
    pub(super) latest: VisibilityBuffer,
    /// By block.
    pub out_of_order: Vec<bool>,
}

impl OrderCheck {
    pub fn clear<S: Simd, const SAMPLES: usize>(&mut self, simd: S, tile: &Tile) {
        self.latest.clear::<S, SAMPLES>(simd, tile);
        self.out_of_order.clear();
        self.out_of_order.resize(MAX_BLOCKS, false);
    }
}
