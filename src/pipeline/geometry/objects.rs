//! The scene as a flat list in world space, with a number for every triangle.
//!
//! In: the hierarchy. Out: each part with its `world_from_model`, ready to be drawn from any view.

use crate::lanes::LANES;
use crate::math::Transform;
use crate::pipeline::RenderError;
use crate::pipeline::report::{Stage, Tally};
use crate::scene::{
    AlphaMode, Levels, Light, Material, Node, NodeId, Part, Particles, Scene, Texture,
};
use rayon::prelude::*;

pub(in crate::pipeline) struct Objects<'a> {
    pub scene: &'a Scene,
    /// For each node that is a parent, its place in `parents`.
    parent_places: Vec<Option<u32>>,
    /// `world_from_node` for those nodes.
    parents: Vec<Transform>,
    pub all: Listing<'a>,
}

/// What some nodes carry, numbered from 0.
#[derive(Default)]
pub(in crate::pipeline) struct Listing<'a> {
    pub parts: Vec<Numbered<&'a Part>>,
    pub particles: Vec<Numbered<&'a Particles>>,
    pub lights: Vec<(NodeId, &'a Light)>,
    pub triangles: u64,
    /// How many groups of clusters the parts have, and how many groups of 16 the sprites make.
    pub groups: u32,
    sprite_groups: u32,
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

impl<T> Numbered<T> {
    fn after(self, triangles: u64, groups: u32) -> Self {
        Self {
            first_id: self.first_id.wrapping_add(triangles as u32),
            first_group: self.first_group.wrapping_add(groups),
            ..self
        }
    }
}

impl<'a> Listing<'a> {
    /// `None` if a mesh or texture must be prepared first.
    fn of_scene(scene: &'a Scene) -> Option<Self> {
        const SHARE: usize = 4096;
        let shares = scene.node_slice().par_chunks(SHARE).enumerate();
        let shares: Vec<_> = shares
            .map(|(share, nodes)| Self::of_nodes((share * SHARE) as u32, nodes))
            .collect();
        Some(Self::joined(shares.into_iter().collect::<Option<_>>()?))
    }

    fn of_nodes(first: u32, nodes: &'a [Node]) -> Option<Self> {
        let mut list = Self {
            parts: Vec::with_capacity(nodes.len()),
            ..Self::default()
        };
        let mut last_material = std::ptr::null();
        let mut is_ready = |material: &Material| {
            std::ptr::eq(material, std::mem::replace(&mut last_material, material))
                || material
                    .maps()
                    .all(|map| map.texture.is_prepared(material.alpha_hides(map)))
        };
        for (contents, node) in nodes.iter().zip((first..).map(NodeId)) {
            for (index, part) in contents.parts.iter().enumerate() {
                (part.mesh.has_clusters() && is_ready(&part.material)).then_some(())?;
                let (first_id, first_group) = (list.triangles as u32, list.groups);
                list.parts.push(Numbered {
                    item: part,
                    node,
                    index: index as u32,
                    first_id,
                    first_group,
                });
                list.count(
                    part.mesh.triangle_count() as u64,
                    part.mesh.clusters().groups.len() as u32,
                    0,
                );
            }
            if let Some(particles) = contents.particles.as_deref() {
                is_ready(&particles.material).then_some(())?;
                let (first_id, first_group, sprites) = (
                    list.triangles as u32,
                    list.sprite_groups,
                    particles.sprites.len(),
                );
                list.particles.push(Numbered {
                    item: particles,
                    node,
                    index: 0,
                    first_id,
                    first_group,
                });
                list.count(2 * sprites as u64, 0, sprites.div_ceil(LANES) as u32);
            }
            list.lights
                .extend(contents.light.as_deref().map(|light| (node, light)));
        }
        Some(list)
    }

    /// There are fewer groups than triangles, so a scene whose groups overflow is refused anyway.
    fn count(&mut self, triangles: u64, groups: u32, sprite_groups: u32) {
        self.triangles += triangles;
        self.groups = self.groups.wrapping_add(groups);
        self.sprite_groups = self.sprite_groups.wrapping_add(sprite_groups);
    }

    /// Numbers each share on from the one before.
    fn joined(shares: Vec<Self>) -> Self {
        let (mut all, mut starts, mut parts) =
            (Self::default(), Vec::with_capacity(shares.len()), 0);
        for share in &shares {
            starts.push((parts, all.triangles, all.groups));
            all.particles.extend(
                share
                    .particles
                    .iter()
                    .map(|group| group.after(all.triangles, all.sprite_groups)),
            );
            all.lights.extend(&share.lights);
            all.count(share.triangles, share.groups, share.sprite_groups);
            parts += share.parts.len();
        }
        all.parts
            .par_extend((0..parts).into_par_iter().with_min_len(4096).map(|part| {
                let share = starts.partition_point(|&(first, ..)| first <= part) - 1;
                let (first, triangles, groups) = starts[share];
                shares[share].parts[part - first].after(triangles, groups)
            }));
        all
    }
}

impl<'a> Objects<'a> {
    /// `pixels` is how many are about to be drawn.
    pub fn of(scene: &'a Scene, pixels: usize, tally: &mut Tally) -> Result<Self, RenderError> {
        let all = loop {
            match Listing::of_scene(scene) {
                Some(all) => break all,
                None => prepare(scene, pixels),
            }
        };
        tally.lap(Stage::Place);
        // The highest id means "no triangle".
        if all.triangles >= u64::from(u32::MAX) {
            return Err(RenderError::TooManyTriangles(all.triangles));
        }
        let mut objects = Self {
            scene,
            parent_places: vec![None; scene.nodes().len()],
            parents: Vec::new(),
            all,
        };
        scene
            .nodes()
            .filter_map(|(node, _)| scene.parent(node))
            .for_each(|parent| objects.remember(parent));
        tally.lap(Stage::Serial);
        Ok(objects)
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
        match self
            .scene
            .parent(node)
            .and_then(|parent| self.parent_places[parent.index()])
        {
            Some(place) => self.parents[place as usize] * parent_from_node,
            None => parent_from_node,
        }
    }
}

/// Builds each mesh's clusters and each texture's mipmaps, once however often they are used.
fn prepare(scene: &Scene, pixels: usize) {
    let parts = || scene.nodes().flat_map(|(_, node)| &node.parts);
    let of_particles = scene
        .nodes()
        .filter_map(|(_, node)| Some(&*node.particles.as_ref()?.material));
    let materials = parts().map(|part| &*part.material).chain(of_particles);
    let textures = levels_to_build(materials, pixels);
    let mut meshes: Vec<_> = parts()
        .map(|part| &*part.mesh)
        .filter(|mesh| !mesh.has_clusters())
        .collect();
    meshes.sort_unstable_by_key(|&mesh| std::ptr::from_ref(mesh));
    meshes.dedup_by_key(|mesh| std::ptr::from_ref(*mesh));
    rayon::join(
        || meshes.par_iter().for_each(|mesh| _ = mesh.clusters()),
        || {
            textures
                .par_iter()
                .for_each(|&(texture, alpha_hides, levels)| {
                    _ = texture.prepare(alpha_hides, levels)
                })
        },
    );
}

/// The textures that are not ready, with whether their alpha hides, and the levels that each is to get.
///
/// All levels go to those that are cheapest to build for how much they may be read, until building has cost what
/// working out every pixel's fine texels would.
fn levels_to_build<'a>(
    materials: impl Iterator<Item = &'a Material>,
    pixels: usize,
) -> Vec<(&'a Texture, bool, Levels)> {
    const TEXELS_PER_PIXEL: u64 = 6;
    /// A guess at how many layers of leaves or smoke lie over a pixel.
    const LAYERS: u64 = 16;
    let mut wanted = Vec::new();
    for material in materials {
        for map in material
            .maps()
            .filter(|map| !map.texture.is_prepared(material.alpha_hides(map)))
        {
            let texels: u64 = map.texture.size().map(u64::from).iter().product();
            let cost = if material.alpha == AlphaMode::Opaque {
                texels
            } else {
                texels / LAYERS
            };
            wanted.push((&*map.texture, material.alpha_hides(map), cost));
        }
    }
    wanted.sort_unstable_by_key(|&(texture, alpha_hides, cost)| {
        (std::ptr::from_ref(texture), alpha_hides, cost)
    });
    wanted.dedup_by_key(|(texture, alpha_hides, _)| (std::ptr::from_ref(*texture), *alpha_hides));
    wanted.sort_unstable_by_key(|&(.., cost)| cost);
    let mut spent = 0;
    let with_levels = |(texture, alpha_hides, cost)| {
        spent += cost;
        (
            texture,
            alpha_hides,
            if spent > pixels as u64 * TEXELS_PER_PIXEL {
                Levels::Coarse
            } else {
                Levels::All
            },
        )
    };
    wanted.into_iter().map(with_levels).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{Encoding, Map};

    #[test]
    fn a_large_texture_does_not_cost_a_small_or_much_read_one_its_levels() {
        let material = |side, alpha| {
            let base_map = Some(Map::new(Texture::new(
                image::RgbImage::new(side, side),
                Encoding::Srgb,
            )));
            Material {
                base_map,
                alpha,
                ..Material::default()
            }
        };
        let materials = [
            material(1024, AlphaMode::Opaque),
            material(300, AlphaMode::Opaque),
            material(700, AlphaMode::Blend),
        ];
        let levels = |pixels| {
            let chosen = levels_to_build(materials.iter(), pixels).into_iter();
            Vec::from_iter(
                chosen.map(|(texture, _, levels)| (texture.size()[0], levels == Levels::All)),
            )
        };
        assert_eq!(levels(48 * 48), [(700, false), (300, false), (1024, false)]);
        assert_eq!(levels(160 * 160), [(700, true), (300, true), (1024, false)]);
        assert_eq!(levels(512 * 512), [(700, true), (300, true), (1024, true)]);
    }
}
