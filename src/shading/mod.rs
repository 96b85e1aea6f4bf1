//! How a surface reflects light: the built-in shading models, and the [`Shader`] trait that every
//! shading model implements.
//!
//! Shading is computed in view space and linear light, for 16 fragments at a time.

mod gouraud;
pub(crate) mod lights;
mod models;
mod shader;

pub(crate) use gouraud::{Gouraud, Vertices};
pub(crate) use lights::{Cone, Illumination, IncidentPacket, LightSource, ViewLight};
pub use lights::{Incident, Lights};
pub(crate) use shader::SurfacePacket;
pub use shader::{CustomShader, Shader, Surface};

use crate::lanes::{PerFragment, Simd};
use glam::Vec3;
use models::{Glossy, Highlight, Lambert, MetallicRoughness};
use shader::shade_packet;

/// A material's shading model.
///
/// Lights have glTF's units. A diffuse surface that faces a light of intensity π shows exactly its
/// base colour.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Shading {
    /// The base colour plus the emissive colour. Lights are ignored.
    Unlit,
    /// Diffuse (Lambertian) reflection: the base colour times the cosine of the angle of incidence.
    #[default]
    Lambert,
    /// Lambert plus a specular highlight, `specular * max(reflected light · eye, 0) ^ shininess`.
    Phong {
        /// The specular colour, in linear light.
        specular: Vec3,
        /// The specular exponent. A higher value gives a smaller highlight.
        shininess: f32,
    },
    /// Lambert plus a specular highlight, `specular * max(halfway · normal, 0) ^ shininess`.
    Blinn {
        /// The specular colour, in linear light.
        specular: Vec3,
        /// The specular exponent. A higher value gives a smaller highlight.
        shininess: f32,
    },
    /// The lighting of fixed-function OpenGL: Blinn's model, computed at each vertex, clamped to 1,
    /// and interpolated across the triangle.
    ///
    /// Emission is part of that sum, and the base map, the cube map and vertex colours multiply it.
    /// Each light that casts a shadow is clamped on its own, and added where it is not blocked. A
    /// back face has the colour of its front. The other maps, except the opacity map, are ignored.
    Gouraud {
        /// The specular colour, in linear light.
        specular: Vec3,
        /// The specular exponent. A higher value gives a smaller highlight.
        shininess: f32,
    },
    /// The physically based BRDF of glTF 2.0, appendix B.
    MetallicRoughness {
        /// 0 for paint, wood and stone; 1 for bare metal.
        metallic: f32,
        /// 0 for a mirror; 1 for chalk.
        roughness: f32,
    },
    /// Transparent, except where it is in shadow. Use it as the ground of a thumbnail. It is always
    /// blended, and a full shadow has the material's opacity.
    ShadowCatcher,
    /// A model of your own: see [`Shading::custom`].
    // Serde numbers the variants correctly only if a skipped one is last.
    #[cfg_attr(feature = "serialise", serde(skip))]
    Custom(CustomShader),
}

impl Shading {
    /// Shades with your own code, which is compiled for every instruction set like the built-in models.
    pub fn custom(shader: impl Shader) -> Self {
        Self::Custom(CustomShader::new(shader))
    }

    /// Adds the light that each fragment reflects to `colour`.
    #[inline(always)]
    pub(crate) fn shade<S: Simd>(
        &self,
        simd: S,
        surfaces: &SurfacePacket,
        light: Illumination,
        colour: &mut [PerFragment; 4],
    ) {
        let glossy = |highlight, specular, shininess| Glossy {
            highlight,
            specular,
            shininess,
        };
        match *self {
            Self::Unlit | Self::ShadowCatcher | Self::Gouraud { .. } => {}
            Self::Lambert => shade_packet(simd, &Lambert, surfaces, light, colour),
            Self::Phong {
                specular,
                shininess,
            } => {
                shade_packet(
                    simd,
                    &glossy(Highlight::Phong, specular, shininess),
                    surfaces,
                    light,
                    colour,
                );
            }
            Self::Blinn {
                specular,
                shininess,
            } => {
                shade_packet(
                    simd,
                    &glossy(Highlight::Blinn, specular, shininess),
                    surfaces,
                    light,
                    colour,
                );
            }
            Self::MetallicRoughness {
                metallic,
                roughness,
            } => {
                shade_packet(
                    simd,
                    &MetallicRoughness {
                        metallic,
                        roughness,
                    },
                    surfaces,
                    light,
                    colour,
                );
            }
            Self::Custom(ref shader) => shader.shade(simd.level(), surfaces, light, colour),
        }
    }
}
