//! `<controller>`: skins and morphs.

use super::Result;
use super::document::Element;
use super::geometry::{Geometry, Primitive};
use super::plan::{Plan, operation};
use super::source::{input, names_of, numbers_of, source_of};
use crate::import::Limit;
use crate::import::mesh::ABSENT;
use crate::math::{Transform, Vec3};
use crate::scene::{Deformer, Influences, Joint, MorphTarget, NodeId, Operation, Rig, Scene};
use hashbrown::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// A geometry, with the controllers that stand between it and an instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Rigging<'a> {
    pub geometry: Element<'a>,
    pub skin: Option<Element<'a>>,
    pub morph: Option<Element<'a>>,
}

impl<'a> Rigging<'a> {
    /// Follows a chain of controllers down to its geometry, if it has one.
    pub fn of(mut target: Element<'a>) -> Result<Option<Self>> {
        let (mut skin, mut morph, mut seen) = (None, None, Vec::new());
        while target.tag() == "controller" {
            if seen.contains(&target) {
                let id = target.attribute("id").unwrap_or(target.label());
                return Err(target.invalid(format_args!("controller \"{id}\" is its own source")));
            }
            seen.push(target);
            target.context().check(Limit::Nesting, seen.len())?;
            let control = target.children().take(8).find(|it| matches!(it.tag(), "skin" | "morph")).unwrap_or(target);
            let slot = if control.tag() == "skin" { &mut skin } else { &mut morph };
            if *slot.get_or_insert(control) != control {
                control.warn("a mesh can have one skin and one morph; the others are ignored");
            }
            let Some(source) = control.follow("source", &["geometry", "controller"], "it is left out") else {
                return Ok(None);
            };
            target = source;
        }
        Ok(Some(Self { geometry: target, skin, morph }))
    }

    pub fn deforms(&self) -> bool {
        self.skin.is_some() || self.morph.is_some()
    }

    /// The geometry of each morph target, where it exists.
    pub fn morph_targets(&self) -> Result<Vec<Option<Element<'a>>>> {
        let Some(source) = self.morph.and_then(|morph| morph_source(morph, "MORPH_TARGET")) else {
            return Ok(Vec::new());
        };
        let target = |id: &String| {
            let target = source.lookup(id, &["geometry"]);
            if target.is_none() {
                source.warn(format_args!("there is no geometry \"{id}\"; that morph target is left out"));
            }
            target
        };
        Ok(names_of(Some(source))?.iter().map(target).collect())
    }
}

