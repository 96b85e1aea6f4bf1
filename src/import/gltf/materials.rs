//! Materials: their factors, and which texture goes in which map.

use super::document::{self, Document, TextureInfo};
use super::entries::optional_entry;
use super::file::Gltf;
use super::hierarchy::Used;
use super::images::{Images, PendingMap};
use super::specular_glossiness::Converter;
use crate::colour::Colour;
use crate::import::ImportError;
use crate::import::byte_colours::{BYTE_COLOUR_WARNING, scale_if_bytes};
use crate::import::context::Context;
use crate::import::textures::{OpacityChannel, TextureLoader, Textures, Usage};
use crate::math::Vec3;
use crate::scene::{AlphaMode, Map, Material};
use crate::shading::Shading;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The materials that are in use, by their index in the file. `None` is the default material.
pub(super) type Materials = BTreeMap<Option<usize>, Arc<Material>>;

/// Selects one of a material's maps.
type MapField = fn(&mut Material) -> &mut Option<Map>;

/// A texture that a material uses, and the map that it becomes.
pub(super) struct TextureSlot<'a> {
    field: MapField,
    usage: Usage,
    pub info: &'a TextureInfo,
}

/// Materials whose textures have not been decoded yet.
pub(super) struct Pending<'a>(Vec<PendingMaterial<'a>>);

struct PendingMaterial<'a> {
    index: Option<usize>,
    source: Option<&'a document::Material>,
    maps: Vec<(MapField, PendingMap<'a>)>,
}

/// Finds the used materials, and reads the files of their images.
pub(super) fn request<'a>(
    gltf: &'a Gltf,
    used: &Used,
) -> Result<(Pending<'a>, TextureLoader<'a>), ImportError> {
    let Gltf {
        context, document, ..
    } = gltf;
    let mut images = Images::new(gltf);
    let mut pending = Vec::new();
    for &index in &used.materials {
        let source = index.and_then(|index| {
            optional_entry(context, &document.materials, "material", index, "meshes")
        });
        let mut maps = Vec::new();
        for slot in source.into_iter().flat_map(texture_slots) {
            if let Some(map) = images.request(slot.info, slot.usage, &place(index))? {
                maps.push((slot.field, map));
            }
        }
        pending.push(PendingMaterial {
            index,
            source,
            maps,
        });
    }
    Ok((Pending(pending), images.loader))
}

fn place(index: Option<usize>) -> String {
    format!("materials[{}]", index.unwrap_or(0))
}

impl Pending<'_> {
    pub fn finish(self, context: &Context, textures: &Textures) -> Result<Materials, ImportError> {
        let default = document::Material::default();
        let mut converter = Converter::default();
        let mut materials = Materials::new();
        for pending in self.0 {
            let source = pending.source.unwrap_or(&default);
            let place = place(pending.index);
            let mut material = read_factors(context, source, &place);
            for (field, map) in pending.maps {
                *field(&mut material) = map.finish(textures);
            }
            // A missing map counts as white, which would make the whole surface emit light.
            let emissive = source.emissive_texture.as_ref();
            let expects_map = emissive.is_some_and(|info| !info.is_explicitly_none());
            if expects_map && material.emissive_map.is_none() {
                material.emissive = Vec3::ZERO;
            }
            if source.extensions.unlit.is_some() {
                material.shading = Shading::Unlit;
                material.emissive = Vec3::ZERO;
            } else if let Some(extension) = &source.extensions.specular_glossiness {
                converter.convert(context, extension, &mut material, &place)?;
            }
            materials.insert(pending.index, Arc::new(material));
        }
        Ok(materials)
    }
}

/// A material's normal map, if it has one and is lit.
pub(super) fn normal_map<'a>(document: &'a Document, material: usize) -> Option<&'a TextureInfo> {
    let material = document.materials.get(material)?;
    let is_lit = material.extensions.unlit.is_none();
    material.normal_texture.as_ref().filter(|_| is_lit)
}

/// The sets of texture coordinates that a material's maps use.
pub(super) fn uv_sets(document: &Document, material: usize) -> Vec<usize> {
    let slots = document.materials.get(material).map(texture_slots);
    slots
        .iter()
        .flatten()
        .map(|slot| slot.info.uv_set())
        .collect()
}

