//! Reads a PLY file's elements into arrays.

use super::header::{Element, Format, Header};
use super::numbers::Numbers;
use super::row::{EDGE, NORMAL, POSITION, Row, TEXTURE, UV};
use crate::import::context::Context;
use crate::import::{ImportError, Limit, colours};
use crate::math::{DVec3, Vec2, Vec3};
use std::collections::BTreeMap;

/// Each array has an entry for each vertex, face or corner, or is empty. Colours are in linear light.
#[derive(Default)]
pub(super) struct Tables {
    pub positions: Vec<DVec3>,
    pub normals: Vec<Vec3>,
    pub colours: Vec<[f32; 4]>,
    pub uvs: Vec<Vec2>,
    pub faces: FaceTable,
    /// Triangle strips. They have only sizes and corners.
    pub strips: FaceTable,
    /// Two for each edge.
    pub edges: Vec<u32>,
}

#[derive(Default)]
pub(super) struct FaceTable {
    pub sizes: Vec<u32>,
    pub colours: Vec<[f32; 4]>,
    /// Which of the header's textures each face has.
    pub textures: Vec<u32>,
    pub corners: Vec<u32>,
    pub corner_uvs: Vec<Vec2>,
    /// Set by `split_by_texture`: for each run of consecutive faces, its first triangle's index here and in the file.
    pub runs: Vec<[u32; 2]>,
    triangles: u32,
}

const UNREAD_REST: &str = "the header does not account for the rest; it is not read";

/// Reads all the rows, which take `size` bytes.
pub(super) fn read(
    context: &Context,
    header: &Header,
    numbers: impl Numbers,
    size: usize,
) -> Result<Tables, ImportError> {
    let count = |name: &str| {
        let named = header
            .elements
            .iter()
            .filter(|element| element.name == name);
        named.fold(0usize, |sum, element| sum.saturating_add(element.count))
    };
    let vertices = count("vertex");
    let faces = count("face").saturating_add(count("edge"));
    let is_cloud = faces == 0 && count("tristrips") == 0;
    context.check(
        Limit::Triangles,
        if is_cloud {
            vertices
        } else {
            faces.max(vertices / 3)
        },
    )?;

    let mut reader = Reader {
        context,
        numbers,
        size,
        vertices,
        textures: header.textures.len() as u32,
        tables: Tables::default(),
    };
    let mut elements = header
        .elements
        .iter()
        .filter(|it| it.count > 0 && !it.properties.is_empty())
        .peekable();
    while let Some(element) = elements.next() {
        // Extra rows can be detected only in the last element of a text file.
        reader.element(
            element,
            header.format == Format::Text && elements.peek().is_none(),
        )?;
    }
    if reader.numbers.has_trailing_data() {
        context.warn(reader.numbers.place(), UNREAD_REST);
    }
    Ok(reader.tables)
}

/// What an element's rows are.
#[derive(Clone, Copy)]
enum Kind {
    Vertex,
    Face,
    Strips,
    Edge,
    Unread,
}

struct Reader<'a, N> {
    context: &'a Context<'a>,
    numbers: N,
    size: usize,
    /// The number of vertices that the header declares.
    vertices: usize,
    /// The number of textures that the header names. A face with this texture index has no texture.
    textures: u32,
    tables: Tables,
}

