//! Lights.

use super::placement;
use super::table::Table;
use super::value::Value;
use super::world::World;
use crate::colour::Colour;
use crate::import::messages::Result;
use crate::math::{DVec3, Vec3};
use crate::scene::{Falloff, Light, LightKind};
use std::f64::consts::PI;

pub(super) fn light(table: &mut Table, world: World) -> Result<Light> {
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
    if name == "ambient" {
        return Ok(Light::new(LightKind::Ambient, colour));
    }
    let scaled = |value: Value| Ok(value.colour()?.rgb() * intensity as f32);
    let light = Light {
        specular: table.read("specular", scaled)?,
        ambient: table
            .read("ambient", Value::colour)?
            .map_or(Vec3::ZERO, Colour::rgb),
        ..Light::new(LightKind::Ambient, colour)
    };
    if name == "point" {
        let kind = LightKind::Point {
            falloff: falloff(table)?,
        };
        return Ok(Light { kind, ..light });
    }
    // Right-handed programs do not agree on the axis that a light shines along.
    if world.is_right_handed() && !placement::has_look_at(table) {
        table.require("direction")?;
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
    let extent = |value: Value| match name {
        "spot" => value.number_in(0.001..=85.0).map(f64::to_radians),
        _ => value.positive(),
    };
    Ok(Light {
        shadow_extent: table.read("shadow_extent", extent)?.map(|it| it as f32),
        shadows: table.read("shadows", Value::flag)?.unwrap_or(false),
        kind,
        ..light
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
