//! The glTF 2.0 reader, for JSON files and binary GLB files.
//!
//! ```text
//! bytes --parse--> document --buffers, accessors--> meshes ---+--> nodes --> skins, animations
//!                          \--> materials and textures ------/
//! ```
//!
//! Only the meshes and images that the file's default scene uses are decoded.

mod accessors;
mod animations;
mod attributes;
mod buffers;
mod document;
mod draco;
mod entries;
mod extensions;
mod file;
mod hierarchy;
mod images;
mod materials;
mod memory;
mod meshes;
mod meshopt;
mod nodes;
mod optics;
mod parse;
mod repair;
mod skins;
mod specular_glossiness;

use super::context::{self, Context};
use super::optics::check_cameras_and_lights;
use super::{ImportError, Loaded, plain};
use buffers::Buffers;
use file::Gltf;
use hierarchy::Hierarchy;

/// Reads a JSON or GLB file. The contents decide which it is, not the file's extension.
pub(super) fn read(context: &Context, bytes: &[u8]) -> Result<Loaded, ImportError> {
    plain::refuse_empty(context, bytes)?;
    let (json, binary) = if bytes.starts_with(b"glTF") {
        parse::split_glb(context, bytes)?
    } else {
        (bytes, &[][..])
    };
    let json = context::text(json);
    let mut repaired = None;
    let document = parse::document(context, json.trim_end_matches(['\0', ' ']), &mut repaired)?;
    let gltf = Gltf {
        context: *context,
        document: &document,
        buffers: Buffers::read(context, &document, binary)?,
    };

    let hierarchy = Hierarchy::new(&gltf)?;
    let used = hierarchy.used(&document);
    memory::check_mesh_sizes(&gltf, &used)?;
    let (pending, textures) = materials::request(&gltf, &used)?;
    let (textures, meshes) =
        rayon::join(|| textures.decode(context), || meshes::build(&gltf, &used));
    let materials = pending.finish(context, &textures?)?;
    let meshes = meshes?;
    for primitive in meshes.iter().flatten() {
        primitive.warn_of_repairs(context);
    }
    extensions::warn_of_ignored(&gltf, &hierarchy, &used);

    let mut placed = nodes::place(&gltf, &hierarchy, &meshes, &materials)?;
    skins::bind(&gltf, &hierarchy, &mut placed)?;
    placed.scene.animations = animations::read(&gltf, &used, &mut placed)?;
    let mut scene = placed.scene;
    skins::detach_from_degenerate_nodes(&mut scene);
    scene.select_default_animations();
    check_cameras_and_lights(context, &mut scene);
    Ok(scene.into())
}
