//! What surrounds a scene's objects: the skybox and fog.

use super::CubeMap;
use crate::math::Vec3;

/// A background that is infinitely far away: it rotates with the camera, but never moves.
///
/// It replaces the background colour. It lights nothing, and is not in the data outputs.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Skybox {
    /// It is sampled with directions in world space.
    pub cube_map: CubeMap,
    /// The skybox is fogged like a surface at this depth, in metres. With `None` it is not fogged.
    pub fog_depth: Option<f32>,
}

impl Skybox {
    /// A skybox that fog does not affect.
    pub fn new(cube_map: CubeMap) -> Self {
        Self {
            cube_map,
            fog_depth: None,
        }
    }
}

/// Linear fog, as in OpenGL. At view-space depth z:
///
/// ```text
/// weight = clamp((z - start) / (end - start), 0, 1)
/// result = mix(surface colour, fog colour, weight)
/// ```
///
/// It does not change the background colour, so set that to the fog's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Fog {
    /// In linear light.
    pub colour: Vec3,
    /// The depth at which the fog starts, in metres.
    pub start: f32,
    /// The depth beyond which only fog is seen, in metres.
    pub end: f32,
}
