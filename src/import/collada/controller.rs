//! `<controller>`: combines a skin and a morph into the rig of each node that instances them.

use super::asset::Exporter;
use super::document::Element;
use super::geometry::Geometry;
use super::morph::morph_target;
use super::rigging::{Rigging, morph_source};
use super::skeletons::Skeletons;
use super::skin::Skin;
use super::source::numbers_of;
use crate::import::Limit;
use crate::import::messages::Result;
use crate::math::{DVec3, Transform, Vec3};
use crate::scene::{Deformer, Joint, MorphOrder, MorphTarget, Node, NodeId, Rig, Scene};
use std::sync::Arc;

/// A [`Rigging`] that has been read. Its joints are not yet resolved to nodes.
pub(super) struct Controller {
    deformers: Vec<Deformer>,
    weights: Vec<f64>,
    morph_order: MorphOrder,
    skin: Option<Skin>,
    /// The point that the meshes' positions are relative to.
    origin: DVec3,
}

impl Controller {
    pub fn read(
        rigging: &Rigging,
        geometry: &Geometry,
        targets: &[Option<&Geometry>],
    ) -> Result<Self> {
        let position_count = geometry.positions.len();
        let skin = rigging.skin.map(|skin| Skin::read(skin, position_count));
        let skin = skin.transpose()?;
        let morph = rigging.morph;
        let mut weights = numbers_of(morph.and_then(|morph| morph_source(morph, "MORPH_WEIGHT")))?;
        weights.resize(targets.len(), 0.0);
        let is_relative = morph.and_then(|morph| morph.attribute("method")) == Some("RELATIVE");
        let matches_base = |target: &&Geometry| target.positions.len() == position_count;
        if let Some(morph) = morph
            && !targets.iter().flatten().all(matches_base)
        {
            morph.warn("a morph target and its base differ in their number of positions; the target is left out");
        }

        let context = rigging.geometry.context();
        let mut deformers = Vec::new();
        for (part, primitive) in geometry.primitives.iter().enumerate() {
            // A vertex is typically shared by six faces. Reading a target takes time for each of them.
            let vertex_count = primitive
                .sources
                .len()
                .max(primitive.stored_normals.len() / 6);
            let target_size = size_of::<MorphTarget>() + vertex_count * 2 * size_of::<Vec3>();
            context.spend(
                Limit::UnpackedSize,
                targets.len().saturating_mul(target_size),
            )?;
            let mut influences = None;
            if let Some(skin) = &skin {
                let pairs = primitive
                    .sources
                    .iter()
                    .map(|&it| skin.weights_of(it).len() + 1);
                context.spend(
                    Limit::UnpackedSize,
                    pairs.sum::<usize>() * size_of::<(u32, f32)>(),
                )?;
                influences = Some(Arc::new(skin.influences(primitive)));
            }
            let offsets = |target: &Option<&Geometry>| match target.filter(matches_base) {
                Some(target) => morph_target(geometry, part, target, is_relative),
                None => MorphTarget::default(),
            };
            deformers.push(Deformer {
                part,
                rest: primitive.mesh.clone(),
                targets: Arc::new(targets.iter().map(offsets).collect()),
                influences,
            });
        }
        let morph_order = match (rigging.is_skinned_first, is_relative) {
            (false, _) => MorphOrder::BeforeSkinning,
            (true, true) => MorphOrder::AfterSkinning,
            (true, false) => MorphOrder::BlendedWithSkin,
        };
        Ok(Self {
            deformers,
            weights,
            morph_order,
            skin,
            origin: geometry.origin,
        })
    }

