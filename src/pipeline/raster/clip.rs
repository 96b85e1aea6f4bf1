//! Clipping in homogeneous space, after Sutherland and Hodgman (1974).
//!
//! In: triangles in clip space that cross the near plane, the far plane or the guard band. Out: the part of each
//! that is inside, as a fan of pieces. It has to come before the divide, which would fold what is behind the
//! eye onto the screen.
//!
//! Few triangles come here, so this is scalar, and in `f64`. Only positions are clipped: attributes are
//! interpolated over the whole triangle.

use super::project::{GUARD_BAND, to_clip_space};
use crate::lanes::{Simd, kernel, set_bits};
use crate::math::{DVec3, Vec3};
use crate::pipeline::geometry::Projector;
use crate::scene::Batch;

/// Part of the triangle in one lane of a batch, in clip space.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub corners: [Vec3; 3],
    pub lane: usize,
}

pub(super) fn triangles<S: Simd>(
    simd: S,
    batch: &Batch,
    lanes: u16,
    projector: &Projector,
    pieces: &mut Vec<Piece>,
) {
    kernel!(simd, {
        let [a, b, c] = to_clip_space(simd, batch, projector);
        pieces.clear();
        for lane in set_bits(lanes) {
            let polygon = Polygon::clipped([a.lane(lane), b.lane(lane), c.lane(lane)], projector);
            pieces.extend(polygon.fan().map(|corners| Piece { corners, lane }));
        }
    });
}

/// Each of the six planes adds at most one corner to a convex polygon. Rounding may add a few more.
const MOST_CORNERS: usize = 12;

#[derive(Clone, Copy, Default)]
pub(in crate::pipeline) struct Polygon {
    corners: [DVec3; MOST_CORNERS],
    len: usize,
}

/// The side of clip space where `sign * point[axis] <= limit`, with the limit times `w` if it is `projected`.
#[derive(Clone, Copy)]
struct HalfSpace {
    axis: usize,
    sign: f64,
    limit: f64,
    projected: bool,
}

impl HalfSpace {
    fn limit_at(&self, point: DVec3) -> f64 {
        if self.projected {
            self.limit * point.z
        } else {
            self.limit
        }
    }

    /// Not negative for a point inside.
    fn distance(&self, point: DVec3) -> f64 {
        self.limit_at(point) - self.sign * point[self.axis]
    }

    /// The ends always come in this order, so that both triangles on an edge get the very same point. It is a weighted
    /// mean, not a step from one end, so that a huge end does not swallow a small one.
    fn crossing(&self, inside: DVec3, outside: DVec3) -> DVec3 {
        let (within, beyond) = (self.distance(inside), -self.distance(outside));
        let mut point = (inside * beyond + outside * within) / (within + beyond);
        point.z = point
            .z
            .clamp(inside.z.min(outside.z), inside.z.max(outside.z));
        point[self.axis] = self.sign * self.limit_at(point);
        point
    }
}

impl Polygon {
    pub fn clipped(triangle: [Vec3; 3], projector: &Projector) -> Self {
        let mut polygon = Self::default();
        if triangle.iter().all(|corner| corner.is_finite()) {
            triangle
                .iter()
                .for_each(|corner| polygon.push(corner.as_dvec3()));
        }
        let guard = f64::from(GUARD_BAND) / projector.pixels_per_ndc.abs().as_dvec2();
        let side = |axis, sign| HalfSpace {
            axis,
            sign,
            limit: guard[axis],
            projected: projector.perspective,
        };
        let depth = |sign: f64, z: f32| HalfSpace {
            axis: 2,
            sign,
            limit: sign * f64::from(z),
            projected: false,
        };
        let planes = [
            depth(-1.0, projector.near),
            depth(1.0, projector.far),
            side(0, -1.0),
            side(0, 1.0),
            side(1, -1.0),
            side(1, 1.0),
        ];
        for plane in &planes {
            if polygon
                .corners()
                .iter()
                .any(|&corner| plane.distance(corner) < 0.0)
            {
                polygon = polygon.within(plane);
            }
        }
        // The bounds are met already, but for what coordinates beyond the precision of `f64` do to the crossings.
        for corner in &mut polygon.corners[..polygon.len] {
            let limit = guard * if projector.perspective { corner.z } else { 1.0 };
            *corner = corner.truncate().max(-limit).min(limit).extend(corner.z);
        }
        polygon
    }

    pub fn corners(&self) -> &[DVec3] {
        &self.corners[..self.len]
    }

    fn push(&mut self, corner: DVec3) {
        if let Some(slot) = self.corners.get_mut(self.len) {
            *slot = corner;
            self.len += 1;
        }
    }

    fn within(&self, plane: &HalfSpace) -> Self {
        let mut kept = Self::default();
        for (&from, &to) in self
            .corners()
            .iter()
            .zip(self.corners().iter().cycle().skip(1))
        {
            match (plane.distance(from) >= 0.0, plane.distance(to) >= 0.0) {
                (true, true) => kept.push(to),
                (true, false) => kept.push(plane.crossing(from, to)),
                (false, true) => [plane.crossing(to, from), to]
                    .into_iter()
                    .for_each(|corner| kept.push(corner)),
                (false, false) => {}
            }
        }
        kept
    }

    /// The fan starts at the farthest corner, where depth has the least precision to spare.
    pub fn fan(&self) -> impl Iterator<Item = [Vec3; 3]> {
        let farthest = (0..self.len)
            .max_by(|&a, &b| self.corners[a].z.total_cmp(&self.corners[b].z))
            .unwrap_or(0);
        (2..self.len).map(move |last| {
            [0, last - 1, last].map(|step| self.corners[(farthest + step) % self.len].as_vec3())
        })
    }
}
