//! Cameras.

use super::table::Table;
use super::value::Value;
use crate::import::messages::Result;
use crate::math::{Lens, Span};
use crate::scene::Camera;

pub(super) fn camera(table: &mut Table) -> Result<Camera> {
    let lens = match table.one_of(&["fov", "horizontal_fov", "ortho", "intrinsics"])? {
        Some(value) => projection(value)?,
        None => Lens::default(),
    };
    // Only an orthographic camera can have its near plane at the eye or behind it.
    let read_near = if matches!(lens, Lens::Orthographic(_)) {
        Value::number
    } else {
        Value::positive
    };
    let near = table.read("near", read_near)?;
    let far = table.read("far", |value| match value.number()? {
        far if far > near.unwrap_or(0.0) => Ok(far),
        _ => Err(value.error("`far` must be beyond `near`")),
    })?;
    Ok(Camera {
        lens,
        near,
        far,
        ..Camera::default()
    })
}

fn projection(value: Value) -> Result<Lens> {
    let angle = || value.number_in(0.001..=179.0).map(f64::to_radians);
    Ok(match value.key {
        "fov" => Lens::Perspective(Span::Vertical(angle()?)),
        "horizontal_fov" => Lens::Perspective(Span::Horizontal(angle()?)),
        "ortho" => Lens::Orthographic(Span::Vertical(value.positive()?)),
        _ => value.table(|table| {
            Ok(Lens::Calibrated {
                focal: table
                    .require("focal")?
                    .one_or_array(Value::positive)?
                    .into(),
                principal_point: table.require("principal_point")?.pair()?,
                image_size: table.require("image_size")?.array(Value::positive)?.into(),
            })
        })?,
    })
}
