//! Lights.

use crate::math::{DVec3, Vec3};
use crate::shading::lights::Falloff;

/// A light at the origin of its node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// Its shape.
    pub kind: LightKind,
    /// Colour times intensity, in linear light and glTF's units: π makes a matt surface that faces a
    /// directional light show its own colour. For an ambient light, 1 does.
    pub colour: Vec3,
    /// Whether it casts shadows. Directional lights can, and spot lights up to 85° from their axis.
    pub shadows: bool,
}

/// The shape of a light. Directions are those that the light travels in, in its node's space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LightKind {
    /// From everywhere alike.
    Ambient,
    /// Parallel rays, as from the sun.
    Directional {
        /// Where the rays go.
        direction: DVec3,
    },
    /// From one point, all around.
    Point {
        /// How it weakens with distance.
        falloff: Falloff,
    },
    /// From one point, in a cone.
    Spot {
        /// The cone's axis.
        direction: DVec3,
        /// How it weakens with distance.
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
        }
    }

    /// White light from everywhere.
    pub fn ambient(intensity: f32) -> Self {
        Self::new(LightKind::Ambient, Vec3::splat(intensity))
    }

    /// A white sun whose rays travel along `direction`.
    pub fn directional(direction: impl Into<DVec3>, intensity: f32) -> Self {
        Self::new(
            LightKind::Directional {
                direction: direction.into(),
            },
            Vec3::splat(intensity),
        )
    }

    /// A white bulb that weakens with the square of the distance.
    pub fn point(intensity: f32) -> Self {
        Self::new(
            LightKind::Point {
                falloff: Falloff::default(),
            },
            Vec3::splat(intensity),
        )
    }

    /// Such a bulb in a shade, shining along `direction`. It ends `angle` radians from that, and fades over the
    /// last fifth.
    pub fn spot(direction: impl Into<DVec3>, angle: f32, intensity: f32) -> Self {
        let (direction, falloff) = (direction.into(), Falloff::default());
        let cone = LightKind::Spot {
            direction,
            falloff,
            inner_angle: 0.8 * angle,
            outer_angle: angle,
            exponent: 0.0,
        };
        Self::new(cone, Vec3::splat(intensity))
    }
}
