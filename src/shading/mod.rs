//! How a surface answers to light.

use glam::Vec3;

/// A material's shading model.
///
/// Lights are measured as in glTF: one of intensity π makes a matt surface that faces it show its own colour.
#[derive(Clone, Debug, Default)]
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
    /// Clear, except where a shadow falls: a ground for a thumbnail. Use it with blended alpha.
    ShadowCatcher,
}
