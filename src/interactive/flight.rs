//! The free-flight camera controller.

use super::orientation::{orientation_of, world_from_orientation};
use crate::math::{Axes, DQuat, DVec3, HeadingPitchBank};
use crate::scene::Camera;

/// Free flight. The orientation is a quaternion and each rotation is about the camera's own axes, so there is no
/// gimbal lock and pitch has no limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flight {
    camera: Camera,
    orientation: DQuat,
    axes: Axes,
}

impl Flight {
    /// Starts from `camera`, in a world with these `axes`.
    pub fn new(camera: Camera, axes: Axes) -> Self {
        Self {
            camera,
            orientation: orientation_of(&camera, axes),
            axes,
        }
    }

    /// The current camera.
    #[must_use]
    pub fn camera(&self) -> Camera {
        let mut camera = self.camera;
        camera.world_from_view.matrix3 = world_from_orientation(self.orientation, self.axes);
        camera
    }

    /// Rotates about the camera's own up, right and forward axes.
    pub fn turn(&mut self, by: HeadingPitchBank) {
        let orientation = (self.orientation * DQuat::from(by)).normalize();
        if orientation.is_finite() {
            self.orientation = orientation;
        }
    }

    /// Moves along the camera's right, up and forward axes, in metres.
    pub fn travel(&mut self, metres: DVec3) {
        let eye = self.camera().world_from_view.transform_point3(metres);
        if eye.is_finite() {
            self.camera.world_from_view.translation = eye;
        }
    }
}
