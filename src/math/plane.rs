//! Planes: the distance to a point, and the intersection with a ray or a line segment.

use super::{Ray, Transform, normal_matrix};
use glam::DVec3;

/// The points `p` with `normal · p = offset`. Its front is the side that the normal points to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Plane {
    normal: DVec3,
    offset: f64,
}

/// Why a plane could not be constructed.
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
    /// The plane through `point` perpendicular to `normal`, which may have any length.
    ///
    /// # Errors
    /// If the normal is zero, or a coordinate is not finite.
    pub fn new(point: DVec3, normal: DVec3) -> Result<Self, PlaneError> {
        if !(point.is_finite() && normal.is_finite()) {
            return Err(PlaneError::NotFinite);
        }
        let normal = try_normalize(normal).ok_or(PlaneError::ZeroNormal)?;
        Ok(Self {
            normal,
            offset: normal.dot(point),
        })
    }

    /// The plane through three points. Its normal is along `(b - a) x (c - a)`, as a triangle's does.
    ///
    /// # Errors
    /// If the points are collinear within rounding error, or a coordinate is not finite.
    pub fn through(a: DVec3, b: DVec3, c: DVec3) -> Result<Self, PlaneError> {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return Err(PlaneError::NotFinite);
        }
        let side = try_normalize(b - a).ok_or(PlaneError::Collinear)?;
        let normal = side.cross(c - a);
        // A point's rounding error is proportional to its coordinates. A short first side amplifies
        // it.
        let rounding = 8.0 * f64::EPSILON * a.abs().max(b.abs()).max(c.abs()).max_element();
        let amplification = 1.0 + (c - a).abs().max_element() / (b - a).abs().max_element();
        if normal.abs().max_element() <= rounding * amplification {
            return Err(PlaneError::Collinear);
        }
        Self::new(a, normal)
    }

    /// The unit normal, which points to the front side.
    pub fn normal(&self) -> DVec3 {
        self.normal
    }

    /// The signed distance from the origin to the plane, along the normal.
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

    /// The signed distance to `point`: positive in front, negative behind.
    pub fn signed_distance(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    /// The orthogonal projection of `point` onto the plane.
    pub fn nearest_point(&self, point: DVec3) -> DVec3 {
        point - self.signed_distance(point) * self.normal
    }

    /// Ray-plane intersection, from either side. Returns the ray's parameter `t`, and [`Ray::at`]
    /// gives the point. For a ray that lies in the plane, `t` is 0.
    ///
    /// ```text
    /// t = -signed_distance(origin) / (normal · direction)
    /// ```
    pub fn meet_ray(&self, ray: &Ray) -> Option<f64> {
        let distance = self.signed_distance(ray.origin);
        let t = if distance == 0.0 {
            0.0
        } else {
            -distance / self.normal.dot(ray.direction)
        };
        (t >= 0.0 && t.is_finite()).then_some(t)
    }

    /// Segment-plane intersection: the first point from `start` to `end`, both included, that is on
    /// the plane.
    pub fn meet_segment(&self, start: DVec3, end: DVec3) -> Option<DVec3> {
        let from = self.signed_distance(start);
        let to = self.signed_distance(end);
        let fraction = if from == 0.0 { 0.0 } else { from / (from - to) };
        (0.0..=1.0)
            .contains(&fraction)
            .then(|| start.lerp(end, fraction))
    }

    /// The same plane in another space. What was in front stays in front.
    ///
    /// # Errors
    /// If the transform collapses the plane to a line, or is not finite.
    pub fn transformed(&self, transform: &Transform) -> Result<Self, PlaneError> {
        Self::new(
            transform.transform_point3(self.offset * self.normal),
            normal_matrix(transform) * self.normal,
        )
    }
}

/// Normalizes `vector`. It is scaled first, so that its squared length neither overflows nor
/// underflows.
fn try_normalize(vector: DVec3) -> Option<DVec3> {
    (vector / vector.abs().max_element()).try_normalize()
}
