//! The coverage test and the depth buffer.
//!
//! In: (triangle, block) pairs. Out: stamps of the samples that are inside the triangle and nearer than what
//! was there. The buffer holds only depth and the winner's id; colour waits until all winners are known.

use super::blocks::Candidate;
use super::setup::Setup;
use super::{DepthPlane, Stamp, StampLog};
use crate::lanes::{
    Floats, FloatsExt, Ints, Lanes, Mask, MaskExt, Select, Simd, SimdBase, SimdInt, SimdMask,
    Uints, kernel, mask_of,
};
use crate::pipeline::tiles::{BLOCK, BLOCK_STRIDE, MAX_BLOCKS, Tile};
use fearless_simd::Bytes;

const NO_TRIANGLE: u32 = u32::MAX;

/// The depth test. A tie goes to the triangle that comes first in the scene.
#[inline(always)]
pub(in crate::pipeline) fn nearer<S: Simd>(
    new: (Floats<S>, Uints<S>),
    old: (Floats<S>, Uints<S>),
) -> Mask<S> {
    new.0.simd_gt(old.0) | (new.0.simd_eq(old.0) & new.1.simd_lt(old.1))
}

/// The nearest opaque triangle so far, at one sample of each pixel of a block.
#[derive(Clone, Copy)]
pub(in crate::pipeline) struct Nearest {
    pub nearness: Lanes<f32>,
    pub id: Lanes<u32>,
}

impl Nearest {
    const NOTHING: Self = Self {
        nearness: Lanes::splat(f32::NEG_INFINITY),
        id: Lanes::splat(NO_TRIANGLE),
    };

    /// The samples that pass the depth test. `nearness` is NaN where the triangle does not cover the sample.
    #[inline(always)]
    fn test<S: Simd>(&self, nearness: Floats<S>, id: u32) -> Mask<S> {
        let simd = nearness.simd;
        nearer(
            (nearness, Uints::splat(simd, id)),
            (self.nearness.load(simd), self.id.load(simd)),
        )
    }

    /// The same test, writing the winners. It takes the greater nearness and, of those that have it, the least id:
    /// a masked store would stall the next triangle, which is often in the same block. Samples that another piece of
    /// the same clipped triangle has won count as passing too, which does no harm.
    #[inline(always)]
    fn test_and_write<S: Simd>(&mut self, nearness: Floats<S>, id: u32) -> Mask<S> {
        let simd = nearness.simd;
        let (old, none) = (self.nearness.load(simd), Uints::splat(simd, NO_TRIANGLE));
        let new_id = nearness.simd_ge(old).select(Uints::splat(simd, id), none);
        let winner = nearness
            .simd_gt(old)
            .select(new_id, self.id.load(simd))
            .min(new_id);
        self.nearness.store(nearness.at_least(old));
        self.id.store(winner);
        winner.simd_eq(id)
    }

    /// Makes the new fragments the last at their samples, and returns whether none lies behind the one before it.
    /// `outside` is -1 where there is none.
    #[inline(always)]
    fn record_in_order<S: Simd>(&mut self, nearness: Floats<S>, id: u32, outside: Ints<S>) -> bool {
        let (simd, outside) = (nearness.simd, outside.cast_unsigned());
        let (last, id) = (
            (self.nearness.load(simd), self.id.load(simd)),
            Uints::splat(simd, id),
        );
        self.nearness.store(nearness.at_least(last.0));
        self.id.store((last.1 | !outside).min(id | outside));
        // Only a tie needs the ids.
        !nearness.simd_le(last.0).any_true() || !nearer(last, (nearness, id)).any_true()
    }
}

/// One tile's depth and id, by block and then by sample.
#[derive(Default)]
pub(in crate::pipeline) struct DepthBuffer(Vec<Nearest>);

impl DepthBuffer {
    #[inline(always)]
    pub fn blocks<const SAMPLES: usize>(&self) -> &[[Nearest; SAMPLES]; MAX_BLOCKS] {
        &self.0.as_chunks().0.as_chunks().0[0]
    }

    #[inline(always)]
    fn blocks_mut<const SAMPLES: usize>(&mut self) -> &mut [[Nearest; SAMPLES]; MAX_BLOCKS] {
        &mut self.0.as_chunks_mut().0.as_chunks_mut().0[0]
    }

