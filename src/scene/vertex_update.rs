//! Gives a mesh new vertex positions, and recomputes its normals.

use super::{Mesh, MeshError, Topology};
use crate::math::{Vec3, corner_angle};
use crate::once::build_once;
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::OnceLock;

/// Fewer triangles than this are not worth a task of their own.
const MIN_TRIANGLES_PER_TASK: usize = 4096;

/// How the vertices of a mesh are related. All its deformed copies share this.
#[derive(Debug, Default)]
pub(super) struct SharedVertices {
    /// The last vertices may be copies that were made at creases. For each of those, the vertex that it copies.
    pub originals: Vec<u32>,
    /// For each vertex, the first that has the same position and normal, as on the two sides of a texture seam.
    pub first_equal: OnceLock<Vec<u32>>,
}

impl Mesh {
    /// The number of vertices that it was built from. They come first, and any others are copies of them that
    /// `import::build_mesh` made at creases.
    pub fn source_vertex_count(&self) -> usize {
        self.positions().len() - self.shared_vertices().originals.len()
    }

    /// The source vertex that a vertex is, or is a copy of.
    pub fn source_vertex(&self, vertex: u32) -> u32 {
        let copy = (vertex as usize).checked_sub(self.source_vertex_count());
        let original = copy.and_then(|copy| self.shared_vertices().originals.get(copy));
        original.copied().unwrap_or(vertex)
    }

    /// The same primitives with new positions, for each vertex or for each of the
    /// [source vertices](Self::source_vertex_count). Indices, texture coordinates and colours are shared.
    ///
    /// Without `normals`, they are recomputed: smooth edges and texture seams stay smooth, creases stay sharp, and
    /// a mesh that is shaded flat stays flat. Tangents are dropped, so normal maps use those of each triangle.
    ///
    /// # Errors
    /// If an array has the wrong length.
    pub fn with_positions(
        &self,
        positions: Vec<Vec3>,
        normals: Option<Vec<Vec3>>,
    ) -> Result<Self, MeshError> {
        let positions = self.with_copies(positions, "positions")?;
        let normals = match normals {
            Some(normals) => self.with_copies(normals, "normals")?,
            None if self.normals().is_empty() || self.topology() != Topology::Triangles => {
                self.normals().to_vec()
            }
            None => self.smooth_normals(&positions)?,
        };
        self.deformed(positions, normals, Vec::new())
    }

    /// Extends values for the source vertices to all vertices.
    fn with_copies(
        &self,
        mut values: Vec<Vec3>,
        attribute: &'static str,
    ) -> Result<Vec<Vec3>, MeshError> {
        if values.len() == self.source_vertex_count() {
            for &original in &self.shared_vertices().originals {
                values.push(values[original as usize]);
            }
        }
        if values.len() != self.positions().len() {
            return Err(MeshError::AttributeLength {
                attribute,
                found: values.len(),
                vertices: self.source_vertex_count(),
            });
        }
        Ok(values)
    }

    /// The angle-weighted mean of the face normals at each vertex, as the importers compute it.
    fn smooth_normals(&self, positions: &[Vec3]) -> Result<Vec<Vec3>, MeshError> {
        let first_equal = build_once(&self.shared_vertices().first_equal, || {
            Ok(self.first_equal_vertices())
        })?;
        // Vertices that were equal share a normal only while they stay together.
        let point = |vertex: usize| match first_equal[vertex] as usize {
            first if positions[first] == positions[vertex] => first,
            _ => vertex,
        };
        let weighted_normals = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
            let normal = (b - a).as_dvec3().cross((c - a).as_dvec3());
            let normal = normal.normalize_or_zero().as_vec3();
            [(a, b, c), (b, c, a), (c, a, b)].map(|(a, b, c)| normal * corner_angle(a, b, c))
        };
        let triangles = self.indices().as_chunks::<3>().0.par_iter();
        let triangles = triangles.with_min_len(MIN_TRIANGLES_PER_TASK);
        let corners: Vec<[Vec3; 3]> = triangles.map(weighted_normals).collect();

        // One thread does the sums, so that rounding does not depend on the thread count.
        let mut sums = vec![Vec3::ZERO; positions.len()];
        for (&vertex, &normal) in self.indices().iter().zip(corners.as_flattened()) {
            sums[point(vertex as usize)] += normal;
        }
        let normal = |(vertex, &previous)| sums[point(vertex)].normalize_or(previous);
        Ok(self.normals().iter().enumerate().map(normal).collect())
    }

    fn first_equal_vertices(&self) -> Vec<u32> {
        // Adding zero converts -0 to 0.
        let bits = |vector: &Vec3| (vector + 0.0).to_array().map(f32::to_bits);
        let mut seen = HashMap::new();
        (self.positions().iter().zip(self.normals()).zip(0..))
            .map(|((position, normal), vertex)| {
                *seen.entry([position, normal].map(bits)).or_insert(vertex)
            })
            .collect()
    }
}
