//! Robots: rigid links that are connected by joints, as in URDF.
//!
//! Each link is a node, and a child of its parent link's node. Forward kinematics is then the scene graph's own
//! product of transforms, with `parent_from_child = origin * motion(joint position)` for each joint.

use super::{NodeId, Scene};
use crate::math::{DQuat, DVec3, Transform};
use std::collections::BTreeMap;
use std::sync::Arc;

/// How a joint moves its child link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum JointKind {
    /// It does not move.
    Fixed,
    /// It rotates about its axis, between limits.
    Revolute,
    /// It rotates about its axis, without limits.
    Continuous,
    /// It translates along its axis.
    Prismatic,
    /// It moves in the plane that is perpendicular to its axis. Its position is two translations and an angle.
    /// For the axis z, the translations are along x and y; for x, along y and z; for y, along z and x.
    Planar,
    /// It moves freely. Its position is x, y, z, roll, pitch and yaw.
    Floating,
}

impl JointKind {
    /// Its name in URDF.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::Revolute => "revolute",
            Self::Continuous => "continuous",
            Self::Prismatic => "prismatic",
            Self::Planar => "planar",
            Self::Floating => "floating",
        }
    }

    /// The number of values in a position of this joint: its degrees of freedom.
    pub fn value_count(self) -> usize {
        match self {
            Self::Fixed => 0,
            Self::Revolute | Self::Continuous | Self::Prismatic => 1,
            Self::Planar => 3,
            Self::Floating => 6,
        }
    }
}

/// Makes a joint follow another one: `position = multiplier * leader's position + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Mimic {
    /// The index of the leader in [`Robot::joints`].
    pub joint: usize,
    /// The factor.
    pub multiplier: f64,
    /// In radians or metres.
    pub offset: f64,
}

/// The connection between two links of a [`Robot`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RobotJoint {
    /// It is unique in its robot.
    pub name: String,
    /// How it moves.
    pub kind: JointKind,
    /// The index of the link that it moves, in [`Robot::links`].
    pub child: usize,
    /// `parent_from_child` at position 0.
    pub origin: Transform,
    /// A unit vector in the child link's space.
    pub axis: DVec3,
    /// The minimum and maximum position of a revolute or prismatic joint. They are not enforced.
    pub limits: Option<[f64; 2]>,
    /// The joint that it follows.
    pub mimic: Option<Mimic>,
}

/// A joint's position. Values past its [`JointKind::value_count`] are 0.
pub(crate) type Position = [f64; 6];

impl RobotJoint {
    /// Whether it can move and does not mimic another joint.
    pub fn is_independent(&self) -> bool {
        self.kind != JointKind::Fixed && self.mimic.is_none()
    }

    fn parent_from_child(&self, [a, b, c, roll, pitch, yaw]: Position) -> Transform {
        let rotation = |angle| DQuat::from_axis_angle(self.axis, angle);
        let motion = match self.kind {
            JointKind::Fixed => return self.origin,
            JointKind::Revolute | JointKind::Continuous => Transform::from_quat(rotation(a)),
            JointKind::Prismatic => Transform::from_translation(self.axis * a),
            JointKind::Planar => {
                let next_axis = DVec3::AXES[(self.axis.abs().max_position() + 1) % 3];
                let u = next_axis.reject_from(self.axis).normalize_or_zero();
                Transform::from_rotation_translation(rotation(c), u * a + self.axis.cross(u) * b)
            }
            JointKind::Floating => from_xyz_rpy([a, b, c], [roll, pitch, yaw]),
        };
        self.origin * motion
    }
}

/// URDF's pose: rotations about the fixed axes x, y and z, in that order, and then a translation.
pub(crate) fn from_xyz_rpy(xyz: [f64; 3], [roll, pitch, yaw]: [f64; 3]) -> Transform {
    let rotation =
        DQuat::from_rotation_z(yaw) * DQuat::from_rotation_y(pitch) * DQuat::from_rotation_x(roll);
    Transform::from_rotation_translation(rotation, xyz.into())
}

/// The links and joints of a robot, and the current position of each joint. It is held by
/// [`Node::robot`](super::Node::robot), and moved by [`Scene::set_joints`].
#[derive(Clone, Debug)]
pub struct Robot {
    pub(crate) description: Arc<Description>,
    /// The node of each link.
    pub(crate) nodes: Vec<NodeId>,
    /// The position of each joint.
    pub(crate) positions: Vec<Position>,
}

