//! The pipeline: from a scene and a camera to pixels.
//!
//! | Stage         | In                        | Out                                         |
//! |---------------|---------------------------|---------------------------------------------|
//! | `1_transform` | vertices in model space   | vertices in homogeneous clip space          |
//! | `2_cull`      | meshlets                  | for each tile, the meshlets that may show   |
//! | `3_clip`      | triangles in clip space   | their parts inside near, far and guard band |
//! | `4_viewport`  | vertices in clip space    | vertices in screen space, in fixed point    |
//! | `5_rasterize` | triangles in screen space | the samples that each covers and wins       |
//! | `6_shade`     | fragments                 | their colours in linear light               |
//! | `7_blend`     | coloured fragments        | a colour for each sample                    |
//! | `8_resolve`   | samples                   | pixels in sRGB                              |
//!
//! The source of this module calls the stages. Read it from the top: `render_view` draws one camera,
//! `render_tile` one tile of the screen, and `draw_batch` 16 triangles. `examples/pipeline.rs` does
//! the same steps in plain scalar code, and is the easier place to start. `docs/glossary.md` defines
//! the terms.
//!
//! Three folders are not stages: `api` has the public types, `frame` has the state that the stages
//! share, and `debug` has traces, debug shading modes and breaks.
//!
//! No pixel depends on the tiles, the threads or the order of drawing: a tie in depth goes to the
//! lower triangle id, and blending follows depth at each sample.

#[path = "1_transform/mod.rs"]
mod transform;

#[path = "2_cull/mod.rs"]
mod cull;

#[path = "3_clip/mod.rs"]
mod clip;

#[path = "4_viewport/mod.rs"]
mod viewport;

#[path = "5_rasterize/mod.rs"]
mod rasterize;

#[path = "6_shade/mod.rs"]
mod shade;

#[path = "7_blend/mod.rs"]
mod blend;

#[path = "8_resolve/mod.rs"]
mod resolve;

pub(crate) mod api;
mod debug;
mod frame;

pub use crate::colour::LightingSpace;
pub use api::error::CameraError;
pub use api::outputs::{Outputs, Shot};
pub use api::results::{EmptyReason, FrameStats, Hit};
pub use api::settings::{Cull, LightChoice, ShadingMode, SimdLevel};
pub use debug::breaks::{Break, Breaks};
pub use debug::trace;

// Users find these at the crate's root.
pub(crate) use api::error::RenderError;
pub(crate) use api::renderer::{Picture, Renderer};
pub(crate) use api::settings::{Samples, Settings};

use crate::derived::TriangleBatch;
use crate::lanes::{LANES, Simd, kernel};
use crate::scene::{AlphaMode, View};
use cull::Visibility;
use fearless_simd::dispatch;
use frame::{
    Background, Buffers, Frame, Framebuffer, Pass, Progress, Step, Target, Tile, ViewState, Worker,
};
use rasterize::{DepthMode, RasterJob, Rasterizer};
use resolve::SrgbOutput;
use shade::Lighting;
use std::ops::Range;
use transform::{MIN_VISIBLE_OPACITY, Objects};

/// Draws one camera's view into `framebuffer`.
fn render_view(
    objects: &Objects,
    view: &View,
    settings: &Settings,
    pass: Pass,
    buffers: &Buffers,
    framebuffer: Framebuffer,
    progress: &mut Progress,
) -> Result<(), RenderError> {
    let Some(frame) = &prepare_frame(objects, view, settings, pass, buffers, progress)? else {
        return Ok(());
    };
    let background = Background::new(settings, frame.view.level);
    let target = &Target::new(framebuffer, &frame.view.tiles, background);
    frame::for_each_tile(frame, buffers, progress, |worker, tile| {
        if frame.bins.count(tile.number) == 0 && frame.lighting.skybox.is_none() {
            target.clear(tile);
            return Ok(());
        }
        // `dispatch` chooses the instruction set. With the sample count as a constant, the loops
        // over samples are unrolled.
        dispatch!(frame.view.level, simd => match frame.view.samples {
            Samples::One => render_tile::<_, 1>(simd, worker, frame, tile, target),
            Samples::Four => render_tile::<_, 4>(simd, worker, frame, tile, target),
            Samples::Eight => render_tile::<_, 8>(simd, worker, frame, tile, target),
        })
    })
}

