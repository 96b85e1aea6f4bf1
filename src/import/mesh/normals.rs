//! Computes vertex normals for meshes that lack them: smooth across shallow edges, sharp across creases.
//!
//! A corner's normal is the angle-weighted mean of the face normals at its position that are within the crease angle
//! of its own face (Thürmer and Wüthrich, "Computing vertex normals from polygonal facets"). A *point* is a position
//! in one smoothing group. Most points have no crease, so all their corners share one mean. Only the corners of the
//! other points are computed one by one.

use super::chunks::{self, GRAIN, fill, in_chunks, vectors};
use super::equal::{first_equal, position_key};
use super::weld::{Splitter, Vertices};
use crate::import::ImportError;
use crate::import::context::Context;
use crate::large_array::LargeArray;
use crate::math::{Vec3, corner_angle};
use crate::scene::MeshData;
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The approximate working memory of [`compute`].
pub(super) const BYTES_PER_CORNER: u64 = 16;

/// Steps that alternate between parallel and serial work take this many items at a time, to bound their memory.
const BLOCK: usize = 1 << 18;

/// Normalises each normal, or sets it to zero if that is impossible. Returns whether all are valid.
pub(super) fn normalise(normals: &mut [Vec3]) -> bool {
    chunks::all(normals, |normal| {
        *normal = normal.normalize_or_zero();
        *normal != Vec3::ZERO
    })
}

/// Computes the normals that are zero, or all normals if the mesh has none.
pub(super) fn compute(
    context: &Context,
    vertices: &mut Vertices,
    crease_angle: f32,
) -> Result<(), ImportError> {
    let data = &vertices.data;
    let points = points(vertices);
    let mut surface = Surface::new(data, &points).ok_or_else(|| context.out_of_memory())?;
    let stored = |vertex: usize| {
        data.normals
            .get(vertex)
            .copied()
            .filter(|&normal| normal != Vec3::ZERO)
    };
    let means = &surface.means[..];
    let shared = |vertex: usize| stored(vertex).unwrap_or(means[points[vertex] as usize]);
    let mut splitter = Splitter::new(vectors(points.len(), shared));

    let creased = surface.creased_corners(crease_angle);
    let fans = Fans::new(&surface, &creased);
    let min_cosine = libm::cosf(crease_angle);
    let corner_normal = |corner: u32| {
        stored(data.indices[corner as usize] as usize).unwrap_or_else(|| {
            surface.creased_normal(corner, fans.at(surface.point(corner)), min_cosine)
        })
    };
    for corners in creased.chunks(BLOCK) {
        let normals = vectors(corners.len(), |index| corner_normal(corners[index]));
        for (&corner, normal) in corners.iter().zip(normals) {
            splitter.set(data, corner, normal);
        }
    }
    drop(surface);
    vertices.data.normals = splitter.finish(vertices);
    Ok(())
}

/// The point of each vertex: a number shared by vertices with the same position and smoothing group.
fn points(vertices: &Vertices) -> Cow<'_, [u32]> {
    let Vertices {
        data: MeshData { positions, .. },
        sources,
        groups,
        sources_are_distinct,
    } = vertices;
    if *sources_are_distinct {
        return sources.into();
    }
    let by_position = first_equal(positions.len(), |vertex| position_key(positions[vertex]));
    if groups.is_empty() {
        by_position
    } else {
        first_equal(by_position.len(), |vertex| {
            (by_position[vertex], groups[vertex], 0)
        })
    }
    .into()
}

/// A mesh with its face normals, and their mean at each point.
struct Surface<'a> {
    data: &'a MeshData,
    /// The point of each vertex.
    points: &'a [u32],
    /// Each triangle's unit normal, or zero.
    faces: LargeArray<Vec3>,
    /// For each point, the mean of its face normals, or zero.
    means: LargeArray<Vec3>,
}

