//! Wavefront OBJ, with its MTL material libraries.
//!
//! ```text
//! text --statements--> pieces, read in parallel --> groups of faces by object and material --> meshes
//! ```
//!
//! The `tobj` crate is not used. It refuses files with a byte order mark, continued lines or decimal commas,
//! its errors name neither the line nor the value, and it cannot be stopped at a limit.

mod library;
mod materials;
mod statements;

use super::context::Context;
use super::mesh::{ABSENT, Attribute, Built, Faces, MeshBuilder, Smoothing, recentre};
use super::words::{self, LineAt};
use super::{ImportError, Limit, Loaded, plain};
use crate::math::{UpAxis, Vec2, Vec3};
use crate::scene::{Part, Topology};
use rayon::prelude::*;
use statements::{Change, Mention, Piece, UNSMOOTHED};
use std::collections::HashMap;
use std::ops::Range;

pub(super) fn read(context: &Context, bytes: &[u8]) -> Result<Loaded, ImportError> {
    plain::refuse_empty(context, bytes)?;
    let text = &*words::without_byte_order_mark(bytes);
    let joined = statements::with_lines_joined(text);
    let mut pieces = statements::read(context, &joined, text)?;
    let (origin, positions) = recentre(&gather(&mut pieces, |piece| &mut piece.positions));
    let vertices = Vertices {
        colours: colours(&mut pieces),
        uvs: gather(&mut pieces, |piece| &mut piece.uvs),
        normals: gather(&mut pieces, |piece| &mut piece.normals),
        positions,
    };
    let outline = Outline::new(context, &pieces)?;
    if outline.groups.is_empty() {
        let cloud = vertices.point_cloud().build(context, "")?.mesh;
        let material = plain::material_for(&cloud);
        return Ok(plain::scene(
            context,
            UpAxis::Y,
            origin,
            [(String::new(), vec![Part::new(cloud, material)])],
        ));
    }

    let used = outline.groups.iter().filter_map(|group| group.material);
    let (pending, textures) = materials::request(context, text, &outline.libraries, used)?;
    let builders: Vec<_> = outline
        .groups
        .iter()
        .map(|group| vertices.builder(group, &pieces))
        .collect();
    drop(pieces);
    let build = |(mut builder, group): (MeshBuilder, &Group)| {
        builder.tangents_for = group
            .material
            .is_some_and(|it| pending.has_normal_map(it.name))
            .then_some(0);
        // Scans have their colours in both places, and the texture is the finer.
        if !builder.uv_sets.is_empty()
            && group
                .material
                .is_some_and(|it| pending.has_base_map(it.name))
        {
            builder.colours = None;
        }
        builder.build_quietly(context, LineAt(text, group.start))
    };
    let meshes = || {
        builders
            .into_par_iter()
            .zip(&outline.groups)
            .map(build)
            .collect::<Vec<_>>()
    };
    let (textures, meshes) = rayon::join(|| textures.decode(context), meshes);
    let mut materials = pending.finish(&textures?);

    let mut objects: Vec<(String, Vec<Part>)> = Vec::new();
    let mut last_object = None;
    for (built, group) in meshes.into_iter().zip(&outline.groups) {
        let Built { mesh, repairs, .. } = built?;
        repairs
            .iter()
            .for_each(|repair| context.warn(LineAt(text, group.start), repair));
        if last_object.replace(group.object.start) != Some(group.object.start) {
            objects.push((
                String::from_utf8_lossy(group.object.name).into(),
                Vec::new(),
            ));
        }
        let material = materials.for_mesh(group.material.map(|it| it.name), &mesh);
        let last = objects.len() - 1;
        objects[last].1.push(Part {
            runs: Some(group.numbers.as_slice().into()),
            ..Part::new(mesh, material)
        });
    }
    Ok(plain::scene(context, UpAxis::Y, origin, objects))
}

/// Moves one array out of every piece, end to end.
fn gather<'a, T: Copy>(
    pieces: &mut [Piece<'a>],
    array: impl for<'p> Fn(&'p mut Piece<'a>) -> &'p mut Vec<T>,
) -> Vec<T> {
    let mut all = Vec::with_capacity(pieces.iter_mut().map(|piece| array(piece).len()).sum());
    pieces
        .iter_mut()
        .for_each(|piece| all.extend(std::mem::take(array(piece))));
    all
}

/// One for each position, or none.
fn colours(pieces: &mut [Piece]) -> Vec<[f32; 4]> {
    if pieces.iter().all(|piece| piece.colours.is_empty()) {
        return Vec::new();
    }
    pieces.iter_mut().for_each(|piece| {
        piece
            .colours
            .resize(piece.position_count, statements::NO_COLOUR)
    });
    let mut colours = gather(pieces, |piece| &mut piece.colours);
    plain::linearise(&mut colours, 1.0);
    colours
}

/// The arrays that all the file's faces index.
struct Vertices {
    positions: Vec<Vec3>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    colours: Vec<[f32; 4]>,
}

impl Vertices {
    /// A file without faces is its vertices.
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

