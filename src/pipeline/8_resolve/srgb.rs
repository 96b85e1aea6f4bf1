//! From linear light with premultiplied alpha to 8-bit sRGB with straight alpha. A frame that is lit
//! in display space has sRGB values already, so they are only rounded.

use crate::colour::LightingSpace;
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Lanes, PerFragment, Select, Simd, SimdBase, SimdFloat,
    SimdMask, Vec3s, kernel, shuffle_quartets, vector_starts,
};
use crate::pipeline::blend::Rgbas;
use crate::pipeline::frame::{MAX_TILE, lanes_in_square, write_block};
use crate::pipeline::shade::Fragments;
use fearless_simd::{Level, dispatch};

const _: () = assert!(
    cfg!(target_endian = "little"),
    "red is the lowest byte, and must come first"
);

/// Sixteen pixels, each with red in its lowest byte.
#[inline(always)]
pub(super) fn encode<S: Simd>(Rgbas([r, g, b, a]): Rgbas<S>, space: LightingSpace) -> Ints<S> {
    let mut rgb = [r.at_most(1.0), g.at_most(1.0), b.at_most(1.0)];
    let mut alpha = Ints::splat(a.simd, 255);
    if !a.simd_ge(1.0).all_true() {
        // Additive light has colour but no alpha, which straight alpha cannot express. It gets the
        // smallest alpha that can hold its colour.
        let a = a
            .at_most(1.0)
            .at_least(rgb[0])
            .at_least(rgb[1])
            .at_least(rgb[2]);
        let inv_alpha = 1.0 / a.at_least(f32::MIN_POSITIVE);
        rgb = [rgb[0] * inv_alpha, rgb[1] * inv_alpha, rgb[2] * inv_alpha];
        alpha = quantize(a);
    }
    encode_rgb(rgb, space) | (alpha << 24)
}

#[inline(always)]
fn encode_rgb<S: Simd>([r, g, b]: [Floats<S>; 3], space: LightingSpace) -> Ints<S> {
    let [r, g, b] = match space {
        LightingSpace::Linear => [encode_channel(r), encode_channel(g), encode_channel(b)],
        LightingSpace::Display => [quantize(r), quantize(g), quantize(b)],
    };
    r | (g << 8) | (b << 16)
}

/// The nearest 8-bit code to a value from 0 to 1.
#[inline(always)]
fn quantize<S: Simd>(value: Floats<S>) -> Ints<S> {
    (value * 255.0 + 0.5).to_int()
}

/// The sRGB transfer function, for `linear` from 0 to 1.
///
/// ```text
/// code = 255 * 12.92 * linear                      if linear <= 0.0031308
/// code = 255 * (1.055 * linear^(1/2.4) - 0.055)    otherwise
/// ```
///
/// A polynomial in the square root replaces the power. It is within 0.09 of the exact code.
#[inline(always)]
fn encode_channel<S: Simd>(linear: Floats<S>) -> Ints<S> {
    const ROUND: f32 = 0.5;
    let root = linear.sqrt();
    let high_terms = (518.072_75 + root * -414.055_5) + linear * 131.921_04;
    let curve =
        (-10.228_047 + ROUND) + root * 387.079_07 + linear * (-357.706_67 + root * high_terms);
    linear
        .simd_le(0.003_130_8)
        .select(linear * (12.92 * 255.0) + ROUND, curve)
        .to_int()
}

/// Sixteen pixels without their alpha.
#[inline(always)]
pub(super) fn drop_alpha<S: Simd>(simd: S, rgba: &[[u8; 4]; LANES]) -> [[u8; 3]; LANES] {
    const WITHOUT_ALPHA: [u8; 16] = [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0];
    let pixels = Ints::from_slice(simd, &bytemuck::cast::<_, [i32; LANES]>(*rgba));
    let quartets: [[u8; 16]; 4] = bytemuck::cast(*shuffle_quartets(pixels, WITHOUT_ALPHA));
    let mut rgb = [[0; 12]; 4];
    for (rgb, quartet) in rgb.iter_mut().zip(&quartets) {
        rgb.copy_from_slice(&quartet[..12]);
    }
    bytemuck::cast(rgb)
}

/// [`encode`] for one colour.
pub(in crate::pipeline) fn encode_colour(
    level: Level,
    colour: [f32; 4],
    space: LightingSpace,
) -> [u8; 4] {
    let colour = colour.map(Lanes::splat);
    dispatch!(level, simd => encode(Rgbas::load(simd, &colour), space)[0]).to_le_bytes()
}

/// Encodes a packet of opaque fragments directly into the tile's `pixels`.
pub(in crate::pipeline) fn encode_packet<S: Simd>(
    simd: S,
    fragments: &Fragments,
    colour: &[PerFragment; 4],
    space: LightingSpace,
    pixels: &mut [[u8; 4]],
) {
    kernel!(simd, {
        let mut codes = PerFragment::<i32>::default();
        let mut indices = PerFragment::<i32>::default();
        for at in vector_starts(fragments.len) {
            let Vec3s { x, y, z } = Vec3s::load(simd, colour, at);
            let rgb = encode_rgb([x.at_most(1.0), y.at_most(1.0), z.at_most(1.0)], space);
            codes.store(at, rgb | (255 << 24));
            indices.store(at, fragments.pixel_indices(simd, at));
        }
        let [column, row] = lanes_in_square(simd);
        let offsets_in_block = row * MAX_TILE as i32 + column;
        for at in vector_starts(fragments.len) {
            let count = (fragments.len - at).min(LANES);
            let first = indices.0[at];
            let is_block = indices
                .load(simd, at)
                .simd_eq(offsets_in_block + first)
                .all_true();
            if count == LANES && is_block {
                write_block(
                    &mut pixels[first as usize..],
                    &bytemuck::cast(*codes.window(at)),
                );
            } else {
                for (&index, code) in indices.window(at)[..count].iter().zip(codes.window(at)) {
                    pixels[index as usize] = code.to_le_bytes();
                }
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::colour::{linear_from_srgb, srgb_from_linear};

    fn code(linear: f32) -> i32 {
        dispatch!(Level::new(), simd => encode_channel(Floats::splat(simd, linear))[0])
    }

    #[test]
    fn every_code_survives_a_round_trip() {
        assert!(
            (0..256).all(|expected| code(linear_from_srgb(expected as f32 / 255.0)) == expected)
        );
    }

    #[test]
    fn codes_stay_close_to_the_curve() {
        for step in 0..=100_000 {
            let linear = step as f32 / 100_000.0;
            assert!(
                (code(linear) as f32 - srgb_from_linear(linear) * 255.0).abs() < 0.59,
                "{linear}"
            );
        }
    }
}