/// The steps that need the whole view. Returns `None` if none of its pixels is drawn.
fn prepare_frame<'a>(
    objects: &'a Objects<'a>,
    view: &View,
    settings: &'a Settings,
    pass: Pass,
    buffers: &Buffers,
    progress: &mut Progress,
) -> Result<Option<Frame<'a>>, RenderError> {
    let Some(mut view) = ViewState::new(view, settings, pass, progress.threads)? else {
        return Ok(None);
    };

    // 1. Transform, for whole objects: the model-view matrix of each.
    progress.work.add_view(objects, &view)?;
    let draws = transform::to_view_space(objects, &view)?;
    view.fit_depth_range(&draws);
    progress.timer.end(Step::Transform);

    // Lights to view space. A shadow map is another view, drawn by `render_view`.
    let mut lighting = Lighting::new(objects, &view)?;
    progress.work.add_lights(&lighting, &draws, &view)?;
    lighting.render_shadow_maps(objects, &draws, &view, buffers, progress)?;
    progress.timer.end(Step::Shadows);

    // 2. Cull and bin. A textbook transforms every vertex first. Culling comes first here, on the
    // bounding boxes of meshlets, so that the vertices of an invisible meshlet are never touched.
    let mut frame = Frame::new(objects, view, draws, lighting, buffers, progress)?;
    frame.reflections = blend::prepare_reflections(&frame, buffers, progress)?;
    progress.timer.end(Step::Cull);
    Ok(Some(frame))
}

/// The steps that need only one tile. All threads run this at once, each on its own tile.
fn render_tile<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
    target: &Target,
) -> Result<(), RenderError> {
    let pass = frame.view.pass;
    // 2. Sort the tile's meshlets: opaque ones front to back, and translucent ones back to front.
    worker.queue.sort(&frame.bins, tile, &frame.view)?;
    if pass.has_colour() && frame.view.settings.shading.counts_triangles() {
        debug::draw_triangle_counts(simd, worker, frame, tile);
        resolve::write_colour::<S, SAMPLES>(simd, worker, frame, tile, target);
        return Ok(());
    }

    // 1 to 5, for opaque triangles. Only depth and triangle id are stored: a visibility buffer.
    worker.clear_depth::<S, SAMPLES>(simd, tile);
    worker
        .centres
        .clear(simd, tile, SAMPLES > 1 && target.wanted.any_data());
    draw_opaque::<S, SAMPLES>(simd, worker, frame, tile);
    worker.timer.end(Step::Rasterize);

    match pass {
        Pass::Shadow => resolve::write_depth_buffer(simd, worker, tile, target),
        Pass::Data => resolve::write_data(simd, worker, frame, tile, target),
        Pass::Colour { .. } => {
            colour_tile::<S, SAMPLES>(simd, worker, frame, tile, target)?;
            if target.wanted.any_data() {
                worker.timer.end(Step::Resolve);
                worker.switch_to_centres::<S, SAMPLES>(simd, frame, tile);
                draw_opaque::<S, 1>(simd, worker, frame, tile);
                worker.timer.end(Step::Rasterize);
                resolve::write_data(simd, worker, frame, tile, target);
            }
        }
    }
    Ok(())
}

/// Stages 6 to 8, for a tile whose opaque triangles are in the visibility buffer.
fn colour_tile<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
    target: &Target,
) -> Result<(), RenderError> {
    // 6. Shade. Only visible fragments are shaded (deferred shading). If there is nothing to blend
    // or to resolve, their colours are final, and are encoded at once.
    worker.find_visible::<S, SAMPLES>(simd, frame);
    let is_final = SAMPLES == 1
        && worker.queue.translucent().is_empty()
        && frame.lighting.skybox.is_none()
        && frame.reflections.is_empty();
    if is_final && let Some(output) = SrgbOutput::only_one_of(target) {
        shade::opaque_to_srgb(simd, worker, frame, tile, output.background(target));
        worker.timer.end(Step::Shade);
        output.write(simd, worker, tile, target);
        return Ok(());
    }
    shade::opaque_to_colour_buffer::<S, SAMPLES>(simd, worker, frame, tile);
    worker.timer.end(Step::Shade);

    // 7. Blend. Translucent triangles go through stages 1 to 6 now, in front of the opaque ones.
    blend::add_reflections::<S, SAMPLES>(simd, worker, frame, tile)?;
    blend::translucent::<S, SAMPLES>(simd, worker, frame, tile)?;
    worker.timer.end(Step::Blend);

    // 8. Resolve the samples of each pixel, and encode it.
    resolve::write_colour::<S, SAMPLES>(simd, worker, frame, tile, target);
    Ok(())
}

/// Draws all opaque entries of the tile's queue.
fn draw_opaque<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
) {
    let mut opaque = worker.queue.opaque();
    draw_meshlets::<S, SAMPLES>(simd, worker, frame, tile, &mut opaque);
    while !opaque.is_empty() {
        worker.discard_hidden_coverage::<S, SAMPLES>(simd, frame);
        draw_meshlets::<S, SAMPLES>(simd, worker, frame, tile, &mut opaque);
    }
}

