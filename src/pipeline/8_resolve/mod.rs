//! Stage 8, resolve.
//!
//! In: a colour at each sample, in linear light. Out: the pixels of the picture.
//!
//! This file averages the samples of each pixel (the MSAA resolve). `srgb.rs` encodes the result as
//! 8-bit sRGB. `colour.rs` writes it to the outputs, and `data.rs` writes depth, normals and ids.

mod colour;
mod data;
mod srgb;

pub(super) use colour::{SrgbOutput, write_colour};
pub(super) use data::{GBuffer, write_data, write_depth_buffer};
pub(super) use srgb::{encode_colour, encode_packet};

use super::blend::{ColourBuffer, Rgbas};
use super::frame::{BLOCK, BLOCK_STRIDE, MAX_TILE, Tile};
use crate::lanes::{Floats, Simd, SimdBase};

/// Room for one output of one tile, row by row. The rows are [`MAX_TILE`] apart.
#[derive(Default)]
pub(super) struct TilePixels(Vec<u64>);

impl TilePixels {
    pub fn of_tile<T: bytemuck::Pod>(&mut self, tile: &Tile) -> &mut [T] {
        let words = tile.block_counts()[1] * BLOCK * MAX_TILE * size_of::<T>() / size_of::<u64>();
        self.0.resize(self.0.len().max(words), 0);
        bytemuck::cast_slice_mut(&mut self.0[..words])
    }

    /// The bytes that `of_tile` gives for RGBA, and other bytes for RGB.
    fn rgba_and_rgb(&mut self, tile: &Tile) -> [&mut [u8]; 2] {
        let both = self.of_tile::<[u8; 4 + 3]>(tile);
        let pixels = both.len();
        both.as_flattened_mut().split_at_mut(4 * pixels).into()
    }
}

/// The index of a block's top left pixel among the [`TilePixels`].
#[inline(always)]
fn first_pixel(block: usize) -> usize {
    (block / BLOCK_STRIDE * MAX_TILE + block % BLOCK_STRIDE) * BLOCK
}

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
