//! SIMD functions that give the same bits on every processor.

use super::{Floats, Ints, Mask, Select, Simd, SimdBase, SimdInt, SimdInto, SimdMask};
use fearless_simd::{Bytes, SimdFrom, SimdIntWiden, SimdSplit, i16x32, u16x32};

/// Deterministic replacements for the float functions whose results differ between processors.
pub trait FloatsExt<S: Simd>: Sized {
    /// The maximum of `self` and `min`. Returns `min` if `self` is NaN.
    #[must_use]
    fn at_least(self, min: impl SimdInto<Self, S>) -> Self;
    /// The minimum of `self` and `max`. Returns `max` if `self` is NaN.
    #[must_use]
    fn at_most(self, max: impl SimdInto<Self, S>) -> Self;
    /// Clamped between 0 and 1; 0 if NaN.
    #[must_use]
    fn saturated(self) -> Self;
    /// Linear interpolation: `self` at `t` = 0, `other` at `t` = 1.
    #[must_use]
    fn lerp(self, other: impl SimdInto<Self, S>, t: impl SimdInto<Self, S>) -> Self;
    /// The nearest integer, for magnitudes under 2^22.
    fn nearest_int(self) -> Ints<S>;
    /// `self` to the power `exponent`, for `self` between 0 and 1, accurate to about five digits.
    #[must_use]
    fn power(self, exponent: f32) -> Self;
}

impl<S: Simd> FloatsExt<S> for Floats<S> {
    #[inline(always)]
    fn at_least(self, min: impl SimdInto<Self, S>) -> Self {
        let min = min.simd_into(self.simd);
        // The x86 instruction treats NaN in this way. Those of Arm and WebAssembly return the NaN.
        if cfg!(target_arch = "x86_64") {
            self.max(min)
        } else {
            self.simd_gt(min).select(self, min)
        }
    }

    #[inline(always)]
    fn at_most(self, max: impl SimdInto<Self, S>) -> Self {
        let max = max.simd_into(self.simd);
        if cfg!(target_arch = "x86_64") {
            self.min(max)
        } else {
            self.simd_lt(max).select(self, max)
        }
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
        // A float of this magnitude has no fraction bits. So the addition rounds to an integer, and
        // leaves that integer in the low bits of the mantissa.
        const ROUNDING_BIAS: f32 = (3 << 22) as f32;
        (self + ROUNDING_BIAS).bitcast::<Ints<S>>() - ROUNDING_BIAS.to_bits() as i32
    }

    #[inline(always)]
    fn power(self, exponent: f32) -> Self {
        exp2(log2(self.at_least(f32::MIN_POSITIVE)) * exponent)
    }
}

const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// With x = mantissa * 2^exponent, and the mantissa between 1/√2 and √2:
///
/// ```text
/// log2(x)  = exponent + 2 * log2(e) * atanh(t),    t = (mantissa - 1) / (mantissa + 1)
/// atanh(t) ≈ t + t³/3 + t⁵/5 + t⁷/7
/// ```
#[inline(always)]
fn log2<S: Simd>(x: Floats<S>) -> Floats<S> {
    let bits: Ints<S> = x.bitcast();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let mantissa: Floats<S> = (bits - (exponent << MANTISSA_BITS)).bitcast();
    let t = (mantissa - 1.0) / (mantissa + 1.0);
    let t2 = t * t;
    let atanh = t * (1.0 + t2 * (1.0 / 3.0 + t2 * (1.0 / 5.0 + t2 * (1.0 / 7.0))));
    exponent.to_float::<Floats<S>>() + atanh * (2.0 * std::f32::consts::LOG2_E)
}

/// With `integer` for the integer nearest to x, and a Taylor series for e^t:
///
/// ```text
/// 2^x = 2^integer * e^t,    t = (x - integer) * ln(2)
/// ```
#[inline(always)]
fn exp2<S: Simd>(x: Floats<S>) -> Floats<S> {
    // The clamp avoids denormal numbers, which would make later multiplications slow.
    let x = x.at_least(-60.0).at_most(60.0);
    let integer = x.nearest_int();
    let t = (x - integer.to_float::<Floats<S>>()) * std::f32::consts::LN_2;
    let exp_t =
        1.0 + t * (1.0 + t * (0.5 + t * (1.0 / 6.0 + t * (1.0 / 24.0 + t * (1.0 / 120.0)))));
    (exp_t.bitcast::<Ints<S>>() + (integer << MANTISSA_BITS)).bitcast()
}

