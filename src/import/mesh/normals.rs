//! Normals for meshes that lack them: smooth across gentle edges, sharp across creases.
//!
//! A corner's normal is the mean of the faces at its point that lie within the crease angle of its own,
//! each weighted by its angle there (Thürmer and Wüthrich, "Computing vertex normals from polygonal facets").
//! Most points have no crease, and one mean serves all their corners. Only the rest are taken corner by corner.

use super::chunks::{self, GRAIN, fill, in_chunks, vectors};
use super::equal::{first_equal, position_key};
use super::weld::{Splitter, Vertices};
use crate::bulk::Bulk;
use crate::math::Vec3;
use crate::scene::MeshData;
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Work that alternates between all threads and one goes this many items at a time, to need no array for them all.
const BLOCK: usize = 1 << 18;

/// Brings each normal to length 1, or to zero if it has no direction. Returns whether all have one.
pub(super) fn normalise(normals: &mut [Vec3]) -> bool {
    chunks::all(normals, |normal| {
        *normal = normal.normalize_or_zero();
        *normal != Vec3::ZERO
    })
}

/// Computes the normals that are zero; or all, if the triangles have none.
pub(super) fn compute(vertices: &mut Vertices, crease_angle: f32) {
    let (data, points) = (&vertices.data, points(vertices));
    let mut surface = Surface::new(data, &points);
    let given = |vertex: usize| {
        data.normals
            .get(vertex)
            .copied()
            .filter(|&normal| normal != Vec3::ZERO)
    };
    let means = &surface.means[..];
    let shared = |vertex: usize| given(vertex).unwrap_or(means[points[vertex] as usize]);
    let mut splitter = Splitter::new(vectors(points.len(), shared));

    let creased = surface.creased_corners(crease_angle);
    let (fans, least_cosine) = (Fans::new(&surface, &creased), libm::cosf(crease_angle));
    let own = |corner: u32| {
        given(data.indices[corner as usize] as usize).unwrap_or_else(|| {
            surface.creased_normal(corner, fans.at(surface.point(corner)), least_cosine)
        })
    };
    for corners in creased.chunks(BLOCK) {
        let normals = vectors(corners.len(), |index| own(corners[index]));
        corners
            .iter()
            .zip(normals)
            .for_each(|(&corner, normal)| splitter.set(data, corner, normal));
    }
    drop(surface);
    vertices.data.normals = splitter.finish(vertices);
}

/// A number for each vertex, which is the same for those that are at one place and in one smoothing group.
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
    let places = first_equal(positions.len(), |vertex| position_key(positions[vertex]));
    if groups.is_empty() {
        places
    } else {
        first_equal(places.len(), |vertex| (places[vertex], groups[vertex], 0))
    }
    .into()
}

/// Triangles that meet at points.
struct Surface<'a> {
    data: &'a MeshData,
    /// The point of each vertex.
    points: &'a [u32],
    /// Each triangle's unit normal, or zero.
    faces: Bulk<Vec3>,
    /// For each point, the mean of all its faces, or zero.
    means: Bulk<Vec3>,
}

impl<'a> Surface<'a> {
    fn new(data: &'a MeshData, points: &'a [u32]) -> Self {
        let triangles = data.indices.as_chunks::<3>().0;
        let mut faces = Bulk::<Vec3>::zeroed(triangles.len());
        let mut means =
            Bulk::<Vec3>::zeroed(points.iter().max().map_or(0, |&last| last as usize + 1));
        let corners = |triangle: &[u32; 3]| triangle.map(|vertex| data.positions[vertex as usize]);
        let (sums, mut angles) = (&mut means[..], vec![Vec3::ZERO; triangles.len().min(BLOCK)]);
        for (triangles, faces) in triangles.chunks(BLOCK).zip(faces.chunks_mut(BLOCK)) {
            fill(faces, |index| {
                let [a, b, c] = corners(&triangles[index]).map(Vec3::as_dvec3);
                (b - a).cross(c - a).normalize_or_zero().as_vec3()
            });
            fill(&mut angles[..triangles.len()], |index| {
                let [a, b, c] = corners(&triangles[index]);
                Vec3::new(angle(a, b, c), angle(b, c, a), angle(c, a, b))
            });
            // One thread adds them up, so that they round in one order.
            for ((triangle, &face), angles) in triangles.iter().zip(&*faces).zip(&angles) {
                (0..3).for_each(|corner| {
                    sums[points[triangle[corner] as usize] as usize] += face * angles[corner]
                });
            }
        }
        normalise(sums);
        Self {
            data,
            points,
            faces,
            means,
        }
    }

    fn point(&self, corner: u32) -> usize {
        self.points[self.data.indices[corner as usize] as usize] as usize
    }

    /// The corners at the points that a crease may run through, in rising order.
    fn creased_corners(&mut self, crease_angle: f32) -> Vec<u32> {
        // Where all faces are within half the angle of their mean, none is across a crease from another.
        let (least_cosine, means) = (libm::cosf(crease_angle / 2.0), &self.means[..]);
        let is_creased: Vec<_> = means.iter().map(|_| AtomicBool::new(false)).collect();
        in_chunks(&mut self.faces, &|first, faces| {
            for (triangle, &face) in self.data.indices[3 * first..].chunks_exact(3).zip(&*faces) {
                for point in triangle
                    .iter()
                    .map(|&vertex| self.points[vertex as usize] as usize)
                {
                    if means[point] == Vec3::ZERO
                        || (face.dot(means[point]) < least_cosine && face != Vec3::ZERO)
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

    /// `fan` is all the corners at this one's point.
    fn creased_normal(&self, corner: u32, fan: &[u32], least_cosine: f32) -> Vec3 {
        // Where very many faces meet, only those listed nearby are asked, which keeps the cost linear.
        const REACH: usize = 24;
        let own = if fan.len() > REACH {
            fan.partition_point(|&other| other < corner)
        } else {
            0
        };
        let nearby = &fan[own.saturating_sub(REACH)..fan.len().min(own + REACH + 1)];
        let (
            MeshData {
                positions, indices, ..
            },
            faces,
        ) = (self.data, &self.faces[..]);
        let face = |corner: u32| faces[corner as usize / 3];
        let weighted = |&corner: &u32| {
            let position = |step: u32| {
                positions[indices[(corner - corner % 3 + (corner + step) % 3) as usize] as usize]
            };
            face(corner) * angle(position(0), position(1), position(2))
        };
        let alike = nearby
            .iter()
            .filter(|&&other| face(other).dot(face(corner)) >= least_cosine);
        let mean = alike.map(weighted).sum::<Vec3>().normalize_or_zero();
        [mean, face(corner)]
            .into_iter()
            .find(|&normal| normal != Vec3::ZERO)
            .unwrap_or(Vec3::Z)
    }
}

/// The angle of a triangle at its corner `at`.
#[inline]
fn angle(at: Vec3, next: Vec3, last: Vec3) -> f32 {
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

/// Some corners, sorted by their points: point p has `corners[starts[p]..starts[p + 1]]`, in rising order.
struct Fans {
    starts: Vec<u32>,
    corners: Vec<u32>,
}

impl Fans {
    fn new(surface: &Surface, rising: &[u32]) -> Self {
        let points = if rising.is_empty() {
            0
        } else {
            surface.means.len()
        };
        let (mut starts, mut corners) = (vec![0u32; points + 1], vec![0; rising.len()]);
        rising
            .iter()
            .for_each(|&corner| starts[surface.point(corner)] += 1);
        (1..starts.len()).for_each(|point| starts[point] += starts[point - 1]);
        for &corner in rising.iter().rev() {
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
