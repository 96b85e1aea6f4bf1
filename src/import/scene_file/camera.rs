//! Cameras.

use super::placement;
use super::table::Table;
use super::value::Value;
use super::world::World;
use crate::import::messages::Result;
use crate::math::{DMat3, Handedness, Lens, Span, Transform};
use crate::scene::{Camera, NodeId, Scene};

pub(super) fn camera(table: &mut Table, world: World) -> Result<Camera> {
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
        world_from_view: Transform::from_scale(view_axes(table, world)?.into()),
        lens,
        near,
        far,
    })
}

/// The picture's right, up and forward directions are the node's x, y and z with these signs.
fn view_axes(table: &mut Table, world: World) -> Result<[f64; 3]> {
    if let Some(value) = table.get("matrix") {
        let rotation = placement::matrix(value)?.matrix3;
        let is_orthonormal = (rotation * rotation.transpose()).abs_diff_eq(DMat3::IDENTITY, 0.02);
        if !is_orthonormal || rotation.determinant() < 0.0 {
            return Err(value.error(
                "a camera's matrix must only rotate and translate; this one scales or mirrors",
            ));
        }
    }
    let conventions = [("opencv", [1.0, -1.0, 1.0]), ("opengl", [1.0, 1.0, -1.0])];
    match (table.get("convention"), placement::has_look_at(table)) {
        (None, _) if !world.is_right_handed() => Ok([1.0; 3]),
        (Some(value), _) if !world.is_right_handed() => Err(value.error(
            "`convention` needs a right-handed world; after `version`, write axes = \"right-handed z-up\" or \"right-handed y-up\"",
        )),
        (None, true) => Ok([-1.0, 1.0, 1.0]),
        (Some(value), true) => Err(value.error("give `look_at` or `convention`, not both")),
        (Some(value), false) => value.choice(&conventions),
        (None, false) => Err(table.value.error(
            "in a right-handed world a camera needs `look_at`, or a `convention`: \"opencv\" looks along +z with y down, \
             and \"opengl\" along -z with y up",
        )),
    }
}

/// Refuses a mirrored camera on a robot or in a right-handed world. Elsewhere it may be meant as an effect.
pub(super) fn check_not_mirrored(table: &Table, scene: &Scene, id: NodeId) -> Result<()> {
    if scene.world_from_node(id).matrix3.determinant() >= 0.0 {
        return Ok(());
    }
    let mut ancestors = std::iter::successors(Some(id), |&id| scene.parent(id));
    let cause = if scene.axes.handedness == Handedness::Right {
        "it has a negative scale, or is under a node that has one or is left-handed"
    } else if ancestors.any(|id| scene.node(id).is_some_and(|node| node.robot.is_some())) {
        "a robot's links are right-handed; after `version`, write axes = \"right-handed z-up\""
    } else {
        return Ok(());
    };
    Err(table.value.error(format_args!(
        "this camera's picture would be mirrored: {cause}"
    )))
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
