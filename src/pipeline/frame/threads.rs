//! Distributes tiles to threads. This is all the threading that the per-tile stages need.

use super::{Frame, MAX_TILE, Progress, Seen, Step, Tile, Timer, Worker};
use crate::math::Rect;
use crate::pipeline::RenderError;
use crate::pipeline::cull::Bins;
use crate::pipeline::resolve::Pixel;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// The memory that a renderer reuses between frames. It holds no results.
#[derive(Default)]
pub(in crate::pipeline) struct Buffers {
    pub bins: Bins,
    workers: Vec<Worker>,
    pub shadow_texels: Vec<Vec<f32>>,
}

/// The caller's framebuffer: the rows of `rect`.
pub(in crate::pipeline) struct Target<'a, P> {
    pub pixels: &'a mut [P],
    pub rect: Rect,
}

/// Each thread takes the next free tile, draws it in its own buffers, and copies it to the target.
pub(in crate::pipeline) fn for_each_tile<P: Pixel>(
    frame: &Frame,
    buffers: &mut Buffers,
    target: Target<P>,
    progress: &mut Progress,
    draw: impl Fn(&mut Worker, &Bins, &Tile, &mut [P]) -> Result<(), RenderError> + Sync,
) -> Result<(), RenderError> {
    let grid = &frame.view.tiles;
    let bins = &buffers.bins;
    let stride = target.rect.width as usize;
    // The part of a tile that is in the target, and the index of its first pixel within the tile.
    let in_target = |tile: &Tile| {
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

    // One lock for each row of tiles.
    let first_row = grid.area.y.saturating_sub(target.rect.y) as usize;
    let mut rest = &mut target.pixels[first_row * stride..];
    let mut bands = Vec::with_capacity(grid.rows);
    for row in 0..grid.rows {
        let (part, _) = in_target(&grid.tile(grid.number(0, row)));
        let band = rest
            .split_off_mut(..part.height as usize * stride)
            .unwrap_or_default();
        bands.push(Mutex::new(band));
    }

    // The busiest tiles go first, so that no thread is left with a slow one at the end.
    let mut order: Vec<_> = (0..grid.len())
        .map(|number| (bins.count(number), number))
        .collect();
    order.sort_unstable_by_key(|&(entries, number)| (Reverse(entries.checked_ilog2()), number));
    let next = AtomicUsize::new(0);
    let threads = rayon::current_num_threads().min(grid.len());
    buffers
        .workers
        .resize_with(threads.max(buffers.workers.len()), Worker::default);
    let workers = &mut buffers.workers[..threads];
    let background = P::background(frame.view.level, frame.view.settings.background);
    progress.timer.end(Step::Serial);

    workers
        .par_iter_mut()
        .with_max_len(1)
        .try_for_each(|worker| {
            worker.timer = Timer::start();
            worker.seen = Seen::default();
            let mut pixels = Vec::new();
            while let Some(&(entries, number)) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
                let tile = grid.tile(number);
                if entries > 0 {
                    pixels.resize(MAX_TILE << grid.log2_size[1], background);
                    // After an error, the other threads take no more tiles.
                    draw(worker, bins, &tile, &mut pixels)
                        .inspect_err(|_| next.store(order.len(), Ordering::Relaxed))?;
                }
                let mut band = bands[tile.row]
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner);
                let (part, start) = in_target(&tile);
                let width = part.width as usize;
                for (y, row) in band.chunks_mut(stride).enumerate() {
                    let row = &mut row[(part.x - target.rect.x) as usize..][..width];
                    if entries > 0 {
                        row.copy_from_slice(&pixels[start + y * MAX_TILE..][..width]);
                    } else {
                        row.fill(background);
                    }
                }
                worker.timer.end(Step::Resolve);
            }
            Ok::<_, RenderError>(())
        })?;

    progress
        .timer
        .end_parallel(workers.iter().map(|worker| &worker.timer));
    for worker in workers {
        progress.seen.any_covered |= worker.seen.any_covered;
        progress.seen.any_visible |= worker.seen.any_visible;
    }
    Ok(())
}
