//! Tangents for normal mapping, with the results of MikkTSpace, which normal maps are baked against
//! (Mikkelsen, "Simulation of Wrinkled Surfaces Revisited").
//!
//! A triangle's tangent is the direction in which u grows. At each vertex, triangles form a group if they share
//! edges and their texture is mirrored in the same way. The group's tangent is the mean of its triangles'
//! tangents, each projected into the vertex's tangent plane and weighted by its angle at the vertex.
//!
//! The groups are found by sorting the edges and by union-find, so the time does not depend on any vertex's valence.

use super::equal::{first_equal, position_key};
use super::weld::{Splitter, Vertices};
use crate::math::{DVec2, DVec3, Vec2};
use crate::scene::MeshData;
use rayon::prelude::*;

/// The approximate working memory of [`generate`].
pub(super) const BYTES_PER_CORNER: u64 = 72;

/// Generates tangents for one set of texture coordinates, if the mesh has that set and normals.
/// `uv_transform` is the normal map's, as in [`Map`](crate::scene::Map).
pub(super) fn generate(vertices: &mut Vertices, set: usize, uv_transform: [Vec2; 3]) {
    let data = &vertices.data;
    let Some(uvs) = data.uv_sets.get(set) else {
        return;
    };
    if uvs.is_empty() || data.normals.is_empty() {
        return;
    }
    let faces: Vec<Face> = (data.indices.as_chunks().0.par_iter())
        .map(|triangle| Face::new(data, uvs, uv_transform, triangle))
        .collect();
    let mut groups = group_corners(data, uvs, &faces);

    // A group's sum is stored at its first corner. It comes with the sign of the bitangent.
    let mut sums = vec![(DVec3::ZERO, 0.0); data.indices.len()];
    for corner in 0..data.indices.len() {
        let face = &faces[corner / 3];
        if face.sign != 0.0 {
            let (sum, sign) = &mut sums[groups.find(corner as u32) as usize];
            *sum += weighted_tangent(data, corner, face.tangent);
            *sign = face.sign;
        }
    }
    let mut splitter = Splitter::new(vec![[0.0; 4]; data.positions.len()]);
    for (corner, &vertex) in (0..).zip(&data.indices) {
        let (sum, sign) = sums[groups.find(corner) as usize];
        let tangent = match sum.try_normalize() {
            Some(tangent) => tangent.as_vec3(),
            None => data.normals[vertex as usize].any_orthonormal_vector(),
        };
        let sign = if sign < 0.0 { -1.0 } else { 1.0 };
        splitter.set(data, corner, [tangent.x, tangent.y, tangent.z, sign]);
    }
    vertices.data.tangents = splitter.finish(vertices);
}

/// One triangle's tangent space.
struct Face {
    tangent: DVec3,
    /// 1, or -1 if the texture is mirrored, or 0 if the triangle has no tangent.
    sign: f32,
}

impl Face {
    /// Solves `edge = du * tangent + dv * bitangent` for two edges.
    fn new(data: &MeshData, uvs: &[Vec2], uv_transform: [Vec2; 3], triangle: &[u32; 3]) -> Self {
        let [a, b, c] = triangle.map(|vertex| data.positions[vertex as usize].as_dvec3());
        let [uv_a, uv_b, uv_c] = triangle.map(|vertex| {
            let uv = uvs[vertex as usize].as_dvec2();
            let uv = uv.x * uv_transform[0].as_dvec2() + uv.y * uv_transform[1].as_dvec2();
            // In MikkTSpace, v points up the image.
            DVec2::new(uv.x, -uv.y)
        });
        let (uv_ab, uv_ac) = (uv_b - uv_a, uv_c - uv_a);
        let determinant = uv_ab.perp_dot(uv_ac);
        match (((b - a) * uv_ac.y - (c - a) * uv_ab.y) / determinant).try_normalize() {
            Some(tangent) => Self {
                tangent,
                sign: determinant.signum() as f32,
            },
            None => Self {
                tangent: DVec3::ZERO,
                sign: 0.0,
            },
        }
    }
}

/// The corner that is `steps` further round the same triangle.
fn next_corner(corner: usize, steps: usize) -> usize {
    corner - corner % 3 + (corner + steps) % 3
}

/// A triangle's tangent in the tangent plane at one corner, times the triangle's angle in that plane.
fn weighted_tangent(data: &MeshData, corner: usize, tangent: DVec3) -> DVec3 {
    let vertex = |steps| data.indices[next_corner(corner, steps)] as usize;
    let position = |steps| data.positions[vertex(steps)].as_dvec3();
    let normal = data.normals[vertex(0)].as_dvec3();
    let project = |vector: DVec3| vector.reject_from_normalized(normal).normalize_or_zero();
    let cosine = project(position(1) - position(0)).dot(project(position(2) - position(0)));
    project(tangent) * libm::acos(cosine.clamp(-1.0, 1.0))
}