    /// The rig for one copy of an `<instance_controller>`. `node` has the meshes, and is a child of the
    /// node that contains `instance`.
    pub fn rig(
        &self,
        instance: Element,
        node: NodeId,
        scene: &mut Scene,
        skeletons: &Skeletons,
    ) -> Result<Rig> {
        // Each copy has its own deformed meshes.
        let context = instance.context();
        for deformer in &self.deformers {
            context.spend(Limit::Triangles, deformer.rest.primitive_count())?;
            context.spend(Limit::UnpackedSize, deformer.posed_size())?;
            context.spend(Limit::DrawnTriangles, deformer.operation_count())?;
        }
        let joint_count = self.skin.as_ref().map_or(0, |skin| skin.joints.len());
        context.spend(Limit::Instances, joint_count + self.weights.len() / 16)?;
        instance.charge_for_reading()?;

        let mut rig = Rig {
            weights: self.weights.clone(),
            deformers: self.deformers.clone(),
            morph_order: self.morph_order,
            ..Rig::default()
        };
        let Some(skin) = &self.skin else {
            return Ok(rig);
        };
        let joint_nodes = find_joints(skin, instance, node, scene, skeletons);

        // The instancing node places the skinned mesh. The ancestors that it shares with the joints have
        // already moved the joints, so they must not be applied again.
        let instancing_node = scene.parent(node).unwrap_or(node);
        let mut reference = Some(instancing_node);
        if !is_transform_baked(skin, instance, instancing_node, scene) {
            let found: Vec<NodeId> = joint_nodes.iter().flatten().copied().collect();
            (reference, rig.placing_ancestors) =
                skeletons.common_ancestor(instancing_node, &found, scene);
        }

        // A vertex without a joint stays in the bind shape, so it is bound to the node that the joints are
        // measured from. If that is the world, an empty root node represents it.
        let unbound_index = skin.joints.len() as u32;
        let mut influences = self
            .deformers
            .iter()
            .flat_map(|deformer| &deformer.influences);
        let needs_unbound = joint_nodes.contains(&None)
            || influences.any(|influences| influences.max_joint() == Some(unbound_index));
        let bind_shape = skin.bind_shape * Transform::from_translation(self.origin);
        let unbound = needs_unbound.then(|| Joint {
            node: reference.unwrap_or_else(|| scene.add(Node::default())),
            joint_from_mesh: bind_shape,
        });
        let mut joints = Vec::new();
        for (joint_node, (_, inverse_bind)) in joint_nodes.into_iter().zip(&skin.joints) {
            let joint = joint_node.map(|node| Joint {
                node,
                joint_from_mesh: *inverse_bind * bind_shape,
            });
            joints.extend(joint.or(unbound));
        }
        joints.extend(unbound);
        rig.joints = joints.into();
        Ok(rig)
    }
}

/// The node of each joint, or `None`, with a warning, if there is no such node.
fn find_joints(
    skin: &Skin,
    instance: Element,
    near: NodeId,
    scene: &Scene,
    skeletons: &Skeletons,
) -> Vec<Option<NodeId>> {
    let roots = skeletons.roots(instance, near, scene);
    let mut nodes = Vec::new();
    for (name, _) in &skin.joints {
        let mut node = None;
        if skin.names_are_ids {
            node = skeletons.joint_by_id(name, near, scene);
        }
        node = node.or_else(|| skeletons.joint(name, &roots, near, scene));
        if node.is_none() {
            instance.warn(format_args!(
                "there is no joint \"{name}\"; its vertices stay in the bind pose"
            ));
        }
        nodes.push(node);
    }
    nodes
}

/// Whether the skin's matrices already include the transform of the instancing node, which must then
/// be ignored. Some exporters always write them so. Others repeat it as the bind shape matrix.
fn is_transform_baked(skin: &Skin, instance: Element, node: NodeId, scene: &Scene) -> bool {
    let exporter = Exporter::of(instance);
    if ["fbx collada", "assimp", "blender"]
        .iter()
        .any(|name| exporter.is(name))
    {
        return true;
    }
    let is_bind_shape = |node: &Node| node.transform.abs_diff_eq(skin.bind_shape, 1e-4);
    skin.bind_shape != Transform::IDENTITY && scene.node(node).is_some_and(is_bind_shape)
}
