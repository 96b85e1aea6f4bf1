//! One tile's colours, in linear light with premultiplied alpha.
//!
//! In: shaded strips, with the stamps that they were packed from. Out: a colour at every sample.

use crate::lanes::{Floats, Lanes, Mask, Select, Simd, SimdBase, Strip, kernel, mask_of, unpack};
use crate::pipeline::raster::StampLog;
use crate::pipeline::tiles::{MAX_BLOCKS, Tile};
use std::ops::Range;

/// Sixteen colours with premultiplied alpha.
#[derive(Clone, Copy)]
pub(in crate::pipeline) struct Rgbas<S: Simd>(pub [Floats<S>; 4]);

pub(super) type StoredRgbas = [Lanes<f32>; 4];

impl<S: Simd> Rgbas<S> {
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

    /// Undoes the packing: the fragments from `at` on go to the lanes of `pixels`, and the other lanes get leftovers.
    #[inline(always)]
    pub(super) fn unpacked(simd: S, [r, g, b, a]: &[Strip; 4], at: usize, pixels: u16) -> Self {
        let [r, g, b, a] = [r.window(at), g.window(at), b.window(at), a.window(at)];
        Self([
            unpack(simd, r, pixels),
            unpack(simd, g, pixels),
            unpack(simd, b, pixels),
            unpack(simd, a, pixels),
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

    /// Porter and Duff's "over".
    #[inline(always)]
    pub fn over(self, Self(behind): Self) -> Self {
        let ([r, g, b, a], through) = (self.0, 1.0 - self.0[3]);
        Self([
            r + behind[0] * through,
            g + behind[1] * through,
            b + behind[2] * through,
            a + behind[3] * through,
        ])
    }
}

/// How much of a block's memory is in use. Most blocks never need a colour for each sample.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Background,
    /// The first sample stands for them all.
    PerPixel,
    PerSample,
}

#[derive(Default)]
pub(in crate::pipeline) struct Canvas {
    background: StoredRgbas,
    /// By block.
    detail: Vec<Detail>,
    /// By sample and then by block.
    colours: Vec<StoredRgbas>,
    blocks: usize,
}

impl Canvas {
    pub fn clear<const SAMPLES: usize>(&mut self, tile: &Tile, background: [f32; 4]) {
        self.background = background.map(Lanes::splat);
        // An odd distance between a block's samples spreads them over the sets of the cache.
        self.blocks = tile.block_limit() + 1;
        self.colours.resize(
            self.colours.len().max(self.blocks * SAMPLES),
            self.background,
        );
        self.detail.clear();
        self.detail.resize(MAX_BLOCKS, Detail::Background);
    }

    /// Unpacks a strip into its stamps: over what is there if `BLEND`, and otherwise in its place.
    pub fn paint_strip<S: Simd, const SAMPLES: usize, const BLEND: bool>(
        &mut self,
        simd: S,
        log: &StampLog,
        stamps: Range<usize>,
        colour: &[Strip; 4],
        postponed: &[bool],
    ) {
        kernel!(simd, {
            for (index, stamp, at) in log.of_strip(stamps) {
                if !(BLEND && postponed[stamp.block()]) {
                    let mut colour = Rgbas::unpacked(simd, colour, at, stamp.pixels);
                    if !BLEND {
                        colour.0[3] = Floats::splat(simd, 1.0);
                    }
                    self.paint::<S, SAMPLES, BLEND>(
                        stamp.block(),
                        log.samples(index, stamp),
                        colour,
                    );
                }
            }
        });
    }

    #[inline(always)]
    fn paint<S: Simd, const SAMPLES: usize, const BLEND: bool>(
        &mut self,
        block: usize,
        samples: [u16; SAMPLES],
        colour: Rgbas<S>,
    ) {
        if self.detail[block] != Detail::PerSample && samples == [samples[0]; SAMPLES] {
            let behind = self.sample(colour.0[0].simd, block, 0);
            painted::<S, BLEND>(colour, samples[0], behind).store(&mut self.colours[block]);
            self.detail[block] = Detail::PerPixel;
        } else if SAMPLES > 1 {
            // The first sample goes last, since it may stand for the others until then.
            for (sample, &pixels) in samples.iter().enumerate().rev() {
                let behind = self.sample(colour.0[0].simd, block, sample);
                painted::<S, BLEND>(colour, pixels, behind)
                    .store(&mut self.colours[sample * self.blocks + block]);
            }
            self.detail[block] = Detail::PerSample;
        }
    }

    /// The colours at one sample of each pixel of a block.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, simd: S, block: usize, sample: usize) -> Rgbas<S> {
        let detail = self.detail[block];
        let stored = &self.colours[if detail == Detail::PerSample {
            sample * self.blocks
        } else {
            0
        } + block];
        Rgbas::load(
            simd,
            std::hint::select_unpredictable(detail == Detail::Background, &self.background, stored),
        )
    }

    /// Gives each pixel of a block one colour.
    pub fn set_pixels(&mut self, block: usize, colours: StoredRgbas) {
        (self.colours[block], self.detail[block]) = (colours, Detail::PerPixel);
    }

    /// Sets all the samples of a block.
    #[inline(always)]
    pub(super) fn set_samples<S: Simd, const SAMPLES: usize>(
        &mut self,
        block: usize,
        samples: [Rgbas<S>; SAMPLES],
    ) {
        for (sample, colour) in samples.into_iter().enumerate() {
            colour.store(&mut self.colours[sample * self.blocks + block]);
        }
        self.detail[block] = if SAMPLES > 1 {
            Detail::PerSample
        } else {
            Detail::PerPixel
        };
    }

    /// The mean of each pixel's samples, or `None` where the block is all background.
    #[inline(always)]
    pub fn resolved<S: Simd, const SAMPLES: usize>(
        &self,
        simd: S,
        block: usize,
    ) -> Option<Rgbas<S>> {
        match self.detail[block] {
            Detail::Background => None,
            Detail::PerSample if SAMPLES > 1 => {
                let mut mean = [Floats::splat(simd, 0.0); 4];
                for (channel, mean) in mean.iter_mut().enumerate() {
                    let mut values = [*mean; SAMPLES];
                    for (sample, value) in values.iter_mut().enumerate() {
                        *value = self.colours[sample * self.blocks + block][channel].load(simd);
                    }
                    // Summing in pairs keeps the mean of equal samples exact, so `Detail` never shows.
                    for round in 1..=SAMPLES.ilog2() {
                        for pair in 0..SAMPLES >> round {
                            values[pair] = values[2 * pair] + values[2 * pair + 1];
                        }
                    }
                    *mean = values[0] * (1.0 / SAMPLES as f32);
                }
                Some(Rgbas(mean))
            }
            _ => Some(Rgbas::load(simd, &self.colours[block])),
        }
    }
}

#[inline(always)]
fn painted<S: Simd, const BLEND: bool>(
    colour: Rgbas<S>,
    pixels: u16,
    behind: Rgbas<S>,
) -> Rgbas<S> {
    Rgbas::select(
        mask_of(behind.0[0].simd, pixels),
        if BLEND { colour.over(behind) } else { colour },
        behind,
    )
}