/// What the copies of a robot share.
#[derive(Debug)]
pub(crate) struct Description {
    pub name: String,
    pub links: Vec<String>,
    pub joints: Vec<RobotJoint>,
    link_indices: BTreeMap<String, usize>,
    joint_indices: BTreeMap<String, usize>,
    /// For each joint, the joints that mimic it.
    followers: Vec<Vec<usize>>,
}

#[cfg(any(feature = "import", feature = "serialise"))]
impl Description {
    /// The indices in `joints` must be in range.
    pub fn new(name: String, links: Vec<String>, joints: Vec<RobotJoint>) -> Self {
        let mut followers = vec![Vec::new(); joints.len()];
        for (index, joint) in joints.iter().enumerate() {
            if let Some(mimic) = joint.mimic {
                followers[mimic.joint].push(index);
            }
        }
        Self {
            link_indices: links.iter().cloned().zip(0..).collect(),
            joint_indices: joints.iter().map(|it| it.name.clone()).zip(0..).collect(),
            name,
            links,
            joints,
            followers,
        }
    }
}

/// Why joint positions could not be set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum JointError {
    #[error("there is no robot; only a model from a URDF file has joints")]
    NoRobot,
    #[error("there is no joint {joint:?}; {}", choices(movable))]
    Unknown { joint: String, movable: Vec<String> },
    #[error("the joint {joint:?} is {}, so it takes {}, not {found}", kind.name(), values_of(*kind))]
    ValueCount {
        joint: String,
        kind: JointKind,
        found: usize,
    },
    #[error("the position of the joint {joint:?} is not a finite number")]
    NotFinite { joint: String },
}

fn choices(names: &[String]) -> String {
    const SHOWN: usize = 40;
    match names.len() {
        0 => "the robot has none that moves".into(),
        1..=SHOWN => format!("these can move: {names:?}"),
        count => format!("{count} can move, starting with {:?}", &names[..SHOWN]),
    }
}

fn values_of(kind: JointKind) -> &'static str {
    match kind {
        JointKind::Fixed => "no value",
        JointKind::Planar => "3 values (two translations and an angle)",
        JointKind::Floating => "6 values (x, y, z, roll, pitch and yaw)",
        _ => "1 value",
    }
}

impl Robot {
    /// A robot with every joint at 0. `nodes` has the node of each link.
    #[cfg(feature = "import")]
    pub(crate) fn new(
        name: String,
        links: Vec<String>,
        joints: Vec<RobotJoint>,
        nodes: Vec<NodeId>,
    ) -> Self {
        Self {
            positions: vec![Position::default(); joints.len()],
            description: Arc::new(Description::new(name, links, joints)),
            nodes,
        }
    }

    /// The name that its file gives it.
    pub fn name(&self) -> &str {
        &self.description.name
    }

    /// The name and the node of each link, in the order of the file.
    pub fn links(&self) -> impl ExactSizeIterator<Item = (&str, NodeId)> {
        let names = self.description.links.iter().map(String::as_str);
        names.zip(self.nodes.iter().copied())
    }

    /// The node of the link with this name, unless it was removed. [`Scene::world_from_node`] gives its pose.
    pub fn link(&self, name: &str) -> Option<NodeId> {
        let id = self.nodes[*self.description.link_indices.get(name)?];
        (id != NodeId::NONE).then_some(id)
    }

    /// All joints, in the order of the file.
    pub fn joints(&self) -> &[RobotJoint] {
        &self.description.joints
    }

    /// The joint with this name.
    pub fn joint(&self, name: &str) -> Option<&RobotJoint> {
        Some(&self.joints()[*self.description.joint_indices.get(name)?])
    }

    /// The current position of the joint with this name, in radians and metres.
    pub fn position(&self, name: &str) -> Option<&[f64]> {
        let index = *self.description.joint_indices.get(name)?;
        Some(&self.positions[index][..self.joints()[index].kind.value_count()])
    }

