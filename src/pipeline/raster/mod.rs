//! Rasterization: from a batch of 16 triangles to the samples that they cover in one tile.
//!
//! ```text
//! project -> clip -> divide and snap -> set up edges -> list blocks -> test coverage and depth -> stamps
//! ```
//!
//! What comes out is a log of [`Stamp`]s: one for each triangle in each block where it passed the depth test.

mod blocks;
mod clip;
mod depth;
mod job;
mod occlusion;
mod plane;
mod project;
mod setup;
mod stamps;

pub(super) use clip::Polygon;
pub(super) use depth::{DepthBuffer, OrderCheck, nearer};
pub(super) use job::Job;
pub(super) use occlusion::{Occlusion, Showing};
pub(super) use plane::DepthPlane;
pub(super) use project::{SUBPIXELS, to_clip_space, to_clip_space_untrimmed, to_screen};
pub(super) use stamps::{Stamp, StampLog, Visit};

use crate::lanes::{LANES, Simd, set_bits};
use crate::pipeline::Break;
use crate::scene::Batch;
use blocks::Candidates;
use clip::Piece;
use setup::{InSubpixels, Setup};

/// What becomes of the samples that pass the depth test.
pub(super) enum Passing<'a> {
    /// They are written to the depth buffer.
    Write,
    /// They are only logged, for the alpha test.
    Log,
    /// They are logged for blending, and checked for order.
    Check(&'a mut OrderCheck),
}

#[derive(Default)]
pub(super) struct Rasterizer {
    setup: Setup,
    pieces: Vec<Piece>,
    candidates: Candidates,
}

impl Rasterizer {
    /// Adds a batch's stamps to `log`, and returns the lanes that may have some.
    pub fn batch<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        job: &Job,
        batch: &Batch,
        depth: &mut DepthBuffer,
        mut passing: Passing,
        log: &mut StampLog,
    ) -> u16 {
        let scaled = InSubpixels::new(job);
        let to_clip = setup::whole_triangles(simd, batch, &scaled, &mut self.setup);
        let lanes = self.setup.live | to_clip;
        self.cover::<S, SAMPLES>(simd, job, depth, &mut passing, log);
        if to_clip != 0 {
            clip::triangles(simd, batch, to_clip, &job.projector, &mut self.pieces);
            for start in (0..self.pieces.len()).step_by(LANES) {
                setup::pieces(simd, &self.pieces[start..], batch, &scaled, &mut self.setup);
                self.cover::<S, SAMPLES>(simd, job, depth, &mut passing, log);
            }
        }
        lanes
    }

    /// Rasterizes the triangles that are set up.
    #[inline]
    fn cover<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        job: &Job,
        depth: &mut DepthBuffer,
        passing: &mut Passing,
        log: &mut StampLog,
    ) {
        let setup = &mut self.setup;
        if setup.live == 0 {
            return;
        }
        let broken = job.projector.broken;
        if broken.has(Break::DepthTest) {
            setup.stack_in_scene_order();
        }
        if !matches!(passing, Passing::Write) {
            for lane in set_bits(setup.live) {
                setup.tag.0[lane] += log.remember(setup.plane(lane));
            }
        }
        // A batch of sprites is sorted already. And where order shows, it must not depend on the tile.
        let in_order = job.draw.sprites.is_some() || broken.spoils_alpha_order();
        let blocks = self.candidates.list(simd, setup, in_order, job.hidden);
        match passing {
            Passing::Write => {
                depth::test::<S, SAMPLES, true, false>(simd, setup, blocks, depth, None, log)
            }
            Passing::Log => {
                depth::test::<S, SAMPLES, false, false>(simd, setup, blocks, depth, None, log)
            }
            Passing::Check(order) => {
                depth::test::<S, SAMPLES, false, true>(simd, setup, blocks, depth, Some(order), log)
            }
        }
    }
}
