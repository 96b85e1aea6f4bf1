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

/// Stamps in the order that they were made. Its arrays are kept longer than `len`, ready to be written.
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

impl StampLog {
    pub fn clear(&mut self) {
        self.len = 0;
        self.planes.clear();
        self.visits.clear();
    }

    /// Adds a stamp for each of `count` places that has any sample, and returns their lanes.
    ///
    /// `test` is called for all of them before any is dropped: if where it writes hung on the tests before,
    /// each would have to wait for the last to finish.
    #[inline(always)]
    pub fn extend<const SAMPLES: usize>(
        &mut self,
        count: usize,
        mut test: impl FnMut(usize, &mut [u16; SAMPLES]),
        place: impl Fn(usize) -> Stamp,
    ) -> u16 {
        let end = self.len + count;
        if self.stamps.len() < end || self.samples.len() < end * SAMPLES {
            self.grow(end, SAMPLES);
        }
        let (stamps, samples) = (
            &mut self.stamps[self.len..end],
            &mut self.samples.as_chunks_mut().0[self.len..end],
        );
        for (index, samples) in samples.iter_mut().enumerate() {
            test(index, samples);
        }
        let (mut kept, mut lanes) = (0, 0);
        for index in 0..count {
            let stamp = Stamp {
                pixels: samples[index]
                    .iter()
                    .fold(0, |pixels, sample| pixels | sample),
                ..place(index)
            };
            stamps[kept] = stamp;
            if SAMPLES > 1 {
                samples[kept] = samples[index];
            }
            kept += usize::from(stamp.pixels != 0);
            lanes |= u16::from(stamp.pixels != 0) << stamp.lane();
        }
        self.len += kept;
        lanes
    }

    #[cold]
    fn grow(&mut self, stamps: usize, samples: usize) {
        self.stamps
            .resize(self.stamps.len().max(stamps * 2), Stamp::default());
        self.samples
            .resize(self.samples.len().max(stamps * 2 * samples), 0);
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
            self.visits.push(Visit {
                draw,
                batch,
                lanes,
                stamps: start as u32..self.len as u32,
            });
        }
    }

    #[inline(always)]
    pub fn stamps(&self) -> &[Stamp] {
        &self.stamps[..self.len]
    }

    /// The stamps of a strip: for each its place in the log, itself, and the place of its first fragment in the strip.
    #[inline(always)]
    pub fn of_strip(&self, stamps: Range<usize>) -> impl Iterator<Item = (usize, Stamp, usize)> {
        let mut end = 0;
        stamps.clone().zip(&self.stamps()[stamps]).map(
            #[inline(always)]
            move |(index, &stamp)| {
                let start = end;
                end += stamp.pixels.count_ones() as usize;
                (index, stamp, start)
            },
        )
    }

    /// For each sample of a stamp, a bit for each pixel.
    #[inline(always)]
    pub fn samples<const SAMPLES: usize>(&self, index: usize, stamp: Stamp) -> [u16; SAMPLES] {
        if SAMPLES > 1 {
            self.samples.as_chunks().0[index]
        } else {
            [stamp.pixels; SAMPLES]
        }
    }

    #[inline(always)]
    pub fn plane(&self, stamp: Stamp) -> &DepthPlane {
        &self.planes[stamp.tag as usize / LANES]
    }
}
