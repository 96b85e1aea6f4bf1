//! What happens on a render thread: a [`Shot`] is posed, drawn and brought to the window's size.

use super::quality::Quality;
use crate::stage::{Aim, Stage};
use kawara::explain;
use kawara::math::Rect;
use kawara::pipeline::EmptyReason;
use kawara::scene::View;
use kawara::{Picture, RenderError, Renderer, Settings};
use rayon::prelude::*;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// All that a frame of the viewer depends on. It is cheap to make, and a frame is drawn only when it differs.
#[derive(Clone, Debug)]
pub struct Shot {
    pub stage: Arc<Stage>,
    pub aim: Aim,
    pub time: f64,
    pub settings: Settings,
    /// Whether to draw the view from outside too.
    pub outside: bool,
}

impl PartialEq for Shot {
    fn eq(&self, other: &Self) -> bool {
        let Self {
            stage,
            aim,
            time,
            settings,
            outside,
        } = self;
        Arc::ptr_eq(stage, &other.stage)
            && (aim, time, settings, outside)
                == (&other.aim, &other.time, &other.settings, &other.outside)
    }
}

impl Shot {
    /// A stage of its own that is posed and aimed for this shot.
    pub fn staged(&self) -> Stage {
        let mut stage = Stage::clone(&self.stage);
        self.apply_to(&mut stage);
        stage
    }

    fn apply_to(&self, stage: &mut Stage) {
        stage.settings = self.settings;
        if stage.aim != self.aim {
            stage.scene.overlays.clone_from(&self.stage.scene.overlays);
            stage.aim_at(self.aim);
        }
        if stage.scene.time() != self.time {
            stage.scene.set_time(self.time);
        }
    }
}

/// A finished frame, at the window's size whatever its quality.
pub struct Painting {
    pub shot: Shot,
    pub quality: Quality,
    pub picture: Picture,
    /// The first view's frustum in the scene, if the shot asks for it.
    pub outside: Option<Picture>,
    pub views: Vec<View>,
    pub cost: Duration,
    /// Whether it is this painter's first of its stage, which pays for buffers and caches too.
    pub first: bool,
    pub empty: Option<EmptyReason>,
    pub error: Option<RenderError>,
}

/// A request for a [`Painting`].
pub struct Order {
    pub shot: Shot,
    pub quality: Quality,
    /// An earlier picture to draw over, which spares the system clearing fresh memory.
    pub canvas: Option<Picture>,
}

#[derive(Default)]
pub struct Painter {
    renderer: Renderer,
    /// The stage that was asked for last, and the copy of it that is posed.
    stages: Option<(Arc<Stage>, Stage)>,
    draft: Vec<[u8; 4]>,
}

impl Painter {
    pub fn paint(
        &mut self,
        Order {
            shot,
            quality,
            canvas,
        }: Order,
    ) -> Painting {
        let start = Instant::now();
        let known = self
            .stages
            .take()
            .filter(|(original, _)| Arc::ptr_eq(original, &shot.stage));
        let first = known.is_none();
        let (original, mut stage) =
            known.unwrap_or_else(|| (shot.stage.clone(), Stage::clone(&shot.stage)));
        shot.apply_to(&mut stage);

        let Settings { width, height, .. } = shot.settings;
        let canvas = canvas.filter(|canvas| canvas.dimensions() == (width, height));
        let mut picture = canvas.unwrap_or_else(|| Picture::new(width, height));
        let views = stage.views();
        let drawn = self.draw(&mut stage, &views, quality, &mut picture);
        let outside = views.first().filter(|_| shot.outside).and_then(|view| {
            let size = [width, height].map(|side| (side * 2 / 5).max(1));
            explain::outside_view(&mut self.renderer, &stage.scene, view, &shot.settings, size).ok()
        });
        let cost = start.elapsed();

        let why_empty = match (drawn, views.first()) {
            (Ok(true), Some(view)) => self.renderer.why_empty(&stage.scene, view, &shot.settings),
            (drawn, _) => drawn.map(|_| None),
        };
        if why_empty.is_err() {
            picture
                .as_chunks_mut()
                .0
                .fill(shot.settings.background.to_srgb8());
        }
        self.stages = Some((original, stage));
        let (empty, error) = (why_empty.clone().unwrap_or_default(), why_empty.err());
        Painting {
            shot,
            quality,
            picture,
            outside,
            views,
            cost,
            first,
            empty,
            error,
        }
    }

    /// Returns whether the frame is empty.
    fn draw(
        &mut self,
        stage: &mut Stage,
        views: &[View],
        quality: Quality,
        picture: &mut Picture,
    ) -> Result<bool, RenderError> {
        let whole = stage.settings.picture();
        stage.settings = quality.applied_to(stage.settings);
        if quality.pixel_size() == 1 {
            return Ok(stage.draw(&mut self.renderer, views, picture)?.empty);
        }
        // The scene's overlays are measured in the window's pixels, so they go on after enlarging.
        let overlays = std::mem::take(&mut stage.scene.overlays);
        let small = stage.settings.picture();
        self.draft.resize(small.area(), [0; 4]);
        let stats = self.renderer.render_into(
            &stage.scene,
            &stage.views(),
            &stage.settings,
            &mut self.draft,
        );
        stage.scene.overlays = overlays;

        let pixels = picture.as_chunks_mut().0;
        enlarge(
            &self.draft,
            small,
            quality.pixel_size() as usize,
            pixels,
            whole,
        );
        kawara::overlay::draw(&stage.scene, views, whole, whole, pixels);
        Ok(stats?.empty)
    }
}

/// Turns each pixel into a square of `side` pixels.
fn enlarge(small: &[[u8; 4]], from: Rect, side: usize, large: &mut [[u8; 4]], to: Rect) {
    let width = to.width as usize;
    large
        .par_chunks_mut(width * side)
        .zip(small.par_chunks(from.width as usize))
        .for_each(|(rows, source)| {
            let (first, others) = rows.split_at_mut(width);
            first
                .chunks_mut(side)
                .zip(source)
                .for_each(|(run, &pixel)| run.fill(pixel));
            others
                .chunks_mut(width)
                .for_each(|row| row.copy_from_slice(first));
        });
}
