//! Functions of lanes that give the same bits on every processor.

use super::{Floats, Ints, Lanes, Mask, Select, Simd, SimdBase, SimdInt, SimdInto, SimdMask};
use fearless_simd::Bytes;

/// Exact stand-ins for the float functions that differ between processors.
pub trait FloatsExt<S: Simd>: Sized {
    /// The greater of the two; `least` if `self` is NaN.
    #[must_use]
    fn at_least(self, least: impl SimdInto<Self, S>) -> Self;
    /// The lesser of the two; `most` if `self` is NaN.
    #[must_use]
    fn at_most(self, most: impl SimdInto<Self, S>) -> Self;
    /// Clamped between 0 and 1; 0 if NaN.
    #[must_use]
    fn saturated(self) -> Self;
    /// `self` at `t` = 0, `other` at `t` = 1.
    #[must_use]
    fn lerp(self, other: impl SimdInto<Self, S>, t: impl SimdInto<Self, S>) -> Self;
    /// The nearest integer, for magnitudes under 2^22.
    fn nearest_int(self) -> Ints<S>;
    /// `self` to the power `exponent`, for `self` between 0 and 1, good to about five digits.
    #[must_use]
    fn power(self, exponent: f32) -> Self;
}

impl<S: Simd> FloatsExt<S> for Floats<S> {
    #[inline(always)]
    fn at_least(self, least: impl SimdInto<Self, S>) -> Self {
        let least = least.simd_into(self.simd);
        // That is just what x86's own instruction does; Arm's and WebAssembly's would pass the NaN on.
        if cfg!(target_arch = "x86_64") { self.max(least) } else { self.simd_gt(least).select(self, least) }
    }

    #[inline(always)]
    fn at_most(self, most: impl SimdInto<Self, S>) -> Self {
        let most = most.simd_into(self.simd);
        if cfg!(target_arch = "x86_64") { self.min(most) } else { self.simd_lt(most).select(self, most) }
    }

    #[inline(always)]
    fn saturated(self) -> Self {
        self.at_least(0.0).at_most(1.0)
    }

    #[inline(always)]
    fn lerp(self, other: impl SimdInto<Self, S>, t: impl SimdInto<Self, S>) -> Self {
        self + (other.simd_into(self.simd) - self) * t.simd_into(self.simd)
    }

    #[inline(always)]
    fn nearest_int(self) -> Ints<S> {
        // Floats of this size have no bits for a fraction, so the addition rounds, and the low bits are the answer.
        const WHOLE: f32 = (3 << 22) as f32;
        (self + WHOLE).bitcast::<Ints<S>>() - WHOLE.to_bits() as i32
    }

    #[inline(always)]
    fn power(self, exponent: f32) -> Self {
        exp2(log2(self.at_least(f32::MIN_POSITIVE)) * exponent)
    }
}

const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// Splits off the power of two, and sums the series of atanh for the rest.
#[inline(always)]
fn log2<S: Simd>(x: Floats<S>) -> Floats<S> {
    let bits: Ints<S> = x.bitcast();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let rest: Floats<S> = (bits - (exponent << MANTISSA_BITS)).bitcast();
    let t = (rest - 1.0) / (rest + 1.0);
    let t2 = t * t;
    let atanh = t * (1.0 + t2 * (1.0 / 3.0 + t2 * (1.0 / 5.0 + t2 * (1.0 / 7.0))));
    exponent.to_float::<Floats<S>>() + atanh * (2.0 * std::f32::consts::LOG2_E)
}

/// Splits off the whole part, and sums Taylor's series for the rest.
#[inline(always)]
fn exp2<S: Simd>(x: Floats<S>) -> Floats<S> {
    // Stopping well short of denormal numbers keeps later products fast.
    let x = x.at_least(-60.0).at_most(60.0);
    let whole = x.nearest_int();
    let t = (x - whole.to_float::<Floats<S>>()) * std::f32::consts::LN_2;
    let rest = 1.0 + t * (1.0 + t * (0.5 + t * (1.0 / 6.0 + t * (1.0 / 24.0 + t * (1.0 / 120.0)))));
    (rest.bitcast::<Ints<S>>() + (whole << MANTISSA_BITS)).bitcast()
}

