//! One view: its camera, and the pixels that it draws.

use super::error::check_camera;
use super::tiles::TileGrid;
use super::{Break, Look, RenderError, Samples, Settings};
use crate::colour::Colour;
use crate::math::{Projection, Rect, Transform, Vec2};
use crate::scene::{Camera, View};
use fearless_simd::Level;
use rayon::prelude::*;

/// What a view is drawn for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pass {
    /// Colour. Each fragment is clamped to `ceiling`, so that a highlight does not spoil a smooth edge.
    Colour { ceiling: f32 },
    /// The nearest surface at each pixel's centre.
    Hits,
    /// Depth, as a light sees it.
    Shadow,
}

impl Pass {
    pub const fn has_colour(self) -> bool {
        matches!(self, Self::Colour { .. })
    }
}

/// The camera, and the pixels that it draws.
///
/// Screen positions inside the pipeline are measured from the viewport's centre, with y down.
pub(super) struct Screen<'a> {
    pub settings: &'a Settings,
    pub pass: Pass,
    pub level: Level,
    pub samples: Samples,
    pub camera: Camera,
    pub view_from_world: Transform,
    pub projection: Projection,
    /// The view-space z of the farthest thing, if the look or the far plane needs it.
    pub deepest: f32,
    pub viewport: Rect,
    /// The viewport transform. Its y is negative.
    pub pixels_per_ndc: Vec2,
    pub tiles: TileGrid,
}

impl<'a> Screen<'a> {
    /// `None` if the view has no pixel among those that are drawn.
    pub fn new(
        view: &View,
        settings: &'a Settings,
        pass: Pass,
    ) -> Result<Option<Self>, RenderError> {
        let View { camera, viewport } = *view;
        if viewport.width.max(viewport.height) > Settings::MAX_SIDE {
            return Err(RenderError::Size {
                width: viewport.width,
                height: viewport.height,
            });
        }
        let Some(area) = viewport.intersection(settings.drawn()) else {
            return Ok(None);
        };
        let projection = camera.projection(viewport);
        check_camera(&camera, &projection)?;
        let samples = if pass.has_colour() && !settings.look.counts_triangles() {
            settings.samples
        } else {
            Samples::One
        };
        Ok(Some(Self {
            settings,
            pass,
            level: settings.level()?,
            samples,
            camera,
            view_from_world: camera.view_from_world(),
            projection,
            deepest: f32::MAX,
            viewport,
            pixels_per_ndc: viewport.pixels_per_ndc().as_vec2(),
            tiles: if settings.look == Look::Tiles {
                TileGrid::fixed(area, viewport)
            } else {
                TileGrid::new(area, viewport, samples)
            },
        }))
    }

    /// What a tile starts from: the background with premultiplied alpha.
    pub fn background(&self) -> [f32; 4] {
        let colour = self.settings.background;
        let in_srgb =
            || Colour::from(colour.rgb().map(crate::colour::srgb_from_linear)).with_alpha(colour.a);
        premultiplied(if self.ignores_linear_light() {
            in_srgb()
        } else {
            colour
        })
    }

    #[inline]
    pub fn ignores_linear_light(&self) -> bool {
        self.settings.broken.has(Break::LinearLight) && self.settings.look.shows_materials()
    }

    /// Puts the near and far planes that the camera leaves open just outside all that is in front of it.
    pub fn fit_depth_range(&mut self, depth_ranges: impl ParallelIterator<Item = [f32; 2]>) {
        let perspective = self.projection.perspective;
        let range = |range: [f32; 2]| match range {
            [least, most] if !(most >= 0.0 && most.is_finite()) || least.is_nan() => None,
            [least, most] if least > 0.0 => Some([least * 0.99, most * 1.01]),
            // It reaches behind the eye. Depth is a float, so a close near plane costs no precision.
            [_, most] if perspective => Some([(most * 1e-5).min(1e-3), most * 1.01]),
            [_, most] => Some([0.0, most * 1.01]),
        };
        let union = |a: [f32; 2], b: [f32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        if self
            .camera
            .near
            .is_none_or(|near| perspective && near == 0.0)
            || self.camera.far.is_none()
            || self.settings.look == Look::Depth
        {
            let ranges = depth_ranges.filter_map(range);
            let [near, far] = ranges
                .reduce_with(union)
                .unwrap_or([0.1, 100.0])
                .map(f64::from);
            self.projection.near = self
                .camera
                .near
                .filter(|&near| !perspective || near > 0.0)
                .unwrap_or(near);
            self.projection.far = self.camera.far.unwrap_or(far);
            self.deepest = far as f32;
        }
        if perspective {
            self.projection.near = self.projection.near.max(1e-20);
        }
    }
}

pub(super) fn premultiplied(colour: Colour) -> [f32; 4] {
    let [r, g, b, a] = colour.to_array().map(|value| {
        if value > 0.0 {
            value.min(f32::MAX)
        } else {
            0.0
        }
    });
    let a = a.min(1.0);
    [r * a, g * a, b * a, a]
}
