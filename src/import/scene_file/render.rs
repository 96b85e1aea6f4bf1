//! The `[render]` and `[[viewport]]` tables.

use super::nodes::Builder;
use super::table::Table;
use super::value::Value;
use crate::import::Limit;
use crate::import::messages::Result;
use crate::math::DVec2;
use crate::pipeline::{Cull, LightChoice, LightingSpace, Samples, Settings, ShadingMode};
use crate::scene::{NodeId, Viewport};

fn camera_named(value: Value, builder: &Builder) -> Result<NodeId> {
    let id = builder.node_named(value)?;
    match builder.scene.node(id).and_then(|node| node.camera.as_ref()) {
        Some(_) => Ok(id),
        None => Err(value.error(format_args!("\"{}\" is not a camera", value.text()?))),
    }
}

pub(super) fn viewport(table: &mut Table, builder: &Builder) -> Result<Viewport> {
    let camera = camera_named(table.require("camera")?, builder)?;
    let fractions = |value: Value| value.array(Value::fraction).map(DVec2::from);
    let corner = table.read("corner", fractions)?.unwrap_or_default();
    let size = table.read("size", fractions)?.unwrap_or(1.0 - corner);
    if size.min_element() <= 0.0 || (corner + size).max_element() > 1.0 + 1e-9 {
        return Err(table
            .value
            .error("a viewport's `size` must be above 0, and `corner` plus `size` at most 1"));
    }
    Ok(Viewport {
        camera,
        corner,
        size,
    })
}

/// The render settings, and the camera that they name.
pub(super) fn settings(table: &mut Table, builder: &Builder) -> Result<(Settings, Option<NodeId>)> {
    let mut settings = Settings::default();
    if let Some(size) = table.read("size", |value| {
        value.array(|side| side.integer_in(1..=Settings::MAX_SIDE))
    })? {
        [settings.width, settings.height] = size;
        table
            .value
            .document
            .context
            .check(Limit::Pixels, settings.picture().area())?;
    }
    table.set("samples", &mut settings.samples, |value| {
        let is_requested =
            |&samples: &Samples| value.count().is_ok_and(|count| count == samples as u32);
        [Samples::One, Samples::Four, Samples::Eight]
            .into_iter()
            .find(is_requested)
            .ok_or_else(|| value.expected("1, 4 or 8"))
    })?;
    table.set("background", &mut settings.background, Value::colour)?;
    let lights = [
        ("auto", LightChoice::Auto),
        ("file", LightChoice::Scene),
        ("studio", LightChoice::Studio),
    ];
    table.set("lights", &mut settings.lights, |value| {
        value.choice(&lights)
    })?;
    table.set_f32("ambient", &mut settings.ambient, Value::not_negative)?;
    table.set("shadows", &mut settings.shadows, Value::flag)?;
    let spaces = [
        ("linear", LightingSpace::Linear),
        ("display", LightingSpace::Display),
    ];
    table.set("lighting_space", &mut settings.lighting_space, |value| {
        value.choice(&spaces)
    })?;
    let modes = [
        ("lit", ShadingMode::Lit),
        ("unlit", ShadingMode::Unlit),
        ("wireframe", ShadingMode::Wireframe),
        ("depth", ShadingMode::Depth),
        ("normals", ShadingMode::Normals),
        ("uvs", ShadingMode::Uvs),
        ("mip", ShadingMode::Mip),
        ("overdraw", ShadingMode::Overdraw),
        ("tiles", ShadingMode::Tiles),
        ("clipped", ShadingMode::Clipped),
    ];
    table.set("shading", &mut settings.shading, |value| {
        value.choice(&modes)
    })?;
    let culls = [
        ("auto", Cull::Auto),
        ("back", Cull::Back),
        ("front", Cull::Front),
        ("none", Cull::None),
    ];
    table.set("cull", &mut settings.cull, |value| value.choice(&culls))?;
    let camera = table.read("camera", |value| {
        if !builder.scene.viewports.is_empty() {
            return Err(value
                .error("the viewports choose the cameras; leave out `camera` or the viewports"));
        }
        camera_named(value, builder)
    })?;
    Ok((settings, camera))
}
