//! How a surface answers to light: the built-in shading models, and the [`Shader`] trait that they and yours implement.
//!
//! All of it happens in view space and linear light, on 16 fragments at a time.

pub(crate) mod lights;
mod models;
mod shader;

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
/// Lights are measured as in glTF: one of intensity π makes a matt surface that faces it show its own colour.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Shading {
    /// The base colour, plus the emissive one, whatever the lights.
    Unlit,
    /// Matt: the base colour times the cosine of the light's angle.
    #[default]
    Lambert,
    /// Lambert plus a highlight, `specular * max(reflected light · eye, 0) ^ shininess`.
    Phong {
        /// The highlight's colour, in linear light.
        specular: Vec3,
        /// The higher, the smaller the highlight.
        shininess: f32,
    },
    /// Lambert plus a highlight, `specular * max(halfway · normal, 0) ^ shininess`.
    Blinn {
        /// The highlight's colour, in linear light.
        specular: Vec3,
        /// The higher, the smaller the highlight.
        shininess: f32,
    },
    /// The physically based model of glTF 2.0, appendix B.
    MetallicRoughness {
        /// 0 for paint, wood and stone; 1 for bare metal.
        metallic: f32,
        /// 0 for a mirror; 1 for chalk.
        roughness: f32,
    },
    /// Clear, except where a shadow falls: a ground for a thumbnail. It is always blended, and a full
    /// shadow has the material's opacity.
    ShadowCatcher,
    /// A model of your own: see [`Shading::custom`].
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
            Self::Unlit | Self::ShadowCatcher => {}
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
