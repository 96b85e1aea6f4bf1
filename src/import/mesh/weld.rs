//! Welding: converts a separate index for each attribute to one index for all attributes.

use super::builder::{Attribute, MeshBuilder, Smoothing};
use crate::import::ImportError;
use crate::import::context::Context;
use crate::math::{Vec2, Vec3};
use crate::scene::{MeshData, Topology};
use std::borrow::Cow;

/// A mesh that is being built.
pub(super) struct Vertices {
    pub data: MeshData,
    /// The file's position index for each vertex.
    pub sources: Vec<u32>,
    /// Whether vertices with equal positions are known to have the same source.
    pub sources_are_distinct: bool,
    /// Each vertex's smoothing group, or none.
    pub groups: Vec<u32>,
}

const NONE: u32 = u32::MAX;

/// For each owner (a position or a vertex), a linked list of the vertices made from it, newest first.
///
/// Few vertices share a position, so searching the list is faster than hashing.
struct Variants {
    newest: Vec<u32>,
    older: Vec<u32>,
}

impl Variants {
    /// The search stops here, as at the tip of a cone, and a duplicate vertex is made. This keeps the time linear.
    const MAX_SEARCH_LENGTH: usize = 12;

    fn find(&self, owner: usize, matches: impl Fn(usize) -> bool) -> Option<u32> {
        let listed = |vertex: u32| Some(vertex).filter(|&vertex| vertex != NONE);
        let list = std::iter::successors(listed(self.newest[owner]), |&vertex| {
            listed(self.older[vertex as usize])
        });
        list.take(Self::MAX_SEARCH_LENGTH)
            .find(|&vertex| matches(vertex as usize))
    }

    fn add(&mut self, owner: usize) -> u32 {
        let vertex = self.older.len() as u32;
        self.older
            .push(std::mem::replace(&mut self.newest[owner], vertex));
        vertex
    }
}

/// An attribute of any type that has its own indices. If it has no values, only the indices are compared.
struct Stream<'a> {
    bits: &'a [u32],
    width: usize,
    indices: &'a [u32],
}

impl Stream<'_> {
    /// Compares values as well as indices, because many exporters give every corner its own index.
    fn is_equal_at(&self, corner: usize, other: usize) -> bool {
        let value = |index: u32| {
            self.bits
                .get(index as usize * self.width..(index as usize + 1) * self.width)
        };
        match (self.indices[corner], self.indices[other]) {
            (a, b) if a == b => true,
            (a, b) => value(a)
                .zip(value(b))
                .is_some_and(|(a, b)| a.iter().zip(b).all(|(a, b)| a == b)),
        }
    }
}

impl<T: bytemuck::Pod> Attribute<'_, T> {
    fn stream(&self, corners: &[u32]) -> Option<Stream<'_>> {
        let indices = self
            .indices
            .as_deref()
            .filter(|&indices| indices != corners)?;
        Some(Stream {
            bits: bytemuck::cast_slice(&self.values),
            width: size_of::<T>() / 4,
            indices,
        })
    }

    /// The values at the corners listed in `at`.
    fn gather(&self, corners: &[u32], at: &[u32], absent: T) -> Vec<T> {
        let indices = self.indices.as_deref().unwrap_or(corners);
        at.iter()
            .map(|&corner| {
                self.values
                    .get(indices[corner as usize] as usize)
                    .copied()
                    .unwrap_or(absent)
            })
            .collect()
    }
}

/// Makes a vertex of each combination of values that the corners in `order` use. All indices are in range.
pub(super) fn weld(
    context: &Context,
    builder: MeshBuilder,
    topology: Topology,
    order: Option<Vec<u32>>,
) -> Result<Vertices, ImportError> {
    let MeshBuilder {
        positions,
        mut corners,
        normals,
        tangents,
        uv_sets,
        colours,
        smoothing,
        merged,
        keeps_unused_positions,
        ..
    } = builder;
    let vertex_size = (size_of::<Vec3>() * (1 + usize::from(normals.is_some()))
        + size_of::<[f32; 4]>() * (tangents.iter().len() + colours.iter().len())
        + size_of::<Vec2>() * uv_sets.len()) as u64;
    let groups = if let Smoothing::Groups(groups) = &smoothing {
        Some(groups)
    } else {
        None
    };
    let streams: Vec<Stream> = (normals.iter().map(|it| it.stream(&corners)))
        .chain(uv_sets.iter().map(|it| it.stream(&corners)))
        .chain(
            tangents
                .iter()
                .chain(&colours)
                .map(|it| it.stream(&corners)),
        )
        .flatten()
        .chain(groups.map(|indices| Stream {
            bits: &[],
            width: 1,
            indices,
        }))
        .collect();

    if streams.is_empty()
        && (keeps_unused_positions
            || uses_every_position(&corners, order.as_deref(), positions.len()))
    {
        let count = positions.len();
        let copied = if matches!(positions, Cow::Borrowed(_)) {
            vertex_size
        } else {
            0
        };
        context.check_memory(count as u64 * (4 + copied))?;
        fn take<T: Clone>(attribute: Attribute<T>, count: usize) -> Vec<T> {
            let mut values = match attribute.values {
                Cow::Borrowed(values) => values[..count].to_vec(),
                Cow::Owned(values) => values,
            };
            values.truncate(count);
            values
        }
        if let Some(mut order) = order {
            for corner in &mut order {
                *corner = corners[*corner as usize];
            }
            corners = order;
        }
        let data = MeshData {
            topology,
            indices: corners,
            positions: positions.into_owned(),
            normals: normals.map_or(Vec::new(), |it| take(it, count)),
            tangents: tangents.map_or(Vec::new(), |it| take(it, count)),
            uv_sets: uv_sets.into_iter().map(|it| take(it, count)).collect(),
            colours: colours.map_or(Vec::new(), |it| take(it, count)),
        };
        return Ok(Vertices {
            data,
            sources: (0..count as u32).collect(),
            sources_are_distinct: merged,
            groups: Vec::new(),
        });
    }

    context.check_memory(corners.len() as u64 * 16)?;
    let (owners, owner_count) = compact_indices(&corners, positions.len());
    let mut variants = Variants {
        newest: vec![NONE; owner_count],
        older: Vec::new(),
    };
    let mut first_corners: Vec<u32> = Vec::new();
    let mut indices = order.unwrap_or_else(|| (0..corners.len() as u32).collect());
    for index in &mut indices {
        let corner = *index as usize;
        let owner = owners[corner] as usize;
        let matches = |vertex: usize| {
            streams
                .iter()
                .all(|it| it.is_equal_at(corner, first_corners[vertex] as usize))
        };
        *index = variants.find(owner, matches).unwrap_or_else(|| {
            first_corners.push(corner as u32);
            variants.add(owner)
        });
    }
    drop((variants, owners));
    context.check_memory(first_corners.len() as u64 * (8 + vertex_size))?;

    let sources: Vec<u32> = first_corners
        .iter()
        .map(|&corner| corners[corner as usize])
        .collect();
    let data = MeshData {
        topology,
        indices,
        positions: sources
            .iter()
            .map(|&source| positions[source as usize])
            .collect(),
        normals: normals.map_or(Vec::new(), |it| {
            it.gather(&corners, &first_corners, Vec3::ZERO)
        }),
        tangents: tangents.map_or(Vec::new(), |it| {
            it.gather(&corners, &first_corners, [1.0, 0.0, 0.0, 1.0])
        }),
        uv_sets: uv_sets
            .into_iter()
            .map(|it| it.gather(&corners, &first_corners, Vec2::ZERO))
            .collect(),
        colours: colours.map_or(Vec::new(), |it| {
            it.gather(&corners, &first_corners, [1.0; 4])
        }),
    };
    let groups = groups.map_or(Vec::new(), |groups| {
        first_corners
            .iter()
            .map(|&corner| groups[corner as usize])
            .collect()
    });
    Ok(Vertices {
        data,
        sources,
        sources_are_distinct: merged,
        groups,
    })
}

