//! The rasterizer's record of what it has covered.

use super::DepthPlane;
use crate::lanes::LANES;
use crate::pipeline::tiles::MAX_BLOCKS;
use std::ops::Range;

/// One triangle's pixels in one block.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::pipeline) struct Stamp {
    pub block: u16,
    /// A bit for each pixel that has a sample in the stamp.
    pub pixels: u16,
    /// The triangle's lane in its batch; and above that, its place in [`StampLog::planes`], if it has one.
    pub tag: u32,
}

impl Stamp {
    #[inline(always)]
    pub fn block(self) -> usize {
        usize::from(self.block) % MAX_BLOCKS
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.tag as usize % LANES
    }
}

/// The stamps of one batch of one draw.
#[derive(Clone, Debug)]
pub(in crate::pipeline) struct Visit {
    pub draw: u32,
    pub batch: u32,
    /// At least the lanes that have stamps.
    pub lanes: u16,
    pub stamps: Range<u32>,
}

impl Visit {
    pub fn stamps(&self) -> Range<usize> {
        self.stamps.start as usize..self.stamps.end as usize
    }
}

/// Stamps in the order that they were made.
///
/// Its arrays are kept longer than `len`, so that a loop can write every stamp and count only
/// those that are not empty, without a branch.
#[derive(Default)]
pub(in crate::pipeline) struct StampLog {
    pub len: usize,
    stamps: Vec<Stamp>,
    /// With several samples: for each stamp and each sample, a bit for each pixel.
    samples: Vec<u16>,
    /// For triangles whose depth is needed again, because it was not written at once.
    pub planes: Vec<DepthPlane>,
    pub visits: Vec<Visit>,
}

/// Room at the end of a log.
pub(in crate::pipeline) struct Room<'a, const SAMPLES: usize> {
    stamps: &'a mut [Stamp],
    samples: &'a mut [[u16; SAMPLES]],
    used: usize,
}

impl<const SAMPLES: usize> Room<'_, SAMPLES> {
    /// Keeps the stamp if it has any sample, and says whether it had.
    #[inline(always)]
    pub fn push(&mut self, block: usize, tag: u32, samples: [u16; SAMPLES]) -> bool {
        let pixels = samples.iter().fold(0, |pixels, sample| pixels | sample);
        self.stamps[self.used] = Stamp { block: block as u16, pixels, tag };
        if SAMPLES > 1 {
            self.samples[self.used] = samples;
        }
        self.used += usize::from(pixels != 0);
        pixels != 0
    }

    /// What to add to the log's `len`.
    #[inline(always)]
    pub fn used(self) -> usize {
        self.used
    }
}

impl StampLog {
    pub fn clear(&mut self) {
        self.len = 0;
        self.planes.clear();
        self.visits.clear();
    }

    #[inline(always)]
    pub fn room<const SAMPLES: usize>(&mut self, stamps: usize) -> Room<'_, SAMPLES> {
        let end = self.len + stamps;
        if self.stamps.len() < end {
            self.stamps.resize(end * 2, Stamp::default());
        }
        if SAMPLES > 1 && self.samples.len() < end * SAMPLES {
            self.samples.resize(end * SAMPLES * 2, 0);
        }
        let samples = if SAMPLES > 1 { &mut self.samples.as_chunks_mut().0[self.len..end] } else { &mut [] };
        Room { stamps: &mut self.stamps[self.len..end], samples, used: 0 }
    }

    /// Keeps a triangle's depth plane, and returns what to add to its stamps' tag.
    pub fn remember(&mut self, plane: DepthPlane) -> u32 {
        self.planes.push(plane);
        ((self.planes.len() - 1) * LANES) as u32
    }

    /// Makes a visit of the stamps from `start` on, if there are any.
    #[inline]
    pub fn close_visit(&mut self, draw: u32, batch: u32, lanes: u16, start: usize) {
        if self.len > start {
            self.visits.push(Visit { draw, batch, lanes, stamps: start as u32..self.len as u32 });
        }
    }

    #[inline(always)]
    pub fn stamps(&self) -> &[Stamp] {
        &self.stamps[..self.len]
    }

    /// For each sample of a stamp, a bit for each pixel.
    #[inline(always)]
    pub fn samples<const SAMPLES: usize>(&self, index: usize, stamp: Stamp) -> [u16; SAMPLES] {
        if SAMPLES > 1 { self.samples.as_chunks().0[index] } else { [stamp.pixels; SAMPLES] }
    }

    #[inline(always)]
    pub fn plane(&self, stamp: Stamp) -> &DepthPlane {
        &self.planes[stamp.tag as usize / LANES]
    }
}
