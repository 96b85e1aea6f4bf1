//! Primitive assembly: converts polygons, strips and fans to triangles, lines and points.

use super::polygon;
use crate::math::{DVec3, Vec3};
use crate::scene::Topology;
use std::ops::Range;

/// How consecutive corners form primitives. The lists give the number of corners in each strip, fan or loop.
#[derive(Clone, Debug, Default)]
pub(crate) enum Faces {
    /// Three corners each.
    #[default]
    Triangles,
    /// Convex or not. Those of fewer than three corners are dropped.
    Polygons(Polygons),
    Strips(Vec<u32>),
    Fans(Vec<u32>),
    /// Two corners each.
    Lines,
    LineStrips(Vec<u32>),
    LineLoops(Vec<u32>),
    Points,
}

/// Rings of corners: each polygon's outer ring, followed by its holes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Polygons {
    /// The number of corners in each ring.
    pub sizes: Vec<u32>,
    /// Which rings are holes, as ascending indices into `sizes`.
    pub holes: Vec<u32>,
}

impl Faces {
    /// Polygons without holes, from the number of corners in each.
    pub fn polygons(sizes: Vec<u32>) -> Self {
        Self::Polygons(Polygons {
            sizes,
            holes: Vec::new(),
        })
    }

    pub(super) fn topology(&self) -> Topology {
        match self {
            Self::Triangles | Self::Polygons(_) | Self::Strips(_) | Self::Fans(_) => {
                Topology::Triangles
            }
            Self::Lines | Self::LineStrips(_) | Self::LineLoops(_) => Topology::Lines,
            Self::Points => Topology::Points,
        }
    }

    fn sizes(&self) -> Option<&[u32]> {
        match self {
            Self::Polygons(Polygons { sizes, .. })
            | Self::Strips(sizes)
            | Self::Fans(sizes)
            | Self::LineStrips(sizes)
            | Self::LineLoops(sizes) => Some(sizes),
            Self::Triangles | Self::Lines | Self::Points => None,
        }
    }

    /// The approximate number of primitives.
    pub(super) fn primitive_count(&self, corners: usize) -> usize {
        let per_primitive = self.topology().corners();
        match self.sizes() {
            Some(sizes) => corners.saturating_sub(sizes.len() * (per_primitive - 1)),
            None => corners / per_primitive,
        }
    }

    /// The approximate number of bytes that [`primitives`](Self::primitives) allocates.
    pub(super) fn working_memory(&self, corners: usize) -> u64 {
        const SWEEP_BYTES_PER_CORNER: u64 = 128;
        let largest_polygon = match self {
            Self::Triangles | Self::Lines | Self::Points => return 0,
            Self::Polygons(polygons) if !polygons.holes.is_empty() => corners as u64,
            Self::Polygons(polygons) => polygons.sizes.iter().copied().max().unwrap_or(0).into(),
            _ => 0,
        };
        let indices = self.primitive_count(corners) as u64 * self.topology().corners() as u64;
        4 * indices + SWEEP_BYTES_PER_CORNER * largest_polygon
    }

    pub(super) fn check(&self, corners: usize) -> Result<(), String> {
        match self
            .sizes()
            .map(|sizes| sizes.iter().copied().map(u64::from).sum::<u64>())
        {
            Some(needed) if needed > corners as u64 => Err(format!(
                "the faces need {needed} corners, but there are only {corners}"
            )),
            _ => Ok(()),
        }
    }

    /// The corners of each primitive, or `None` if they are 0, 1, 2 and so on to the last.
    pub(super) fn primitives(
        &self,
        positions: &[Vec3],
        corners: &[u32],
        repairs: &mut Vec<&'static str>,
    ) -> Option<Vec<u32>> {
        let per_primitive = self.topology().corners();
        let Some(sizes) = self.sizes() else {
            let left_over = corners.len() % per_primitive;
            if left_over == 0 {
                return None;
            }
            repairs.push("the indices end part of the way through a face; that face is left out");
            return Some((0..(corners.len() - left_over) as u32).collect());
        };
        let only_triangles =
            sizes.len() * 3 == corners.len() && sizes.iter().all(|&size| size == 3);
        if only_triangles && matches!(self, Self::Polygons(polygons) if polygons.holes.is_empty()) {
            return None;
        }

        let mut order = Vec::with_capacity(self.primitive_count(corners.len()) * per_primitive);
        match self {
            Self::Polygons(polygons) => {
                let position = |corner: u32| positions[corners[corner as usize] as usize].into();
                if !polygons.triangulate(position, &mut order) {
                    repairs
                        .push("a polygon crosses itself many times; it is drawn as a triangle fan");
                }
            }
            Self::Strips(_) => {
                for strip in ranges(sizes) {
                    for last in strip.clone().skip(2) {
                        // Every second triangle of a strip is listed with the opposite winding.
                        let odd = (last - strip.start) % 2;
                        order.extend([last - 2 + odd, last - 1 - odd, last]);
                    }
                }
            }
            Self::Fans(_) => {
                for fan in ranges(sizes) {
                    polygon::fan(fan, &mut order);
                }
            }
            _ => {
                for line in ranges(sizes) {
                    order.extend(line.clone().skip(1).flat_map(|last| [last - 1, last]));
                    if matches!(self, Self::LineLoops(_)) && line.len() > 2 {
                        order.extend([line.end - 1, line.start]);
                    }
                }
            }
        }
        Some(order)
    }
}

impl Polygons {
    /// Returns false if [`polygon::triangulate`] does so for any polygon.
    fn triangulate(&self, position: impl Fn(u32) -> DVec3, order: &mut Vec<u32>) -> bool {
        let mut hole_indices = self.holes.iter().copied().peekable();
        let mut rings = ranges(&self.sizes).zip(0..).peekable();
        let mut holes = Vec::new();
        let mut all_correct = true;
        while let Some((outer, _)) = rings.next() {
            holes.clear();
            while let Some((hole, _)) =
                rings.next_if(|(_, index)| hole_indices.next_if_eq(index).is_some())
            {
                if !hole.is_empty() {
                    holes.push(hole);
                }
            }
            all_correct &= polygon::triangulate(&position, outer, &holes, order);
        }
        all_correct
    }
}

/// Consecutive ranges with these sizes, starting at 0.
fn ranges(sizes: &[u32]) -> impl Iterator<Item = Range<u32>> {
    let mut end = 0;
    sizes.iter().map(move |size| {
        let start = end;
        end += size;
        start..end
    })
}
