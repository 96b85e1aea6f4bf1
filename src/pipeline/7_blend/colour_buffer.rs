//! One tile's colour buffer: a colour at each sample, in linear light with premultiplied alpha.

use crate::lanes::{
    Floats, Lanes, Mask, PerFragment, Select, Simd, SimdBase, SimdMask, expand, kernel,
    mask_from_bits,
};
use crate::pipeline::frame::{MAX_BLOCKS, Tile};
use crate::pipeline::rasterize::CoverageList;
use std::ops::Range;

/// Sixteen colours with premultiplied alpha: red, green and blue are already multiplied by alpha.
#[derive(Clone, Copy)]
pub(in crate::pipeline) struct Rgbas<S: Simd>(pub [Floats<S>; 4]);

pub(super) type StoredRgbas = [Lanes<f32>; 4];

impl<S: Simd> Rgbas<S> {
    /// Alpha blending: the "over" operator (Porter and Duff, 1984), on all four channels.
    ///
    /// ```text
    /// result = front + behind * (1 - front.alpha)
    /// ```
    #[inline(always)]
    pub fn over(self, Self(behind): Self) -> Self {
        let [r, g, b, a] = self.0;
        let transmitted = 1.0 - a;
        Self([
            r + behind[0] * transmitted,
            g + behind[1] * transmitted,
            b + behind[2] * transmitted,
            a + behind[3] * transmitted,
        ])
    }

    #[inline(always)]
    pub fn load(simd: S, [r, g, b, a]: &StoredRgbas) -> Self {
        Self([r.load(simd), g.load(simd), b.load(simd), a.load(simd)])
    }

    #[inline(always)]
    pub fn store(self, stored: &mut StoredRgbas) {
        for (lanes, channel) in stored.iter_mut().zip(self.0) {
            lanes.store(channel);
        }
    }

    /// Moves the fragments of a packet, from `at` on, to the lanes of their `pixels` in a block.
    /// The other lanes are unspecified.
    #[inline(always)]
    pub(super) fn from_packet(
        simd: S,
        [r, g, b, a]: &[PerFragment; 4],
        at: usize,
        pixels: u16,
    ) -> Self {
        Self([
            expand(simd, r.window(at), pixels),
            expand(simd, g.window(at), pixels),
            expand(simd, b.window(at), pixels),
            expand(simd, a.window(at), pixels),
        ])
    }

    #[inline(always)]
    pub(super) fn select(mask: Mask<S>, Self(a): Self, Self(b): Self) -> Self {
        Self([
            mask.select(a[0], b[0]),
            mask.select(a[1], b[1]),
            mask.select(a[2], b[2]),
            mask.select(a[3], b[3]),
        ])
    }
}

/// How a block's colours are stored (MSAA compression). Most blocks need no colour for each sample.
#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Background,
    /// All samples of a pixel have the colour of the first.
    PerPixel,
    PerSample,
}

#[derive(Default)]
pub(in crate::pipeline) struct ColourBuffer {
    background: StoredRgbas,
    /// By block.
    storage: Vec<Storage>,
    /// At `sample * stride + block`.
    colours: Vec<StoredRgbas>,
    stride: usize,
}

impl ColourBuffer {
    pub fn clear<const SAMPLES: usize>(&mut self, tile: &Tile, background: [f32; 4]) {
        self.background = background.map(Lanes::splat);
        // An odd stride spreads the samples of a block over different cache sets.
        self.stride = tile.block_limit() + 1;
        self.colours.resize(
            self.colours.len().max(self.stride * SAMPLES),
            self.background,
        );
        self.storage.clear();
        self.storage.resize(MAX_BLOCKS, Storage::Background);
    }

