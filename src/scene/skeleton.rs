//! From posed joints to the matrices that a skin follows.
//!
//! In: the hierarchy at one moment. Out: a *palette* for each skinned node, which holds `node_from_mesh` as each
//! joint would have it, and the meshes that its [`Deformer`](super::Deformer)s make with that.

use super::{Joint, Node, Scene};
use crate::math::{DVec3, Transform};
use rayon::prelude::*;

impl Scene {
    /// Remakes every morphed or skinned mesh, once the nodes have been posed. Each node has its `weights`.
    pub(super) fn deform(&mut self, weights: &[Vec<f64>]) {
        let deforms = |node: &Node| {
            node.rig
                .as_ref()
                .is_some_and(|rig| !rig.deformers.is_empty())
        };
        if !self.nodes.iter().any(deforms) {
            return;
        }
        let world_from_node = self.world_transforms();
        let mut has_children = vec![false; self.nodes.len()];
        self.parents
            .iter()
            .flatten()
            .for_each(|parent| has_children[parent.index()] = true);
        let nodes = self.nodes.par_iter_mut().zip(&self.parents).enumerate();
        nodes
            .filter(|(_, (node, _))| deforms(node))
            .for_each(|(index, (node, parent))| {
                let palette = if !has_children[index] && carries_only_a_skin(node) {
                    let world_from_parent = parent.map_or(Transform::IDENTITY, |parent| {
                        world_from_node[parent.index()]
                    });
                    let parent_from_mesh =
                        joint_transforms(node, &world_from_parent, &world_from_node);
                    node.transform = anchor(node, &parent_from_mesh).unwrap_or_default();
                    let node_from_parent = node.transform.inverse();
                    parent_from_mesh
                        .into_iter()
                        .map(|parent_from_mesh| node_from_parent * parent_from_mesh)
                        .collect()
                } else {
                    joint_transforms(node, &world_from_node[index], &world_from_node)
                };
                let palette: Vec<_> = palette.iter().map(Transform::as_affine3).collect();
                let deformers = node.rig.as_ref().map_or(&[][..], |rig| &rig.deformers);
                let weights = &weights[index];
                let meshes: Vec<_> = deformers
                    .par_iter()
                    .map(|deformer| deformer.apply(weights, &palette))
                    .collect();
                for (deformer, mesh) in deformers.iter().zip(meshes) {
                    if let Some(part) = node.parts.get_mut(deformer.part) {
                        part.mesh = mesh;
                    }
                }
            });
    }
}

fn carries_only_a_skin(node: &Node) -> bool {
    let Node {
        rig: Some(rig),
        particles: None,
        camera: None,
        light: None,
        parts,
        ..
    } = node
    else {
        return false;
    };
    let skinned = rig
        .deformers
        .iter()
        .filter(|deformer| deformer.influences.is_some());
    !rig.joints.is_empty() && skinned.count() == parts.len()
}

/// `space_from_mesh` as each of the node's joints would have it.
fn joint_transforms(
    node: &Node,
    world_from_space: &Transform,
    world_from_node: &[Transform],
) -> Vec<Transform> {
    let space_from_world = world_from_space.inverse();
    let space_from_mesh = |joint: &Joint| {
        let world_from_joint = world_from_node
            .get(joint.node.index())
            .unwrap_or(world_from_space);
        space_from_world * *world_from_joint * joint.joint_from_mesh
    };
    node.rig
        .iter()
        .flat_map(|rig| rig.joints.iter())
        .map(space_from_mesh)
        .collect()
}

/// A `parent_from_node` that lies near the skinned mesh, and mirrors if the joints do, so that fronts stay fronts.
fn anchor(node: &Node, parent_from_mesh: &[Transform]) -> Option<Transform> {
    let deformer = node.rig.as_ref()?.deformers.first()?;
    let joint = parent_from_mesh.get(deformer.influences.as_ref()?.first_joint())?;
    let place =
        Transform::from_translation(joint.transform_point3(deformer.rest.bounds().centre()));
    let mirror = if joint.matrix3.determinant() < 0.0 {
        -1.0
    } else {
        1.0
    };
    place
        .is_finite()
        .then(|| place * Transform::from_scale(DVec3::new(mirror, 1.0, 1.0)))
}
