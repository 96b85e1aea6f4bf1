//! glTF 2.0, as JSON or packed in a GLB file.
//!
//! ```text
//! bytes --> document --buffers, arrays--> meshes ---+--> nodes --> animations
//!                    \--> materials and textures --/
//! ```
//!
//! Only the meshes and images that the file's default scene uses are decoded.

mod animations;
mod arrays;
mod buffers;
mod document;
mod draco;
mod entries;
mod file;
mod hierarchy;
mod materials;
mod mend;
mod meshes;
mod meshopt;
mod nodes;

use super::context::{self, Context};
use super::{ImportError, Loaded, plain};
use buffers::Buffers;
use document::{Asset, Document, Version};
use file::Gltf;
use hierarchy::Hierarchy;
use std::fmt::Display;

/// The extensions that a file may require.
const SUPPORTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_transform",
];

/// Reads either form, whatever the file's extension says.
pub(super) fn read(context: &Context, bytes: &[u8]) -> Result<Loaded, ImportError> {
    plain::refuse_empty(context, bytes)?;
    let (json, binary) = if bytes.starts_with(b"glTF") {
        split_glb(context, bytes)?
    } else {
        (bytes, &[][..])
    };
    let json = context::text(json);
    let mut mended = None;
    let document = parse(context, json.trim_end_matches(['\0', ' ']), &mut mended)?;
    let gltf = Gltf {
        context: *context,
        document: &document,
        buffers: Buffers::read(context, &document, binary)?,
    };

    let hierarchy = Hierarchy::new(&gltf)?;
    let used_meshes = hierarchy.used_meshes(&document);
    meshes::check_size(&gltf, &used_meshes)?;
    let (pending, textures) = materials::request(&gltf, &used_meshes)?;
    let (textures, meshes) = rayon::join(
        || textures.decode(context),
        || meshes::build(&gltf, &used_meshes),
    );
    let (materials, meshes) = (pending.finish(&textures?), meshes?);
    meshes
        .iter()
        .flatten()
        .for_each(|primitive| primitive.warn_of_repairs(context));

    let mut placed = nodes::place(&gltf, &hierarchy, &meshes, &materials)?;
    placed.scene.animations = animations::read(&gltf, &mut placed)?;
    placed.scene.select_default_animations();
    Ok(placed.scene.into())
}

/// The JSON chunk and the binary chunk of a GLB file.
fn split_glb<'a>(context: &Context, bytes: &'a [u8]) -> Result<(&'a [u8], &'a [u8]), ImportError> {
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    if let Some(version) = word(4).filter(|&version| version != 2) {
        return Err(wrong_version(context, version));
    }
    let (mut json, mut binary, mut at) = (None, None, 12);
    while let (Some(length), Some(kind)) = (word(at), bytes.get(at + 4..at + 8)) {
        let wanted = match kind {
            b"JSON" => &mut json,
            b"BIN\0" => &mut binary,
            _ if length > bytes.len() - at - 8 => break,
            _ => &mut None,
        };
        let chunk = bytes[at + 8..].get(..length).ok_or_else(|| {
            let message = format!(
                "the file is cut off: a chunk of {length} bytes has only {}",
                bytes.len() - at - 8
            );
            context.invalid(format_args!("byte {at}"), message)
        })?;
        wanted.get_or_insert(chunk);
        at += 8 + length;
    }
    Ok((
        json.ok_or_else(|| context.invalid("", "the file is cut off before its JSON"))?,
        binary.unwrap_or_default(),
    ))
}

/// JSON that had to be mended is kept in `mended`.
fn parse<'a>(
    context: &Context,
    json: &'a str,
    mended: &'a mut Option<String>,
) -> Result<Document<'a>, ImportError> {
    let check_version = |asset: &Asset| {
        let [version, least] =
            [&asset.version, &asset.min_version].map(|it| it.to_string().replace('"', ""));
        if !matches!(version.split('.').next(), Some("2" | "null")) {
            return Err(wrong_version(context, version));
        }
        // A later 2.x can be read as 2.0, unless it says otherwise.
        if least.parse().is_ok_and(|least: f64| least > 2.0) {
            Err(wrong_version(context, least))
        } else {
            Ok(())
        }
    };
    let mut document: Document = serde_json::from_str(json).or_else(|error| {
        // Version 1 has another shape altogether, and that is the better thing to say.
        serde_json::from_str(json).map_or(Ok(()), |only: Version| check_version(&only.asset))?;
        if !error.is_eof()
            && let Some(text) = mend::mended(context, json)?
            && let Ok(document) = serde_json::from_str(mended.insert(text))
        {
            return Ok(document);
        }
        let cause = if error.is_eof() {
            "the file is cut off"
        } else {
            "this is not sound glTF"
        };
        let line = json
            .lines()
            .nth(error.line().saturating_sub(1))
            .unwrap_or_default();
        let near = line[line.floor_char_boundary(error.column().saturating_sub(20))..].trim();
        Err(context.invalid("", format_args!("{cause}: {error}, near `{near:.40}`")))
    })?;
    check_version(&document.asset)?;
    // It is searched for each material.
    document.extensions_required.sort();
    document.extensions_required.dedup();
    let required = document.extensions_required.iter().map(String::as_str);
    match required
        .filter(|name| !SUPPORTED.contains(name))
        .collect::<Vec<_>>()
        .join(", ")
    {
        names if names.is_empty() => Ok(document),
        names => Err(context.unsupported(
            "extensionsRequired",
            format_args!("the file needs {names}, which is not supported; export it without"),
        )),
    }
}

fn wrong_version(context: &Context, version: impl Display) -> ImportError {
    context.unsupported(
        "",
        format_args!("this is glTF version {version}; only version 2.0 is read, so convert it"),
    )
}
