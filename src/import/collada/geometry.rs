//! `<geometry>`: builds a mesh from each primitive element and its inputs.

use super::document::Element;
use super::faces::faces;
use super::source::{input, source_of};
use super::vertex_data::{Sources, read_colours, read_normals, read_uvs};
use crate::import::mesh::{ABSENT, Attribute, MeshBuilder, Smoothing, recentre};
use crate::import::messages::Result;
use crate::import::plain;
use crate::math::{DVec3, Vec2, Vec3};
use crate::scene::Mesh;
use rayon::prelude::*;
use std::sync::Arc;

const PRIMITIVES: &[&str] = &[
    "triangles",
    "polylist",
    "polygons",
    "tristrips",
    "trifans",
    "lines",
    "linestrips",
];

/// Further sets are not read. A material has fewer maps than this.
const MAX_UV_SETS: usize = 8;

/// How the scene uses a geometry.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    /// Whether it is drawn, and is not only a morph target.
    pub is_drawn: bool,
    /// A skin or a morph needs the position index that each vertex came from.
    pub is_deformed: bool,
    /// Whether it is the base or a target of a morph. Without stored normals it is then shaded flat,
    /// because normals computed for one shape would be wrong for the others.
    pub is_morphed: bool,
    /// A normal map needs tangents.
    pub normal_map: Option<NormalMapLayout>,
}

/// The texture coordinates that a normal map uses.
#[derive(Clone, Copy)]
pub(super) struct NormalMapLayout {
    /// The file's number for the set, or `None` for the first set.
    pub set: Option<usize>,
    pub transform: [Vec2; 3],
}

/// A `<geometry>` that has been read.
#[derive(Default)]
pub(super) struct Geometry<'a> {
    /// The point that the positions are relative to.
    pub origin: DVec3,
    /// In the file's order. They are kept only for a deformed geometry.
    pub positions: Arc<Vec<Vec3>>,
    pub primitives: Vec<Primitive<'a>>,
    pub double_sided: bool,
}

pub(super) struct Primitive<'a> {
    pub element: Element<'a>,
    pub mesh: Arc<Mesh>,
    /// For each vertex, its index in the geometry's `positions`. Kept only for a deformed geometry.
    pub sources: Vec<u32>,
    /// For each face-vertex, its position index and its normal as written. Kept only for a morph.
    pub stored_normals: Vec<(u32, Vec3)>,
    /// The file's number for each of the mesh's sets of texture coordinates.
    pub uv_sets: Vec<usize>,
    pub has_alpha: bool,
}

/// The elements that become a geometry's meshes.
pub(super) fn primitives_of(geometry: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    mesh_of(geometry)
        .into_iter()
        .flat_map(Element::children)
        .filter(|child| PRIMITIVES.contains(&child.tag()))
}

fn mesh_of(geometry: Element) -> Option<Element> {
    geometry
        .child("mesh")
        .or_else(|| geometry.child("convex_mesh"))
}

/// Reads geometries on all threads.
pub(super) fn read_all<'a>(requests: &[(Element<'a>, Needs)]) -> Result<Vec<Geometry<'a>>> {
    let sources = Sources::default();
    let read = |&(geometry, needs): &(Element<'a>, Needs)| read(geometry, needs, &sources);
    // All results are collected first, so that the error is the first in the file on any number of threads.
    requests
        .par_iter()
        .map(read)
        .collect::<Vec<_>>()
        .into_iter()
        .collect()
}

fn read<'a>(geometry: Element<'a>, needs: Needs, sources: &Sources<'a>) -> Result<Geometry<'a>> {
    let Some(mesh) = mesh_of(geometry) else {
        if let Some(other) = geometry
            .children()
            .find(|child| !matches!(child.tag(), "asset" | "extra"))
        {
            other.warn(format_args!(
                "<{}> geometry is not drawn; export it as a mesh",
                other.tag()
            ));
        }
        return Ok(Geometry::default());
    };
    let vertices = vertices_of(mesh, geometry)?;
    let Some(position_source) = position_source(mesh, geometry, vertices)? else {
        return Ok(Geometry::default());
    };
    let (origin, positions) = sources.positions.get(position_source, |table| {
        let (origin, positions) =
            recentre(&table.vectors([0.0; 3]).map(DVec3::from).collect::<Vec<_>>());
        (origin, Arc::new(positions))
    })?;

    let shared_inputs = vertices
        .iter()
        .flat_map(|vertices| vertices.children_named("input"))
        .take(32)
        .collect();
    let reader = MeshReader {
        mesh,
        shared_inputs,
        positions: &positions,
        sources,
        needs,
    };
    // The first primitive is read alone, to cache the sources that the others usually share.
    let elements: Vec<_> = primitives_of(geometry).collect();
    let mut primitives: Vec<_> = elements
        .iter()
        .take(1)
        .map(|&element| reader.primitive(element))
        .collect();
    primitives.par_extend(
        elements
            .par_iter()
            .skip(1)
            .map(|&element| reader.primitive(element)),
    );
    let primitives = primitives
        .into_iter()
        .filter_map(Result::transpose)
        .collect::<Result<_>>()?;
    for source in mesh.children_named("source") {
        sources.remove(source);
    }

    let extras = geometry
        .children_named("extra")
        .chain(mesh.children_named("extra"));
    let double_sided = extras
        .filter_map(|extra| extra.descendant("double_sided"))
        .any(Element::is_true);
    Ok(Geometry {
        origin,
        positions: if needs.is_deformed {
            positions
        } else {
            Arc::default()
        },
        primitives,
        double_sided,
    })
}

