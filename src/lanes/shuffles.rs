//! Shuffles: operations that move values between lanes.
//!
//! A *quartet* is a group of four lanes: a 128-bit block. Shuffles within quartets are cheap on every
//! processor. Other shuffles are cheap only if all 16 lanes are in one register.

use super::{
    Floats, Ints, LANES, Lanes, Select, Simd, SimdBase, SimdInto, SimdMask, mask_from_bits,
};
use fearless_simd::{Bytes, SimdCombine, SimdSplit, i16x8, i32x4, i64x2, mask8x64, u8x16, u8x64};

/// Whether all 16 lanes are in one register.
#[inline(always)]
pub(crate) fn shuffles_are_cheap<S: Simd>(_: S) -> bool {
    S::f32s::LEN == LANES
}

/// Shuffle indices for each mask of eight lanes. The first table is for [`compress`]: the lane that
/// each packed value comes from. The second is for [`expand`]: each lane's index in the packed values.
static SHUFFLE_INDICES: [[[u8; 8]; 256]; 2] = {
    let mut for_compress = [[0; 8]; 256];
    let mut for_expand = [[0; 8]; 256];
    let mut at = 0usize;
    while at < 256 * 8 {
        let (bits, lane) = (at / 8, at % 8);
        let packed_index = (bits & ((1 << lane) - 1)).count_ones() as usize;
        for_compress[bits][packed_index] = lane as u8;
        for_expand[bits][lane] = packed_index as u8;
        at += 1;
    }
    [for_compress, for_expand]
};

/// Compress (left-pack): stores the lanes whose bits are set at the start of `packed`. The rest of
/// `packed` is unspecified.
#[inline(always)]
pub(crate) fn compress<S: Simd>(values: Ints<S>, lanes: u16, packed: &mut [i32; LANES]) {
    let simd = values.simd;
    if shuffles_are_cheap(simd) {
        return values
            .compress(mask_from_bits(simd, lanes))
            .store_slice(packed);
    } else if has_128_bit_registers(simd) && lanes == u16::MAX {
        return values.store_slice(packed);
    }
    let halves: [[f32; 8]; 2] = bytemuck::cast(*values);
    let bits = lanes.to_le_bytes();
    for (half, at) in [(0, 0), (1, bits[0].count_ones() as usize)] {
        let moved = lookup_8(
            simd,
            &halves[half],
            &SHUFFLE_INDICES[0][usize::from(bits[half])],
        );
        packed[at..][..8].copy_from_slice(&bytemuck::cast::<_, [i32; 8]>(moved));
    }
}

/// Expand, the inverse of [`compress`]. The lanes whose bits are not set are unspecified.
#[inline(always)]
pub(crate) fn expand<S: Simd>(simd: S, packed: &[f32; LANES], lanes: u16) -> Floats<S> {
    if shuffles_are_cheap(simd) {
        return Floats::from_slice(simd, packed).expand(mask_from_bits(simd, lanes));
    } else if has_128_bit_registers(simd) && lanes == u16::MAX {
        return Floats::from_slice(simd, packed);
    }
    let mut halves = [[0.0; 8]; 2];
    let bits = lanes.to_le_bytes();
    for (half, at) in [(0, 0), (1, bits[0].count_ones() as usize)] {
        halves[half] = lookup_8(
            simd,
            &packed[at..].as_chunks().0[0],
            &SHUFFLE_INDICES[1][usize::from(bits[half])],
        );
    }
    Floats::from_slice(simd, halves.as_flattened())
}

#[inline(always)]
fn lookup_8<S: Simd>(simd: S, table: &[f32; 8], index: &[u8; 8]) -> [f32; 8] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return super::x86::permute_8(avx2, *table, *index);
    }
    let _ = simd;
    let mut found = [0.0; 8];
    for (found, &index) in found.iter_mut().zip(index) {
        *found = table[usize::from(index) % 8];
    }
    found
}

/// `table[index % 16]` in each lane.
#[inline(always)]
pub(crate) fn lookup<S: Simd>(table: &Lanes<f32>, index: Ints<S>) -> Floats<S> {
    let simd = index.simd;
    #[cfg(target_arch = "x86_64")]
    {
        if let Some(avx512) = simd.level().as_avx512() {
            return super::x86::permute_16(avx512, *table.load(avx512), *index).simd_into(simd);
        }
        if let Some(avx2) = simd.level().as_avx2() {
            let (low, high) = index.split();
            let low: fearless_simd::f32x8<S> =
                super::x86::permute_8_of_16(avx2, table.0, *low).simd_into(simd);
            return low.combine(super::x86::permute_8_of_16(avx2, table.0, *high));
        }
    }
    if cfg!(target_arch = "aarch64") {
        // Arm can look bytes up in four registers at once.
        let bytes: u8x64<S> = ((index & (LANES as i32 - 1)) * 0x0404_0404 + 0x0302_0100).bitcast();
        return table.load(simd).swizzle_dyn(bytes);
    }
    let mut found = [0.0; LANES];
    for lane in 0..LANES {
        found[lane] = table.0[index[lane] as usize % LANES];
    }
    found.simd_into(simd)
}

/// Whether a register holds just one quartet. SSE2 is such a case, and it has no byte shuffle.
#[inline(always)]
fn has_128_bit_registers<S: Simd>(_: S) -> bool {
    S::f32s::LEN == 4
}

