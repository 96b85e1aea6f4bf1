//! A camera in the air.

use super::attitude::{attitude_of, world_from_attitude};
use crate::math::{Axes, DQuat, DVec3, HeadingPitchBank};
use crate::scene::Camera;

/// Free flight. The attitude is a quaternion and each turn is about the camera's own axes, so there is no
/// pole to stop at: keep pitching up, and it loops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flight {
    camera: Camera,
    attitude: DQuat,
    axes: Axes,
}

impl Flight {
    /// Takes over `camera` as it stands, in a world with these `axes`.
    pub fn new(camera: Camera, axes: Axes) -> Self {
        Self {
            camera,
            attitude: attitude_of(&camera, axes),
            axes,
        }
    }

    /// The camera now.
    #[must_use]
    pub fn camera(&self) -> Camera {
        let mut camera = self.camera;
        camera.world_from_view.matrix3 = world_from_attitude(self.attitude, self.axes);
        camera
    }

    /// Turns about the picture's own up, right and forward.
    pub fn turn(&mut self, by: HeadingPitchBank) {
        let attitude = (self.attitude * DQuat::from(by)).normalize();
        if attitude.is_finite() {
            self.attitude = attitude;
        }
    }

    /// Moves by metres to the picture's right, up and forward.
    pub fn travel(&mut self, metres: DVec3) {
        let eye = self.camera().world_from_view.transform_point3(metres);
        if eye.is_finite() {
            self.camera.world_from_view.translation = eye;
        }
    }
}
