//! The scene as a flat list in world space, with a number for every triangle.
//!
//! In: the hierarchy. Out: each part with its `world_from_model`, ready to be drawn from any view.

use crate::lanes::LANES;
use crate::math::Transform;
use crate::pipeline::RenderError;
use crate::scene::{Levels, Light, Material, NodeId, Part, Particles, Scene};
use rayon::prelude::*;

pub(in crate::pipeline) struct Objects<'a> {
    pub scene: &'a Scene,
    /// For each node that is a parent, its place in `parents`.
    parent_places: Vec<Option<u32>>,
    /// `world_from_node` for those nodes.
    parents: Vec<Transform>,
    pub parts: Vec<Numbered<&'a Part>>,
    pub particles: Vec<Numbered<&'a Particles>>,
    pub lights: Vec<(NodeId, &'a Light)>,
    pub triangles: u64,
    /// How many groups of clusters the parts have.
    pub groups: usize,
}

/// Something to draw, and its place in the scene.
#[derive(Clone, Copy)]
pub(in crate::pipeline) struct Numbered<T> {
    pub item: T,
    pub node: NodeId,
    /// Its place among the node's parts.
    pub index: u32,
    /// Triangles are numbered through the whole scene. That id is what the depth buffer remembers.
    pub first_id: u32,
    /// Likewise for groups of clusters, by which culling is shared among threads. Particles count theirs apart.
    pub first_group: u32,
}

impl<'a> Objects<'a> {
    /// `pixels` is how many are about to be drawn.
    pub fn of(scene: &'a Scene, pixels: usize) -> Result<Self, RenderError> {
        let objects = loop {
            match Self::listed(scene) {
                Some(objects) => break objects,
                None => prepare(scene, pixels),
            }
        };
        // The highest id means "no triangle".
        if objects.triangles >= u64::from(u32::MAX) {
            return Err(RenderError::TooManyTriangles(objects.triangles));
        }
        Ok(objects)
    }

    /// `None` if a mesh or texture must be prepared first.
    fn listed(scene: &'a Scene) -> Option<Self> {
        let nodes = scene.nodes();
        let (parent_places, parts) = (vec![None; nodes.len()], Vec::with_capacity(nodes.len()));
        let mut list = Self {
            scene,
            parent_places,
            parents: vec![],
            parts,
            particles: vec![],
            lights: vec![],
            triangles: 0,
            groups: 0,
        };
        let (mut last_material, mut sprite_groups) = (std::ptr::null(), 0);
        let mut is_ready = |material: &Material| {
            std::ptr::eq(material, std::mem::replace(&mut last_material, material))
                || material.maps().all(|map| map.texture.is_prepared(material.alpha_hides(map)))
        };
        for (node, contents) in nodes {
            for (index, part) in contents.parts.iter().enumerate() {
                (part.mesh.has_clusters() && is_ready(&part.material)).then_some(())?;
                let (first_id, first_group) = (list.triangles as u32, list.groups as u32);
                list.parts.push(Numbered { item: part, node, index: index as u32, first_id, first_group });
                list.triangles += part.mesh.triangle_count() as u64;
                list.groups += part.mesh.clusters().groups.len();
            }
            if let Some(particles) = contents.particles.as_deref() {
                is_ready(&particles.material).then_some(())?;
                let first_id = list.triangles as u32;
                list.particles.push(Numbered { item: particles, node, index: 0, first_id, first_group: sprite_groups });
                sprite_groups += particles.sprites.len().div_ceil(LANES) as u32;
                list.triangles += 2 * particles.sprites.len() as u64;
            }
            list.lights.extend(contents.light.as_deref().map(|light| (node, light)));
            if let Some(parent) = scene.parent(node) {
                list.remember(parent);
            }
        }
        Some(list)
    }

    /// Only parents' transforms are multiplied out here, in order. Most nodes are leaves, and are left to all threads.
    fn remember(&mut self, parent: NodeId) {
        if self.parent_places[parent.index()].is_none() {
            self.parents.push(self.world_from_node(parent));
            self.parent_places[parent.index()] = Some(self.parents.len() as u32 - 1);
        }
    }

    pub fn world_from_node(&self, node: NodeId) -> Transform {
        let parent_from_node = self.scene.node_slice()[node.index()].transform;
        match self.scene.parent(node).and_then(|parent| self.parent_places[parent.index()]) {
            Some(place) => self.parents[place as usize] * parent_from_node,
            None => parent_from_node,
        }
    }
}

/// Builds each mesh's clusters and each texture's mipmaps, once however often they are used.
fn prepare(scene: &Scene, pixels: usize) {
    /// Working out one pixel's fine texels as they are wanted costs about as much as storing this many.
    const TEXELS_PER_PIXEL: u64 = 12;
    let parts = || scene.nodes().flat_map(|(_, node)| &node.parts);
    let of_particles = scene.nodes().filter_map(|(_, node)| Some(&*node.particles.as_ref()?.material));
    let materials = parts().map(|part| &*part.material).chain(of_particles);
    let maps = materials.flat_map(|material| material.maps().map(|map| (&*map.texture, material.alpha_hides(map))));
    let mut textures: Vec<_> = maps.filter(|&(texture, alpha_hides)| !texture.is_prepared(alpha_hides)).collect();
    textures.sort_unstable_by_key(|&(texture, alpha_hides)| (std::ptr::from_ref(texture), alpha_hides));
    textures.dedup_by_key(|(texture, alpha_hides)| (std::ptr::from_ref(*texture), *alpha_hides));
    let texels: u64 = textures.iter().map(|(texture, _)| texture.size().map(u64::from).iter().product::<u64>()).sum();
    let levels = if texels > pixels as u64 * TEXELS_PER_PIXEL { Levels::Coarse } else { Levels::All };
    let mut meshes: Vec<_> = parts().map(|part| &*part.mesh).filter(|mesh| !mesh.has_clusters()).collect();
    meshes.sort_unstable_by_key(|&mesh| std::ptr::from_ref(mesh));
    meshes.dedup_by_key(|mesh| std::ptr::from_ref(*mesh));
    rayon::join(
        || meshes.par_iter().for_each(|mesh| _ = mesh.clusters()),
        || textures.par_iter().for_each(|&(texture, alpha_hides)| _ = texture.prepare(alpha_hides, levels)),
    );
}
