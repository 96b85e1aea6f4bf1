//! Traces a pixel. It is drawn alone, as a tile of its own, and the worker's buffers are then read.

use super::fragment::Probe;
use super::{BlendStep, Fate, PixelTrace, SampleTrace};
use crate::lanes::{Lanes, Simd};
use crate::math::Rect;
use crate::pipeline::blend::{Rgbas, trace_reflection};
use crate::pipeline::frame::{
    Background, Frame, Framebuffer, Pass, Progress, Target, Timer, Worker,
};
use crate::pipeline::rasterize::DepthPlane;
use crate::pipeline::resolve::{encode_colour, resolve_block};
use crate::pipeline::transform::Objects;
use crate::pipeline::viewport::SUBPIXELS;
use crate::pipeline::{
    Break, Cull, Outputs, RenderError, Renderer, Samples, Settings, ShadingMode, prepare_frame,
    render_tile,
};
use crate::scene::{Camera, Scene, View};
use fearless_simd::dispatch;
use std::cmp::Ordering;
use std::collections::BTreeMap;

impl Renderer {
    /// Everything that happens at one pixel when `views` are drawn.
    ///
    /// In a debug shading mode the history is that of the lit picture, and only `rgba` shows the mode.
    ///
    /// # Errors
    /// As for [`render`](Self::render).
    pub fn trace_pixel(
        &mut self,
        scene: &Scene,
        views: &[View],
        settings: &Settings,
        pixel: [u32; 2],
    ) -> Result<PixelTrace, RenderError> {
        let [x, y] = pixel;
        let mut settings = Settings {
            region: Some(Rect {
                x,
                y,
                width: 1,
                height: 1,
            }),
            ..*settings
        };
        let mut rgba = [[0; 4]];
        self.render_into(scene, views, &settings, &mut rgba)?;
        if !settings.shading.shows_materials() {
            settings.shading = ShadingMode::Lit;
        }
        let mut trace = PixelTrace {
            pixel,
            view: views.iter().rposition(|view| view.viewport.contains(x, y)),
            fragments: Vec::new(),
            samples: Vec::new(),
            resolved: settings.background.premultiplied(),
            encoded: settings.background.to_srgb8(),
            rgba: rgba[0],
        };
        let Some(view) = trace.view.map(|index| &views[index]) else {
            return Ok(trace);
        };

        // A second frame finds the triangles that the real one drops. It has no back-face culling,
        // no near or far plane, and the usual fill rule.
        let open_settings = Settings {
            cull: Cull::None,
            shadows: false,
            shading: ShadingMode::Unlit,
            broken: settings
                .broken
                .iter()
                .filter(|&part| part != Break::FillRule)
                .collect(),
            ..settings
        };
        let near = view.camera.near.filter(|&near| near < 0.0);
        let open_view = View {
            camera: Camera {
                near,
                far: None,
                ..view.camera
            },
            ..*view
        };

        let objects = Objects::new(scene, &settings, 1, &mut Timer::default())?;
        let prepare = |view, settings| {
            let mut progress = Progress::new(settings);
            prepare_frame(
                &objects,
                view,
                settings,
                Pass::SRGB,
                &self.buffers,
                &mut progress,
            )
        };
        if let Some(real) = prepare(view, &settings)?
            && let Some(open) = prepare(&open_view, &open_settings)?
        {
            dispatch!(real.view.level, simd => match settings.samples {
                Samples::One => fill_in::<_, 1>(simd, &real, &open, &mut trace),
                Samples::Four => fill_in::<_, 4>(simd, &real, &open, &mut trace),
                Samples::Eight => fill_in::<_, 8>(simd, &real, &open, &mut trace),
            })?;
        }
        Ok(trace)
    }
}