#[inline(always)]
fn split<S: Simd>(values: Ints<S>) -> [i32x4<S>; 4] {
    let (low, high) = values.split();
    let ((a, b), (c, d)) = (low.split(), high.split());
    [a, b, c, d]
}

#[inline(always)]
pub(super) fn join<S: Simd>([a, b, c, d]: [i32x4<S>; 4]) -> Ints<S> {
    a.combine(b).combine(c.combine(d))
}

/// Fills each quartet with copies of its lane `member`.
#[inline(always)]
pub(crate) fn broadcast_in_quartets<S: Simd>(values: Ints<S>, member: usize) -> Ints<S> {
    if has_128_bit_registers(values.simd) {
        let mut quartets = split(values);
        for quartet in &mut quartets {
            *quartet = i32x4::splat(values.simd, quartet[member]);
        }
        return join(quartets);
    }
    const BYTES: [[u8; 4]; 4] = [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11], [12, 13, 14, 15]];
    shuffle_quartets(values, bytemuck::cast([BYTES[member]; 4]))
}

/// Reorders the bytes within each quartet: byte `i` of the result is byte `bytes[i]` of the input.
#[inline(always)]
pub(crate) fn shuffle_quartets<S: Simd>(values: Ints<S>, bytes: [u8; 16]) -> Ints<S> {
    values.swizzle_dyn_within_blocks(u8x64::from_slice(values.simd, [bytes; 4].as_flattened()))
}

/// Interleaves `a` and `b` in elements of `WIDTH` bytes, within each quartet. The first result comes
/// from the low half of each quartet, and the second from the high half.
#[inline(always)]
pub(crate) fn zip_quartets<S: Simd, const WIDTH: usize>(a: Ints<S>, b: Ints<S>) -> [Ints<S>; 2] {
    if has_128_bit_registers(a.simd) {
        let (mut low, mut high) = (split(a), split(b));
        for (a, b) in low.iter_mut().zip(&mut high) {
            [*a, *b] = match WIDTH {
                2 => zip::<S, i16x8<S>>(*a, *b),
                4 => zip::<S, i32x4<S>>(*a, *b),
                _ => zip::<S, i64x2<S>>(*a, *b),
            };
        }
        return [join(low), join(high)];
    }
    let (low, high, from_a) = const {
        let mut low = [0; 16];
        let mut high = [0; 16];
        let mut from_a = 0u64;
        let mut byte = 0;
        while byte < 16 {
            low[byte] = (byte / (2 * WIDTH) * WIDTH + byte % WIDTH) as u8;
            high[byte] = low[byte] + 8;
            from_a |= (1 - (byte / WIDTH % 2) as u64) * (0x0001_0001_0001_0001 << byte);
            byte += 1;
        }
        (low, high, from_a)
    };
    // The compiler merges the two shuffles and the `select` into one instruction.
    let from_a = mask8x64::from_bitmask(a.simd, from_a);
    let mut zipped = [a, b];
    for (zipped, bytes) in zipped.iter_mut().zip([low, high]) {
        let a: u8x64<S> = shuffle_quartets(a, bytes).bitcast();
        let b: u8x64<S> = shuffle_quartets(b, bytes).bitcast();
        *zipped = from_a.select(a, b).bitcast();
    }
    zipped
}

#[inline(always)]
fn zip<S: Simd, V: SimdBase<S, ByteVector = u8x16<S>>>(a: i32x4<S>, b: i32x4<S>) -> [i32x4<S>; 2] {
    let (low, high) = a.bitcast::<V>().interleave(b.bitcast::<V>());
    [low.bitcast(), high.bitcast()]
}

/// A 4x4 transpose within each quartet: lane `j` of vector `i` goes to lane `i` of vector `j`.
#[inline(always)]
pub(crate) fn transpose_quartets<S: Simd>([a, b, c, d]: [Ints<S>; 4]) -> [Ints<S>; 4] {
    let [ab_low, ab_high] = zip_quartets::<S, 4>(a, b);
    let [cd_low, cd_high] = zip_quartets::<S, 4>(c, d);
    let [first, second] = zip_quartets::<S, 8>(ab_low, cd_low);
    let [third, fourth] = zip_quartets::<S, 8>(ab_high, cd_high);
    [first, second, third, fourth]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lanes::{lane_numbers, set_bits};
    use fearless_simd::{Level, dispatch};

    #[test]
    fn expand_inverts_compress_for_every_mask() {
        #[cfg(target_arch = "x86_64")]
        let avx2 = Level::new().as_avx2().map(Level::Avx2);
        #[cfg(not(target_arch = "x86_64"))]
        let avx2 = None;
        for level in [Level::new(), Level::baseline()].into_iter().chain(avx2) {
            for lanes in 0..=u16::MAX {
                let mut packed = [0; LANES];
                dispatch!(level, simd => compress(lane_numbers(simd), lanes, &mut packed));
                assert!(
                    set_bits(lanes)
                        .zip(packed)
                        .all(|(lane, packed)| lane as i32 == packed)
                );
                let expanded =
                    dispatch!(level, simd => *expand(simd, &packed.map(|lane| lane as f32), lanes));
                assert!(set_bits(lanes).all(|lane| expanded[lane] == lane as f32));
            }
        }
    }
}
