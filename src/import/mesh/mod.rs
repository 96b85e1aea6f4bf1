//! From geometry as files store it to meshes as the renderer wants them.
//!
//! ```text
//! faces over corners --faces--> triangles --weld--> one index for all attributes --normals, tangents--> Mesh
//! ```
//!
//! A *corner* is one use of a position by one face. Files may index each attribute apart at each corner;
//! a *vertex* of the result is a combination of values that some corners share.

mod chunks;
mod equal;
mod faces;
mod normals;
mod positions;
mod tangents;
mod weld;

pub(crate) use chunks::in_chunks;
pub(crate) use equal::merge_equal;
pub(crate) use faces::{Faces, Polygons};
pub(crate) use positions::{place, recentre, recentre_narrow};

use super::context::Context;
use super::{ImportError, Limit};
use crate::math::{Vec2, Vec3};
use crate::scene::{Mesh, Topology};
use std::borrow::Cow;
use std::fmt::Display;

/// In an attribute's indices: this corner has no value. Its normal is computed, its colour is white, and
/// its texture coordinate is (0, 0).
pub(crate) const ABSENT: u32 = u32::MAX;

/// Values, and which of them each corner uses.
#[derive(Clone, Debug)]
pub(crate) struct Attribute<'a, T: Clone> {
    pub values: Cow<'a, [T]>,
    /// One for each corner. `None` if the corners' position indices serve.
    pub indices: Option<Cow<'a, [u32]>>,
}

impl<'a, T: Clone> Attribute<'a, T> {
    /// One value for each position.
    pub fn per_position(values: impl Into<Cow<'a, [T]>>) -> Self {
        Self { values: values.into(), indices: None }
    }

    /// Values with an index of their own at each corner.
    pub fn indexed(values: impl Into<Cow<'a, [T]>>, indices: impl Into<Cow<'a, [u32]>>) -> Self {
        Self { values: values.into(), indices: Some(indices.into()) }
    }
}

/// Which edges stay sharp where a file gives no normals.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Smoothing {
    /// Those that bend by more than the crease angle.
    #[default]
    ByAngle,
    /// All of them.
    Flat,
    /// Those between faces of different groups. Each corner has its group's number.
    Groups(Vec<u32>),
}

/// One mesh, as its file has it. Fill in what there is, leave the rest at the default, and `build`.
///
/// Owned arrays are taken over without a copy where that is possible. Borrowed ones may be shared by many
/// meshes, and each mesh costs only what it uses.
#[derive(Clone, Debug, Default)]
pub(crate) struct MeshBuilder<'a> {
    /// From [`recentre`] if the file has more than `f32`'s precision, or [`merge_equal`] if it has no indices.
    pub positions: Cow<'a, [Vec3]>,
    /// Whether they are from [`merge_equal`], which saves looking for equal ones again.
    pub merged: bool,
    /// The position of each corner.
    pub corners: Vec<u32>,
    /// How the corners are joined.
    pub faces: Faces,
    /// Of any length. Those that are zero or not finite are computed.
    pub normals: Option<Attribute<'a, Vec3>>,
    pub tangents: Option<Attribute<'a, [f32; 4]>>,
    /// With (0, 0) at the image's top left.
    pub uv_sets: Vec<Attribute<'a, Vec2>>,
    /// In linear light.
    pub colours: Option<Attribute<'a, [f32; 4]>>,
    pub smoothing: Smoothing,
    /// With no tangents, generate them for a normal map on this set of texture coordinates.
    pub tangents_for: Option<usize>,
}

/// A finished mesh.
pub(crate) struct Built {
    pub mesh: Mesh,
    /// For each vertex, its index in the builder's `positions`: where its skin weights and morphs are.
    pub sources: Vec<u32>,
    /// Defects that were mended, for the caller to warn of.
    pub repairs: Vec<&'static str>,
}

