//! A node's position, rotation and scale, and their keyframes.
//!
//! A rotation is kept in the form that it was written in. So keyframes from 0 to 360 degrees make a full
//! revolution, and a moving node keeps facing its `look_at` point.

use super::table::Table;
use super::value::Value;
use crate::import::messages::Result;
use crate::math::DVec3;
use crate::scene::{
    Animation, Channel, Interpolation, NodeId, Operation, Repeat, Rig, Scene, Target, Terrain,
    Track,
};
use std::ops::Range;

pub(super) const REPEATS: &[(&str, Repeat)] = &[
    ("hold", Repeat::Hold),
    ("loop", Repeat::Loop),
    ("bounce", Repeat::Bounce),
];

const ROTATION_KEYS: &[&str] = &["euler", "heading_pitch_bank", "quaternion", "look_at"];

#[derive(Clone, Copy, PartialEq)]
enum Easing {
    Step,
    Linear,
    Ease,
    Smooth,
}

const EASINGS: &[(&str, Easing)] = &[
    ("step", Easing::Step),
    ("linear", Easing::Linear),
    ("ease", Easing::Ease),
    ("smooth", Easing::Smooth),
];

struct Rotation<'a> {
    /// Its key says which form `numbers` has.
    value: Value<'a>,
    numbers: Vec<f64>,
}

/// The parts of a transform that a node, or one of its keyframes, gives.
struct Pose<'a> {
    position: Option<[f64; 3]>,
    rotation: Option<Rotation<'a>>,
    scale: Option<[f64; 3]>,
}

impl<'a> Pose<'a> {
    fn read(table: &mut Table<'a>, ground: Option<&Terrain>) -> Result<Self> {
        let position = table.read("position", |value| {
            above_ground(value.vector()?, ground, value)
        })?;
        let rotation = table
            .one_of(ROTATION_KEYS)?
            .map(|value| Rotation::read(value, position))
            .transpose()?;
        let scale = table.read("scale", |value| value.one_or_array(Value::number))?;
        Ok(Self {
            position,
            rotation,
            scale,
        })
    }
}

impl<'a> Rotation<'a> {
    fn read(value: Value<'a>, position: Option<[f64; 3]>) -> Result<Self> {
        let numbers: Vec<f64> = match value.key {
            "quaternion" => value.array::<_, 4>(Value::number)?.into(),
            _ => value.vector()?.to_array().into(),
        };
        if value.key == "quaternion" && numbers == [0.0; 4] {
            return Err(
                value.error("a quaternion cannot be all zeros; the identity is [0, 0, 0, 1]")
            );
        }
        if value.key == "look_at" && position.is_some_and(|position| numbers == position) {
            return Err(
                value.error("`look_at` is the same as `position`, so it gives no direction")
            );
        }
        Ok(Self { value, numbers })
    }
}

/// Adds the terrain's height under the point to its y.
fn above_ground(point: DVec3, ground: Option<&Terrain>, value: Value) -> Result<[f64; 3]> {
    let height = ground.map_or(Some(0.0), |ground| ground.height_at(point.x, point.z));
    let height = height.ok_or_else(|| {
        value.error("this is past the terrain's edge, so it cannot be `on_ground`")
    })?;
    Ok([point.x, point.y + height, point.z])
}

/// Connects some of a rotation's numbers to the parameters of an [`Operation`], so that keyframes can animate them.
struct RotationBinding {
    operation: usize,
    first_parameter: usize,
    numbers: Range<usize>,
}

/// The operations that rotate and then translate a node, outermost first, and the bindings of its rotation.
fn rigid_operations(
    position: [f64; 3],
    rotation: Option<&Rotation>,
    up: DVec3,
) -> (Vec<Operation>, Vec<RotationBinding>) {
    let mut operations = vec![Operation::Translate(position)];
    let mut bindings = Vec::new();
    let Some(Rotation { value, numbers }) = rotation else {
        return (operations, bindings);
    };
    // Each is an axis, and the index of its angle among the numbers.
    let axes = match value.key {
        "euler" => [(DVec3::Z, 2), (DVec3::Y, 1), (DVec3::X, 0)],
        "heading_pitch_bank" => [(DVec3::Y, 0), (DVec3::NEG_X, 1), (DVec3::Z, 2)],
        "quaternion" => {
            operations.push(Operation::Quaternion([
                numbers[0], numbers[1], numbers[2], numbers[3],
            ]));
            return (
                operations,
                vec![RotationBinding {
                    operation: 1,
                    first_parameter: 0,
                    numbers: 0..4,
                }],
            );
        }
        _ => {
            // `LookAt` is right-handed, so z is reflected before and after it. It includes the translation.
            let [x, y, z] = position;
            let reflect = Operation::Scale([1.0, 1.0, -1.0]);
            let look_at = Operation::LookAt([
                x,
                y,
                -z,
                numbers[0],
                numbers[1],
                -numbers[2],
                up.x,
                up.y,
                -up.z,
            ]);
            let binding = RotationBinding {
                operation: 1,
                first_parameter: 3,
                numbers: 0..3,
            };
            return (vec![reflect, look_at, reflect], vec![binding]);
        }
    };
    for (axis, angle) in axes {
        bindings.push(RotationBinding {
            operation: operations.len(),
            first_parameter: 3,
            numbers: angle..angle + 1,
        });
        operations.push(Operation::Rotate([axis.x, axis.y, axis.z, numbers[angle]]));
    }
    (operations, bindings)
}

