//! Builds the [derived data](crate::derived) that a scene lacks, once for each mesh and texture.

use crate::derived::Levels;
use crate::large_array::OutOfMemory;
use crate::scene::{AlphaMode, Map, Material, Scene, Texture};
use rayon::prelude::*;
use std::ptr::from_ref;

/// Whether one of a material's maps has the mipmaps that a frame needs.
pub(super) fn is_up_to_date(material: &Material, map: &Map) -> bool {
    map.texture
        .cache(material.alpha_is_opacity(map))
        .is_up_to_date()
}

pub(super) fn meshlets_and_mipmaps(scene: &Scene, pixels: usize) -> Result<(), OutOfMemory> {
    let parts = || scene.nodes().flat_map(|(_, node)| &node.parts);
    let particles = scene
        .nodes()
        .filter_map(|(_, node)| node.particles.as_deref());
    let materials = parts()
        .map(|part| &part.material)
        .chain(particles.map(|it| &it.material));
    let textures = choose_mip_levels(materials.map(|material| &**material), pixels);

    let meshes = parts().map(|part| &*part.mesh);
    let mut meshes: Vec<_> = meshes.filter(|mesh| mesh.meshlets().is_none()).collect();
    meshes.sort_unstable_by_key(|&mesh| from_ref(mesh));
    meshes.dedup_by_key(|mesh| from_ref(*mesh));

    let (of_meshes, of_textures) = rayon::join(
        || meshes.par_iter().try_for_each(|mesh| mesh.build_meshlets()),
        || {
            textures
                .par_iter()
                .try_for_each(|&(texture, alpha_is_opacity, levels)| {
                    texture.build_mipmaps(alpha_is_opacity, levels)
                })
        },
    );
    of_meshes.and(of_textures)
}

/// The textures that need mipmaps, each with whether its alpha is opacity, and the levels to build.
///
/// The textures that are cheapest to build, relative to how often they may be read, get all levels.
/// Once building costs more than computing the fine texels for every pixel would, the rest get only
/// their coarse levels.
fn choose_mip_levels<'a>(
    materials: impl Iterator<Item = &'a Material>,
    pixels: usize,
) -> Vec<(&'a Texture, bool, Levels)> {
    const TEXELS_PER_PIXEL: u64 = 6;
    /// An estimate of how many layers of leaves or smoke cover a pixel.
    const LAYERS: u64 = 16;
    let mut needed = Vec::new();
    for material in materials {
        for map in material.maps().filter(|map| !is_up_to_date(material, map)) {
            let texels: u64 = map.texture.size().map(u64::from).iter().product();
            let cost = if material.alpha == AlphaMode::Opaque {
                texels
            } else {
                texels / LAYERS
            };
            needed.push((&*map.texture, material.alpha_is_opacity(map), cost));
        }
    }
    needed
        .sort_unstable_by_key(|&(texture, is_opacity, cost)| (from_ref(texture), is_opacity, cost));
    needed.dedup_by_key(|(texture, is_opacity, _)| (from_ref(*texture), *is_opacity));
    needed.sort_unstable_by_key(|&(.., cost)| cost);

    let mut total_cost = 0;
    let mut chosen = Vec::new();
    for (texture, alpha_is_opacity, cost) in needed {
        total_cost += cost;
        let is_affordable = total_cost <= pixels as u64 * TEXELS_PER_PIXEL;
        let levels = if is_affordable {
            Levels::All
        } else {
            Levels::Coarse
        };
        chosen.push((texture, alpha_is_opacity, levels));
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Encoding;

    #[test]
    fn a_large_texture_does_not_cost_a_small_or_often_read_one_its_levels() {
        let material = |side, alpha| {
            let texture = Texture::new(image::RgbImage::new(side, side), Encoding::Srgb);
            Material {
                base_map: Some(Map::new(texture)),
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
            let chosen = choose_mip_levels(materials.iter(), pixels).into_iter();
            Vec::from_iter(
                chosen.map(|(texture, _, levels)| (texture.size()[0], levels == Levels::All)),
            )
        };
        assert_eq!(levels(48 * 48), [(700, false), (300, false), (1024, false)]);
        assert_eq!(levels(160 * 160), [(700, true), (300, true), (1024, false)]);
        assert_eq!(levels(512 * 512), [(700, true), (300, true), (1024, true)]);
    }
}
