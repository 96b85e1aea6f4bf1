//! The forms in which a node's rotation can be written.
//!
//! A rotation is kept in the form that it was written in. So keyframes from 0 to 360 degrees make a full
//! revolution, and a moving node keeps facing its `look_at` point.

use super::value::Value;
use super::world::World;
use crate::import::messages::Result;
use crate::math::{DQuat, DVec3};
use crate::scene::Operation;
use std::ops::Range;

pub(super) const KEYS: &[&str] = &[
    "euler",
    "heading_pitch_bank",
    "quaternion",
    "axis_angle",
    "rotation_vector",
    "look_at",
];

pub(super) struct Rotation<'a> {
    /// Its key says which form `numbers` has.
    pub value: Value<'a>,
    /// For `rotation_vector`, those of its quaternion.
    pub numbers: Vec<f64>,
}

impl<'a> Rotation<'a> {
    pub fn read(value: Value<'a>, position: Option<[f64; 3]>, world: World) -> Result<Self> {
        if matches!(value.key, "axis_angle" | "rotation_vector") {
            world.require_stated(value)?;
        }
        let numbers: Vec<f64> = match value.key {
            "axis_angle" if value.items().len() == 3 => {
                return Err(value.error(
                    "`axis_angle` is [x, y, z, degrees]; an axis whose length is the angle in radians is a `rotation_vector`",
                ));
            }
            "quaternion" | "axis_angle" => value.array::<_, 4>(Value::number)?.into(),
            "rotation_vector" => DQuat::from_scaled_axis(value.vector()?).to_array().into(),
            _ => value.vector()?.to_array().into(),
        };
        let mistake = match value.key {
            "quaternion" if numbers == [0.0; 4] => {
                "a quaternion cannot be all zeros; the identity is [0, 0, 0, 1]"
            }
            "axis_angle" if numbers[..3] == [0.0; 3] => {
                "`axis_angle` is [x, y, z, degrees], and its axis cannot be all zeros"
            }
            "look_at" if position.is_some_and(|position| numbers == position) => {
                "`look_at` is the same as `position`, so it gives no direction"
            }
            "heading_pitch_bank" if world.is_right_handed() => {
                "`heading_pitch_bank` is for left-handed worlds; use `euler`, which is roll, pitch and yaw"
            }
            _ => return Ok(Self { value, numbers }),
        };
        Err(value.error(mistake))
    }
}

/// Connects some of a rotation's numbers to the parameters of an [`Operation`], so that keyframes can animate them.
pub(super) struct Binding {
    pub operation: usize,
    pub first_parameter: usize,
    pub numbers: Range<usize>,
}

/// The factor for z in the points that [`Operation::LookAt`] takes. It is right-handed, so a left-handed world is
/// reflected before and after it.
pub(super) fn look_at_z_sign(world: World) -> f64 {
    if world.is_right_handed() { 1.0 } else { -1.0 }
}

/// The operations that rotate and then translate a node, outermost first, and the bindings of its rotation.
pub(super) fn rigid_operations(
    position: [f64; 3],
    rotation: Option<&Rotation>,
    up: DVec3,
    world: World,
) -> (Vec<Operation>, Vec<Binding>) {
    let translate = Operation::Translate(position);
    let Some(Rotation { value, numbers }) = rotation else {
        return (vec![translate], Vec::new());
    };
    let binding = |operation, first_parameter, numbers| Binding {
        operation,
        first_parameter,
        numbers,
    };
    let four = || std::array::from_fn(|index| numbers[index]);
    // Each is an axis, and the index of its angle among the numbers.
    let axes = match value.key {
        "euler" => [(DVec3::Z, 2), (DVec3::Y, 1), (DVec3::X, 0)],
        "heading_pitch_bank" => [(DVec3::Y, 0), (DVec3::NEG_X, 1), (DVec3::Z, 2)],
        "axis_angle" => {
            let bindings = vec![binding(1, 0, 0..3), binding(1, 3, 3..4)];
            return (vec![translate, Operation::Rotate(four())], bindings);
        }
        "look_at" => {
            let sign = look_at_z_sign(world);
            let points = [position.into(), DVec3::from_slice(numbers), up];
            let points = points.map(|point: DVec3| [point.x, point.y, sign * point.z]);
            // `LookAt` includes the translation, and points -z at the target. The last scale makes that +z.
            let operations = vec![
                Operation::Scale([1.0, 1.0, sign]),
                Operation::LookAt(std::array::from_fn(|index| points[index / 3][index % 3])),
                Operation::Scale([-sign, 1.0, -1.0]),
            ];
            return (operations, vec![binding(1, 3, 0..3)]);
        }
        _ => {
            let operations = vec![translate, Operation::Quaternion(four())];
            return (operations, vec![binding(1, 0, 0..4)]);
        }
    };
    let mut operations = vec![translate];
    let mut bindings = Vec::new();
    for (axis, angle) in axes {
        bindings.push(binding(operations.len(), 3, angle..angle + 1));
        operations.push(Operation::Rotate([axis.x, axis.y, axis.z, numbers[angle]]));
    }
    (operations, bindings)
}
