//! `--joints`: the positions of robots' joints.

use crate::import::joint_values::{self, JointValues};
use crate::scene::{JointError, Robot};
use crate::{NodeId, Scene};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::fmt;

/// The value of one `--joints`. An empty name stands for all independent joints, in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Joints(pub JointValues);

impl std::str::FromStr for Joints {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut joints = JointValues::new();
        let list = text.trim().trim_start_matches(['[', '(']);
        for item in list.trim_end_matches([']', ')', ',']).split(',') {
            let (name, values) = item.rsplit_once('=').unwrap_or(("", item));
            let parse = |text| {
                joint_values::parse(text).ok_or_else(|| {
                    format!("{text:?} is not a number; write radians or metres, as in elbow=0.5,slide=0.1, or degrees as in elbow=30deg")
                })
            };
            // A value may have a space before its unit, and a list may have only spaces between its values.
            let values = (parse(values).map(|value| vec![value])).or_else(|error| {
                let words = values.split_whitespace().map(parse);
                let list = words.collect::<Result<Vec<_>, _>>()?;
                if list.is_empty() {
                    Err(error)
                } else {
                    Ok(list)
                }
            })?;
            match joints.last_mut() {
                Some((_, earlier)) if name.is_empty() => earlier.extend(values),
                _ => joints.push((name.trim().into(), values)),
            }
        }
        Ok(Self(joints))
    }
}

impl fmt::Display for Joints {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let item = |(name, values): &(String, Vec<f64>)| {
            let values: Vec<_> = values.iter().map(f64::to_string).collect();
            let equals = if name.is_empty() { "" } else { "=" };
            format!("{name}{equals}{}", values.join(","))
        };
        f.write_str(&self.0.iter().map(item).collect::<Vec<_>>().join(","))
    }
}

/// A robot of a scene, and what comes before its joints' names on the command line.
pub struct NamedRobot<'a> {
    pub id: NodeId,
    pub robot: &'a Robot,
    /// `MODEL/`, with the robot's index if that name is not unique. Empty for a scene's only robot.
    pub prefix: String,
}

pub fn named_robots(scene: &Scene) -> Vec<NamedRobot<'_>> {
    let mut counts = std::collections::BTreeMap::new();
    for (id, _) in scene.robots() {
        *counts.entry(scene.inherited_name(id)).or_insert(0) += 1;
    }
    let is_alone = scene.robots().count() == 1;
    let named = |(index, (id, robot))| {
        let prefix = match scene.inherited_name(id) {
            _ if is_alone => String::new(),
            name if !name.is_empty() && counts[name] == 1 => format!("{name}/"),
            _ => format!("{index}/"),
        };
        NamedRobot { id, robot, prefix }
    };
    scene.robots().enumerate().map(named).collect()
}

/// Moves the joints, and returns a warning for each that is outside its limits.
pub fn apply(options: &[Joints], scene: &mut Scene) -> Result<Vec<String>> {
    if options.is_empty() {
        return Ok(Vec::new());
    }
    let robots = named_robots(scene);
    ensure!(!robots.is_empty(), "--joints: {}", JointError::NoRobot);
    let mut by_robot = vec![JointValues::new(); robots.len()];
    for (name, values) in options.iter().flat_map(|joints| &joints.0) {
        let (index, joint) = find(name, &robots, scene).context("--joints")?;
        if joint.is_empty() {
            let all = joint_values::in_order(robots[index].robot, values);
            by_robot[index].extend(all.map_err(|error| anyhow!("--joints: {error}"))?);
        } else {
            by_robot[index].push((joint.into(), values.clone()));
        }
    }
    let mut warnings = Vec::new();
    for (named, joints) in robots.iter().zip(&by_robot) {
        warnings.extend(joint_values::limit_warnings(named.robot, joints));
    }
    let ids: Vec<_> = robots.iter().map(|named| named.id).collect();
    for (id, joints) in ids.into_iter().zip(by_robot) {
        scene.set_joints(id, joints).context("--joints")?;
    }
    Ok(warnings)
}

/// The index of the robot that `JOINT` or `MODEL/JOINT` refers to, and the joint's own name.
fn find<'n>(name: &'n str, robots: &[NamedRobot], scene: &Scene) -> Result<(usize, &'n str)> {
    let has_joint = |&index: &usize| robots[index].robot.joint(name).is_some();
    if let [index] = (0..robots.len()).filter(has_joint).collect::<Vec<_>>()[..] {
        return Ok((index, name));
    }
    if let [only] = robots {
        let model = format!("{}/", scene.inherited_name(only.id));
        return Ok((0, name.strip_prefix(&model).unwrap_or(name)));
    }
    for (index, named) in robots.iter().enumerate() {
        if let Some(joint) = name.strip_prefix(&named.prefix) {
            return Ok((index, joint));
        }
    }
    let prefixes: Vec<_> = robots.iter().take(20).map(|it| &it.prefix).collect();
    bail!(
        "the scene has several robots, and {name:?} is not a joint of exactly one; start it with one of {prefixes:?}"
    )
}
