//! Particles as billboards: squares that face the camera.
//!
//! In: sprites in their node's space. Out: squares in view space, where facing the camera means
//! lying in a plane of constant z. They are culled and binned one by one. After a tile has sorted
//! them, up to eight consecutive billboards of one node form a batch of 16 triangles.

use crate::colour::Colour;
use crate::derived::{MeshletGroup, TriangleBatch};
use crate::lanes::{LANES, Lanes};
use crate::large_array::OutOfMemory;
use crate::math::{Transform, Vec2, Vec3};
use crate::scene::{Mesh, MeshData, Particles};
use rayon::prelude::*;
use std::sync::LazyLock;

/// The vertices of a billboard in its own space, clockwise from its top left.
const VERTICES: [Vec2; 4] = [
    Vec2::new(-0.5, 0.5),
    Vec2::new(0.5, 0.5),
    Vec2::new(0.5, -0.5),
    Vec2::new(-0.5, -0.5),
];
const TRIANGLES: [[usize; 3]; 2] = [[0, 1, 2], [0, 2, 3]];

/// The same as a mesh.
pub(super) static UNIT_SQUARE: LazyLock<Mesh> = LazyLock::new(|| {
    let positions = VERTICES.map(|vertex| vertex.extend(0.0)).to_vec();
    let indices = TRIANGLES
        .as_flattened()
        .iter()
        .map(|&index| index as u32)
        .collect();
    Mesh::new(MeshData {
        indices,
        positions,
        ..MeshData::default()
    })
    .expect("a square is a mesh")
});

/// One sprite in view space.
#[derive(Clone, Copy)]
pub(in crate::pipeline) struct Billboard {
    pub centre: Vec3,
    /// The vector from its left side to its right side.
    pub x_axis: Vec2,
    colour: Colour,
    frame: u32,
}

impl Billboard {
    /// Transforms a point of the [`UNIT_SQUARE`] to view space.
    #[inline]
    pub fn to_view_space(self, point: Vec2) -> Vec3 {
        self.centre + self.x_axis.rotate(point).extend(0.0)
    }
}

/// One node's particles, as one view sees them.
pub(in crate::pipeline) struct Billboards {
    pub list: Vec<Billboard>,
    /// The number of columns and rows in the sprite sheet.
    pub sheet: [u32; 2],
    /// The minimum and maximum z of those that are not behind the eye.
    pub z_range: [f32; 2],
}

impl Billboards {
    pub(super) fn new(
        particles: &Particles,
        view_from_node: &Transform,
    ) -> Result<Self, OutOfMemory> {
        const CHUNK: usize = 1024;
        let axes = view_from_node.matrix3;
        let scale = (axes.x_axis.length() + axes.y_axis.length() + axes.z_axis.length()) / 3.0;
        let mut list = Vec::new();
        list.try_reserve_exact(particles.sprites.len())?;
        list.par_extend(
            particles
                .sprites
                .par_iter()
                .with_min_len(CHUNK)
                .map(|sprite| {
                    let (sine, cosine) = libm::sincosf(sprite.rotation);
                    Billboard {
                        centre: view_from_node
                            .transform_point3(sprite.position.as_dvec3())
                            .as_vec3(),
                        x_axis: Vec2::new(cosine, sine) * (sprite.size * scale as f32).abs(),
                        colour: sprite.colour,
                        frame: sprite.frame,
                    }
                }),
        );
        let z_range = (list.par_iter().with_min_len(16 * CHUNK))
            .map(|billboard| billboard.centre.z)
            .filter(|z| (0.0..f32::INFINITY).contains(z))
            .map(|z| [z, z])
            .reduce(|| [f32::INFINITY, f32::NEG_INFINITY], union_of_ranges);
        Ok(Self {
            list,
            sheet: particles.sheet.map(|count| count.max(1)),
            z_range,
        })
    }

    /// Describes 16 billboards as meshlets, so that they can be culled. `first_batch` then holds
    /// each billboard's index.
    #[inline]
    pub fn as_meshlets(&self, group_number: usize, group: &mut MeshletGroup) {
        let first = group_number * LANES;
        group.batch_count = Lanes::default();
        for (lane, billboard) in self.list[first..].iter().take(LANES).enumerate() {
            let half_size = billboard.x_axis.abs().element_sum() / 2.0;
            Lanes::set_vector(&mut group.centre, lane, billboard.centre);
            Lanes::set_vector(
                &mut group.half_size,
                lane,
                Vec3::new(half_size, half_size, 0.0),
            );
            group.first_batch.0[lane] = (first + lane) as u32;
            group.batch_count.0[lane] =
                u32::from(billboard.centre.is_finite() && half_size.is_finite());
        }
    }
}

/// The indices of the billboards in one batch. The batch itself is large, so it is not stored, but
/// built each time that it is needed.
#[derive(Clone, Copy, Default)]
pub(in crate::pipeline) struct BillboardSet {
    indices: [u32; Self::CAPACITY],
    len: usize,
}

impl BillboardSet {
    pub const CAPACITY: usize = LANES / 2;

    pub fn new(indices: impl IntoIterator<Item = u32>) -> Self {
        let mut set = Self::default();
        for (slot, index) in set.indices.iter_mut().zip(indices) {
            *slot = index;
            set.len += 1;
        }
        set
    }
}

/// Up to eight billboards, each in two lanes.
pub(in crate::pipeline) struct BillboardBatch {
    /// In view space.
    pub triangles: TriangleBatch,
    pub colour: [Lanes<f32>; 4],
    /// The column and row of each one's frame in the sprite sheet.
    pub cell: [Lanes<f32>; 2],
}

impl BillboardBatch {
    /// The texture coordinates within one frame, by axis and vertex.
    pub const UVS: [[Lanes<f32>; 3]; 2] = {
        let mut uvs = [[Lanes::splat(0.0); 3]; 2];
        let mut at = 0;
        while at < 3 * LANES {
            let (vertex, lane) = (at / LANES, at % LANES);
            let position = VERTICES[TRIANGLES[lane % 2][vertex]];
            uvs[0][vertex].0[lane] = position.x + 0.5;
            uvs[1][vertex].0[lane] = 0.5 - position.y;
            at += 1;
        }
        uvs
    };

    pub fn new(billboards: &Billboards, set: &BillboardSet) -> Self {
        let mut batch = Self {
            triangles: TriangleBatch::EMPTY,
            colour: Default::default(),
            cell: Default::default(),
        };
        let [columns, rows] = billboards.sheet;
        for (slot, &index) in set.indices.iter().take(set.len).enumerate() {
            let billboard = &billboards.list[index as usize];
            let vertices = VERTICES.map(|vertex| billboard.to_view_space(vertex));
            for (half, triangle) in TRIANGLES.into_iter().enumerate() {
                let positions = triangle.map(|vertex| vertices[vertex]);
                batch
                    .triangles
                    .set(2 * slot + half, 2 * index + half as u32, positions);
            }
            let cell = [billboard.frame % columns, billboard.frame / columns % rows];
            let values = billboard
                .colour
                .to_array()
                .into_iter()
                .chain(cell.map(|at| at as f32));
            for (lanes, value) in batch.colour.iter_mut().chain(&mut batch.cell).zip(values) {
                lanes.0[2 * slot..][..2].fill(value);
            }
        }
        batch
    }
}

/// The smallest range that contains both.
pub(in crate::pipeline) fn union_of_ranges(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}
