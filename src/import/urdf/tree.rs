//! Reads the links and joints, and checks that they form a tree.

use super::element::Element;
use crate::import::Limit;
use crate::import::messages::Result;
use crate::import::suggestion::suggestion;
use crate::math::DVec3;
use crate::scene::{JointKind, Mimic, RobotJoint};
use std::collections::BTreeMap;

const KINDS: [JointKind; 6] = [
    JointKind::Fixed,
    JointKind::Revolute,
    JointKind::Continuous,
    JointKind::Prismatic,
    JointKind::Planar,
    JointKind::Floating,
];

pub(super) struct Tree<'a> {
    /// Each link's name and element, in the order of the file.
    pub links: Vec<(&'a str, Element<'a>)>,
    pub joints: Vec<RobotJoint>,
    /// The index of each link and of its parent, in depth-first order.
    pub top_down: Vec<(usize, Option<usize>)>,
    /// The joints that do not start at 0, and their positions.
    pub initial: Vec<(&'a str, [f64; 1])>,
}

/// The children of `<robot>` that have one tag.
struct Named<'a> {
    elements: Vec<(&'a str, Element<'a>)>,
    indices: BTreeMap<&'a str, usize>,
}

impl<'a> Named<'a> {
    fn read(robot: Element<'a>, tag: &str) -> Result<Self> {
        let mut elements = Vec::new();
        let mut indices = BTreeMap::new();
        for element in robot.children(tag) {
            let name = element.required("name")?;
            if indices.insert(name, elements.len()).is_some() {
                return Err(element.error(format_args!("two {tag}s have this name")));
            }
            elements.push((name, element));
        }
        Ok(Self { elements, indices })
    }

    /// The index of the link that a joint's `<parent>` or `<child>` names.
    fn link_of(&self, joint: Element, tag: &str) -> Result<usize> {
        let element = joint.child(tag);
        let element = element.ok_or_else(|| joint.error(format_args!("it has no <{tag}>")))?;
        let name = element.required("link")?;
        self.indices.get(name).copied().ok_or_else(|| {
            let advice = suggestion(name, self.indices.keys().copied());
            joint.error(format_args!("there is no link \"{name:.80}\"; {advice}"))
        })
    }
}

impl<'a> Tree<'a> {
    pub fn read(robot: Element<'a>) -> Result<Self> {
        let links = Named::read(robot, "link")?;
        if links.elements.is_empty() {
            return Err(robot.context.invalid("", "the robot has no <link>"));
        }
        let named_joints = Named::read(robot, "joint")?;
        let mut parents = vec![None; links.elements.len()];
        let mut joints = Vec::new();
        for &(name, element) in &named_joints.elements {
            let parent = links.link_of(element, "parent")?;
            let child = links.link_of(element, "child")?;
            if parents[child].replace(parent).is_some() {
                return Err(links.elements[child]
                    .1
                    .error("it is the child of two joints, but the links must form a tree"));
            }
            joints.push(read_joint(name, element, child)?);
        }
        let initial = read_mimics(&named_joints, &mut joints)?;

        let top_down = depth_first(&parents).map_err(|link| {
            let (_, link) = links.elements[link];
            link.error("its chain of parents has a cycle, but the links must form a tree")
        })?;
        let mut depths = vec![1; parents.len()];
        for &(link, parent) in &top_down {
            if let Some(parent) = parent {
                depths[link] = depths[parent] + 1;
                robot.context.check(Limit::Nesting, depths[link])?;
            } else if link != top_down[0].0 {
                let (_, link) = links.elements[link];
                link.warn(
                    "no joint connects it to the first root link; it is placed at the origin",
                );
            }
        }
        Ok(Self {
            links: links.elements,
            joints,
            top_down,
            initial,
        })
    }
}

/// The items of a forest with their parents, each before its children. The error is an item that has no root.
fn depth_first(
    parents: &[Option<usize>],
) -> std::result::Result<Vec<(usize, Option<usize>)>, usize> {
    let mut children = vec![Vec::new(); parents.len()];
    let mut stack = Vec::new();
    for (item, parent) in parents.iter().enumerate().rev() {
        match *parent {
            Some(parent) => children[parent].push(item),
            None => stack.push(item),
        }
    }
    let mut order = Vec::with_capacity(parents.len());
    while let Some(item) = stack.pop() {
        order.push((item, parents[item]));
        stack.append(&mut children[item]);
    }
    children.into_iter().flatten().min().map_or(Ok(order), Err)
}

fn read_joint(name: &str, joint: Element, child: usize) -> Result<RobotJoint> {
    let written = joint.required("type")?;
    let is_written = |kind: &JointKind| kind.name().eq_ignore_ascii_case(written);
    let kind = KINDS.into_iter().find(is_written).ok_or_else(|| {
        let advice = suggestion(written, KINDS.into_iter().map(JointKind::name));
        joint.error(format_args!(
            "there is no joint type \"{written:.80}\"; {advice}"
        ))
    })?;
    let mut axis = DVec3::X;
    if !matches!(kind, JointKind::Fixed | JointKind::Floating)
        && let Some(element) = joint.child("axis")
        && let Some(xyz) = element.numbers("xyz")?
    {
        axis = DVec3::from(xyz).try_normalize().unwrap_or_else(|| {
            joint.warn("its axis is zero; the default, x, is used");
            DVec3::X
        });
    }
    let mut limits = None;
    if matches!(kind, JointKind::Revolute | JointKind::Prismatic)
        && let Some(limit) = joint.child("limit")
    {
        let [lower, upper] = [limit.number("lower")?, limit.number("upper")?];
        // Exporters write an empty range for a joint that has no limits.
        limits = Some([lower, upper].map(Option::unwrap_or_default)).filter(|[a, b]| a < b);
    }
    Ok(RobotJoint {
        name: name.into(),
        kind,
        child,
        origin: joint.origin()?,
        axis,
        limits,
        mimic: None,
    })
}

/// Returns the joints whose leader does not exist. They start at their offset.
fn read_mimics<'a>(
    named: &Named<'a>,
    joints: &mut [RobotJoint],
) -> Result<Vec<(&'a str, [f64; 1])>> {
    let mut without_leader = Vec::new();
    for (index, &(own_name, element)) in named.elements.iter().enumerate() {
        let Some(mimic) = element.child("mimic") else {
            continue;
        };
        if joints[index].kind.value_count() != 1 {
            continue;
        }
        let name = mimic.required("joint")?;
        let offset = mimic.number("offset")?.unwrap_or(0.0);
        match named.indices.get(name) {
            Some(&joint) if joints[joint].kind.value_count() <= 1 => {
                joints[index].mimic = Some(Mimic {
                    joint,
                    multiplier: mimic.number("multiplier")?.unwrap_or(1.0),
                    offset,
                });
            }
            _ => {
                element.warn(format_args!(
                    "it mimics \"{name:.80}\", which is not a joint with one axis; it moves independently"
                ));
                without_leader.push((own_name, [offset]));
            }
        }
    }
    let leaders: Vec<_> = (joints.iter())
        .map(|joint| joint.mimic.map(|mimic| mimic.joint))
        .collect();
    depth_first(&leaders).map_err(|joint| {
        let (_, joint) = named.elements[joint];
        joint.error("the chain of joints that it mimics has a cycle")
    })?;
    Ok(without_leader)
}
