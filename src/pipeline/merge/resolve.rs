//! From linear light to the bytes of a picture.

use super::Rgbas;
use crate::lanes::{Floats, FloatsExt, Ints, Select, Simd, SimdBase, SimdFloat, SimdMask};

/// 8-bit sRGB with straight alpha, red in the lowest byte.
#[inline(always)]
pub(in crate::pipeline) fn encode_srgb<S: Simd>(Rgbas([r, g, b, a]): Rgbas<S>) -> Ints<S> {
    let mut rgb = [r.at_most(1.0), g.at_most(1.0), b.at_most(1.0)];
    let mut alpha = Ints::splat(a.simd, 255);
    if !a.simd_ge(1.0).all_true() {
        // Added light has colour but no alpha, which straight alpha cannot say. It gets just enough to carry it.
        let a = a.at_most(1.0).at_least(rgb[0]).at_least(rgb[1]).at_least(rgb[2]);
        let per_alpha = 1.0 / a.at_least(f32::MIN_POSITIVE);
        rgb = [rgb[0] * per_alpha, rgb[1] * per_alpha, rgb[2] * per_alpha];
        alpha = (a * 255.0 + 0.5).to_int();
    }
    srgb_code(rgb[0]) | srgb_code(rgb[1]) << 8 | srgb_code(rgb[2]) << 16 | alpha << 24
}

/// The sRGB curve for light from 0 to 1, to within 0.09 of a code: a polynomial in the square root.
#[inline(always)]
fn srgb_code<S: Simd>(light: Floats<S>) -> Ints<S> {
    const ROUND: f32 = 0.5;
    let root = light.sqrt();
    let high = (518.072_75 + root * -414.055_5) + light * 131.921_04;
    let curve = (-10.228_047 + ROUND) + root * 387.079_07 + light * (-357.706_67 + root * high);
    light.simd_le(0.003_130_8).select(light * (12.92 * 255.0) + ROUND, curve).to_int()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::colour::{linear_from_srgb, srgb_from_linear};
    use fearless_simd::{Level, dispatch};

    fn code(light: f32) -> i32 {
        dispatch!(Level::new(), simd => srgb_code(Floats::splat(simd, light))[0])
    }

    #[test]
    fn every_code_comes_back() {
        assert!((0..256).all(|expected| code(linear_from_srgb(expected as f32 / 255.0)) == expected));
    }

    #[test]
    fn codes_stay_close_to_the_curve() {
        for step in 0..=100_000 {
            let light = step as f32 / 100_000.0;
            assert!((code(light) as f32 - srgb_from_linear(light) * 255.0).abs() < 0.59, "{light}");
        }
    }
}
