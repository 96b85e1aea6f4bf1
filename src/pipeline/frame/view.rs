//! The state of one view: its matrices, its viewport and its tiles.

use super::TileGrid;

use crate::math::{Projection, Rect, Transform, Vec2};
use crate::pipeline::api::error::check_camera;
use crate::pipeline::transform::{Draw, union_of_ranges};
use crate::pipeline::{RenderError, Samples, Settings, ShadingMode};
use crate::scene::{Camera, View};
use fearless_simd::Level;
use rayon::prelude::*;

/// What a view is drawn for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::pipeline) enum Pass {
    /// Colour. Each fragment is clamped to `max`, so that a bright highlight does not defeat
    /// antialiasing when the samples are averaged.
    Colour { max: f32 },
    /// Only the nearest surface at the centre of each pixel.
    Data,
    /// Depth, as a light sees it.
    Shadow,
}

impl Pass {
    /// Colour for an 8-bit picture.
    pub const SRGB: Self = Self::Colour { max: 1.0 };
    pub const LINEAR: Self = Self::Colour { max: 1e30 };

    pub const fn has_colour(self) -> bool {
        matches!(self, Self::Colour { .. })
    }
}

#[derive(Clone, Copy)]
pub(in crate::pipeline) struct ViewState<'a> {
    pub settings: &'a Settings,
    pub pass: Pass,
    /// The instruction set.
    pub level: Level,
    pub samples: Samples,
    pub camera: Camera,
    /// The view matrix.
    pub view_from_world: Transform,
    pub projection: Projection,
    /// The view-space z of the farthest object, if the far plane or the shading mode needs it.
    pub max_z: f32,
    /// For the view in a mirror: (a, b, c, d), where only `a * x + b * y + c * z + d >= 0` in clip
    /// space is drawn.
    pub clip_plane: Option<[f32; 4]>,
    /// False in a mirror that shows only objects.
    pub has_background: bool,
    pub viewport: Rect,
    /// The scale of the viewport transform. Its y is negative.
    pub pixels_per_ndc: Vec2,
    pub tiles: TileGrid,
}

impl<'a> ViewState<'a> {
    /// `None` if the viewport has no pixel among those that are drawn. `threads` is the number that
    /// are expected to share its tiles.
    pub fn new(
        view: &View,
        settings: &'a Settings,
        pass: Pass,
        threads: usize,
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
        let uses_msaa = pass.has_colour() && !settings.shading.counts_triangles();
        let samples = if uses_msaa {
            settings.samples
        } else {
            Samples::One
        };
        let tiles = if settings.shading == ShadingMode::Tiles {
            TileGrid::fixed(area, viewport)
        } else {
            TileGrid::new(area, viewport, samples, threads)
        };
        Ok(Some(Self {
            settings,
            pass,
            level: settings.level()?,
            samples,
            camera,
            view_from_world: camera.view_from_world(),
            projection,
            max_z: f32::MAX,
            clip_plane: None,
            has_background: true,
            viewport,
            pixels_per_ndc: viewport.pixels_per_ndc().as_vec2(),
            tiles,
        }))
    }

    /// Whether the lights affect the result.
    #[inline]
    pub fn is_lit(&self) -> bool {
        self.pass.has_colour() && self.settings.shading == ShadingMode::Lit
    }

    /// The value that fragments are clamped to.
    #[inline]
    pub fn max_colour(&self) -> f32 {
        if let Pass::Colour { max } = self.pass {
            max
        } else {
            1.0
        }
    }

    /// The clear colour, with premultiplied alpha.
    pub fn background(&self) -> [f32; 4] {
        if !self.has_background {
            return [0.0; 4];
        }
        self.settings.clear_colour()
    }

    /// Where the camera gives no near or far plane, puts it just outside all that is in front of it.
    pub fn fit_depth_range(&mut self, draws: &[Draw]) {
        let perspective = self.projection.perspective;
        let near = self.camera.near.filter(|&near| !perspective || near > 0.0);
        let far = self.camera.far;
        let planes_around = |[min, max]: [f32; 2]| {
            if !(max >= 0.0 && max.is_finite()) || min.is_nan() {
                return None;
            }
            let near = if min > 0.0 {
                min * 0.99
            } else if perspective {
                // The object reaches behind the eye. With reversed Z in floating point, a close near
                // plane costs no precision.
                (max * 1e-5).min(1e-3)
            } else {
                0.0
            };
            Some([near, max * 1.01])
        };
        if near.is_none() || far.is_none() || self.settings.shading == ShadingMode::Depth {
            let ranges = draws.par_iter().with_min_len(1024).map(Draw::z_range);
            let fitted = ranges
                .filter_map(planes_around)
                .reduce_with(union_of_ranges);
            let [fitted_near, fitted_far] = fitted.unwrap_or([0.1, 100.0]);
            self.projection.near = near.unwrap_or(fitted_near.into());
            self.projection.far = far.unwrap_or(fitted_far.into());
            self.max_z = fitted_far;
        }
        if perspective {
            self.projection.near = self.projection.near.max(1e-20);
        }
    }
}
