//! Computes the skinning matrices of each skinned node, and deforms its meshes.
//!
//! In: the posed node hierarchy. Out: for each skinned node a *matrix palette*, which has one
//! `node_from_mesh` matrix per joint, and the meshes that its [`Deformer`](super::Deformer)s make with it.

use super::{Joint, MorphOrder, Node, NodeId, Rig, Scene};
use crate::math::{DVec3, Transform};
use rayon::prelude::*;

impl Scene {
    /// Rebuilds every morphed or skinned mesh after the nodes are posed. `weights` has each node's morph weights.
    pub(super) fn deform(&mut self, weights: &[Vec<f64>]) {
        let is_deformed = |node: &Node| {
            node.rig
                .as_ref()
                .is_some_and(|rig| !rig.deformers.is_empty())
        };
        if !self.nodes.iter().any(is_deformed) {
            return;
        }
        let world_from_node = self.world_transforms();
        // A skin that was assigned through `node_mut` is first seen here.
        for (index, node) in (0..).zip(&self.nodes) {
            if node.refers_to_nodes() && self.hierarchy.contains(NodeId(index)) {
                self.referrers.insert(NodeId(index));
            }
        }
        let parents = self.hierarchy.parents();
        let mut has_children = vec![false; self.nodes.len()];
        for parent in parents.iter().flatten() {
            has_children[parent.index()] = true;
        }
        let deform_node = |(index, node): (usize, &mut Node)| {
            let can_move = !has_children[index] && has_only_a_skin(node);
            let Some(rig) = &node.rig else {
                return;
            };
            // The joints are measured in this space, and the result is placed in the parent's space.
            let mut ancestors = std::iter::successors(parents[index], |id| parents[id.index()]);
            let reference: Option<NodeId> = ancestors.nth(rig.placing_ancestors);
            let world_from_reference =
                reference.map_or(Transform::IDENTITY, |id| world_from_node[id.index()]);

            let mut palette;
            if can_move {
                palette = joint_matrices(rig, &world_from_reference, &world_from_node);
                node.transform = transform_near_mesh(rig, &palette).unwrap_or_default();
                let node_from_parent = node.transform.inverse();
                for matrix in &mut palette {
                    *matrix = node_from_parent * *matrix;
                }
            } else {
                let world_from_space = world_from_reference * node.transform;
                palette = joint_matrices(rig, &world_from_space, &world_from_node);
            }
            let palette: Vec<_> = palette.iter().map(Transform::as_affine3).collect();
            let meshes: Vec<_> = rig
                .deformers
                .par_iter()
                .map(|deformer| deformer.apply(&weights[index], &palette, rig.morph_order))
                .collect();
            for (deformer, mesh) in rig.deformers.iter().zip(meshes) {
                if let Some(part) = node.parts.get_mut(deformer.part) {
                    part.mesh = mesh;
                }
            }
        };
        let nodes = self.nodes.par_iter_mut().enumerate();
        nodes
            .filter(|(_, node)| is_deformed(node))
            .for_each(deform_node);
    }
}

/// Whether nothing attached to the node depends on its transform.
fn has_only_a_skin(node: &Node) -> bool {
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
    !rig.joints.is_empty()
        && rig.morph_order == MorphOrder::BeforeSkinning
        && skinned.count() == parts.len()
}

/// For each joint, `space_from_mesh = space_from_world * world_from_joint * joint_from_mesh`.
fn joint_matrices(
    rig: &Rig,
    world_from_space: &Transform,
    world_from_node: &[Transform],
) -> Vec<Transform> {
    let space_from_world = world_from_space.inverse();
    let space_from_mesh = |joint: &Joint| {
        let world_from_joint = world_from_node.get(joint.node.index());
        space_from_world * *world_from_joint.unwrap_or(world_from_space) * joint.joint_from_mesh
    };
    rig.joints.iter().map(space_from_mesh).collect()
}

/// A `parent_from_node` whose origin is near the skinned mesh, so that `f32` positions stay precise.
/// It is mirrored if the joints are, so that front faces remain front faces.
fn transform_near_mesh(rig: &Rig, parent_from_mesh: &[Transform]) -> Option<Transform> {
    let deformer = rig.deformers.first()?;
    let joint = parent_from_mesh.get(deformer.influences.as_ref()?.first_joint())?;
    let centre = joint.transform_point3(deformer.rest.bounds().centre());
    let x_scale = if joint.matrix3.determinant() < 0.0 {
        -1.0
    } else {
        1.0
    };
    let mirror = Transform::from_scale(DVec3::new(x_scale, 1.0, 1.0));
    centre
        .is_finite()
        .then(|| Transform::from_translation(centre) * mirror)
}
