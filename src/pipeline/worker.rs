//! One thread's work on a tile, and the buffers that it keeps from tile to tile and from frame to frame.

use super::fragment::{Packed, Packer, Shaded, Wanted, Work, colour_by_look};
use super::frame::Frame;
use super::geometry::{Coverage, Entry, Queue};
use super::merge::{Canvas, Layers, encode_one, encode_strip};
use super::raster::{
    DepthBuffer, Job, Occlusion, OrderCheck, Passing, Rasterizer, Showing, StampLog,
};
use super::report::Tally;
use super::screen::Pass;
use super::tiles::Tile;
use crate::lanes::{MaskExt, Simd, SimdBase, kernel, prefetch, unpack};

#[derive(Default)]
pub(super) struct Worker {
    pub queue: Queue,
    pub rasterizer: Rasterizer,
    pub depth: DepthBuffer,
    occlusion: Occlusion,
    pub order: OrderCheck,
    /// Every stamp that passed the depth test at the time.
    pub drawn: StampLog,
    /// What is left of the opaque ones at the end.
    pub visible: StampLog,
    pub packer: Packer,
    pub shaded: Shaded,
    pub canvas: Canvas,
    layers: Layers,
    pub tally: Tally,
}

impl Worker {
    /// Fills the depth buffer with the opaque clusters of the queue.
    pub fn find_visible<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        frame: &Frame,
        tile: &Tile,
    ) {
        self.depth.clear::<S, SAMPLES>(simd, tile);
        self.occlusion.clear(tile);
        self.rasterize::<S, SAMPLES>(simd, frame, tile, Queue::opaque);
    }

    /// Fills `drawn` with the stamps of one part of the queue.
    fn rasterize<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        frame: &Frame,
        tile: &Tile,
        part: fn(&Queue) -> &[Entry],
    ) {
        let Self {
            queue,
            rasterizer,
            depth,
            occlusion,
            order,
            drawn,
            packer,
            shaded,
            tally,
            ..
        } = self;
        let (entries, handfuls) = (part(queue), &queue.handfuls[..]);
        drawn.clear();
        for (index, entry) in entries.iter().enumerate() {
            entries
                .get(index + 4)
                .inspect(|later| prefetch(simd, &frame.draws[later.draw as usize]));
            if !entry.blended {
                occlusion.catch_up::<S, SAMPLES>(simd, depth, drawn);
            }
            let job = match occlusion.showing(simd, entry, tile) {
                Showing::Nothing => continue,
                Showing::AllBut(hidden) => Job {
                    hidden: Some(hidden),
                    ..frame.job(entry, tile)
                },
                Showing::All => frame.job(entry, tile),
            };
            for batch in entry.batches() {
                fetch_ahead(simd, frame, batch, entry, entries.get(index + 1));
                let passing = match job.draw.coverage {
                    Coverage::Solid => Passing::Write,
                    Coverage::Tested(_) => Passing::Log,
                    Coverage::Blended => Passing::Check(order),
                };
                let (start, triangles) = (drawn.len, job.draw.batch(batch, handfuls));
                let lanes = rasterizer.batch::<S, SAMPLES>(
                    simd,
                    &job,
                    triangles.positions(),
                    depth,
                    passing,
                    drawn,
                );
                drawn.close_visit(entry.draw, batch as u32, lanes, start);
                if let (Coverage::Tested(cutoff), true) = (job.draw.coverage, drawn.len > start) {
                    let visits = &drawn.visits[drawn.visits.len() - 1..];
                    let work = Work {
                        frame,
                        tile,
                        visits,
                        stamps: drawn.stamps(),
                        handfuls,
                        wanted: Wanted::Opacity,
                    };
                    packer.for_each_strip(simd, work, &mut |strip| {
                        shaded.find_opacity(simd, &strip);
                        alpha_test::<S, SAMPLES>(simd, &strip, shaded, cutoff, drawn, depth);
                    });
                }
            }
        }
        tally.covered |= drawn.len > 0;
    }

    /// Fills `visible` with the samples that each triangle has kept, grouped by material.
    pub fn collect_visible<S: Simd, const SAMPLES: usize>(&mut self, simd: S, frame: &Frame) {
        kernel!(simd, {
            let Self {
                queue,
                drawn,
                visible,
                depth,
                ..
            } = self;
            visible.clear();
            drawn.visits.sort_unstable_by_key(|visit| {
                std::ptr::from_ref(frame.draws[visit.draw as usize].material)
            });
            let blocks = depth.blocks::<SAMPLES>();
            for visit in &drawn.visits {
                let draw = &frame.draws[visit.draw as usize];
                let batch = draw.batch(visit.batch as usize, &queue.handfuls);
                let numbers = &batch.positions().numbers;
                let (start, stamps) = (visible.len, &drawn.stamps()[visit.stamps()]);
                let lanes = visible.extend(
                    stamps.len(),
                    #[inline(always)]
                    |index, kept: &mut [u16; SAMPLES]| {
                        let stamp = stamps[index];
                        let id = draw.first_id.wrapping_add(numbers[stamp.lane()]);
                        for (kept, nearest) in kept.iter_mut().zip(&blocks[stamp.block()]) {
                            *kept = nearest.id.load(simd).simd_eq(id).bits();
                        }
                    },
                    |index| stamps[index],
                );
                visible.close_visit(visit.draw, visit.batch, lanes, start);
                draw.clusters
                    .vertices
                    .get(visit.batch as usize)
                    .inspect(|vertices| prefetch(simd, *vertices));
            }
            self.tally.marked |= self.visible.len > 0;
        });
    }

    /// Paints the background and the opaque surfaces: into `pixels` if they are given, and otherwise on the canvas.
    pub fn shade_visible<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        frame: &Frame,
        tile: &Tile,
        mut pixels: Option<&mut [[u8; 4]]>,
    ) {
        self.collect_visible::<S, SAMPLES>(simd, frame);
        let Self {
            queue,
            visible,
            packer,
            shaded,
            canvas,
            ..
        } = self;
        match &mut pixels {
            Some(pixels) => pixels.fill(encode_one(simd.level(), frame.screen.background())),
            None => canvas.clear::<SAMPLES>(tile, frame.screen.background()),
        }
        let wanted = if frame.screen.settings.look.shows_materials() {
            Wanted::Colour
        } else {
            Wanted::Inspection
        };
        let work = Work {
            frame,
            tile,
            visits: &visible.visits,
            stamps: visible.stamps(),
            handfuls: &queue.handfuls,
            wanted,
        };
        packer.for_each_strip(simd, work, &mut |strip| {
            match wanted {
                Wanted::Colour => shaded.find_colour(simd, &strip, frame, ceiling(frame)),
                _ => colour_by_look(simd, &strip, frame, &mut shaded.colour),
            }
            match &mut pixels {
                Some(pixels) => encode_strip(simd, strip.fragments, &shaded.colour, pixels),
                None => canvas.paint_strip::<S, SAMPLES, false>(
                    simd,
                    visible,
                    strip.stamps,
                    &shaded.colour,
                    &[],
                ),
            }
        });
    }

    /// Blends the translucent clusters of the queue. All are rasterized first, to learn where their order is wrong.
    pub fn blend_translucent<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        frame: &Frame,
        tile: &Tile,
    ) {
        if self.queue.blended().is_empty() {
            return;
        }
        self.occlusion
            .catch_up::<S, SAMPLES>(simd, &self.depth, &self.drawn);
        self.order.clear::<S, SAMPLES>(simd, tile);
        self.rasterize::<S, SAMPLES>(simd, frame, tile, Queue::blended);

        let Self {
            queue,
            order,
            drawn,
            packer,
            shaded,
            canvas,
            layers,
            tally,
            ..
        } = self;
        if frame.screen.settings.broken.spoils_alpha_order() {
            order.out_of_order.fill(false);
        }
        let (postponed, any_postponed) = (&order.out_of_order, order.out_of_order.contains(&true));
        let work = Work {
            frame,
            tile,
            visits: &drawn.visits,
            stamps: drawn.stamps(),
            handfuls: &queue.handfuls,
            wanted: Wanted::Colour,
        };
        packer.for_each_strip(simd, work, &mut |strip| {
            shaded.find_colour(simd, &strip, frame, ceiling(frame));
            tally.marked = tally.marked
                || shaded.base[3].0[..strip.fragments.len]
                    .iter()
                    .any(|&opacity| opacity > 0.0);
            canvas.paint_strip::<S, SAMPLES, true>(
                simd,
                drawn,
                strip.stamps.clone(),
                &shaded.colour,
                postponed,
            );
            if any_postponed {
                layers.hold(simd, drawn, strip.stamps, &shaded.colour, postponed);
            }
        });
        layers.blend::<S, SAMPLES>(simd, drawn, canvas);
    }
}

