//! Lights.

use crate::math::{DVec3, Vec3};
use crate::shading::lights::Falloff;

/// A light at the origin of its node.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Light {
    /// The type of light.
    pub kind: LightKind,
    /// Colour times intensity, in linear light and in glTF's units. A diffuse surface shows exactly
    /// its base colour if it faces a directional light of π, or is under an ambient light of 1.
    pub colour: Vec3,
    /// Whether it casts shadows. Directional lights can, and spot lights up to 85° from their axis.
    pub shadows: bool,
    /// The colour of its Phong, Blinn and Gouraud highlights, in the units of `colour`. `None` uses
    /// `colour`.
    pub specular: Option<Vec3>,
    /// For [`Shading::Gouraud`](crate::shading::Shading::Gouraud) only: ambient light that is
    /// attenuated and shadowed with this light, as in OpenGL.
    pub ambient: Vec3,
    /// Limits its shadows to a square around its axis, in front of its origin. This is half the side:
    /// in metres for a directional light, and in radians for a spot light.
    pub shadow_extent: Option<f32>,
}

/// The type of a light. A direction is the one in which the light travels, in its node's space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum LightKind {
    /// Equal light from all directions.
    Ambient,
    /// Parallel rays, as from the sun.
    Directional {
        /// The direction of the rays.
        direction: DVec3,
    },
    /// From one point, in all directions.
    Point {
        /// The attenuation with distance.
        falloff: Falloff,
    },
    /// From one point, in a cone.
    Spot {
        /// The cone's axis.
        direction: DVec3,
        /// The attenuation with distance.
        falloff: Falloff,
        /// The angle from the axis, in radians, where the edge starts to fade.
        inner_angle: f32,
        /// The angle from the axis, in radians, where the light ends.
        outer_angle: f32,
        /// The light is also multiplied by the cosine of the angle to this power, as in COLLADA. 0 for none.
        exponent: f32,
    },
}

impl Light {
    /// A light of any kind, without shadows.
    pub fn new(kind: LightKind, colour: Vec3) -> Self {
        Self {
            kind,
            colour,
            shadows: false,
            specular: None,
            ambient: Vec3::ZERO,
            shadow_extent: None,
        }
    }

    /// A white ambient light.
    pub fn ambient(intensity: f32) -> Self {
        Self::new(LightKind::Ambient, Vec3::splat(intensity))
    }

    /// A white directional light whose rays travel along `direction`.
    pub fn directional(direction: impl Into<DVec3>, intensity: f32) -> Self {
        Self::new(
            LightKind::Directional {
                direction: direction.into(),
            },
            Vec3::splat(intensity),
        )
    }

    /// A white point light with inverse-square attenuation.
    pub fn point(intensity: f32) -> Self {
        Self::new(
            LightKind::Point {
                falloff: Falloff::default(),
            },
            Vec3::splat(intensity),
        )
    }

    /// A white spot light along `direction`, with inverse-square attenuation. Its outer angle is
    /// `angle` radians, and its inner angle is 0.8 times that.
    pub fn spot(direction: impl Into<DVec3>, angle: f32, intensity: f32) -> Self {
        let cone = LightKind::Spot {
            direction: direction.into(),
            falloff: Falloff::default(),
            inner_angle: 0.8 * angle,
            outer_angle: angle,
            exponent: 0.0,
        };
        Self::new(cone, Vec3::splat(intensity))
    }
}
