//! `<controller>`: skins and morphs.

use super::document::Element;
use super::geometry::{Geometry, Primitive};
use super::operation::operation;
use super::rigging::{Rigging, morph_source};
use super::skeletons::Skeletons;
use super::source::{input, names_of, numbers_of, source_of};
use crate::import::Limit;
use crate::import::mesh::ABSENT;
use crate::import::messages::Result;
use crate::math::{Transform, Vec3};
use crate::scene::{Deformer, Influences, Joint, MorphTarget, NodeId, Operation, Rig, Scene};
use hashbrown::HashMap;
use std::sync::Arc;

/// A [`Rigging`] that has been read, and lacks only the nodes of its joints.
pub(super) struct Controller {
    deformers: Vec<Deformer>,
    weights: Vec<f64>,
    /// Each joint's name, and its `joint_from_mesh`.
    joints: Vec<(String, Transform)>,
    /// `node_from_mesh` for what follows no joint.
    bind_shape: Transform,
}

impl Controller {
    pub fn read(
        rigging: &Rigging,
        geometry: &Geometry,
        targets: &[Option<&Geometry>],
    ) -> Result<Self> {
        let skin = rigging
            .skin
            .map(|skin| Skin::read(skin, geometry.positions.len()))
            .transpose()?;
        let mut weights = numbers_of(
            rigging
                .morph
                .and_then(|morph| morph_source(morph, "MORPH_WEIGHT")),
        )?;
        weights.resize(targets.len(), 0.0);
        let is_relative =
            rigging.morph.and_then(|morph| morph.attribute("method")) == Some("RELATIVE");
        let fits = |target: &&Geometry| target.positions.len() == geometry.positions.len();
        if let Some(morph) = rigging
            .morph
            .filter(|_| !targets.iter().flatten().all(fits))
        {
            morph.warn(
                "a morph target has another number of positions than its base; it is left out",
            );
        }

        let context = rigging.geometry.context();
        let mut deformers = Vec::new();
        for (part, primitive) in geometry.primitives.iter().enumerate() {
            let each_target =
                size_of::<MorphTarget>() + primitive.sources.len() * 2 * size_of::<Vec3>();
            let pairs = skin
                .iter()
                .flat_map(|skin| primitive.sources.iter().map(|&it| skin.of(it).len() + 1));
            context.spend(
                Limit::UnpackedSize,
                targets.len().saturating_mul(each_target),
            )?;
            context.spend(
                Limit::UnpackedSize,
                pairs.sum::<usize>() * size_of::<(u32, f32)>(),
            )?;
            let offsets = |target: &Option<&Geometry>| match target.filter(fits) {
                Some(target) => morph_target(geometry, part, target, is_relative),
                None => MorphTarget::default(),
            };
            let (rest, targets) = (
                primitive.mesh.clone(),
                Arc::new(targets.iter().map(offsets).collect()),
            );
            let influences = skin
                .as_ref()
                .map(|skin| Arc::new(skin.influences(primitive)));
            deformers.push(Deformer {
                part,
                rest,
                targets,
                influences,
            });
        }

        let (bind_shape, mut joints) = skin
            .map(|skin| (skin.bind_shape, skin.joints))
            .unwrap_or_default();
        let bind_shape = bind_shape * Transform::from_translation(geometry.origin);
        joints
            .iter_mut()
            .for_each(|(_, joint_from_bound)| *joint_from_bound *= bind_shape);
        Ok(Self {
            deformers,
            weights,
            joints,
            bind_shape,
        })
    }

    /// The rig for one place where an `<instance_controller>` stands.
    pub fn rig(
        &self,
        instance: Element,
        node: NodeId,
        scene: &Scene,
        skeletons: &Skeletons,
    ) -> Result<Rig> {
        // Each place has its own copy of the deformed meshes.
        let primitives = self
            .deformers
            .iter()
            .map(|deformer| deformer.rest.primitive_count());
        instance
            .context()
            .spend(Limit::Triangles, primitives.sum::<usize>())?;
        instance.context().spend(
            Limit::Instances,
            self.joints.len() + self.weights.len() / 16,
        )?;
        instance.charge_for_reading()?;

        let mut joints = Vec::new();
        if self
            .deformers
            .iter()
            .any(|deformer| deformer.influences.is_some())
        {
            let unbound = Joint {
                node: scene.parent(node).unwrap_or(node),
                joint_from_mesh: self.bind_shape,
            };
            let roots = skeletons.roots(instance, node, scene);
            let joint = |(name, joint_from_mesh): &(String, Transform)| match skeletons
                .joint(name, &roots, node, scene)
            {
                Some(node) => Joint {
                    node,
                    joint_from_mesh: *joint_from_mesh,
                },
                None => {
                    instance.warn(format_args!(
                        "there is no joint \"{name}\"; its vertices stay as they were bound"
                    ));
                    unbound
                }
            };
            joints.extend(self.joints.iter().map(joint).chain([unbound]));
        }
        Ok(Rig {
            weights: self.weights.clone(),
            joints: joints.into(),
            deformers: self.deformers.clone(),
            ..Rig::default()
        })
    }
}