impl<N: Numbers> Reader<'_, N> {
    fn element(&mut self, element: &Element, read_to_end: bool) -> Result<(), ImportError> {
        let context = self.context;
        let Element { name, count, .. } = element;
        let mut row = Row::new(element);
        let kind = self.prepare(element, &row)?;
        // A triangle has six texture coordinates.
        let max_list_length = 6.0 * context.options.limits.get(Limit::Triangles) as f64;
        let mut done = 0;
        let mut repairs = Vec::new();
        while (done < *count || read_to_end) && self.numbers.next_row() {
            match row
                .read(&mut self.numbers, max_list_length)
                .and_then(|()| self.add(kind, &row))
            {
                Err(message) if done < *count => {
                    return Err(context.invalid(self.numbers.place(), message));
                }
                Err(_) => {
                    context.warn(self.numbers.place(), UNREAD_REST);
                    break;
                }
                Ok(()) => done += 1,
            }
            if let Some(repair) = self
                .numbers
                .repair()
                .filter(|repair| !repairs.contains(repair))
            {
                context.warn(self.numbers.place(), repair);
                repairs.push(repair);
            }
            if done % 4096 == 0 || row.indices.len() > 256 {
                let Tables {
                    positions,
                    faces,
                    strips,
                    edges,
                    ..
                } = &self.tables;
                let corners = faces.corners.len() + strips.corners.len() + edges.len();
                context.check(Limit::Triangles, corners.max(positions.len()) / 3)?;
            }
        }
        if done < *count {
            let message =
                format!("the file is cut off after {done} of its {count} \"{name}\" rows");
            return Err(context.invalid(self.numbers.place(), message));
        } else if done > *count {
            context.warn(
                "",
                format_args!(
                    "the header counts {count} \"{name}\" rows, but there are {done}; all are read"
                ),
            );
        }
        match kind {
            Kind::Vertex => colours::linearise(&mut self.tables.colours, row.min_colour_range()),
            Kind::Face => {
                colours::linearise(&mut self.tables.faces.colours, row.min_colour_range())
            }
            _ => {}
        }
        Ok(())
    }

    /// Classifies an element, and reserves memory for as many of its rows as the file can hold.
    fn prepare(&mut self, element: &Element, row: &Row) -> Result<Kind, ImportError> {
        let tables = &mut self.tables;
        let rows = element.count.min(self.size / element.properties.len() / 2);
        let lacks = |what| {
            self.context.invalid(
                "",
                format_args!("the element \"{}\" has no {what}", element.name),
            )
        };
        Ok(match element.name.as_str() {
            "vertex" if row.has[POSITION..][..2] != [true; 2] => return Err(lacks("x and y")),
            "face" if !row.has_indices() => return Err(lacks("list vertex_indices")),
            "vertex" if tables.positions.is_empty() => {
                let position_size = (size_of::<DVec3>() + size_of::<Vec3>()) as u64;
                let normal_size = if row.has[NORMAL] { 12 } else { 0 };
                let colour_size = if row.colour().is_some() { 20 } else { 0 };
                self.context
                    .check_memory(rows as u64 * (position_size + normal_size + colour_size))?;
                tables.positions.reserve(rows);
                if row.has[NORMAL] {
                    tables.normals.reserve(rows);
                }
                if row.colour().is_some() {
                    tables.colours.reserve(rows);
                }
                Kind::Vertex
            }
            "face" if tables.faces.sizes.is_empty() => {
                self.context.check_memory(rows as u64 * 16)?;
                tables.faces.sizes.reserve(rows);
                tables.faces.corners.reserve(3 * rows);
                Kind::Face
            }
            "vertex" | "face" => {
                return Err(self.context.invalid(
                    "",
                    format_args!("two elements are called \"{}\"", element.name),
                ));
            }
            "tristrips" => Kind::Strips,
            "edge" if row.has[EDGE..][..2] == [true; 2] => Kind::Edge,
            _ => Kind::Unread,
        })
    }

    /// Adds a row to its table, or nothing if the row is invalid.
    #[inline]
    fn add(&mut self, kind: Kind, row: &Row) -> Result<(), String> {
        let Tables {
            positions,
            normals,
            colours,
            uvs,
            faces,
            strips,
            edges,
        } = &mut self.tables;
        let check = |indices: &[f64]| match indices
            .iter()
            .find(|&&it| it as usize >= self.vertices || f64::from(it as u32) != it)
        {
            Some(index) => Err(format!(
                "vertex index {index} is out of range: there are {}",
                self.vertices
            )),
            None => Ok(()),
        };
        let uv = |pair: &[f64]| Vec2::new(pair[0] as f32, (1.0 - pair[1]) as f32);
        match kind {
            Kind::Vertex => {
                positions.push(row.vector(POSITION));
                if row.has[NORMAL] {
                    normals.push(row.vector(NORMAL).as_vec3());
                }
                colours.extend(row.colour());
                if row.has[UV] && row.has[UV + 1] {
                    uvs.push(uv(&row.values[UV..]));
                }
            }
            Kind::Face => {
                check(&row.indices)?;
                faces.add(&row.indices);
                faces.colours.extend(row.colour());
                if row.has[TEXTURE] {
                    faces
                        .textures
                        .push((row.values[TEXTURE] as i64 as u32).min(self.textures));
                }
                if !row.uvs.is_empty() || !faces.corner_uvs.is_empty() {
                    faces
                        .corner_uvs
                        .resize(faces.corners.len() - row.indices.len(), Vec2::ZERO);
                    faces.corner_uvs.extend(row.uvs.chunks_exact(2).map(uv));
                    faces.corner_uvs.resize(faces.corners.len(), Vec2::ZERO);
                }
            }
            Kind::Strips => {
                let runs = row
                    .indices
                    .split(|&index| index == -1.0)
                    .filter(|run| !run.is_empty());
                runs.clone().try_for_each(check)?;
                for run in runs {
                    strips.add(run);
                }
            }
            Kind::Edge => {
                let ends = &row.values[EDGE..][..2];
                check(ends)?;
                edges.extend(ends.iter().map(|&index| index as u32));
            }
            Kind::Unread => {}
        }
        Ok(())
    }
}

impl FaceTable {
    #[inline]
    fn add(&mut self, indices: &[f64]) {
        self.sizes.push(indices.len() as u32);
        self.corners
            .extend(indices.iter().map(|&index| index as u32));
    }

    /// The faces that have each texture, in the order of the textures' numbers.
    pub fn split_by_texture(self) -> BTreeMap<u32, Self> {
        let first = self.textures.first().copied().unwrap_or(0);
        if self.textures.iter().all(|&texture| texture == first) {
            return BTreeMap::from([(first, self)]);
        }
        let mut parts = BTreeMap::<u32, Self>::new();
        let mut end = 0;
        let mut in_file = 0;
        for (face, (&size, &texture)) in self.sizes.iter().zip(&self.textures).enumerate() {
            let part = parts.entry(texture).or_default();
            let corners = end..end + size as usize;
            end = corners.end;
            if face == 0 || self.textures[face - 1] != texture {
                part.runs.push([part.triangles, in_file]);
            }
            part.triangles += size.saturating_sub(2);
            in_file += size.saturating_sub(2);
            part.sizes.push(size);
            part.colours.extend(self.colours.get(face));
            part.corner_uvs
                .extend(self.corner_uvs.get(corners.clone()).unwrap_or_default());
            part.corners.extend(&self.corners[corners]);
        }
        parts
    }
}