/// One of the two sources of a `<morph>`.
fn morph_source<'a>(morph: Element<'a>, semantic: &str) -> Option<Element<'a>> {
    source_of(input(morph.child("targets")?, semantic)?, morph)
}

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
    pub fn read(rigging: &Rigging, geometry: &Geometry, targets: &[Option<&Geometry>]) -> Result<Self> {
        let skin = rigging.skin.map(|skin| Skin::read(skin, geometry.positions.len())).transpose()?;
        let mut weights = numbers_of(rigging.morph.and_then(|morph| morph_source(morph, "MORPH_WEIGHT")))?;
        weights.resize(targets.len(), 0.0);
        let is_relative = rigging.morph.and_then(|morph| morph.attribute("method")) == Some("RELATIVE");
        let fits = |target: &&Geometry| target.positions.len() == geometry.positions.len();
        if let Some(morph) = rigging.morph.filter(|_| !targets.iter().flatten().all(fits)) {
            morph.warn("a morph target has another number of positions than its base; it is left out");
        }

        let context = rigging.geometry.context();
        let mut deformers = Vec::new();
        for (part, primitive) in geometry.primitives.iter().enumerate() {
            let each_target = size_of::<MorphTarget>() + primitive.sources.len() * 2 * size_of::<Vec3>();
            let pairs = skin.iter().flat_map(|skin| primitive.sources.iter().map(|&it| skin.of(it).len() + 1));
            context.spend(Limit::UnpackedSize, targets.len().saturating_mul(each_target))?;
            context.spend(Limit::UnpackedSize, pairs.sum::<usize>() * size_of::<(u32, f32)>())?;
            let offsets = |target: &Option<&Geometry>| match target.filter(fits) {
                Some(target) => morph_target(geometry, part, target, is_relative),
                None => MorphTarget::default(),
            };
            let (rest, targets) = (primitive.mesh.clone(), Arc::new(targets.iter().map(offsets).collect()));
            let influences = skin.as_ref().map(|skin| Arc::new(skin.influences(primitive)));
            deformers.push(Deformer { part, rest, targets, influences });
        }

        let (bind_shape, mut joints) = skin.map(|skin| (skin.bind_shape, skin.joints)).unwrap_or_default();
        let bind_shape = bind_shape * Transform::from_translation(geometry.origin);
        joints.iter_mut().for_each(|(_, joint_from_bound)| *joint_from_bound *= bind_shape);
        Ok(Self { deformers, weights, joints, bind_shape })
    }

    /// The rig for one place where an `<instance_controller>` stands.
    pub fn rig(&self, instance: Element, node: NodeId, scene: &Scene, skeletons: &Skeletons) -> Result<Rig> {
        // Each place has its own copy of the deformed meshes.
        let primitives = self.deformers.iter().map(|deformer| deformer.rest.primitive_count());
        instance.context().spend(Limit::Triangles, primitives.sum::<usize>())?;
        instance.context().spend(Limit::Instances, self.joints.len() + self.weights.len() / 16)?;
        instance.charge_for_reading()?;

        let mut joints = Vec::new();
        if self.deformers.iter().any(|deformer| deformer.influences.is_some()) {
            let unbound = Joint { node: scene.parent(node).unwrap_or(node), joint_from_mesh: self.bind_shape };
            let roots = skeletons.roots(instance, node, scene);
            let joint = |(name, joint_from_mesh): &(String, Transform)| match skeletons.joint(name, &roots, node, scene)
            {
                Some(node) => Joint { node, joint_from_mesh: *joint_from_mesh },
                None => {
                    instance.warn(format_args!("there is no joint \"{name}\"; its vertices stay as they were bound"));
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
        let [from, to] = [base, target].map(|it| it.origin + it.positions[source as usize].as_dvec3());
        (if is_relative { to } else { to - from }).as_vec3()
    };
    let mut normals = Vec::new();
    if let Some(other) = target.primitives.get(part).filter(|_| !is_relative) {
        // The two meshes may be welded differently, but their corners correspond.
        let [from, to] = [primitive, other].map(|it| it.mesh.normals());
        normals.resize(from.len(), Vec3::ZERO);
        for (&vertex, &twin) in primitive.mesh.indices().iter().zip(other.mesh.indices()) {
            let (vertex, twin) = (vertex as usize, twin as usize);
            if primitive.sources[vertex] == other.sources[twin] && vertex < from.len() && twin < to.len() {
                normals[vertex] = to[twin] - from[vertex];
            }
        }
    }
    MorphTarget { positions: primitive.sources.iter().map(offset).collect(), normals, tangents: Vec::new() }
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
        let source = |parent: &str, semantic: &str| source_of(input(skin.child(parent)?, semantic)?, skin);
        let (bound, weighted) = (source("joints", "JOINT"), source("vertex_weights", "JOINT"));
        let (names, matrices) = (names_of(bound.or(weighted))?, numbers_of(source("joints", "INV_BIND_MATRIX"))?);
        let matrices = matrices.as_chunks::<16>().0.iter().map(|&rows| Operation::Matrix(rows).transform());
        let mut matrices: Vec<_> = matrices.map(Some).collect();
        matrices.resize(names.len(), None);
        let mut joints: Vec<_> = names.into_iter().zip(matrices).collect();
        // The weights may list the joints in an order of their own.
        if bound.zip(weighted).is_some_and(|(bound, weighted)| bound != weighted) {
            let by_name: HashMap<_, _> = joints.into_iter().collect();
            let matrix = |name: &String| by_name.get(name).copied().flatten();
            joints = names_of(weighted)?.iter().map(|name| (name.clone(), matrix(name))).collect();
        }
        if joints.iter().any(|(_, matrix)| matrix.is_none()) {
            skin.warn("a skin has fewer inverse bind matrices than joints; the rest are taken to do nothing");
        }
        let joints: Vec<_> = joints.into_iter().map(|(name, matrix)| (name, matrix.unwrap_or_default())).collect();
        let bind_shape = skin.child("bind_shape_matrix").map(operation).transpose()?.flatten();
        let bind_shape = bind_shape.map_or(Transform::IDENTITY, |matrix| matrix.transform());

        let table = skin.child("vertex_weights").unwrap_or(skin);
        let list = |tag| table.child(tag).map_or(Ok(Vec::new()), Element::indices);
        let (counts, indices, weights) = (list("vcount")?, list("v")?, numbers_of(source("vertex_weights", "WEIGHT"))?);
        let offset = |input: Element| input.count_attribute("offset").unwrap_or(0);
        let stride = table.children_named("input").map(|input| offset(input) + 1).max().unwrap_or(1);
        let [joint_at, weight_at] = ["JOINT", "WEIGHT"].map(|semantic| input(table, semantic).map_or(0, offset));
        let pair = |row: &[u32]| {
            let out_of_range = |what, index: u32, count| {
                table.invalid(format_args!("{what} index {} is out of range: there are {count} {what}s", index as i32))
            };
            let (joint, weight) = (row[joint_at], row[weight_at]);
            let weight = *weights.get(weight as usize).ok_or_else(|| out_of_range("weight", weight, weights.len()))?;
            match joint {
                ABSENT => Ok((joints.len() as u32, weight as f32)),
                _ if (joint as usize) < joints.len() => Ok((joint, weight as f32)),
                _ => Err(out_of_range("joint", joint, joints.len())),
            }
        };
        let pairs = indices.chunks_exact(stride).map(pair).collect::<Result<Vec<_>>>()?;
        let mut starts = vec![0];
        counts.iter().for_each(|&count| starts.push(starts[starts.len() - 1] + count as usize));
        if counts.len() < positions || starts[counts.len()] > pairs.len() {
            table.warn("a skin has weights for only some of its vertices; the rest stay as they were bound");
        }
        Ok(Self { bind_shape, joints, starts, pairs })
    }

    fn of(&self, position: u32) -> &[(u32, f32)] {
        let run = self.starts.get(position as usize..position as usize + 2);
        run.and_then(|run| self.pairs.get(run[0]..run[1])).unwrap_or_default()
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

/// Finds joints in a scene in which a skeleton may stand many times.
///
/// Nodes were added depth first, so a node and all under it are one run of indices.
pub(super) struct Skeletons<'a> {
    /// The nodes with each sid, id and name, in scene order.
    by_key: [HashMap<&'a str, Vec<NodeId>>; 3],
    /// Where each node's run ends.
    ends: Vec<usize>,
}

impl<'a> Skeletons<'a> {
    const KEYS: [&'static str; 3] = ["sid", "id", "name"];

    pub fn new(plan: &Plan<'a>, scene: &Scene, of_template: &[Vec<NodeId>]) -> Self {
        let by_key = Self::KEYS.map(|key| {
            let mut index: HashMap<_, Vec<NodeId>> = HashMap::new();
            for (template, nodes) in plan.templates.iter().zip(of_template) {
                if let Some(value) = template.element.and_then(|element| element.attribute(key)) {
                    index.entry(value).or_default().extend(nodes);
                }
            }
            index.values_mut().for_each(|nodes| nodes.sort());
            index
        });
        let mut ends: Vec<usize> = (1..=scene.nodes().len()).collect();
        for (node, parent) in scene.nodes().rev().filter_map(|(node, _)| Some((node, scene.parent(node)?))) {
            ends[parent.index()] = ends[parent.index()].max(ends[node.index()]);
        }
        Self { by_key, ends }
    }

    /// The nodes that an instance's `<skeleton>`s name.
    fn roots(&self, instance: Element, near: NodeId, scene: &Scene) -> Vec<NodeId> {
        let root = |skeleton: Element| {
            let id = skeleton.lookup(&skeleton.text(), &["node"])?.attribute("id")?;
            self.nearest(self.by_key[1].get(id)?, near, scene)
        };
        // Some exporters list every joint. Those past the first few are still found, as the nearest.
        instance.children_named("skeleton").take(64).filter_map(root).collect()
    }

    /// The specification wants a sid under one of the `roots`. Files also give ids and names, and wrong roots.
    fn joint(&self, name: &str, roots: &[NodeId], near: NodeId, scene: &Scene) -> Option<NodeId> {
        // In version 1.5 it may be a path of sids.
        let keys = [name, name.rsplit('/').next().unwrap_or(name)];
        let mut candidates =
            keys.into_iter().flat_map(|key| self.by_key.iter().filter_map(move |index| index.get(key)));
        let under_roots = |nodes: &Vec<NodeId>| roots.iter().find_map(|&root| first_in(nodes, self.run(root)));
        candidates
            .clone()
            .find_map(under_roots)
            .or_else(|| candidates.find_map(|nodes| self.nearest(nodes, near, scene)))
    }

    /// The one that shares the deepest ancestor with `near`.
    fn nearest(&self, nodes: &[NodeId], near: NodeId, scene: &Scene) -> Option<NodeId> {
        let mut lineage = std::iter::successors(Some(near), |&node| scene.parent(node)).filter(|_| nodes.len() > 1);
        lineage.find_map(|ancestor| first_in(nodes, self.run(ancestor))).or(nodes.first().copied())
    }

    fn run(&self, node: NodeId) -> Range<usize> {
        node.index()..self.ends[node.index()]
    }
}

fn first_in(nodes: &[NodeId], run: Range<usize>) -> Option<NodeId> {
    nodes.get(nodes.partition_point(|node| node.index() < run.start)).copied().filter(|node| node.index() < run.end)
}
