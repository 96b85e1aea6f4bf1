//! Where a particle is at any age, without stepping through the time between.
//!
//! Under gravity `g` and drag `k`, `dv/dt = g - k v`. So after `t` seconds
//!
//! ```text
//! position = p + v * coast + g * fall        coast = (1 - exp(-k t)) / k    (t without drag)
//! velocity = v + (g - k v) * coast           fall  = (t - coast) / k        (t² / 2 without drag)
//! ```
//!
//! A bounce starts the formula again from where the path meets the plane.

use super::Emitter;
use crate::math::{DVec3, Plane, Transform};

/// A particle that has bounced this often stays where it is.
const MOST_BOUNCES: usize = 64;

/// A hop shorter than this many seconds is not seen, and endlessly many would follow it.
const SHORTEST_HOP: f64 = 0.02;

/// What acts on particles, in the emitter's own space.
pub(super) struct Surroundings {
    gravity: DVec3,
    drag: f64,
    /// Each faces the emitter.
    planes: Vec<Plane>,
    bounce: f64,
    friction: f64,
}

impl Surroundings {
    pub(super) fn new(emitter: &Emitter, parent_from_node: &Transform) -> Self {
        let invertible = parent_from_node.matrix3.determinant().is_normal();
        let node_from_parent = if invertible { parent_from_node.inverse() } else { Transform::IDENTITY };
        // An emitter that stands on a plane is on the side that it aims at.
        let inside = emitter.direction.normalize_or_zero() * 1e-6;
        let planes = emitter.planes.iter().filter_map(|plane| plane.transformed(&node_from_parent).ok());
        Self {
            gravity: node_from_parent.transform_vector3(emitter.gravity),
            drag: emitter.drag.max(0.0),
            planes: planes
                .map(|plane| if plane.signed_distance(inside) < 0.0 { plane.flipped() } else { plane })
                .collect(),
            bounce: emitter.bounce.max(0.0),
            friction: emitter.friction.clamp(0.0, 1.0),
        }
    }

    /// Where a particle is after `age` seconds. `chance` shapes the curves of its wandering.
    pub(super) fn fly(&self, origin: DVec3, mut velocity: DVec3, age: f64, wander: f64, chance: u64) -> DVec3 {
        let (mut position, mut gravity, mut left) = (self.kept_inside(origin), self.gravity, age);
        let mut sliding_on = None;
        let mut whole_way = self.coast_and_fall(left);
        for _ in 0..MOST_BOUNCES {
            let planes = self.planes.iter().enumerate().filter(|&(index, _)| Some(index) != sliding_on);
            let meetings = planes.filter_map(|(index, plane)| {
                let above =
                    [plane.signed_distance(position), plane.normal().dot(velocity), plane.normal().dot(gravity)];
                Some((self.landing(above, left, whole_way)?, index))
            });
            let Some((time, index)) = meetings.min_by(|a, b| a.0.total_cmp(&b.0)) else {
                position += velocity * whole_way.0 + gravity * whole_way.1;
                left = 0.0;
                break;
            };
            let (coast, fall) = self.coast_and_fall(time);
            position += velocity * coast + gravity * fall;
            velocity += (gravity - self.drag * velocity) * coast;
            left -= time;

            let normal = self.planes[index].normal();
            let (rebound, pull) = (self.bounce * normal.dot(velocity).abs(), -normal.dot(self.gravity));
            velocity = velocity.reject_from_normalized(normal) * (1.0 - self.friction);
            if 2.0 * rebound > SHORTEST_HOP * pull.max(0.0) || pull < 0.0 {
                (velocity, gravity, sliding_on) = (velocity + rebound * normal, self.gravity, None);
            } else if self.friction == 0.0 || pull == 0.0 {
                (gravity, sliding_on) = (self.gravity + pull * normal, Some(index));
            } else {
                break;
            }
            whole_way = self.coast_and_fall(left);
        }
        // Time that is left over was spent lying still.
        if wander != 0.0 {
            position += wander * straying(chance, age - left);
        }
        self.kept_inside(position)
    }

    fn coast_and_fall(&self, t: f64) -> (f64, f64) {
        let slowing = self.drag * t;
        if slowing < 1e-4 {
            // The series, where the formula would divide nothing by nothing.
            return (t * (1.0 - slowing / 2.0), t * t * (0.5 - slowing / 6.0));
        }
        let coast = (1.0 - libm::exp(-slowing)) / self.drag;
        (coast, (t - coast) / self.drag)
    }

    /// When, within `left` seconds, something at this height, rate of climb and pull comes down to height 0.
    ///
    /// The height's curve bends one way only, so Newton's method closes in on the answer from one side.
    fn landing(&self, [height, climb, gravity]: [f64; 3], left: f64, whole_way: (f64, f64)) -> Option<f64> {
        let (height, bend) = (height.max(0.0), gravity - self.drag * climb);
        let at = |(coast, fall): (f64, f64)| (height + climb * coast + gravity * fall, climb + bend * coast);
        let mut time = if bend < 0.0 {
            if at(whole_way).0 >= 0.0 {
                return None;
            }
            // The parabola that starts out the same way. Without drag it is the answer.
            ((climb + (climb * climb - 2.0 * bend * height).sqrt()) / -bend).min(left)
        } else {
            0.0
        };
        for _ in 0..48 {
            let (height, climb) = at(self.coast_and_fall(time));
            if climb >= 0.0 {
                match (bend < 0.0, height > 0.0) {
                    (true, true) => time = left,
                    (true, false) => break,
                    (false, _) => return None,
                }
                continue;
            }
            let step = -height / climb;
            if bend >= 0.0 && time + step > left {
                return None;
            }
            time = (time + step).min(left);
            if step.abs() < 1e-4 {
                break;
            }
        }
        (time >= 0.0).then_some(time)
    }

    fn kept_inside(&self, point: DVec3) -> DVec3 {
        let push =
            |point, plane: &Plane| if plane.signed_distance(point) < 0.0 { plane.nearest_point(point) } else { point };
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
