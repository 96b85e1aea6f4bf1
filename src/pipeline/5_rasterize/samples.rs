//! Fine rasterization: the coverage test and the depth test, for 16 pixels at a time.
//!
//! In: (triangle, block) pairs. Out: for each, the samples that are inside the triangle and nearer
//! than what the depth buffer held.

use super::blocks::Candidate;
use super::setup::Setup;
use super::{Coverage, CoverageList, OrderCheck, VisibilityBuffer};
use crate::lanes::{Floats, Ints, MaskExt, Simd, kernel};
use crate::pipeline::frame::MAX_BLOCKS;
use fearless_simd::Bytes;

/// ```text
/// covered = E₀(sample) >= 0 and E₁(sample) >= 0 and E₂(sample) >= 0
/// passed  = covered and depth(sample) > depth_buffer(sample)
/// ```
pub(super) fn test<S: Simd, const SAMPLES: usize, const WRITE: bool, const CHECK_ORDER: bool>(
    simd: S,
    setup: &Setup,
    candidates: &[Candidate],
    buffer: &mut VisibilityBuffer,
    order: Option<&mut OrderCheck>,
    list: &mut CoverageList,
) {
    kernel!(simd, {
        let blocks = buffer.blocks_mut::<SAMPLES>();
        let (latest, out_of_order): (&mut [[_; SAMPLES]], &mut [_]) = match order {
            Some(order) if CHECK_ORDER => (
                order.latest.blocks_mut(),
                &mut order.out_of_order[..MAX_BLOCKS],
            ),
            _ => (&mut [], &mut []),
        };
        list.extend(
            candidates.len(),
            #[inline(always)]
            |index, passed: &mut [u16; SAMPLES]| {
                let (lane, block) = (candidates[index].lane(), candidates[index].block());
                let edges = setup.edges_in_block(simd, lane, block);
                let plane = setup.planes.lane(lane);
                let at_pixels = plane.at_pixels(simd, block);

                for (sample, nearest) in blocks[block].iter_mut().enumerate() {
                    let c = if SAMPLES > 1 {
                        &setup.sample_c[sample]
                    } else {
                        &setup.c
                    };
                    let e0 = edges[0] + c[0].0[lane];
                    let e1 = edges[1] + c[1].0[lane];
                    let e2 = edges[2] + c[2].0[lane];
                    // All bits are set where any of the three has its sign bit set.
                    let outside = (e0 | e1 | e2) >> 31;

                    let offset = setup.planes.sample_offset[sample].0[lane];
                    let depth = plane.with_offset::<S, SAMPLES>(at_pixels, offset);
                    // A float with all bits set is NaN, which fails every comparison.
                    let depth: Floats<S> = (depth.bitcast::<Ints<S>>() | outside).bitcast();
                    passed[sample] = if WRITE {
                        nearest.test_and_write(depth, plane.id).bits()
                    } else {
                        nearest.test(depth, plane.id).bits()
                    };
                    if CHECK_ORDER && !latest[block][sample].record_layer(depth, plane.id, outside)
                    {
                        out_of_order[block] = true;
                    }
                }
            },
            |index| Coverage {
                block: candidates[index].block() as u16,
                pixels: 0,
                tag: setup.tag.0[candidates[index].lane()],
            },
        );
    });
}
