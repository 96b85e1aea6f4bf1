//! The orbit camera controller.

use super::orientation::{level_orientation_of, rotated_level, world_from_orientation};
use crate::math::{Axes, DVec2, DVec3, Lens, Rect, Span};
use crate::scene::Camera;

/// The range of distances to the pivot that zooming allows, in metres. It prevents overflow and underflow.
const DISTANCES: std::ops::RangeInclusive<f64> = 1e-9..=1e15;

/// Orbit, pan and zoom. The pivot need not be at the centre of the picture; orbiting keeps its screen position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    /// The point that the camera orbits around.
    pub pivot: DVec3,
    camera: Camera,
    axes: Axes,
}

impl Orbit {
    /// Starts from `camera`, in a world with these `axes`.
    pub fn new(camera: Camera, pivot: DVec3, axes: Axes) -> Self {
        Self {
            pivot,
            camera,
            axes,
        }
    }

    /// The current camera.
    #[must_use]
    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// Rotates the camera around the pivot. The horizon becomes level, and pitch is clamped at the poles.
    pub fn turn(&mut self, heading: f64, pitch: f64) {
        let pivot_in_view = self.camera.view_from_world().transform_point3(self.pivot);
        let orientation = rotated_level(
            level_orientation_of(&self.camera, self.axes),
            heading,
            pitch,
        );
        let pose = &mut self.camera.world_from_view;
        pose.matrix3 = world_from_orientation(orientation.into(), self.axes);
        pose.translation = self.pivot - pose.matrix3 * pivot_in_view;
    }

    /// Pans so that points at the pivot's depth move across `viewport` by exactly `pixels`.
    pub fn pan(&mut self, pixels: DVec2, viewport: Rect) {
        self.shift(self.point_under(DVec2::ZERO, viewport) - self.point_under(pixels, viewport));
    }

    /// Moves camera and pivot together along the camera's right, up and forward axes, in metres.
    pub fn travel(&mut self, metres: DVec3) {
        self.shift(self.camera.world_from_view.transform_vector3(metres));
    }

    /// Magnifies by `factor`, around the point `screen` of `viewport`.
    pub fn zoom(&mut self, factor: f64, screen: DVec2, viewport: Rect) {
        let anchor = self.point_under(screen, viewport);
        let closer = |point: DVec3| anchor + (point - anchor) / factor;
        let mut camera = self.camera;
        let pivot = closer(self.pivot);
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
            // Moving an orthographic camera forward does not magnify, and would clip the scene.
            eye -= (eye - self.camera.eye()).project_onto(camera.world_from_view.z_axis);
            *metres /= factor;
            extent = *metres;
        }
        camera.world_from_view.translation = eye;
        if factor > 0.0 && eye.is_finite() && DISTANCES.contains(&extent) {
            self.camera = camera;
            self.pivot = pivot;
        }
    }

    /// Switches between perspective and orthographic projection. Objects at the pivot's depth keep their size.
    #[must_use]
    pub fn with_lens_swapped(self, perspective: Lens, viewport: Rect) -> Self {
        let projection = self.camera.projection(viewport);
        let depth = self.depth();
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

    /// The pivot's view-space z or, if it is behind the camera, its distance.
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