/// 0, 1, ... 15.
#[inline(always)]
pub(crate) fn lane_numbers<S: Simd>(simd: S) -> Ints<S> {
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].simd_into(simd)
}

/// The mask whose lane `i` is bit `i`.
#[inline(always)]
pub(crate) fn mask_of<S: Simd>(simd: S, bits: u16) -> Mask<S> {
    Mask::from_bitmask(simd, bits.into())
}

/// The positions of the bits that are set, lowest first.
#[inline(always)]
pub(crate) fn set_bits(bits: u16) -> impl Iterator<Item = usize> {
    let mut rest = bits;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let lowest = (rest != 0).then_some(rest.trailing_zeros() as usize % super::LANES);
            rest &= rest.wrapping_sub(1);
            lowest
        },
    )
}

/// Whether all 16 lanes are in one register. If not, moving values between lanes is worth a branch to avoid.
#[inline(always)]
pub(crate) fn shuffles_are_cheap<S: Simd>(_: S) -> bool {
    S::f32s::LEN == super::LANES
}

/// Moves the lanes whose bits are set to the front.
#[inline(always)]
pub(crate) fn pack<S: Simd>(values: Ints<S>, lanes: u16) -> Ints<S> {
    if !shuffles_are_cheap(values.simd) && lanes == u16::MAX {
        values
    } else {
        values.compress(mask_of(values.simd, lanes))
    }
}

/// `table[index % 16]` in each lane. The portable library has no such shuffle for 32-bit lanes.
#[inline(always)]
pub(crate) fn lookup<S: Simd>(table: &Lanes<f32>, index: Ints<S>) -> Floats<S> {
    let simd = index.simd;
    #[cfg(target_arch = "x86_64")]
    {
        use fearless_simd::{SimdCombine, SimdSplit};
        if let Some(avx512) = simd.level().as_avx512() {
            return x86::permute_16(avx512, *table.load(avx512), *index).simd_into(simd);
        }
        if let Some(avx2) = simd.level().as_avx2() {
            let (low, high) = index.split();
            let low: fearless_simd::f32x8<S> = x86::permute_8_of_16(avx2, table.0, *low).simd_into(simd);
            return low.combine(x86::permute_8_of_16(avx2, table.0, *high));
        }
    }
    let mut found = [0.0; super::LANES];
    for lane in 0..super::LANES {
        found[lane] = table.0[index[lane] as usize % super::LANES];
    }
    found.simd_into(simd)
}

/// Asks for `value` to be brought into the cache, where the processor has a way to ask.
#[inline(always)]
pub(crate) fn prefetch<S: Simd, T>(simd: S, value: &T) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        for offset in (0..size_of::<T>()).step_by(64) {
            x86::prefetch(sse2, std::ptr::from_ref(value).cast::<i8>().wrapping_add(offset));
        }
    }
    let _ = (simd, value);
}

#[cfg(target_arch = "x86_64")]
mod x86 {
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
            let ([low, high], index): ([__m256; 2], __m256i) = (cast(table), cast(index));
            let in_high = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(index));
            cast(_mm256_blendv_ps(_mm256_permutevar8x32_ps(low, index), _mm256_permutevar8x32_ps(high, index), in_high))
        }
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    #[test]
    fn bounds_win_over_nan_and_over_a_zero_of_either_sign() {
        for (value, bound) in [(f32::NAN, 2.0), (0.0, -0.0), (-0.0, 0.0f32)] {
            for level in [Level::new(), Level::baseline()] {
                let (value, bound) = std::hint::black_box((value, bound));
                let found = dispatch!(level, simd => [Floats::splat(simd, value).at_least(bound)[0], Floats::splat(simd, value).at_most(bound)[0]]);
                assert_eq!(found.map(f32::to_bits), [bound.to_bits(); 2]);
            }
        }
    }

    #[test]
    fn power_is_good_to_five_digits() {
        for exponent in [0.0, 0.5, 1.0, 7.3, 50.0, 2000.0] {
            for step in 1..=1000 {
                let x = step as f32 / 1000.0;
                let found = dispatch!(Level::new(), simd => Floats::splat(simd, x).power(exponent)[0]);
                assert!((found - libm::powf(x, exponent)).abs() < 1e-5, "{x}^{exponent} = {found}");
            }
        }
    }
}
