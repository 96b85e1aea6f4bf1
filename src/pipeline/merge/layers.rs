//! True depth order at each sample, for the blocks where sorting whole objects was not enough:
//! where translucent things cross, nest or overlap themselves.
//!
//! In: those blocks' shaded stamps, in any order. Out: the same blocks, blended back to front.
//! A block's stamps are first sorted by their depth at one pixel. That leaves little to put right, which an insertion
//! sort does for 16 samples at once.

use super::canvas::{Canvas, Rgbas, StoredRgbas};
use crate::lanes::{
    Floats, Lanes, Select, Simd, SimdBase, SimdMask, Strip, Uints, kernel, mask_of,
};
use crate::pipeline::geometry::sortable;
use crate::pipeline::raster::{StampLog, nearer};
use crate::pipeline::tiles::MAX_BLOCKS;
use std::ops::Range;

/// At most one fragment at each of 16 samples. Lanes without one are clear, and as far as the layer behind.
#[derive(Clone, Copy, Default)]
struct Layer {
    nearness: Lanes<f32>,
    id: Lanes<u32>,
    colour: StoredRgbas,
}

#[derive(Default)]
pub(in crate::pipeline) struct Layers {
    /// By block, for each stamp that is held: its nearness in the high half, and its place in `colours` in the low half.
    held: Vec<Vec<u64>>,
    colours: Vec<StoredRgbas>,
    /// For each of those, its place in the log.
    stamps: Vec<u32>,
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
            self.held.resize_with(MAX_BLOCKS, Vec::new);
            for (index, stamp, at) in log.of_strip(stamps) {
                if postponed[stamp.block()] {
                    let mut stored = StoredRgbas::default();
                    Rgbas::unpacked(simd, colour, at, stamp.pixels).store(&mut stored);
                    let nearness = log
                        .plane(stamp)
                        .at_pixel(stamp.block(), stamp.pixels.trailing_zeros() as usize);
                    self.held[stamp.block()]
                        .push(u64::from(sortable(nearness)) << 32 | self.colours.len() as u64);
                    self.stamps.push(index as u32);
                    self.colours.push(stored);
                }
            }
        });
    }

    /// Sorts and blends all that is held, and lets go of it.
    pub fn blend<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        log: &StampLog,
        canvas: &mut Canvas,
    ) {
        if self.colours.is_empty() {
            return;
        }
        kernel!(simd, {
            for block in 0..MAX_BLOCKS {
                if self.held[block].is_empty() {
                    continue;
                }
                self.held[block].sort_unstable();
                let mut samples = [canvas.sample(simd, block, 0); SAMPLES];
                for (sample, blended) in samples.iter_mut().enumerate() {
                    self.stack_up::<S, SAMPLES>(simd, block, sample, log);
                    *blended = canvas.sample(simd, block, sample);
                    for layer in &self.stack {
                        *blended = Rgbas::load(simd, &layer.colour).over(*blended);
                    }
                }
                canvas.set_samples(block, samples);
                self.held[block].clear();
            }
            self.colours.clear();
            self.stamps.clear();
        });
    }

    /// Makes layers of one block's stamps at one sample, far first. Neighbouring triangles of a surface share a layer.
    #[inline(always)]
    fn stack_up<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        block: usize,
        sample: usize,
        log: &StampLog,
    ) {
        let clear = Rgbas([Floats::splat(simd, 0.0); 4]);
        let (mut nearness, mut id) = (
            Floats::splat(simd, f32::NEG_INFINITY),
            Uints::splat(simd, 0),
        );
        let (mut colour, mut taken, mut in_order) = (clear, 0, true);
        self.stack.clear();
        let mut held = self.held[block].iter().map(|&key| key as u32 as usize);
        loop {
            let next = held
                .next()
                .map(|place| (place, self.stamps[place] as usize));
            let pixels = next.map_or(u16::MAX, |(_, index)| {
                log.samples::<SAMPLES>(index, log.stamps()[index])[sample]
            });
            if pixels & taken != 0 {
                let mut layer = Layer::default();
                layer.nearness.store(nearness);
                layer.id.store(id);
                colour.store(&mut layer.colour);
                self.stack.push(layer);
                in_order = in_order && sink_last(simd, &mut self.stack);
                let top = &self.stack[self.stack.len() - 1];
                (nearness, id, colour, taken) =
                    (top.nearness.load(simd), top.id.load(simd), clear, 0);
            }
            let Some((place, index)) = next else { break };
            let (plane, here) = (log.plane(log.stamps()[index]), mask_of(simd, pixels));
            nearness = here.select(
                plane.at_sample::<S, SAMPLES>(plane.at_pixels(simd, block), sample),
                nearness,
            );
            id = here.select(Uints::splat(simd, plane.id), id);
            colour = Rgbas::select(here, Rgbas::load(simd, &self.colours[place]), colour);
            taken |= pixels;
        }
        if !in_order {
            sort_far_to_near(simd, &mut self.stack);
        }
    }
}

/// One step of an insertion sort. It gives up, and returns false, on a layer that is far from its place: many such
/// would take n² steps.
#[inline(always)]
fn sink_last<S: Simd>(simd: S, layers: &mut [Layer]) -> bool {
    const MOST_STEPS: usize = 64;
    for near in (1..layers.len()).rev().take(MOST_STEPS) {
        let (behind, rest) = layers.split_at_mut(near);
        if !put_in_order(simd, &mut behind[near - 1], &mut rest[0]) {
            return true;
        }
    }
    layers.len() <= MOST_STEPS + 1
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

/// Returns whether any lane was out of order.
#[inline(always)]
fn put_in_order<S: Simd>(simd: S, far: &mut Layer, near: &mut Layer) -> bool {
    let ids = (far.id.load(simd), near.id.load(simd));
    let wrong = nearer(
        (far.nearness.load(simd), ids.0),
        (near.nearness.load(simd), ids.1),
    );
    if !wrong.any_true() {
        return false;
    }
    far.nearness.swap(wrong, &mut near.nearness);
    far.id.swap(wrong, &mut near.id);
    for (far, near) in far.colour.iter_mut().zip(&mut near.colour) {
        far.swap(wrong, near);
    }
    true
}