    /// Checks a position, and returns it with the joint's index.
    fn checked(&self, name: &str, values: &[f64]) -> Result<(usize, Position), JointError> {
        let joint = || name.to_owned();
        let Some(&index) = self.description.joint_indices.get(name) else {
            let movable = self.joints().iter();
            let movable = movable.filter(|it| it.kind != JointKind::Fixed);
            return Err(JointError::Unknown {
                joint: joint(),
                movable: movable.map(|it| it.name.clone()).collect(),
            });
        };
        let kind = self.joints()[index].kind;
        if values.len() != kind.value_count() {
            return Err(JointError::ValueCount {
                joint: joint(),
                kind,
                found: values.len(),
            });
        }
        if !values.iter().all(|value| value.is_finite()) {
            return Err(JointError::NotFinite { joint: joint() });
        }
        let mut position = Position::default();
        position[..values.len()].copy_from_slice(values);
        Ok((index, position))
    }

    /// Stores positions, by joint index, and those of the joints that mimic them. Returns the node and the new
    /// transform of each link that moves.
    fn move_joints(
        &mut self,
        mut positions: BTreeMap<usize, Position>,
    ) -> Vec<(NodeId, Transform)> {
        let Description {
            joints, followers, ..
        } = &*self.description;
        let mut moved = Vec::with_capacity(positions.len());
        let mut waiting: Vec<usize> = positions.keys().copied().collect();
        while let Some(index) = waiting.pop() {
            let position = positions[&index];
            self.positions[index] = position;
            let joint = &joints[index];
            moved.push((self.nodes[joint.child], joint.parent_from_child(position)));
            for &follower in &followers[index] {
                if let Some(mimic) = joints[follower].mimic {
                    positions.entry(follower).or_insert_with(|| {
                        waiting.push(follower);
                        let value = mimic.multiplier * position[0] + mimic.offset;
                        [value, 0.0, 0.0, 0.0, 0.0, 0.0]
                    });
                }
            }
        }
        moved
    }
}

impl Scene {
    /// Every robot, with the node that holds it.
    pub fn robots(&self) -> impl Iterator<Item = (NodeId, &Robot)> {
        self.nodes()
            .filter_map(|(id, node)| Some((id, node.robot.as_deref()?)))
    }

    /// The robot at a node, or else the first one under it. So the id that [`insert`](Self::insert) returns
    /// for a robot's scene identifies that robot.
    pub fn robot(&self, id: NodeId) -> Option<&Robot> {
        self.node(self.robot_node(id)?)?.robot.as_deref()
    }

    fn robot_node(&self, id: NodeId) -> Option<NodeId> {
        let has_robot = |id: &NodeId| self.node(*id).is_some_and(|node| node.robot.is_some());
        // The whole branch is listed only if the robot is deeper than `insert` puts it.
        Some(id)
            .filter(has_robot)
            .or_else(|| self.hierarchy.children(id).filter(has_robot).min())
            .or_else(|| self.branch(id).into_iter().find(has_robot))
    }

    /// Sets the positions of some joints of [`robot(id)`](Self::robot), in radians and metres.
    ///
    /// Other joints keep their positions. A mimic joint follows its leader, unless it is given a position too.
    ///
    /// # Errors
    /// If there is no robot, or a name or a position is wrong. No joint moves then.
    pub fn set_joints(
        &mut self,
        id: NodeId,
        positions: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[f64]>)>,
    ) -> Result<(), JointError> {
        let node = self.robot_node(id).and_then(|id| self.node_mut(id));
        let robot = node.and_then(|node| node.robot.as_mut());
        let robot = robot.ok_or(JointError::NoRobot)?;
        let positions = (positions.into_iter())
            .map(|(name, values)| robot.checked(name.as_ref(), values.as_ref()))
            .collect::<Result<_, _>>()?;
        let moved = robot.move_joints(positions);
        self.move_links(moved);
        Ok(())
    }

    /// Gives a node a robot whose links are already in the scene, and poses them.
    #[cfg(feature = "import")]
    pub(crate) fn attach_robot(&mut self, id: NodeId, mut robot: Robot) {
        let leaders = (0..)
            .zip(robot.joints())
            .filter(|(_, it)| it.mimic.is_none());
        let at_zero = leaders
            .map(|(index, _)| (index, Position::default()))
            .collect();
        self.move_links(robot.move_joints(at_zero));
        self.nodes[id.index()].robot = Some(Box::new(robot));
        self.referrers.insert(id);
    }

    fn move_links(&mut self, moved: Vec<(NodeId, Transform)>) {
        for (link, parent_from_link) in moved {
            if let Some(link) = self.node_mut(link) {
                link.transform = parent_from_link;
            }
        }
    }
}
