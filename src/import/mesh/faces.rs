//! From polygons, strips and fans to triangles, lines and points.

use crate::math::{DVec2, DVec3, Vec3};
use crate::scene::Topology;
use std::ops::Range;

/// How a run of corners is joined. Lists give the number of corners in each strip or fan, in turn.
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

/// Rings of corners: each polygon's outline, followed by its holes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Polygons {
    /// The number of corners in each ring.
    pub sizes: Vec<u32>,
    /// Which rings are holes, as rising indices into `sizes`.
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

    /// About how many primitives there will be.
    pub(super) fn primitive_count(&self, corners: usize) -> usize {
        let each = self.topology().corners();
        self.sizes().map_or(corners / each, |sizes| {
            corners.saturating_sub(sizes.len() * (each - 1))
        })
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

    /// The corner numbers of each primitive, or `None` if they are just 0, 1, 2 and so on to the last.
    pub(super) fn primitives(
        &self,
        positions: &[Vec3],
        corners: &[u32],
        repairs: &mut Vec<&'static str>,
    ) -> Option<Vec<u32>> {
        let each = self.topology().corners();
        let Some(sizes) = self.sizes() else {
            let spare = corners.len() % each;
            return (spare > 0).then(|| {
                repairs
                    .push("the indices end part of the way through a face; that face is left out");
                (0..(corners.len() - spare) as u32).collect()
            });
        };
        let only_triangles =
            sizes.len() * 3 == corners.len() && sizes.iter().all(|&size| size == 3);
        if only_triangles && matches!(self, Self::Polygons(polygons) if polygons.holes.is_empty()) {
            return None;
        }
        let mut order = Vec::with_capacity(self.primitive_count(corners.len()) * each);
        let runs = sizes.iter().scan(0, |end, size| {
            Some(std::mem::replace(end, *end + size)..*end)
        });
        match self {
            Self::Polygons(polygons) => {
                let mut cutter = Cutter {
                    positions,
                    corners,
                    earcut: earcut::Earcut::new(),
                    cut: Vec::new(),
                };
                let mut holes = polygons.holes.iter().copied().peekable();
                let mut rings = runs.zip(0..).peekable();
                while let Some((outline, _)) = rings.next() {
                    let (mut end, mut hole_starts) = (outline.end, Vec::new());
                    while let Some((hole, _)) =
                        rings.next_if(|(_, ring)| holes.next_if_eq(ring).is_some())
                    {
                        hole_starts
                            .extend((!hole.is_empty()).then_some(hole.start - outline.start));
                        end = hole.end;
                    }
                    cutter.triangulate(outline, &hole_starts, end, &mut order);
                }
            }
            Self::Strips(_) => runs.for_each(|run| {
                for last in run.clone().skip(2) {
                    // Every other triangle of a strip is listed backwards.
                    let odd = (last - run.start) % 2;
                    order.extend([last - 2 + odd, last - 1 - odd, last]);
                }
            }),
            Self::Fans(_) => runs.for_each(|run| fan(run, &mut order)),
            _ => runs.for_each(|run| {
                order.extend(run.clone().skip(1).flat_map(|last| [last - 1, last]));
                if matches!(self, Self::LineLoops(_)) && run.len() > 2 {
                    order.extend([run.end - 1, run.start]);
                }
            }),
        }
        Some(order)
    }
}

fn fan(ring: Range<u32>, order: &mut Vec<u32>) {
    for last in ring.clone().skip(2) {
        order.extend([ring.start, last - 1, last]);
    }
}

/// Cuts polygons into triangles that face the same way.
struct Cutter<'a> {
    positions: &'a [Vec3],
    corners: &'a [u32],
    earcut: earcut::Earcut<f64>,
    cut: Vec<u32>,
}

impl Cutter<'_> {
    /// The holes lie between the outline's end and `end`. Their starts count from the outline's.
    fn triangulate(
        &mut self,
        outline: Range<u32>,
        hole_starts: &[u32],
        end: u32,
        order: &mut Vec<u32>,
    ) {
        let start = outline.start;
        if outline.len() < 3 || (outline.len() == 3 && hole_starts.is_empty()) {
            return fan(outline, order);
        }
        let (positions, corners) = (self.positions, self.corners);
        let position = |corner: u32| positions[corners[corner as usize] as usize].as_dvec3();
        let point = |corner: u32| position(corner) - position(start);
        let fan_areas = || (start + 2..outline.end).map(|last| point(last - 1).cross(point(last)));
        let normal: DVec3 = fan_areas().sum();
        // A fan is right whenever none of its triangles is turned over.
        let fan_serves = hole_starts.is_empty() && fan_areas().all(|area| area.dot(normal) >= 0.0);
        let Some(normal) = normal.try_normalize().filter(|_| !fan_serves) else {
            return fan(outline, order);
        };
        if !(start..end).all(|corner| point(corner).is_finite()) {
            return fan(outline, order);
        }

        let (across, up) = normal.any_orthonormal_pair();
        let flat =
            |corner: u32| DVec2::new(point(corner).dot(across), point(corner).dot(up)).to_array();
        self.earcut
            .earcut((start..end).map(flat), hole_starts, &mut self.cut);
        for triangle in self.cut.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|corner| start + corner);
            let faces_front = (point(b) - point(a)).cross(point(c) - point(a)).dot(normal) >= 0.0;
            order.extend(if faces_front { [a, b, c] } else { [a, c, b] });
        }
        // Corners in a line give no triangle. One of no area stands in, so that later ones keep their numbers.
        let expected = (end - start) as usize + 2 * hole_starts.len() - 2;
        order.extend(std::iter::repeat_n(
            start,
            (3 * expected).saturating_sub(self.cut.len()),
        ));
    }
}
