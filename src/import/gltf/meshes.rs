//! Builds a mesh for each primitive, with its morph targets and skin weights.

use super::attributes::AttributeReader;
use super::document::{self, Index, TextureInfo};
use super::file::Gltf;
use super::hierarchy::Used;
use super::{images, materials};
use crate::import::ImportError;
use crate::import::context::Context;
use crate::import::mesh::{Attribute, Built, Faces, MeshBuilder, Smoothing, recentre_f32};
use crate::math::{DVec3, Vec3};
use crate::scene::{Influences, Mesh, MorphTarget};
use bytemuck::cast_vec;
use rayon::prelude::*;
use std::sync::Arc;

/// One of a mesh's primitives, ready to be placed any number of times.
pub(super) struct Primitive {
    pub mesh: Arc<Mesh>,
    /// The point that the positions are relative to. It is zero in a mesh that can be deformed.
    pub origin: DVec3,
    pub material: Option<usize>,
    pub targets: Arc<Vec<MorphTarget>>,
    pub influences: Option<Arc<Influences>>,
    place: String,
    repairs: Vec<String>,
}

impl Primitive {
    /// Primitives are built in parallel, so their warnings are reported afterwards, in the file's order.
    pub fn warn_of_repairs(&self, context: &Context) {
        for repair in &self.repairs {
            context.warn(&self.place, repair);
        }
    }
}

/// The primitives of each of the file's meshes. An unused mesh has none.
pub(super) fn build(gltf: &Gltf, used: &Used) -> Result<Vec<Vec<Primitive>>, ImportError> {
    let build = |index| {
        if used.meshes.contains(&index) {
            build_mesh(gltf, index)
        } else {
            Ok(Vec::new())
        }
    };
    // All results are collected first, so that the error is the first in the file on any number of threads.
    let indices = (0..gltf.document.meshes.len()).into_par_iter();
    let meshes: Vec<_> = indices.map(build).collect();
    meshes.into_iter().collect()
}

fn build_mesh(gltf: &Gltf, mesh: usize) -> Result<Vec<Primitive>, ImportError> {
    let sources = &gltf.document.meshes[mesh].primitives;
    let is_rigid = sources
        .iter()
        .all(|source| source.targets.is_empty() && !source.attributes.contains_key("JOINTS_0"));
    let primitives: Vec<_> = sources
        .par_iter()
        .enumerate()
        // Positions are optional, and a primitive without them is not drawn.
        .filter(|(_, source)| source.attributes.contains_key("POSITION"))
        .map(|(index, source)| {
            let place = format!("meshes[{mesh}].primitives[{index}]");
            build_primitive(gltf, source, is_rigid, place)
        })
        .collect();
    primitives.into_iter().collect()
}

fn build_primitive(
    gltf: &Gltf,
    source: &document::Primitive,
    is_rigid: bool,
    place: String,
) -> Result<Primitive, ImportError> {
    const TRIANGLES: usize = 4;
    let context = &gltf.context;
    let mut reader = AttributeReader::new(gltf, source, &place)?;
    let indices = reader.indices()?;
    let mode = match source.mode {
        Some(mode) if source.extensions.draco.is_none() => mode.0,
        _ => TRIANGLES,
    };
    let one_run = vec![indices.len() as u32];
    let faces = match mode {
        0 => Faces::Points,
        1 => Faces::Lines,
        2 => Faces::LineLoops(one_run),
        3 => Faces::LineStrips(one_run),
        TRIANGLES => Faces::Triangles,
        5 => Faces::Strips(one_run),
        6 => Faces::Fans(one_run),
        _ => return Err(context.invalid(place, format_args!("{mode} is not a primitive mode"))),
    };

    let material = source.material.and_then(Index::get);
    let normals = reader.attribute::<3>("NORMAL")?.map(cast_vec::<_, Vec3>);
    let mut positions: Vec<Vec3> = cast_vec(reader.attribute::<3>("POSITION")?.unwrap_or_default());
    let origin = if is_rigid {
        recentre_f32(&mut positions)
    } else {
        DVec3::ZERO
    };
    // glTF ignores the tangents of a primitive without normals.
    let tangents = reader.attribute("TANGENT")?.filter(|_| normals.is_some());
    let normal_map = material.and_then(|index| materials::normal_map(gltf.document, index));
    let builder = MeshBuilder {
        positions: positions.into(),
        normals: normals.map(Attribute::per_position),
        tangents: tangents.map(Attribute::per_position),
        colours: reader.colours()?.map(Attribute::per_position),
        tangents_for: normal_map.map(TextureInfo::uv_set),
        normal_map_transform: normal_map.map(images::uv_transform),
        uv_sets: reader.uv_sets(material)?,
        smoothing: Smoothing::Flat,
        corners: indices,
        faces,
        ..MeshBuilder::default()
    };
    let Built {
        mesh,
        sources,
        repairs: mesh_repairs,
    } = builder.build_quietly(context, &place)?;

    reader.select_vertices(sources);
    let targets = reader.morph_targets()?;
    let influences = reader.influences()?.map(Arc::new);
    let mut repairs = reader.repairs;
    repairs.extend(mesh_repairs.into_iter().map(String::from));
    Ok(Primitive {
        mesh: Arc::new(mesh),
        origin,
        material,
        targets: Arc::new(targets),
        influences,
        place,
        repairs,
    })
}