pub(super) fn texture_slots(source: &document::Material) -> Vec<TextureSlot<'_>> {
    let mut slots = Vec::new();
    let mut add = |field: MapField, usage, info| {
        if let Some(info) = Option::as_ref(info) {
            slots.push(TextureSlot { field, usage, info });
        }
    };
    let pbr = &source.pbr_metallic_roughness;
    let specular_glossiness = source.extensions.specular_glossiness.as_ref();
    let transmission = transmission(source);

    // A transmissive material is blended. That must not expose an alpha channel that `OPAQUE` ignores.
    let base_usage = if transmission > 0.0 && alpha_mode(source) == AlphaMode::Opaque {
        Usage::OpaqueColour
    } else {
        Usage::Colour
    };
    let base = specular_glossiness.map_or(&pbr.base_color_texture, |it| &it.diffuse_texture);
    add(|it| &mut it.base_map, base_usage, base);
    if source.extensions.unlit.is_some() {
        return slots;
    }
    if transmission > 0.0 {
        let usage = Usage::Transparency {
            channel: OpacityChannel::Red,
            amount: (transmission * 255.0).round() as u8,
        };
        let info = &source.extensions.transmission.transmission_texture;
        add(|it| &mut it.opacity_map, usage, info);
    }
    let (usage, info) = match specular_glossiness {
        Some(extension) => (Usage::Colour, &extension.specular_glossiness_texture),
        None => (Usage::Data, &pbr.metallic_roughness_texture),
    };
    add(|it| &mut it.reflectance_map, usage, info);
    add(|it| &mut it.normal_map, Usage::Data, &source.normal_texture);
    add(
        |it| &mut it.occlusion_map,
        Usage::Data,
        &source.occlusion_texture,
    );
    add(
        |it| &mut it.emissive_map,
        Usage::Colour,
        &source.emissive_texture,
    );
    slots
}

/// A metallic-roughness material without its maps.
fn read_factors(context: &Context, source: &document::Material, place: &str) -> Material {
    let pbr = &source.pbr_metallic_roughness;
    let extensions = &source.extensions;
    let base = match &extensions.specular_glossiness {
        Some(extension) => &extension.diffuse_factor,
        None => &pbr.base_color_factor,
    };
    let base = colour_factor(context, base.as_deref().unwrap_or_default(), place);
    let [metallic, roughness] = [pbr.metallic_factor, pbr.roughness_factor]
        .map(|factor| factor.unwrap_or(1.0).clamp(0.0, 1.0));
    let emissive_strength = extensions.emission.emissive_strength.unwrap_or(1.0);
    let normal_scale = source.normal_texture.as_ref().and_then(|it| it.scale);
    let occlusion_strength = source.occlusion_texture.as_ref().and_then(|it| it.strength);
    let mut material = Material {
        name: source.name.clone().unwrap_or_default(),
        shading: Shading::MetallicRoughness {
            metallic,
            roughness,
        },
        base,
        alpha: alpha_mode(source),
        emissive: Vec3::from(source.emissive_factor) * emissive_strength,
        normal_scale: normal_scale.unwrap_or(1.0),
        occlusion_strength: occlusion_strength.unwrap_or(1.0),
        double_sided: source.double_sided,
        ..Material::default()
    };
    let transmission = transmission(source);
    if transmission > 0.0 {
        // The alpha mode gives the coverage of the surface. Transmission applies to the covered part.
        let coverage = match material.alpha {
            AlphaMode::Opaque => 1.0,
            AlphaMode::Mask(cutoff) => f32::from(material.base.a >= cutoff),
            _ => material.base.a,
        };
        let opacity = if extensions.transmission.transmission_texture.is_some() {
            1.0
        } else {
            1.0 - transmission
        };
        material.alpha = AlphaMode::Blend;
        material.base.a = coverage * opacity;
    }
    material
}

/// A colour whose missing components are 1. Some exporters write 0 to 255 instead of 0 to 1.
fn colour_factor(context: &Context, components: &[f32], place: &str) -> Colour {
    let mut colour = [std::array::from_fn(|i| {
        components.get(i).copied().unwrap_or(1.0)
    })];
    if scale_if_bytes(&mut colour) {
        context.warn(place, BYTE_COLOUR_WARNING);
    }
    Colour::from(colour[0])
}

fn alpha_mode(source: &document::Material) -> AlphaMode {
    let mode = source.alpha_mode.as_deref().unwrap_or_default();
    match mode.to_ascii_uppercase().as_str() {
        "MASK" => AlphaMode::Mask(source.alpha_cutoff.unwrap_or(0.5)),
        "BLEND" => AlphaMode::Blend,
        _ => AlphaMode::Opaque,
    }
}

/// How much `KHR_materials_transmission` lowers the opacity, where its texture is 1.
///
/// There is no refraction, so glass is alpha blended. It keeps a quarter of its opacity, so that its tint
/// and its highlights are visible.
fn transmission(source: &document::Material) -> f32 {
    let pbr = &source.pbr_metallic_roughness;
    if source.extensions.unlit.is_some() {
        return 0.0;
    }
    // Metal transmits no light. If the metallic value comes from a texture, it is taken as 0.
    let metallic = if pbr.metallic_roughness_texture.is_some() {
        0.0
    } else {
        pbr.metallic_factor.unwrap_or(1.0)
    };
    let factor = source.extensions.transmission.transmission_factor;
    0.75 * factor.clamp(0.0, 1.0) * (1.0 - metallic.clamp(0.0, 1.0))
}
