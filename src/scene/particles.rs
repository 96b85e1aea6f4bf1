//! Particles, drawn as billboards: sprites that always face the camera.

use super::{AlphaMode, Material};
use crate::colour::Colour;
use crate::math::{Bounds, Vec3};
use crate::shading::Shading;
use std::sync::Arc;

/// A group of sprites that share a material.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Particles {
    /// Usually unlit, with a `base_map` and [`AlphaMode::Blend`] or [`AlphaMode::Add`].
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
    pub material: Arc<Material>,
    /// The columns and rows of the sprite sheet that the material's maps hold. Small sprites sample
    /// coarse mip levels, in which neighbouring frames mix unless they have transparent margins.
    pub sheet: [u32; 2],
    /// The current sprites.
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
    pub sprites: Arc<Vec<Sprite>>,
}

impl Default for Particles {
    /// No sprites, in an unlit, blended material.
    fn default() -> Self {
        let material = Material {
            shading: Shading::Unlit,
            alpha: AlphaMode::Blend,
            ..Material::default()
        };
        Self {
            material: Arc::new(material),
            sheet: [1, 1],
            sprites: Arc::default(),
        }
    }
}

impl Particles {
    /// A bounding box of the sprites in their node's space, for any orientation.
    pub fn bounds(&self) -> Bounds {
        let extremes = |sprite: &Sprite| {
            let half_diagonal = sprite.size * std::f32::consts::FRAC_1_SQRT_2;
            [
                sprite.position - half_diagonal,
                sprite.position + half_diagonal,
            ]
            .map(|point| point.as_dvec3())
        };
        self.sprites.iter().flat_map(extremes).collect()
    }
}

/// A billboard: a square that is parallel to the image plane.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Sprite {
    /// Its centre, in its node's space.
    pub position: Vec3,
    /// The length of its side, in its node's space.
    pub size: f32,
    /// Radians counterclockwise on the screen.
    pub rotation: f32,
    /// Multiplies the material's base colour and opacity.
    pub colour: Colour,
    /// Which frame of the sheet it shows, counted row by row from the top left.
    pub frame: u32,
}

impl Default for Sprite {
    fn default() -> Self {
        Self {
            position: Vec3::ZERO,
            size: 1.0,
            rotation: 0.0,
            colour: Colour::WHITE,
            frame: 0,
        }
    }
}
