//! Morphs and skins: meshes whose vertices move.
//!
//! A vertex is first morphed, by adding a share of each target's offset, and then skinned, by a weighted
//! mean of its joints' transforms. The result is an ordinary [`Mesh`], so the pipeline knows nothing of either.

use super::{Mesh, NodeId};
use crate::math::{Transform, Vec3, cofactors};
use bytemuck::zeroed_vec;
use glam::Affine3;
use rayon::prelude::*;
use std::sync::Arc;

/// The vertices that one task moves. Their arrays stay in cache from morphing to skinning.
const BATCH: usize = 2048;

/// How the mesh of one of a node's parts changes shape. Vertices past the end of a target's arrays are not morphed.
#[derive(Clone, Debug)]
pub struct Deformer {
    /// Its place in [`Node::parts`](super::Node::parts).
    pub part: usize,
    /// The mesh before it is morphed or skinned.
    pub rest: Arc<Mesh>,
    /// One for each of [`Rig::weights`](super::Rig::weights).
    pub targets: Arc<Vec<MorphTarget>>,
    /// For a skinned mesh, how it follows [`Rig::joints`](super::Rig::joints).
    pub influences: Option<Arc<Influences>>,
}

/// What a morph weight of 1 adds to each vertex. An array may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    /// Added to the positions.
    pub positions: Vec<Vec3>,
    /// Added to the normals.
    pub normals: Vec<Vec3>,
    /// Added to the tangents.
    pub tangents: Vec<Vec3>,
}

/// A node that a skin follows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    /// The node.
    pub node: NodeId,
    /// Where the mesh lay, as seen from the node, when it was bound: the "inverse bind matrix".
    pub joint_from_mesh: Transform,
}

/// The joints that each vertex of a mesh follows, and how closely. A vertex can follow any number.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Influences {
    /// Where each vertex's run of `pairs` ends.
    ends: Vec<usize>,
    /// A joint's number and its weight. Those of a vertex add up to 1.
    pairs: Vec<(u32, f32)>,
}

impl Influences {
    /// Adds the next vertex: each of its joints' numbers, with a weight.
    ///
    /// Weights are scaled to add up to 1. A vertex that has none follows the joint of the first that has.
    pub fn push(&mut self, weighted_joints: impl IntoIterator<Item = (u32, f32)>) {
        let start = self.pairs.len();
        self.pairs.extend(
            weighted_joints
                .into_iter()
                .filter(|(_, weight)| weight.is_normal()),
        );
        let total: f32 = self.pairs[start..].iter().map(|(_, weight)| weight).sum();
        if total.is_normal() {
            self.pairs[start..]
                .iter_mut()
                .for_each(|(_, weight)| *weight /= total);
        } else {
            self.pairs.truncate(start);
        }
        self.ends.push(self.pairs.len());
    }

