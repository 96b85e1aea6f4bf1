//! Particle motion in closed form: the position at any age, without numerical integration.
//!
//! Under gravity `g` and drag `k`, `dv/dt = g - k v`. So after `t` seconds
//!
//! ```text
//! position = p + v * c1 + g * c2        c1 = (1 - exp(-k t)) / k    (t without drag)
//! velocity = v + (g - k v) * c1         c2 = (t - c1) / k           (t² / 2 without drag)
//! ```
//!
//! Without a collision, that is one step. The time of a collision with a plane is found by
//! conservative advancement: a few steps, each too short to cross the plane. After the bounce, the
//! equations start again from the new position and velocity.

use super::Emitter;
use crate::math::{DVec3, Plane, Transform};

/// A particle stops after this many steps. A bounce takes two or three.
const MAX_STEPS: usize = 256;

/// The accuracy of the time of a collision, in seconds.
const TIME_TOLERANCE: f64 = 2e-5;

/// A particle stops bouncing if the next bounce would last fewer seconds than this. Otherwise there
/// would be infinitely many, ever shorter bounces.
const MIN_BOUNCE_TIME: f64 = 0.04;

/// The state of one moving particle.
pub(super) struct Motion {
    position: DVec3,
    velocity: DVec3,
    age: f64,
    /// The part of its age that is not yet simulated, in seconds.
    time_left: f64,
    /// The index of the plane that it slides on.
    sliding_on: Option<usize>,
    /// Random bits for the phases and frequencies of its turbulence.
    random_bits: u64,
}

/// The forces and collision planes that act on particles, in the emitter's space.
pub(super) struct Physics {
    gravity: DVec3,
    drag: f64,
    /// Each faces the emitter.
    planes: Vec<Plane>,
    bounce: f64,
    friction: f64,
    wander: f64,
}

impl Physics {
    pub(super) fn new(emitter: &Emitter, parent_from_node: &Transform) -> Self {
        let invertible = parent_from_node.matrix3.determinant().is_normal();
        let node_from_parent = if invertible {
            parent_from_node.inverse()
        } else {
            Transform::IDENTITY
        };
        // An emitter that lies in a plane counts as being on the side that it points to.
        let inside = emitter.direction.normalize_or_zero() * 1e-6;
        let planes = emitter
            .planes
            .iter()
            .filter_map(|plane| plane.transformed(&node_from_parent).ok());
        Self {
            gravity: node_from_parent.transform_vector3(emitter.gravity),
            drag: emitter.drag.max(0.0),
            planes: planes
                .map(|plane| {
                    if plane.signed_distance(inside) < 0.0 {
                        plane.flipped()
                    } else {
                        plane
                    }
                })
                .collect(),
            bounce: emitter.bounce.max(0.0),
            friction: emitter.friction.clamp(0.0, 1.0),
            wander: emitter.wander,
        }
    }

    /// A particle at its birth, with `age` seconds to simulate.
    pub(super) fn start_motion(
        &self,
        origin: DVec3,
        velocity: DVec3,
        age: f64,
        random_bits: u64,
    ) -> Motion {
        Motion {
            position: self.clamp_to_planes(origin),
            velocity,
            age,
            time_left: age,
            sliding_on: None,
            random_bits,
        }
    }

    /// The position of each particle at its age.
    ///
    /// The particles' steps are interleaved. Each step depends on that particle's previous step, but
    /// the processor can overlap the steps of different particles.
    pub(super) fn final_positions(&self, mut motions: Vec<Motion>) -> impl Iterator<Item = DVec3> {
        let mut moving: Vec<usize> = (0..motions.len()).collect();
        for _ in 0..MAX_STEPS {
            moving.retain(|&index| self.step(&mut motions[index]));
        }
        motions.into_iter().map(|motion| {
            let mut position = motion.position;
            if self.wander != 0.0 {
                // A particle with time left has come to rest, and its turbulence stopped then.
                position +=
                    self.wander * turbulence(motion.random_bits, motion.age - motion.time_left);
            }
            self.clamp_to_planes(position)
        })
    }

    /// Advances the particle as far as it certainly crosses no plane, and bounces it if it reaches
    /// one. Returns whether it needs another step.
    #[inline]
    fn step(&self, motion: &mut Motion) -> bool {
        let gravity = match motion.sliding_on {
            Some(index) => self
                .gravity
                .reject_from_normalized(self.planes[index].normal()),
            None => self.gravity,
        };
        let acceleration = gravity - self.drag * motion.velocity;
        let mut time = motion.time_left;
        let mut next_plane = None;
        for (index, plane) in self.planes.iter().enumerate() {
            if motion.sliding_on == Some(index) {
                continue;
            }
            let normal_velocity = plane.normal().dot(motion.velocity);
            let normal_acceleration = plane.normal().dot(acceleration);
            let height = plane.signed_distance(motion.position).max(0.0);
            let (safe_time, collides) =
                self.time_to_plane(height, normal_velocity, normal_acceleration);
            if safe_time < time {
                time = safe_time;
                next_plane = Some((index, collides));
            }
        }
        let (c1, c2) = self.motion_coefficients(time);
        motion.position += motion.velocity * c1 + gravity * c2;
        motion.velocity += acceleration * c1;
        motion.time_left -= time;
        match next_plane {
            Some((index, true)) => self.bounce_off(index, motion),
            Some((_, false)) => true,
            None => false,
        }
    }