/// Fills in the fragments and the samples of `trace`.
fn fill_in<S: Simd, const SAMPLES: usize>(
    simd: S,
    real: &Frame,
    open: &Frame,
    trace: &mut PixelTrace,
) -> Result<(), RenderError> {
    let tile = real.view.tiles.tile(0);
    let mut worker = Worker::default();
    let mut pixels = [[0f32; 4]];
    let outputs = Outputs {
        linear: Some(&mut pixels),
        ..Outputs::default()
    };
    let framebuffer = Framebuffer::new(outputs, real.view.tiles.area);
    let background = Background::new(real.view.settings, simd.level());
    let target = Target::new(framebuffer, &real.view.tiles, background);
    render_tile::<S, SAMPLES>(simd, &mut worker, real, &tile, &target)?;
    let background = worker
        .shader
        .skybox
        .first_colour()
        .unwrap_or(real.view.background());

    trace.resolved =
        resolve_block::<S, SAMPLES>(simd, &worker.colour_buffer, 0).map_or(background, first_lane);
    trace.encoded = encode_colour(simd.level(), trace.resolved, real.objects.space);

    let centre = trace.centre();
    let positions: [_; SAMPLES] = std::array::from_fn(|sample| {
        let offset = Samples::from_count(SAMPLES).positions()[sample];
        [0, 1].map(|axis| centre[axis] + i64::from(offset[axis] * SUBPIXELS / 16))
    });
    let probe = Probe {
        simd,
        real,
        open,
        tile,
        centre,
        positions,
        worker: Worker::default(),
    };
    let mut fragments = probe.all_fragments();
    fragments.sort_by(|(_, a), (_, b)| a.view_z.total_cmp(&b.view_z));
    let index_of_id: BTreeMap<u32, usize> = fragments.iter().map(|&(id, _)| id).zip(0..).collect();
    trace.fragments = fragments
        .into_iter()
        .map(|(_, fragment)| fragment)
        .collect();

    let has_depth_test = !real.view.settings.broken.has(Break::DepthTest);
    for (sample, subpixel) in positions.into_iter().enumerate() {
        let winning_id = worker.rasterizer.depth.blocks::<SAMPLES>()[0][sample].id.0[0];
        let winner = index_of_id.get(&winning_id).copied();
        let splat = |colour: [f32; 4]| Rgbas::load(simd, &colour.map(Lanes::splat));
        let mut start = background;
        let mut reflection = None;
        if let Some(winner) = winner.map(|winner| &trace.fragments[winner]) {
            start = winner.colour;
            let traced =
                trace_reflection::<S, SAMPLES>(real, &tile, sample, winner.triangle, splat(start))?;
            if let Some([reflected, sum]) = traced {
                reflection = Some(first_lane(reflected));
                start = first_lane(sum);
            }
        }

        let mut result = start;
        let mut blends = Vec::new();
        for id in blend_order::<S, SAMPLES>(simd, &worker, real, sample) {
            if let Some(&fragment) = index_of_id.get(&id) {
                result = first_lane(splat(trace.fragments[fragment].colour).over(splat(result)));
                blends.push(BlendStep { fragment, result });
                trace.fragments[fragment].fates[sample] = Fate::Blended;
            }
        }
        for (index, fragment) in trace.fragments.iter_mut().enumerate() {
            if fragment.fates[sample] == Fate::Won && winner != Some(index) {
                fragment.fates[sample] = match winner {
                    Some(to) if has_depth_test => Fate::LostDepthTest { to },
                    Some(by) => Fate::Overwritten { by },
                    None => Fate::Culled,
                };
            }
        }
        let colour = first_lane(worker.colour_buffer.sample(simd, 0, sample));
        trace.samples.push(SampleTrace {
            subpixel,
            winner,
            reflection,
            start,
            blends,
            colour,
        });
    }
    Ok(())
}

/// The ids of the translucent triangles at one sample, in the order that they were blended.
fn blend_order<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &Worker,
    frame: &Frame,
    sample: usize,
) -> Vec<u32> {
    if worker.queue.translucent().is_empty() {
        return Vec::new();
    }
    let list = &worker.coverage;
    let mut layers = Vec::new();
    for (index, &coverage) in list.entries().iter().enumerate() {
        if list.samples::<SAMPLES>(index, coverage)[sample] != 0 {
            layers.push(list.plane(coverage));
        }
    }
    if worker.order.out_of_order[0] && !frame.view.settings.broken.affects_blend_order() {
        let key = |plane: &DepthPlane| {
            (
                depth_at_sample::<S, SAMPLES>(simd, plane, sample),
                std::cmp::Reverse(plane.id),
            )
        };
        layers.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(Ordering::Equal));
    }
    layers.into_iter().map(|plane| plane.id).collect()
}

/// The depth-buffer value at one sample of the traced pixel.
pub(super) fn depth_at_sample<S: Simd, const SAMPLES: usize>(
    simd: S,
    plane: &DepthPlane,
    sample: usize,
) -> f32 {
    plane.at_sample::<S, SAMPLES>(plane.at_pixels(simd, 0), sample)[0]
}

fn first_lane<S: Simd>(colours: Rgbas<S>) -> [f32; 4] {
    colours.0.map(|channel| channel[0])
}
