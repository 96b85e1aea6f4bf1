//! Which particles are alive at a moment, and how each set off.

use super::flight::{Flight, Surroundings};
use super::{Birthplace, Emitter, FrameOrder};
use crate::math::{DVec3, Transform};
use crate::scene::random::Dice;
use crate::scene::{Sprite, ramp};
use rayon::prelude::*;
use std::ops::Range;

impl Emitter {
    /// The most particles that one emitter keeps in its stream, and in its burst. The oldest go first.
    pub const MAX_PARTICLES: u32 = 1 << 24;

    /// About the most particles that are alive at once.
    pub fn most_alive(&self) -> f64 {
        let running = self.stop.unwrap_or(f64::INFINITY) - self.start.unwrap_or(f64::NEG_INFINITY);
        (self.rate * self.longest_life().min(running)).max(0.0) + f64::from(self.burst)
    }

    /// The living particles at `time`, on a node with the transform `parent_from_node` whose
    /// sprite sheet has `frames` frames. [`Scene::set_time`](crate::Scene::set_time) calls this.
    pub fn sprites_at(&self, time: f64, parent_from_node: &Transform, frames: u32) -> Vec<Sprite> {
        const BATCH: i64 = 512;
        let launcher = Launcher::new(self, parent_from_node, frames);
        let clock = time - self.start.unwrap_or(0.0);
        let last_birth = self
            .stop
            .map_or(clock, |stop| clock.min(stop - self.start.unwrap_or(0.0)));
        let stream = self.stream(clock, last_birth);
        let burst_lives = (0.0..self.longest_life()).contains(&clock);
        let burst = if burst_lives {
            i64::from(self.burst.min(Self::MAX_PARTICLES))
        } else {
            0
        };

        // The burst's particles are numbered apart from the stream's, so that neither changes the other.
        let particle = |slot: i64| {
            if slot < burst {
                return launcher.particle(Dice::new(!self.seed, slot as u64), clock);
            }
            let number = stream.start + (slot - burst);
            let mut dice = Dice::new(self.seed, number as u64);
            let birth = (number as f64 + dice.unit()) / self.rate;
            if birth <= last_birth {
                launcher.particle(dice, clock - birth)
            } else {
                None
            }
        };
        let slots = burst + (stream.end - stream.start);
        let batch = |index: i64| {
            let mut born = (
                Vec::with_capacity(BATCH as usize),
                Vec::with_capacity(BATCH as usize),
            );
            born.extend((index * BATCH..slots.min((index + 1) * BATCH)).filter_map(particle));
            let (mut sprites, flights): (Vec<Sprite>, _) = born;
            for (sprite, position) in sprites.iter_mut().zip(launcher.surroundings.fly(flights)) {
                sprite.position = position.as_vec3();
            }
            sprites
        };
        (0..(slots + BATCH - 1) / BATCH)
            .into_par_iter()
            .map(batch)
            .collect::<Vec<_>>()
            .concat()
    }

    /// The numbers of the particles that may be alive. Number `n` is born within the `n`th `1 / rate` seconds.
    fn stream(&self, clock: f64, last_birth: f64) -> Range<i64> {
        if !(self.rate > 0.0 && self.rate.is_finite() && clock.is_finite()) {
            return 0..0;
        }
        let number_at = |time: f64| (time * self.rate).floor().clamp(-1e18, 1e18) as i64;
        let end = number_at(last_birth) + 1;
        let first =
            number_at(clock - self.longest_life()).max(end - i64::from(Self::MAX_PARTICLES));
        let first = if self.start.is_some() {
            first.max(0)
        } else {
            first
        };
        first.min(end)..end
    }

    fn longest_life(&self) -> f64 {
        self.lifetime[0].max(self.lifetime[1]).max(0.0)
    }
}

/// What all of an emitter's particles share at one moment.
struct Launcher<'a> {
    emitter: &'a Emitter,
    surroundings: Surroundings,
    /// Two directions across the cone, then its middle.
    axes: [DVec3; 3],
    /// The height of the cap that the cone cuts from a unit sphere.
    cap: f64,
    frames: u32,
}

impl<'a> Launcher<'a> {
    fn new(emitter: &'a Emitter, parent_from_node: &Transform, frames: u32) -> Self {
        let middle = emitter.direction.normalize_or(DVec3::Y);
        let (across, other) = middle.any_orthonormal_pair();
        let cap = 1.0 - libm::cos(emitter.spread.abs().min(std::f64::consts::PI));
        let surroundings = Surroundings::new(emitter, parent_from_node);
        Self {
            emitter,
            surroundings,
            axes: [across, other, middle],
            cap,
            frames: frames.max(1),
        }
    }

    /// The particle with these dice, if it is alive at this age: its look, and the flight that will place it.
    fn particle(&self, mut dice: Dice, age: f64) -> Option<(Sprite, Flight)> {
        let emitter = self.emitter;
        let lifetime = dice.between(emitter.lifetime);
        if !(0.0..lifetime).contains(&age) {
            return None;
        }
        let life = (age / lifetime) as f32;
        let size_factor = dice.between(emitter.size_factor) as f32;
        let rotation = dice.between(emitter.rotation) + age * dice.between(emitter.spin);
        let through_sheet = match (dice.unit(), emitter.frames) {
            (chance, FrameOrder::Random) => chance,
            (_, FrameOrder::OverLife) => life.into(),
        };
        let velocity = dice.between(emitter.speed) * self.within_cap(&mut dice, self.cap);
        let origin = self.birthplace(&mut dice);
        let flight = self.surroundings.launch(origin, velocity, age, dice.bits());

        let (size, colour) = (
            ramp::number(&emitter.sizes, life),
            ramp::colour(&emitter.colours, life),
        );
        let frame = ((through_sheet * f64::from(self.frames)) as u32).min(self.frames - 1);
        Some((
            Sprite {
                position: origin.as_vec3(),
                size: size * size_factor,
                rotation: rotation as f32,
                colour,
                frame,
            },
            flight,
        ))
    }

    /// A direction within a cap of this height, by Lambert's equal-area map from the circle.
    fn within_cap(&self, dice: &mut Dice, cap: f64) -> DVec3 {
        let (point, [across, other, middle]) = (dice.in_circle(), self.axes);
        let drop = cap * point.length_squared();
        (across * point.x + other * point.y) * (cap * (2.0 - drop)).sqrt() + middle * (1.0 - drop)
    }

    fn birthplace(&self, dice: &mut Dice) -> DVec3 {
        match self.emitter.source {
            Birthplace::Box(size) => {
                DVec3::new(dice.signed(), dice.signed(), dice.signed()) * size / 2.0
            }
            // The largest of three even chances is spread as the cube root of one is.
            Birthplace::Sphere(radius) => {
                self.within_cap(dice, 2.0) * radius * dice.unit().max(dice.unit()).max(dice.unit())
            }
            Birthplace::Disc(radius) => {
                let point = dice.in_circle() * radius;
                self.axes[0] * point.x + self.axes[1] * point.y
            }
        }
    }
}