/// The `<vertices>` element that a mesh's primitives refer to, or else its first.
fn vertices_of<'a>(mesh: Element<'a>, geometry: Element<'a>) -> Result<Option<Element<'a>>> {
    let all: Vec<_> = mesh.children_named("vertices").take(64).collect();
    let mut referenced = primitives_of(geometry).filter_map(|primitive| {
        let id = input(primitive, "VERTEX")?
            .attribute("source")?
            .strip_prefix('#');
        all.iter()
            .copied()
            .find(|vertices| vertices.attribute("id") == id)
    });
    let vertices = referenced.next().or(all.first().copied());
    match referenced.find(|&other| Some(other) != vertices) {
        Some(other) => Err(other
            .invalid("a mesh can draw only one <vertices>; give this one a <geometry> of its own")),
        None => Ok(vertices),
    }
}

/// The source of a mesh's positions. Only a mesh without indices may have none.
fn position_source<'a>(
    mesh: Element<'a>,
    geometry: Element<'a>,
    vertices: Option<Element<'a>>,
) -> Result<Option<Element<'a>>> {
    let mut candidates = vertices.into_iter().chain(primitives_of(geometry));
    let position_input = candidates.find_map(|element| input(element, "POSITION"));
    let source = position_input.and_then(|input| source_of(input, mesh));
    let has_indices = |primitive: Element| {
        primitive
            .descendant("p")
            .is_some_and(|p| !p.text().is_empty())
    };
    if source.is_none() && primitives_of(geometry).any(has_indices) {
        let url = position_input.and_then(|input| input.attribute("source"));
        let url = url.unwrap_or_default();
        let place = position_input.unwrap_or(mesh);
        return Err(place.invalid(format_args!("there is no source of positions \"{url}\"")));
    }
    Ok(source)
}

/// A source's values, and the column of `<p>` that indexes them.
struct Column<T> {
    values: Arc<Vec<T>>,
    offset: usize,
}

#[derive(Default)]
struct Inputs {
    normals: Option<Column<Vec3>>,
    uv_sets: Vec<(usize, Column<Vec2>)>,
    colours: Option<Column<[f32; 4]>>,
}

struct MeshReader<'r, 'a> {
    mesh: Element<'a>,
    /// The inputs in `<vertices>`, which are indexed like the positions.
    shared_inputs: Vec<Element<'a>>,
    positions: &'r [Vec3],
    sources: &'r Sources<'a>,
    needs: Needs,
}

