//! The part of a mesh that meshlets are built from.

use crate::math::{Bounds, Topology, Vec3};

/// A mesh's positions and indices. Every index is in range.
#[derive(Clone, Copy)]
pub(crate) struct Primitives<'a> {
    pub topology: Topology,
    pub indices: &'a [u32],
    pub positions: &'a [Vec3],
    /// The bounding box of the finite positions.
    pub bounds: &'a Bounds,
}

impl Primitives<'_> {
    pub fn count(self) -> usize {
        self.indices.len() / self.topology.corners()
    }

    /// The vertex indices of one triangle. A line or a point is two triangles with repeated
    /// vertices, which the transform stage moves apart.
    #[inline(always)]
    pub fn triangle(self, number: u32) -> [usize; 3] {
        let number = number as usize;
        let indices = self.indices;
        let [a, b, c] = match self.topology {
            Topology::Triangles => indices.as_chunks::<3>().0[number],
            Topology::Lines => [indices[number & !1], indices[number], indices[number | 1]],
            Topology::Points => [indices[number / 2]; 3],
        };
        [a as usize, b as usize, c as usize]
    }
}
