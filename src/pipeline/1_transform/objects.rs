//! The model transform: the scene graph as a flat list of objects in world space.
//!
//! In: the hierarchy of nodes. Out: every part, group of particles and light, with its
//! `world_from_node` and an id for each triangle. All views of a frame share this list.

use super::prepare;
use crate::lanes::LANES;
use crate::large_array::OutOfMemory;
use crate::math::Transform;
use crate::pipeline::frame::{Step, Timer};
use crate::pipeline::shade::ShadowCache;
use crate::pipeline::{LightingSpace, RenderError, Settings};
use crate::scene::{Light, Material, Node, NodeId, Part, Particles, Scene};
use rayon::prelude::*;
use std::sync::OnceLock;

/// The number of nodes, or of parts, in one parallel task.
const CHUNK: usize = 4096;

pub(in crate::pipeline) struct Objects<'a> {
    pub scene: &'a Scene,
    /// The space that its textures are prepared for.
    pub space: LightingSpace,
    /// By node: its index in `parent_transforms`, if it has children.
    parent_indices: Vec<Option<u32>>,
    /// `world_from_node` of the nodes that have children.
    parent_transforms: Vec<Transform>,
    pub list: ObjectList<'a>,
    pub shadow_cache: ShadowCache,
    /// By node, and by part. They are computed if an output needs them.
    labels: OnceLock<Vec<i32>>,
    first_numbers: OnceLock<Vec<u32>>,
}

/// What a range of nodes holds. Ids and groups are counted from 0.
#[derive(Default)]
pub(in crate::pipeline) struct ObjectList<'a> {
    pub parts: Vec<Object<&'a Part>>,
    pub particles: Vec<Object<&'a Particles>>,
    pub lights: Vec<(NodeId, &'a Light)>,
    /// The indices of the parts that are mirrors.
    pub mirrors: Vec<u32>,
    pub triangles: u64,
    /// The number of groups of 16 meshlets in the parts.
    pub meshlet_groups: u32,
    /// The number of groups of 16 sprites in the particles.
    sprite_groups: u32,
}

/// Something to draw, and its place in the scene.
#[derive(Clone, Copy)]
pub(in crate::pipeline) struct Object<T> {
    pub item: T,
    pub node: NodeId,
    /// Its index among the node's parts.
    pub index: u32,
    /// The id of its first triangle. Ids run through the whole scene, in scene order.
    pub first_id: u32,
    /// The number of its first group of meshlets, or of sprites. Threads divide culling by groups.
    pub first_group: u32,
}

impl<T> Object<T> {
    fn offset_by(self, triangles: u64, groups: u32) -> Self {
        Self {
            first_id: self.first_id.wrapping_add(triangles as u32),
            first_group: self.first_group.wrapping_add(groups),
            ..self
        }
    }
}

impl<'a> Objects<'a> {
    /// `pixels` is the number that are about to be drawn. It decides which mip levels are built.
    pub fn new(
        scene: &'a Scene,
        settings: &Settings,
        pixels: usize,
        timer: &mut Timer,
    ) -> Result<Self, RenderError> {
        Self::of_branch(scene, None, settings, pixels, timer)
    }

    /// The same, with only the geometry of one node and its descendants.
    pub fn of_branch(
        scene: &'a Scene,
        root: Option<NodeId>,
        settings: &Settings,
        pixels: usize,
        timer: &mut Timer,
    ) -> Result<Self, RenderError> {
        let shown = what_is_shown(scene, root);
        let space = settings.working_space();
        if !prepare::skybox_has_mipmaps(scene, space) {
            prepare::meshlets_and_mipmaps(scene, space, pixels)?;
        }
        let list = loop {
            let chunks = scene.node_slice().par_chunks(CHUNK).enumerate();
            let lists = chunks.map(|(chunk, nodes)| {
                ObjectList::new((chunk * CHUNK) as u32, nodes, &shown, space)
            });
            let lists: Vec<_> = lists.collect();
            match lists.into_iter().collect::<Option<Vec<_>>>() {
                Some(lists) => break ObjectList::concatenate(&lists)?,
                None => prepare::meshlets_and_mipmaps(scene, space, pixels)?,
            }
        };
        timer.end(Step::Transform);
        // The highest id means "no triangle".
        if list.triangles >= u64::from(u32::MAX) {
            return Err(RenderError::TooManyTriangles(list.triangles));
        }

        // Only the transforms of parents are computed here, on one thread. Most nodes are leaves,
        // and theirs are computed later, on all threads. A parent always precedes its children.
        let parent_indices = vec![None; scene.nodes().len()];
        let mut objects = Self {
            scene,
            space,
            parent_indices,
            parent_transforms: Vec::new(),
            list,
            shadow_cache: ShadowCache::default(),
            labels: OnceLock::new(),
            first_numbers: OnceLock::new(),
        };
        for parent in scene.nodes().filter_map(|(node, _)| scene.parent(node)) {
            if objects.parent_indices[parent.index()].is_none() {
                let index = objects.parent_transforms.len() as u32;
                objects
                    .parent_transforms
                    .push(objects.world_from_node(parent));
                objects.parent_indices[parent.index()] = Some(index);
            }
        }
        timer.end(Step::Serial);
        Ok(objects)
    }

    /// By node: its label or that of its nearest labelled ancestor, or else -1.
    pub fn labels(&self) -> &[i32] {
        self.labels.get_or_init(|| {
            let mut labels = Vec::with_capacity(self.scene.node_slice().len());
            for (node, id) in self.scene.node_slice().iter().zip((0..).map(NodeId)) {
                let inherited = self.scene.parent(id).map(|parent| labels[parent.index()]);
                labels.push(node.label.or(inherited).unwrap_or(-1));
            }
            labels
        })
    }

