//! Validates and measures the node hierarchy before any node is built.

use super::document::{Document, Index, Material, Node, Primitive};
use super::entries::optional_entry;
use super::file::Gltf;
use crate::import::{ImportError, Limit};
use std::collections::BTreeSet;

pub(super) struct Hierarchy {
    /// The index of the scene that is drawn, if the file has one.
    pub scene: Option<usize>,
    /// The root nodes of that scene, in its order.
    pub roots: Vec<usize>,
    /// For each node, its first parent.
    pub parents: Vec<Option<usize>>,
    /// For each node, whether it is in the scene and is not hidden.
    visible: Vec<bool>,
}

/// The meshes and materials that the scene draws, by index.
pub(super) struct Used {
    pub meshes: BTreeSet<usize>,
    /// `None` is the default material. An index may be out of range.
    pub materials: BTreeSet<Option<usize>>,
}

impl Used {
    /// Each used primitive, with the index of its mesh.
    pub fn primitives<'a>(
        &self,
        document: &'a Document,
    ) -> impl Iterator<Item = (usize, &'a Primitive)> {
        self.meshes.iter().flat_map(|&mesh| {
            let primitives = document.meshes[mesh].primitives.iter();
            primitives.map(move |primitive| (mesh, primitive))
        })
    }

    /// Each used material that the file defines, with its index.
    pub fn materials<'a>(
        &self,
        document: &'a Document,
    ) -> impl Iterator<Item = (usize, &'a Material)> {
        let indices = self.materials.iter().flatten();
        indices.filter_map(|&index| Some((index, document.materials.get(index)?)))
    }
}

impl Hierarchy {
    pub fn new(gltf: &Gltf) -> Result<Self, ImportError> {
        let Gltf {
            context, document, ..
        } = gltf;
        let nodes = &document.nodes;
        let mut parents = vec![None; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            let place = format_args!("nodes[{index}]");
            for child in &node.children {
                if optional_entry(context, nodes, "node", child.0, place).is_some() {
                    parents[child.0].get_or_insert(index);
                }
            }
        }
        let subtrees = measure_subtrees(gltf)?;

        let scenes = &document.scenes;
        let scene = match document.scene.map(|scene| scene.0) {
            Some(index) if optional_entry(context, scenes, "scene", index, "scene").is_some() => {
                Some(index)
            }
            _ if scenes.is_empty() => None,
            _ => Some(0),
        };
        let mut roots: Vec<usize> = match scene {
            Some(scene) => scenes[scene].nodes.iter().map(|root| root.0).collect(),
            None => (0..nodes.len())
                .filter(|&node| parents[node].is_none())
                .collect(),
        };
        roots.retain(|&root| optional_entry(context, nodes, "node", root, "scenes").is_some());

        let root_children = roots.iter().flat_map(|&root| children(document, root));
        let mut in_scene = reachable(document, root_children, |_| true);
        roots.retain(|&root| {
            let is_repeated = std::mem::replace(&mut in_scene[root], true);
            if is_repeated {
                context.warn(
                    "scenes",
                    "a root is listed twice, or is also a child; it is drawn once",
                );
            }
            !is_repeated
        });
        let sizes = roots.iter().map(|&root| subtrees[root].size);
        context.spend(Limit::Instances, sizes.fold(0, u64::saturating_add))?;

        for index in (0..nodes.len()).filter(|&index| in_scene[index]) {
            check_transform(gltf, index, &subtrees[index])?;
        }
        let visible = reachable(document, roots.iter().copied(), Node::is_visible);
        Ok(Self {
            scene,
            roots,
            parents,
            visible,
        })
    }

    /// Each visible node, with its index.
    pub fn visible_nodes<'a>(
        &self,
        document: &'a Document,
    ) -> impl Iterator<Item = (usize, &'a Node)> {
        let nodes = document.nodes.iter().enumerate();
        nodes.filter(|&(index, _)| self.visible[index])
    }

    /// What the visible nodes draw. A file with meshes but no nodes draws all its meshes.
    pub fn used(&self, document: &Document) -> Used {
        let all_meshes = 0..document.meshes.len();
        let meshes = if document.nodes.is_empty() {
            all_meshes.collect()
        } else {
            let nodes = self.visible_nodes(document);
            let meshes = nodes.filter_map(|(_, node)| Some(node.mesh?.0));
            meshes.filter(|mesh| all_meshes.contains(mesh)).collect()
        };
        let mut used = Used {
            meshes,
            materials: BTreeSet::new(),
        };
        used.materials = used
            .primitives(document)
            .map(|(_, primitive)| primitive.material.and_then(Index::get))
            .collect();
        used
    }
}