fn morph_target(base: &Geometry, part: usize, target: &Geometry, is_relative: bool) -> MorphTarget {
    let primitive = &base.primitives[part];
    let offset = |&source: &u32| {
        let [from, to] =
            [base, target].map(|it| it.origin + it.positions[source as usize].as_dvec3());
        (if is_relative { to } else { to - from }).as_vec3()
    };
    let mut normals = Vec::new();
    if let Some(other) = target.primitives.get(part).filter(|_| !is_relative) {
        // The two meshes may be welded differently, but their corners correspond.
        let [from, to] = [primitive, other].map(|it| it.mesh.normals());
        normals.resize(from.len(), Vec3::ZERO);
        for (&vertex, &twin) in primitive.mesh.indices().iter().zip(other.mesh.indices()) {
            let (vertex, twin) = (vertex as usize, twin as usize);
            if primitive.sources[vertex] == other.sources[twin]
                && vertex < from.len()
                && twin < to.len()
            {
                normals[vertex] = to[twin] - from[vertex];
            }
        }
    }
    MorphTarget {
        positions: primitive.sources.iter().map(offset).collect(),
        normals,
        tangents: Vec::new(),
    }
}

/// A `<skin>`. The joint after its last stands for the bind shape itself.
struct Skin {
    bind_shape: Transform,
    /// Each joint's name and inverse bind matrix.
    joints: Vec<(String, Transform)>,
    /// Position p has the joints and weights `pairs[starts[p]..starts[p + 1]]`.
    starts: Vec<usize>,
    pairs: Vec<(u32, f32)>,
}

impl Skin {
    fn read(skin: Element, positions: usize) -> Result<Self> {
        let source =
            |parent: &str, semantic: &str| source_of(input(skin.child(parent)?, semantic)?, skin);
        let (bound, weighted) = (source("joints", "JOINT"), source("vertex_weights", "JOINT"));
        let (names, matrices) = (
            names_of(bound.or(weighted))?,
            numbers_of(source("joints", "INV_BIND_MATRIX"))?,
        );
        let matrices = matrices
            .as_chunks::<16>()
            .0
            .iter()
            .map(|&rows| Operation::Matrix(rows).transform());
        let mut matrices: Vec<_> = matrices.map(Some).collect();
        matrices.resize(names.len(), None);
        let mut joints: Vec<_> = names.into_iter().zip(matrices).collect();
        // The weights may list the joints in an order of their own.
        if bound
            .zip(weighted)
            .is_some_and(|(bound, weighted)| bound != weighted)
        {
            let by_name: HashMap<_, _> = joints.into_iter().collect();
            let matrix = |name: &String| by_name.get(name).copied().flatten();
            joints = names_of(weighted)?
                .iter()
                .map(|name| (name.clone(), matrix(name)))
                .collect();
        }
        if joints.iter().any(|(_, matrix)| matrix.is_none()) {
            skin.warn("a skin has fewer inverse bind matrices than joints; the rest are taken to do nothing");
        }
        let joints: Vec<_> = joints
            .into_iter()
            .map(|(name, matrix)| (name, matrix.unwrap_or_default()))
            .collect();
        let bind_shape = skin
            .child("bind_shape_matrix")
            .map(operation)
            .transpose()?
            .flatten();
        let bind_shape = bind_shape.map_or(Transform::IDENTITY, |matrix| matrix.transform());

        let table = skin.child("vertex_weights").unwrap_or(skin);
        let list = |tag| table.child(tag).map_or(Ok(Vec::new()), Element::indices);
        let (counts, indices, weights) = (
            list("vcount")?,
            list("v")?,
            numbers_of(source("vertex_weights", "WEIGHT"))?,
        );
        let offset = |input: Element| input.count_attribute("offset").unwrap_or(0);
        let stride = table
            .children_named("input")
            .map(|input| offset(input) + 1)
            .max()
            .unwrap_or(1);
        let [joint_at, weight_at] =
            ["JOINT", "WEIGHT"].map(|semantic| input(table, semantic).map_or(0, offset));
        let pair = |row: &[u32]| {
            let out_of_range = |what, index: u32, count| {
                table.invalid(format_args!(
                    "{what} index {} is out of range: there are {count} {what}s",
                    index as i32
                ))
            };
            let (joint, weight) = (row[joint_at], row[weight_at]);
            let weight = *weights
                .get(weight as usize)
                .ok_or_else(|| out_of_range("weight", weight, weights.len()))?;
            match joint {
                ABSENT => Ok((joints.len() as u32, weight as f32)),
                _ if (joint as usize) < joints.len() => Ok((joint, weight as f32)),
                _ => Err(out_of_range("joint", joint, joints.len())),
            }
        };
        let pairs = indices
            .chunks_exact(stride)
            .map(pair)
            .collect::<Result<Vec<_>>>()?;
        let mut starts = vec![0];
        counts
            .iter()
            .for_each(|&count| starts.push(starts[starts.len() - 1] + count as usize));
        if counts.len() < positions || starts[counts.len()] > pairs.len() {
            table.warn("a skin has weights for only some of its vertices; the rest stay as they were bound");
        }
        Ok(Self {
            bind_shape,
            joints,
            starts,
            pairs,
        })
    }

    fn of(&self, position: u32) -> &[(u32, f32)] {
        let run = self.starts.get(position as usize..position as usize + 2);
        run.and_then(|run| self.pairs.get(run[0]..run[1]))
            .unwrap_or_default()
    }

    fn influences(&self, primitive: &Primitive) -> Influences {
        let (mut influences, unbound) = (Influences::default(), [(self.joints.len() as u32, 1.0)]);
        for pairs in primitive.sources.iter().map(|&source| self.of(source)) {
            let is_bound = pairs.iter().any(|&(_, weight)| weight > 0.0);
            influences.push(if is_bound { pairs } else { &unbound }.iter().copied());
        }
        influences
    }
}
