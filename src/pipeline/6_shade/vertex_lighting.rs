//! Gouraud shading (Gouraud, 1971): the lights are computed at the vertices, and the resulting
//! colours are interpolated.
//!
//! In: 16 triangles. Out: one or more *terms* at their vertices, each clamped to 1.
//!
//! A shadow is still tested at each fragment, so each light that casts one has its own term, as it
//! would have its own pass in OpenGL. The first term is the sum of all other light.

use super::Lighting;
use super::inputs::Purpose;
use crate::lanes::{Lanes, Simd, Vec3s, kernel};
use crate::math::{Mat3, Vec3};
use crate::pipeline::transform::{Batch, Draw};
use crate::scene::Material;
use crate::shading::{Gouraud, Shading, Vertices};
use std::borrow::Cow;

/// One term: by vertex and colour channel.
pub(super) type Term = [[Lanes<f32>; 3]; 3];

/// How the vertices of one material are lit.
pub(super) struct VertexLighting<'a> {
    lighting: &'a Lighting,
    model: Gouraud,
    emitted_and_ambient: Vec3,
    /// The indices of the lights that have their own terms, in ascending order.
    pub separate: Cow<'a, [usize]>,
}

impl<'a> VertexLighting<'a> {
    /// `None` for a material that is lit at each fragment.
    pub fn new(
        material: &Material,
        base: Vec3,
        lighting: &'a Lighting,
        purpose: Purpose,
    ) -> Option<Self> {
        let Shading::Gouraud {
            specular,
            shininess,
        } = material.shading
        else {
            return None;
        };
        let ambient = lighting.ambient * material.ambient.unwrap_or(base) + lighting.fill * base;
        let separate = match purpose {
            Purpose::EachLight => (0..lighting.lights.len()).collect(),
            _ if material.receives_shadows => Cow::Borrowed(&lighting.casting[..]),
            _ => Cow::default(),
        };
        Some(Self {
            lighting,
            model: Gouraud {
                base,
                specular,
                shininess,
            },
            emitted_and_ambient: material.emissive + ambient,
            separate,
        })
    }

    pub fn compute<S: Simd>(
        &self,
        simd: S,
        draw: &Draw,
        normal_matrix: &Mat3,
        batch: &Batch,
        terms: &mut Vec<Term>,
    ) {
        terms.resize(1 + self.separate.len(), Term::default());
        kernel!(simd, {
            let positions = batch.positions().vertices(simd);
            let normals = batch.normals(simd);
            for vertex in 0..3 {
                let position = positions[vertex].transform_point(&draw.view_from_model);
                let vertices = Vertices {
                    position,
                    normal: normals[vertex].transform_vector(normal_matrix).normalize(),
                    to_eye: -position.normalize(),
                };
                let mut sum = Vec3s::splat(simd, self.emitted_and_ambient);
                let mut own_terms = 0;
                for (index, light) in self.lighting.lights.iter().enumerate() {
                    let reflected = self.model.reflected(light, &vertices);
                    if self.separate.get(own_terms) == Some(&index) {
                        own_terms += 1;
                        reflected
                            .clamp(0.0, 1.0)
                            .store_lanes(&mut terms[own_terms][vertex]);
                    } else {
                        sum += reflected;
                    }
                }
                sum.clamp(0.0, 1.0).store_lanes(&mut terms[0][vertex]);
            }
        });
    }
}
