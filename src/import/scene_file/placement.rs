//! A node's position, rotation and scale, and their keyframes.

use super::rotation::{self, Binding, Rotation};
use super::table::Table;
use super::value::Value;
use super::world::World;
use crate::import::messages::Result;
use crate::math::{DMat3, DVec3, Transform};
use crate::scene::{
    Animation, Channel, Interpolation, NodeId, Operation, Repeat, Rig, Scene, Target, Terrain,
    Track,
};
use glam::DVec4;

pub(super) const REPEATS: &[(&str, Repeat)] = &[
    ("hold", Repeat::Hold),
    ("loop", Repeat::Loop),
    ("bounce", Repeat::Bounce),
];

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

/// The parts of a transform that a node, or one of its keyframes, gives.
struct Pose<'a> {
    position: Option<[f64; 3]>,
    rotation: Option<Rotation<'a>>,
    scale: Option<[f64; 3]>,
}

impl<'a> Pose<'a> {
    fn read(table: &mut Table<'a>, ground: Option<Ground>, world: World) -> Result<Self> {
        let position = table.read("position", |value| {
            above_ground(value.vector()?, ground, value)
        })?;
        let rotation = table
            .one_of(rotation::KEYS)?
            .map(|value| Rotation::read(value, position, world))
            .transpose()?;
        let scale = table.read("scale", |value| value.one_or_array(Value::number))?;
        Ok(Self {
            position,
            rotation,
            scale,
        })
    }
}

/// The terrain that a node's parent has.
#[derive(Clone, Copy)]
pub(super) struct Ground<'s> {
    pub terrain: &'s Terrain,
    pub parent_from_terrain: DMat3,
}

/// Adds the terrain's height under the point to its own.
fn above_ground(point: DVec3, ground: Option<Ground>, value: Value) -> Result<[f64; 3]> {
    let Some(Ground {
        terrain,
        parent_from_terrain,
    }) = ground
    else {
        return Ok(point.into());
    };
    let local = parent_from_terrain.transpose() * point;
    let height = terrain.height_at(local.x, local.z).ok_or_else(|| {
        value.error("this is past the terrain's edge, so it cannot be `on_ground`")
    })?;
    Ok((point + parent_from_terrain.y_axis * height).into())
}

/// `parent_from_node`, as rows. The last of the four may be left out.
pub(super) fn matrix(value: Value) -> Result<Transform> {
    if !matches!(value.items().len(), 3 | 4) || !value.items().all(Value::is_list) {
        return Err(value.expected("four rows of four numbers, as in [[1, 0, 0, x], [0, 1, 0, y], [0, 0, 1, z], [0, 0, 0, 1]]"));
    }
    let rows: Vec<[f64; 4]> = value.list(|row| row.array(Value::number))?;
    if rows
        .get(3)
        .is_some_and(|&last| !DVec4::from(last).abs_diff_eq(DVec4::W, 1e-6))
    {
        return Err(value.error("the last row must be [0, 0, 0, 1]; if it holds the translation, the matrix is transposed"));
    }
    Ok(Transform::from_cols_array(&std::array::from_fn(|index| {
        rows[index % 3][index / 3]
    })))
}

/// A node's transform as a product of operations, and the tracks that animate their parameters.
pub(super) struct Placement {
    operations: Vec<Operation>,
    tracks: Vec<(Target, Track)>,
    repeat: Repeat,
}

impl Placement {
    /// `terrain` is the parent's, if it has one.
    pub fn read(table: &mut Table, terrain: Option<Ground>, world: World) -> Result<Self> {
        if let Some(value) = table.get("matrix") {
            world.require_stated(value)?;
            for &key in ["position", "scale", "keyframes", "on_ground"]
                .iter()
                .chain(rotation::KEYS)
            {
                table.one_of(&["matrix", key])?;
            }
            return Ok(Self {
                operations: vec![Operation::matrix(&matrix(value)?)],
                tracks: Vec::new(),
                repeat: Repeat::Hold,
            });
        }
        let mut ground = None;
        if let Some(value) = table.get("on_ground")
            && value.flag()?
        {
            ground =
                Some(terrain.ok_or_else(|| {
                    value.error("`on_ground` needs a `parent` that is a terrain")
                })?);
        }
        let rest = Pose::read(table, ground, world)?;
        let keyframes = table
            .read("keyframes", |list| read_keyframes(list, ground, world))?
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
            None => world.axes.up(),
        };
        let position = match rest.position {
            Some(position) => position,
            None => above_ground(DVec3::ZERO, ground, table.value)?,
        };
        let (mut operations, bindings) = rotation::rigid_operations(position, rotation, up, world);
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
                        point[2] *= rotation::look_at_z_sign(world);
                    }
                }
                if let Some(track) = track(keys, easing) {
                    tracks.push((Target::Operation { index, first }, track));
                }
            };
        let position_operation = if form == "look_at" { 1 } else { 0 };
        animate(position_operation, 0, &|pose| Some(pose.position.as_ref()?));
        animate(operations.len() - 1, 0, &|pose| Some(pose.scale.as_ref()?));
        for Binding {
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
fn read_keyframes<'a>(
    list: Value<'a>,
    ground: Option<Ground>,
    world: World,
) -> Result<Vec<(f64, Pose<'a>)>> {
    let mut latest = 0.0;
    list.list(|keyframe| {
        let (time, pose) = keyframe
            .table(|table| Ok((table.require("time")?, Pose::read(table, ground, world)?)))?;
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

/// Whether a node or its keyframes have `look_at`.
pub(super) fn has_look_at(table: &mut Table) -> bool {
    let mut keyframes = table.get("keyframes").into_iter().flat_map(Value::items);
    table.get("look_at").is_some()
        || keyframes.any(|it| it.open().is_ok_and(|mut it| it.get("look_at").is_some()))
}
