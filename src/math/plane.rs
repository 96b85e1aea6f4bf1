//! Planes, and where points, segments and rays stand to them.

use super::{Ray, Transform, normal_matrix};
use glam::DVec3;

/// The points `p` with `normal · p = offset`. Its front is the side that the normal points to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    normal: DVec3,
    offset: f64,
}

/// Why some numbers do not make a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is the description")]
pub enum PlaneError {
    #[error(
        "the three points are collinear, so many planes pass through them; move one off the line"
    )]
    Collinear,
    #[error("a plane's normal cannot be zero")]
    ZeroNormal,
    #[error("a plane's coordinates must be finite")]
    NotFinite,
}

impl Plane {
    /// The plane through `point` at right angles to `normal`, which may have any length.
    ///
    /// # Errors
    /// If the normal is zero, or a coordinate is not finite.
    pub fn new(point: DVec3, normal: DVec3) -> Result<Self, PlaneError> {
        if !(point.is_finite() && normal.is_finite()) {
            return Err(PlaneError::NotFinite);
        }
        let normal = direction_of(normal).ok_or(PlaneError::ZeroNormal)?;
        Ok(Self {
            normal,
            offset: normal.dot(point),
        })
    }

    /// The plane through three points. Its normal follows `(b - a) x (c - a)`, as a triangle's does.
    ///
    /// # Errors
    /// If the points lie on one line as far as rounding can tell, or a coordinate is not finite.
    pub fn through(a: DVec3, b: DVec3, c: DVec3) -> Result<Self, PlaneError> {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return Err(PlaneError::NotFinite);
        }
        let along = direction_of(b - a).ok_or(PlaneError::Collinear)?;
        let normal = along.cross(c - a);
        // Rounding moves each point in proportion to its coordinates, and a short first side magnifies that.
        let rounding = 8.0 * f64::EPSILON * a.abs().max(b.abs()).max(c.abs()).max_element();
        let leverage = 1.0 + (c - a).abs().max_element() / (b - a).abs().max_element();
        if normal.abs().max_element() <= rounding * leverage {
            return Err(PlaneError::Collinear);
        }
        Self::new(a, normal)
    }

    /// The direction of its front, of length 1.
    pub fn normal(&self) -> DVec3 {
        self.normal
    }

    /// How far it lies from the origin, along its normal.
    pub fn offset(&self) -> f64 {
        self.offset
    }

    /// The same points, with front and back exchanged.
    #[must_use]
    pub fn flipped(&self) -> Self {
        Self {
            normal: -self.normal,
            offset: -self.offset,
        }
    }

    /// The distance to `point`: positive in front, negative behind.
    pub fn signed_distance(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    /// The point of the plane that is nearest to `point`.
    pub fn nearest_point(&self, point: DVec3) -> DVec3 {
        point - self.signed_distance(point) * self.normal
    }

    /// The `t` at which `ray` meets the plane, from either side; [`Ray::at`] gives the point.
    /// A ray that lies in the plane meets it at its origin.
    pub fn meet_ray(&self, ray: &Ray) -> Option<f64> {
        let distance = self.signed_distance(ray.origin);
        let t = if distance == 0.0 {
            0.0
        } else {
            -distance / self.normal.dot(ray.direction)
        };
        (t >= 0.0 && t.is_finite()).then_some(t)
    }

    /// The first point between `start` and `end`, both included, that is on the plane.
    pub fn meet_segment(&self, start: DVec3, end: DVec3) -> Option<DVec3> {
        let (from, to) = (self.signed_distance(start), self.signed_distance(end));
        let fraction = if from == 0.0 { 0.0 } else { from / (from - to) };
        (0.0..=1.0)
            .contains(&fraction)
            .then(|| start.lerp(end, fraction))
    }

    /// The same plane in another space. What was in front stays in front.
    ///
    /// # Errors
    /// If the transform squashes the plane to a line, or is not finite.
    pub fn transformed(&self, transform: &Transform) -> Result<Self, PlaneError> {
        Self::new(
            transform.transform_point3(self.offset * self.normal),
            normal_matrix(transform) * self.normal,
        )
    }
}

/// Scales first, so that squaring neither overflows nor vanishes.
fn direction_of(vector: DVec3) -> Option<DVec3> {
    (vector / vector.abs().max_element()).try_normalize()
}
