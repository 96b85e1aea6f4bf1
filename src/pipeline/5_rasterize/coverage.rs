//! The rasterizer's output: coverage masks, each for one triangle in one block of 4x4 pixels.

use super::DepthPlane;
use crate::lanes::LANES;
use crate::pipeline::frame::MAX_BLOCKS;
use std::ops::Range;

/// The pixels that one triangle covers in one block.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::pipeline) struct Coverage {
    pub block: u16,
    /// A bit for each pixel that has a covered sample.
    pub pixels: u16,
    /// `plane * LANES + lane`: the index of the triangle's depth plane in the list, if it is stored,
    /// and the triangle's lane in its batch.
    pub tag: u32,
}

impl Coverage {
    #[inline(always)]
    pub fn block(self) -> usize {
        usize::from(self.block) % MAX_BLOCKS
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.tag as usize % LANES
    }
}

/// One batch of one draw, and its entries in the list.
#[derive(Clone, Debug)]
pub(in crate::pipeline) struct CoveredBatch {
    pub draw: u32,
    pub batch: u32,
    /// A bit for each lane that may have entries.
    pub lanes: u16,
    pub entries: Range<u32>,
}

impl CoveredBatch {
    pub fn entries(&self) -> Range<usize> {
        self.entries.start as usize..self.entries.end as usize
    }
}

/// Coverage in the order that it was rasterized.
#[derive(Default)]
pub(in crate::pipeline) struct CoverageList {
    /// `entries` and `samples` are kept longer than this, so that writing needs no check.
    len: usize,
    entries: Vec<Coverage>,
    /// With MSAA: for each entry and each sample, a bit for each pixel.
    samples: Vec<u16>,
    /// For the triangles whose depth is not written at once, and so is needed again.
    planes: Vec<DepthPlane>,
    pub batches: Vec<CoveredBatch>,
}

/// The lengths of a list before a batch is added.
pub(in crate::pipeline) struct BatchStart {
    entries: usize,
    planes: usize,
}

impl CoverageList {
    /// The list is emptied when it is longer than this, which bounds a tile's memory. That is 256
    /// layers over the largest tile.
    pub const CAPACITY: usize = 1 << 18;

    pub fn clear(&mut self) {
        self.len = 0;
        self.planes.clear();
        self.batches.clear();
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn is_full(&self) -> bool {
        self.len > Self::CAPACITY
    }

    #[inline]
    pub fn start_batch(&self) -> BatchStart {
        BatchStart {
            entries: self.len,
            planes: self.planes.len(),
        }
    }

    /// Records the entries since `start` as those of one batch. Returns whether there are any.
    #[inline]
    pub fn end_batch(&mut self, start: BatchStart, draw: u32, batch: u32, lanes: u16) -> bool {
        if self.len == start.entries {
            self.planes.truncate(start.planes);
            return false;
        }
        let entries = start.entries as u32..self.len as u32;
        self.batches.push(CoveredBatch {
            draw,
            batch,
            lanes,
            entries,
        });
        true
    }

    /// Calls `test` to fill in the sample masks of `count` candidates, and appends those that have
    /// any sample. `entry` gives a candidate's block and tag. Returns the lanes that were appended.
    ///
    /// All are tested before any is dropped. If the place to write depended on earlier results,
    /// each test would have to wait for the one before it.
    #[inline(always)]
    pub fn extend<const SAMPLES: usize>(
        &mut self,
        count: usize,
        mut test: impl FnMut(usize, &mut [u16; SAMPLES]),
        entry: impl Fn(usize) -> Coverage,
    ) -> u16 {
        let end = self.len + count;
        if self.entries.len() < end || self.samples.len() < end * SAMPLES {
            self.grow(end, SAMPLES);
        }
        let entries = &mut self.entries[self.len..end];
        let samples = &mut self.samples.as_chunks_mut().0[self.len..end];
        for (index, samples) in samples.iter_mut().enumerate() {
            test(index, samples);
        }
        let mut kept = 0;
        let mut lanes = 0;
        for index in 0..count {
            let pixels = samples[index]
                .iter()
                .fold(0, |pixels, sample| pixels | sample);
            let coverage = Coverage {
                pixels,
                ..entry(index)
            };
            entries[kept] = coverage;
            if SAMPLES > 1 {
                samples[kept] = samples[index];
            }
            kept += usize::from(pixels != 0);
            lanes |= u16::from(pixels != 0) << coverage.lane();
        }
        self.len += kept;
        lanes
    }

    #[cold]
    fn grow(&mut self, entries: usize, samples: usize) {
        self.entries
            .resize(self.entries.len().max(entries * 2), Coverage::default());
        self.samples
            .resize(self.samples.len().max(entries * 2 * samples), 0);
    }

    /// Stores a triangle's depth plane, and returns what to add to its [`Coverage::tag`].
    pub(super) fn add_plane(&mut self, plane: DepthPlane) -> u32 {
        self.planes.push(plane);
        ((self.planes.len() - 1) * LANES) as u32
    }

    #[inline(always)]
    pub fn entries(&self) -> &[Coverage] {
        &self.entries[..self.len]
    }

    /// The `entries` of one packet of fragments. For each: its index in the list, the entry, and the
    /// index of its first fragment in the packet.
    #[inline(always)]
    pub fn in_packet(
        &self,
        entries: Range<usize>,
    ) -> impl Iterator<Item = (usize, Coverage, usize)> {
        let mut end = 0;
        entries.clone().zip(&self.entries()[entries]).map(
            #[inline(always)]
            move |(index, &coverage)| {
                let start = end;
                end += coverage.pixels.count_ones() as usize;
                (index, coverage, start)
            },
        )
    }

    /// For each sample of entry `index`, which is `coverage`: a bit for each pixel.
    #[inline(always)]
    pub fn samples<const SAMPLES: usize>(
        &self,
        index: usize,
        coverage: Coverage,
    ) -> [u16; SAMPLES] {
        if SAMPLES > 1 {
            self.samples.as_chunks().0[index]
        } else {
            [coverage.pixels; SAMPLES]
        }
    }

    #[inline(always)]
    pub fn plane(&self, coverage: Coverage) -> &DepthPlane {
        &self.planes[coverage.tag as usize / LANES]
    }
}
