//! The shape of the node tree, checked and measured before anything is built.

use super::document::Document;
use super::entries::optional_entry;
use super::file::Gltf;
use crate::import::{ImportError, Limit};

pub(super) struct Hierarchy {
    /// Those of the default scene, in its order.
    pub roots: Vec<usize>,
    /// For each node, its first parent.
    pub parents: Vec<Option<usize>>,
    /// For each node, whether the default scene reaches it.
    shown: Vec<bool>,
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
            for child in node
                .children
                .iter()
                .filter(|it| optional_entry(context, nodes, "node", it.0, place).is_some())
            {
                parents[child.0].get_or_insert(index);
            }
        }
        let sizes = subtree_sizes(gltf)?;

        let chosen = document
            .scene
            .and_then(|it| optional_entry(context, &document.scenes, "scene", it.0, "scene"));
        let mut roots: Vec<usize> = match chosen.or(document.scenes.first()) {
            Some(scene) => scene.nodes.iter().map(|root| root.0).collect(),
            None => (0..nodes.len())
                .filter(|&node| parents[node].is_none())
                .collect(),
        };
        roots.retain(|&root| optional_entry(context, nodes, "node", root, "scenes").is_some());

        let mut shown = vec![false; nodes.len()];
        let mut pending: Vec<usize> = roots.clone();
        let mut expanded = vec![false; nodes.len()];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut expanded[node], true) {
                children(document, node).for_each(|child| shown[child] = true);
                pending.extend(children(document, node));
            }
        }
        roots.retain(|&root| {
            let repeated = std::mem::replace(&mut shown[root], true);
            if repeated {
                context.warn(
                    "scenes",
                    "a root is listed twice, or is also a child; it is drawn once",
                );
            }
            !repeated
        });
        context.spend(
            Limit::Instances,
            roots
                .iter()
                .map(|&root| sizes[root])
                .fold(0, u64::saturating_add),
        )?;
        Ok(Self {
            roots,
            parents,
            shown,
        })
    }

    /// For each of the file's meshes, whether it is drawn. A file of meshes and no nodes shows them all.
    pub fn used_meshes(&self, document: &Document) -> Vec<bool> {
        let mut used = vec![document.nodes.is_empty(); document.meshes.len()];
        let shown = document
            .nodes
            .iter()
            .zip(&self.shown)
            .filter(|&(_, &shown)| shown);
        for mesh in shown
            .filter_map(|(node, _)| node.mesh)
            .filter(|mesh| mesh.0 < document.meshes.len())
        {
            used[mesh.0] = true;
        }
        used
    }
}

/// Those of a node's children that exist.
pub(super) fn children<'a>(
    document: &'a Document,
    node: usize,
) -> impl DoubleEndedIterator<Item = usize> + 'a {
    document.nodes[node]
        .children
        .iter()
        .map(|child| child.0)
        .filter(|&child| child < document.nodes.len())
}

/// How many nodes and placed meshes each node stands for. Refuses cycles, and nesting past the limit.
fn subtree_sizes(gltf: &Gltf) -> Result<Vec<u64>, ImportError> {
    let Gltf {
        context, document, ..
    } = gltf;
    let count = document.nodes.len();
    let (mut sizes, mut heights, mut entered) =
        (vec![0u64; count], vec![0u64; count], vec![false; count]);
    // Each node comes up twice: to list its children, and to add them up.
    let mut pending: Vec<(usize, bool)> = (0..count).rev().map(|node| (node, false)).collect();
    while let Some((node, children_done)) = pending.pop() {
        if children_done {
            let below = children(document, node).map(|child| sizes[child]);
            sizes[node] = below.fold(own_size(document, node), u64::saturating_add);
            heights[node] = 1 + children(document, node)
                .map(|child| heights[child])
                .max()
                .unwrap_or(0);
            context.check(Limit::Nesting, heights[node])?;
        } else if !std::mem::replace(&mut entered[node], true) {
            pending.push((node, true));
            pending.extend(children(document, node).map(|child| (child, false)));
        } else if sizes[node] == 0 {
            let name = &document.nodes[node].name.0;
            let name = if name.is_empty() {
                String::new()
            } else {
                format!(" \"{name}\"")
            };
            return Err(context.invalid(
                format_args!("nodes[{node}]"),
                format_args!("the node{name} holds itself"),
            ));
        }
    }
    Ok(sizes)
}

fn own_size(document: &Document, node: usize) -> u64 {
    let node = &document.nodes[node];
    let parts = node
        .mesh
        .and_then(|mesh| document.meshes.get(mesh.0))
        .map_or(0, |mesh| mesh.primitives.len());
    let copies = node
        .extensions
        .instancing
        .attributes
        .values()
        .filter_map(|it| document.accessors.get(it.0));
    let copies = copies
        .map(|accessor| accessor.count.0 as u64)
        .max()
        .unwrap_or(0);
    copies.saturating_add(1).saturating_mul(1 + parts as u64)
}
