//! Checks sizes against the limits before memory is allocated.

use super::document::{Primitive, Unsigned};
use super::file::Gltf;
use super::hierarchy::Used;
use crate::import::context::Context;
use crate::import::{ImportError, Limit};
use bytemuck::Zeroable;

/// Two characters of JSON, `{}`, can become a struct of hundreds of bytes.
pub(super) fn check_json_size(context: &Context, json: &str) -> Result<(), ImportError> {
    const BYTES_PER_OBJECT: usize = 256;
    let objects = memchr::memchr_iter(b'{', json.as_bytes()).count();
    context.check(
        Limit::UnpackedSize,
        objects.saturating_mul(BYTES_PER_OBJECT),
    )
}

/// Checks the number of triangles and vertices that the used meshes declare.
pub(super) fn check_mesh_sizes(gltf: &Gltf, used: &Used) -> Result<(), ImportError> {
    let count =
        |accessor: Option<&Unsigned>| Some(gltf.document.accessors.get(accessor?.0)?.count.0);
    let (mut triangles, mut indices) = (0usize, 0usize);
    for (_, primitive) in used.primitives(gltf.document) {
        let index_count = count(primitive.indices.as_ref())
            .or(count(primitive.attributes.get("POSITION")))
            .unwrap_or(0);
        triangles = triangles.saturating_add(index_count / indices_per_primitive(primitive));
        indices = indices.saturating_add(index_count);
    }
    gltf.context.check(Limit::Triangles, triangles)?;

    // Accessors that have no buffer view, are compressed or are shared can describe far more geometry than
    // the file stores. That excess is charged with the memory that it needs up to the end of a frame.
    const INDICES_PER_STORED_BYTE: usize = 4;
    const BYTES_PER_INDEX: usize = 64;
    let stored = gltf.buffers.stored_size();
    let excess = indices.saturating_sub(stored.saturating_mul(INDICES_PER_STORED_BYTE));
    let bytes = excess.saturating_mul(BYTES_PER_INDEX);
    gltf.context.check(Limit::UnpackedSize, bytes)
}

/// The indices that each further triangle, line or point needs.
fn indices_per_primitive(primitive: &Primitive) -> usize {
    const LINES: usize = 1;
    const TRIANGLES: usize = 4;
    match primitive.mode.map_or(TRIANGLES, |mode| mode.0) {
        TRIANGLES => 3,
        LINES => 2,
        _ => 1,
    }
}

/// Allocates `length` zeroed elements, and counts them towards [`Limit::UnpackedSize`].
pub(super) fn allocate<T: Zeroable>(
    context: &Context,
    length: usize,
) -> Result<Vec<T>, ImportError> {
    context.spend(Limit::UnpackedSize, length.saturating_mul(size_of::<T>()))?;
    bytemuck::try_zeroed_vec(length).map_err(|()| context.out_of_memory())
}