    fn builder(&self, group: &Group, pieces: &[Piece]) -> MeshBuilder<'_> {
        let indices = |stream: usize| {
            let parts = group
                .runs
                .iter()
                .map(|run| (&pieces[run.piece].indices[stream], run.corners.clone()));
            let any = parts.clone().any(|(all, run)| {
                all.get(run)
                    .is_some_and(|it| it.iter().any(|&i| i != ABSENT))
            });
            any.then(|| {
                let mut indices =
                    Vec::with_capacity(group.runs.iter().map(|run| run.corners.len()).sum());
                for (all, run) in parts {
                    let end = indices.len() + run.len();
                    indices.extend_from_slice(all.get(run).unwrap_or_default());
                    indices.resize(end, ABSENT);
                }
                indices
            })
        };
        let sizes = || {
            group
                .runs
                .iter()
                .flat_map(|run| &pieces[run.piece].sizes[run.faces.clone()])
                .copied()
                .collect()
        };
        let (corners, (uvs, normals)) =
            rayon::join(|| indices(0), || rayon::join(|| indices(1), || indices(2)));
        let has_all_normals = normals
            .as_ref()
            .is_some_and(|indices| !indices.contains(&ABSENT));
        let needs_normals = group.topology == Topology::Triangles && !has_all_normals;
        MeshBuilder {
            positions: self.positions.as_slice().into(),
            corners: corners.unwrap_or_default(),
            faces: match group.topology {
                Topology::Triangles => Faces::polygons(sizes()),
                Topology::Lines => Faces::LineStrips(sizes()),
                Topology::Points => Faces::Points,
            },
            smoothing: if needs_normals {
                group.smoothing(pieces)
            } else {
                Smoothing::default()
            },
            uv_sets: uvs
                .map(|indices| Attribute::indexed(&self.uvs[..], indices))
                .into_iter()
                .collect(),
            normals: normals.map(|indices| Attribute::indexed(&self.normals[..], indices)),
            colours: (!self.colours.is_empty()).then(|| Attribute::per_position(&self.colours[..])),
            ..MeshBuilder::default()
        }
    }
}

/// Some faces in a row, within one piece.
struct Run {
    piece: usize,
    faces: Range<usize>,
    corners: Range<usize>,
    /// The smoothing group, once the file has named one.
    smoothing: Option<u32>,
}

impl Run {
    fn primitives(&self, piece: &Piece, topology: Topology) -> u32 {
        match topology.corners() as u32 - 1 {
            0 => self.corners.len() as u32,
            fewer => piece.sizes[self.faces.clone()]
                .iter()
                .map(|size| size.saturating_sub(fewer))
                .sum(),
        }
    }
}

/// The faces, lines or points of one object in one material.
struct Group<'a> {
    object: Mention<'a>,
    material: Option<Mention<'a>>,
    topology: Topology,
    runs: Vec<Run>,
    /// For each run, its first primitive's index in the group and in the file.
    numbers: Vec<[u32; 2]>,
    primitives: u32,
    /// The start of the line from which they follow.
    start: usize,
}

impl Group<'_> {
    fn smoothing(&self, pieces: &[Piece]) -> Smoothing {
        if self.runs.iter().all(|run| run.smoothing.is_none()) {
            return Smoothing::ByAngle;
        }
        let faces = self.runs.iter().flat_map(|run| {
            pieces[run.piece].sizes[run.faces.clone()]
                .iter()
                .map(|&size| (size, run.smoothing.unwrap_or(UNSMOOTHED)))
        });
        if faces.clone().all(|face| face == (3, UNSMOOTHED)) {
            return Smoothing::Flat;
        }
        // A group is known by its first face. An unsmoothed polygon is a group of its own, and so has one normal.
        let (mut first_faces, mut groups) = (hashbrown::HashMap::new(), Vec::new());
        for ((size, group), face) in faces.zip(0..) {
            let group = if group == UNSMOOTHED {
                face
            } else {
                *first_faces.entry(group).or_insert(face)
            };
            groups.extend(std::iter::repeat_n(group, size as usize));
        }
        Smoothing::Groups(groups)
    }
}

/// How a file's faces are divided.
#[derive(Default)]
struct Outline<'a> {
    groups: Vec<Group<'a>>,
    libraries: Vec<Mention<'a>>,
}

impl<'a> Outline<'a> {
    /// Follows the changes of object, material and smoothing group from piece to piece.
    fn new(context: &Context, pieces: &[Piece<'a>]) -> Result<Self, ImportError> {
        let mut outline = Self::default();
        let (mut object, mut material, mut smoothing) = (Mention::default(), None, None);
        let (mut known, mut in_file) = (HashMap::new(), [0u32; 3]);
        for (number, piece) in pieces.iter().enumerate() {
            for change in &piece.changes {
                match change {
                    Change::Library(library) => outline.libraries.push(*library),
                    Change::Material(next) => {
                        material = Some(*next).filter(|it| !it.name.is_empty())
                    }
                    Change::Object(next) if next.name != object.name => object = *next,
                    Change::Object(_) => {}
                    Change::Smoothing(group) => smoothing = Some(*group),
                    Change::Faces {
                        topology,
                        faces,
                        corners,
                        start,
                    } => {
                        let (topology, start, count) = (*topology, *start, outline.groups.len());
                        let key = (object.start, material.map(|it| it.name), topology);
                        let group = *known.entry(key).or_insert(count);
                        if group == count {
                            context.spend(Limit::Instances, 2)?;
                            let (runs, numbers) = Default::default();
                            outline.groups.push(Group {
                                object,
                                material,
                                topology,
                                runs,
                                numbers,
                                primitives: 0,
                                start,
                            });
                        }
                        let run = Run {
                            piece: number,
                            faces: faces.clone(),
                            corners: corners.clone(),
                            smoothing,
                        };
                        let (group, in_file) =
                            (&mut outline.groups[group], &mut in_file[topology as usize]);
                        let primitives = run.primitives(piece, topology);
                        group.runs.push(run);
                        group.numbers.push([group.primitives, *in_file]);
                        (group.primitives, *in_file) =
                            (group.primitives + primitives, *in_file + primitives);
                    }
                }
            }
        }
        Ok(outline)
    }
}
