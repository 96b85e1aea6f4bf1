//! Order-independent transparency, with a list of fragments that is sorted at each sample (an
//! A-buffer; Carpenter, 1984). It is used where translucent surfaces intersect or overlap themselves.
//!
//! In: the shaded fragments of those blocks, in any order. Out: the blocks, blended back to front.
//!
//! A block's fragments are first sorted by their depth at one pixel. That is nearly right for all
//! its samples, and an insertion sort corrects the rest, for 16 samples at once.

use super::colour_buffer::{ColourBuffer, Rgbas, StoredRgbas};
use crate::lanes::{
    Floats, LANES, Lanes, PerFragment, Select, Simd, SimdBase, SimdMask, Uints, kernel,
    mask_from_bits,
};
use crate::large_array::OutOfMemory;
use crate::pipeline::cull::sort_key;
use crate::pipeline::frame::MAX_BLOCKS;
use crate::pipeline::rasterize::{CoverageList, is_nearer};
use std::ops::Range;

/// At most one fragment at each of 16 samples. A lane without one is transparent, and has the depth
/// of the layer behind it. `N` vectors of data move with each fragment when it is sorted.
#[derive(Clone, Copy)]
struct Layer<const N: usize> {
    depth: Lanes<f32>,
    id: Lanes<u32>,
    data: [Lanes<f32>; N],
}

#[derive(Default)]
pub(in crate::pipeline) struct Layers {
    /// By block: a [`sort_key`] for each stored entry, from its depth and its index in `colours`.
    keys: Vec<Vec<u64>>,
    colours: Vec<StoredRgbas>,
    /// For each of `colours`: its index in the coverage list.
    entries: Vec<u32>,
    /// The layers of one block at one sample, with their colours.
    stack: Vec<Layer<4>>,
    /// The same with an index into `stack`, which is less to move when many layers are sorted.
    indexed: Vec<Layer<1>>,
}

impl Layers {
    /// Prepares to store up to so many entries.
    pub(super) fn reserve(&mut self, entries: usize) -> Result<(), OutOfMemory> {
        self.keys.resize_with(MAX_BLOCKS, Vec::new);
        self.keys.iter_mut().for_each(Vec::clear);
        self.colours.clear();
        self.entries.clear();
        Ok(self.colours.try_reserve(entries)?)
    }

    /// Stores those fragments of a packet that lie in blocks that are `out_of_order`.
    pub(super) fn store<S: Simd>(
        &mut self,
        simd: S,
        list: &CoverageList,
        entries: Range<usize>,
        colour: &[PerFragment; 4],
        out_of_order: &[bool],
    ) {
        kernel!(simd, {
            for (index, coverage, at) in list.in_packet(entries) {
                let block = coverage.block();
                if out_of_order[block] {
                    let first_pixel = coverage.pixels.trailing_zeros() as usize;
                    let depth = list.plane(coverage).at_pixel(block, first_pixel);
                    let mut stored = StoredRgbas::default();
                    Rgbas::from_packet(simd, colour, at, coverage.pixels).store(&mut stored);
                    self.keys[block].push(sort_key(depth, self.colours.len()));
                    self.entries.push(index as u32);
                    self.colours.push(stored);
                }
            }
        });
    }

