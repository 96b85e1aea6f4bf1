//! The work of a render thread: pose the scene for a [`FrameState`], draw it, and upscale it to the window's size.

use super::quality::Quality;
use crate::cli::prepared::{PreparedScene, Viewpoint};
use crate::explain;
use crate::math::Rect;
use crate::pipeline::EmptyReason;
use crate::scene::View;
use crate::{Picture, RenderError, Renderer, Settings};
use rayon::prelude::*;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Everything that a frame depends on. It is cheap to build, and a frame is drawn only when it changes.
#[derive(Clone, Debug)]
pub struct FrameState {
    pub prepared: Arc<PreparedScene>,
    pub viewpoint: Viewpoint,
    pub time: f64,
    pub settings: Settings,
    pub show_outside_view: bool,
}

impl PartialEq for FrameState {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.prepared, &other.prepared)
            && self.viewpoint == other.viewpoint
            && self.time == other.time
            && self.settings == other.settings
            && self.show_outside_view == other.show_outside_view
    }
}

impl FrameState {
    /// A copy of the prepared scene, with this state's time, camera and settings.
    pub fn posed(&self) -> PreparedScene {
        let mut posed = PreparedScene::clone(&self.prepared);
        self.apply_to(&mut posed);
        posed
    }

    fn apply_to(&self, posed: &mut PreparedScene) {
        posed.settings = self.settings;
        if posed.viewpoint != self.viewpoint {
            posed
                .scene
                .overlays
                .clone_from(&self.prepared.scene.overlays);
            posed.set_viewpoint(self.viewpoint);
        }
        if posed.scene.time() != self.time {
            posed.scene.set_time(self.time);
        }
    }
}

/// A finished frame. It has the window's size at every quality.
pub struct Frame {
    pub state: FrameState,
    pub quality: Quality,
    pub picture: Picture,
    /// The first view's frustum in the scene, if the state asks for it.
    pub outside_view: Option<Picture>,
    pub views: Vec<View>,
    pub duration: Duration,
    /// Whether it is this renderer's first frame of the scene, whose duration includes allocating buffers and caches.
    pub is_first: bool,
    pub empty: Option<EmptyReason>,
    pub error: Option<RenderError>,
}

pub struct FrameRequest {
    pub state: FrameState,
    pub quality: Quality,
    /// An earlier picture to reuse, which avoids allocating and zeroing a new one.
    pub buffer: Option<Picture>,
}

#[derive(Default)]
pub struct FrameRenderer {
    renderer: Renderer,
    /// The prepared scene of the last request, and its posed copy.
    cache: Option<(Arc<PreparedScene>, PreparedScene)>,
    low_resolution: Vec<[u8; 4]>,
}

impl FrameRenderer {
    pub fn render(
        &mut self,
        FrameRequest {
            state,
            quality,
            buffer,
        }: FrameRequest,
    ) -> Frame {
        let start = Instant::now();
        let cached = self
            .cache
            .take()
            .filter(|(prepared, _)| Arc::ptr_eq(prepared, &state.prepared));
        let is_first = cached.is_none();
        let mut posed =
            cached.map_or_else(|| PreparedScene::clone(&state.prepared), |(_, posed)| posed);
        state.apply_to(&mut posed);

        let Settings { width, height, .. } = state.settings;
        let buffer = buffer.filter(|buffer| buffer.dimensions() == (width, height));
        let mut picture = buffer.unwrap_or_else(|| Picture::new(width, height));
        let views = posed.views();
        let is_empty = self.draw(&mut posed, &views, quality, &mut picture);
        let mut outside_view = None;
        if state.show_outside_view
            && let Some(view) = views.first()
        {
            let size = [width, height].map(|side| (side * 2 / 5).max(1));
            outside_view = explain::outside_view(
                &mut self.renderer,
                &posed.scene,
                view,
                &state.settings,
                size,
            )
            .ok();
        }
        let duration = start.elapsed();

        let diagnosis = match (is_empty, views.first()) {
            (Ok(true), Some(view)) => self.renderer.why_empty(&posed.scene, view, &state.settings),
            (Ok(_), _) => Ok(None),
            (Err(error), _) => Err(error),
        };
        if diagnosis.is_err() {
            picture
                .as_chunks_mut()
                .0
                .fill(state.settings.background.to_srgb8());
        }
        self.cache = Some((state.prepared.clone(), posed));
        Frame {
            state,
            quality,
            picture,
            outside_view,
            views,
            duration,
            is_first,
            empty: diagnosis.clone().unwrap_or_default(),
            error: diagnosis.err(),
        }
    }

    /// Returns whether the frame is empty.
    fn draw(
        &mut self,
        posed: &mut PreparedScene,
        views: &[View],
        quality: Quality,
        picture: &mut Picture,
    ) -> Result<bool, RenderError> {
        let window = posed.settings.picture();
        posed.settings = quality.applied_to(posed.settings);
        if quality.pixel_size() == 1 {
            return Ok(posed.draw(&mut self.renderer, views, picture)?.empty);
        }
        // The scene's overlays are measured in the window's pixels, so they are drawn after upscaling.
        let overlays = std::mem::take(&mut posed.scene.overlays);
        let small = posed.settings.picture();
        self.low_resolution.resize(small.area(), [0; 4]);
        let stats = self.renderer.render_into(
            &posed.scene,
            &posed.views(),
            &posed.settings,
            &mut self.low_resolution,
        );
        posed.scene.overlays = overlays;

        let pixels = picture.as_chunks_mut().0;
        upscale(
            &self.low_resolution,
            small,
            quality.pixel_size() as usize,
            pixels,
            window,
        );
        crate::overlay::draw(&posed.scene, views, window, window, pixels);
        Ok(stats?.empty)
    }
}

/// Nearest-neighbour upscaling: each pixel becomes a square that is `factor` pixels wide.
fn upscale(
    small: &[[u8; 4]],
    small_size: Rect,
    factor: usize,
    large: &mut [[u8; 4]],
    large_size: Rect,
) {
    let width = large_size.width as usize;
    let source_rows = small.par_chunks(small_size.width as usize);
    large
        .par_chunks_mut(width * factor)
        .zip(source_rows)
        .for_each(|(rows, source)| {
            let (first, others) = rows.split_at_mut(width);
            for (run, &pixel) in first.chunks_mut(factor).zip(source) {
                run.fill(pixel);
            }
            for row in others.chunks_mut(width) {
                row.copy_from_slice(first);
            }
        });
}
