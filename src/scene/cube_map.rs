//! Cube maps: textures that are sampled by direction.

use super::{Map, Sampler, Texture, Wrap};
use glam::Mat3;
use std::sync::Arc;

/// Six square textures on the faces of a cube. A direction selects the texel that it points to from
/// the cube's centre.
///
/// The faces are laid out as in OpenGL and Direct3D: in the order +x, -x, +y, -y, +z, -z, as seen
/// from inside a left-handed, y-up cube. Their alpha is ignored.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct CubeMap {
    #[cfg_attr(
        feature = "serialise",
        serde(
            serialize_with = "crate::serialise::shared::serialize",
            deserialize_with = "super::serialise::six_faces"
        )
    )]
    faces: Arc<Vec<Map>>,
    /// Multiplies each direction before the lookup.
    pub transform: Mat3,
}

impl CubeMap {
    /// A trilinear cube map with the identity transform.
    pub fn new(faces: [impl Into<Arc<Texture>>; 6]) -> Self {
        let sampler = Sampler {
            wrap: [Wrap::Clamp; 2],
            ..Sampler::TRILINEAR
        };
        let faces = faces.map(|texture| Map {
            sampler,
            ..Map::new(texture)
        });
        Self {
            faces: Arc::new(faces.into()),
            transform: Mat3::IDENTITY,
        }
    }

    /// The same textures with another [`transform`](Self::transform).
    #[must_use]
    pub fn with_transform(self, transform: Mat3) -> Self {
        Self { transform, ..self }
    }

    /// Its six faces.
    pub fn faces(&self) -> &[Map] {
        &self.faces
    }
}
