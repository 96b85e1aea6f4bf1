//! The first-person camera controller.

use super::orientation::{level_orientation_of, rotated_level, world_from_orientation};
use crate::math::{Axes, DQuat, DVec3, HeadingPitchBank};
use crate::scene::{Camera, Scene};

/// A first-person camera with heading and pitch. The horizon stays level, and the eye follows the terrain if there is any.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Walk {
    /// Metres from the terrain to the eye.
    pub eye_height: f64,
    camera: Camera,
    orientation: HeadingPitchBank,
    axes: Axes,
}

impl Walk {
    /// Starts from `camera`, removes its bank, and places it on any terrain that is above or below it.
    pub fn new(camera: Camera, eye_height: f64, scene: &Scene) -> Self {
        let mut walk = Self {
            eye_height,
            camera,
            orientation: level_orientation_of(&camera, scene.axes),
            axes: scene.axes,
        };
        walk.step(DVec3::ZERO, scene);
        walk
    }

    /// The current camera.
    #[must_use]
    pub fn camera(&self) -> Camera {
        let mut camera = self.camera;
        camera.world_from_view.matrix3 = world_from_orientation(self.orientation.into(), self.axes);
        camera
    }

    /// Rotates the camera. Pitch is clamped at straight up and straight down.
    pub fn turn(&mut self, heading: f64, pitch: f64) {
        self.orientation = rotated_level(self.orientation, heading, pitch);
    }

    /// Moves right, up and forward, in metres. The pitch does not affect the direction.
    ///
    /// On terrain, going up changes [`eye_height`](Self::eye_height), and a step over the edge is not taken.
    pub fn step(&mut self, metres: DVec3, scene: &Scene) {
        let facing =
            world_from_orientation(DQuat::from_rotation_y(self.orientation.heading), self.axes);
        let from = self.camera.eye();
        let to = from + facing * metres;
        self.camera.world_from_view.translation = match scene.ground_under(to) {
            _ if !to.is_finite() => from,
            Some(ground) => {
                self.eye_height = (self.eye_height + metres.y).max(self.eye_height / 2.0);
                ground.position + self.axes.up() * self.eye_height
            }
            None if scene.ground_under(from).is_some() => from,
            None => to,
        };
    }
}