    /// Sorts and blends everything that is stored, and forgets it.
    pub(super) fn sort_and_blend<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        list: &CoverageList,
        buffer: &mut ColourBuffer,
    ) -> Result<(), OutOfMemory> {
        let stored = std::mem::take(&mut self.entries);
        if stored.is_empty() {
            return Ok(());
        }
        kernel!(simd, {
            for block in 0..MAX_BLOCKS {
                if self.keys[block].is_empty() {
                    continue;
                }
                self.keys[block].sort_unstable();
                self.stack.clear();
                self.stack.try_reserve(self.keys[block].len())?;
                let mut samples = [buffer.sample(simd, block, 0); SAMPLES];
                for (sample, colour) in samples.iter_mut().enumerate() {
                    let is_sorted =
                        self.build_stack::<S, SAMPLES>(simd, block, sample, list, &stored);
                    *colour = buffer.sample(simd, block, sample);
                    if is_sorted {
                        for layer in &self.stack {
                            *colour = Rgbas::load(simd, &layer.data).over(*colour);
                        }
                    } else {
                        *colour = self.blend_unsorted_stack(simd, *colour)?;
                    }
                }
                buffer.set_samples(block, samples);
                // A crowded block must not keep its memory, or every block could come to hold as much.
                self.keys[block].clear();
                self.keys[block].shrink_to(CoverageList::CAPACITY / 64);
            }
            self.entries = stored;
            self.entries.clear();
            Ok(())
        })
    }

    /// Fills `stack` with one block's fragments at one sample, and returns whether it is sorted back
    /// to front. Consecutive triangles that cover different pixels share a layer.
    #[inline(always)]
    fn build_stack<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        block: usize,
        sample: usize,
        list: &CoverageList,
        entries: &[u32],
    ) -> bool {
        let transparent = Rgbas([Floats::splat(simd, 0.0); 4]);
        let mut is_sorted = true;
        self.stack.clear();

        // The layer that is being filled.
        let mut depth = Floats::splat(simd, f32::NEG_INFINITY);
        let mut id = Uints::splat(simd, 0);
        let mut colour = transparent;
        let mut filled = 0;
        for &key in &self.keys[block] {
            let stored = key as u32 as usize;
            let index = entries[stored] as usize;
            let coverage = list.entries()[index];
            let pixels = list.samples::<SAMPLES>(index, coverage)[sample];
            if pixels & filled != 0 {
                push(&mut self.stack, depth, id, colour);
                is_sorted = is_sorted && insert_last(simd, &mut self.stack);
                let top = &self.stack[self.stack.len() - 1];
                (depth, id) = (top.depth.load(simd), top.id.load(simd));
                colour = transparent;
                filled = 0;
            }
            let plane = list.plane(coverage);
            let covered = mask_from_bits(simd, pixels);
            let new_depth = plane.at_sample::<S, SAMPLES>(plane.at_pixels(simd, block), sample);
            depth = covered.select(new_depth, depth);
            id = covered.select(Uints::splat(simd, plane.id), id);
            colour = Rgbas::select(covered, Rgbas::load(simd, &self.colours[stored]), colour);
            filled |= pixels;
        }
        if filled != 0 {
            push(&mut self.stack, depth, id, colour);
            is_sorted = is_sorted && insert_last(simd, &mut self.stack);
        }
        is_sorted
    }

    /// Sorts the indices of the layers in `stack`, and blends those layers over `behind`.
    #[inline(always)]
    fn blend_unsorted_stack<S: Simd>(
        &mut self,
        simd: S,
        mut behind: Rgbas<S>,
    ) -> Result<Rgbas<S>, OutOfMemory> {
        self.indexed.clear();
        self.indexed.try_reserve(self.stack.len())?;
        for (index, &Layer { depth, id, .. }) in self.stack.iter().enumerate() {
            self.indexed.push(Layer {
                depth,
                id,
                data: [Lanes::splat(index as f32)],
            });
        }
        sort_back_to_front(simd, &mut self.indexed);
        for layer in &self.indexed {
            let mut colour = StoredRgbas::default();
            for lane in 0..LANES {
                let source = &self.stack[layer.data[0].0[lane] as usize].data;
                for (to, from) in colour.iter_mut().zip(source) {
                    to.0[lane] = from.0[lane];
                }
            }
            behind = Rgbas::load(simd, &colour).over(behind);
        }
        Ok(behind)
    }
}

#[inline(always)]
fn push<S: Simd>(stack: &mut Vec<Layer<4>>, depth: Floats<S>, id: Uints<S>, colour: Rgbas<S>) {
    let mut layer = Layer {
        depth: Lanes::default(),
        id: Lanes::default(),
        data: Default::default(),
    };
    layer.depth.store(depth);
    layer.id.store(id);
    colour.store(&mut layer.data);
    stack.push(layer);
}

/// One step of an insertion sort. It gives up, and returns false, if the last layer is far from its
/// place, because many such layers would take n² steps.
#[inline(always)]
fn insert_last<S: Simd>(simd: S, layers: &mut [Layer<4>]) -> bool {
    const MAX_STEPS: usize = 64;
    for near in (1..layers.len()).rev().take(MAX_STEPS) {
        let (behind, rest) = layers.split_at_mut(near);
        if !compare_and_swap::<S, 4, true>(simd, &mut behind[near - 1], &mut rest[0]) {
            return true;
        }
    }
    layers.len() <= MAX_STEPS + 1
}

/// A sorting network: Batcher's merge exchange (Knuth, The Art of Computer Programming, algorithm
/// 5.2.2 M, whose letters these are). It takes n log² n steps, which are the same for every lane.
#[inline(always)]
fn sort_back_to_front<S: Simd>(simd: S, layers: &mut [Layer<1>]) {
    let largest = layers.len().next_power_of_two() / 2;
    let mut p = largest;
    while p > 0 {
        let (mut q, mut r, mut d) = (largest, 0, p);
        loop {
            // Every i with i & p == r.
            let end = layers.len() - d;
            for start in (r..end).step_by(2 * p) {
                for i in start..end.min(start + p) {
                    let (before, after) = layers.split_at_mut(i + d);
                    compare_and_swap::<S, 1, false>(simd, &mut before[i], &mut after[0]);
                }
            }
            if q == p {
                break;
            }
            (q, r, d) = (q / 2, p, q - p);
        }
        p /= 2;
    }
}

/// Swaps the lanes in which `far` is nearer than `near`, and returns whether there were any.
/// `EARLY_OUT` adds a branch, which pays only where it is predictable.
#[inline(always)]
fn compare_and_swap<S: Simd, const N: usize, const EARLY_OUT: bool>(
    simd: S,
    far: &mut Layer<N>,
    near: &mut Layer<N>,
) -> bool {
    let swap = is_nearer(
        (far.depth.load(simd), far.id.load(simd)),
        (near.depth.load(simd), near.id.load(simd)),
    );
    if EARLY_OUT && !swap.any_true() {
        return false;
    }
    far.depth.swap(swap, &mut near.depth);
    far.id.swap(swap, &mut near.id);
    for (far, near) in far.data.iter_mut().zip(&mut near.data) {
        far.swap(swap, near);
    }
    swap.any_true()
}
