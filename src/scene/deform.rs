//! Morph targets (blend shapes) and linear blend skinning.
//!
//! Morphing adds each target's weighted offset to a vertex. Skinning transforms the vertex by the weighted
//! sum of its joints' matrices. The result is an ordinary [`Mesh`], so the pipeline needs no code for either.

use super::{Mesh, NodeId};
use crate::math::{Transform, Vec3, normal_matrix_columns};
use bytemuck::zeroed_vec;
use glam::{Affine3, Mat3};
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::Arc;

/// The number of vertices in one task. Their arrays stay in cache from morphing to skinning.
const CHUNK_SIZE: usize = 2048;

/// How the mesh of one of a node's parts changes shape. Vertices past the end of a target's arrays are not morphed.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Deformer {
    /// Its index in [`Node::parts`](super::Node::parts).
    pub part: usize,
    /// The mesh before it is morphed or skinned.
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
    pub rest: Arc<Mesh>,
    /// One for each of [`Rig::weights`](super::Rig::weights).
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
    pub targets: Arc<Vec<MorphTarget>>,
    /// For a skinned mesh, its weights for [`Rig::joints`](super::Rig::joints).
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
    pub influences: Option<Arc<Influences>>,
}

/// What a morph weight of 1 adds to each vertex. An array may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct MorphTarget {
    /// Added to the positions.
    pub positions: Vec<Vec3>,
    /// Added to the normals.
    pub normals: Vec<Vec3>,
    /// Added to the tangents.
    pub tangents: Vec<Vec3>,
}

/// How a mesh that has both morph targets and a skin combines them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum MorphOrder {
    /// The morphed mesh is skinned.
    #[default]
    BeforeSkinning,
    /// The weighted offsets are added to the skinned mesh.
    AfterSkinning,
    /// The skinned mesh is interpolated with the targets, which are not skinned.
    BlendedWithSkin,
}

/// A node that influences a skinned mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Joint {
    /// The node.
    pub node: NodeId,
    /// The inverse bind matrix: from the mesh's space to the joint's space in the bind pose.
    pub joint_from_mesh: Transform,
}

/// The joint indices and skin weights of each vertex. A vertex can have any number of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Influences {
    /// For each vertex, the end of its range in `pairs`.
    ends: Vec<usize>,
    /// A joint index and its weight. The weights of a vertex add up to 1.
    pairs: Vec<(u32, f32)>,
}

impl Influences {
    /// Adds the next vertex: its joint indices, each with a weight.
    ///
    /// Weights are scaled to add up to 1. A vertex without weights uses the first joint of the first weighted vertex.
    pub fn push(&mut self, weighted_joints: impl IntoIterator<Item = (u32, f32)>) {
        let start = self.pairs.len();
        self.pairs.extend(
            weighted_joints
                .into_iter()
                .filter(|(_, weight)| weight.is_normal()),
        );
        let total: f32 = self.pairs[start..].iter().map(|(_, weight)| weight).sum();
        if total.is_normal() {
            for (_, weight) in &mut self.pairs[start..] {
                *weight /= total;
            }
        } else {
            self.pairs.truncate(start);
        }
        self.ends.push(self.pairs.len());
    }

    /// The joint indices and weights of one vertex.
    pub fn of(&self, vertex: usize) -> &[(u32, f32)] {
        let Some(&end) = self.ends.get(vertex) else {
            return &[];
        };
        let start = vertex
            .checked_sub(1)
            .map_or(0, |previous| self.ends[previous]);
        &self.pairs[start..end]
    }

    /// The largest joint index in use.
    #[cfg(feature = "import")]
    pub(crate) fn max_joint(&self) -> Option<u32> {
        self.pairs.iter().map(|&(joint, _)| joint).max()
    }

    pub(super) fn first_joint(&self) -> usize {
        self.pairs.first().map_or(0, |&(joint, _)| joint as usize)
    }
}

#[cfg(feature = "serialise")]
impl Influences {
    pub(super) fn to_parts(&self) -> (&[usize], &[(u32, f32)]) {
        (&self.ends, &self.pairs)
    }

    pub(super) fn from_parts((ends, pairs): (Vec<usize>, Vec<(u32, f32)>)) -> Option<Self> {
        let is_valid = ends.is_sorted() && ends.last().is_none_or(|&end| end == pairs.len());
        is_valid.then_some(Self { ends, pairs })
    }
}

impl<Vertex: IntoIterator<Item = (u32, f32)>> FromIterator<Vertex> for Influences {
    /// [`push`](Self::push)es each vertex in order.
    fn from_iter<I: IntoIterator<Item = Vertex>>(vertices: I) -> Self {
        let mut influences = Self::default();
        for vertex in vertices {
            influences.push(vertex);
        }
        influences
    }
}

/// A range of vertices that one task morphs and skins.
struct Chunk<'a> {
    /// The index of its first vertex.
    first: usize,
    positions: &'a mut [Vec3],
    normals: &'a mut [Vec3],
    tangents: &'a mut [[f32; 4]],
}

impl Deformer {
    /// The bytes that one posed copy of the mesh and its morph weights takes.
    #[cfg(feature = "import")]
    pub(crate) fn posed_size(&self) -> usize {
        let vertex = 2 * size_of::<Vec3>() + size_of::<[f32; 4]>();
        self.rest.positions().len() * vertex
            + size_of_val(self.rest.indices())
            + self.targets.len() * size_of::<f64>()
    }

    /// The number of morph offsets and joint influences that posing one copy may apply.
    #[cfg(feature = "import")]
    pub(crate) fn operation_count(&self) -> usize {
        let offsets = self
            .targets
            .len()
            .saturating_mul(self.rest.positions().len());
        let influences = self.influences.as_ref().map_or(0, |it| it.pairs.len());
        offsets.saturating_add(influences)
    }