    /// Writes a packet of opaque fragments, which came from these `entries` of `list`.
    pub fn write<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        list: &CoverageList,
        entries: Range<usize>,
        colour: &[PerFragment; 4],
    ) {
        kernel!(simd, {
            let is_opaque = self.background[3].0[0] == 1.0;
            for (index, coverage, at) in list.in_packet(entries) {
                let mut colour = Rgbas::from_packet(simd, colour, at, coverage.pixels);
                colour.0[3] = Floats::splat(simd, 1.0);
                let samples = list.samples(index, coverage);
                let block = coverage.block();
                if SAMPLES > 1 && self.storage[block] == Storage::PerSample {
                    // The usual case among small triangles. Over an opaque background, alpha is 1 already.
                    for (sample, &pixels) in samples.iter().enumerate() {
                        let covered = mask_from_bits(simd, pixels).to_vector();
                        let [r, g, b, a] = &mut self.colours[sample * self.stride + block];
                        r.merge(covered, colour.0[0]);
                        g.merge(covered, colour.0[1]);
                        b.merge(covered, colour.0[2]);
                        if !is_opaque {
                            a.merge(covered, colour.0[3]);
                        }
                    }
                } else {
                    self.update::<S, SAMPLES, false>(block, samples, colour);
                }
            }
        });
    }

    /// Blends a packet of translucent fragments, except in the blocks to `skip`.
    pub(super) fn blend<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        list: &CoverageList,
        entries: Range<usize>,
        colour: &[PerFragment; 4],
        skip: &[bool],
    ) {
        kernel!(simd, {
            for (index, coverage, at) in list.in_packet(entries) {
                if !skip[coverage.block()] {
                    let colour = Rgbas::from_packet(simd, colour, at, coverage.pixels);
                    let samples = list.samples(index, coverage);
                    self.update::<S, SAMPLES, true>(coverage.block(), samples, colour);
                }
            }
        });
    }

    #[inline(always)]
    fn update<S: Simd, const SAMPLES: usize, const BLEND: bool>(
        &mut self,
        block: usize,
        samples: [u16; SAMPLES],
        colour: Rgbas<S>,
    ) {
        let simd = colour.0[0].simd;
        if self.storage[block] != Storage::PerSample && samples == [samples[0]; SAMPLES] {
            let behind = self.sample(simd, block, 0);
            combine::<S, BLEND>(colour, samples[0], behind).store(&mut self.colours[block]);
            self.storage[block] = Storage::PerPixel;
        } else if SAMPLES > 1 {
            // The first sample is written last, because until then it may stand for the others.
            for (sample, &pixels) in samples.iter().enumerate().rev() {
                let behind = self.sample(simd, block, sample);
                let stored = &mut self.colours[sample * self.stride + block];
                combine::<S, BLEND>(colour, pixels, behind).store(stored);
            }
            self.storage[block] = Storage::PerSample;
        }
    }

    /// The colours at one sample of each pixel of a block.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, simd: S, block: usize, sample: usize) -> Rgbas<S> {
        let storage = self.storage[block];
        let offset = if storage == Storage::PerSample {
            sample * self.stride
        } else {
            0
        };
        let stored = &self.colours[offset + block];
        let is_background = storage == Storage::Background;
        Rgbas::load(
            simd,
            std::hint::select_unpredictable(is_background, &self.background, stored),
        )
    }

    /// How many colours a block stores for each pixel: 0 if it is all background, 1 if the samples
    /// of each pixel are equal, and otherwise one for each sample.
    #[inline(always)]
    pub fn stored_samples<const SAMPLES: usize>(&self, block: usize) -> usize {
        match self.storage[block] {
            Storage::Background => 0,
            Storage::PerPixel => 1,
            Storage::PerSample => SAMPLES,
        }
    }

    /// One of those colours.
    #[inline(always)]
    pub fn stored(&self, block: usize, sample: usize) -> &StoredRgbas {
        &self.colours[sample * self.stride + block]
    }

    /// Gives each pixel of a block one colour.
    pub fn set_pixels(&mut self, block: usize, colours: StoredRgbas) {
        self.colours[block] = colours;
        self.storage[block] = Storage::PerPixel;
    }

    /// Sets all samples of a block.
    #[inline(always)]
    pub(super) fn set_samples<S: Simd, const SAMPLES: usize>(
        &mut self,
        block: usize,
        samples: [Rgbas<S>; SAMPLES],
    ) {
        for (sample, colour) in samples.into_iter().enumerate() {
            colour.store(&mut self.colours[sample * self.stride + block]);
        }
        self.storage[block] = if SAMPLES > 1 {
            Storage::PerSample
        } else {
            Storage::PerPixel
        };
    }
}

/// `behind`, with `front` blended over it or written in its place at some `pixels`.
#[inline(always)]
fn combine<S: Simd, const BLEND: bool>(front: Rgbas<S>, pixels: u16, behind: Rgbas<S>) -> Rgbas<S> {
    let result = if BLEND { front.over(behind) } else { front };
    Rgbas::select(mask_from_bits(behind.0[0].simd, pixels), result, behind)
}