    /// The joints' numbers and weights for one vertex.
    pub fn of(&self, vertex: usize) -> &[(u32, f32)] {
        let Some(&end) = self.ends.get(vertex) else {
            return &[];
        };
        &self.pairs[vertex.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    /// The greatest joint number in use.
    #[cfg(feature = "import")]
    pub(crate) fn last_joint(&self) -> Option<u32> {
        self.pairs.iter().map(|&(joint, _)| joint).max()
    }

    pub(super) fn first_joint(&self) -> usize {
        self.pairs.first().map_or(0, |&(joint, _)| joint as usize)
    }
}

impl<Vertex: IntoIterator<Item = (u32, f32)>> FromIterator<Vertex> for Influences {
    /// [`push`](Self::push)es each vertex in turn.
    fn from_iter<I: IntoIterator<Item = Vertex>>(vertices: I) -> Self {
        let mut influences = Self::default();
        vertices
            .into_iter()
            .for_each(|vertex| influences.push(vertex));
        influences
    }
}

/// A run of vertices on their way through morphing and skinning.
struct Batch<'a> {
    first: usize,
    positions: &'a mut [Vec3],
    normals: &'a mut [Vec3],
    tangents: &'a mut [[f32; 4]],
}

impl Deformer {
    /// `palette` holds `node_from_mesh` for each joint.
    pub(super) fn apply(&self, weights: &[f64], palette: &[Affine3]) -> Arc<Mesh> {
        let weighted = self
            .targets
            .iter()
            .zip(weights.iter().map(|&weight| weight as f32));
        let targets: Vec<_> = weighted.filter(|&(_, weight)| weight != 0.0).collect();
        let influences = self.influences.as_ref().filter(|_| !palette.is_empty());
        if targets.is_empty() && influences.is_none() {
            return self.rest.clone();
        }
        let rest = &self.rest;
        // Zeroed memory costs nothing until a task touches it.
        let (mut positions, mut normals, mut tangents) = (
            zeroed_vec(rest.positions().len()),
            zeroed_vec(rest.normals().len()),
            zeroed_vec(rest.tangents().len()),
        );
        let (mut normal_runs, mut tangent_runs) =
            (normals.chunks_mut(BATCH), tangents.chunks_mut(BATCH));
        let batches = positions
            .chunks_mut(BATCH)
            .enumerate()
            .map(|(number, positions)| Batch {
                first: number * BATCH,
                positions,
                normals: normal_runs.next().unwrap_or_default(),
                tangents: tangent_runs.next().unwrap_or_default(),
            });
        batches
            .collect::<Vec<_>>()
            .into_par_iter()
            .for_each(|mut batch| {
                batch.copy_from(rest);
                targets
                    .iter()
                    .for_each(|&(target, weight)| batch.morph(target, weight));
                influences
                    .into_iter()
                    .for_each(|influences| batch.skin(influences, palette));
                batch.normalise();
            });
        rest.deformed(positions, normals, tangents)
            .map_or_else(|_| rest.clone(), Arc::new)
    }
}

impl Batch<'_> {
    fn copy_from(&mut self, rest: &Mesh) {
        fn copy<T: Copy>(run: &mut [T], all: &[T], first: usize) {
            run.copy_from_slice(all.get(first..first + run.len()).unwrap_or_default());
        }
        copy(self.positions, rest.positions(), self.first);
        copy(self.normals, rest.normals(), self.first);
        copy(self.tangents, rest.tangents(), self.first);
    }

    fn morph(&mut self, target: &MorphTarget, weight: f32) {
        let [positions, normals, tangents] = [&target.positions, &target.normals, &target.tangents]
            .map(|offsets| {
                offsets
                    .get(self.first..)
                    .unwrap_or_default()
                    .iter()
                    .map(|&offset| offset * weight)
            });
        self.positions
            .iter_mut()
            .zip(positions)
            .for_each(|(position, offset)| *position += offset);
        self.normals
            .iter_mut()
            .zip(normals)
            .for_each(|(normal, offset)| *normal += offset);
        self.tangents
            .iter_mut()
            .zip(tangents)
            .for_each(|(tangent, offset)| turn(tangent, |along| along + offset));
    }

    fn skin(&mut self, influences: &Influences, palette: &[Affine3]) {
        let fallback = palette
            .get(influences.first_joint())
            .unwrap_or(&Affine3::IDENTITY);
        for (index, position) in self.positions.iter_mut().enumerate() {
            let pairs = influences.of(self.first + index);
            let mut mean = if pairs.is_empty() {
                *fallback
            } else {
                Affine3::ZERO
            };
            for &(joint, weight) in pairs {
                let joint = palette.get(joint as usize).unwrap_or(fallback);
                mean.matrix3 += joint.matrix3 * weight;
                mean.translation += joint.translation * weight;
            }
            *position = mean.transform_point3(*position);
            if let Some(normal) = self.normals.get_mut(index) {
                // The cofactors keep a normal square to its surface when a joint stretches it.
                *normal = cofactors(mean.matrix3) * *normal;
            }
            if let Some(tangent) = self.tangents.get_mut(index) {
                turn(tangent, |along| mean.matrix3 * along);
            }
        }
    }

    fn normalise(&mut self) {
        self.normals
            .iter_mut()
            .for_each(|normal| *normal = normal.normalize_or_zero());
        self.tangents
            .iter_mut()
            .for_each(|tangent| turn(tangent, Vec3::normalize_or_zero));
    }
}

/// Changes a tangent's direction and keeps its sign.
fn turn(tangent: &mut [f32; 4], change: impl Fn(Vec3) -> Vec3) {
    change(Vec3::from_slice(tangent)).write_to_slice(tangent);
}