/// A node's transform as a product of operations, and the tracks that animate their parameters.
pub(super) struct Placement {
    operations: Vec<Operation>,
    tracks: Vec<(Target, Track)>,
    repeat: Repeat,
}

impl Placement {
    /// `terrain` is the parent's, if it has one.
    pub fn read(table: &mut Table, terrain: Option<&Terrain>) -> Result<Self> {
        let mut ground = None;
        if let Some(value) = table.get("on_ground")
            && value.flag()?
        {
            ground =
                Some(terrain.ok_or_else(|| {
                    value.error("`on_ground` needs a `parent` that is a terrain")
                })?);
        }
        let rest = Pose::read(table, ground)?;
        let keyframes = table
            .read("keyframes", |list| read_keyframes(list, ground))?
            .unwrap_or_default();
        let easing = table
            .read("interpolation", |value| value.choice(EASINGS))?
            .unwrap_or(Easing::Linear);
        let repeat = table
            .read("repeat", |value| value.choice(REPEATS))?
            .unwrap_or_default();

        let keyframe_rotations = keyframes.iter().flat_map(|(_, pose)| &pose.rotation);
        let mut rotations = rest.rotation.iter().chain(keyframe_rotations);
        let rotation = rotations.next();
        let form = rotation.map_or("", |rotation| rotation.value.key);
        if let Some(other) = rotations.find(|other| other.value.key != form) {
            return Err(other.value.error(format_args!(
                "this node is rotated by `{form}`; its keyframes must use that too"
            )));
        }
        let up = match table.get("up") {
            Some(value) if form != "look_at" => {
                return Err(value.error("`up` can be used only with `look_at`"));
            }
            Some(value) => value.direction()?,
            None => DVec3::Y,
        };
        let position = match rest.position {
            Some(position) => position,
            None => above_ground(DVec3::ZERO, ground, table.value)?,
        };
        let (mut operations, bindings) = rigid_operations(position, rotation, up);
        operations.push(Operation::Scale(rest.scale.unwrap_or([1.0; 3])));

        let mut tracks = Vec::new();
        let mut animate =
            |index: usize,
             first: usize,
             numbers_of: &dyn for<'p> Fn(&'p Pose) -> Option<&'p [f64]>| {
                let mut keys: Vec<_> = keyframes
                    .iter()
                    .filter_map(|(time, pose)| Some((*time, numbers_of(pose)?.to_vec())))
                    .collect();
                if matches!(operations[index], Operation::LookAt(_)) {
                    for (_, point) in &mut keys {
                        point[2] = -point[2];
                    }
                }
                if let Some(track) = track(keys, easing) {
                    tracks.push((Target::Operation { index, first }, track));
                }
            };
        let position_operation = if form == "look_at" { 1 } else { 0 };
        animate(position_operation, 0, &|pose| Some(pose.position.as_ref()?));
        animate(operations.len() - 1, 0, &|pose| Some(pose.scale.as_ref()?));
        for RotationBinding {
            operation,
            first_parameter,
            numbers,
        } in bindings
        {
            animate(operation, first_parameter, &|pose| {
                pose.rotation.as_ref()?.numbers.get(numbers.clone())
            });
        }
        Ok(Self {
            operations,
            tracks,
            repeat,
        })
    }

    pub fn apply(self, id: NodeId, scene: &mut Scene) {
        let Some(node) = scene.node_mut(id) else {
            return;
        };
        node.transform = Operation::compose(&self.operations);
        if !self.tracks.is_empty() {
            node.rig = Some(Box::new(Rig {
                operations: self.operations,
                ..Rig::default()
            }));
            let channels = self
                .tracks
                .into_iter()
                .map(|(target, track)| Channel::new(id, target, track))
                .collect();
            let animation = Animation {
                repeat: self.repeat,
                ..Animation::new(node.name.clone(), channels)
            };
            scene.animations.push(animation);
        }
    }
}

/// Each keyframe's time and pose.
fn read_keyframes<'a>(list: Value<'a>, ground: Option<&Terrain>) -> Result<Vec<(f64, Pose<'a>)>> {
    let mut latest = 0.0;
    list.list(|keyframe| {
        let (time, pose) =
            keyframe.table(|table| Ok((table.require("time")?, Pose::read(table, ground)?)))?;
        if pose.position.is_none() && pose.rotation.is_none() && pose.scale.is_none() {
            return Err(keyframe
                .error("this keyframe sets nothing; give it a position, a rotation or a scale"));
        }
        if time.not_negative()? < latest {
            return Err(time.error(format_args!(
                "keyframes must be in order, and the one before this is at {latest}"
            )));
        }
        latest = time.number()?;
        Ok((latest, pose))
    })
}

/// `None` if there are no keys.
fn track(keys: Vec<(f64, Vec<f64>)>, easing: Easing) -> Option<Track> {
    let is_quaternion = keys.first()?.1.len() == 4;
    let interpolation = match easing {
        Easing::Step => Interpolation::Step,
        _ if is_quaternion => Interpolation::Slerp,
        Easing::Linear => Interpolation::Linear,
        Easing::Ease | Easing::Smooth => Interpolation::Cubic,
    };
    let (times, values): (Vec<f64>, Vec<Vec<f64>>) = keys.into_iter().unzip();
    let track = Track::new(times, values.concat(), interpolation).ok()?;
    Some(if easing == Easing::Smooth {
        track.with_smooth_slopes()
    } else {
        track
    })
}