/// For the two 16-bit halves of each lane: `a.low * b.low + a.high * b.high`, signed.
#[inline(always)]
pub(crate) fn dot_i16_pairs<S: Simd>(a: Ints<S>, b: Ints<S>) -> Ints<S> {
    a.bitcast::<i16x32<S>>()
        .pairwise_dot_product(b.bitcast::<i16x32<S>>())
}

/// For each 16-bit half of each lane: `integer * fraction / 65536`, unsigned and rounded down.
#[inline(always)]
pub(crate) fn mul_high_u16<S: Simd>(integer: Ints<S>, fraction: Ints<S>) -> Ints<S> {
    let mut halves = *integer.bitcast::<u16x32<S>>();
    let fraction = *fraction.bitcast::<u16x32<S>>();
    // The compiler vectorizes this loop to one multiply-high instruction.
    for (half, fraction) in halves.iter_mut().zip(fraction) {
        *half = ((u32::from(*half) * u32::from(fraction)) >> 16) as u16;
    }
    u16x32::simd_from(integer.simd, halves).bitcast()
}

/// 0, 1, ... 15.
#[inline(always)]
pub(crate) fn lane_numbers<S: Simd>(simd: S) -> Ints<S> {
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].simd_into(simd)
}

/// The mask whose lane `i` is bit `i`.
#[inline(always)]
pub(crate) fn mask_from_bits<S: Simd>(simd: S, bits: u16) -> Mask<S> {
    Mask::from_bitmask(simd, bits.into())
}

/// The inverse of [`mask_from_bits`].
pub(crate) trait MaskExt {
    /// Bit `i` is lane `i`.
    fn bits(self) -> u16;
}

impl<S: Simd> MaskExt for Mask<S> {
    #[inline(always)]
    fn bits(self) -> u16 {
        if S::f32s::LEN != 8 {
            return self.to_bitmask() as u16;
        }
        // Joining two bytes is less work than joining two registers.
        let (low, high) = self.to_vector().split();
        u16::from_le_bytes([
            low.simd_lt(0).to_bitmask() as u8,
            high.simd_lt(0).to_bitmask() as u8,
        ])
    }
}

/// The positions of the bits that are set, lowest first.
#[inline(always)]
pub(crate) fn set_bits(bits: u16) -> impl Iterator<Item = usize> {
    let mut remaining = bits;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let lowest =
                (remaining != 0).then_some(remaining.trailing_zeros() as usize % super::LANES);
            remaining &= remaining.wrapping_sub(1);
            lowest
        },
    )
}

/// Prefetches `value` into the cache, if the processor has an instruction for that.
#[inline(always)]
pub(crate) fn prefetch<S: Simd, T>(simd: S, value: &T) {
    prefetch_item(simd, std::slice::from_ref(value), 0);
}

/// The same for `items[index]`. It is only a hint, so an index out of range does no harm.
#[inline(always)]
pub(crate) fn prefetch_item<S: Simd, T>(simd: S, items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        for offset in (0..size_of::<T>()).step_by(64) {
            super::x86::prefetch(
                sse2,
                items
                    .as_ptr()
                    .wrapping_add(index)
                    .cast::<i8>()
                    .wrapping_add(offset),
            );
        }
    }
    let _ = (simd, items, index);
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    #[test]
    fn clamps_return_the_bound_for_nan_and_for_a_zero_of_either_sign() {
        for (value, bound) in [(f32::NAN, 2.0), (0.0, -0.0), (-0.0, 0.0f32)] {
            for level in [Level::new(), Level::baseline()] {
                let (value, bound) = std::hint::black_box((value, bound));
                let found = dispatch!(level, simd => [
                    Floats::splat(simd, value).at_least(bound)[0],
                    Floats::splat(simd, value).at_most(bound)[0],
                ]);
                assert_eq!(found.map(f32::to_bits), [bound.to_bits(); 2]);
            }
        }
    }

    #[test]
    fn power_is_accurate_to_five_digits() {
        for exponent in [0.0, 0.5, 1.0, 7.3, 50.0, 2000.0] {
            for step in 1..=1000 {
                let x = step as f32 / 1000.0;
                let found =
                    dispatch!(Level::new(), simd => Floats::splat(simd, x).power(exponent)[0]);
                assert!(
                    (found - libm::powf(x, exponent)).abs() < 1e-5,
                    "{x}^{exponent} = {found}"
                );
            }
        }
    }
}
