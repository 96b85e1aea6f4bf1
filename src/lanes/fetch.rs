//! Gathers: each lane loads from its own index in an array.

use super::shuffles::join;
use super::{Floats, Ints, LANES, Lanes, Simd, SimdBase, SimdInto, transpose_quartets};
use fearless_simd::{Bytes, i32x4};

/// Loads 16 bytes into each quartet (group of four lanes). For quartet `q` they start at
/// `items[index[4 * q + member]]`.
///
/// Plain loads are faster than the processors' gather instructions, and need no `unsafe`.
#[inline(always)]
pub(crate) fn gather_quartets<S: Simd, T: bytemuck::Pod>(
    simd: S,
    items: &[T],
    index: &[u32; LANES],
    member: usize,
) -> Ints<S> {
    let mut parts = [i32x4::splat(simd, 0); 4];
    for (part, quartet) in parts.iter_mut().zip(index.as_chunks::<4>().0) {
        *part = bytes_at::<T, [i32; 4]>(items, quartet[member]).simd_into(simd);
    }
    join(parts)
}

/// Gathers the four floats that start at `items[index]`, for each lane's index.
#[inline(always)]
pub(crate) fn gather_vec4<S: Simd, T: bytemuck::Pod>(
    simd: S,
    items: &[T],
    index: &[u32; LANES],
) -> [Floats<S>; 4] {
    let mut members = [Ints::splat(simd, 0); 4];
    for (member, vector) in members.iter_mut().enumerate() {
        *vector = gather_quartets(simd, items, index, member);
    }
    let [x, y, z, w] = transpose_quartets(members);
    [x.bitcast(), y.bitcast(), z.bitcast(), w.bitcast()]
}

/// Gathers the two 32-bit words that start at `items[index]`, for each lane's index, into consecutive
/// pairs.
#[inline(always)]
pub(crate) fn gather_pairs<T: bytemuck::Pod>(
    items: &[T],
    index: &[u32; LANES],
    pairs: &mut [Lanes<i32>; 2],
) {
    for (lanes, index) in pairs.iter_mut().zip(index.as_chunks::<{ LANES / 2 }>().0) {
        let slots = bytemuck::cast_mut::<_, [[i32; 2]; LANES / 2]>(&mut lanes.0);
        for (pair, &index) in slots.iter_mut().zip(index) {
            *pair = bytes_at(items, index);
        }
    }
}

/// Gathers the two floats that start at `items[index]`, for each lane's index.
#[inline(always)]
pub(crate) fn gather_vec2<S: Simd, T: bytemuck::Pod>(
    simd: S,
    items: &[T],
    index: &[u32; LANES],
) -> [Floats<S>; 2] {
    let mut fetched = Default::default();
    gather_pairs(items, index, &mut fetched);
    let (first, second) = fetched[0].load(simd).deinterleave(fetched[1].load(simd));
    [first.bitcast(), second.bitcast()]
}

/// Loads the bytes that start at `items[index]`, with a single bounds check.
#[inline(always)]
fn bytes_at<T: bytemuck::Pod, Bytes: bytemuck::Pod>(items: &[T], index: u32) -> Bytes {
    let count = const { size_of::<Bytes>().div_ceil(size_of::<T>()) };
    let max_index = items
        .len()
        .checked_sub(count)
        .expect("the array is long enough for one load");
    assert!(index as usize <= max_index);
    bytemuck::pod_read_unaligned(
        &bytemuck::cast_slice(&items[index as usize..][..count])[..size_of::<Bytes>()],
    )
}
