//! Code shared by OBJ, STL and PLY, which store plain geometry with optional vertex colours.

use super::context::Context;
use super::mesh::place;
use super::{ImportError, Loaded};
use crate::colour::Colour;
use crate::math::{Axes, DVec3, UpAxis};
use crate::scene::{AlphaMode, Material, Mesh, Node, Part, Scene};

/// A failed export leaves an empty file, which gets its own message.
pub(super) fn refuse_empty(context: &Context, bytes: &[u8]) -> Result<(), ImportError> {
    if bytes.is_empty() {
        Err(context.invalid("", "the file is empty"))
    } else {
        Ok(())
    }
}

/// The colour of a surface for which the file gives none.
pub(super) fn grey() -> Colour {
    Colour::srgb(0.8, 0.8, 0.8)
}

/// The default material of a mesh: light grey, or white if the mesh has vertex colours.
///
/// It is double-sided, because winding is often inconsistent in these formats.
pub(super) fn material_for(mesh: &Mesh) -> Material {
    let base = if mesh.colours().is_empty() {
        grey()
    } else {
        Colour::WHITE
    };
    let alpha = if has_alpha(mesh) {
        AlphaMode::Blend
    } else {
        AlphaMode::Opaque
    };
    Material {
        base,
        alpha,
        double_sided: true,
        ..Material::default()
    }
}

/// Whether any vertex has an alpha below 1.
pub(super) fn has_alpha(mesh: &Mesh) -> bool {
    mesh.colours().iter().any(|colour| colour[3] < 1.0)
}

/// A scene of named objects, whose positions are relative to `origin`. An unnamed object gets the file's name.
pub(super) fn scene(
    context: &Context,
    up: UpAxis,
    origin: DVec3,
    objects: impl IntoIterator<Item = (String, Vec<Part>)>,
) -> Loaded {
    let mut scene = Scene::new();
    scene.axes = Axes::right_handed(up);
    let stem = context
        .file
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    for (name, mut parts) in objects {
        parts.retain(|part| part.mesh.primitive_count() > 0);
        let node = scene.add(Node::default().named(if name.is_empty() {
            stem.to_string()
        } else {
            name
        }));
        place(&mut scene, node, origin, parts);
    }
    scene.into()
}
