//! One thread's work on a tile, and the buffers that it keeps from tile to tile and from frame to frame.

use super::fragment::{Packed, Packer, Shaded, Wanted, Work, colour_by_look};
use super::frame::Frame;
use super::geometry::{Coverage, Entry, Queue};
use super::screen::Pass;

use super::merge::{Canvas, Layers};
use super::raster::{DepthBuffer, OrderCheck, Passing, Rasterizer, StampLog};
use super::report::Tally;
use super::tiles::Tile;
use crate::lanes::{Simd, SimdBase, SimdMask, kernel, prefetch, unpack};

#[derive(Default)]
pub(super) struct Worker {
    pub queue: Queue,
    pub rasterizer: Rasterizer,
    pub depth: DepthBuffer,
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
    pub fn find_visible<S: Simd, const SAMPLES: usize>(&mut self, simd: S, frame: &Frame, tile: &Tile) {
        let Self { queue, rasterizer, depth, drawn, packer, shaded, tally, .. } = self;
        depth.clear::<S, SAMPLES>(simd, tile);
        drawn.clear();
        for (entry, next) in with_next(simd, frame, queue.opaque()) {
            if depth.hides::<S, SAMPLES>(simd, entry, tile) {
                continue;
            }
            let job = frame.job(entry, tile);
            for batch in entry.batches() {
                fetch_ahead(simd, frame, batch, entry, next);
                let (start, triangles) = (drawn.len, &job.draw.clusters.batches[batch]);
                let passing = if job.draw.coverage == Coverage::Solid { Passing::Write } else { Passing::Log };
                let lanes = rasterizer.batch::<S, SAMPLES>(simd, &job, triangles, depth, passing, drawn);
                drawn.close_visit(entry.draw, batch as u32, lanes, start);
                if let (Coverage::Tested(cutoff), true) = (job.draw.coverage, drawn.len > start) {
                    let visits = &drawn.visits[drawn.visits.len() - 1..];
                    let work = Work { frame, tile, visits, stamps: drawn.stamps(), wanted: Wanted::Opacity };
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
            let Self { drawn, visible, depth, .. } = self;
            visible.clear();
            drawn.visits.sort_unstable_by_key(|visit| std::ptr::from_ref(frame.draws[visit.draw as usize].material));
            let blocks = depth.blocks::<SAMPLES>();
            for visit in &drawn.visits {
                let draw = &frame.draws[visit.draw as usize];
                let numbers = &draw.clusters.batches[visit.batch as usize].numbers;
                let (start, stamps) = (visible.len, &drawn.stamps()[visit.stamps()]);
                let lanes = visible.extend(
                    stamps.len(),
                    #[inline(always)]
                    |index| {
                        let (stamp, mut kept) = (stamps[index], [0; SAMPLES]);
                        let id = draw.first_id.wrapping_add(numbers[stamp.lane()]);
                        for (kept, nearest) in kept.iter_mut().zip(&blocks[stamp.block()]) {
                            *kept = nearest.id.load(simd).simd_eq(id).to_bitmask() as u16;
                        }
                        kept
                    },
                    |index| stamps[index],
                );
                visible.close_visit(visit.draw, visit.batch, lanes, start);
                prefetch(simd, &draw.clusters.vertices[visit.batch as usize]);
            }
            self.tally.marked |= self.visible.len > 0;
        });
    }

    /// Paints the background and the opaque surfaces.
    pub fn shade_visible<S: Simd, const SAMPLES: usize>(&mut self, simd: S, frame: &Frame, tile: &Tile) {
        self.collect_visible::<S, SAMPLES>(simd, frame);
        let Self { visible, packer, shaded, canvas, .. } = self;
        canvas.clear::<SAMPLES>(tile, frame.screen.background());
        let wanted = if frame.screen.settings.look.shows_materials() { Wanted::Colour } else { Wanted::Inspection };
        let work = Work { frame, tile, visits: &visible.visits, stamps: visible.stamps(), wanted };
        packer.for_each_strip(simd, work, &mut |strip| {
            match wanted {
                Wanted::Colour => shaded.find_colour(simd, &strip, frame, ceiling(frame)),
                _ => colour_by_look(simd, &strip, frame, &mut shaded.colour),
            }
            canvas.paint_strip::<S, SAMPLES, false>(simd, visible, strip.stamps, &shaded.colour, &[]);
        });
    }

    /// Blends the translucent clusters of the queue. All are rasterized first, to learn where their order is wrong.
    pub fn blend_translucent<S: Simd, const SAMPLES: usize>(&mut self, simd: S, frame: &Frame, tile: &Tile) {
        let Self { queue, rasterizer, depth, order, drawn, packer, shaded, canvas, layers, tally, .. } = self;
        if queue.blended().len() == 0 {
            return;
        }
        drawn.clear();
        order.clear::<S, SAMPLES>(simd, tile);
        for (entry, next) in with_next(simd, frame, queue.blended()) {
            if depth.hides::<S, SAMPLES>(simd, entry, tile) {
                continue;
            }
            let job = frame.job(entry, tile);
            for batch in entry.batches() {
                fetch_ahead(simd, frame, batch, entry, next);
                let (start, triangles) = (drawn.len, &job.draw.clusters.batches[batch]);
                let lanes = rasterizer.batch::<S, SAMPLES>(simd, &job, triangles, depth, Passing::Check(order), drawn);
                drawn.close_visit(entry.draw, batch as u32, lanes, start);
            }
        }
        tally.covered |= drawn.len > 0;

        if frame.screen.settings.broken.spoils_alpha_order() {
            order.out_of_order.fill(false);
        }
        let (postponed, any_postponed) = (&order.out_of_order, order.out_of_order.contains(&true));
        let work = Work { frame, tile, visits: &drawn.visits, stamps: drawn.stamps(), wanted: Wanted::Colour };
        packer.for_each_strip(simd, work, &mut |strip| {
            shaded.find_colour(simd, &strip, frame, ceiling(frame));
            tally.marked = tally.marked || shaded.base[3].0[..strip.fragments.len].iter().any(|&opacity| opacity > 0.0);
            canvas.paint_strip::<S, SAMPLES, true>(simd, drawn, strip.stamps.clone(), &shaded.colour, postponed);
            if any_postponed {
                layers.hold(simd, drawn, strip.stamps, &shaded.colour, postponed);
            }
        });
        layers.blend::<S, SAMPLES>(simd, drawn, canvas);
    }
}

/// Each entry with the one after it. The draws of later ones are asked for on the way.
fn with_next<'a, S: Simd>(
    simd: S,
    frame: &Frame,
    entries: impl Iterator<Item = &'a Entry> + Clone,
) -> impl Iterator<Item = (&'a Entry, Option<&'a Entry>)> {
    let (mut next, mut later) = (entries.clone().skip(1), entries.clone().skip(4));
    entries.map(move |entry| {
        later.next().inspect(|later| prefetch(simd, &frame.draws[later.draw as usize]));
        (entry, next.next())
    })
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
    if let Pass::Colour { ceiling } = frame.screen.pass { ceiling } else { 1.0 }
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
            let solid = opacity.simd_ge(cutoff).to_bitmask() as u16;
            let mut samples = log.samples::<SAMPLES>(index, stamp);
            samples.iter_mut().for_each(|pixels| *pixels &= solid);
            depth.write(simd, stamp.block(), log.plane(stamp), samples);
        }
    });
}
