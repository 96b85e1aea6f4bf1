//! Builds a mesh from a program's own arrays, with the normals and tangents that files get.

use super::{Attribute, Faces, MeshBuilder};
use crate::import::context::{Context, LoadRecord};
use crate::import::{Limit, MemoryResolver, Options};
use crate::scene::{Mesh, MeshData, MeshError, Topology};
use std::path::Path;

/// What [`build_mesh`] computes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeshOptions {
    /// If there are no normals, an edge stays sharp if its faces meet at more than this angle, in radians.
    /// 0 gives flat shading, and π makes every edge smooth.
    pub crease_angle: f32,
    /// Whether to generate MikkTSpace tangents for the first set of texture coordinates, if there are none.
    pub tangents: bool,
}

impl Default for MeshOptions {
    fn default() -> Self {
        Self {
            crease_angle: Options::default().crease_angle,
            tangents: false,
        }
    }
}

/// Like [`Mesh::new`], but computes missing normals and tangents, and repairs invalid values, as loading a file
/// does. It also returns a warning for each repair.
///
/// The primitives and the vertices keep their numbers. A vertex on a crease is split, and the copies are added at
/// the end: see [`Mesh::source_vertex_count`].
///
/// # Errors
/// As for [`Mesh::new`].
pub fn build_mesh(
    data: MeshData,
    options: &MeshOptions,
) -> Result<(Mesh, Vec<&'static str>), MeshError> {
    fn attribute<'a, T: Clone>(values: Vec<T>) -> Option<Attribute<'a, T>> {
        (!values.is_empty()).then(|| Attribute::per_position(values))
    }
    data.check()?;
    let count = data.positions.len();
    let zero_if_empty = |mut set: Vec<_>| {
        set.resize(count, Default::default());
        Attribute::per_position(set)
    };
    let builder = MeshBuilder {
        positions: data.positions.into(),
        keeps_unused_positions: true,
        corners: data.indices,
        faces: match data.topology {
            Topology::Triangles => Faces::Triangles,
            Topology::Lines => Faces::Lines,
            Topology::Points => Faces::Points,
        },
        normals: attribute(data.normals),
        tangents: attribute(data.tangents),
        uv_sets: data.uv_sets.into_iter().map(zero_if_empty).collect(),
        colours: attribute(data.colours),
        tangents_for: options.tangents.then_some(0),
        ..MeshBuilder::default()
    };
    let options = Options {
        crease_angle: options.crease_angle,
        limits: Options::default().limits.with(Limit::Triangles, u64::MAX),
        ..Options::default()
    };
    let (resolver, record) = (MemoryResolver::default(), LoadRecord::default());
    let context = Context::new(Path::new(""), &resolver, &options, &record);
    // The arrays are valid and there is no limit, so only an allocation can fail.
    let built = builder.build_quietly(&context, "");
    let built = built.map_err(|_| MeshError::OutOfMemory)?;
    let originals = built.sources[count..].to_vec();
    Ok((built.mesh.with_originals(originals), built.repairs))
}
