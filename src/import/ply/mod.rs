//! PLY, as text or binary: meshes, strips, edges and point clouds, with colours and MeshLab's textures.
//!
//! The `ply-rs-bw` crate is not used. With a map of values for each row, it needs twice assimp's memory
//! before any mesh is built, and it refuses a byte order mark or a blank line.

mod header;
mod numbers;
mod row;
mod tables;

use super::context::Context;
use super::exporter::Exporter;
use super::mesh::{Attribute, Faces, MeshBuilder, recentre};
use super::textures::{ImageId, TextureLoader, Usage};
use super::words::{self, Line};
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
    header.warn_of_ignored_features(context);
    let Tables {
        positions,
        mut normals,
        colours,
        uvs,
        faces,
        strips,
        edges,
    } = read_tables(context, &header, &bytes)?;
    // The braces free the `f64` positions as soon as they are converted.
    let (origin, positions) = recentre(&{ positions });
    if normals.iter().all(|&normal| normal == Vec3::ZERO) {
        // Some programs write the properties even if they have no normals.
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
    // A file of one mesh, as most are, gives its arrays to the builder. Otherwise each mesh copies what it uses.
    let is_one_mesh = tables.len() + usize::from(!strips.sizes.is_empty()) <= 1;
    let mut whole = None;
    if is_one_mesh {
        whole = Some(std::mem::take(&mut vertices));
    }
    let mut vertices = || whole.take().unwrap_or_else(|| vertices.borrow_vertices());
    let mut builders = Vec::new();
    let mut runs = Vec::new();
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
    // In a file with faces, the edges only repeat those of the faces.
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

    let mut loader = TextureLoader::default();
    let mut meshes = Vec::new();
    for (texture, mut builder) in builders {
        let mut image = None;
        if let Some((name, line)) = header.textures.get(texture as usize)
            && !builder.uv_sets.is_empty()
        {
            image = Some(loader.file(context, format_args!("line {line}"), name)?);
        }
        // A scan has its colours in both, and the texture has more detail.
        if image.is_some_and(ImageId::exists) {
            builder.colours = None;
        }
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
            material.base = Colour::WHITE;
            material.base_map = textures[texture].clone().map(Map::new);
        }
        Part {
            runs: runs.next().map(Into::into),
            ..Part::new(mesh, material)
        }
    });
    // Blender converts OBJ files to y-up, but not PLY files.
    let exporter = Exporter::of(&bytes[..header.end]);
    let up = if exporter.is_z_up() || exporter == Exporter::Blender {
        UpAxis::Z
    } else {
        UpAxis::Y
    };
    Ok(plain::scene(
        context,
        up,
        origin,
        [(String::new(), parts.collect())],
    ))
}

fn read_tables(context: &Context, header: &Header, bytes: &[u8]) -> Result<Tables, ImportError> {
    let rest = &bytes[header.end..];
    let file_size = bytes.len();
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

/// Adds the faces to a builder. Their texture coordinates replace those of the vertices. Their colours are used only
/// if the vertices have none, or are all white.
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
