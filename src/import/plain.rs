//! What OBJ, STL and PLY have in common: they are plain geometry, with perhaps a colour at each vertex.

use super::context::Context;
use super::mesh::place;
use super::{ImportError, Loaded};
use crate::colour::{Colour, linear_from_srgb};
use crate::math::{Axes, DVec3, UpAxis};
use crate::scene::{AlphaMode, Material, Mesh, Node, Part, Scene};
use rayon::prelude::*;

/// A failed export leaves an empty file, and that is the best thing to say of it.
pub(super) fn refuse_empty(context: &Context, bytes: &[u8]) -> Result<(), ImportError> {
    if bytes.is_empty() {
        Err(context.invalid("", "the file is empty"))
    } else {
        Ok(())
    }
}

/// The look of a mesh for which its file gives no material: light grey, unless it has colours of its own.
///
/// It is two-sided, because these formats' winding is often mixed.
pub(super) fn material_for(mesh: &Mesh) -> Material {
    let base = if mesh.colours().is_empty() {
        Colour::srgb(0.8, 0.8, 0.8)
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

/// Whether some vertex is less than solid.
pub(super) fn has_alpha(mesh: &Mesh) -> bool {
    mesh.colours().iter().any(|colour| colour[3] < 1.0)
}

/// A scene of named objects, whose positions count from `origin`. One without a name takes the file's.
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

/// Turns sRGB colours as a file has them into linear light. A negative number stands for none, and becomes 1.
///
/// Whether they run to 1, 255 or 65535 is seen from the greatest of them, but it is no less than `least_unit`.
pub(super) fn linearise(colours: &mut [[f32; 4]], least_unit: f32) {
    let greatest = |channels: std::ops::Range<usize>| {
        let values = colours
            .iter()
            .flat_map(|colour| &colour[channels.clone()])
            .filter(|value| value.is_finite());
        values.fold(
            0.0,
            |greatest, &value| if value > greatest { value } else { greatest },
        )
    };
    let unit_for = |greatest: f32| match greatest {
        ..2.0 => least_unit,
        ..=255.0 => 255.0,
        _ => 65_535.0,
    };
    let most_alpha = greatest(3..4);
    let (unit, alpha_unit) = (unit_for(greatest(0..3)), unit_for(most_alpha));
    let codes: [f32; 256] =
        std::array::from_fn(|code| linear_from_srgb((code as f32 / unit).min(1.0)));
    let linear = |value: f32| match value {
        ..0.0 => 1.0,
        _ if f32::from(value as u8) == value => codes[value as usize],
        _ => linear_from_srgb((value / unit).min(1.0)),
    };
    colours
        .par_iter_mut()
        .with_min_len(4096)
        .for_each(|[red, green, blue, alpha]| {
            [*red, *green, *blue] = [*red, *green, *blue].map(linear);
            // Programs that have no use for alpha leave it at zero throughout.
            *alpha = if *alpha < 0.0 || most_alpha == 0.0 {
                1.0
            } else {
                (*alpha / alpha_unit).min(1.0)
            };
        });
}
