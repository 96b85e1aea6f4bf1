//! Lights.

use crate::material::from_srgb;
use kawara::Colour;
use kawara::math::Vec3;
use kawara::scene::{Falloff, Light, LightKind};
use pyo3::prelude::*;

/// The fields of `kawara.Light`. They are read from its attributes, and returned as a dictionary.
#[derive(FromPyObject, IntoPyObject)]
pub struct LightFields {
    kind: String,
    color: [f32; 4],
    intensity: f32,
    direction: [f64; 3],
    inner_degrees: f32,
    outer_degrees: f32,
    exponent: f32,
    attenuation: [f32; 3],
    range: Option<f32>,
    shadows: bool,
}

impl From<LightFields> for Light {
    fn from(fields: LightFields) -> Self {
        let [constant, linear, quadratic] = fields.attenuation;
        let falloff = Falloff {
            constant,
            linear,
            quadratic,
            range: fields.range,
        };
        let direction = fields.direction.into();
        let kind = match fields.kind.as_str() {
            "directional" => LightKind::Directional { direction },
            "point" => LightKind::Point { falloff },
            "spot" => LightKind::Spot {
                direction,
                falloff,
                inner_angle: fields.inner_degrees.to_radians(),
                outer_angle: fields.outer_degrees.to_radians(),
                exponent: fields.exponent,
            },
            _ => LightKind::Ambient,
        };
        let mut light = Self::new(kind, from_srgb(fields.color).rgb() * fields.intensity);
        light.shadows = fields.shadows;
        light
    }
}

impl From<&Light> for LightFields {
    fn from(light: &Light) -> Self {
        let intensity = light.colour.max_element().max(0.0);
        let colour = if intensity > 0.0 {
            light.colour / intensity
        } else {
            Vec3::ONE
        };
        let (kind, direction, falloff) = match light.kind {
            LightKind::Directional { direction } => ("directional", Some(direction), None),
            LightKind::Point { falloff } => ("point", None, Some(falloff)),
            LightKind::Spot {
                direction, falloff, ..
            } => ("spot", Some(direction), Some(falloff)),
            _ => ("ambient", None, None),
        };
        let (inner_angle, outer_angle, exponent) = match light.kind {
            LightKind::Spot {
                inner_angle,
                outer_angle,
                exponent,
                ..
            } => (inner_angle, outer_angle, exponent),
            _ => (0.0, 0.0, 0.0),
        };
        let falloff = falloff.unwrap_or_default();
        Self {
            kind: kind.into(),
            color: Colour::from(colour)
                .to_srgb()
                .map(|value| value.clamp(0.0, 1.0)),
            intensity,
            direction: direction.map_or([0.0, 0.0, 1.0], Into::into),
            inner_degrees: inner_angle.to_degrees(),
            outer_degrees: outer_angle.to_degrees(),
            exponent,
            attenuation: [falloff.constant, falloff.linear, falloff.quadratic],
            range: falloff.range,
            shadows: light.shadows,
        }
    }
}
