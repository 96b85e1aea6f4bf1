//! What varies across each of 16 triangles. This is only set up for triangles that show.
//!
//! In: a batch, and the attributes at its corners. Out: a plane for each attribute, in view space.

use super::attributes::AtCorners;
use super::recipe::{MOST_CHANNELS, Recipe};
use super::weights::{Plane, Weights};
use crate::lanes::{Floats, Lanes, Simd, SimdBase, Vec3s, kernel};
use crate::pipeline::geometry::{Draw, Projector, Triangles};
use crate::pipeline::raster::to_clip_space_untrimmed;
use crate::pipeline::screen::Screen;
use crate::scene::Topology;
use glam::Mat3;

/// One number: `first + plane / sum`, where `sum` is that of the weights.
#[derive(Default)]
pub(super) struct Varying {
    /// At the first corner.
    pub first: Lanes<f32>,
    pub plane: Plane,
}

impl Varying {
    #[inline(always)]
    fn set<S: Simd>(&mut self, corners: AtCorners<S>, weights: &Weights) {
        self.first.store(corners[0]);
        weights.rise(corners).store_lanes(&mut self.plane);
    }
}

/// A vector whose length does not matter, so that its planes need no division.
#[derive(Default)]
pub(super) struct Direction(pub [Plane; 3]);

impl Direction {
    #[inline(always)]
    fn set<S: Simd>(
        &mut self,
        [a, b, c]: [Vec3s<S>; 3],
        matrix: &Mat3,
        sign: Floats<S>,
        weights: &Weights,
    ) {
        let [a, b, c] = [
            a.turned(matrix) * sign,
            b.turned(matrix) * sign,
            c.turned(matrix) * sign,
        ];
        for (plane, corners) in
            self.0
                .iter_mut()
                .zip([[a.x, b.x, c.x], [a.y, b.y, c.y], [a.z, b.z, c.z]])
        {
            (Vec3s::from_lanes(sign.simd, &weights.sum) * corners[0] + weights.rise(corners))
                .store_lanes(plane);
        }
    }
}

/// What all the visits of one draw share.
pub(super) struct Placed<'a> {
    draw: &'a Draw<'a>,
    projector: Projector,
    normal_matrix: Mat3,
}

impl<'a> Placed<'a> {
    #[inline]
    pub fn new(draw: &'a Draw<'a>, recipe: &Recipe, screen: &Screen) -> Self {
        let normal_matrix = if recipe.needs_normals {
            draw.normal_matrix()
        } else {
            Mat3::IDENTITY
        };
        Self {
            draw,
            projector: Projector::new(draw, screen),
            normal_matrix,
        }
    }
}

#[derive(Default)]
pub(super) struct Varyings {
    pub weights: Weights,
    pub depth: Varying,
    pub normal: Direction,
    pub tangent: Direction,
    /// 1 or -1: which way the bitangent points.
    pub hand: Varying,
    /// By channel: the value at the first corner, and how much more it is at the second and at the third.
    pub colour: [[Lanes<f32>; 3]; 4],
    /// Whether each triangle has one colour all over.
    pub flat_colour: bool,
    pub uvs: [[Varying; 2]; MOST_CHANNELS],
}

impl Varyings {
    /// Only the triangles in `lanes` show.
    pub fn set_up<S: Simd>(
        &mut self,
        simd: S,
        placed: &Placed,
        batch: &Triangles,
        lanes: u16,
        recipe: &Recipe,
    ) {
        kernel!(simd, {
            let Placed {
                draw,
                projector,
                normal_matrix,
            } = placed;
            let clip = to_clip_space_untrimmed(simd, batch.positions(), projector);
            let clockwise = self.weights.set_up(clip, projector, lanes);
            let weights = &self.weights;
            if recipe.needs_depth {
                self.depth.set([clip[0].z, clip[1].z, clip[2].z], weights);
            }

            let mut of_normal_map = None;
            for (index, (channel, [u, v])) in
                recipe.channels().iter().zip(&mut self.uvs).enumerate()
            {
                let uvs = batch.uvs(simd, channel, recipe);
                u.set(uvs[0], weights);
                v.set(uvs[1], weights);
                if recipe.normal.is_some_and(|map| map.channel == index) {
                    of_normal_map = Some(uvs);
                }
            }

            if recipe.needs_colours {
                self.flat_colour = batch.has_flat_colours();
                let [a, b, c] = batch.colours(simd);
                for (channel, [first, to_second, to_third]) in self.colour.iter_mut().enumerate() {
                    first.store(a[channel]);
                    to_second.store(b[channel] - a[channel]);
                    to_third.store(c[channel] - a[channel]);
                }
            }

            // Where a back face is seen, the whole tangent frame is turned round.
            let side = match projector.topology {
                Topology::Triangles if draw.mirrored => -clockwise,
                Topology::Triangles => clockwise,
                _ => Floats::splat(simd, 1.0),
            };
            if recipe.needs_normals {
                self.normal
                    .set(batch.normals(simd), normal_matrix, side, weights);
            }
            if let Some(uvs) = &of_normal_map {
                let (tangents, [a, b, c]) = batch.tangents(simd, uvs);
                let hand = if draw.mirrored { -side } else { side };
                self.tangent
                    .set(tangents, &draw.unit_scale_matrix(), side, weights);
                self.hand.set([a * hand, b * hand, c * hand], weights);
            }
        });
    }
}
