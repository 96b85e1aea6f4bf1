//! `OBJECT:INDEX`: how people name a vertex or a triangle, and how explanations name them back.

use super::ExplainError;
use crate::pipeline::trace::TriangleRef;
use crate::scene::{Mesh, NodeId, Scene, Topology};
use std::str::FromStr;

/// Names are cut to this many characters.
const LONGEST_NAME: usize = 40;
/// An unknown object is answered with this many that there are.
const LISTED: usize = 12;

/// One of an object's vertices or triangles. It parses from `OBJECT:INDEX`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// A node's name, or its number from 0. A name wins over a number, unless the number follows `@`.
    pub object: String,
    /// Counted from 0 through the node's parts, and on through those of the nodes under it.
    pub index: usize,
}

/// Text that is not an [`Address`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("write an object's name or number, a colon and an index from 0, such as sail:2")]
pub struct ParseAddressError;

impl FromStr for Address {
    type Err = ParseAddressError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (object, index) = text
            .rsplit_once(':')
            .filter(|(object, _)| !object.is_empty())
            .ok_or(ParseAddressError)?;
        Ok(Self {
            object: object.into(),
            index: index.trim().parse().or(Err(ParseAddressError))?,
        })
    }
}

/// A vertex or a primitive of one part of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Element {
    pub node: NodeId,
    pub part: u32,
    pub index: u32,
}

impl Address {
    pub(super) fn vertex(&self, scene: &Scene) -> Result<Element, ExplainError> {
        self.find(scene, "vertices", |mesh| mesh.positions().len())
    }

    pub(super) fn primitive(&self, scene: &Scene) -> Result<Element, ExplainError> {
        self.find(scene, "triangles", Mesh::primitive_count)
    }

    fn find(
        &self,
        scene: &Scene,
        kind: &'static str,
        count: fn(&Mesh) -> usize,
    ) -> Result<Element, ExplainError> {
        let root = self.node(scene)?;
        let (mut is_under, mut before) = (vec![false; scene.nodes().len()], 0);
        for (id, node) in scene.nodes() {
            is_under[id.index()] = id == root
                || scene
                    .parent(id)
                    .is_some_and(|parent| is_under[parent.index()]);
            for (part, contents) in node
                .parts
                .iter()
                .enumerate()
                .filter(|_| is_under[id.index()])
            {
                if self.index - before < count(&contents.mesh) {
                    return Ok(Element {
                        node: id,
                        part: part as u32,
                        index: (self.index - before) as u32,
                    });
                }
                before += count(&contents.mesh);
            }
        }
        Err(ExplainError::Index {
            object: object_name(scene, root),
            kind,
            index: self.index,
            count: before,
        })
    }

    fn node(&self, scene: &Scene) -> Result<NodeId, ExplainError> {
        let by_number = || {
            Some(
                scene
                    .nodes()
                    .nth(self.object.trim_start_matches('@').trim().parse().ok()?)?
                    .0,
            )
        };
        let certain = self.object.starts_with('@').then(by_number).flatten();
        certain
            .or_else(|| named(scene, &self.object))
            .or_else(by_number)
            .ok_or_else(|| {
                let mut objects = scene.nodes().filter(|(_, node)| !node.parts.is_empty());
                let mut known: Vec<_> = objects
                    .by_ref()
                    .take(LISTED)
                    .map(|(id, _)| object_name(scene, id))
                    .collect();
                known.extend(objects.next().map(|_| "and more".into()));
                let known = if known.is_empty() {
                    "none".into()
                } else {
                    known.join(", ")
                };
                ExplainError::Object {
                    object: self.object.clone(),
                    known,
                }
            })
    }
}

impl Element {
    pub fn mesh(self, scene: &Scene) -> Option<&Mesh> {
        Some(&scene.node(self.node)?.parts.get(self.part as usize)?.mesh)
    }

    /// The triangle that draws this primitive, or the first of the two.
    pub fn triangle(self, scene: &Scene) -> TriangleRef {
        let each = self
            .mesh(scene)
            .map_or(1, |mesh| mesh.topology().triangles() as u32);
        TriangleRef {
            node: self.node,
            part: Some(self.part),
            triangle: self.index * each,
        }
    }

    /// The [`Address`] of this vertex.
    pub fn vertex_name(self, scene: &Scene) -> String {
        self.name(scene, |mesh| mesh.positions().len())
    }

    fn name(self, scene: &Scene, count: fn(&Mesh) -> usize) -> String {
        let parts = scene
            .node(self.node)
            .into_iter()
            .flat_map(|node| &node.parts);
        let before: usize = parts
            .take(self.part as usize)
            .map(|part| count(&part.mesh))
            .sum();
        let (handle, hint) = handle(scene, self.node);
        format!("{handle}:{}{hint}", before + self.index as usize)
    }
}

/// The [`Address`] of a triangle, or of the line or point that it helps to draw.
pub(super) fn triangle_name(
    scene: &Scene,
    TriangleRef {
        node,
        part,
        triangle,
    }: TriangleRef,
) -> String {
    let Some(part) = part else {
        return format!("particle {} of {}", triangle / 2, object_name(scene, node));
    };
    let (whole, half) = (
        Element {
            node,
            part,
            index: triangle,
        },
        Element {
            node,
            part,
            index: triangle / 2,
        },
    );
    match whole.mesh(scene).map(Mesh::topology) {
        Some(Topology::Lines) => {
            format!("half of line {}", half.name(scene, Mesh::primitive_count))
        }
        Some(Topology::Points) => {
            format!("half of point {}", half.name(scene, Mesh::primitive_count))
        }
        _ => whole.name(scene, Mesh::primitive_count),
    }
}

/// What an [`Address`] calls this node, and then whose it is if that is only a number.
pub(super) fn object_name(scene: &Scene, node: NodeId) -> String {
    let (handle, hint) = handle(scene, node);
    handle + &hint
}

/// What an [`Address`] calls this node, in a form that no shell acts on.
pub(super) fn typable(scene: &Scene, node: NodeId) -> String {
    let (handle, _) = handle(scene, node);
    let is_plain = handle
        .chars()
        .all(|letter| letter.is_alphanumeric() || "_.-".contains(letter));
    if is_plain && !handle.starts_with('-') {
        handle
    } else {
        format!("@{}", node.index())
    }
}

/// A name that is short and on one line, with control characters spelt out.
pub(super) fn tame(name: &str) -> String {
    let spelt = |letter: char| {
        if "\"'\\".contains(letter) {
            letter.into()
        } else {
            letter.escape_debug().to_string()
        }
    };
    let rest = name.chars().nth(LONGEST_NAME).map(|_| "...".into());
    name.chars()
        .take(LONGEST_NAME)
        .map(spelt)
        .chain(rest)
        .collect()
}

fn handle(scene: &Scene, node: NodeId) -> (String, String) {
    let (name, number) = (scene.inherited_name(node), node.index().to_string());
    if !name.is_empty()
        && !name.starts_with('@')
        && tame(name) == name
        && named(scene, name) == Some(node)
    {
        return (name.into(), String::new());
    }
    let number = if named(scene, &number).is_some() {
        format!("@{number}")
    } else {
        number
    };
    (
        number,
        if name.is_empty() {
            String::new()
        } else {
            format!(" ({})", tame(name))
        },
    )
}

/// A light or a camera may share its name with a mesh, which is then the one that is meant.
fn named(scene: &Scene, name: &str) -> Option<NodeId> {
    let drawn = scene
        .nodes()
        .find(|(_, node)| node.name == name && !node.parts.is_empty());
    drawn.map(|(id, _)| id).or_else(|| scene.find(name))
}
