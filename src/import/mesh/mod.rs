//! Converts geometry as files store it to indexed meshes.
//!
//! ```text
//! faces --triangulate--> triangles --weld--> one index for all attributes --normals, tangents--> Mesh
//! ```
//!
//! A *corner* is a face-vertex: one use of a position by one face. A file may give each attribute its own index at
//! each corner. A *vertex* of the result is a combination of attribute values that some corners share.

mod arrays;
mod builder;
mod chunks;
mod equal;
mod faces;
mod normals;
mod polygon;
mod positions;
mod sweep;
mod tangents;
mod weld;
mod winding;

pub use arrays::{MeshOptions, build_mesh};
pub(crate) use builder::{ABSENT, Attribute, MeshBuilder, Smoothing};
pub(crate) use chunks::in_chunks;
pub(crate) use equal::merge_equal;
pub(crate) use faces::{Faces, Polygons};
pub(crate) use positions::{place, recentre, recentre_f32};

use super::context::Context;
use super::{ImportError, Limit};
use crate::math::{Vec2, Vec3};
use crate::scene::{Map, Mesh, MeshData, Topology};
use std::fmt::Display;

/// A mesh, and what its reader needs to know about how it was built.
pub(crate) struct Built {
    pub mesh: Mesh,
    /// For each vertex, its index in the builder's `positions`. Skin weights and morph targets use that index.
    pub sources: Vec<u32>,
    /// Defects that were repaired. The caller reports them as warnings.
    pub repairs: Vec<&'static str>,
}

impl MeshBuilder<'_> {
    /// Builds the mesh, counts its triangles against the limit, and warns of repairs.
    pub fn build(self, context: &Context, place: impl Display) -> Result<Built, ImportError> {
        let built = self.build_quietly(context, &place)?;
        for repair in &built.repairs {
            context.warn(&place, repair);
        }
        Ok(built)
    }

    /// Like [`build`](Self::build), but leaves the warnings to the caller, so it can run on many threads.
    pub fn build_quietly(
        mut self,
        context: &Context,
        place: impl Display,
    ) -> Result<Built, ImportError> {
        let primitive_count = self.faces.primitive_count(self.corners.len());
        context.spend(Limit::Triangles, primitive_count)?;
        self.check_indices()
            .map_err(|message| context.invalid(&place, message))?;
        let is_flat = self.smoothing == Smoothing::Flat || context.options.crease_angle <= 0.0;
        let crease_angle = if matches!(self.smoothing, Smoothing::Groups(_)) && !is_flat {
            std::f32::consts::PI
        } else {
            context.options.crease_angle
        };
        let tangents_for = self.tangents_for;
        let normal_map_transform = self.normal_map_transform.unwrap_or(Map::UV_IDENTITY);

        let mut repairs = Vec::new();
        let faces = std::mem::take(&mut self.faces);
        context.check_memory(faces.working_memory(self.corners.len()))?;
        let order = faces.primitives(&self.positions, &self.corners, &mut repairs);
        let mut vertices = weld::weld(context, self, faces.topology(), order)?;
        let corner_count = vertices.data.indices.len() as u64;

        replace_invalid_values(&mut vertices.data, &mut repairs);
        let all_normals_valid = normals::normalise(&mut vertices.data.normals);
        if vertices.data.topology == Topology::Triangles {
            let has_normals = !vertices.data.normals.is_empty();
            if has_normals || !is_flat {
                context.check_memory(corner_count * normals::BYTES_PER_CORNER)?;
            }
            // A few folded triangles are normal in a scan or a simplified mesh, and need no warning.
            if has_normals && winding::reverse_opposed_normals(&mut vertices) > 0.01 {
                repairs.push("some normals oppose the winding of their faces; they are reversed");
            }
            if !all_normals_valid {
                repairs.push("some normals are zero or missing; they are computed from the faces");
            }
            if !all_normals_valid || (!has_normals && !is_flat) {
                normals::compute(context, &mut vertices, crease_angle)?;
            }
            if let Some(set) = tangents_for
                && vertices.data.tangents.is_empty()
            {
                context.check_memory(corner_count * tangents::BYTES_PER_CORNER)?;
                tangents::generate(&mut vertices, set, normal_map_transform);
            }
        } else if !all_normals_valid {
            fill_missing_normals(&mut vertices.data.normals);
        }
        let mesh = Mesh::new(vertices.data).map_err(|error| context.invalid(place, error))?;
        Ok(Built {
            mesh,
            sources: vertices.sources,
            repairs,
        })
    }
}

/// Replaces texture coordinates and colours that are not finite, and clamps colours.
fn replace_invalid_values(data: &mut MeshData, repairs: &mut Vec<&'static str>) {
    if !chunks::all(&mut data.positions, |position| position.is_finite()) {
        repairs.push("some positions are not finite numbers; what uses them is not drawn");
    }
    for set in &mut data.uv_sets {
        in_chunks(set, &|_, uvs| {
            for uv in uvs.iter_mut().filter(|uv| !uv.is_finite()) {
                *uv = Vec2::ZERO;
            }
        });
    }
    in_chunks(data.colours.as_flattened_mut(), &|_, values| {
        for value in values {
            *value = if value.is_finite() {
                value.clamp(0.0, 1.0)
            } else {
                1.0
            };
        }
    });
}

/// Points and lines have no faces to compute normals from. If most have a normal, each of the others copies
/// that of the vertex before it. Otherwise all normals are dropped, and the mesh is not lit.
fn fill_missing_normals(normals: &mut Vec<Vec3>) {
    let mut valid = normals.iter().copied().filter(|&it| it != Vec3::ZERO);
    match valid.next() {
        Some(mut previous) if valid.count() >= normals.len() / 2 => {
            for normal in normals {
                if *normal == Vec3::ZERO {
                    *normal = previous;
                }
                previous = *normal;
            }
        }
        _ => *normals = Vec::new(),
    }
}
