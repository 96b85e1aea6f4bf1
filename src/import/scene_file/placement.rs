//! Where a node stands, how it is turned, and its keyframes.
//!
//! A rotation is kept in the form that it was written in. So keyframes from 0 to 360 degrees make a
//! whole turn, and a moving node goes on looking at its `look_at` point.

use super::table::Table;
use super::value::Value;
use crate::import::messages::Result;
use crate::math::DVec3;
use crate::scene::{
    Animation, Channel, Interpolation, NodeId, Operation, Repeat, Rig, Scene, Target, Terrain,
    Track,
};

pub(super) const REPEATS: &[(&str, Repeat)] = &[
    ("hold", Repeat::Hold),
    ("loop", Repeat::Loop),
    ("bounce", Repeat::Bounce),
];

const ROTATIONS: &[&str] = &["euler", "heading_pitch_bank", "quaternion", "look_at"];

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

/// What a node, or one of its keyframes, says of its transform.
struct Pose<'a> {
    position: Option<[f64; 3]>,
    /// Its key says which form the numbers are in.
    rotation: Option<(Value<'a>, Vec<f64>)>,
    scale: Option<[f64; 3]>,
}

impl<'a> Pose<'a> {
    fn read(table: &mut Table<'a>, ground: Option<&Terrain>) -> Result<Self> {
        let position = table.read("position", |value| lifted(value.vector()?, ground, value))?;
        let rotation = table.one_of(ROTATIONS)?.map(|value| match value.key {
            "quaternion" => match value.array(Value::number)? {
                [0.0, 0.0, 0.0, 0.0] => {
                    Err(value.error("a quaternion cannot be all zeros; no turn is [0, 0, 0, 1]"))
                }
                numbers => Ok((value, numbers.into())),
            },
            "look_at" if Some(value.vector()?.into()) == position => {
                Err(value.error("`look_at` is the same as `position`, so it gives no direction"))
            }
            _ => Ok((value, value.vector()?.to_array().into())),
        });
        Ok(Self {
            position,
            rotation: rotation.transpose()?,
            scale: table.read("scale", |it| it.each(Value::number))?,
        })
    }
}

/// The point raised by the height of the ground under it.
fn lifted(point: DVec3, ground: Option<&Terrain>, value: Value) -> Result<[f64; 3]> {
    let height = ground.map_or(Some(0.0), |ground| ground.height_at(point.x, point.z));
    let height = height.ok_or_else(|| {
        value.error("this is past the terrain's edge, so it cannot be `on_ground`")
    })?;
    Ok([point.x, point.y + height, point.z])
}

/// A node's transform as steps, and the tracks that drive them.
pub(super) struct Placement {
    operations: Vec<Operation>,
    tracks: Vec<(Target, Track)>,
    repeat: Repeat,
}

