//! Normals for meshes that lack them: smooth across gentle edges, sharp across creases.
//!
//! A corner's normal is the mean of the faces at its point that lie within the crease angle of its own,
//! each weighted by its angle there (Thürmer and Wüthrich, "Computing vertex normals from polygonal facets").

use super::positions::merge_equal_expecting;
use super::weld::{Splitter, Vertices};
use crate::math::Vec3;
use crate::scene::MeshData;
use rayon::prelude::*;

/// The least work that is worth handing to another thread.
const GRAIN: usize = 4096;

/// Brings each normal to length 1, or to zero if it has no direction. Returns whether all have one.
pub(super) fn normalise(normals: &mut [Vec3]) -> bool {
    normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    !normals.contains(&Vec3::ZERO)
}

/// Computes the normals that are zero; or all, if the triangles have none.
pub(super) fn compute(vertices: &mut Vertices, crease_angle: f32) {
    let data = &vertices.data;
    let surface = Surface::new(data);
    let (least_cosine, least_half_cosine) = (libm::cosf(crease_angle), libm::cosf(crease_angle / 2.0));

    // Where all faces are within half the angle of their mean, none is across a crease from another.
    let smooth_normal = |point: usize| {
        let corners = surface.corners_at(point);
        let mean = surface.mean(corners.iter().copied());
        let mut faces = corners.iter().map(|&corner| surface.face(corner));
        if faces.all(|face| face == Vec3::ZERO || face.dot(mean) >= least_half_cosine) { mean } else { Vec3::ZERO }
    };
    let smooth: Vec<Vec3> = (0..surface.point_count()).into_par_iter().with_min_len(GRAIN).map(smooth_normal).collect();
    let shared_normal = |vertex: usize| {
        let given = data.normals.get(vertex).copied().filter(|&normal| normal != Vec3::ZERO);
        given.or_else(|| Some(smooth[surface.points[vertex] as usize]).filter(|&normal| normal != Vec3::ZERO))
    };
    if let Some(normals) = (0..data.positions.len()).map(shared_normal).collect() {
        vertices.data.normals = normals;
        return;
    }

    let corner_normal = |corner: usize| {
        let vertex = data.indices[corner] as usize;
        shared_normal(vertex).unwrap_or_else(|| surface.creased_normal(corner as u32, least_cosine))
    };
    // A block at a time, so that no array holds a normal for every corner.
    const BLOCK: usize = 1 << 18;
    let (mut splitter, mut normals) = (Splitter::new(data), Vec::new());
    for (block, indices) in data.indices.chunks(BLOCK).enumerate() {
        let corners = block * BLOCK..block * BLOCK + indices.len();
        corners.into_par_iter().with_min_len(GRAIN).map(corner_normal).collect_into_vec(&mut normals);
        indices.iter().zip(&normals).for_each(|(&vertex, &normal)| splitter.push(vertex, normal));
    }
    drop((surface, smooth));
    vertices.data.normals = splitter.finish(vertices);
}

/// Triangles, with the corners that meet at each distinct point.
struct Surface<'a> {
    data: &'a MeshData,
    /// Each triangle's unit normal, or zero.
    faces: Vec<Vec3>,
    /// The point of each vertex.
    points: Vec<u32>,
    /// Point p has the corners `corners[starts[p]..starts[p + 1]]`, in rising order.
    starts: Vec<u32>,
    corners: Vec<u32>,
}

impl<'a> Surface<'a> {
    fn new(data: &'a MeshData) -> Self {
        let face = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| data.positions[vertex as usize].as_dvec3());
            (b - a).cross(c - a).normalize_or_zero().as_vec3()
        };
        let faces = || data.indices.as_chunks().0.par_iter().with_min_len(GRAIN).map(face).collect();
        let adjacency = || {
            let (distinct, points) = merge_equal_expecting(data.positions.len(), data.positions.iter().copied());
            let mut starts = vec![0u32; distinct.len() + 1];
            drop(distinct);
            data.indices.iter().for_each(|&vertex| starts[points[vertex as usize] as usize] += 1);
            (1..starts.len()).for_each(|point| starts[point] += starts[point - 1]);
            let mut corners = vec![0; data.indices.len()];
            for (corner, &vertex) in data.indices.iter().enumerate().rev() {
                let start = &mut starts[points[vertex as usize] as usize];
                *start -= 1;
                corners[*start as usize] = corner as u32;
            }
            (points, starts, corners)
        };
        let (faces, (points, starts, corners)) =
            if data.indices.len() < GRAIN { (faces(), adjacency()) } else { rayon::join(faces, adjacency) };
        Self { data, faces, points, starts, corners }
    }

    fn point_count(&self) -> usize {
        self.starts.len() - 1
    }

    fn corners_at(&self, point: usize) -> &[u32] {
        &self.corners[self.starts[point] as usize..self.starts[point + 1] as usize]
    }

    fn face(&self, corner: u32) -> Vec3 {
        self.faces[corner as usize / 3]
    }

    fn angle(&self, corner: u32) -> f32 {
        let first = corner - corner % 3;
        let position =
            |step: u32| self.data.positions[self.data.indices[(first + (corner + step) % 3) as usize] as usize];
        let [a, b] = [1, 2].map(|step| (position(step) - position(0)).as_dvec3());
        let cosine = (a.dot(b) / (a.length_squared() * b.length_squared()).sqrt()) as f32;
        // The arc cosine to within 0.0001: Abramowitz and Stegun, 4.4.45.
        let x = if cosine.abs() < 1.0 { cosine.abs() } else { 0.999_999_9 };
        let acute = (1.0 - x).sqrt() * (1.570_728_8 + x * (-0.212_114_4 + x * (0.074_261 - x * 0.018_729_3)));
        if cosine < 0.0 { std::f32::consts::PI - acute } else { acute }
    }

    fn mean(&self, corners: impl Iterator<Item = u32>) -> Vec3 {
        corners.map(|corner| self.face(corner) * self.angle(corner)).sum::<Vec3>().normalize_or_zero()
    }

    fn creased_normal(&self, corner: u32, least_cosine: f32) -> Vec3 {
        // Where very many faces meet, only those listed nearby are asked, which keeps the cost linear.
        const REACH: usize = 24;
        let all = self.corners_at(self.points[self.data.indices[corner as usize] as usize] as usize);
        let own = if all.len() > REACH { all.partition_point(|&other| other < corner) } else { 0 };
        let nearby = &all[own.saturating_sub(REACH)..all.len().min(own + REACH + 1)];
        let face = self.face(corner);
        let mean = self.mean(nearby.iter().copied().filter(|&other| self.face(other).dot(face) >= least_cosine));
        [mean, face].into_iter().find(|&normal| normal != Vec3::ZERO).unwrap_or(Vec3::Z)
    }
}
