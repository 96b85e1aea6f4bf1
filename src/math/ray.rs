//! Rays.

use super::Transform;
use glam::DVec3;

/// The points `origin + t * direction` for `t >= 0`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// The point at `t` = 0.
    pub origin: DVec3,
    /// The direction. It need not have length 1.
    pub direction: DVec3,
}

impl Ray {
    /// The point `origin + t * direction`.
    pub fn at(&self, t: f64) -> DVec3 {
        self.origin + t * self.direction
    }

    /// The same ray in another space. Each `t` gives the same point in both.
    #[must_use]
    pub fn transformed(&self, transform: &Transform) -> Self {
        Self {
            origin: transform.transform_point3(self.origin),
            direction: transform.transform_vector3(self.direction),
        }
    }
}
