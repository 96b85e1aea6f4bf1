//! The viewer's clock.

use crate::Scene;
use crate::scene::Repeat;

/// Seconds in one step.
const STEP: f64 = 1.0 / 30.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Playback {
    pub time: f64,
    pub playing: bool,
}

impl Playback {
    /// Advances the time, if the animation is playing.
    pub fn advance(&mut self, seconds: f64, scene: &Scene) {
        if self.playing {
            self.go_to(self.time + seconds, scene);
        }
    }

    /// Pauses, and moves this many steps; a negative number moves back.
    pub fn step(&mut self, steps: f64, scene: &Scene) {
        self.playing = false;
        self.go_to(((self.time / STEP).round() + steps) * STEP, scene);
    }

    fn go_to(&mut self, time: f64, scene: &Scene) {
        self.time = loop_length(scene).map_or(time.max(0.0), |length| time.rem_euclid(length));
    }
}

/// The time at which playback restarts. `None` if there are only particles and repeating animations, which need no restart.
pub fn loop_length(scene: &Scene) -> Option<f64> {
    let mut playing = scene
        .animations
        .iter()
        .filter(|animation| animation.playing);
    playing
        .any(|animation| animation.repeat == Repeat::Hold && animation.duration() > 0.0)
        .then(|| scene.duration())
}