/// Draws `entries` of the tile's queue, and adds the samples that pass the depth test to
/// `worker.coverage`. It draws at least one, and stops early if that list is full. The entries that
/// it has not drawn stay in `entries`.
fn draw_meshlets<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
    entries: &mut Range<usize>,
) {
    let Worker {
        queue,
        hierarchical_z,
        rasterizer,
        order,
        coverage,
        centres,
        packer,
        shader,
        ..
    } = worker;
    for index in entries.by_ref() {
        let entry = &queue.entries[index];
        queue.prefetch_draw(simd, frame, index);

        // 2. Occlusion culling: skip the blocks of pixels in which the meshlet is hidden.
        if !entry.is_translucent {
            hierarchical_z.update::<S, SAMPLES>(simd, &rasterizer.depth, centres, coverage);
        }
        let hidden = match hierarchical_z.test(simd, entry, tile) {
            Visibility::Hidden => continue,
            Visibility::HiddenIn(blocks) => Some(blocks),
            Visibility::Visible => None,
        };

        let draw = &frame.draws[entry.draw as usize];
        let job = RasterJob::new(draw, entry.faces, &frame.view, tile, hidden);
        // Data outputs put translucent surfaces among the opaque entries.
        let alpha_mode = if draw.alpha_mode.is_blended() && !entry.is_translucent {
            AlphaMode::Mask(MIN_VISIBLE_OPACITY)
        } else {
            draw.alpha_mode
        };
        let has_centres = SAMPLES > 1
            && centres.is_active
            && alpha_mode == AlphaMode::Opaque
            && draw.is_surface();
        for number in entry.batches() {
            queue.prefetch_batch(simd, frame, index, number);
            let batch = draw.batch(number, &queue.billboard_sets);
            let (start, centres_start) = (coverage.start_batch(), centres.coverage.start_batch());
            let mode = match alpha_mode {
                AlphaMode::Opaque => DepthMode::Write(has_centres.then_some(&mut *centres)),
                AlphaMode::Mask(_) => DepthMode::TestOnly,
                AlphaMode::Blend | AlphaMode::Add => DepthMode::TestAndCheckOrder(order),
            };
            let lanes =
                draw_batch::<S, SAMPLES>(simd, &job, batch.positions(), mode, rasterizer, coverage);
            let has_coverage = coverage.end_batch(start, entry.draw, number as u32, lanes);
            if has_centres {
                centres
                    .coverage
                    .end_batch(centres_start, entry.draw, number as u32, lanes);
            }

            // An alpha-tested fragment may write its depth only after its opacity is known.
            if has_coverage && let AlphaMode::Mask(cutoff) = alpha_mode {
                let input = shade::Input::last_batch(frame, tile, coverage, queue);
                let depth = &mut rasterizer.depth;
                shade::alpha_test::<S, SAMPLES>(simd, input, cutoff, packer, shader, depth);
            }
        }
        // With too many layers to list, the centres are drawn later, on their own.
        centres.is_active &= !centres.coverage.is_full();
        if coverage.is_full() {
            break;
        }
    }
    worker.seen.any_covered |= !worker.coverage.is_empty();
}

/// Stages 1, 3, 4 and 5 for 16 triangles, one in each SIMD lane. Returns the lanes that may have
/// added to `coverage`.
///
/// A textbook clips every triangle, and divides afterwards. Nearly all triangles need no clipping,
/// and the cheapest way to find that out is to divide first and look at the result. So all are
/// divided, and only those with a vertex outside the clip volume go back to the clipper.
fn draw_batch<S: Simd, const SAMPLES: usize>(
    simd: S,
    job: &RasterJob,
    batch: &TriangleBatch,
    mut mode: DepthMode,
    rasterizer: &mut Rasterizer,
    coverage: &mut rasterize::CoverageList,
) -> u16 {
    let setup = &mut rasterizer.setup;
    let needs_clipping = kernel!(simd, {
        // 1. Transform: model space to clip space.
        let clip_space = job.transform.to_clip_space(simd, batch);
        // 4. Perspective divide and viewport transform: clip space to screen space.
        let screen_space = viewport::to_screen_space(clip_space, &job.transform);
        let unclipped = viewport::all_inside(screen_space);
        // 5. Triangle setup: back-face culling, edge functions and the depth plane.
        setup.set_triangles(screen_space, unclipped, batch, job);
        clip::select(
            clip_space,
            !unclipped,
            &job.transform,
            job.tile.bounds_with_margin(),
        )
    });
    let lanes = rasterizer.setup.live | needs_clipping;
    // 5. The coverage test and the depth test.
    rasterizer.rasterize::<S, SAMPLES>(simd, job, &mut mode, coverage);

    if needs_clipping != 0 {
        // 3. Clip. Each triangle becomes a few pieces, which then go through stages 4 and 5.
        clip::clip_batch(
            simd,
            batch,
            needs_clipping,
            &job.transform,
            &mut rasterizer.pieces,
        );
        for start in (0..rasterizer.pieces.len()).step_by(LANES) {
            let (pieces, setup) = (&rasterizer.pieces[start..], &mut rasterizer.setup);
            kernel!(simd, {
                let (clip_space, present) = clip::load_pieces(simd, pieces);
                let screen_space = viewport::to_screen_space(clip_space, &job.transform);
                setup.set_pieces(screen_space, present, pieces, batch, job);
            });
            rasterizer.rasterize::<S, SAMPLES>(simd, job, &mut mode, coverage);
        }
    }
    lanes
}
