//! Emitters, and sprites (billboards) with fixed positions.

use super::material::Materials;
use super::table::Table;
use super::value::Value;
use crate::colour::Colour;
use crate::import::Limit;
use crate::import::messages::Result;
use crate::math::{Axes, Plane};
use crate::scene::{AlphaMode, Birthplace, Emitter, FrameOrder, Node, Particles, Sprite, Wrap};
use std::sync::Arc;

/// Every particle is tested against every plane, so their number is limited.
const MAX_PLANES: usize = 64;

pub(super) fn emitter<'a>(
    table: &mut Table<'a>,
    materials: &mut Materials<'a>,
    axes: Axes,
) -> Result<Node> {
    let mut emitter = Emitter {
        direction: axes.up(),
        ..Emitter::default()
    };
    table.set("seed", &mut emitter.seed, Value::seed)?;
    table.set("burst", &mut emitter.burst, Value::count)?;
    if emitter.burst > 0 {
        emitter.rate = 0.0;
    }
    table.set("rate", &mut emitter.rate, Value::not_negative)?;
    emitter.start = table.read("start", Value::number)?;
    emitter.stop = table.read("stop", |value| match value.number()? {
        stop if emitter.start.is_some_and(|start| stop < start) => {
            Err(value.error("`stop` comes before `start`"))
        }
        stop => Ok(stop),
    })?;
    table.set("lifetime", &mut emitter.lifetime, |value| {
        value.one_or_array(Value::positive)
    })?;
    if let Some(value) = table.one_of(&["box", "sphere", "disc"])? {
        emitter.source = match value.key {
            "box" => Birthplace::Box(value.one_or_array(Value::not_negative)?.into()),
            "sphere" => Birthplace::Sphere(value.not_negative()?),
            _ => Birthplace::Disc(value.not_negative()?),
        };
    }
    table.set("direction", &mut emitter.direction, Value::direction)?;
    table.set("spread", &mut emitter.spread, |value| value.angle(180.0))?;
    table.set("speed", &mut emitter.speed, |value| {
        value.one_or_array(Value::not_negative)
    })?;
    table.set("gravity", &mut emitter.gravity, Value::vector)?;
    table.set("drag", &mut emitter.drag, Value::not_negative)?;
    table.set("wander", &mut emitter.wander, Value::not_negative)?;
    table.set("planes", &mut emitter.planes, planes)?;
    table.set("bounce", &mut emitter.bounce, Value::fraction)?;
    table.set("friction", &mut emitter.friction, Value::fraction)?;
    table.set("size", &mut emitter.sizes, |list| {
        list.list(|size| Ok(size.not_negative()? as f32))
    })?;
    table.set("size_factor", &mut emitter.size_factor, |value| {
        value.one_or_array(Value::not_negative)
    })?;
    table.set("colour", &mut emitter.colours, |list| {
        list.list(Value::colour)
    })?;
    let angles = |value: Value| value.one_or_array(|degrees| Ok(degrees.number()?.to_radians()));
    table.set("turn", &mut emitter.rotation, angles)?;
    table.set("spin", &mut emitter.spin, angles)?;
    let frames = [
        ("over-life", FrameOrder::OverLife),
        ("random", FrameOrder::Random),
    ];
    table.set("frames", &mut emitter.frames, |value| value.choice(&frames))?;

    table
        .value
        .document
        .context
        .spend(Limit::Particles, emitter.most_alive() as u64)?;
    if emitter.most_alive() > Emitter::MAX_PARTICLES.into() {
        let max = Emitter::MAX_PARTICLES;
        return Err(table.value.error(format_args!(
            "one emitter has a limit of {max} particles; split it in two"
        )));
    }
    Ok(Node {
        emitter: Some(Arc::new(emitter)),
        ..Node::particles(appearance(table, materials)?)
    })
}

fn planes(list: Value) -> Result<Vec<Plane>> {
    if list.items().len() > MAX_PLANES {
        return Err(list.error(format_args!(
            "one emitter has a limit of {MAX_PLANES} planes"
        )));
    }
    let plane = |table: &mut Table| {
        let value = table.require_one_of(&["normal", "through"])?;
        let plane = if value.key == "normal" {
            Plane::new(
                table.read("point", Value::vector)?.unwrap_or_default(),
                value.vector()?,
            )
        } else {
            let [a, b, c] = value.array(Value::vector)?;
            Plane::through(a, b, c)
        };
        plane.map_err(|error| value.error(error))
    };
    list.items().map(|value| value.table(plane)).collect()
}

pub(super) fn sprites<'a>(table: &mut Table<'a>, materials: &mut Materials<'a>) -> Result<Node> {
    let particles = appearance(table, materials)?;
    let sprite = |table: &mut Table| {
        let mut sprite = Sprite::default();
        table.set("position", &mut sprite.position, |value| {
            Ok(value.vector()?.as_vec3())
        })?;
        table.set_f32("size", &mut sprite.size, Value::not_negative)?;
        table.set_f32("turn", &mut sprite.rotation, |value| {
            value.number().map(f64::to_radians)
        })?;
        table.set("colour", &mut sprite.colour, Value::colour)?;
        table.set("frame", &mut sprite.frame, |value| {
            value.integer_in(0..=particles.sheet[0] * particles.sheet[1] - 1)
        })?;
        Ok(sprite)
    };
    let items = table.require("items")?;
    items
        .document
        .context
        .spend(Limit::Particles, items.items().len())?;
    let sprites = items.list(|value| value.table(sprite))?;
    Ok(Node::particles(Particles {
        sprites: Arc::new(sprites),
        ..particles
    }))
}

/// The material and the sprite sheet's layout, with no sprites yet.
fn appearance<'a>(table: &mut Table<'a>, materials: &mut Materials<'a>) -> Result<Particles> {
    let mut particles = Particles::default();
    let material = Arc::make_mut(&mut particles.material);
    material.base_map = match table.one_of(&["texture", "square"])? {
        Some(value) if value.key == "texture" => {
            materials.textures.map(table, "texture", Wrap::Clamp)?
        }
        Some(square) if square.flag()? => None,
        _ => Some(materials.textures.soft_dot()),
    };
    let modes = [("blend", AlphaMode::Blend), ("add", AlphaMode::Add)];
    table.set("alpha", &mut material.alpha, |value| value.choice(&modes))?;
    let intensity = table.read("intensity", Value::not_negative)?.unwrap_or(1.0) as f32;
    material.base = Colour::linear(intensity, intensity, intensity);
    table.set("sheet", &mut particles.sheet, |value| {
        value.array(|side| side.integer_in(1..=1024))
    })?;
    Ok(particles)
}
