//! `OBJECT:INDEX`: the notation for a vertex or a triangle, in questions and in answers.

use super::ExplainError;
use crate::pipeline::trace::TriangleRef;
use crate::scene::{Mesh, NodeId, Scene, Topology};
use std::str::FromStr;

/// Longer names are truncated to this many characters.
const MAX_NAME_LENGTH: usize = 40;
/// The maximum number of objects that the error for an unknown object lists.
const MAX_LISTED: usize = 12;

/// One of an object's vertices or triangles. It parses from `OBJECT:INDEX`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// A node's name, or its number from 0. A name takes precedence over a number, unless the number follows `@`.
    pub object: String,
    /// Counted from 0 through the node's parts, and then through those of its descendants.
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
        // A parent always comes before its children, so one pass finds the subtree.
        let mut in_subtree = vec![false; scene.nodes().len()];
        let mut before = 0;
        for (id, node) in scene.nodes() {
            in_subtree[id.index()] = id == root
                || scene
                    .parent(id)
                    .is_some_and(|parent| in_subtree[parent.index()]);
            if !in_subtree[id.index()] {
                continue;
            }
            for (contents, part) in node.parts.iter().zip(0..) {
                let index = self.index - before;
                if index < count(&contents.mesh) {
                    return Ok(Element {
                        node: id,
                        part,
                        index: index as u32,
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
        let number = self.object.trim_start_matches('@').trim().parse().ok();
        let by_number = number
            .and_then(|number| scene.nodes().nth(number))
            .map(|(id, _)| id);
        let by_name = find_by_name(scene, &self.object);
        let found = if self.object.starts_with('@') {
            by_number.or(by_name)
        } else {
            by_name.or(by_number)
        };
        found.ok_or_else(|| ExplainError::Object {
            object: self.object.clone(),
            known: object_list(scene),
        })
    }
}

/// The names of the scene's first objects, for an error message.
fn object_list(scene: &Scene) -> String {
    let mut objects = scene.nodes().filter(|(_, node)| !node.parts.is_empty());
    let mut names: Vec<_> = objects
        .by_ref()
        .take(MAX_LISTED)
        .map(|(id, _)| object_name(scene, id))
        .collect();
    if objects.next().is_some() {
        names.push("and more".into());
    }
    if names.is_empty() {
        "none".into()
    } else {
        names.join(", ")
    }
}

impl Element {
    pub fn mesh(self, scene: &Scene) -> Option<&Mesh> {
        Some(&scene.node(self.node)?.parts.get(self.part as usize)?.mesh)
    }

    /// The triangle that draws this primitive, or the first of the two that draw a line or a point.
    pub fn triangle(self, scene: &Scene) -> TriangleRef {
        let per_primitive = self
            .mesh(scene)
            .map_or(1, |mesh| mesh.topology().triangles() as u32);
        TriangleRef {
            node: self.node,
            part: Some(self.part),
            triangle: self.index * per_primitive,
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
        let (identifier, hint) = identifier(scene, self.node);
        format!("{identifier}:{}{hint}", before + self.index as usize)
    }
}

/// The [`Address`] of a triangle, or of the line or point that it is half of.
pub(super) fn triangle_name(scene: &Scene, reference: TriangleRef) -> String {
    let TriangleRef {
        node,
        part,
        triangle,
    } = reference;
    let Some(part) = part else {
        return format!("particle {} of {}", triangle / 2, object_name(scene, node));
    };
    let primitive = |index| Element { node, part, index };
    let name = |index| primitive(index).name(scene, Mesh::primitive_count);
    match primitive(0).mesh(scene).map(Mesh::topology) {
        Some(Topology::Lines) => format!("half of line {}", name(triangle / 2)),
        Some(Topology::Points) => format!("half of point {}", name(triangle / 2)),
        _ => name(triangle),
    }
}

/// The node's identifier in an [`Address`]. If that is a number, the node's name follows in brackets.
pub(super) fn object_name(scene: &Scene, node: NodeId) -> String {
    let (identifier, hint) = identifier(scene, node);
    identifier + &hint
}

/// The node's identifier in an [`Address`], in a form that can be pasted into a shell without quotes.
pub(super) fn shell_safe_name(scene: &Scene, node: NodeId) -> String {
    let (identifier, _) = identifier(scene, node);
    let is_plain = identifier
        .chars()
        .all(|character| character.is_alphanumeric() || "_.-".contains(character));
    if is_plain && !identifier.starts_with('-') {
        identifier
    } else {
        format!("@{}", node.index())
    }
}

/// Truncates a name, and escapes its control characters so that it stays on one line.
fn sanitized(name: &str) -> String {
    let mut text = String::new();
    for (index, character) in name.chars().enumerate() {
        if index == MAX_NAME_LENGTH {
            return text + "...";
        }
        if "\"'\\".contains(character) {
            text.push(character);
        } else {
            text.extend(character.escape_debug());
        }
    }
    text
}

/// The node's name if that finds this node, and otherwise its number. The second string is a hint to put after a number.
fn identifier(scene: &Scene, node: NodeId) -> (String, String) {
    let name = scene.inherited_name(node);
    let is_typable = !name.is_empty() && !name.starts_with('@') && sanitized(name) == name;
    if is_typable && find_by_name(scene, name) == Some(node) {
        return (name.into(), String::new());
    }
    let mut number = node.index().to_string();
    if find_by_name(scene, &number).is_some() {
        number.insert(0, '@');
    }
    let hint = if name.is_empty() {
        String::new()
    } else {
        format!(" ({})", sanitized(name))
    };
    (number, hint)
}

/// If a mesh has the same name as a light or a camera, this finds the mesh.
fn find_by_name(scene: &Scene, name: &str) -> Option<NodeId> {
    let with_mesh = scene
        .nodes()
        .find(|(_, node)| node.name == name && !node.parts.is_empty());
    with_mesh.map(|(id, _)| id).or_else(|| scene.find(name))
}
