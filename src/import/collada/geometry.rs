//! `<geometry>`: from primitives and their inputs to meshes.

use super::document::{Element, lock};
use super::source::{Table, input, source_of};
use crate::colour::Colour;
use crate::import::mesh::{ABSENT, Attribute, Faces, MeshBuilder, Polygons, Smoothing, recentre};
use crate::import::messages::Result;
use crate::import::plain;
use crate::math::{DVec3, Vec2, Vec3};
use crate::scene::Mesh;
use hashbrown::HashMap;
use rayon::prelude::*;
use std::sync::{Arc, Mutex};

const PRIMITIVES: &[&str] = &[
    "triangles",
    "polylist",
    "polygons",
    "tristrips",
    "trifans",
    "lines",
    "linestrips",
];

/// More sets of texture coordinates than a material has maps.
const MAX_UV_SETS: usize = 8;

/// What the scene needs of a geometry, besides its meshes.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    /// A skin or morph needs the way back from vertices to the file's positions.
    pub sources: bool,
    /// Normals computed for one shape of a morph are wrong for the others, so without any it is shaded flat.
    pub flat: bool,
    /// A normal map needs tangents: for the set of texture coordinates with this number, or else the first.
    pub tangents: Option<Option<usize>>,
}

/// A `<geometry>` that has been read.
#[derive(Default)]
pub(super) struct Geometry<'a> {
    /// Where the meshes' positions count from.
    pub origin: DVec3,
    /// As the file numbers them. Only kept if `sources` are needed.
    pub positions: Arc<Vec<Vec3>>,
    pub primitives: Vec<Primitive<'a>>,
    pub double_sided: bool,
}

pub(super) struct Primitive<'a> {
    pub element: Element<'a>,
    pub mesh: Arc<Mesh>,
    /// For each vertex, its index in the geometry's `positions`. Only kept if needed.
    pub sources: Vec<u32>,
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
pub(super) fn read_all<'a>(wanted: &[(Element<'a>, Needs)]) -> Result<Vec<Geometry<'a>>> {
    let sources = Sources::default();
    let read = |&(geometry, needs): &(Element<'a>, Needs)| read(geometry, needs, &sources);
    // Collected whole, so that the error is the file's first and not the fastest thread's.
    wanted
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
    let all_vertices: Vec<_> = mesh.children_named("vertices").take(64).collect();
    let vertices_of = |primitive: Element<'a>| {
        let id = input(primitive, "VERTEX")?
            .attribute("source")?
            .strip_prefix('#');
        all_vertices
            .iter()
            .copied()
            .find(|vertices| vertices.attribute("id") == id)
    };
    let vertices = primitives_of(geometry)
        .find_map(vertices_of)
        .or(all_vertices.first().copied());
    if let Some(other) = primitives_of(geometry)
        .filter_map(vertices_of)
        .find(|&other| Some(other) != vertices)
    {
        return Err(other.invalid(
            "a mesh can draw only one <vertices>; give this one a <geometry> of its own",
        ));
    }
    let position_input = vertices.and_then(|vertices| input(vertices, "POSITION"));
    let position_input =
        position_input.or_else(|| primitives_of(geometry).find_map(|it| input(it, "POSITION")));
    let Some(position_source) = position_input.and_then(|input| source_of(input, mesh)) else {
        if primitives_of(geometry).any(|primitive| {
            primitive
                .descendant("p")
                .is_some_and(|p| !p.text().is_empty())
        }) {
            let url = position_input
                .and_then(|input| input.attribute("source"))
                .unwrap_or_default();
            return Err(position_input
                .unwrap_or(mesh)
                .invalid(format_args!("there is no source of positions \"{url}\"")));
        }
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
    // The first primitive reads the sources that the others mostly share.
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
    mesh.children_named("source")
        .for_each(|source| sources.forget(source));

    let extras = geometry
        .children_named("extra")
        .chain(mesh.children_named("extra"));
    let double_sided = extras
        .filter_map(|extra| extra.descendant("double_sided"))
        .any(Element::is_true);
    Ok(Geometry {
        origin,
        positions: if needs.sources {
            positions
        } else {
            Arc::default()
        },
        primitives,
        double_sided,
    })
}

