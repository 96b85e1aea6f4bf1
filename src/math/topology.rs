//! The kinds of primitive.

use glam::Vec3;

/// How a mesh's indices form primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub enum Topology {
    /// Three indices each. The front of `a, b, c` is the side that `(b - a) x (c - a)` points to:
    /// the winding is clockwise in a left-handed world, and counterclockwise in a right-handed one.
    #[default]
    Triangles,
    /// Two indices each.
    Lines,
    /// One index each.
    Points,
}

impl Topology {
    /// The number of indices in one primitive.
    pub const fn corners(self) -> usize {
        match self {
            Self::Triangles => 3,
            Self::Lines => 2,
            Self::Points => 1,
        }
    }

    /// The number of triangles that draw one primitive.
    pub(crate) const fn triangles(self) -> usize {
        if matches!(self, Self::Triangles) {
            1
        } else {
            2
        }
    }
}

/// The angle of a triangle at its corner `at`.
#[inline]
pub(crate) fn corner_angle(at: Vec3, next: Vec3, last: Vec3) -> f32 {
    let (a, b) = ((next - at).as_dvec3(), (last - at).as_dvec3());
    let cosine = (a.dot(b) / (a.length_squared() * b.length_squared()).sqrt()) as f32;
    // The arc cosine to within 0.0001: Abramowitz and Stegun, 4.4.45.
    let x = if cosine.abs() < 1.0 {
        cosine.abs()
    } else {
        0.999_999_9
    };
    let acute =
        (1.0 - x).sqrt() * (1.570_728_8 + x * (-0.212_114_4 + x * (0.074_261 - x * 0.018_729_3)));
    if cosine < 0.0 {
        std::f32::consts::PI - acute
    } else {
        acute
    }
}