    /// The posed mesh. `palette` has `node_from_mesh` for each joint.
    pub(super) fn apply(
        &self,
        weights: &[f64],
        palette: &[Affine3],
        order: MorphOrder,
    ) -> Arc<Mesh> {
        let weights = weights.iter().map(|&weight| weight as f32);
        let targets = self.targets.iter().zip(weights);
        let targets: Vec<_> = targets.filter(|&(_, weight)| weight != 0.0).collect();
        let influences = self.influences.as_ref().filter(|_| !palette.is_empty());
        if targets.is_empty() && influences.is_none() {
            return self.rest.clone();
        }
        let mut palette = Cow::from(palette);
        if order == MorphOrder::BlendedWithSkin {
            // With W = Σ wᵢ, the blend (1 - W) M p + Σ wᵢ (p + offsetᵢ) equals ((1 - W) M + W I) p + Σ wᵢ offsetᵢ.
            let total: f32 = targets.iter().map(|(_, weight)| weight).sum();
            for matrix in palette.to_mut() {
                matrix.matrix3 = matrix.matrix3 * (1.0 - total) + Mat3::IDENTITY * total;
                matrix.translation *= 1.0 - total;
            }
        }

        let rest = &self.rest;
        // Zeroed memory is not touched until a task writes to it.
        let mut positions = zeroed_vec(rest.positions().len());
        let mut normals = zeroed_vec(rest.normals().len());
        let mut tangents = zeroed_vec(rest.tangents().len());
        let mut normal_chunks = normals.chunks_mut(CHUNK_SIZE);
        let mut tangent_chunks = tangents.chunks_mut(CHUNK_SIZE);
        let mut chunks = Vec::new();
        for (index, positions) in positions.chunks_mut(CHUNK_SIZE).enumerate() {
            chunks.push(Chunk {
                first: index * CHUNK_SIZE,
                positions,
                normals: normal_chunks.next().unwrap_or_default(),
                tangents: tangent_chunks.next().unwrap_or_default(),
            });
        }
        chunks.into_par_iter().for_each(|mut chunk| {
            chunk.copy_from(rest);
            if order == MorphOrder::BeforeSkinning {
                chunk.morph(&targets);
            }
            if let Some(influences) = influences {
                chunk.skin(influences, &palette);
            }
            if order != MorphOrder::BeforeSkinning {
                chunk.morph(&targets);
            }
            chunk.normalise();
        });
        match rest.deformed(positions, normals, tangents) {
            Ok(mesh) => Arc::new(mesh),
            Err(_) => rest.clone(),
        }
    }
}

impl Chunk<'_> {
    fn copy_from(&mut self, rest: &Mesh) {
        fn copy<T: Copy>(chunk: &mut [T], all: &[T], first: usize) {
            chunk.copy_from_slice(all.get(first..first + chunk.len()).unwrap_or_default());
        }
        copy(self.positions, rest.positions(), self.first);
        copy(self.normals, rest.normals(), self.first);
        copy(self.tangents, rest.tangents(), self.first);
    }

    /// p' = p + Σ wᵢ offsetᵢ, over the morph targets i.
    fn morph(&mut self, targets: &[(&MorphTarget, f32)]) {
        for &(target, weight) in targets {
            let [positions, normals, tangents] =
                [&target.positions, &target.normals, &target.tangents]
                    .map(|offsets| offsets.get(self.first..).unwrap_or_default());
            for (position, offset) in self.positions.iter_mut().zip(positions) {
                *position += offset * weight;
            }
            for (normal, offset) in self.normals.iter_mut().zip(normals) {
                *normal += offset * weight;
            }
            for (tangent, offset) in self.tangents.iter_mut().zip(tangents) {
                map_direction(tangent, |direction| direction + offset * weight);
            }
        }
    }

    /// Linear blend skinning: p' = (Σ wⱼ Mⱼ) p, over the vertex's joints j.
    fn skin(&mut self, influences: &Influences, palette: &[Affine3]) {
        let fallback = palette.get(influences.first_joint());
        let fallback = fallback.unwrap_or(&Affine3::IDENTITY);
        for (index, position) in self.positions.iter_mut().enumerate() {
            let pairs = influences.of(self.first + index);
            let mut blended = if pairs.is_empty() {
                *fallback
            } else {
                Affine3::ZERO
            };
            for &(joint, weight) in pairs {
                let joint = palette.get(joint as usize).unwrap_or(fallback);
                blended.matrix3 += joint.matrix3 * weight;
                blended.translation += joint.translation * weight;
            }
            *position = blended.transform_point3(*position);
            if let Some(normal) = self.normals.get_mut(index) {
                // The cofactor matrix is a multiple of the inverse transpose. It keeps the normal
                // perpendicular to the surface under non-uniform scale.
                let Mat3 {
                    x_axis,
                    y_axis,
                    z_axis,
                } = blended.matrix3;
                let [x, y, z] = normal_matrix_columns([x_axis, y_axis, z_axis], Vec3::cross, false);
                *normal = Mat3::from_cols(x, y, z) * *normal;
            }
            if let Some(tangent) = self.tangents.get_mut(index) {
                map_direction(tangent, |direction| blended.matrix3 * direction);
            }
        }
    }

    fn normalise(&mut self) {
        for normal in &mut *self.normals {
            *normal = normal.normalize_or_zero();
        }
        for tangent in &mut *self.tangents {
            map_direction(tangent, Vec3::normalize_or_zero);
        }
    }
}

/// Changes the direction of a tangent, and keeps the sign in its fourth component.
fn map_direction(tangent: &mut [f32; 4], map: impl Fn(Vec3) -> Vec3) {
    map(Vec3::from_slice(tangent)).write_to_slice(tangent);
}
