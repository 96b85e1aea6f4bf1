//! Resolves the names of a skin's joints to nodes of the scene.

use super::document::Element;
use super::plan::Plan;
use crate::scene::{NodeId, Scene};
use hashbrown::HashMap;
use std::ops::Range;

/// The nodes that have each value of one attribute, in scene order.
type Index<'a> = HashMap<&'a str, Vec<NodeId>>;

/// Finds joints in a scene in which a skeleton may be instanced many times.
///
/// Nodes were added depth first, so each subtree is a contiguous range of indices.
pub(super) struct Skeletons<'a> {
    /// One for each of the `KEYS`.
    by_key: [Index<'a>; 3],
    /// For each node, the end of its subtree's range.
    ends: Vec<usize>,
}

impl<'a> Skeletons<'a> {
    const KEYS: [&'static str; 3] = ["sid", "id", "name"];
    const SID: usize = 0;
    const ID: usize = 1;

    pub fn new(plan: &Plan<'a>, scene: &Scene, of_template: &[Vec<NodeId>]) -> Self {
        let by_key = Self::KEYS.map(|key| {
            let mut index = Index::new();
            for (template, nodes) in plan.templates.iter().zip(of_template) {
                if let Some(value) = template.element.and_then(|element| element.attribute(key)) {
                    index.entry(value).or_default().extend(nodes);
                }
            }
            index.values_mut().for_each(|nodes| nodes.sort());
            index
        });
        let mut ends: Vec<usize> = (1..=scene.nodes().len()).collect();
        for (node, parent) in scene
            .nodes()
            .rev()
            .filter_map(|(node, _)| Some((node, scene.parent(node)?)))
        {
            ends[parent.index()] = ends[parent.index()].max(ends[node.index()]);
        }
        Self { by_key, ends }
    }

    /// The nodes that an instance's `<skeleton>` elements refer to.
    pub fn roots(&self, instance: Element, near: NodeId, scene: &Scene) -> Vec<NodeId> {
        let root = |skeleton: Element| {
            let id = skeleton
                .lookup(&skeleton.text(), &["node"])?
                .attribute("id")?;
            self.joint_by_id(id, near, scene)
        };
        // Some exporters list every joint. Joints beyond this limit are still found by `nearest`.
        instance
            .children_named("skeleton")
            .take(64)
            .filter_map(root)
            .collect()
    }

    /// The node with this id, for a name from an `<IDREF_array>`.
    pub fn joint_by_id(&self, id: &str, near: NodeId, scene: &Scene) -> Option<NodeId> {
        self.nearest(self.by_key[Self::ID].get(id)?, near, scene)
    }

    /// The deepest ancestor of `node`, or `node` itself, that has all `joints` in its subtree, and how many
    /// levels above `node` it is. `None` stands for the world, one level above the root.
    pub fn common_ancestor(
        &self,
        node: NodeId,
        joints: &[NodeId],
        scene: &Scene,
    ) -> (Option<NodeId>, usize) {
        let extremes = [joints.iter().min(), joints.iter().max()];
        let has_all_joints = |ancestor: NodeId| {
            let subtree = self.subtree(ancestor);
            extremes
                .iter()
                .flatten()
                .all(|joint| subtree.contains(&joint.index()))
        };
        let mut ancestor = Some(node);
        let mut levels = 0;
        while let Some(id) = ancestor.filter(|&id| !has_all_joints(id)) {
            ancestor = scene.parent(id);
            levels += 1;
        }
        (ancestor, levels)
    }

    /// Finds a joint. The specification requires a sid under one of the `roots`, but files also use ids,
    /// names and wrong roots.
    pub fn joint(
        &self,
        name: &str,
        roots: &[NodeId],
        near: NodeId,
        scene: &Scene,
    ) -> Option<NodeId> {
        let find = |indexes: &[Index], key: &str| {
            let mut candidates = indexes.iter().filter_map(|index| index.get(key));
            let under_roots = |nodes: &Vec<NodeId>| {
                roots
                    .iter()
                    .find_map(|&root| first_in(nodes, self.subtree(root)))
            };
            let rooted = candidates.clone().find_map(under_roots);
            rooted.or_else(|| candidates.find_map(|nodes| self.nearest(nodes, near, scene)))
        };
        let by_any_key = |key: &str| find(&self.by_key, key);
        // In version 1.5 it may be a path: an id or a dot, then sids, each a descendant of the previous one.
        let by_path = || {
            let (id, sids) = name.split_once('/')?;
            let mut sids = sids.split('/');
            let start = find(&self.by_key[Self::ID..=Self::ID], id).or_else(|| by_any_key(id));
            let start = start.or_else(|| by_any_key(sids.next()?))?;
            sids.try_fold(start, |node, sid| {
                first_in(
                    self.by_key[Self::SID].get(sid)?,
                    node.index() + 1..self.subtree(node).end,
                )
            })
        };
        by_any_key(name)
            .or_else(by_path)
            .or_else(|| by_any_key(name.rsplit_once('/')?.1))
    }

    /// Of `nodes`, the one that shares the deepest ancestor with `near`.
    fn nearest(&self, nodes: &[NodeId], near: NodeId, scene: &Scene) -> Option<NodeId> {
        let mut ancestors = std::iter::successors(Some(near), |&node| scene.parent(node))
            .filter(|_| nodes.len() > 1);
        ancestors
            .find_map(|ancestor| first_in(nodes, self.subtree(ancestor)))
            .or(nodes.first().copied())
    }

    fn subtree(&self, node: NodeId) -> Range<usize> {
        node.index()..self.ends[node.index()]
    }
}

fn first_in(nodes: &[NodeId], subtree: Range<usize>) -> Option<NodeId> {
    nodes
        .get(nodes.partition_point(|node| node.index() < subtree.start))
        .copied()
        .filter(|node| node.index() < subtree.end)
}
