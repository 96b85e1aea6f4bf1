//! Wavefront OBJ, with its MTL material libraries.
//!
//! ```text
//! text --statements--> pieces, parsed in parallel --groups--> faces by object and material --> meshes
//! ```
//!
//! The `tobj` crate is not used. It refuses files with a byte order mark, continued lines or decimal commas,
//! its errors name neither the line nor the value, and it cannot be stopped at a limit.

mod groups;
mod library;
mod lookup;
mod map_statement;
mod materials;
mod statements;

use super::colours::{self, NO_VALUE};
use super::context::Context;
use super::exporter::Exporter;
use super::mesh::{ABSENT, Attribute, Built, Faces, MeshBuilder, Smoothing, recentre};
use super::textures::TextureLoader;
use super::words::{self, LineAt};
use super::{ImportError, Loaded, plain};
use crate::math::{UpAxis, Vec2, Vec3};
use crate::scene::{Part, Topology};
use groups::Group;
use lookup::Libraries;
use map_statement::Slot;
use materials::{Materials, Requested};
use rayon::prelude::*;
use statements::{NORMAL, POSITION, Piece, UV};
use std::collections::hash_map::{Entry, HashMap};

pub(super) fn read(context: &Context, bytes: &[u8]) -> Result<Loaded, ImportError> {
    plain::refuse_empty(context, bytes)?;
    let text = &*words::without_byte_order_mark(bytes);
    let joined = statements::with_lines_joined(text);
    let mut pieces = statements::read(context, &joined, text)?;
    let (origin, positions) = recentre(&concatenate(&mut pieces, |piece| &mut piece.positions));
    let vertices = Vertices {
        colours: vertex_colours(&mut pieces, text, positions.len()),
        uvs: concatenate(&mut pieces, |piece| &mut piece.uvs),
        normals: concatenate(&mut pieces, |piece| &mut piece.normals),
        positions,
    };
    let groups = groups::group_faces(context, &pieces)?;
    let objects = if groups.is_empty() {
        let cloud = vertices.point_cloud().build(context, "")?.mesh;
        let material = plain::material_for(&cloud);
        vec![(String::new(), vec![Part::new(cloud, material)])]
    } else {
        build_objects(context, text, &vertices, &groups, pieces)?
    };
    let up = if Exporter::of(text).is_z_up() {
        UpAxis::Z
    } else {
        UpAxis::Y
    };
    Ok(plain::scene(context, up, origin, objects))
}

/// Builds a mesh and a material for each group. Returns the name and the parts of each object.
fn build_objects(
    context: &Context,
    text: &[u8],
    vertices: &Vertices,
    groups: &[Group],
    mut pieces: Vec<Piece>,
) -> Result<Vec<(String, Vec<Part>)>, ImportError> {
    let used: Vec<_> = groups.iter().map(|group| group.material).collect();
    let mtllibs = concatenate(&mut pieces, |piece| &mut piece.libraries);
    let libraries = Libraries::read(context, text, &mtllibs, used.iter().any(Option::is_some))?;
    let assigned = libraries.assign(context, text, &used);
    let mut loader = TextureLoader::default();
    let mut requested = HashMap::new();
    for &index in assigned.iter().flatten() {
        if let Entry::Vacant(entry) = requested.entry(index) {
            entry.insert(Requested::new(
                context,
                &libraries.definitions[index],
                &mut loader,
            )?);
        }
    }
    let material_of = |group: usize| assigned[group].map(|index| &requested[&index]);

    let builders: Vec<_> = (groups.iter().enumerate())
        .map(|(index, group)| vertices.builder(group, &pieces, material_of(index)))
        .collect();
    drop(pieces);
    let build_meshes = || -> Vec<_> {
        (builders.into_par_iter().zip(groups))
            .map(|(builder, group)| builder.build_quietly(context, LineAt(text, group.start)))
            .collect()
    };
    let (textures, meshes) = rayon::join(|| loader.decode(context), build_meshes);
    let mut materials = Materials::new(textures?);

    let mut objects: Vec<(String, Vec<Part>)> = Vec::new();
    for (index, (built, group)) in meshes.into_iter().zip(groups).enumerate() {
        let Built { mesh, repairs, .. } = built?;
        for repair in repairs {
            context.warn(LineAt(text, group.start), repair);
        }
        let material = materials.for_mesh(material_of(index), &mesh);
        let part = Part {
            runs: Some(group.first_primitives.as_slice().into()),
            ..Part::new(mesh, material)
        };
        match objects.last_mut() {
            Some((_, parts)) if groups[index - 1].object.start == group.object.start => {
                parts.push(part)
            }
            _ => objects.push((
                String::from_utf8_lossy(group.object.name).into(),
                vec![part],
            )),
        }
    }
    Ok(objects)
}

