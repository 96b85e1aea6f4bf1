//! The visible surface at each point of a grid over a view. It is a cheap way to find out what the view shows.

use super::address::Element;
use crate::math::{DVec2, Rect};
use crate::pipeline::{Hit, RenderError, Renderer, Samples, Settings};
use crate::scene::{Scene, View};

/// The default limit on the width and height of a picture that is drawn only to be analysed.
pub(super) const MAX_ANALYSIS_SIDE: u32 = 1280;

pub(super) struct HitGrid {
    hits: Vec<Option<Hit>>,
    grid: Rect,
    viewport: Rect,
}

/// The view in a picture of its own, with one sample per pixel and no side longer than `max_side`.
pub(super) fn downscaled(view: &View, settings: &Settings, max_side: u32) -> (View, Settings) {
    let Rect { width, height, .. } = view.viewport;
    let step = width.max(height).div_ceil(max_side).max(1);
    let settings = Settings {
        width: width.div_ceil(step),
        height: height.div_ceil(step),
        region: None,
        samples: Samples::One,
        ..*settings
    };
    let view = View {
        viewport: settings.picture(),
        ..*view
    };
    (view, settings)
}

impl HitGrid {
    /// The grid has a point for each pixel of the view, unless a side is longer than `max_side`.
    pub fn render(
        renderer: &mut Renderer,
        scene: &Scene,
        view: &View,
        settings: &Settings,
        max_side: u32,
    ) -> Result<Self, RenderError> {
        let (small, settings) = downscaled(view, settings, max_side);
        let mut hits = vec![None; small.viewport.area()];
        renderer.render_hits(scene, &[small], &settings, &mut hits)?;
        Ok(Self {
            hits,
            grid: small.viewport,
            viewport: view.viewport,
        })
    }

    pub fn point_count(&self) -> usize {
        self.hits.len()
    }

    /// For each point that shows a surface: its pixel in the full-size picture, and the surface.
    pub fn hits(&self) -> impl Iterator<Item = ([u32; 2], &Hit)> {
        self.hits.iter().zip(0..).filter_map(|(hit, index)| {
            let column = index % self.grid.width;
            let row = index / self.grid.width;
            let ndc = self
                .grid
                .ndc_from_screen(DVec2::new(column.into(), row.into()) + 0.5);
            let screen = self.viewport.screen_from_ndc(ndc);
            Some(([screen.x as u32, screen.y as u32], hit.as_ref()?))
        })
    }

    /// The geometric mean of the depths. Unlike the arithmetic mean, it is little affected by a distant sky.
    pub fn mean_depth(&self) -> Option<f64> {
        let mut log_sum = 0.0;
        let mut count = 0.0;
        for hit in self.hits.iter().flatten() {
            if hit.depth > 0.0 {
                log_sum += libm::log(hit.depth.into());
                count += 1.0;
            }
        }
        (count > 0.0).then(|| libm::exp(log_sum / count))
    }
}

impl From<&Hit> for Element {
    fn from(hit: &Hit) -> Self {
        Self {
            node: hit.node,
            part: hit.part,
            index: hit.primitive,
        }
    }
}
