//! True depth order at each sample, for the blocks where sorting whole objects was not enough:
//! where translucent things cross, nest or overlap themselves.
//!
//! In: those blocks' shaded stamps, in any order. Out: the same blocks, blended back to front.
//! Sixteen samples are sorted at once by a sorting network, whose steps do not depend on the data.

use super::canvas::{Canvas, Rgbas, StoredRgbas};
use crate::lanes::{Floats, Lanes, Select, Simd, SimdBase, SimdMask, Strip, Uints, kernel, mask_of};
use crate::pipeline::raster::{StampLog, nearer};

use std::ops::Range;

/// At most one fragment at each of 16 samples. Lanes without one are clear, and infinitely far.
#[derive(Clone, Copy, Default)]
struct Layer {
    nearness: Lanes<f32>,
    id: Lanes<u32>,
    colour: StoredRgbas,
}

#[derive(Default)]
pub(in crate::pipeline) struct Layers {
    /// For each stamp that is held: its block, its place in `colours`, and its place in the log.
    held: Vec<(u16, u32, u32)>,
    colours: Vec<StoredRgbas>,
    stack: Vec<Layer>,
}

impl Layers {
    /// Keeps the stamps of a strip that lie in `postponed` blocks.
    pub fn hold<S: Simd>(
        &mut self,
        simd: S,
        log: &StampLog,
        stamps: Range<usize>,
        colour: &[Strip; 4],
        postponed: &[bool],
    ) {
        kernel!(simd, {
            for (index, stamp, at) in log.of_strip(stamps) {
                if postponed[stamp.block()] {
                    let mut stored = StoredRgbas::default();
                    Rgbas::unpacked(simd, colour, at, stamp.pixels).store(&mut stored);
                    self.held.push((stamp.block, self.colours.len() as u32, index as u32));
                    self.colours.push(stored);
                }
            }
        });
    }

    /// Sorts and blends all that is held, and lets go of it.
    pub fn blend<S: Simd, const SAMPLES: usize>(&mut self, simd: S, log: &StampLog, canvas: &mut Canvas) {
        kernel!(simd, {
            self.held.sort_unstable_by_key(|&(block, order, _)| u64::from(block) << 32 | u64::from(order));
            for held in self.held.chunk_by(|a, b| a.0 == b.0) {
                let block = usize::from(held[0].0);
                let mut samples = [canvas.sample(simd, block, 0); SAMPLES];
                for (sample, blended) in samples.iter_mut().enumerate() {
                    stack_up::<S, SAMPLES>(simd, held, &self.colours, log, sample, &mut self.stack);
                    sort_far_to_near(simd, &mut self.stack);
                    *blended = canvas.sample(simd, block, sample);
                    for layer in &self.stack {
                        *blended = Rgbas::load(simd, &layer.colour).over(*blended);
                    }
                }
                canvas.set_samples(block, samples);
            }
            self.held.clear();
            self.colours.clear();
        });
    }
}

/// Makes layers of one block's stamps at one sample. Neighbouring triangles of a surface share a layer.
#[inline(always)]
fn stack_up<S: Simd, const SAMPLES: usize>(
    simd: S,
    held: &[(u16, u32, u32)],
    colours: &[StoredRgbas],
    log: &StampLog,
    sample: usize,
    stack: &mut Vec<Layer>,
) {
    stack.clear();
    let mut taken = u16::MAX;
    for &(block, order, index) in held {
        let stamp = log.stamps()[index as usize];
        let pixels = log.samples::<SAMPLES>(index as usize, stamp)[sample];
        if pixels & taken != 0 {
            stack.push(Layer { nearness: Lanes::splat(f32::NEG_INFINITY), ..Layer::default() });
            taken = 0;
        }
        let Some(top) = stack.last_mut() else { continue };
        taken |= pixels;
        let (plane, pixels) = (log.plane(stamp), mask_of(simd, pixels));
        let at_pixels = plane.at_pixels(simd, block.into());
        top.nearness.replace(pixels, plane.at_sample::<S, SAMPLES>(at_pixels, sample));
        top.id.replace(pixels, Uints::splat(simd, plane.id));
        for (channel, colour) in top.colour.iter_mut().zip(&colours[order as usize]) {
            channel.replace(pixels, colour.load(simd));
        }
    }
}

/// Batcher's merge exchange (Knuth, The Art of Computer Programming, 5.2.2 M): n log² n steps for any n.
#[inline(always)]
fn sort_far_to_near<S: Simd>(simd: S, layers: &mut [Layer]) {
    let largest_step = layers.len().next_power_of_two() / 2;
    let mut step = largest_step;
    while step > 0 {
        let (mut span, mut distance, mut side) = (largest_step, step, 0);
        loop {
            for low in 0..layers.len() - distance {
                if low & step == side {
                    let (before, after) = layers.split_at_mut(low + distance);
                    put_in_order(simd, &mut before[low], &mut after[0]);
                }
            }
            if span == step {
                break;
            }
            (distance, span, side) = (span - step, span / 2, step);
        }
        step /= 2;
    }
}

#[inline(always)]
fn put_in_order<S: Simd>(simd: S, far: &mut Layer, near: &mut Layer) {
    let ids = (far.id.load(simd), near.id.load(simd));
    let wrong = nearer((far.nearness.load(simd), ids.0), (near.nearness.load(simd), ids.1));
    if !wrong.any_true() {
        return;
    }
    far.id.store(wrong.select(ids.1, ids.0));
    near.id.store(wrong.select(ids.0, ids.1));
    for (far, near) in
        far.colour.iter_mut().chain([&mut far.nearness]).zip(near.colour.iter_mut().chain([&mut near.nearness]))
    {
        let values: (Floats<S>, Floats<S>) = (far.load(simd), near.load(simd));
        far.store(wrong.select(values.1, values.0));
        near.store(wrong.select(values.0, values.1));
    }
}