impl MeshBuilder<'_> {
    /// The same vertices without a copy, and no faces.
    pub fn lend_vertices(&self) -> MeshBuilder<'_> {
        fn lend<'a, T: Clone>(attribute: &'a Attribute<T>) -> Attribute<'a, T> {
            Attribute::per_position(&attribute.values[..])
        }
        MeshBuilder {
            positions: self.positions[..].into(),
            normals: self.normals.as_ref().map(lend),
            uv_sets: self.uv_sets.iter().map(lend).collect(),
            colours: self.colours.as_ref().map(lend),
            ..MeshBuilder::default()
        }
    }

    /// Makes the mesh, spends its triangles, and warns of repairs.
    pub fn build(self, context: &Context, place: impl Display) -> Result<Built, ImportError> {
        let built = self.build_quietly(context, &place)?;
        built.repairs.iter().for_each(|repair| context.warn(&place, repair));
        Ok(built)
    }

    /// Like [`build`](Self::build), but leaves the warnings to the caller, so it can run on many threads.
    pub fn build_quietly(mut self, context: &Context, place: impl Display) -> Result<Built, ImportError> {
        context.spend(Limit::Triangles, self.faces.primitive_count(self.corners.len()))?;
        self.check_indices().map_err(|message| context.invalid(&place, message))?;
        let mut repairs = Vec::new();
        let flat = self.smoothing == Smoothing::Flat || context.options.crease_angle <= 0.0;
        let has_groups = matches!(self.smoothing, Smoothing::Groups(_));
        let crease_angle = if has_groups && !flat { std::f32::consts::PI } else { context.options.crease_angle };
        let tangents_for = self.tangents_for;

        let faces = std::mem::take(&mut self.faces);
        let order = faces.primitives(&self.positions, &self.corners, &mut repairs);
        let mut vertices = weld::weld(self, faces.topology(), order);

        let data = &mut vertices.data;
        if !chunks::all(&mut data.positions, |position| position.is_finite()) {
            repairs.push("some positions are not finite numbers; what uses them is not drawn");
        }
        for set in &mut data.uv_sets {
            in_chunks(set, &|_, uvs| uvs.iter_mut().filter(|uv| !uv.is_finite()).for_each(|uv| *uv = Vec2::ZERO));
        }
        in_chunks(data.colours.as_flattened_mut(), &|_, values| {
            values.iter_mut().for_each(|value| *value = if value.is_finite() { value.clamp(0.0, 1.0) } else { 1.0 });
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
        Ok(Built { mesh, sources: vertices.sources, repairs })
    }

    fn check_indices(&self) -> Result<(), String> {
        if u32::try_from(self.corners.len().max(self.positions.len())).is_err() {
            return Err("one mesh cannot hold more than 2^32 vertices".into());
        }
        self.faces.check(self.corners.len())?;
        let greatest = self.corners.iter().copied().max();
        let check = |name: &str, values: usize, indices: Option<&[u32]>| {
            let greatest = match indices {
                Some(indices) if indices.len() != self.corners.len() => {
                    return Err(format!(
                        "there are {} {name} indices for {} corners",
                        indices.len(),
                        self.corners.len()
                    ));
                }
                // Adding one wraps `ABSENT` round to the least.
                Some(indices) => indices.iter().map(|index| index.wrapping_add(1)).max().and_then(|n| n.checked_sub(1)),
                None => greatest,
            };
            match greatest.filter(|&index| index as usize >= values) {
                Some(index) => Err(format!("{name} index {index} is out of range: there are {values} {name}s")),
                None => Ok(()),
            }
        };
        check("position", self.positions.len(), None)?;
        self.normals.iter().try_for_each(|it| check("normal", it.values.len(), it.indices.as_deref()))?;
        self.tangents.iter().try_for_each(|it| check("tangent", it.values.len(), it.indices.as_deref()))?;
        self.colours.iter().try_for_each(|it| check("colour", it.values.len(), it.indices.as_deref()))?;
        self.uv_sets.iter().try_for_each(|it| check("texture coordinate", it.values.len(), it.indices.as_deref()))
    }
}
