//! A camera on foot.

use super::attitude::{level_attitude_of, turned_level, world_from_attitude};
use crate::math::{Axes, DQuat, DVec3, HeadingPitchBank};
use crate::scene::{Camera, Scene};

/// First person, by heading and pitch. The horizon stays level, and the eye follows the terrain if there is any.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Walk {
    /// Metres from the terrain to the eye.
    pub eye_height: f64,
    camera: Camera,
    attitude: HeadingPitchBank,
    axes: Axes,
}

impl Walk {
    /// Takes over `camera`, levels it, and stands it on the terrain that is under or over it.
    pub fn new(camera: Camera, eye_height: f64, scene: &Scene) -> Self {
        let mut walk = Self {
            eye_height,
            camera,
            attitude: level_attitude_of(&camera, scene.axes),
            axes: scene.axes,
        };
        walk.step(DVec3::ZERO, scene);
        walk
    }

    /// The camera now.
    #[must_use]
    pub fn camera(&self) -> Camera {
        let mut camera = self.camera;
        camera.world_from_view.matrix3 = world_from_attitude(self.attitude.into(), self.axes);
        camera
    }

    /// Turns the head. Pitch stops at straight up and straight down.
    pub fn turn(&mut self, heading: f64, pitch: f64) {
        self.attitude = turned_level(self.attitude, heading, pitch);
    }

    /// Walks by metres to the right, up and ahead, whatever the pitch.
    ///
    /// On terrain, going up changes [`eye_height`](Self::eye_height), and a step over the edge is not taken.
    pub fn step(&mut self, metres: DVec3, scene: &Scene) {
        let facing = world_from_attitude(DQuat::from_rotation_y(self.attitude.heading), self.axes);
        let (from, to) = (self.camera.eye(), self.camera.eye() + facing * metres);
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
