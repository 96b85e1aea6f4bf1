//! Sharing tiles among threads. This is all the threading that the tile stages need.

use super::frame::Frame;
use super::geometry::Bins;
use super::output::Output;
use super::report::{Stage, Tally};
use super::tiles::{MAX_TILE, Tile};
use super::worker::Worker;
use crate::math::Rect;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// The memory that a renderer keeps between frames. No result is kept in it.
#[derive(Default)]
pub(super) struct Buffers {
    pub bins: Bins,
    workers: Vec<Worker>,
    pub shadow_texels: Vec<Vec<f32>>,
}

/// The caller's pixels: the rows of `rect`.
pub(super) struct Target<'a, P> {
    pub pixels: &'a mut [P],
    pub rect: Rect,
}

/// Each thread takes the next tile that nobody has, draws it in buffers of its own, and copies it to the target.
pub(super) fn for_each_tile<P: Output>(
    frame: &Frame,
    buffers: &mut Buffers,
    target: Target<P>,
    tally: &mut Tally,
    draw: impl Fn(&mut Worker, &Bins, &Tile, &mut [P]) + Sync,
) {
    let (grid, bins) = (&frame.screen.tiles, &buffers.bins);
    let stride = target.rect.width as usize;
    // The part of a tile that is wanted, and where that part starts in the tile.
    let wanted = |tile: &Tile| {
        let whole = Rect {
            x: grid.area.x + tile.pixels.x,
            y: grid.area.y + tile.pixels.y,
            ..tile.pixels
        };
        let part = whole.intersection(target.rect).unwrap_or(Rect {
            width: 0,
            height: 0,
            ..whole
        });
        (
            part,
            (part.y - whole.y) as usize * MAX_TILE + (part.x - whole.x) as usize,
        )
    };
    let mut rows =
        &mut target.pixels[grid.area.y.saturating_sub(target.rect.y) as usize * stride..];
    let next_band = |row| {
        rows.split_off_mut(..wanted(&grid.tile(row)).0.height as usize * stride)
            .unwrap_or_default()
    };
    let bands: Vec<_> = (0..grid.rows).map(next_band).map(Mutex::new).collect();

    // The busiest tiles go first, so that no thread is left with a long one at the end.
    let mut order: Vec<_> = (0..grid.len())
        .map(|number| (bins.count(number), number))
        .collect();
    order.sort_unstable_by_key(|&(clusters, number)| {
        (std::cmp::Reverse(clusters.checked_ilog2()), number)
    });
    let next = AtomicUsize::new(0);
    let threads = rayon::current_num_threads().min(grid.len());
    buffers
        .workers
        .resize_with(threads.max(buffers.workers.len()), Worker::default);
    let background = P::background(frame.screen.level, frame.screen.settings.background);
    tally.lap(Stage::Serial);

    buffers.workers[..threads]
        .par_iter_mut()
        .with_max_len(1)
        .for_each(|worker| {
            worker.tally = Tally::start();
            let mut pixels = Vec::new();
            while let Some(&(clusters, number)) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
                let tile = grid.tile(number);
                if clusters > 0 {
                    pixels.resize(MAX_TILE << grid.shift[1], background);
                    draw(worker, bins, &tile, &mut pixels);
                }
                let mut band = bands[tile.row]
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner);
                let (part, start) = wanted(&tile);
                let width = part.width as usize;
                for (y, row) in band.chunks_mut(stride).enumerate() {
                    let row = &mut row[(part.x - target.rect.x) as usize..][..width];
                    if clusters > 0 {
                        row.copy_from_slice(&pixels[start + y * MAX_TILE..][..width])
                    } else {
                        row.fill(background)
                    }
                }
                worker.tally.lap(Stage::Resolve);
            }
        });
    tally.lap_in_parallel(
        buffers.workers[..threads]
            .iter()
            .map(|worker| &worker.tally),
    );
}