impl<'a> Surface<'a> {
    /// Returns `None` if there is not enough memory.
    fn new(data: &'a MeshData, points: &'a [u32]) -> Option<Self> {
        let triangles = data.indices.as_chunks::<3>().0;
        let mut faces = LargeArray::<Vec3>::try_zeroed(triangles.len())?;
        let mut means = LargeArray::<Vec3>::try_zeroed(
            points.iter().max().map_or(0, |&last| last as usize + 1),
        )?;
        let corners = |triangle: &[u32; 3]| triangle.map(|vertex| data.positions[vertex as usize]);
        let sums = &mut means[..];
        let mut angles = vec![Vec3::ZERO; triangles.len().min(BLOCK)];
        for (triangles, faces) in triangles.chunks(BLOCK).zip(faces.chunks_mut(BLOCK)) {
            fill(faces, |index| {
                let [a, b, c] = corners(&triangles[index]).map(Vec3::as_dvec3);
                (b - a).cross(c - a).normalize_or_zero().as_vec3()
            });
            fill(&mut angles[..triangles.len()], |index| {
                let [a, b, c] = corners(&triangles[index]);
                Vec3::new(
                    corner_angle(a, b, c),
                    corner_angle(b, c, a),
                    corner_angle(c, a, b),
                )
            });
            // One thread does the sums, so that rounding does not depend on the thread count.
            for ((triangle, &face), angles) in triangles.iter().zip(&*faces).zip(&angles) {
                for corner in 0..3 {
                    sums[points[triangle[corner] as usize] as usize] += face * angles[corner];
                }
            }
        }
        normalise(sums);
        Some(Self {
            data,
            points,
            faces,
            means,
        })
    }

    fn point(&self, corner: u32) -> usize {
        self.points[self.data.indices[corner as usize] as usize] as usize
    }

    /// The corners at the points that a crease may run through, in ascending order.
    fn creased_corners(&mut self, crease_angle: f32) -> Vec<u32> {
        // If all faces are within half the crease angle of their mean, no two of them form a crease.
        let min_cosine = libm::cosf(crease_angle / 2.0);
        let means = &self.means[..];
        let is_creased: Vec<_> = means.iter().map(|_| AtomicBool::new(false)).collect();
        in_chunks(&mut self.faces, &|first, faces| {
            for (triangle, &face) in self.data.indices[3 * first..].chunks_exact(3).zip(&*faces) {
                for point in triangle
                    .iter()
                    .map(|&vertex| self.points[vertex as usize] as usize)
                {
                    if means[point] == Vec3::ZERO
                        || (face.dot(means[point]) < min_cosine && face != Vec3::ZERO)
                    {
                        is_creased[point].store(true, Relaxed);
                    }
                }
            }
        });
        let corners = (0..self.data.indices.len() as u32)
            .into_par_iter()
            .with_min_len(GRAIN);
        corners
            .filter(|&corner| is_creased[self.point(corner)].load(Relaxed))
            .collect()
    }

    /// The normal at a corner. `fan` is all the corners at the same point.
    fn creased_normal(&self, corner: u32, fan: &[u32], min_cosine: f32) -> Vec3 {
        // At a point of high valence, only the faces listed near this one are used. This keeps the time linear.
        const WINDOW: usize = 24;
        let own_index = if fan.len() > WINDOW {
            fan.partition_point(|&other| other < corner)
        } else {
            0
        };
        let nearby = &fan[own_index.saturating_sub(WINDOW)..fan.len().min(own_index + WINDOW + 1)];
        let MeshData {
            positions, indices, ..
        } = self.data;
        let faces = &self.faces[..];
        let face = |corner: u32| faces[corner as usize / 3];
        let weighted = |&corner: &u32| {
            let position = |step: u32| {
                positions[indices[(corner - corner % 3 + (corner + step) % 3) as usize] as usize]
            };
            face(corner) * corner_angle(position(0), position(1), position(2))
        };
        let smooth = nearby
            .iter()
            .filter(|&&other| face(other).dot(face(corner)) >= min_cosine);
        let mean = smooth.map(weighted).sum::<Vec3>().normalize_or_zero();
        [mean, face(corner)]
            .into_iter()
            .find(|&normal| normal != Vec3::ZERO)
            .unwrap_or(Vec3::Z)
    }
}

/// Corners grouped by point, in compressed sparse row form: point p has `corners[starts[p]..starts[p + 1]]`, in ascending order.
struct Fans {
    starts: Vec<u32>,
    corners: Vec<u32>,
}

impl Fans {
    fn new(surface: &Surface, ascending: &[u32]) -> Self {
        let points = if ascending.is_empty() {
            0
        } else {
            surface.means.len()
        };
        let mut starts = vec![0u32; points + 1];
        let mut corners = vec![0; ascending.len()];
        // A counting sort.
        for &corner in ascending {
            starts[surface.point(corner)] += 1;
        }
        for point in 1..starts.len() {
            starts[point] += starts[point - 1];
        }
        for &corner in ascending.iter().rev() {
            let start = &mut starts[surface.point(corner)];
            *start -= 1;
            corners[*start as usize] = corner;
        }
        Self { starts, corners }
    }

    fn at(&self, point: usize) -> &[u32] {
        &self.corners[self.starts[point] as usize..self.starts[point + 1] as usize]
    }
}
