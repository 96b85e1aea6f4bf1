//! Particles as triangles.
//!
//! In: sprites in their node's space. Out: squares in view space, where facing the camera takes no turn at all.
//! They are binned one by one. Once a tile has sorted them, up to eight of one node that follow one another make a batch.

use crate::colour::Colour;
use crate::lanes::{LANES, Lanes};
use crate::math::{Transform, Vec2, Vec3};
use crate::scene::{Batch, ClusterGroup, Mesh, MeshData, Particles};
use rayon::prelude::*;
use std::sync::LazyLock;

/// The corners of a sprite, clockwise from its top left, and those of its two triangles.
const CORNERS: [Vec2; 4] = [
    Vec2::new(-0.5, 0.5),
    Vec2::new(0.5, 0.5),
    Vec2::new(0.5, -0.5),
    Vec2::new(-0.5, -0.5),
];
const TRIANGLES: [[usize; 3]; 2] = [[0, 1, 2], [0, 2, 3]];

/// A sprite in its own space.
pub(super) static UNIT_SQUARE: LazyLock<Mesh> = LazyLock::new(|| {
    let positions = CORNERS.map(|corner| corner.extend(0.0)).to_vec();
    let indices = TRIANGLES
        .as_flattened()
        .iter()
        .map(|&corner| corner as u32)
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
pub(in crate::pipeline) struct Square {
    pub centre: Vec3,
    /// From its left side to its right.
    pub across: Vec2,
    colour: Colour,
    frame: u32,
}

impl Square {
    /// A point of the [`UNIT_SQUARE`] in view space.
    #[inline]
    pub fn point(&self, own: Vec2) -> Vec3 {
        self.centre + self.across.rotate(own).extend(0.0)
    }
}

/// One node's particles, as one view sees them.
pub(in crate::pipeline) struct Sprites {
    pub squares: Vec<Square>,
    /// The columns and rows of frames in the material's maps.
    pub sheet: [u32; 2],
    /// The least and greatest z of those that are not behind the eye.
    pub depth_range: [f32; 2],
}

impl Sprites {
    pub(super) fn place(particles: &Particles, view_from_node: &Transform) -> Self {
        const SHARE: usize = 1024;
        let axes = view_from_node.matrix3;
        let scale =
            ((axes.x_axis.length() + axes.y_axis.length() + axes.z_axis.length()) / 3.0) as f32;
        let squares = particles
            .sprites
            .par_iter()
            .with_min_len(SHARE)
            .map(|sprite| {
                let (sine, cosine) = libm::sincosf(sprite.turn);
                Square {
                    centre: view_from_node
                        .transform_point3(sprite.position.as_dvec3())
                        .as_vec3(),
                    across: Vec2::new(cosine, sine) * (sprite.size * scale).abs(),
                    colour: sprite.colour,
                    frame: sprite.frame,
                }
            });
        let squares: Vec<_> = squares.collect();
        let depths = squares
            .par_iter()
            .with_min_len(16 * SHARE)
            .map(|square| square.centre.z);
        let depth_range = depths
            .filter(|z| (0.0..f32::INFINITY).contains(z))
            .map(|z| [z, z])
            .reduce(
                || [f32::INFINITY, f32::NEG_INFINITY],
                |a, b| [a[0].min(b[0]), a[1].max(b[1])],
            );
        Self {
            squares,
            sheet: particles.sheet.map(|count| count.max(1)),
            depth_range,
        }
    }

    /// Makes clusters of 16 sprites, to be culled. Each has its sprite's number in place of a batch's.
    #[inline]
    pub(super) fn outline(&self, number: usize, group: &mut ClusterGroup) {
        group.batch_count = Lanes::default();
        for (lane, square) in self.squares[number * LANES..]
            .iter()
            .take(LANES)
            .enumerate()
        {
            Lanes::set_vector(&mut group.centre, lane, square.centre);
            let reach = square.across.abs().element_sum() / 2.0;
            Lanes::set_vector(&mut group.half_size, lane, Vec3::new(reach, reach, 0.0));
            group.first_batch.0[lane] = (number * LANES + lane) as u32;
            group.batch_count.0[lane] = u32::from(square.centre.is_finite() && reach.is_finite());
        }
    }
}

/// The numbers of the sprites that share a batch. The batch itself is large, so it is made each time that it is wanted.
#[derive(Clone, Copy, Default)]
pub(in crate::pipeline) struct Handful {
    numbers: [u32; Self::MOST],
    len: usize,
}

impl Handful {
    pub const MOST: usize = LANES / 2;

    pub fn of(numbers: impl IntoIterator<Item = u32>) -> Self {
        let mut handful = Self::default();
        for (place, number) in handful.numbers.iter_mut().zip(numbers) {
            (*place, handful.len) = (number, handful.len + 1);
        }
        handful
    }
}

/// A handful of sprites, each in two lanes.
pub(in crate::pipeline) struct SpriteBatch {
    /// In view space.
    pub triangles: Batch,
    pub colour: [Lanes<f32>; 4],
    /// The column and row of the frame in its sheet.
    pub cell: [Lanes<f32>; 2],
}

impl SpriteBatch {
    /// The corners' coordinates within their frame, by axis and corner.
    pub const UVS: [[Lanes<f32>; 3]; 2] = {
        let (mut uvs, mut at) = ([[Lanes::splat(0.0); 3]; 2], 0);
        while at < 3 * LANES {
            let (corner, lane) = (at / LANES, at % LANES);
            let own = CORNERS[TRIANGLES[lane % 2][corner]];
            (uvs[0][corner].0[lane], uvs[1][corner].0[lane]) = (own.x + 0.5, 0.5 - own.y);
            at += 1;
        }
        uvs
    };

    pub fn of(sprites: &Sprites, handful: &Handful) -> Self {
        let mut batch = Self {
            triangles: Batch::EMPTY,
            colour: Default::default(),
            cell: Default::default(),
        };
        for (place, &number) in handful.numbers.iter().take(handful.len).enumerate() {
            let (square, [columns, rows]) = (&sprites.squares[number as usize], sprites.sheet);
            let corners = CORNERS.map(|corner| square.point(corner));
            for (half, triangle) in TRIANGLES.into_iter().enumerate() {
                batch.triangles.set(
                    2 * place + half,
                    2 * number + half as u32,
                    triangle.map(|corner| corners[corner]),
                );
            }
            let cell =
                [square.frame % columns, square.frame / columns % rows].map(|index| index as f32);
            let values = square.colour.to_array().into_iter().chain(cell);
            for (lanes, value) in batch.colour.iter_mut().chain(&mut batch.cell).zip(values) {
                lanes.0[2 * place..][..2].fill(value);
            }
        }
        batch
    }
}
