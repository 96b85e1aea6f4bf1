//! Lights.

use super::table::Table;
use super::value::Value;
use crate::colour::Colour;
use crate::import::messages::Result;
use crate::math::DVec3;
use crate::scene::{Falloff, Light, LightKind};
use std::f64::consts::PI;

pub(super) fn light(table: &mut Table) -> Result<Light> {
    let default_intensities = [
        ("ambient", 0.2),
        ("directional", PI),
        ("point", 10.0),
        ("spot", 10.0),
    ];
    let (name, default_intensity) =
        table.read_type(&default_intensities.map(|light| (light.0, light)))?;
    let colour = table
        .read("colour", Value::colour)?
        .unwrap_or(Colour::WHITE)
        .rgb();
    let intensity = table
        .read("intensity", Value::not_negative)?
        .unwrap_or(default_intensity);
    let colour = colour * intensity as f32;
    match name {
        "ambient" => return Ok(Light::new(LightKind::Ambient, colour)),
        "point" => {
            return Ok(Light::new(
                LightKind::Point {
                    falloff: falloff(table)?,
                },
                colour,
            ));
        }
        _ => {}
    }
    let direction = table
        .read("direction", Value::direction)?
        .unwrap_or(DVec3::Z);
    let kind = if name == "spot" {
        let outer = table
            .read("angle", |value| value.number_in(0.0..=90.0))?
            .unwrap_or(30.0);
        let inner = table
            .read("inner_angle", |value| value.number_in(0.0..=outer))?
            .unwrap_or(0.75 * outer);
        let [inner_angle, outer_angle] = [inner, outer].map(|degrees| degrees.to_radians() as f32);
        LightKind::Spot {
            direction,
            falloff: falloff(table)?,
            inner_angle,
            outer_angle,
            exponent: 0.0,
        }
    } else {
        LightKind::Directional { direction }
    };
    Ok(Light {
        shadows: table.read("shadows", Value::flag)?.unwrap_or(false),
        ..Light::new(kind, colour)
    })
}

fn falloff(table: &mut Table) -> Result<Falloff> {
    let range = table
        .read("range", Value::positive)?
        .map(|range| range as f32);
    let Some(value) = table.get("falloff") else {
        return Ok(Falloff {
            range,
            ..Falloff::default()
        });
    };
    match value.array(Value::not_negative)?.map(|term| term as f32) {
        [0.0, 0.0, 0.0] => {
            Err(value.error("`falloff` divides the light, so it cannot be all zeros"))
        }
        [constant, linear, quadratic] => Ok(Falloff {
            constant,
            linear,
            quadratic,
            range,
        }),
    }
}
