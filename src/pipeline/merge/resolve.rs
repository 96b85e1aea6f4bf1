//! From linear light to the bytes of a picture.

use super::Rgbas;
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Lanes, Select, Simd, SimdBase, SimdFloat, SimdMask, Strip,
    Vec3s, kernel, vector_starts,
};
use crate::pipeline::fragment::Fragments;
use crate::pipeline::tiles::{MAX_TILE, lanes_in_square, put_block};
use fearless_simd::{Level, dispatch};

const _: () = assert!(
    cfg!(target_endian = "little"),
    "red is the lowest byte, and must come first"
);

/// Encodes opaque fragments straight into their pixels of the tile.
pub(in crate::pipeline) fn encode_strip<S: Simd>(
    simd: S,
    fragments: &Fragments,
    colour: &[Strip; 4],
    pixels: &mut [[u8; 4]],
) {
    kernel!(simd, {
        let (mut codes, mut places) = (Strip::<i32>::default(), Strip::<i32>::default());
        for at in vector_starts(fragments.len) {
            let Vec3s { x, y, z } = Vec3s::load(simd, colour, at);
            codes.store(
                at,
                srgb_codes([x.at_most(1.0), y.at_most(1.0), z.at_most(1.0)]) | 255 << 24,
            );
            places.store(at, fragments.places(simd, at));
        }
        let [column, row] = lanes_in_square(simd);
        let in_block = row * MAX_TILE as i32 + column;
        for at in vector_starts(fragments.len) {
            let (count, first) = ((fragments.len - at).min(LANES), places.0[at]);
            if count == LANES && places.load(simd, at).simd_eq(in_block + first).all_true() {
                put_block(
                    &mut pixels[first as usize..],
                    &bytemuck::cast(*codes.window(at)),
                );
            } else {
                for (&place, code) in places.window(at)[..count].iter().zip(codes.window(at)) {
                    pixels[place as usize] = code.to_le_bytes();
                }
            }
        }
    });
}

/// [`encode_srgb`] for one colour.
pub(in crate::pipeline) fn encode_one(level: Level, colour: [f32; 4]) -> [u8; 4] {
    let colour = colour.map(Lanes::splat);
    dispatch!(level, simd => encode_srgb(Rgbas::load(simd, &colour))[0]).to_le_bytes()
}

/// 8-bit sRGB with straight alpha, red in the lowest byte.
#[inline(always)]
pub(in crate::pipeline) fn encode_srgb<S: Simd>(Rgbas([r, g, b, a]): Rgbas<S>) -> Ints<S> {
    let mut rgb = [r.at_most(1.0), g.at_most(1.0), b.at_most(1.0)];
    let mut alpha = Ints::splat(a.simd, 255);
    if !a.simd_ge(1.0).all_true() {
        // Added light has colour but no alpha, which straight alpha cannot say. It gets just enough to carry it.
        let a = a
            .at_most(1.0)
            .at_least(rgb[0])
            .at_least(rgb[1])
            .at_least(rgb[2]);
        let per_alpha = 1.0 / a.at_least(f32::MIN_POSITIVE);
        rgb = [rgb[0] * per_alpha, rgb[1] * per_alpha, rgb[2] * per_alpha];
        alpha = (a * 255.0 + 0.5).to_int();
    }
    srgb_codes(rgb) | alpha << 24
}

#[inline(always)]
fn srgb_codes<S: Simd>([r, g, b]: [Floats<S>; 3]) -> Ints<S> {
    srgb_code(r) | srgb_code(g) << 8 | srgb_code(b) << 16
}

/// The sRGB curve for light from 0 to 1, to within 0.09 of a code: a polynomial in the square root.
#[inline(always)]
fn srgb_code<S: Simd>(light: Floats<S>) -> Ints<S> {
    const ROUND: f32 = 0.5;
    let root = light.sqrt();
    let high = (518.072_75 + root * -414.055_5) + light * 131.921_04;
    let curve = (-10.228_047 + ROUND) + root * 387.079_07 + light * (-357.706_67 + root * high);
    light
        .simd_le(0.003_130_8)
        .select(light * (12.92 * 255.0) + ROUND, curve)
        .to_int()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::colour::{linear_from_srgb, srgb_from_linear};

    fn code(light: f32) -> i32 {
        dispatch!(Level::new(), simd => srgb_code(Floats::splat(simd, light))[0])
    }

    #[test]
    fn every_code_comes_back() {
        assert!(
            (0..256).all(|expected| code(linear_from_srgb(expected as f32 / 255.0)) == expected)
        );
    }

    #[test]
    fn codes_stay_close_to_the_curve() {
        for step in 0..=100_000 {
            let light = step as f32 / 100_000.0;
            assert!(
                (code(light) as f32 - srgb_from_linear(light) * 255.0).abs() < 0.59,
                "{light}"
            );
        }
    }
}
