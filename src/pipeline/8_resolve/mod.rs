//! Stage 8, resolve.
//!
//! In: a colour at each sample, in linear light. Out: the pixels of the picture.
//!
//! This file averages the samples of each pixel (the MSAA resolve). `srgb.rs` encodes the result as
//! 8-bit sRGB. `pixel.rs` has each kind of pixel that a view can be drawn into.

mod pixel;
mod srgb;

pub(super) use pixel::Pixel;
pub(super) use srgb::{encode_colour, encode_packet};

use super::blend::{ColourBuffer, Rgbas};
use crate::lanes::{Floats, Simd, SimdBase};

/// The 16 pixels of a block, or `None` if it is all background. The filter is a box:
///
/// ```text
/// pixel = (sample₀ + sample₁ + ... + sampleₙ₋₁) / n
/// ```
#[inline(always)]
pub(super) fn resolve_block<S: Simd, const SAMPLES: usize>(
    simd: S,
    buffer: &ColourBuffer,
    block: usize,
) -> Option<Rgbas<S>> {
    match buffer.stored_samples::<SAMPLES>(block) {
        0 => return None,
        1 => return Some(Rgbas::load(simd, buffer.stored(block, 0))),
        _ => {}
    }
    let mut mean = [Floats::splat(simd, 0.0); 4];
    for (channel, mean) in mean.iter_mut().enumerate() {
        let mut values = [*mean; SAMPLES];
        for (sample, value) in values.iter_mut().enumerate() {
            *value = buffer.stored(block, sample)[channel].load(simd);
        }
        // Pairwise summation makes the mean of equal samples exact, so the result does not depend on
        // how the block was stored.
        for round in 1..=SAMPLES.ilog2() {
            for pair in 0..SAMPLES >> round {
                values[pair] = values[2 * pair] + values[2 * pair + 1];
            }
        }
        *mean = values[0] * (1.0 / SAMPLES as f32);
    }
    Some(Rgbas(mean))
}