/// Sorting leaves clusters in no order that the processor could foresee, so it is told what comes after `batch`.
#[inline]
fn fetch_ahead<S: Simd>(simd: S, frame: &Frame, batch: usize, entry: &Entry, next: Option<&Entry>) {
    const AHEAD: usize = 2;
    let (entry, batch) = match (batch + AHEAD).checked_sub(entry.batches().end).zip(next) {
        Some((beyond, next)) => (next, next.batches().start + beyond),
        None => (entry, batch + AHEAD),
    };
    if let Some(batch) = frame.draws[entry.draw as usize].clusters.batches.get(batch) {
        prefetch(simd, batch);
    }
}

fn ceiling(frame: &Frame) -> f32 {
    if let Pass::Colour { ceiling } = frame.screen.pass {
        ceiling
    } else {
        1.0
    }
}

/// Writes to the depth buffer the fragments of a strip whose opacity reaches `cutoff`.
fn alpha_test<S: Simd, const SAMPLES: usize>(
    simd: S,
    strip: &Packed,
    shaded: &Shaded,
    cutoff: f32,
    log: &StampLog,
    depth: &mut DepthBuffer,
) {
    kernel!(simd, {
        for (index, stamp, at) in log.of_strip(strip.stamps.clone()) {
            let opacity = unpack(simd, shaded.base[3].window(at), stamp.pixels);
            let solid = opacity.simd_ge(cutoff).bits();
            let mut samples = log.samples::<SAMPLES>(index, stamp);
            samples.iter_mut().for_each(|pixels| *pixels &= solid);
            depth.write(simd, stamp.block(), log.plane(stamp), samples);
        }
    });
}
