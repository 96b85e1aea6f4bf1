//! PLY, as text or binary: meshes, strips, edges and point clouds, with colours and MeshLab's textures.
//!
//! The `ply-rs-bw` crate is not used. With a map of values for each row, it needs twice assimp's memory
//! before any mesh is built, and it refuses a byte order mark or a blank line.

mod header;
mod numbers;
mod row;
mod tables;

use super::context::Context;
use super::mesh::{Attribute, Faces, MeshBuilder, recentre};
use super::textures::{ImageId, TextureLoader, Usage};
use super::words::{self, Line, LineAt};
use super::{ImportError, Loaded, plain};
use crate::colour::Colour;
use crate::math::{UpAxis, Vec3};
use crate::scene::{Map, Part};
use header::{Format, Header};
use numbers::{Binary, Text};
use std::borrow::Cow;
use std::collections::BTreeMap;
use tables::{FaceTable, Tables};

pub(super) fn read(context: &Context, bytes: &[u8]) -> Result<Loaded, ImportError> {
    plain::refuse_empty(context, bytes)?;
    // The rows after a header in UTF-8 may be binary, and must not be decoded.
    let bytes = bytes
        .strip_prefix("\u{feff}".as_bytes())
        .map_or_else(|| words::without_byte_order_mark(bytes), Cow::from);
    let header = Header::read(context, &bytes)?;
    let Tables {
        positions,
        mut normals,
        colours,
        uvs,
        faces,
        strips,
        edges,
    } = read_tables(context, &header, &bytes)?;
    // The braces free the wide positions as soon as they are narrowed.
    let (origin, positions) = recentre(&{ positions });
    if normals.iter().all(|&normal| normal == Vec3::ZERO) {
        // Programs that have none still write the columns.
        normals = Vec::new();
    }
    let mut vertices = MeshBuilder {
        normals: per_position(normals),
        colours: per_position(colours),
        uv_sets: per_position(uvs).into_iter().collect(),
        positions: positions.into(),
        ..MeshBuilder::default()
    };

    let tables = if faces.sizes.is_empty() {
        BTreeMap::new()
    } else {
        faces.split_by_texture()
    };
    // A file of one mesh, as most are, hands its arrays over. Otherwise each mesh copies what it uses.
    let is_one_mesh = tables.len() + usize::from(!strips.sizes.is_empty()) <= 1;
    let mut whole = is_one_mesh.then(|| std::mem::take(&mut vertices));
    let mut vertices = || whole.take().unwrap_or_else(|| vertices.lend_vertices());
    let (mut builders, mut runs) = (Vec::new(), Vec::new());
    for (texture, mut faces) in tables {
        runs.push(std::mem::take(&mut faces.runs));
        builders.push((texture, polygons(vertices(), faces)));
    }
    if !strips.sizes.is_empty() {
        builders.push((
            0,
            MeshBuilder {
                corners: strips.corners,
                faces: Faces::Strips(strips.sizes),
                ..vertices()
            },
        ));
    }
    // Beside faces, edges are those of the faces over again.
    if builders.is_empty() {
        let vertices = vertices();
        let points = || {
            (
                Faces::Points,
                (0..vertices.positions.len() as u32).collect(),
            )
        };
        let (faces, corners) = if edges.is_empty() {
            points()
        } else {
            (Faces::Lines, edges)
        };
        builders.push((
            0,
            MeshBuilder {
                corners,
                faces,
                ..vertices
            },
        ));
    }

    let (mut loader, mut meshes) = (TextureLoader::default(), Vec::new());
    for (texture, mut builder) in builders {
        let named = header
            .textures
            .get(texture as usize)
            .filter(|_| !builder.uv_sets.is_empty());
        let image = named
            .map(|(name, start)| loader.file(context, LineAt(&bytes, *start), name))
            .transpose()?;
        // Scans have their colours in both places, and the texture is the finer.
        builder
            .colours
            .take_if(|_| image.is_some_and(ImageId::exists));
        meshes.push((
            builder.build(context, "")?.mesh,
            image.map(|image| loader.request(image, Usage::Colour)),
        ));
    }
    let textures = loader.decode(context)?;
    let mut runs = runs.into_iter();
    let parts = meshes.into_iter().map(|(mesh, texture)| {
        let mut material = plain::material_for(&mesh);
        if let Some(texture) = texture {
            (material.base, material.base_map) =
                (Colour::WHITE, textures[texture].clone().map(Map::new));
        }
        Part {
            runs: runs.next().map(Into::into),
            ..Part::new(mesh, material)
        }
    });
    Ok(plain::scene(
        context,
        UpAxis::Y,
        origin,
        [(String::new(), parts.collect())],
    ))
}

fn read_tables(context: &Context, header: &Header, bytes: &[u8]) -> Result<Tables, ImportError> {
    let (rest, file_size) = (&bytes[header.end..], bytes.len());
    match header.format {
        Format::Text => {
            let text = Text {
                text: bytes,
                lines: words::lines(bytes, header.end..file_size),
                line: Line::default(),
                wrapped_from: None,
            };
            tables::read(context, header, text, rest.len())
        }
        Format::LittleEndian => tables::read(
            context,
            header,
            Binary::<false> { rest, file_size },
            rest.len(),
        ),
        Format::BigEndian => tables::read(
            context,
            header,
            Binary::<true> { rest, file_size },
            rest.len(),
        ),
    }
}

fn per_position<T: Clone>(values: Vec<T>) -> Option<Attribute<'static, T>> {
    (!values.is_empty()).then(|| Attribute::per_position(values))
}

/// Faces' own texture coordinates come before their vertices'; their colours come after, unless those are all white.
fn polygons(mut builder: MeshBuilder<'_>, faces: FaceTable) -> MeshBuilder<'_> {
    let FaceTable {
        sizes,
        colours,
        corners,
        corner_uvs,
        ..
    } = faces;
    if !corner_uvs.is_empty() {
        builder.uv_sets = vec![Attribute::indexed(
            corner_uvs,
            (0..corners.len() as u32).collect::<Vec<_>>(),
        )];
    }
    if !colours.is_empty()
        && builder
            .colours
            .as_ref()
            .is_none_or(|it| it.values.iter().all(|&colour| colour == [1.0; 4]))
    {
        let indices = sizes
            .iter()
            .zip(0..)
            .flat_map(|(&size, face)| std::iter::repeat_n(face, size as usize));
        builder.colours = Some(Attribute::indexed(colours, indices.collect::<Vec<u32>>()));
    }
    MeshBuilder {
        corners,
        faces: Faces::polygons(sizes),
        ..builder
    }
}
