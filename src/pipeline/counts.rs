//! The looks that count triangles: overdraw, and triangles per tile.

use super::Look;
use super::fragment::heat;
use super::frame::Frame;
use super::raster::Passing;
use super::tiles::{BLOCK, BLOCK_STRIDE, MAX_BLOCKS, Tile};
use super::worker::Worker;
use crate::colour::Colour;
use crate::lanes::{LANES, Lanes, Simd, set_bits};
use crate::math::Vec3;

impl Worker {
    /// Rasterizes the whole queue with no depth test, and paints how many triangles there were.
    pub fn paint_counts<S: Simd>(&mut self, simd: S, frame: &Frame, tile: &Tile) {
        let (mut layers, mut triangles) = (vec![[0u32; LANES]; MAX_BLOCKS], 0);
        self.depth.clear::<S, 1>(simd, tile);
        for entry in self.queue.opaque() {
            let job = frame.job(entry, tile);
            for batch in entry
                .batches()
                .map(|number| job.draw.batch(number, &self.queue.handfuls))
            {
                self.drawn.clear();
                self.rasterizer.batch::<S, 1>(
                    simd,
                    &job,
                    batch.positions(),
                    &mut self.depth,
                    Passing::Log,
                    &mut self.drawn,
                );
                let stamps = self.drawn.stamps();
                triangles += stamps
                    .iter()
                    .fold(0u16, |lanes, stamp| lanes | 1 << stamp.lane())
                    .count_ones();
                for stamp in stamps {
                    set_bits(stamp.pixels).for_each(|pixel| layers[stamp.block()][pixel] += 1);
                }
            }
        }
        (self.tally.covered, self.tally.marked) = (
            self.tally.covered || triangles > 0,
            self.tally.marked || triangles > 0,
        );

        self.canvas.clear::<1>(tile, frame.screen.background());
        let of_tile = heat(libm::log2f(triangles.max(1) as f32) / 12.0);
        for block in tile.block_rows().flatten().filter(|_| triangles > 0) {
            let mut colours = frame.screen.background().map(Lanes::splat);
            for (pixel, &layers) in layers[block].iter().enumerate() {
                let on_border = block % BLOCK_STRIDE == 0 && pixel % BLOCK == 0
                    || block < BLOCK_STRIDE && pixel < BLOCK;
                let srgb = match frame.screen.settings.look {
                    Look::Overdraw if layers == 0 => continue,
                    Look::Overdraw => heat(libm::log2f(layers as f32) / 5.0),
                    _ if on_border => Vec3::splat(0.1),
                    _ => of_tile * if layers > 0 { 1.0 } else { 0.7 },
                };
                for (channel, value) in colours
                    .iter_mut()
                    .zip(Colour::srgb(srgb.x, srgb.y, srgb.z).to_array())
                {
                    channel.0[pixel] = value;
                }
            }
            self.canvas.set_pixels(block, colours);
        }
    }
}
