//! A camera that goes round a pivot.

use super::attitude::{level_attitude_of, turned_level, world_from_attitude};
use crate::math::{Axes, DVec2, DVec3, Lens, Rect, Span};
use crate::scene::Camera;

/// Zooming stops where the pivot is this near or this far, in metres, well before numbers run out.
const DISTANCES: std::ops::RangeInclusive<f64> = 1e-9..=1e15;

/// Orbit, pan and zoom. The pivot need not be in the middle of the picture; it stays where it is on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    /// The point that the camera goes round.
    pub pivot: DVec3,
    camera: Camera,
    axes: Axes,
}

impl Orbit {
    /// Takes over `camera` as it stands, in a world with these `axes`.
    pub fn new(camera: Camera, pivot: DVec3, axes: Axes) -> Self {
        Self {
            pivot,
            camera,
            axes,
        }
    }

    /// The camera now.
    #[must_use]
    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// Turns the camera and carries it round the pivot. The horizon becomes level, and pitch stops at the poles.
    pub fn turn(&mut self, heading: f64, pitch: f64) {
        let pivot_in_view = self.camera.view_from_world().transform_point3(self.pivot);
        let attitude = turned_level(level_attitude_of(&self.camera, self.axes), heading, pitch);
        let pose = &mut self.camera.world_from_view;
        pose.matrix3 = world_from_attitude(attitude.into(), self.axes);
        pose.translation = self.pivot - pose.matrix3 * pivot_in_view;
    }

    /// Slides the scene across `viewport`, so that what is as deep as the pivot moves by exactly `pixels`.
    pub fn pan(&mut self, pixels: DVec2, viewport: Rect) {
        self.shift(self.point_under(DVec2::ZERO, viewport) - self.point_under(pixels, viewport));
    }

    /// Moves camera and pivot together, by metres to the picture's right, up and forward.
    pub fn travel(&mut self, metres: DVec3) {
        self.shift(self.camera.world_from_view.transform_vector3(metres));
    }

    /// Magnifies by `factor`, keeping still whatever is at the point `screen` of `viewport`.
    pub fn zoom(&mut self, factor: f64, screen: DVec2, viewport: Rect) {
        let anchor = self.point_under(screen, viewport);
        let closer = |point: DVec3| anchor + (point - anchor) / factor;
        let (mut camera, pivot) = (self.camera, closer(self.pivot));
        let mut eye = closer(camera.eye());
        let mut extent = pivot.distance(eye);
        if let Lens::Orthographic(
            Span::Vertical(metres)
            | Span::Horizontal(metres)
            | Span::Fit {
                vertical: metres, ..
            },
        ) = &mut camera.lens
        {
            // Coming nearer would magnify nothing, and would cut into the scene.
            eye -= (eye - self.camera.eye()).project_onto(camera.world_from_view.z_axis);
            *metres /= factor;
            extent = *metres;
        }
        camera.world_from_view.translation = eye;
        if factor > 0.0 && eye.is_finite() && DISTANCES.contains(&extent) {
            (self.camera, self.pivot) = (camera, pivot);
        }
    }

    /// Changes between perspective and parallel rays. What is as deep as the pivot keeps its size.
    #[must_use]
    pub fn with_lens_swapped(self, perspective: Lens, viewport: Rect) -> Self {
        let (projection, depth) = (self.camera.projection(viewport), self.depth());
        let mut swapped = self;
        if projection.perspective {
            swapped.camera.lens =
                Lens::Orthographic(Span::Vertical(2.0 * depth / projection.scale.y));
        } else {
            swapped.camera.lens = perspective;
            let new_depth = swapped.camera.projection(viewport).scale.y / projection.scale.y;
            swapped.camera.world_from_view.translation +=
                self.camera.world_from_view.z_axis * (depth - new_depth);
        }
        swapped
    }

    /// How far ahead of the camera the pivot is or, if it is not ahead, how far away.
    pub fn depth(&self) -> f64 {
        let pivot = self.camera.view_from_world().transform_point3(self.pivot);
        if pivot.z > 0.0 {
            pivot.z
        } else {
            pivot.length()
        }
    }

    fn point_under(&self, screen: DVec2, viewport: Rect) -> DVec3 {
        self.camera.ray_through(screen, viewport).at(self.depth())
    }

    fn shift(&mut self, by: DVec3) {
        if by.is_finite() {
            self.pivot += by;
            self.camera.world_from_view.translation += by;
        }
    }
}