    /// A lower bound on the time until a particle at this height above a plane hits it, and whether
    /// that bound is within [`TIME_TOLERANCE`] of the true time.
    ///
    /// Drag shrinks the acceleration but does not change its sign. So this curve is never above the
    /// true height, and its positive root is the bound. Without drag, the parabola is exact.
    ///
    /// ```text
    /// h(t) = height + normal_velocity * t + min(normal_acceleration, 0) * t² / 2
    /// ```
    #[inline]
    fn time_to_plane(
        &self,
        height: f64,
        normal_velocity: f64,
        normal_acceleration: f64,
    ) -> (f64, bool) {
        let downward_acceleration = if normal_acceleration < 0.0 {
            -normal_acceleration
        } else {
            0.0
        };
        let impact_speed =
            (normal_velocity * normal_velocity + 2.0 * downward_acceleration * height).sqrt();
        let time = if normal_velocity < 0.0 {
            2.0 * height / (impact_speed - normal_velocity)
        } else {
            (impact_speed + normal_velocity) / downward_acceleration
        };
        // An estimate of the true height at that time.
        let height_error = time
            * time
            * if normal_acceleration < 0.0 {
                downward_acceleration * self.drag * time * (1.0 / 6.0)
            } else {
                normal_acceleration * 0.5
            };
        (time, height_error <= TIME_TOLERANCE * impact_speed)
    }

    /// Applies restitution and friction. Returns whether the particle is still moving.
    #[inline]
    fn bounce_off(&self, plane: usize, motion: &mut Motion) -> bool {
        let normal = self.planes[plane].normal();
        let rebound_speed = self.bounce * normal.dot(motion.velocity).abs();
        let gravity_into_plane = -normal.dot(self.gravity);
        // The next bounce lasts 2 * rebound_speed / gravity_into_plane seconds.
        let bounces = 2.0 * rebound_speed > MIN_BOUNCE_TIME * gravity_into_plane;
        let tangential = motion.velocity.reject_from_normalized(normal) * (1.0 - self.friction);
        if bounces {
            motion.velocity = tangential + rebound_speed * normal;
            motion.sliding_on = None;
        } else {
            motion.velocity = tangential;
            motion.sliding_on = Some(plane);
        }
        bounces || self.friction == 0.0 || gravity_into_plane == 0.0
    }

    /// The coefficients `c1` and `c2` of the equations at the top of this file.
    #[inline]
    fn motion_coefficients(&self, t: f64) -> (f64, f64) {
        let s = self.drag * t;
        if s > 0.5 {
            let c1 = (1.0 - libm::exp(-s)) / self.drag;
            return (c1, (t - c1) / self.drag);
        }
        // Here the Taylor series of c2 is accurate to nine digits. It is faster, and avoids 0 / 0
        // when there is no drag.
        let s2 = s * s;
        let first_terms = (1.0 / 2.0 - s * (1.0 / 6.0)) + s2 * (1.0 / 24.0 - s * (1.0 / 120.0));
        let next_terms =
            (1.0 / 720.0 - s * (1.0 / 5040.0)) + s2 * (1.0 / 40_320.0 - s * (1.0 / 362_880.0));
        let c2 = t * t * (first_terms + s2 * s2 * next_terms);
        (t - self.drag * c2, c2)
    }

    /// Projects `point` onto each plane that it is behind.
    fn clamp_to_planes(&self, mut point: DVec3) -> DVec3 {
        for plane in &self.planes {
            if plane.signed_distance(point) < 0.0 {
                point = plane.nearest_point(point);
            }
        }
        point
    }
}

/// A smooth oscillation of amplitude 1 along each axis, with periods of two to five seconds. It fades
/// in from 0 at birth.
fn turbulence(random_bits: u64, age: f64) -> DVec3 {
    let byte = |index: u32| f64::from((random_bits >> (8 * index)) as u8) / 256.0;
    let oscillation = |axis: u32| {
        let phase = byte(axis) + age * (0.2 + 0.3 * byte(axis + 3));
        let triangle_wave = 4.0 * (phase.fract() - 0.5).abs() - 1.0;
        triangle_wave * (1.5 - 0.5 * triangle_wave * triangle_wave)
    };
    DVec3::new(oscillation(0), oscillation(1), oscillation(2)) * (age / (age + 0.5))
}
