//! How the scene is seen: lights, cameras, viewports and render settings.

use super::Result;
use super::nodes::Builder;
use super::table::Table;
use super::value::Value;
use crate::colour::Colour;
use crate::import::Limit;
use crate::math::{DVec2, DVec3, Lens, Span};
use crate::pipeline::{Cull, LightChoice, Look, Samples, Settings};
use crate::scene::{Camera, Falloff, Light, LightKind, NodeId, Viewport};
use std::f64::consts::PI;

pub(super) fn light(table: &mut Table) -> Result<Light> {
    let intensities = [("ambient", 0.2), ("directional", PI), ("point", 10.0), ("spot", 10.0)];
    let (name, usual) = table.variety(&intensities.map(|light| (light.0, light)))?;
    let colour = table.read("colour", Value::colour)?.unwrap_or(Colour::WHITE).rgb();
    let colour = colour * table.read("intensity", Value::not_negative)?.unwrap_or(usual) as f32;
    match name {
        "ambient" => return Ok(Light::new(LightKind::Ambient, colour)),
        "point" => return Ok(Light::new(LightKind::Point { falloff: falloff(table)? }, colour)),
        _ => {}
    }
    let direction = table.read("direction", Value::direction)?.unwrap_or(DVec3::Z);
    let kind = if name == "spot" {
        let outer = table.read("angle", |value| value.within(0.0..=90.0))?.unwrap_or(30.0);
        let inner = table.read("inner_angle", |value| value.within(0.0..=outer))?.unwrap_or(0.75 * outer);
        let [inner_angle, outer_angle] = [inner, outer].map(|degrees| degrees.to_radians() as f32);
        LightKind::Spot { direction, falloff: falloff(table)?, inner_angle, outer_angle, exponent: 0.0 }
    } else {
        LightKind::Directional { direction }
    };
    Ok(Light { shadows: table.read("shadows", Value::flag)?.unwrap_or(false), ..Light::new(kind, colour) })
}

fn falloff(table: &mut Table) -> Result<Falloff> {
    let range = table.read("range", Value::positive)?.map(|range| range as f32);
    let Some(value) = table.get("falloff") else { return Ok(Falloff { range, ..Falloff::default() }) };
    match value.array(Value::not_negative)?.map(|term| term as f32) {
        [0.0, 0.0, 0.0] => Err(value.error("`falloff` divides the light, so it cannot be all zeros")),
        [constant, linear, quadratic] => Ok(Falloff { constant, linear, quadratic, range }),
    }
}

pub(super) fn camera(table: &mut Table) -> Result<Camera> {
    let lens =
        table.one_of(&["fov", "horizontal_fov", "ortho", "intrinsics"])?.map(lens).transpose()?.unwrap_or_default();
    let near =
        table.read("near", if matches!(lens, Lens::Orthographic(_)) { Value::number } else { Value::positive })?;
    let far = table.read("far", |value| match value.number()? {
        far if far > near.unwrap_or(0.0) => Ok(far),
        _ => Err(value.error("`far` must be beyond `near`")),
    })?;
    Ok(Camera { lens, near, far, ..Camera::default() })
}

fn lens(value: Value) -> Result<Lens> {
    let angle = || value.within(0.001..=179.0).map(f64::to_radians);
    Ok(match value.key {
        "fov" => Lens::Perspective(Span::Vertical(angle()?)),
        "horizontal_fov" => Lens::Perspective(Span::Horizontal(angle()?)),
        "ortho" => Lens::Orthographic(Span::Vertical(value.positive()?)),
        _ => value.table(|table| {
            Ok(Lens::Calibrated {
                focal: table.need("focal")?.each(Value::positive)?.into(),
                principal_point: table.need("principal_point")?.pair()?,
                image_size: table.need("image_size")?.array(Value::positive)?.into(),
            })
        })?,
    })
}

fn camera_named(value: Value, builder: &Builder) -> Result<NodeId> {
    let id = builder.node_named(value)?;
    match builder.scene.node(id).and_then(|node| node.camera.as_ref()) {
        Some(_) => Ok(id),
        None => Err(value.error(format_args!("\"{}\" is not a camera", value.text()?))),
    }
}

pub(super) fn viewport(table: &mut Table, builder: &Builder) -> Result<Viewport> {
    let camera = camera_named(table.need("camera")?, builder)?;
    let fractions = |value: Value| value.array(Value::fraction).map(DVec2::from);
    let corner = table.read("corner", fractions)?.unwrap_or_default();
    let size = table.read("size", fractions)?.unwrap_or(1.0 - corner);
    if size.min_element() <= 0.0 || (corner + size).max_element() > 1.0 + 1e-9 {
        return Err(table.value.error("a viewport's `size` must be above 0, and `corner` plus `size` at most 1"));
    }
    Ok(Viewport { camera, corner, size })
}

/// The settings, and the camera that is asked for.
pub(super) fn render(table: &mut Table, builder: &Builder) -> Result<(Settings, Option<NodeId>)> {
    let mut settings = Settings::default();
    if let Some(size) = table.read("size", |value| value.array(|side| side.whole(1..=Settings::MAX_SIDE)))? {
        [settings.width, settings.height] = size;
        table.value.document.context.check(Limit::Pixels, settings.picture().area())?;
    }
    table.set("samples", &mut settings.samples, |value| {
        let is_asked = |&samples: &Samples| value.count().is_ok_and(|count| count == samples as u32);
        [Samples::One, Samples::Four, Samples::Eight]
            .into_iter()
            .find(is_asked)
            .ok_or_else(|| value.expected("1, 4 or 8"))
    })?;
    table.set("background", &mut settings.background, Value::colour)?;
    let lights = [("auto", LightChoice::Auto), ("file", LightChoice::Scene), ("studio", LightChoice::Studio)];
    table.set("lights", &mut settings.lights, |value| value.choice(&lights))?;
    table.set_f32("ambient", &mut settings.ambient, Value::not_negative)?;
    table.set("shadows", &mut settings.shadows, Value::flag)?;
    let looks = [
        ("lit", Look::Lit),
        ("unlit", Look::Unlit),
        ("wireframe", Look::Wireframe),
        ("depth", Look::Depth),
        ("normals", Look::Normals),
        ("uvs", Look::Uvs),
        ("mip", Look::Mip),
        ("overdraw", Look::Overdraw),
        ("tiles", Look::Tiles),
        ("clipped", Look::Clipped),
    ];
    table.set("shading", &mut settings.look, |value| value.choice(&looks))?;
    let culls = [("auto", Cull::Auto), ("back", Cull::Back), ("front", Cull::Front), ("none", Cull::None)];
    table.set("cull", &mut settings.cull, |value| value.choice(&culls))?;
    let camera = table.read("camera", |value| match builder.scene.viewports.is_empty() {
        true => camera_named(value, builder),
        false => Err(value.error("the viewports choose the cameras; leave out `camera` or the viewports")),
    })?;
    Ok((settings, camera))
}
