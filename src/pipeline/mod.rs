//! The pipeline: from a scene and a camera to pixels.
//!
//! The first stages work on whole objects and clusters of triangles, and end with a list of clusters
//! for each tile of the screen. The rest runs tile by tile, on all threads, with everything in cache.
//! `draw_view`, `prepare_frame` and `draw_tile` in this module's source are the list of stages.
//!
//! Some words: a *draw* is one mesh in one place, or one node's particles. A *batch* is 16 of its triangles, a *cluster*
//! up to 8 batches that lie together, and a *group* 16 clusters. A *block* is 4x4 pixels. A *stamp* is one triangle's
//! samples in one block, and a *visit* is one batch's stamps. A *strip* is up to 256 fragments. *Nearness* is stored
//! depth: greater is nearer.
//!
//! Unless a [`Break`] spoils alpha order, no pixel depends on the order of drawing, and none ever on the tiles or
//! the threads: ties in depth are settled by each triangle's number, and blending follows depth at each sample.

mod breaks;
mod counts;
mod diagnose;
pub(crate) mod error;
mod fragment;
mod frame;
mod geometry;
mod lighting;
mod merge;
mod output;
mod raster;
pub(crate) mod renderer;
mod report;
mod screen;
pub(crate) mod settings;
mod shadows;
mod threads;
mod tiles;
pub mod trace;
mod worker;

pub use breaks::{Break, Breaks};
pub use error::CameraError;
pub use report::{EmptyReason, FrameStats, Hit};
pub use settings::{Cull, LightChoice, Look, SimdLevel};

// Users find these at the crate's root.
pub(crate) use error::RenderError;
pub(crate) use renderer::{Picture, Renderer};
pub(crate) use settings::{Samples, Settings};

use crate::lanes::Simd;
use crate::scene::View;
use fearless_simd::dispatch;
use frame::Frame;
use geometry::{Bins, Objects, depth_ranges};
use lighting::Lighting;
use output::Output;
use report::{Stage, Tally};
use screen::{Pass, Screen};
use shadows::ShadowMap;
use threads::{Buffers, Target};
use tiles::Tile;
use worker::Worker;

/// Draws one view into `target`.
fn draw_view<P: Output>(
    objects: &Objects,
    view: &View,
    settings: &Settings,
    buffers: &mut Buffers,
    target: Target<P>,
    tally: &mut Tally,
) -> Result<(), RenderError> {
    if let Some(frame) = prepare_frame(objects, view, settings, P::PASS, buffers, tally)? {
        threads::for_each_tile(
            &frame,
            buffers,
            target,
            tally,
            |worker, bins, tile, pixels| {
                // With the number of samples a constant, the loops over them can unroll.
                dispatch!(frame.screen.level, simd => match frame.screen.samples {
                    Samples::Four if P::PASS.has_colour() => draw_tile::<_, 4, P>(simd, worker, &frame, bins, tile, pixels),
                    Samples::Eight if P::PASS.has_colour() => draw_tile::<_, 8, P>(simd, worker, &frame, bins, tile, pixels),
                    _ => draw_tile::<_, 1, P>(simd, worker, &frame, bins, tile, pixels),
                });
            },
        );
        buffers
            .shadow_texels
            .extend(frame.lighting.shadows.into_iter().map(|map| map.texels));
    }
    Ok(())
}

/// The stages that see the whole view. `None` if none of its pixels is drawn.
fn prepare_frame<'a>(
    objects: &Objects<'a>,
    view: &View,
    settings: &'a Settings,
    pass: Pass,
    buffers: &mut Buffers,
    tally: &mut Tally,
) -> Result<Option<Frame<'a>>, RenderError> {
    let Some(mut screen) = Screen::new(view, settings, pass)? else {
        return Ok(None);
    };

    // 1. Model to view space: one 4x3 matrix for each object, and a square for each particle.
    let draws = geometry::place(objects, &screen);
    screen.fit_depth_range(depth_ranges(&draws));
    tally.lap(Stage::Place);

    // 2. Lights to view space. A shadow map is another view, drawn by this same function.
    let mut lighting = Lighting::new(objects, &screen);
    for &lamp in &lighting.casters {
        if let Some(mut map) = ShadowMap::aimed(
            lighting.lamps[lamp].source,
            lighting.casters.len(),
            &draws,
            &screen,
        ) {
            draw_shadow_map(&mut map, objects, settings, buffers)?;
            lighting.lamps[lamp].shadow = Some(lighting.shadows.len());
            lighting.shadows.push(map);
        }
    }
    tally.lap(Stage::Shadows);

    // 3. Drop the clusters that are out of view or face away, and list the rest by tile.
    buffers.bins.fill(&draws, &screen);
    tally.lap(Stage::Cull);
    Ok(Some(Frame {
        screen,
        draws,
        lighting,
    }))
}

/// The stages that see one tile. They run on all threads at once.
fn draw_tile<S: Simd, const SAMPLES: usize, P: Output>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    bins: &Bins,
    tile: &Tile,
    pixels: &mut [P],
) {
    // 4. Sort: opaque clusters near to far; alpha objects and particles far to near.
    worker.queue.sort(bins, tile, &frame.screen);
    if P::PASS.has_colour() && frame.screen.settings.look.counts_triangles() {
        worker.paint_counts(simd, frame, tile);
        return P::read_out::<S, SAMPLES>(simd, worker, frame, tile, pixels);
    }

    // 5. Project, clip, divide and rasterize the opaque triangles, keeping only depth and id.
    worker.find_visible::<S, SAMPLES>(simd, frame, tile);
    worker.tally.lap(Stage::Rasterize);

    if P::PASS.has_colour() {
        // 6. Interpolate, texture and light what is left: each visible pixel once.
        // With nothing to resolve or to blend, that is the pixel's last colour, and is encoded at once.
        let is_last = SAMPLES == 1
            && worker.queue.blended().is_empty()
            && !frame.screen.ignores_linear_light();
        let encoded = P::as_srgb(pixels).filter(|_| is_last);
        let is_done = encoded.is_some();
        worker.shade_visible::<S, SAMPLES>(simd, frame, tile, encoded);
        worker.tally.lap(Stage::Shade);
        if is_done {
            return;
        }

        // 7. Rasterize, shade and blend the alpha objects and particles.
        worker.blend_translucent::<S, SAMPLES>(simd, frame, tile);
        worker.tally.lap(Stage::Blend);
    }

    // 8. Resolve the samples, and encode the pixels.
    P::read_out::<S, SAMPLES>(simd, worker, frame, tile, pixels);
}

fn draw_shadow_map(
    map: &mut ShadowMap,
    objects: &Objects,
    settings: &Settings,
    buffers: &mut Buffers,
) -> Result<(), RenderError> {
    let rect = map.view.viewport;
    let settings = Settings {
        cull: Cull::None,
        simd: settings.simd,
        ..Settings::new(rect.width, rect.height)
    };
    map.texels = buffers.shadow_texels.pop().unwrap_or_default();
    map.texels.resize(rect.area(), 0.0);
    draw_view(
        objects,
        &map.view,
        &settings,
        buffers,
        Target {
            pixels: &mut map.texels,
            rect,
        },
        &mut Tally::default(),
    )
}