impl<'a> MeshReader<'_, 'a> {
    fn primitive(&self, element: Element<'a>) -> Result<Option<Primitive<'a>>> {
        let offset_of = |input: Element| input.count_attribute("offset").unwrap_or(0);
        let own_inputs: Vec<_> = element
            .children_named("input")
            .map(|input| (input, offset_of(input)))
            .collect();
        let stride = own_inputs
            .iter()
            .map(|(_, offset)| offset + 1)
            .max()
            .unwrap_or(1);
        let (faces, indices) = faces(element, stride)?;
        if indices.is_empty() {
            return Ok(None);
        }
        let vertex = input(element, "VERTEX").or_else(|| input(element, "POSITION"));
        let vertex_offset =
            offset_of(vertex.ok_or_else(|| element.invalid("the primitive has no VERTEX input"))?);
        let shared_inputs = self
            .shared_inputs
            .iter()
            .map(|&input| (input, vertex_offset));
        let inputs = self.inputs(own_inputs.into_iter().chain(shared_inputs))?;

        let column = |offset: usize| {
            indices
                .chunks_exact(stride)
                .map(|vertex| vertex[offset])
                .collect::<Vec<_>>()
        };
        // An attribute at the positions' offset shares their indices.
        let own_column = |offset| (offset != vertex_offset).then(|| column(offset));
        fn attribute<T: Clone>(
            input: &Column<T>,
            column: impl Fn(usize) -> Option<Vec<u32>>,
        ) -> Attribute<'_, T> {
            Attribute {
                values: input.values.as_slice().into(),
                indices: column(input.offset).map(Into::into),
            }
        }
        let uv_sets: Vec<usize> = inputs.uv_sets.iter().map(|&(set, _)| set).collect();
        let mut stored_normals = Vec::new();
        if self.needs.is_morphed
            && let Some(normals) = &inputs.normals
        {
            for vertex in indices.chunks_exact(stride) {
                let normal = normals.values.get(vertex[normals.offset] as usize);
                stored_normals.push((vertex[vertex_offset], normal.copied().unwrap_or_default()));
            }
        }
        // The normals of a morph target may be offsets, which the mesh builder would try to repair.
        let normals = inputs.normals.as_ref().filter(|_| self.needs.is_drawn);
        let normal_map = self.needs.normal_map;
        let builder = MeshBuilder {
            positions: self.positions.into(),
            corners: column(vertex_offset),
            faces,
            normals: normals.map(|input| attribute(input, own_column)),
            uv_sets: inputs
                .uv_sets
                .iter()
                .map(|(_, input)| attribute(input, own_column))
                .collect(),
            colours: inputs
                .colours
                .as_ref()
                .map(|input| attribute(input, own_column)),
            tangents_for: normal_map.map(|map| {
                uv_sets
                    .iter()
                    .position(|&set| Some(set) == map.set)
                    .unwrap_or(0)
            }),
            normal_map_transform: normal_map.map(|map| map.transform),
            smoothing: if self.needs.is_morphed {
                Smoothing::Flat
            } else {
                Smoothing::ByAngle
            },
            ..MeshBuilder::default()
        };
        drop(indices);
        if builder.corners.contains(&ABSENT) {
            return Err(element.invalid("position index -1 is out of range"));
        }
        let built = builder.build_quietly(&element.context(), element)?;
        for repair in &built.repairs {
            element.warn(repair);
        }
        let sources = if self.needs.is_deformed {
            built.sources
        } else {
            Vec::new()
        };
        let has_alpha = plain::has_alpha(&built.mesh);
        let mesh = Arc::new(built.mesh);
        Ok((mesh.primitive_count() > 0).then_some(Primitive {
            element,
            mesh,
            sources,
            stored_normals,
            uv_sets,
            has_alpha,
        }))
    }

    fn inputs(&self, all: impl Iterator<Item = (Element<'a>, usize)>) -> Result<Inputs> {
        let mut inputs = Inputs::default();
        for (input, offset) in all {
            let semantic = input.attribute("semantic").unwrap_or_default();
            let is_read = match semantic {
                "NORMAL" => inputs.normals.is_none(),
                "TEXCOORD" | "UV" => inputs.uv_sets.len() < MAX_UV_SETS,
                "COLOR" => inputs.colours.is_none(),
                _ => false,
            };
            if !is_read {
                continue;
            }
            let Some(source) = source_of(input, self.mesh) else {
                let url = input.attribute("source").unwrap_or_default();
                input.warn(format_args!(
                    "there is no source \"{url}\"; the {semantic} input is left out"
                ));
                continue;
            };
            fn column<T>(source: Element, values: Arc<Vec<T>>, offset: usize) -> Option<Column<T>> {
                if values.is_empty() {
                    source.warn("a source is empty; the input that reads it is left out");
                }
                (!values.is_empty()).then_some(Column { values, offset })
            }
            let Sources {
                normals,
                uvs,
                colours,
                ..
            } = self.sources;
            match semantic {
                "NORMAL" => {
                    inputs.normals = column(source, normals.get(source, read_normals)?, offset)
                }
                "COLOR" => {
                    inputs.colours = column(source, colours.get(source, read_colours)?, offset)
                }
                _ => {
                    let set = input.count_attribute("set").unwrap_or(inputs.uv_sets.len());
                    if let Some(uvs) = column(source, uvs.get(source, read_uvs)?, offset) {
                        inputs.uv_sets.push((set, uvs));
                    }
                }
            }
        }
        let is_black = |colours: &mut Column<[f32; 4]>| {
            colours.values.iter().all(|colour| colour[..3] == [0.0; 3])
        };
        if !inputs.uv_sets.is_empty() && inputs.colours.take_if(is_black).is_some() {
            self.mesh.warn(
                "all vertex colours are black, which would hide the texture; they are left out",
            );
        }
        Ok(inputs)
    }
}
