//! A mesh's bare shape: triangles, lines or points, and where their corners are.

use crate::math::{Bounds, Vec3};
use rayon::prelude::*;
use std::sync::Arc;

/// What a mesh's indices spell out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    /// Three indices each. The front of `a, b, c` is the side that `(b - a) x (c - a)` points to:
    /// clockwise in a left-handed world, anticlockwise in a right-handed one.
    #[default]
    Triangles,
    /// Two indices each.
    Lines,
    /// One index each.
    Points,
}

impl Topology {
    /// How many indices make one primitive.
    pub const fn corners(self) -> usize {
        match self {
            Self::Triangles => 3,
            Self::Lines => 2,
            Self::Points => 1,
        }
    }

    /// How many triangles draw one primitive.
    pub(crate) const fn triangles(self) -> usize {
        if matches!(self, Self::Triangles) {
            1
        } else {
            2
        }
    }
}

/// All of a [`Mesh`](super::Mesh) that its clusters are made from. Every index is in range.
#[derive(Clone, Debug)]
pub(super) struct Primitives {
    pub topology: Topology,
    pub indices: Arc<Vec<u32>>,
    pub positions: Vec<Vec3>,
    /// The box around the finite positions.
    pub bounds: Bounds,
}

impl Primitives {
    pub fn new(topology: Topology, indices: Arc<Vec<u32>>, positions: Vec<Vec3>) -> Self {
        Self {
            topology,
            indices,
            bounds: bounds_of(&positions),
            positions,
        }
    }

    pub fn count(&self) -> usize {
        self.indices.len() / self.topology.corners()
    }

    /// The vertices of one of the triangles that draw them.
    /// The pipeline pulls a line's or point's corners apart on screen.
    #[inline(always)]
    pub fn triangle(&self, number: u32) -> [usize; 3] {
        let (number, indices) = (number as usize, &self.indices[..]);
        let [a, b, c] = match self.topology {
            Topology::Triangles => indices.as_chunks::<3>().0[number],
            Topology::Lines => [indices[number & !1], indices[number], indices[number | 1]],
            Topology::Points => [indices[number / 2]; 3],
        };
        [a as usize, b as usize, c as usize]
    }
}

fn bounds_of(positions: &[Vec3]) -> Bounds {
    let of_chunk = |chunk: &[Vec3]| {
        let finite = chunk.iter().filter(|position| position.is_finite());
        let (min, max) = finite.fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(min, max), &p| {
            (min.min(p), max.max(p))
        });
        Bounds {
            min: min.as_dvec3(),
            max: max.as_dvec3(),
        }
    };
    positions
        .par_chunks(1 << 14)
        .map(of_chunk)
        .reduce(Bounds::default, Bounds::union)
}
