//! A small, quick look at what one view shows.

use super::address::Element;
use crate::math::{DVec2, Rect};
use crate::pipeline::{Hit, RenderError, Renderer, Samples, Settings};
use crate::scene::{Scene, View};

/// The nearest surface at each of a grid of points over a view.
pub(super) struct Glance {
    hits: Vec<Option<Hit>>,
    grid: Rect,
    viewport: Rect,
}

/// The view alone in a picture of its own, with one sample and no side above `longest`.
pub(super) fn reduced(view: &View, settings: &Settings, longest: u32) -> (View, Settings) {
    let Rect { width, height, .. } = view.viewport;
    let step = width.max(height).div_ceil(longest).max(1);
    let [width, height] = [width, height].map(|side| side.div_ceil(step));
    let settings = Settings {
        width,
        height,
        region: None,
        samples: Samples::One,
        ..*settings
    };
    (
        View {
            viewport: settings.picture(),
            ..*view
        },
        settings,
    )
}

impl Glance {
    /// The grid is the view's own pixels, unless a side is longer than `longest`.
    pub fn at(
        renderer: &mut Renderer,
        scene: &Scene,
        view: &View,
        settings: &Settings,
        longest: u32,
    ) -> Result<Self, RenderError> {
        let (small, settings) = reduced(view, settings, longest);
        let mut hits = vec![None; small.viewport.area()];
        renderer.render_hits(scene, &[small], &settings, &mut hits)?;
        Ok(Self {
            hits,
            grid: small.viewport,
            viewport: view.viewport,
        })
    }

    pub fn points(&self) -> usize {
        self.hits.len()
    }

    /// Each point that shows something: its pixel of the whole picture, and what is there.
    pub fn hits(&self) -> impl Iterator<Item = ([u32; 2], &Hit)> {
        self.hits.iter().zip(0..).filter_map(|(hit, index)| {
            let centre = DVec2::new(
                (index % self.grid.width).into(),
                (index / self.grid.width).into(),
            ) + 0.5;
            let screen = self
                .viewport
                .screen_from_ndc(self.grid.ndc_from_screen(centre));
            Some(([screen.x as u32, screen.y as u32], hit.as_ref()?))
        })
    }

    /// The geometric mean of the depths, which changes smoothly and which a far sky hardly moves.
    pub fn usual_depth(&self) -> Option<f64> {
        let depths = self
            .hits
            .iter()
            .flatten()
            .map(|hit| f64::from(hit.depth))
            .filter(|&depth| depth > 0.0);
        let (sum, count) = depths.fold((0.0, 0.0), |(sum, count), depth| {
            (sum + libm::log(depth), count + 1.0)
        });
        (count > 0.0).then(|| libm::exp(sum / count))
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
