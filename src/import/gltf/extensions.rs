//! Which extensions are supported, and the warnings for those that are ignored.

use super::document::{Document, Index, OtherExtensions};
use super::file::Gltf;
use super::hierarchy::{Hierarchy, Used};
use super::materials;
use crate::import::ImportError;
use crate::import::context::Context;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fmt::Display;

/// The extensions that a file may require.
const SUPPORTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

/// The prefixes of extensions that do not change a picture: metadata, physics, sound, interaction,
/// lower levels of detail, and alternative encodings of an image.
const WITHOUT_VISUAL_EFFECT: &[&str] = &[
    "AGI_",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_structural_metadata",
    "EXT_texture_avif",
    "FB_",
    "KHR_audio",
    "KHR_implicit_shapes",
    "KHR_interactivity",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_physics",
    "KHR_texture_basisu",
    "KHR_xmp",
    "MSFT_audio",
    "MSFT_lod",
    "MSFT_packing",
    "MSFT_texture_dds",
    "OMI_",
];

/// Refuses a file that requires an unsupported extension.
pub(super) fn check_required(context: &Context, document: &Document) -> Result<(), ImportError> {
    let required = document.extensions_required.iter().map(String::as_str);
    let unsupported: BTreeSet<_> = required.filter(|name| !SUPPORTED.contains(name)).collect();
    if unsupported.is_empty() {
        return Ok(());
    }
    let names = Vec::from_iter(unsupported).join(", ");
    Err(context.unsupported(
        "extensionsRequired",
        format_args!("the file needs {names}, which is not supported; export it without"),
    ))
}

/// Gives one warning for each ignored extension that would change the picture of the default scene.
pub(super) fn warn_of_ignored(gltf: &Gltf, hierarchy: &Hierarchy, used: &Used) {
    let Gltf {
        context, document, ..
    } = gltf;
    let check = |place: &dyn Display, extensions: &OtherExtensions| {
        for (name, value) in extensions {
            if changes_picture(name, value) {
                warn(context, place, name);
            }
        }
    };
    for (index, material) in used.materials(document) {
        let place = format_args!("materials[{index}]");
        if material.extensions.unlit.is_none() {
            check(&place, &material.extensions.other);
        }
        for slot in materials::texture_slots(material) {
            check(&place, &slot.info.extensions.other);
            let index = slot.info.index.and_then(Index::get);
            if let Some(texture) = index.and_then(|index| document.textures.get(index)) {
                check(&place, &texture.extensions.other);
            }
        }
    }
    for (index, primitive) in used.primitives(document) {
        let place = format_args!("meshes[{index}]");
        let extensions = &primitive.extensions;
        check(&place, &extensions.other);
        let default = primitive.material.and_then(Index::get);
        let mut variants = extensions.variants.mappings.iter();
        if variants.any(|variant| variant.material.and_then(Index::get) != default) {
            warn(context, &place, "KHR_materials_variants");
        }
    }
    for (index, node) in hierarchy.visible_nodes(document) {
        check(&format_args!("nodes[{index}]"), &node.extensions.other);
    }
    if let Some(scene) = hierarchy.scene {
        let extensions = &document.scenes[scene].extensions;
        check(&format_args!("scenes[{scene}]"), extensions);
    }
    check(&"extensions", &document.extensions.other);
}

fn warn(context: &Context, place: &dyn Display, name: &str) {
    context.warn(
        place,
        format_args!("the extension {name:.80} is not supported; the model is drawn without it"),
    );
}

/// Whether an extension object has values that differ from the ones that switch it off.
fn changes_picture(name: &str, extension: &Value) -> bool {
    let differs = |member: &str, default: f64| match &extension[member] {
        Value::Array(numbers) => numbers.iter().any(|number| *number != default),
        Value::Number(number) => number.as_f64() != Some(default),
        _ => false,
    };
    let has = |member: &str| !extension[member].is_null();
    match name {
        "KHR_materials_anisotropy" => differs("anisotropyStrength", 0.0),
        "KHR_materials_clearcoat" => differs("clearcoatFactor", 0.0),
        "KHR_materials_diffuse_transmission" => differs("diffuseTransmissionFactor", 0.0),
        "KHR_materials_dispersion" => differs("dispersion", 0.0),
        "KHR_materials_ior" => differs("ior", 1.5),
        "KHR_materials_iridescence" => differs("iridescenceFactor", 0.0),
        "KHR_materials_sheen" => differs("sheenColorFactor", 0.0),
        "KHR_materials_specular" => {
            differs("specularFactor", 1.0)
                || differs("specularColorFactor", 1.0)
                || has("specularTexture")
                || has("specularColorTexture")
        }
        "KHR_materials_volume" => differs("thicknessFactor", 0.0),
        // The document's object only names the variants. Primitives select them.
        "KHR_materials_variants" => false,
        _ => {
            let mut prefixes = WITHOUT_VISUAL_EFFECT.iter();
            !extension.is_null() && !prefixes.any(|prefix| name.starts_with(prefix))
        }
    }
}