/// The children of a node, without indices that are out of range.
pub(super) fn children<'a>(
    document: &'a Document,
    node: usize,
) -> impl DoubleEndedIterator<Item = usize> + 'a {
    let indices = document.nodes[node].children.iter().map(|child| child.0);
    indices.filter(|&child| child < document.nodes.len())
}

/// Marks `starts` and their descendants. A node that fails `include` is not marked and not entered.
fn reachable(
    document: &Document,
    starts: impl Iterator<Item = usize>,
    include: fn(&Node) -> bool,
) -> Vec<bool> {
    let mut marked = vec![false; document.nodes.len()];
    let mut stack = Vec::new();
    for start in starts {
        stack.push(start);
        while let Some(node) = stack.pop() {
            if !marked[node] && include(&document.nodes[node]) {
                marked[node] = true;
                stack.extend(children(document, node));
            }
        }
    }
    marked
}

/// An invalid transform is a warning on a camera or a light, and an error if it would misplace a mesh.
fn check_transform(gltf: &Gltf, index: usize, subtree: &Subtree) -> Result<(), ImportError> {
    let node = &gltf.document.nodes[index];
    let Some(cause) = &node.invalid_transform else {
        return Ok(());
    };
    let place = format_args!("nodes[{index}]");
    let has_camera_or_light = node.camera.is_some() || node.extensions.punctual.light.is_some();
    if subtree.affects_meshes && (node.mesh.is_some() || !has_camera_or_light) {
        return Err(gltf.context.invalid(place, cause));
    }
    let message = format_args!("{cause}; the node and its children are left out");
    gltf.context.warn(place, message);
    Ok(())
}

/// Totals over a node and its descendants.
#[derive(Clone, Default)]
struct Subtree {
    /// The number of nodes and mesh instances. It is 0 until the subtree has been measured.
    size: u64,
    height: u64,
    /// Whether it has a mesh or a joint.
    affects_meshes: bool,
}

/// Measures the subtree of each node by a depth-first traversal. Refuses cycles and excessive nesting.
fn measure_subtrees(gltf: &Gltf) -> Result<Vec<Subtree>, ImportError> {
    enum Step {
        Enter(usize),
        Leave(usize),
    }
    let Gltf {
        context, document, ..
    } = gltf;
    let count = document.nodes.len();
    let joints = document.skins.iter().flat_map(|skin| &skin.joints);
    let joints: BTreeSet<usize> = joints.map(|joint| joint.0).collect();
    let mut subtrees = vec![Subtree::default(); count];
    let mut entered = vec![false; count];
    let mut stack: Vec<Step> = (0..count).rev().map(Step::Enter).collect();
    while let Some(step) = stack.pop() {
        match step {
            Step::Enter(node) if !entered[node] => {
                entered[node] = true;
                stack.push(Step::Leave(node));
                stack.extend(children(document, node).map(Step::Enter));
            }
            Step::Enter(node) if subtrees[node].size == 0 => {
                let name = match document.nodes[node].name.0.as_str() {
                    "" => String::new(),
                    name => format!(" \"{name}\""),
                };
                return Err(context.invalid(
                    format_args!("nodes[{node}]"),
                    format_args!("the node{name} contains itself"),
                ));
            }
            Step::Enter(_) => {}
            Step::Leave(node) => {
                let mut subtree = Subtree {
                    size: own_size(document, &document.nodes[node]),
                    height: 1,
                    affects_meshes: document.nodes[node].mesh.is_some() || joints.contains(&node),
                };
                for child in children(document, node).map(|child| &subtrees[child]) {
                    subtree.size = subtree.size.saturating_add(child.size);
                    subtree.height = subtree.height.max(child.height + 1);
                    subtree.affects_meshes |= child.affects_meshes;
                }
                context.check(Limit::Nesting, subtree.height)?;
                subtrees[node] = subtree;
            }
        }
    }
    Ok(subtrees)
}

/// Counts a node and its primitives, once for itself and once for each of its GPU instances.
fn own_size(document: &Document, node: &Node) -> u64 {
    let mesh = node.mesh.and_then(|mesh| document.meshes.get(mesh.0));
    let primitives = mesh.map_or(0, |mesh| mesh.primitives.len() as u64);
    let attributes = node.extensions.instancing.attributes.values();
    let accessors = attributes.filter_map(|index| document.accessors.get(index.0));
    let instances = accessors.map(|accessor| accessor.count.0 as u64).max();
    let copies = instances.unwrap_or(0).saturating_add(1);
    copies.saturating_mul(1 + primitives)
}
