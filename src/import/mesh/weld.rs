//! From an index for each attribute to one index for all of them.

use super::{Attribute, MeshBuilder};
use crate::math::{Vec2, Vec3};
use crate::scene::{MeshData, Topology};
use std::borrow::Cow;

/// A mesh in the making.
pub(super) struct Vertices {
    pub data: MeshData,
    /// The file's position index for each vertex.
    pub sources: Vec<u32>,
}

const NONE: u32 = u32::MAX;

/// Lists, for each of some owners, the vertices that have been made from it, newest first.
///
/// Few vertices share a position, so walking such a list beats hashing.
struct Variants {
    newest: Vec<u32>,
    older: Vec<u32>,
}

impl Variants {
    /// Past this many, as at the tip of a cone, a repeated vertex costs less than the search.
    const SEARCHED: usize = 12;

    fn find(&self, owner: usize, matches: impl Fn(usize) -> bool) -> Option<u32> {
        let listed = |vertex: u32| Some(vertex).filter(|&vertex| vertex != NONE);
        let list = std::iter::successors(listed(self.newest[owner]), |&vertex| listed(self.older[vertex as usize]));
        list.take(Self::SEARCHED).find(|&vertex| matches(vertex as usize))
    }

    fn add(&mut self, owner: usize) -> u32 {
        let vertex = self.older.len() as u32;
        self.older.push(std::mem::replace(&mut self.newest[owner], vertex));
        vertex
    }
}

/// An attribute with its own indices, whatever its type.
struct Stream<'a> {
    bits: &'a [u32],
    width: usize,
    indices: &'a [u32],
}

impl Stream<'_> {
    /// Values are compared, since many exporters number every corner's value apart.
    fn agrees(&self, corner: usize, other: usize) -> bool {
        let value = |index: u32| self.bits.get(index as usize * self.width..(index as usize + 1) * self.width);
        match (self.indices[corner], self.indices[other]) {
            (a, b) if a == b => true,
            (a, b) => value(a).zip(value(b)).is_some_and(|(a, b)| a.iter().zip(b).all(|(a, b)| a == b)),
        }
    }
}

impl<T: bytemuck::Pod> Attribute<'_, T> {
    fn stream(&self, corners: &[u32]) -> Option<Stream<'_>> {
        let indices = self.indices.as_deref().filter(|&indices| indices != corners)?;
        Some(Stream { bits: bytemuck::cast_slice(&self.values), width: size_of::<T>() / 4, indices })
    }

    /// The value at each of some corners.
    fn gather(&self, corners: &[u32], at: &[u32], absent: T) -> Vec<T> {
        let indices = self.indices.as_deref().unwrap_or(corners);
        at.iter().map(|&corner| self.values.get(indices[corner as usize] as usize).copied().unwrap_or(absent)).collect()
    }
}

