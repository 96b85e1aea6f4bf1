//! Where a particle is at any age, without stepping through the time between.
//!
//! Under gravity `g` and drag `k`, `dv/dt = g - k v`. So after `t` seconds
//!
//! ```text
//! position = p + v * coast + g * fall        coast = (1 - exp(-k t)) / k    (t without drag)
//! velocity = v + (g - k v) * coast           fall  = (t - coast) / k        (t² / 2 without drag)
//! ```
//!
//! With no plane in the way that is one step. A bounce takes a few more, to close in on the plane,
//! and starts the formula again from there.

use super::Emitter;
use crate::math::{DVec3, Plane, Transform};

/// A particle that has taken this many steps, at two or three to a bounce, stays where it is.
const MOST_STEPS: usize = 256;

/// A bounce is timed to about this many seconds.
const TIMING: f64 = 2e-5;

/// A hop shorter than this many seconds is not seen, and endlessly many would follow it.
const SHORTEST_HOP: f64 = 0.04;

/// One particle on its way.
pub(super) struct Flight {
    position: DVec3,
    velocity: DVec3,
    age: f64,
    /// The seconds of its age that are still to be flown.
    left: f64,
    sliding_on: Option<usize>,
    /// Shapes the curves of its wandering.
    chance: u64,
}

/// What acts on particles, in the emitter's own space.
pub(super) struct Surroundings {
    gravity: DVec3,
    drag: f64,
    /// Each faces the emitter.
    planes: Vec<Plane>,
    bounce: f64,
    friction: f64,
    wander: f64,
}

impl Surroundings {
    pub(super) fn new(emitter: &Emitter, parent_from_node: &Transform) -> Self {
        let invertible = parent_from_node.matrix3.determinant().is_normal();
        let node_from_parent = if invertible {
            parent_from_node.inverse()
        } else {
            Transform::IDENTITY
        };
        // An emitter that stands on a plane is on the side that it aims at.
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

    /// A particle at its birth, with `age` seconds to fly.
    pub(super) fn launch(&self, origin: DVec3, velocity: DVec3, age: f64, chance: u64) -> Flight {
        Flight {
            position: self.kept_inside(origin),
            velocity,
            age,
            left: age,
            sliding_on: None,
            chance,
        }
    }

    /// Where each particle has got to.
    ///
    /// They take their steps in turn. One particle's steps must wait for each other, but the processor
    /// can work on those of several particles at once.
    pub(super) fn fly(&self, mut flights: Vec<Flight>) -> impl Iterator<Item = DVec3> {
        let mut moving: Vec<usize> = (0..flights.len()).collect();
        for _ in 0..MOST_STEPS {
            moving.retain(|&index| self.step(&mut flights[index]));
        }
        // Time that is left over was spent lying still.
        flights.into_iter().map(
            |Flight {
                 position,
                 age,
                 left,
                 chance,
                 ..
             }| {
                self.kept_inside(if self.wander == 0.0 {
                    position
                } else {
                    position + self.wander * straying(chance, age - left)
                })
            },
        )
    }

    /// Flies as far as is sure to cross no plane, and bounces if that reaches one. Returns whether it flies on.
    #[inline]
    fn step(&self, flight: &mut Flight) -> bool {
        let floor = flight.sliding_on.map(|index| self.planes[index].normal());
        let gravity = floor.map_or(self.gravity, |normal| {
            self.gravity.reject_from_normalized(normal)
        });
        let acceleration = gravity - self.drag * flight.velocity;
        let (mut time, mut next) = (flight.left, None);
        for (index, plane) in self
            .planes
            .iter()
            .enumerate()
            .filter(|&(index, _)| Some(index) != flight.sliding_on)
        {
            let (climb, bend) = (
                plane.normal().dot(flight.velocity),
                plane.normal().dot(acceleration),
            );
            let (clear_for, arrives) =
                self.approach(plane.signed_distance(flight.position).max(0.0), climb, bend);
            if clear_for < time {
                (time, next) = (clear_for, Some((index, arrives)));
            }
        }
        let (coast, fall) = self.coast_and_fall(time);
        flight.position += flight.velocity * coast + gravity * fall;
        flight.velocity += acceleration * coast;
        flight.left -= time;
        next.is_some_and(|(index, arrives)| !arrives || self.bounce_off(index, flight))
    }

    /// For how long something at this height over a plane, with this first and second derivative, is sure to
    /// stay over it; and whether it has then as good as arrived.
    ///
    /// The height's curve bends one way only, and ever less. So a simpler curve stays under it: a parabola
    /// if it bends down, a straight line if it bends up. Without drag the parabola is exact.
    #[inline]
    fn approach(&self, height: f64, climb: f64, bend: f64) -> (f64, bool) {
        let sag = if bend < 0.0 { -bend } else { 0.0 };
        let impact = (climb * climb + 2.0 * sag * height).sqrt();
        let time = if climb < 0.0 {
            2.0 * height / (impact - climb)
        } else {
            (impact + climb) / sag
        };
        let gap = time
            * time
            * if bend < 0.0 {
                sag * self.drag * time * (1.0 / 6.0)
            } else {
                bend * 0.5
            };
        (time, gap <= TIMING * impact)
    }

    /// Returns whether it is still moving.
    #[inline]
    fn bounce_off(&self, plane: usize, flight: &mut Flight) -> bool {
        let normal = self.planes[plane].normal();
        let (rebound, pull) = (
            self.bounce * normal.dot(flight.velocity).abs(),
            -normal.dot(self.gravity),
        );
        let leaves = 2.0 * rebound > SHORTEST_HOP * pull;
        let along = flight.velocity.reject_from_normalized(normal) * (1.0 - self.friction);
        (flight.velocity, flight.sliding_on) = if leaves {
            (along + rebound * normal, None)
        } else {
            (along, Some(plane))
        };
        leaves || self.friction == 0.0 || pull == 0.0
    }

    #[inline]
    fn coast_and_fall(&self, t: f64) -> (f64, f64) {
        let s = self.drag * t;
        if s > 0.5 {
            let coast = (1.0 - libm::exp(-s)) / self.drag;
            return (coast, (t - coast) / self.drag);
        }
        // The series is good to nine places here. It is quicker, and does not divide nothing by nothing.
        let s2 = s * s;
        let first_terms = (1.0 / 2.0 - s * (1.0 / 6.0)) + s2 * (1.0 / 24.0 - s * (1.0 / 120.0));
        let next_terms =
            (1.0 / 720.0 - s * (1.0 / 5040.0)) + s2 * (1.0 / 40_320.0 - s * (1.0 / 362_880.0));
        let fall = t * t * (first_terms + s2 * s2 * next_terms);
        (t - self.drag * fall, fall)
    }

    fn kept_inside(&self, point: DVec3) -> DVec3 {
        let push = |point, plane: &Plane| {
            if plane.signed_distance(point) < 0.0 {
                plane.nearest_point(point)
            } else {
                point
            }
        };
        self.planes.iter().fold(point, push)
    }
}

/// A smooth sway of up to 1 along each axis, with periods of two to five seconds. It grows from nothing at birth.
fn straying(chance: u64, age: f64) -> DVec3 {
    let byte = |index: u32| f64::from((chance >> (8 * index)) as u8) / 256.0;
    let sway = |axis: u32| {
        let turns = byte(axis) + age * (0.2 + 0.3 * byte(axis + 3));
        let zigzag = 4.0 * (turns.fract() - 0.5).abs() - 1.0;
        zigzag * (1.5 - 0.5 * zigzag * zigzag)
    };
    DVec3::new(sway(0), sway(1), sway(2)) * (age / (age + 0.5))
}
