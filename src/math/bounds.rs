//! Axis-aligned bounding boxes (AABBs).

use super::Transform;
use glam::DVec3;

/// An axis-aligned bounding box. Collecting points gives the bounding box of the finite ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The minimum x, y and z.
    pub min: DVec3,
    /// The maximum x, y and z.
    pub max: DVec3,
}

impl Bounds {
    /// The box that contains no point.
    pub const EMPTY: Self = Self {
        min: DVec3::INFINITY,
        max: DVec3::NEG_INFINITY,
    };

    /// Whether it contains no point. A flat box is not empty.
    pub fn is_empty(&self) -> bool {
        !self.min.cmple(self.max).all()
    }

    /// The smallest box that contains both boxes.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    /// The point halfway between `min` and `max`.
    pub fn centre(&self) -> DVec3 {
        (self.min + self.max) / 2.0
    }

    /// The extent along each axis.
    pub fn size(&self) -> DVec3 {
        self.max - self.min
    }

    /// All eight corners.
    pub fn corners(&self) -> [DVec3; 8] {
        let bit = |corner: usize, axis: usize| (corner >> axis) & 1 == 1;
        std::array::from_fn(|i| {
            DVec3::select([bit(i, 0), bit(i, 1), bit(i, 2)].into(), self.max, self.min)
        })
    }

    /// The bounding box of this box after `transform`. It is empty if the result is not finite.
    ///
    /// With M for the transform's 3x3 part (Arvo, 1990):
    ///
    /// ```text
    /// centre'    = transform * centre
    /// half_size' = |M| * half_size        |M| has the absolute value of each element of M
    /// ```
    #[must_use]
    pub fn transformed(&self, transform: &Transform) -> Self {
        let centre = transform.transform_point3(self.centre());
        let half_size = transform.matrix3.abs() * (self.size() / 2.0);
        if centre.is_finite() && half_size.is_finite() {
            Self {
                min: centre - half_size,
                max: centre + half_size,
            }
        } else {
            Self::EMPTY
        }
    }
}

impl Default for Bounds {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl FromIterator<DVec3> for Bounds {
    fn from_iter<I: IntoIterator<Item = DVec3>>(points: I) -> Self {
        let finite = points.into_iter().filter(|point| point.is_finite());
        finite.fold(Self::EMPTY, |bounds, point| {
            bounds.union(Self {
                min: point,
                max: point,
            })
        })
    }
}