/// Joins the corners that share a tangent.
fn group_corners(data: &MeshData, uvs: &[Vec2], faces: &[Face]) -> UnionFind {
    // Vertices with equal position, normal and texture coordinates count as one.
    let count = data.positions.len();
    let positions = first_equal(count, |vertex| position_key(data.positions[vertex]));
    let normals = first_equal(count, |vertex| position_key(data.normals[vertex]));
    let uvs = first_equal(count, |vertex| position_key(uvs[vertex].extend(0.0)));
    let welded = first_equal(count, |vertex| {
        (positions[vertex], normals[vertex], uvs[vertex])
    });

    // Each corner starts one half-edge. Sorting puts it next to its twin, which runs the other way.
    let half_edge = |corner: usize| {
        let [from, to] =
            [0, 1].map(|steps| welded[data.indices[next_corner(corner, steps)] as usize]);
        ([from.min(to), from.max(to)], from < to, corner as u32)
    };
    let mut half_edges: Vec<_> = (0..data.indices.len()).map(half_edge).collect();
    half_edges.par_sort_unstable();

    let mut groups = UnionFind::new(data.indices.len());
    // A triangle without a tangent takes the sign of the first neighbour that has one.
    let mut signs: Vec<f32> = faces.iter().map(|face| face.sign).collect();
    for edge in half_edges.chunk_by(|a, b| a.0 == b.0) {
        let (backward, forward) = edge.split_at(edge.partition_point(|half| !half.1));
        for (&(.., a), &(.., b)) in backward.iter().zip(forward) {
            let (a, b) = (a as usize, b as usize);
            if signs[a / 3] * signs[b / 3] >= 0.0 && signs[a / 3] + signs[b / 3] != 0.0 {
                let sign = (signs[a / 3] + signs[b / 3]).signum();
                (signs[a / 3], signs[b / 3]) = (sign, sign);
                groups.join(a as u32, next_corner(b, 1) as u32);
                groups.join(b as u32, next_corner(a, 1) as u32);
            }
        }
    }
    groups
}

/// Disjoint sets. Each is represented by its smallest member.
struct UnionFind {
    parents: Vec<u32>,
}

impl UnionFind {
    fn new(count: usize) -> Self {
        Self {
            parents: (0..count as u32).collect(),
        }
    }

    /// Uses path halving, which keeps the trees shallow without recursion.
    fn find(&mut self, mut item: u32) -> u32 {
        while self.parents[item as usize] != item {
            let grandparent = self.parents[self.parents[item as usize] as usize];
            self.parents[item as usize] = grandparent;
            item = grandparent;
        }
        item
    }

    fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find(a), self.find(b));
        self.parents[a.max(b) as usize] = a.min(b);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Vec3;
    use crate::scene::Map;
    use bevy_mikktspace::{Geometry, TangentSpace};

    /// A mesh, and the tangent that the reference implementation gives to each corner.
    struct Reference(MeshData, Vec<[f32; 4]>);

    impl Reference {
        fn vertex(&self, face: usize, corner: usize) -> usize {
            self.0.indices[3 * face + corner] as usize
        }
    }

    impl Geometry for Reference {
        fn num_faces(&self) -> usize {
            self.0.indices.len() / 3
        }

        fn num_vertices_of_face(&self, _: usize) -> usize {
            3
        }

        fn position(&self, face: usize, corner: usize) -> [f32; 3] {
            self.0.positions[self.vertex(face, corner)].into()
        }

        fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
            self.0.normals[self.vertex(face, corner)].into()
        }

        fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
            let uv = self.0.uv_sets[0][self.vertex(face, corner)];
            [uv.x, 1.0 - uv.y]
        }

        fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
            self.1[3 * face + corner] = space.unwrap().tangent_encoded();
        }
    }

    /// An uneven grid whose texture is mirrored about both centre lines.
    fn mirrored_grid(rng: &mut fastrand::Rng) -> MeshData {
        const SIDE: u32 = 9;
        let mut data = MeshData::default();
        let mut uvs = Vec::new();
        for vertex in 0..SIDE * SIDE {
            let mut noise = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 0.3;
            let point = Vec2::new((vertex % SIDE) as f32, (vertex / SIDE) as f32) - 4.0;
            data.positions.push(point.extend(0.0) + noise());
            data.normals.push((Vec3::Z + noise()).normalize());
            uvs.push((point.abs() + noise().truncate()) / 5.0);
            if point.max_element() < 4.0 {
                let quad = [0, 1, SIDE + 1, 0, SIDE + 1, SIDE];
                data.indices.extend(quad.map(|offset| vertex + offset));
            }
        }
        data.uv_sets.push(uvs);
        data
    }

    #[test]
    fn tangents_equal_those_of_mikktspace() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            let data = mirrored_grid(&mut rng);
            let mut reference = Reference(data.clone(), vec![[0.0; 4]; data.indices.len()]);
            bevy_mikktspace::generate_tangents(&mut reference).unwrap();
            let mut vertices = Vertices {
                data,
                sources: Vec::new(),
                sources_are_distinct: false,
                groups: Vec::new(),
            };
            generate(&mut vertices, 0, Map::UV_IDENTITY);
            for (&vertex, expected) in vertices.data.indices.iter().zip(reference.1) {
                let found = vertices.data.tangents[vertex as usize];
                let is_close = (0..4).all(|axis| (found[axis] - expected[axis]).abs() < 1e-4);
                assert!(is_close, "{found:?} is not {expected:?}");
            }
        }
    }
}