/// Moves one array out of every piece, and concatenates them.
fn concatenate<'a, T: Copy>(
    pieces: &mut [Piece<'a>],
    array: impl for<'p> Fn(&'p mut Piece<'a>) -> &'p mut Vec<T>,
) -> Vec<T> {
    let mut all = Vec::with_capacity(pieces.iter_mut().map(|piece| array(piece).len()).sum());
    for piece in pieces {
        all.extend(std::mem::take(array(piece)));
    }
    all
}

/// A colour for each position, or none.
fn vertex_colours(pieces: &mut [Piece], text: &[u8], position_count: usize) -> Vec<[f32; 4]> {
    if pieces.iter().all(|piece| piece.colours.is_empty()) {
        let mut colours = zbrush_colours(text, position_count).unwrap_or_default();
        colours::linearise(&mut colours, 255.0);
        return colours;
    }
    for piece in pieces.iter_mut() {
        piece.colours.resize(piece.position_count, [NO_VALUE; 4]);
    }
    let mut colours = concatenate(pieces, |piece| &mut piece.colours);
    colours::linearise(&mut colours, 1.0);
    colours
}

/// ZBrush writes vertex colours in `#MRGB` comments, as eight hexadecimal digits each: a mask, red, green and blue.
fn zbrush_colours(text: &[u8], position_count: usize) -> Option<Vec<[f32; 4]>> {
    const MARKER: &[u8] = b"\n#MRGB ";
    let mut colours = Vec::new();
    for found in memchr::memmem::find_iter(text, MARKER) {
        let start = found + MARKER.len();
        for digits in text[start..words::line_end(text, start)].chunks_exact(8) {
            let packed = u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
            let [_, red, green, blue] = packed.to_be_bytes().map(f32::from);
            colours.push([red, green, blue, NO_VALUE]);
        }
    }
    (colours.len() == position_count).then_some(colours)
}

/// The arrays that all the file's faces index.
struct Vertices {
    positions: Vec<Vec3>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    colours: Vec<[f32; 4]>,
}

impl Vertices {
    /// A file without faces is a point cloud.
    fn point_cloud(self) -> MeshBuilder<'static> {
        let count = self.positions.len();
        MeshBuilder {
            positions: self.positions.into(),
            corners: (0..count as u32).collect(),
            faces: Faces::Points,
            normals: (self.normals.len() == count).then(|| Attribute::per_position(self.normals)),
            colours: (!self.colours.is_empty()).then(|| Attribute::per_position(self.colours)),
            ..MeshBuilder::default()
        }
    }

    fn builder(
        &self,
        group: &Group,
        pieces: &[Piece],
        material: Option<&Requested>,
    ) -> MeshBuilder<'_> {
        let indices = |attribute| group.indices(pieces, attribute);
        let (corners, (uvs, normals)) = rayon::join(
            || indices(POSITION),
            || rayon::join(|| indices(UV), || indices(NORMAL)),
        );
        let has_all_normals = normals
            .as_ref()
            .is_some_and(|indices| !indices.contains(&ABSENT));
        let smoothing = if group.topology == Topology::Triangles && !has_all_normals {
            group.smoothing(pieces)
        } else {
            Smoothing::default()
        };
        // A scan has its colours in both the texture and the vertices, and the texture has more detail.
        let is_textured = uvs.is_some() && material.is_some_and(Requested::has_diffuse_image);
        let uses_colours = !self.colours.is_empty() && !is_textured;
        let normal_map = material.and_then(|material| material.definition.map(Slot::Normal));
        MeshBuilder {
            positions: self.positions.as_slice().into(),
            corners: corners.unwrap_or_default(),
            faces: group.faces(pieces),
            smoothing,
            uv_sets: Vec::from_iter(uvs.map(|indices| Attribute::indexed(&self.uvs[..], indices))),
            normals: normals.map(|indices| Attribute::indexed(&self.normals[..], indices)),
            colours: uses_colours.then(|| Attribute::per_position(&self.colours[..])),
            tangents_for: normal_map.map(|_| 0),
            normal_map_transform: normal_map.map(|map| map.uv_transform()),
            ..MeshBuilder::default()
        }
    }
}