impl Placement {
    /// `terrain` is the parent's, if it has one.
    pub fn read(table: &mut Table, terrain: Option<&Terrain>) -> Result<Self> {
        let ground = match table.get("on_ground") {
            Some(value) if value.flag()? => Some(
                terrain
                    .ok_or_else(|| value.error("`on_ground` needs a `parent` that is a terrain"))?,
            ),
            _ => None,
        };
        let rest = Pose::read(table, ground)?;
        let keyframes = table
            .read("keyframes", |list| keyframes(list, ground))?
            .unwrap_or_default();
        let easing = table
            .read("interpolation", |value| value.choice(EASINGS))?
            .unwrap_or(Easing::Linear);
        let repeat = table
            .read("repeat", |value| value.choice(REPEATS))?
            .unwrap_or_default();

        let mut rotations = [&rest]
            .into_iter()
            .chain(keyframes.iter().map(|(_, pose)| pose))
            .flat_map(|it| &it.rotation);
        let (form, turn) = rotations
            .next()
            .map_or(("", &[][..]), |(value, numbers)| (value.key, numbers));
        if let Some((other, _)) = rotations.find(|(value, _)| value.key != form) {
            return Err(other.error(format_args!(
                "this node is turned by `{form}`; its keyframes must use that too"
            )));
        }
        let up = match table.get("up") {
            Some(value) if form != "look_at" => {
                return Err(value.error("`up` goes only with `look_at`"));
            }
            value => value.map_or(Ok(DVec3::Y), Value::direction)?,
        };
        let [x, y, z] = rest
            .position
            .map_or_else(|| lifted(DVec3::ZERO, ground, table.value), Ok)?;

        // Each driver is a step, the first of its numbers that is driven, and which of the rotation's numbers do so.
        let about =
            |axis: DVec3, number: usize| Operation::Rotate([axis.x, axis.y, axis.z, turn[number]]);
        let moved = Operation::Translate([x, y, z]);
        let (mut operations, drivers) = match form {
            "euler" => (
                vec![
                    moved,
                    about(DVec3::Z, 2),
                    about(DVec3::Y, 1),
                    about(DVec3::X, 0),
                ],
                vec![(1, 3, 2..3), (2, 3, 1..2), (3, 3, 0..1)],
            ),
            "heading_pitch_bank" => (
                vec![
                    moved,
                    about(DVec3::Y, 0),
                    about(DVec3::NEG_X, 1),
                    about(DVec3::Z, 2),
                ],
                vec![(1, 3, 0..1), (2, 3, 1..2), (3, 3, 2..3)],
            ),
            "quaternion" => (
                vec![
                    moved,
                    Operation::Quaternion([turn[0], turn[1], turn[2], turn[3]]),
                ],
                vec![(1, 0, 0..4)],
            ),
            // That step is right-handed, so it is done in a mirror.
            "look_at" => {
                let (mirror, numbers) = (
                    Operation::Scale([1.0, 1.0, -1.0]),
                    [x, y, -z, turn[0], turn[1], -turn[2], up.x, up.y, -up.z],
                );
                (
                    vec![mirror, Operation::LookAt(numbers), mirror],
                    vec![(1, 3, 0..3)],
                )
            }
            _ => (vec![moved], Vec::new()),
        };
        operations.push(Operation::Scale(rest.scale.unwrap_or([1.0; 3])));

        let mut tracks = Vec::new();
        let mut drive = |index, first, numbers: &dyn for<'p> Fn(&'p Pose) -> Option<&'p [f64]>| {
            let mut keys: Vec<_> = keyframes
                .iter()
                .filter_map(|(time, pose)| Some((*time, numbers(pose)?.to_vec())))
                .collect();
            if matches!(operations[index], Operation::LookAt(_)) {
                keys.iter_mut().for_each(|(_, point)| point[2] = -point[2]);
            }
            tracks.extend(
                track(keys, easing).map(|track| (Target::Operation { index, first }, track)),
            );
        };
        drive(usize::from(form == "look_at"), 0, &|pose| {
            Some(pose.position.as_ref()?)
        });
        drive(operations.len() - 1, 0, &|pose| Some(pose.scale.as_ref()?));
        for (index, first, numbers) in drivers {
            drive(index, first, &|pose| {
                pose.rotation.as_ref()?.1.get(numbers.clone())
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

fn keyframes<'a>(list: Value<'a>, ground: Option<&Terrain>) -> Result<Vec<(f64, Pose<'a>)>> {
    let mut latest = 0.0;
    list.list(|keyframe| {
        let (time, pose) =
            keyframe.table(|table| Ok((table.need("time")?, Pose::read(table, ground)?)))?;
        if pose.position.is_none() && pose.rotation.is_none() && pose.scale.is_none() {
            return Err(keyframe
                .error("this keyframe sets nothing; give it a position, a rotation or a scale"));
        }
        if time.not_negative()? < latest {
            return Err(time.error(format_args!(
                "keyframes go in order, and the one before this is at {latest}"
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
