//! The kinds of primitive.

/// How a mesh's indices form primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
