//! Checks the cameras and lights of a loaded model, for every format that has them.

use super::context::Context;
use crate::scene::{LightKind, Node, Scene};

/// Removes each camera or light that cannot work, with a warning. Also cancels any mirroring in the
/// transforms above a camera, so that its picture is not mirrored.
pub(super) fn check_cameras_and_lights(context: &Context, scene: &mut Scene) {
    let has_optics = |node: &Node| node.camera.is_some() || node.light.is_some();
    if !scene.node_slice().iter().any(has_optics) {
        return;
    }
    let transforms = scene.world_transforms();
    for ((_, node), world_from_node) in scene.nodes_mut().zip(transforms) {
        if !has_optics(node) {
            continue;
        }
        let place = format!("node \"{:.80}\"", node.name);
        let warn = |kind: &str, defect: &str| {
            context.warn(&place, format_args!("a {kind} {defect}; it is left out"));
        };
        // The renderer works in f32, so a value must be finite at that precision.
        let is_finite = world_from_node.as_affine3().is_finite();
        // An animated node may have a zero scale now and a direction later.
        let has_direction = node.rig.is_some() || node.transform.matrix3.z_axis.length() > 0.0;

        if node.camera.is_some() && !(is_finite && has_direction) {
            warn("camera", "has a transform that is zero or too large");
            node.camera = None;
        }
        if let Some(camera) = &mut node.camera
            && world_from_node.matrix3.determinant() < 0.0
        {
            camera.world_from_view.matrix3.x_axis *= -1.0;
        }

        let Some(light) = &node.light else {
            continue;
        };
        let needs_direction = !matches!(light.kind, LightKind::Ambient | LightKind::Point { .. });
        let defect = match light.kind {
            _ if !is_finite || (needs_direction && !has_direction) => {
                "has a transform that is zero or too large"
            }
            _ if !light.colour.is_finite() || light.colour.min_element() < 0.0 => {
                "has an intensity that is negative or too large"
            }
            LightKind::Spot { outer_angle, .. } if outer_angle <= 0.0 => "has a cone angle of zero",
            _ => continue,
        };
        warn("light", defect);
        node.light = None;
    }
}
