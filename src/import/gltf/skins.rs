//! Skins: the joints and inverse bind matrices of each skinned node.

use super::document::{self, Unsigned};
use super::entries::{entry, optional_entry};
use super::file::Gltf;
use super::hierarchy::Hierarchy;
use super::nodes::{Placed, from_column_major, transform};
use crate::import::{ImportError, Limit};
use crate::scene::{Joint, Node, NodeId, Rig, Scene, Target};
use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

/// Gives each skinned node its joints. Call it after all nodes have been placed.
pub(super) fn bind(
    gltf: &Gltf,
    hierarchy: &Hierarchy,
    placed: &mut Placed,
) -> Result<(), ImportError> {
    let Gltf {
        context, document, ..
    } = gltf;
    let mut skins: BTreeMap<Unsigned, Arc<Vec<Joint>>> = BTreeMap::new();
    for (index, node) in document.nodes.iter().enumerate() {
        let place = format_args!("nodes[{index}]");
        let Some(skin) = node.skin.filter(|_| !placed.deformed[index].is_empty()) else {
            continue;
        };
        let Some(source) = optional_entry(context, &document.skins, "skin", skin.0, place) else {
            continue;
        };
        let joints = match skins.get(&skin) {
            Some(joints) => joints.clone(),
            None => Arc::new(read_joints(gltf, hierarchy, placed, source, skin.0)?),
        };
        for &id in &placed.deformed[index] {
            let Some(rig) = placed.scene.node_mut(id).and_then(|node| node.rig.as_mut()) else {
                continue;
            };
            let count = joints.len();
            context.spend(Limit::UnpackedSize, count * size_of::<Joint>())?;
            let influences = rig
                .deformers
                .iter()
                .flat_map(|deformer| &deformer.influences);
            if let Some(joint) = influences.filter_map(|weights| weights.max_joint()).max()
                && joint as usize >= count
            {
                return Err(context.invalid(
                    place,
                    format_args!(
                        "joint index {joint} is out of range: the skin has {count} joints"
                    ),
                ));
            }
            rig.joints = joints.clone();
        }
        skins.insert(skin, joints);
    }
    Ok(())
}

fn read_joints(
    gltf: &Gltf,
    hierarchy: &Hierarchy,
    placed: &mut Placed,
    skin: &document::Skin,
    skin_index: usize,
) -> Result<Vec<Joint>, ImportError> {
    let context = &gltf.context;
    let place = format_args!("skins[{skin_index}]");
    let mut matrices: Vec<[f32; 16]> = Vec::new();
    if let Some(accessor) = skin.inverse_bind_matrices {
        let mut array = gltf.array(accessor, place)?;
        array.truncate(skin.joints.len());
        matrices = array.read(context, None)?;
    }
    if (1..skin.joints.len()).contains(&matrices.len()) {
        context.warn(
            place,
            "there are fewer inverse bind matrices than joints; the rest are the identity",
        );
    }
    let mut joints = Vec::new();
    for (index, node) in skin.joints.iter().enumerate() {
        entry(context, &gltf.document.nodes, "node", node.0, place)?;
        let matrix = matrices.get(index).map(|matrix| matrix.map(f64::from));
        joints.push(Joint {
            node: joint_node(gltf, hierarchy, placed, node.0),
            joint_from_mesh: matrix.map(from_column_major).unwrap_or_default(),
        });
    }
    Ok(joints)
}

/// The scene's node for a joint. Some exporters leave the skeleton out of the scene. The joint and its
/// ancestors are then added as empty nodes.
fn joint_node(gltf: &Gltf, hierarchy: &Hierarchy, placed: &mut Placed, index: usize) -> NodeId {
    let Placed { scene, copies, .. } = placed;
    let ancestors = std::iter::successors(Some(index), |&node| hierarchy.parents[node]);
    let missing: Vec<usize> = ancestors
        .take_while(|&node| copies[node].is_empty())
        .collect();
    for index in missing.into_iter().rev() {
        let source = &gltf.document.nodes[index];
        let node = Node::default().named(&source.name.0);
        let parent = hierarchy.parents[index].map(|parent| copies[parent][0]);
        let id = scene.add_under(parent, node.with_transform(transform(source)));
        copies[index].push(id);
    }
    copies[index][0]
}

/// Moves a skinned mesh to a new root node if its own node is mirrored or scaled to zero at any time.
///
/// glTF ignores the transform of a skinned mesh's node. Skinning cancels that transform with its inverse,
/// but a zero scale has no inverse, and a mirror would reverse the winding order.
pub(super) fn detach_from_degenerate_nodes(scene: &mut Scene) {
    const MIN_SCALE: f64 = 1e-6;
    let is_skinned = |node: &Node| node.rig.as_ref().is_some_and(|rig| !rig.joints.is_empty());
    if !scene.node_slice().iter().any(is_skinned) {
        return;
    }
    let mut is_degenerate = vec![false; scene.nodes().len()];
    // Copies of a node share their tracks, so each track is scanned once.
    let mut min_values = BTreeMap::new();
    for channel in scene.animations.iter().flat_map(|it| &it.channels) {
        if channel.target == Target::Scale {
            let min = min_values
                .entry(Arc::as_ptr(&channel.track))
                .or_insert_with(|| channel.track.min_value());
            is_degenerate[channel.node.index()] |= *min < MIN_SCALE;
        }
    }
    let mut to_detach = Vec::new();
    for (id, node) in scene.nodes() {
        let determinant = node.transform.matrix3.determinant();
        let inherited = scene
            .parent(id)
            .is_some_and(|parent| is_degenerate[parent.index()]);
        is_degenerate[id.index()] |= inherited || determinant < MIN_SCALE * MIN_SCALE * MIN_SCALE;
        if is_degenerate[id.index()] && is_skinned(node) {
            to_detach.push(id);
        }
    }

    let mut new_ids = BTreeMap::new();
    for id in to_detach {
        let mut root = Node::default().named(scene.inherited_name(id));
        if let Some(node) = scene.node_mut(id)
            && let Some(rig) = &mut node.rig
        {
            root.parts = take(&mut node.parts);
            let mut skin: Box<Rig> = take(rig);
            rig.operations = take(&mut skin.operations);
            root.rig = Some(skin);
        }
        new_ids.insert(id, scene.add(root));
    }
    for channel in scene.animations.iter_mut().flat_map(|it| &mut it.channels) {
        if let (Target::Weights { .. }, Some(&root)) = (channel.target, new_ids.get(&channel.node))
        {
            channel.node = root;
        }
    }
}