/// Makes a vertex of each combination of values that the corners in `order` use. All indices are in range.
pub(super) fn weld(builder: MeshBuilder, topology: Topology, order: Option<Vec<u32>>) -> Vertices {
    let MeshBuilder { positions, mut corners, normals, tangents, uv_sets, colours, .. } = builder;
    let streams: Vec<Stream> = (normals.iter().map(|it| it.stream(&corners)))
        .chain(uv_sets.iter().map(|it| it.stream(&corners)))
        .chain(tangents.iter().chain(&colours).map(|it| it.stream(&corners)))
        .flatten()
        .collect();

    if streams.is_empty() && uses_every_position(&corners, order.as_deref(), positions.len()) {
        let count = positions.len();
        fn take<T: Clone>(attribute: Attribute<T>, count: usize) -> Vec<T> {
            let mut values = match attribute.values {
                Cow::Borrowed(values) => values[..count].to_vec(),
                Cow::Owned(values) => values,
            };
            values.truncate(count);
            values
        }
        if let Some(mut order) = order {
            order.iter_mut().for_each(|corner| *corner = corners[*corner as usize]);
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
        return Vertices { data, sources: (0..count as u32).collect() };
    }

    let (owners, owner_count) = dense(&corners, positions.len());
    let mut variants = Variants { newest: vec![NONE; owner_count], older: Vec::new() };
    let mut first_corners: Vec<u32> = Vec::new();
    let mut indices = order.unwrap_or_else(|| (0..corners.len() as u32).collect());
    for index in &mut indices {
        let (corner, owner) = (*index as usize, owners[*index as usize] as usize);
        let matches = |vertex: usize| streams.iter().all(|it| it.agrees(corner, first_corners[vertex] as usize));
        *index = variants.find(owner, matches).unwrap_or_else(|| {
            first_corners.push(corner as u32);
            variants.add(owner)
        });
    }
    drop((variants, owners));

    let sources: Vec<u32> = first_corners.iter().map(|&corner| corners[corner as usize]).collect();
    let data = MeshData {
        topology,
        indices,
        positions: sources.iter().map(|&source| positions[source as usize]).collect(),
        normals: normals.map_or(Vec::new(), |it| it.gather(&corners, &first_corners, Vec3::ZERO)),
        tangents: tangents.map_or(Vec::new(), |it| it.gather(&corners, &first_corners, [1.0, 0.0, 0.0, 1.0])),
        uv_sets: uv_sets.into_iter().map(|it| it.gather(&corners, &first_corners, Vec2::ZERO)).collect(),
        colours: colours.map_or(Vec::new(), |it| it.gather(&corners, &first_corners, [1.0; 4])),
    };
    Vertices { data, sources }
}

/// A position that nothing uses would widen the mesh's bounds.
fn uses_every_position(corners: &[u32], order: Option<&[u32]>, positions: usize) -> bool {
    if corners.len() < positions {
        return false;
    }
    let mut used = vec![false; positions];
    match order {
        Some(order) => order.iter().for_each(|&corner| used[corners[corner as usize] as usize] = true),
        None => corners.iter().for_each(|&position| used[position as usize] = true),
    }
    !used.contains(&false)
}

/// The corners' positions, numbered so that a table of them is no larger than the mesh, and that table's size.
fn dense(corners: &[u32], positions: usize) -> (Cow<'_, [u32]>, usize) {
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

/// Gives each corner a value of a new attribute, and splits the vertices whose corners disagree.
pub(super) struct Splitter<T> {
    variants: Variants,
    /// For each new vertex: the old one that it comes from, and its value.
    origins: Vec<u32>,
    values: Vec<T>,
    indices: Vec<u32>,
}

impl<T: Copy + PartialEq> Splitter<T> {
    pub fn new(data: &MeshData) -> Self {
        let vertices = data.positions.len();
        Self {
            variants: Variants { newest: vec![NONE; vertices], older: Vec::with_capacity(vertices) },
            origins: Vec::with_capacity(vertices),
            values: Vec::with_capacity(vertices),
            indices: Vec::with_capacity(data.indices.len()),
        }
    }

    /// Takes the next corner's old vertex, and its value.
    pub fn push(&mut self, vertex: u32, value: T) {
        let known = self.variants.find(vertex as usize, |variant| self.values[variant] == value);
        self.indices.push(known.unwrap_or_else(|| {
            self.origins.push(vertex);
            self.values.push(value);
            self.variants.add(vertex as usize)
        }));
    }

    /// Renumbers the mesh, and returns the new attribute.
    pub fn finish(self, Vertices { data, sources }: &mut Vertices) -> Vec<T> {
        fn gather<T: Copy>(values: &mut Vec<T>, origins: &[u32]) {
            if !values.is_empty() {
                *values = origins.iter().map(|&origin| values[origin as usize]).collect();
            }
        }
        drop(self.variants);
        data.indices = self.indices;
        gather(sources, &self.origins);
        gather(&mut data.positions, &self.origins);
        gather(&mut data.normals, &self.origins);
        gather(&mut data.tangents, &self.origins);
        gather(&mut data.colours, &self.origins);
        data.uv_sets.iter_mut().for_each(|set| gather(set, &self.origins));
        self.values
    }
}