    pub fn clear<S: Simd, const SAMPLES: usize>(&mut self, simd: S, tile: &Tile) {
        kernel!(simd, {
            self.0
                .resize(self.0.len().max(MAX_BLOCKS * SAMPLES), Nearest::NOTHING);
            let blocks = self.blocks_mut::<SAMPLES>();
            for row in tile.block_rows() {
                blocks[row].as_flattened_mut().fill(Nearest::NOTHING);
            }
            // The last blocks may reach past the picture. Nothing is to win there.
            let [width, height] = [tile.pixels.width as usize, tile.pixels.height as usize];
            let [columns, rows] = tile.block_counts();
            let (right, bottom) = (
                0x1111 * (0xf << (width % BLOCK) & 0xf),
                0xffff << (height % BLOCK * BLOCK),
            );
            let last_column = (0..rows)
                .map(|row| (row * BLOCK_STRIDE + columns - 1, right))
                .filter(|_| width % BLOCK > 0);
            let last_row = (0..columns)
                .map(|column| ((rows - 1) * BLOCK_STRIDE + column, bottom))
                .filter(|_| height % BLOCK > 0);
            for (block, outside) in last_column.chain(last_row) {
                for sample in &mut blocks[block] {
                    sample
                        .nearness
                        .replace(mask_of(simd, outside), Floats::splat(simd, f32::INFINITY));
                }
            }
        });
    }

    /// Writes those samples of a logged stamp that have passed the alpha test, and are still the nearest.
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
            let nearness = plane.at_sample::<S, SAMPLES>(at_pixels, sample);
            nearest.test_and_write(
                mask_of(simd, samples[sample]).select(nearness, Floats::splat(simd, f32::NAN)),
                plane.id,
            );
        }
    }
}

/// Notices the blocks in which translucent fragments do not arrive back to front.
#[derive(Default)]
pub(in crate::pipeline) struct OrderCheck {
    /// The fragments that came last. One that comes in order wins against them.
    last: DepthBuffer,
    /// By block.
    pub out_of_order: Vec<bool>,
}

impl OrderCheck {
    pub fn clear<S: Simd, const SAMPLES: usize>(&mut self, simd: S, tile: &Tile) {
        self.last.clear::<S, SAMPLES>(simd, tile);
        self.out_of_order.clear();
        self.out_of_order.resize(MAX_BLOCKS, false);
    }
}

/// Tests each candidate's samples against its three edges and the depth buffer, and logs those that pass.
pub(super) fn test<S: Simd, const SAMPLES: usize, const WRITE: bool, const CHECK_ORDER: bool>(
    simd: S,
    setup: &Setup,
    candidates: &[Candidate],
    depth: &mut DepthBuffer,
    order: Option<&mut OrderCheck>,
    log: &mut StampLog,
) {
    kernel!(simd, {
        let blocks = depth.blocks_mut::<SAMPLES>();
        let (last, out_of_order): (&mut [[_; SAMPLES]], &mut [_]) =
            match order.filter(|_| CHECK_ORDER) {
                Some(order) => (
                    order.last.blocks_mut(),
                    &mut order.out_of_order[..MAX_BLOCKS],
                ),
                None => (&mut [], &mut []),
            };
        let place = |index: usize| Stamp {
            block: candidates[index].block() as u16,
            pixels: 0,
            tag: setup.tag.0[candidates[index].lane()],
        };
        log.extend(
            candidates.len(),
            #[inline(always)]
            |index, passed: &mut [u16; SAMPLES]| {
                let (lane, block) = (candidates[index].lane(), candidates[index].block());

                let edges = setup.edges_in_block(simd, lane, block);
                let plane = setup.plane(lane);
                let at_pixels = plane.at_pixels(simd, block);

                for (sample, nearest) in blocks[block].iter_mut().enumerate() {
                    let c = &setup.c[sample];
                    // The sign bit of the three together is clear only if none is negative.
                    let signs = (edges[0] + c[0].0[lane])
                        | (edges[1] + c[1].0[lane])
                        | (edges[2] + c[2].0[lane]);
                    let nearness =
                        plane.raised::<S, SAMPLES>(at_pixels, setup.rise[sample].0[lane]);
                    // A float with every bit set is NaN, which loses every comparison.
                    let outside = signs >> 31;
                    let nearness: Floats<S> = (nearness.bitcast::<Ints<S>>() | outside).bitcast();
                    let won = if WRITE {
                        nearest.test_and_write(nearness, plane.id)
                    } else {
                        nearest.test(nearness, plane.id)
                    };
                    passed[sample] = won.bits();
                    if CHECK_ORDER
                        && !last[block][sample].record_in_order(nearness, plane.id, outside)
                    {
                        out_of_order[block] = true;
                    }
                }
            },
            place,
        );
    });
}
