//! From geometry as files store it to meshes as the renderer wants them.
//!
//! ```text
//! faces over corners --faces--> triangles --weld--> one index for all attributes --normals, tangents--> Mesh
//! ```
//!
//! A *corner* is one use of a position by one face. Files may index each attribute apart at each corner;
//! a *vertex* of the result is a combination of values that some corners share.

mod builder;
mod chunks;
mod equal;
mod faces;
mod normals;
mod positions;
mod tangents;
mod weld;

pub(crate) use builder::{ABSENT, Attribute, MeshBuilder, Smoothing};
pub(crate) use chunks::in_chunks;
pub(crate) use equal::merge_equal;
pub(crate) use faces::{Faces, Polygons};
pub(crate) use positions::{place, recentre, recentre_narrow};

use super::context::Context;
use super::{ImportError, Limit};
use crate::math::Vec2;
use crate::scene::{Mesh, Topology};
use std::fmt::Display;

/// A finished mesh.
pub(crate) struct Built {
    pub mesh: Mesh,
    /// For each vertex, its index in the builder's `positions`: where its skin weights and morphs are.
    pub sources: Vec<u32>,
    /// Defects that were mended, for the caller to warn of.
    pub repairs: Vec<&'static str>,
}

impl MeshBuilder<'_> {
    /// Makes the mesh, spends its triangles, and warns of repairs.
    pub fn build(self, context: &Context, place: impl Display) -> Result<Built, ImportError> {
        let built = self.build_quietly(context, &place)?;
        built
            .repairs
            .iter()
            .for_each(|repair| context.warn(&place, repair));
        Ok(built)
    }

    /// Like [`build`](Self::build), but leaves the warnings to the caller, so it can run on many threads.
    pub fn build_quietly(
        mut self,
        context: &Context,
        place: impl Display,
    ) -> Result<Built, ImportError> {
        context.spend(
            Limit::Triangles,
            self.faces.primitive_count(self.corners.len()),
        )?;
        self.check_indices()
            .map_err(|message| context.invalid(&place, message))?;
        let mut repairs = Vec::new();
        let flat = self.smoothing == Smoothing::Flat || context.options.crease_angle <= 0.0;
        let has_groups = matches!(self.smoothing, Smoothing::Groups(_));
        let crease_angle = if has_groups && !flat {
            std::f32::consts::PI
        } else {
            context.options.crease_angle
        };
        let tangents_for = self.tangents_for;

        let faces = std::mem::take(&mut self.faces);
        let order = faces.primitives(&self.positions, &self.corners, &mut repairs);
        let mut vertices = weld::weld(self, faces.topology(), order);

        let data = &mut vertices.data;
        if !chunks::all(&mut data.positions, |position| position.is_finite()) {
            repairs.push("some positions are not finite numbers; what uses them is not drawn");
        }
        for set in &mut data.uv_sets {
            in_chunks(set, &|_, uvs| {
                uvs.iter_mut()
                    .filter(|uv| !uv.is_finite())
                    .for_each(|uv| *uv = Vec2::ZERO)
            });
        }
        in_chunks(data.colours.as_flattened_mut(), &|_, values| {
            values.iter_mut().for_each(|value| {
                *value = if value.is_finite() {
                    value.clamp(0.0, 1.0)
                } else {
                    1.0
                }
            });
        });
        let all_sound = normals::normalise(&mut data.normals);
        if data.topology == Topology::Triangles {
            if !all_sound {
                repairs.push("some normals are zero or missing; they are computed from the faces");
            }
            if !all_sound || (data.normals.is_empty() && !flat) {
                normals::compute(&mut vertices, crease_angle);
            }
            if let Some(set) = tangents_for.filter(|_| vertices.data.tangents.is_empty()) {
                tangents::generate(&mut vertices, set);
            }
        } else if !all_sound {
            data.normals = Vec::new();
        }
        let mesh = Mesh::new(vertices.data).map_err(|error| context.invalid(place, error))?;
        Ok(Built {
            mesh,
            sources: vertices.sources,
            repairs,
        })
    }
}