/// Sources that have been read, by what they were read as.
#[derive(Default)]
struct Sources<'a> {
    positions: Cache<'a, (DVec3, Arc<Vec<Vec3>>)>,
    normals: Cache<'a, Arc<Vec<Vec3>>>,
    uvs: Cache<'a, Arc<Vec<Vec2>>>,
    colours: Cache<'a, Arc<Vec<[f32; 4]>>>,
}

impl<'a> Sources<'a> {
    fn forget(&self, source: Element<'a>) {
        lock(&self.positions.0).remove(&source);
        lock(&self.normals.0).remove(&source);
        lock(&self.uvs.0).remove(&source);
        lock(&self.colours.0).remove(&source);
    }
}

#[derive(Default)]
struct Cache<'a, T>(Mutex<HashMap<Element<'a>, T>>);

impl<'a, T: Clone> Cache<'a, T> {
    /// No lock is held while reading: a thread that waits for rayon may take up a task that wants the same lock.
    fn get(&self, source: Element<'a>, convert: impl Fn(&Table<f64>) -> T) -> Result<T> {
        if let Some(known) = lock(&self.0).get(&source) {
            return Ok(known.clone());
        }
        let value = convert(&Table::indexed(source)?);
        lock(&self.0).insert(source, value.clone());
        Ok(value)
    }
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
    /// Those in `<vertices>`, which are indexed like the positions.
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
                .map(|corner| corner[offset])
                .collect::<Vec<_>>()
        };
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
        let builder = MeshBuilder {
            positions: self.positions.into(),
            corners: column(vertex_offset),
            faces,
            normals: inputs
                .normals
                .as_ref()
                .map(|input| attribute(input, own_column)),
            uv_sets: inputs
                .uv_sets
                .iter()
                .map(|(_, input)| attribute(input, own_column))
                .collect(),
            colours: inputs
                .colours
                .as_ref()
                .map(|input| attribute(input, own_column)),
            tangents_for: self
                .needs
                .tangents
                .map(|set| uv_sets.iter().position(|&it| Some(it) == set).unwrap_or(0)),
            smoothing: if self.needs.flat {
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
        built.repairs.iter().for_each(|repair| element.warn(repair));
        let sources = if self.needs.sources {
            built.sources
        } else {
            Vec::new()
        };
        let (has_alpha, mesh) = (plain::has_alpha(&built.mesh), Arc::new(built.mesh));
        Ok((mesh.primitive_count() > 0).then_some(Primitive {
            element,
            mesh,
            sources,
            uv_sets,
            has_alpha,
        }))
    }

    fn inputs(&self, all: impl Iterator<Item = (Element<'a>, usize)>) -> Result<Inputs> {
        let mut inputs = Inputs::default();
        for (input, offset) in all {
            let semantic = input.attribute("semantic").unwrap_or_default();
            let is_wanted = match semantic {
                "NORMAL" => inputs.normals.is_none(),
                "TEXCOORD" | "UV" => inputs.uv_sets.len() < MAX_UV_SETS,
                "COLOR" => inputs.colours.is_none(),
                _ => false,
            };
            if !is_wanted {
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
                    inputs.uv_sets.extend(
                        column(source, uvs.get(source, read_uvs)?, offset).map(|uvs| (set, uvs)),
                    );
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

fn read_normals(table: &Table<f64>) -> Arc<Vec<Vec3>> {
    Arc::new(
        table
            .vectors([0.0; 3])
            .map(|normal| DVec3::from(normal).as_vec3())
            .collect(),
    )
}

/// COLLADA's t runs up the image.
fn read_uvs(table: &Table<f64>) -> Arc<Vec<Vec2>> {
    Arc::new(
        table
            .vectors([0.0; 2])
            .map(|[s, t]| Vec2::new(s as f32, (1.0 - t) as f32))
            .collect(),
    )
}

fn read_colours(table: &Table<f64>) -> Arc<Vec<[f32; 4]>> {
    let are_bytes = table.vectors([0.0; 3]).flatten().any(|value| value >= 16.0);
    let full = if are_bytes { 255.0 } else { 1.0 };
    // Programs that have no use for alpha leave it at zero throughout, or at one beside bytes.
    let unused = |value: f64| table.vectors([value; 4]).all(|colour| colour[3] == value);
    let is_solid = unused(0.0) || unused(1.0);
    let linear = |colour: [f64; 4]| {
        let [r, g, b, a] = colour.map(|value| (value / full).clamp(0.0, 1.0) as f32);
        Colour::srgb(r, g, b)
            .with_alpha(if is_solid { 1.0 } else { a })
            .to_array()
    };
    Arc::new(table.vectors([0.0, 0.0, 0.0, full]).map(linear).collect())
}

/// How a primitive's corners are joined, and the `stride` indices of each corner.
fn faces(primitive: Element, stride: usize) -> Result<(Faces, Vec<u32>)> {
    let (mut indices, mut rings) = (Vec::new(), Polygons::default());
    let with_holes = |child| {
        std::iter::once(child).chain(Element::children(child).filter(move |_| child.tag() == "ph"))
    };
    for ring in primitive
        .children()
        .flat_map(with_holes)
        .filter(|ring| matches!(ring.tag(), "p" | "h"))
    {
        let more = ring.indices()?;
        if !more.len().is_multiple_of(stride) {
            let count = more.len();
            return Err(ring.invalid(format_args!(
                "{count} indices do not divide among corners that have {stride} each"
            )));
        }
        if ring.tag() == "h" {
            rings.holes.push(rings.sizes.len() as u32);
        }
        rings.sizes.push((more.len() / stride) as u32);
        if indices.is_empty() {
            indices = more
        } else {
            indices.extend(more)
        }
    }

    let corners = indices.len() / stride;
    let vcount = primitive
        .child("vcount")
        .map(Element::indices)
        .transpose()?
        .filter(|sizes| !sizes.is_empty());
    let counted = primitive.count_attribute("count");
    let (found, faces) = match (primitive.tag(), vcount) {
        ("triangles", _) => (corners / 3, Faces::Triangles),
        ("lines", _) => (corners / 2, Faces::Lines),
        ("tristrips", _) => (rings.sizes.len(), Faces::Strips(rings.sizes)),
        ("trifans", _) => (rings.sizes.len(), Faces::Fans(rings.sizes)),
        ("linestrips", _) => (rings.sizes.len(), Faces::LineStrips(rings.sizes)),
        (_, Some(sizes)) => {
            if sizes.iter().copied().map(u64::from).sum::<u64>() < corners as u64 {
                primitive.warn(
                    "there are more indices than <vcount> accounts for; the rest are left out",
                );
            }
            (sizes.len(), Faces::polygons(sizes))
        }
        ("polylist", None) if rings.sizes.len() == 1 && corners > 0 => {
            let count = counted.filter(|&count| corners.is_multiple_of(count));
            let count = count.ok_or_else(|| primitive.invalid("the polylist has no <vcount>"))?;
            primitive.warn("a polylist has no <vcount>; its polygons are taken to be of one size");
            (
                count,
                Faces::polygons(vec![(corners / count) as u32; count]),
            )
        }
        _ => (
            rings.sizes.len() - rings.holes.len(),
            Faces::Polygons(rings),
        ),
    };
    if counted.is_some_and(|counted| counted != found && (counted, corners) != (0, 0)) {
        primitive.warn(format_args!(
            "the count of a <{}> does not fit its indices; they are trusted",
            primitive.tag()
        ));
    }
    Ok((faces, indices))
}
