//! Stage 5, rasterize.
//!
//! In: 16 triangles in screen space. Out: the samples of one tile that each covers and that pass
//! the depth test, as a [`CoverageList`].
//!
//! | File             | Step                                                                  |
//! |------------------|-----------------------------------------------------------------------|
//! | `setup.rs`       | triangle setup: back-face culling and the edge functions              |
//! | `depth_plane.rs` | a triangle's depth as a plane over the screen                         |
//! | `blocks.rs`      | coarse rasterization: the blocks of 4x4 pixels that a triangle touches |
//! | `samples.rs`     | fine rasterization: the coverage test and the depth test              |
//! | `visibility.rs`  | the depth buffer (z-buffer), with a triangle id at each sample        |
//! | `centres.rs`     | the pixels' centres, as one more sample for data outputs              |
//! | `coverage.rs`     | the list of results                                                   |
//!
//! With MSAA (multisample antialiasing) a pixel has 4 or 8 samples. Coverage and depth are tested at
//! each sample, but a triangle is shaded only once in each pixel.
//!
//! Guarantee: two triangles that share an edge cover each sample along it exactly once.

mod blocks;
mod centres;
mod coverage;
mod depth_plane;
mod samples;
mod setup;
mod visibility;

pub(super) use centres::Centres;
pub(super) use coverage::{Coverage, CoverageList, CoveredBatch};
pub(super) use depth_plane::DepthPlane;
pub(super) use visibility::{OrderCheck, VisibilityBuffer, is_nearer};

use super::clip::Piece;
use super::frame::{BlockSet, MIDDLE, Tile, ViewState};
use super::transform::{Draw, Faces, VertexTransform};
use super::viewport::SUBPIXELS;
use super::{Break, Samples};
use crate::lanes::{Simd, set_bits};
use blocks::Candidates;
use setup::Setup;

/// The constants for rasterizing one meshlet in one tile.
pub(super) struct RasterJob<'a> {
    pub draw: &'a Draw<'a>,
    pub transform: VertexTransform<'a>,
    pub tile: &'a Tile,
    faces: Faces,
    samples: Samples,
    /// The blocks in which the meshlet is known to be occluded.
    hidden: Option<&'a BlockSet>,
    /// The tile's [`MIDDLE`] pixel, in subpixels from the viewport's centre.
    middle: [i32; 2],
    /// The tile's last column and row, counted from that pixel.
    last_pixel: [i32; 2],
    /// [`Samples::max_offset`], in subpixels.
    max_sample_offset: i32,
}

impl<'a> RasterJob<'a> {
    #[inline]
    pub fn new(
        draw: &'a Draw<'a>,
        faces: Faces,
        view: &'a ViewState,
        tile: &'a Tile,
        hidden: Option<&'a BlockSet>,
    ) -> Self {
        Self {
            draw,
            transform: VertexTransform::new(draw, view),
            tile,
            faces,
            samples: view.samples,
            hidden,
            middle: (tile.middle * SUBPIXELS as f32)
                .to_array()
                .map(|it| it as i32),
            last_pixel: [tile.pixels.width, tile.pixels.height].map(|n| n as i32 - 1 - MIDDLE),
            max_sample_offset: (view.samples.max_offset() * SUBPIXELS as f32) as i32,
        }
    }
}

/// What happens to the samples that pass the depth test, besides being listed.
pub(super) enum DepthMode<'a> {
    /// They are written to the depth buffer, and perhaps to the [`Centres`] too. For opaque triangles.
    Write(Option<&'a mut Centres>),
    /// Nothing. For triangles that still need the alpha test.
    TestOnly,
    /// They are checked for back-to-front order. For translucent triangles.
    TestAndCheckOrder(&'a mut OrderCheck),
}

#[derive(Default)]
pub(super) struct Rasterizer {
    pub setup: Setup,
    /// The clipper's output for the current batch.
    pub pieces: Vec<Piece>,
    pub depth: VisibilityBuffer,
    candidates: Candidates,
}

impl Rasterizer {
    /// Rasterizes the triangles in `self.setup`.
    #[inline]
    pub fn rasterize<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        job: &RasterJob,
        mode: &mut DepthMode,
        list: &mut CoverageList,
    ) {
        let Self {
            setup,
            depth,
            candidates,
            ..
        } = self;
        if setup.live == 0 {
            return;
        }
        let broken = job.transform.broken;
        if broken.has(Break::DepthTest) {
            setup.planes.set_to_scene_order();
        }
        if !matches!(mode, DepthMode::Write(_)) {
            for lane in set_bits(setup.live) {
                setup.tag.0[lane] += list.add_plane(setup.planes.lane(lane));
            }
        }
        // Billboards are already sorted. Where the order is visible, it must not depend on the tile.
        let keep_order = job.draw.billboards.is_some() || broken.affects_blend_order();
        let blocks = candidates.find(simd, setup, keep_order, job.hidden);
        match mode {
            DepthMode::Write(centres) => {
                samples::test::<S, SAMPLES, true, false>(simd, setup, blocks, depth, None, list);
                if let Some(Centres {
                    depth, coverage, ..
                }) = centres
                {
                    samples::test::<S, 1, true, false>(simd, setup, blocks, depth, None, coverage);
                }
            }
            DepthMode::TestOnly => {
                samples::test::<S, SAMPLES, false, false>(simd, setup, blocks, depth, None, list);
            }
            DepthMode::TestAndCheckOrder(order) => {
                let order = Some(&mut **order);
                samples::test::<S, SAMPLES, false, true>(simd, setup, blocks, depth, order, list);
            }
        }
    }
}
