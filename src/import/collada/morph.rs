//! `<morph>`: the offsets from a base geometry to a morph target.

use super::geometry::{Geometry, Primitive};
use crate::math::Vec3;
use crate::scene::MorphTarget;

/// The offsets for one primitive of `base`. A `RELATIVE` target already consists of offsets.
pub(super) fn morph_target(
    base: &Geometry,
    part: usize,
    target: &Geometry,
    is_relative: bool,
) -> MorphTarget {
    let primitive = &base.primitives[part];
    let position_offset = |&index: &u32| {
        let [from, to] = [base, target]
            .map(|geometry| geometry.origin + geometry.positions[index as usize].as_dvec3());
        let offset = if is_relative { to } else { to - from };
        offset.as_vec3()
    };
    let normals = match target.primitives.get(part) {
        Some(target) => normal_offsets(primitive, target, is_relative),
        None => Vec::new(),
    };
    MorphTarget {
        positions: primitive.sources.iter().map(position_offset).collect(),
        normals,
        tangents: Vec::new(),
    }
}

/// For each vertex of the base mesh, the offset of its normal. Empty unless both primitives store normals.
fn normal_offsets(base: &Primitive, target: &Primitive, is_relative: bool) -> Vec<Vec3> {
    /// The search is bounded, because any number of faces can share one position.
    const MAX_CANDIDATES: usize = 64;
    // The face-vertices of the two primitives correspond. Each entry is a position index, the base
    // normal, and its offset.
    let mut face_vertices = Vec::new();
    for (&(position, from), &(target_position, to)) in
        base.stored_normals.iter().zip(&target.stored_normals)
    {
        let from = from.normalize_or_zero();
        let offset = if is_relative {
            to
        } else {
            to.normalize_or(from) - from
        };
        if position == target_position && offset.is_finite() {
            face_vertices.push((position, from, offset));
        }
    }
    if face_vertices.is_empty() {
        return Vec::new();
    }
    face_vertices.sort_by_key(|&(position, ..)| position);

    // A vertex came from the face-vertex that has its position and its normal. The mesh builder may
    // have reversed that normal, and the offset is then reversed too.
    let offset_of = |(&position, &normal): (&u32, &Vec3)| {
        let first = face_vertices.partition_point(|&(other, ..)| other < position);
        let mut best_cosine = 0.0f32;
        let mut best_offset = Vec3::ZERO;
        for &(other, from, offset) in face_vertices[first..].iter().take(MAX_CANDIDATES) {
            if other != position {
                break;
            }
            let cosine = from.dot(normal);
            // Of two opposite normals, as on a double-sided face, the one that was not reversed is preferred.
            if (cosine.abs(), cosine) > (best_cosine.abs(), best_cosine) {
                best_cosine = cosine;
                best_offset = offset * cosine.signum();
            }
        }
        best_offset
    };
    base.sources
        .iter()
        .zip(base.mesh.normals())
        .map(offset_of)
        .collect()
}