    /// By part of the list: the number of its first primitive among those of its node.
    pub fn first_numbers(&self) -> &[u32] {
        self.first_numbers.get_or_init(|| {
            let by_node = self.list.parts.chunk_by(|a, b| a.node == b.node);
            let nodes = by_node.map(|parts| &self.scene.node_slice()[parts[0].node.index()]);
            nodes.flat_map(Node::first_numbers).collect()
        })
    }

    /// The model matrix of a node.
    ///
    /// ```text
    /// world_from_node = world_from_parent * parent_from_node
    /// ```
    pub fn world_from_node(&self, node: NodeId) -> Transform {
        let parent_from_node = self.scene.node_slice()[node.index()].transform;
        match self
            .scene
            .parent(node)
            .and_then(|parent| self.parent_indices[parent.index()])
        {
            Some(index) => self.parent_transforms[index as usize] * parent_from_node,
            None => parent_from_node,
        }
    }
}

/// How much of a node is drawn.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Nothing,
    Light,
    All,
}

/// By node, for a frame that draws only the branch at `root`. It is empty if everything is drawn.
fn what_is_shown(scene: &Scene, root: Option<NodeId>) -> Vec<Shown> {
    let chunks = scene.node_slice().par_chunks(CHUNK);
    let mut shown = Vec::new();
    if root.is_none() && !chunks.any(|nodes| nodes.iter().any(|node| node.hidden)) {
        return shown;
    }
    let of_world = if root.is_some() {
        Shown::Light
    } else {
        Shown::All
    };
    for (node, id) in scene.node_slice().iter().zip((0..).map(NodeId)) {
        let inherited = scene
            .parent(id)
            .map_or(of_world, |parent| shown[parent.index()]);
        shown.push(if node.hidden || inherited == Shown::Nothing {
            Shown::Nothing
        } else if root == Some(id) {
            Shown::All
        } else {
            inherited
        });
    }
    shown
}

impl<'a> ObjectList<'a> {
    /// Returns `None` if some meshlets or mipmaps must be built first.
    fn new(
        first_node: u32,
        nodes: &'a [Node],
        shown: &[Shown],
        space: LightingSpace,
    ) -> Option<Self> {
        let mut list = Self {
            parts: Vec::with_capacity(nodes.len()),
            ..Self::default()
        };
        // Neighbouring nodes often share a material, which then needs only one check.
        let mut last_material = std::ptr::null();
        let mut has_mipmaps = |material: &Material| {
            std::ptr::eq(material, std::mem::replace(&mut last_material, material))
                || prepare::has_mipmaps(material, space)
        };
        for (contents, node) in nodes.iter().zip((first_node..).map(NodeId)) {
            let shown = shown.get(node.index()).unwrap_or(&Shown::All);
            if *shown != Shown::Nothing
                && let Some(light) = contents.light.as_deref()
            {
                list.lights.push((node, light));
            }
            if *shown != Shown::All {
                continue;
            }
            for (index, part) in contents.parts.iter().enumerate() {
                let meshlets = part.mesh.meshlets()?;
                if !has_mipmaps(&part.material) {
                    return None;
                }
                if part.material.mirror.is_some() {
                    list.mirrors.push(list.parts.len() as u32);
                }
                list.parts.push(Object {
                    item: part,
                    node,
                    index: index as u32,
                    first_id: list.triangles as u32,
                    first_group: list.meshlet_groups,
                });
                list.count(
                    part.mesh.triangle_count() as u64,
                    meshlets.groups.len() as u32,
                    0,
                );
            }
            if let Some(particles) = contents.particles.as_deref() {
                if !has_mipmaps(&particles.material) {
                    return None;
                }
                list.particles.push(Object {
                    item: particles,
                    node,
                    index: 0,
                    first_id: list.triangles as u32,
                    first_group: list.sprite_groups,
                });
                let sprites = particles.sprites.len();
                list.count(2 * sprites as u64, 0, sprites.div_ceil(LANES) as u32);
            }
        }
        Some(list)
    }

    /// There are fewer groups than triangles, so a scene whose groups overflow is refused anyway.
    fn count(&mut self, triangles: u64, meshlet_groups: u32, sprite_groups: u32) {
        self.triangles += triangles;
        self.meshlet_groups = self.meshlet_groups.wrapping_add(meshlet_groups);
        self.sprite_groups = self.sprite_groups.wrapping_add(sprite_groups);
    }

    /// Joins lists, and continues the ids and groups of each from those of the one before.
    fn concatenate(lists: &[Self]) -> Result<Self, OutOfMemory> {
        let mut all = Self::default();
        // For each list: the parts, triangles and meshlet groups that come before it.
        let mut offsets = Vec::with_capacity(lists.len());
        let mut parts = 0;
        for list in lists {
            offsets.push((parts, all.triangles, all.meshlet_groups));
            for particles in &list.particles {
                all.particles
                    .push(particles.offset_by(all.triangles, all.sprite_groups));
            }
            all.lights.extend(&list.lights);
            all.mirrors
                .extend(list.mirrors.iter().map(|index| index + parts as u32));
            all.count(list.triangles, list.meshlet_groups, list.sprite_groups);
            parts += list.parts.len();
        }
        all.parts.try_reserve_exact(parts)?;
        all.parts
            .par_extend((0..parts).into_par_iter().with_min_len(CHUNK).map(|part| {
                let list = offsets.partition_point(|&(first_part, ..)| first_part <= part) - 1;
                let (first_part, triangles, groups) = offsets[list];
                lists[list].parts[part - first_part].offset_by(triangles, groups)
            }));
        Ok(all)
    }
}
