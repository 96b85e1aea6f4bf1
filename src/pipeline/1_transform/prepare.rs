//! Builds the [derived data](crate::derived) that a scene lacks, once for each mesh and texture.

use crate::colour::LightingSpace;
use crate::derived::Levels;
use crate::large_array::OutOfMemory;
use crate::scene::{AlphaMode, Map, Material, Scene, TexelFormat, Texture};
use rayon::prelude::*;
use std::ptr::from_ref;

/// Whether all of a material's maps have the mipmaps that a frame needs.
pub(super) fn has_mipmaps(material: &Material, space: LightingSpace) -> bool {
    needs_of(material, space).next().is_none()
}

/// The same for the skybox.
pub(super) fn skybox_has_mipmaps(scene: &Scene, space: LightingSpace) -> bool {
    needs_of_skybox(scene, space).next().is_none()
}

/// A texture that needs mipmaps, their format, and the cost of building them.
type Need<'a> = (&'a Texture, TexelFormat, u64);

fn need(map: &Map, format: TexelFormat, layers: u64) -> Option<Need<'_>> {
    let texels: u64 = map.texture.size().map(u64::from).iter().product();
    (!map.texture.cache(format).is_up_to_date()).then_some((&map.texture, format, texels / layers))
}

fn needs_of(material: &Material, space: LightingSpace) -> impl Iterator<Item = Need<'_>> {
    /// An estimate of how many layers of leaves or smoke cover a pixel.
    const LAYERS: u64 = 16;
    let layers = if material.alpha == AlphaMode::Opaque {
        1
    } else {
        LAYERS
    };
    material.maps().filter_map(move |map| {
        need(
            map,
            TexelFormat::new(material.alpha_is_opacity(map), space),
            layers,
        )
    })
}

fn needs_of_skybox(scene: &Scene, space: LightingSpace) -> impl Iterator<Item = Need<'_>> {
    let faces = scene
        .skybox
        .iter()
        .flat_map(|skybox| skybox.cube_map.faces());
    faces.filter_map(move |face| need(face, TexelFormat::new(false, space), 1))
}

pub(super) fn meshlets_and_mipmaps(
    scene: &Scene,
    space: LightingSpace,
    pixels: usize,
) -> Result<(), OutOfMemory> {
    let parts = || scene.nodes().flat_map(|(_, node)| &node.parts);
    let particles = scene
        .nodes()
        .filter_map(|(_, node)| node.particles.as_deref());
    let materials = parts()
        .map(|part| &part.material)
        .chain(particles.map(|it| &it.material));
    let needs = materials.flat_map(|material| needs_of(material, space));
    let textures = choose_mip_levels(needs.chain(needs_of_skybox(scene, space)), pixels);

    let meshes = parts().map(|part| &*part.mesh);
    let mut meshes: Vec<_> = meshes.filter(|mesh| mesh.meshlets().is_none()).collect();
    meshes.sort_unstable_by_key(|&mesh| from_ref(mesh));
    meshes.dedup_by_key(|mesh| from_ref(*mesh));

    let (of_meshes, of_textures) = rayon::join(
        || meshes.par_iter().try_for_each(|mesh| mesh.build_meshlets()),
        || {
            textures
                .par_iter()
                .try_for_each(|&(texture, format, levels)| texture.build_mipmaps(format, levels))
        },
    );
    of_meshes.and(of_textures)
}

/// The textures that need mipmaps, each with their format, and the levels to build.
///
/// The textures that are cheapest to build, relative to how often they may be read, get all levels.
/// Once building costs more than computing the fine texels for every pixel would, the rest get only
/// their coarse levels.
fn choose_mip_levels<'a>(
    needs: impl Iterator<Item = Need<'a>>,
    pixels: usize,
) -> Vec<(&'a Texture, TexelFormat, Levels)> {
    const TEXELS_PER_PIXEL: u64 = 6;
    let mut needed: Vec<_> = needs.collect();
    needed.sort_unstable_by_key(|&(texture, format, cost)| (from_ref(texture), format, cost));
    needed.dedup_by_key(|(texture, format, _)| (from_ref(*texture), *format));
    needed.sort_unstable_by_key(|&(.., cost)| cost);

    let mut total_cost = 0;
    let mut chosen = Vec::new();
    for (texture, format, cost) in needed {
        total_cost += cost;
        let is_affordable = total_cost <= pixels as u64 * TEXELS_PER_PIXEL;
        let levels = if is_affordable {
            Levels::All
        } else {
            Levels::Coarse
        };
        chosen.push((texture, format, levels));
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
            let chosen = choose_mip_levels(
                materials
                    .iter()
                    .flat_map(|it| needs_of(it, LightingSpace::Linear)),
                pixels,
            )
            .into_iter();
            Vec::from_iter(
                chosen.map(|(texture, _, levels)| (texture.size()[0], levels == Levels::All)),
            )
        };
        assert_eq!(levels(48 * 48), [(700, false), (300, false), (1024, false)]);
        assert_eq!(levels(160 * 160), [(700, true), (300, true), (1024, false)]);
        assert_eq!(levels(512 * 512), [(700, true), (300, true), (1024, true)]);
    }
}
