//! Choosing one of a robot's joints, and moving it.

use super::Viewer;
use crate::NodeId;
use crate::cli::options::joints::{Joints, named_robots};
use crate::cli::terminal::short;
use crate::scene::{JointKind, Robot};
use std::sync::Arc;

const ANGLE_STEP: f64 = 5f64.to_radians();
/// In metres, for a translation without limits.
const LENGTH_STEP: f64 = 0.02;
/// A prismatic joint crosses its range in this many steps.
const STEPS_IN_RANGE: f64 = 20.0;

/// One degree of freedom of a scene's robots. It is kept by index, because a reload may change node ids.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChosenJoint {
    robot: usize,
    joint: usize,
    /// Which of the joint's values.
    value: usize,
}

fn degrees_of_freedom(index: usize, robot: &Robot) -> impl Iterator<Item = ChosenJoint> {
    let joints = robot.joints().iter().enumerate();
    let independent = joints.filter(|(_, joint)| joint.is_independent());
    independent.flat_map(move |(joint, it)| {
        (0..it.kind.value_count()).map(move |value| ChosenJoint {
            robot: index,
            joint,
            value,
        })
    })
}

fn is_angle(kind: JointKind, value: usize) -> bool {
    match kind {
        JointKind::Prismatic => false,
        JointKind::Planar => value == 2,
        JointKind::Floating => value >= 3,
        _ => true,
    }
}

impl Viewer {
    pub(super) fn next_joint(&mut self) {
        let robots = self.prepared.scene.robots().enumerate();
        let all = robots.flat_map(|(index, (_, robot))| degrees_of_freedom(index, robot));
        let all: Vec<_> = all.collect();
        let current = all.iter().position(|&it| Some(it) == self.joint);
        self.joint = (all.get(current.map_or(0, |current| (current + 1) % all.len()))).copied();
        self.hud.notify(match self.joint {
            Some(_) => ", and . move the joint; J or a click chooses another",
            None => "the file has no joints that move",
        });
    }

    /// The nearest joint that moves this node, if there is one.
    pub(super) fn joint_that_moves(&self, node: NodeId) -> Option<ChosenJoint> {
        let scene = &self.prepared.scene;
        let mut by_link = std::collections::BTreeMap::new();
        for (index, (_, robot)) in scene.robots().enumerate() {
            let links: Vec<_> = robot.links().map(|(_, link)| link).collect();
            for (own, joint) in robot.joints().iter().enumerate() {
                let leader = joint.mimic.map_or(own, |mimic| mimic.joint);
                if robot.joints()[leader].is_independent() {
                    by_link.insert(links[joint.child], (index, leader));
                }
            }
        }
        let mut ancestors = std::iter::successors(Some(node), |&node| scene.parent(node));
        let found = ancestors.find_map(|node| by_link.get(&node));
        found.map(|&(robot, joint)| ChosenJoint {
            robot,
            joint,
            value: 0,
        })
    }

    /// The chosen joint's name and value, for the status line.
    pub(super) fn joint_status(&self) -> Option<String> {
        let chosen = self.joint?;
        let robots = named_robots(&self.prepared.scene);
        let named = robots.get(chosen.robot)?;
        let joint = named.robot.joints().get(chosen.joint)?;
        let position = named.robot.position(&joint.name)?;
        let value = *position.get(chosen.value)?;
        let index = match position.len() {
            1 => String::new(),
            _ => format!("[{}]", chosen.value),
        };
        let unit = if is_angle(joint.kind, chosen.value) {
            format!("rad ({:.0}°)", value.to_degrees())
        } else {
            "m".into()
        };
        let (prefix, name, value) = (&named.prefix, &joint.name, short(value));
        Some(format!("  {prefix}{name}{index} = {value} {unit}"))
    }

    /// Moves the chosen joint within its limits. `None` if no joint is chosen.
    pub(super) fn move_joint(&mut self, steps: f64) -> Option<()> {
        let chosen = self.joint?;
        let robots = named_robots(&self.prepared.scene);
        let named = robots.get(chosen.robot)?;
        let joint = named.robot.joints().get(chosen.joint)?;
        let mut position = named.robot.position(&joint.name)?.to_vec();
        let step = match joint.limits {
            _ if is_angle(joint.kind, chosen.value) => ANGLE_STEP,
            Some([min, max]) => (max - min) / STEPS_IN_RANGE,
            None => LENGTH_STEP,
        };
        let [min, max] = joint.limits.unwrap_or([f64::MIN, f64::MAX]);
        let value = position.get_mut(chosen.value)?;
        // Rounding keeps the printed command short, and adding zero converts -0 to 0.
        *value = (((*value / step).round() + steps) * step * 1e6).round() / 1e6 + 0.0;
        *value = value.clamp(min, max);

        // The option is for reloads and for the printed command. Applying all the options again would move the
        // automatic camera.
        let name = format!("{}{}", named.prefix, joint.name);
        let options = &mut self.options.pose.joints;
        for Joints(earlier) in &mut *options {
            earlier.retain(|(other, _)| *other != name);
        }
        options.retain(|Joints(earlier)| !earlier.is_empty());
        options.push(Joints(vec![(name, position.clone())]));
        let mut moved = (*self.prepared).clone();
        (moved.scene.set_joints(named.id, [(&joint.name, position)])).ok()?;
        self.prepared = Arc::new(moved);
        self.hud.label = None;
        Some(())
    }
}