/// An unused position must be removed, because it would enlarge the mesh's bounding box.
fn uses_every_position(corners: &[u32], order: Option<&[u32]>, positions: usize) -> bool {
    if corners.len() < positions {
        return false;
    }
    let mut used = vec![false; positions];
    match order {
        Some(order) => {
            for &corner in order {
                used[corners[corner as usize] as usize] = true;
            }
        }
        None => {
            for &position in corners {
                used[position as usize] = true;
            }
        }
    }
    !used.contains(&false)
}

/// Renumbers the position indices if the mesh uses few of the positions. Returns them and their upper bound.
fn compact_indices(corners: &[u32], positions: usize) -> (Cow<'_, [u32]>, usize) {
    if positions <= 16 * corners.len() {
        return (corners.into(), positions);
    }
    let mut numbers = hashbrown::HashMap::new();
    let renumbered = corners.iter().map(|&position| {
        let next = numbers.len() as u32;
        *numbers.entry(position).or_insert(next)
    });
    (renumbered.collect::<Vec<_>>().into(), numbers.len())
}

/// Gives corners values of a new attribute, and splits the vertices whose corners disagree.
pub(super) struct Splitter<T> {
    variants: Variants,
    /// One for each vertex.
    values: Vec<T>,
    /// For each added vertex, the one that it is a copy of.
    originals: Vec<u32>,
    /// The corners that move to an added vertex, each with that vertex.
    moved: Vec<(u32, u32)>,
}

impl<T: Copy + PartialEq> Splitter<T> {
    /// Starts from a default value for each vertex. Call `set` for all the corners of a vertex, or for none.
    pub fn new(values: Vec<T>) -> Self {
        let variants = Variants {
            newest: vec![NONE; values.len()],
            older: vec![NONE; values.len()],
        };
        Self {
            variants,
            values,
            originals: Vec::new(),
            moved: Vec::new(),
        }
    }

    pub fn set(&mut self, data: &MeshData, corner: u32, value: T) {
        let original = data.indices[corner as usize];
        let owner = original as usize;
        if self.variants.newest[owner] == NONE {
            self.variants.newest[owner] = original;
            self.values[owner] = value;
            return;
        }
        let vertex = self
            .variants
            .find(owner, |variant| self.values[variant] == value)
            .unwrap_or_else(|| {
                self.originals.push(original);
                self.values.push(value);
                self.variants.add(owner)
            });
        if vertex != original {
            self.moved.push((corner, vertex));
        }
    }

    /// Adds the copies to the mesh, and returns the new attribute.
    pub fn finish(
        self,
        Vertices {
            data,
            sources,
            groups,
            ..
        }: &mut Vertices,
    ) -> Vec<T> {
        fn add_copies<T: Copy>(values: &mut Vec<T>, originals: &[u32]) {
            if !values.is_empty() {
                values.reserve_exact(originals.len());
                for &original in originals {
                    values.push(values[original as usize]);
                }
            }
        }
        drop(self.variants);
        for (corner, vertex) in self.moved {
            data.indices[corner as usize] = vertex;
        }
        add_copies(sources, &self.originals);
        add_copies(groups, &self.originals);
        add_copies(&mut data.positions, &self.originals);
        add_copies(&mut data.normals, &self.originals);
        add_copies(&mut data.tangents, &self.originals);
        add_copies(&mut data.colours, &self.originals);
        for set in &mut data.uv_sets {
            add_copies(set, &self.originals);
        }
        self.values
    }
}
