//! Varyings: the attributes that are interpolated across a triangle. They are set up for 16
//! triangles at a time, and only for batches that are visible.
//!
//! In: a batch and its vertex attributes, in model space. Out: a plane on the screen for each
//! attribute, with normals and tangents in view space.

use super::attributes::AtVertices;
use super::barycentrics::{Barycentrics, Plane};
use super::inputs::{MAX_UV_CHANNELS, ShaderInputs};
use super::vertex_lighting::Term;
use crate::lanes::{Floats, FloatsExt, Lanes, Select, Simd, SimdBase, Vec3s, kernel};
use crate::math::Topology;
use crate::pipeline::LightingSpace;
use crate::pipeline::frame::ViewState;
use crate::pipeline::transform::{Batch, Draw, VertexTransform};
use glam::Mat3;

/// One number: `first + plane(x, y) / sum(x, y)`. See [`Barycentrics::attribute_plane`].
#[derive(Default)]
pub(super) struct Varying {
    /// The value at the first vertex.
    pub first: Lanes<f32>,
    pub plane: Plane,
}

impl Varying {
    #[inline(always)]
    fn set<S: Simd>(&mut self, values: AtVertices<S>, barycentrics: &Barycentrics) {
        self.first.store(values[0]);
        barycentrics
            .attribute_plane(values)
            .store_lanes(&mut self.plane);
    }
}

/// A vector that will be normalized. Its planes give it times the sum, which saves the division.
#[derive(Default)]
pub(super) struct Direction(pub [Plane; 3]);

impl Direction {
    #[inline(always)]
    fn set<S: Simd>(
        &mut self,
        [a, b, c]: [Vec3s<S>; 3],
        view_from_model: &Mat3,
        sign: Floats<S>,
        barycentrics: &Barycentrics,
    ) {
        let a = a.transform_vector(view_from_model) * sign;
        let b = b.transform_vector(view_from_model) * sign;
        let c = c.transform_vector(view_from_model) * sign;
        let by_axis = [[a.x, b.x, c.x], [a.y, b.y, c.y], [a.z, b.z, c.z]];
        for (plane, values) in self.0.iter_mut().zip(by_axis) {
            let sum = Vec3s::from_lanes(sign.simd, &barycentrics.sum);
            (sum * values[0] + barycentrics.attribute_plane(values)).store_lanes(plane);
        }
    }
}

/// What all batches of one draw share.
pub(super) struct DrawConstants<'a> {
    draw: &'a Draw<'a>,
    transform: VertexTransform<'a>,
    normal_matrix: Mat3,
}

impl<'a> DrawConstants<'a> {
    #[inline]
    pub fn new(draw: &'a Draw<'a>, inputs: &ShaderInputs, view: &'a ViewState) -> Self {
        let normal_matrix = if inputs.needs_normals || inputs.is_lit {
            draw.normal_matrix()
        } else {
            Mat3::IDENTITY
        };
        Self {
            draw,
            transform: VertexTransform::new(draw, view),
            normal_matrix,
        }
    }
}

#[derive(Default)]
pub(super) struct Varyings {
    pub barycentrics: Barycentrics,
    pub view_z: Varying,
    pub normal: Direction,
    pub tangent: Direction,
    /// 1 or -1: the bitangent is `tangent_sign * normal × tangent`.
    pub tangent_sign: Varying,
    /// By colour channel: the value at the first vertex, and the differences to the second and third.
    pub colour: [[Lanes<f32>; 3]; 4],
    pub has_flat_colours: bool,
    /// For Gouraud shading.
    pub light_terms: Vec<Term>,
    /// The direction in which the cube map is sampled.
    pub cube: Direction,
    pub uvs: [[Varying; 2]; MAX_UV_CHANNELS],
}

impl Varyings {
    /// Only the triangles in `lanes` are visible.
    pub fn set_up<S: Simd>(
        &mut self,
        simd: S,
        constants: &DrawConstants,
        batch: &Batch,
        lanes: u16,
        inputs: &ShaderInputs,
    ) {
        kernel!(simd, {
            let DrawConstants {
                draw,
                transform,
                normal_matrix,
            } = constants;
            // The visibility buffer stores no vertices, so they are transformed again.
            let clip = transform.to_clip_space_for_shading(simd, batch.positions());
            let clockwise = self.barycentrics.set_up(clip, transform, lanes);
            let barycentrics = &self.barycentrics;
            if inputs.needs_view_z {
                self.view_z
                    .set([clip[0].z, clip[1].z, clip[2].z], barycentrics);
            }

            let mut normal_map_uvs = None;
            for (index, (channel, [u, v])) in
                inputs.channels().iter().zip(&mut self.uvs).enumerate()
            {
                let uvs = batch.uvs(simd, channel, inputs);
                u.set(uvs[0], barycentrics);
                v.set(uvs[1], barycentrics);
                if inputs.normal.is_some_and(|map| map.channel == index) {
                    normal_map_uvs = Some(uvs);
                }
            }

            if inputs.needs_colours {
                self.has_flat_colours = batch.has_flat_colours();
                let mut colours = batch.colours(simd);
                if inputs.space == LightingSpace::Display {
                    for value in colours.iter_mut().flat_map(|colour| &mut colour[..3]) {
                        *value = srgb_from_linear(*value);
                    }
                }
                let [a, b, c] = colours;
                for (channel, [first, to_second, to_third]) in self.colour.iter_mut().enumerate() {
                    first.store(a[channel]);
                    to_second.store(b[channel] - a[channel]);
                    to_third.store(c[channel] - a[channel]);
                }
            }

            if let Some(lighting) = &inputs.vertex_lighting {
                lighting.compute(simd, draw, normal_matrix, batch, &mut self.light_terms);
            }
            if let Some(cube_map) = inputs.cube_map {
                let positions = batch.positions().vertices(simd);
                let one = Floats::splat(simd, 1.0);
                self.cube
                    .set(positions, &cube_map.transform, one, barycentrics);
            }

            // Two-sided lighting: on a back face the normal, tangent and bitangent are negated.
            let side = match transform.topology {
                Topology::Triangles if draw.mirrored => -clockwise,
                Topology::Triangles => clockwise,
                _ => Floats::splat(simd, 1.0),
            };
            if inputs.needs_normals {
                self.normal
                    .set(batch.normals(simd), normal_matrix, side, barycentrics);
            }
            if let Some(uvs) = &normal_map_uvs {
                let (tangents, [a, b, c]) = batch.tangents(simd, uvs);
                let sign = if draw.mirrored { -side } else { side };
                self.tangent
                    .set(tangents, &draw.tangent_matrix(), side, barycentrics);
                self.tangent_sign
                    .set([a * sign, b * sign, c * sign], barycentrics);
            }
        });
    }
}

/// [`crate::colour::srgb_from_linear`] for 16 values.
#[inline(always)]
fn srgb_from_linear<S: Simd>(light: Floats<S>) -> Floats<S> {
    let curve = light.power(1.0 / 2.4) * 1.055 - 0.055;
    light.simd_le(0.003_130_8).select(light * 12.92, curve)
}
