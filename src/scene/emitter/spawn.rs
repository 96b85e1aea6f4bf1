//! Spawning: which particles are alive at a given time, and the initial state of each.

use super::motion::{Motion, Physics};
use super::{Birthplace, Emitter, FrameOrder};
use crate::math::{DVec3, Transform};
use crate::scene::random::Rng;
use crate::scene::{Sprite, ramp};
use rayon::prelude::*;
use std::ops::Range;

impl Emitter {
    /// The maximum number of particles from an emitter's `rate`, and also from its `burst`. Beyond
    /// it, the oldest are dropped.
    pub const MAX_PARTICLES: u32 = 1 << 24;

    /// An estimate of the maximum number of particles that are alive at once.
    pub fn most_alive(&self) -> f64 {
        let running = self.stop.unwrap_or(f64::INFINITY) - self.start.unwrap_or(f64::NEG_INFINITY);
        (self.rate * self.max_lifetime().min(running)).max(0.0) + f64::from(self.burst)
    }

    /// The living particles at `time`, on a node with the transform `parent_from_node` whose
    /// sprite sheet has `frames` frames. [`Scene::set_time`](crate::Scene::set_time) calls this.
    pub fn sprites_at(&self, time: f64, parent_from_node: &Transform, frames: u32) -> Vec<Sprite> {
        const BATCH: i64 = 512;
        let spawner = Spawner::new(self, parent_from_node, frames);
        let elapsed = time - self.start.unwrap_or(0.0);
        let last_birth = match self.stop {
            Some(stop) => elapsed.min(stop - self.start.unwrap_or(0.0)),
            None => elapsed,
        };
        let stream = self.stream(elapsed, last_birth);
        let burst_is_alive = (0.0..self.max_lifetime()).contains(&elapsed);
        let burst = if burst_is_alive {
            i64::from(self.burst.min(Self::MAX_PARTICLES))
        } else {
            0
        };

        // The burst and the continuous stream have different seeds, so that neither affects the
        // other.
        let particle = |slot: i64| {
            if slot < burst {
                return spawner.particle(Rng::new(!self.seed, slot as u64), elapsed);
            }
            let number = stream.start + (slot - burst);
            let mut rng = Rng::new(self.seed, number as u64);
            let birth = (number as f64 + rng.unit()) / self.rate;
            if birth <= last_birth {
                spawner.particle(rng, elapsed - birth)
            } else {
                None
            }
        };
        let slots = burst + (stream.end - stream.start);
        let batch = |index: i64| {
            let mut sprites = Vec::with_capacity(BATCH as usize);
            let mut motions = Vec::with_capacity(BATCH as usize);
            for slot in index * BATCH..slots.min((index + 1) * BATCH) {
                if let Some((sprite, motion)) = particle(slot) {
                    sprites.push(sprite);
                    motions.push(motion);
                }
            }
            for (sprite, position) in sprites
                .iter_mut()
                .zip(spawner.physics.final_positions(motions))
            {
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
    fn stream(&self, elapsed: f64, last_birth: f64) -> Range<i64> {
        if !(self.rate > 0.0 && self.rate.is_finite() && elapsed.is_finite()) {
            return 0..0;
        }
        let number_at = |time: f64| (time * self.rate).floor().clamp(-1e18, 1e18) as i64;
        let end = number_at(last_birth) + 1;
        let first =
            number_at(elapsed - self.max_lifetime()).max(end - i64::from(Self::MAX_PARTICLES));
        let first = if self.start.is_some() {
            first.max(0)
        } else {
            first
        };
        first.min(end)..end
    }

    fn max_lifetime(&self) -> f64 {
        self.lifetime[0].max(self.lifetime[1]).max(0.0)
    }
}

/// The values that all of an emitter's particles share.
struct Spawner<'a> {
    emitter: &'a Emitter,
    physics: Physics,
    /// An orthonormal basis: two directions perpendicular to the cone's axis, and then that axis.
    axes: [DVec3; 3],
    /// The height of the cap that the cone cuts from a unit sphere.
    cap_height: f64,
    frames: u32,
}

impl<'a> Spawner<'a> {
    fn new(emitter: &'a Emitter, parent_from_node: &Transform, frames: u32) -> Self {
        let axis = emitter.direction.normalize_or(DVec3::Y);
        let (tangent, bitangent) = axis.any_orthonormal_pair();
        let cap_height = 1.0 - libm::cos(emitter.spread.abs().min(std::f64::consts::PI));
        let physics = Physics::new(emitter, parent_from_node);
        Self {
            emitter,
            physics,
            axes: [tangent, bitangent, axis],
            cap_height,
            frames: frames.max(1),
        }
    }

    /// The sprite and the initial motion of the particle with this generator, if it is alive at this
    /// age.
    fn particle(&self, mut rng: Rng, age: f64) -> Option<(Sprite, Motion)> {
        let emitter = self.emitter;
        let lifetime = rng.between(emitter.lifetime);
        if !(0.0..lifetime).contains(&age) {
            return None;
        }
        let life_fraction = (age / lifetime) as f32;
        let size_factor = rng.between(emitter.size_factor) as f32;
        let rotation = rng.between(emitter.rotation) + age * rng.between(emitter.spin);
        let sheet_position = match (rng.unit(), emitter.frames) {
            (random, FrameOrder::Random) => random,
            (_, FrameOrder::OverLife) => life_fraction.into(),
        };
        let velocity =
            rng.between(emitter.speed) * self.direction_in_cap(&mut rng, self.cap_height);
        let origin = self.initial_position(&mut rng);
        let motion = self.physics.start_motion(origin, velocity, age, rng.bits());

        let size = ramp::number(&emitter.sizes, life_fraction);
        let colour = ramp::colour(&emitter.colours, life_fraction);
        let frame = ((sheet_position * f64::from(self.frames)) as u32).min(self.frames - 1);
        Some((
            Sprite {
                position: origin.as_vec3(),
                size: size * size_factor,
                rotation: rotation as f32,
                colour,
                frame,
            },
            motion,
        ))
    }

    /// A uniformly random direction in a spherical cap of this height. Lambert's azimuthal equal-area
    /// projection maps a point p of the unit disc to the cap:
    ///
    /// ```text
    /// depth = cap_height * |p|²      xy = p * sqrt(cap_height * (2 - depth))      z = 1 - depth
    /// ```
    fn direction_in_cap(&self, rng: &mut Rng, cap_height: f64) -> DVec3 {
        let point = rng.in_circle();
        let [tangent, bitangent, axis] = self.axes;
        let depth = cap_height * point.length_squared();
        (tangent * point.x + bitangent * point.y) * (cap_height * (2.0 - depth)).sqrt()
            + axis * (1.0 - depth)
    }

    fn initial_position(&self, rng: &mut Rng) -> DVec3 {
        match self.emitter.source {
            Birthplace::Box(size) => {
                DVec3::new(rng.signed(), rng.signed(), rng.signed()) * size / 2.0
            }
            // For a uniform density, the radius is distributed as the cube root of a uniform number.
            // The maximum of three uniform numbers has that distribution.
            Birthplace::Sphere(radius) => {
                self.direction_in_cap(rng, 2.0)
                    * radius
                    * rng.unit().max(rng.unit()).max(rng.unit())
            }
            Birthplace::Disc(radius) => {
                let point = rng.in_circle() * radius;
                self.axes[0] * point.x + self.axes[1] * point.y
            }
        }
    }
}
