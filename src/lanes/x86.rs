//! Wrappers for the x86 instructions that `fearless_simd` does not offer.

use bytemuck::cast;
use std::arch::x86_64::*;

fearless_simd::kernel!(
    #[inline(always)]
    pub(super) fn prefetch(_sse2: Sse2, address: *const i8) {
        _mm_prefetch::<_MM_HINT_T0>(address);
    }
);

fearless_simd::kernel!(
    #[inline(always)]
    pub(super) fn permute_16(_avx512: Avx512, table: [f32; 16], index: [i32; 16]) -> [f32; 16] {
        cast(_mm512_permutexvar_ps(cast(index), cast(table)))
    }
);

fearless_simd::kernel!(
    #[inline(always)]
    pub(super) fn permute_8_of_16(_avx2: Avx2, table: [f32; 16], index: [i32; 8]) -> [f32; 8] {
        let [low, high]: [__m256; 2] = cast(table);
        let index: __m256i = cast(index);
        // Bit 3 of the index chooses the half of the table. The blend reads it as the sign bit.
        let in_high = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(index));
        cast(_mm256_blendv_ps(
            _mm256_permutevar8x32_ps(low, index),
            _mm256_permutevar8x32_ps(high, index),
            in_high,
        ))
    }
);

fearless_simd::kernel!(
    #[inline(always)]
    pub(super) fn permute_8(_avx2: Avx2, table: [f32; 8], index: [u8; 8]) -> [f32; 8] {
        cast(_mm256_permutevar8x32_ps(
            cast(table),
            _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(cast(index))),
        ))
    }
);
