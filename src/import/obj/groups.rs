//! Groups an OBJ file's faces by object, material and topology. Each group becomes one mesh.

use super::statements::{Change, Name, Piece, UNSMOOTHED};
use crate::import::context::Context;
use crate::import::mesh::{ABSENT, Faces, Smoothing};
use crate::import::{ImportError, Limit};
use crate::scene::Topology;
use std::collections::HashMap;
use std::ops::Range;

/// Consecutive faces within one piece.
struct Run {
    piece: usize,
    faces: Range<usize>,
    corners: Range<usize>,
    /// The smoothing group, once the file has named one.
    smoothing: Option<u32>,
}

impl Run {
    fn sizes<'a>(&self, pieces: &'a [Piece]) -> impl Iterator<Item = u32> + Clone + use<'a> {
        pieces[self.piece].sizes[self.faces.clone()].iter().copied()
    }

    fn primitive_count(&self, pieces: &[Piece], topology: Topology) -> u32 {
        // A polygon of n corners has n - 2 triangles, and a line strip has n - 1 lines.
        let shared = topology.corners() as u32 - 1;
        self.sizes(pieces)
            .map(|size| size.saturating_sub(shared))
            .sum()
    }
}

/// The faces, lines or points of one object in one material.
pub(super) struct Group<'a> {
    pub object: Name<'a>,
    pub material: Option<Name<'a>>,
    pub topology: Topology,
    /// The offset of its first face's line.
    pub start: usize,
    /// For each run, its first primitive's index in the group and in the file.
    pub first_primitives: Vec<[u32; 2]>,
    runs: Vec<Run>,
    primitive_count: u32,
}

impl Group<'_> {
    /// Each corner's index for one attribute, or `None` if no corner has one.
    pub fn indices(&self, pieces: &[Piece], attribute: usize) -> Option<Vec<u32>> {
        let stored = |run: &Run| {
            let indices = &pieces[run.piece].indices[attribute];
            indices.get(run.corners.clone()).unwrap_or_default()
        };
        if self
            .runs
            .iter()
            .flat_map(stored)
            .all(|&index| index == ABSENT)
        {
            return None;
        }
        let mut indices = Vec::with_capacity(self.runs.iter().map(|run| run.corners.len()).sum());
        for run in &self.runs {
            let end = indices.len() + run.corners.len();
            indices.extend_from_slice(stored(run));
            indices.resize(end, ABSENT);
        }
        Some(indices)
    }

    pub fn faces(&self, pieces: &[Piece]) -> Faces {
        let sizes = self.runs.iter().flat_map(|run| run.sizes(pieces));
        match self.topology {
            Topology::Triangles => Faces::polygons(sizes.collect()),
            Topology::Lines => Faces::LineStrips(sizes.collect()),
            Topology::Points => Faces::Points,
        }
    }

    pub fn smoothing(&self, pieces: &[Piece]) -> Smoothing {
        if self.runs.iter().all(|run| run.smoothing.is_none()) {
            return Smoothing::ByAngle;
        }
        let faces = self.runs.iter().flat_map(|run| {
            let group = run.smoothing.unwrap_or(UNSMOOTHED);
            run.sizes(pieces).map(move |size| (size, group))
        });
        if faces.clone().all(|face| face == (3, UNSMOOTHED)) {
            return Smoothing::Flat;
        }
        // A smoothing group is numbered by its first face. An unsmoothed polygon is its own group, with one normal.
        let mut first_faces = hashbrown::HashMap::new();
        let mut groups = Vec::new();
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

/// Follows the current object, material and smoothing group through the pieces.
pub(super) fn group_faces<'a>(
    context: &Context,
    pieces: &[Piece<'a>],
) -> Result<Vec<Group<'a>>, ImportError> {
    let mut groups: Vec<Group> = Vec::new();
    let mut group_indices = HashMap::new();
    let mut object = Name::default();
    let mut material = None;
    let mut smoothing = None;
    // For each topology, the number of primitives so far.
    let mut primitives_in_file = [0u32; 3];
    for (piece_index, piece) in pieces.iter().enumerate() {
        for change in &piece.changes {
            match *change {
                Change::Material(next) => material = Some(next).filter(|it| !it.name.is_empty()),
                Change::Object(next) if next.name != object.name => object = next,
                Change::Object(_) => {}
                Change::Smoothing(group) => smoothing = Some(group),
                Change::Faces {
                    topology,
                    ref faces,
                    ref corners,
                    start,
                } => {
                    let key = (object.start, material.map(|it| it.name), topology);
                    let index = *group_indices.entry(key).or_insert(groups.len());
                    if index == groups.len() {
                        context.spend(Limit::Instances, 2)?;
                        groups.push(Group {
                            object,
                            material,
                            topology,
                            start,
                            first_primitives: Vec::new(),
                            runs: Vec::new(),
                            primitive_count: 0,
                        });
                    }
                    let run = Run {
                        piece: piece_index,
                        faces: faces.clone(),
                        corners: corners.clone(),
                        smoothing,
                    };
                    let count = run.primitive_count(pieces, topology);
                    let group = &mut groups[index];
                    let in_file = &mut primitives_in_file[topology as usize];
                    group.runs.push(run);
                    group
                        .first_primitives
                        .push([group.primitive_count, *in_file]);
                    group.primitive_count += count;
                    *in_file += count;
                }
            }
        }
    }
    Ok(groups)
}
