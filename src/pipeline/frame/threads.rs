//! Distributes tiles to threads. This is all the threading that the per-tile stages need.

use super::{Buffers, Frame, Progress, Seen, Step, Tile, Timer, Worker};
use crate::pipeline::{RenderError, ShadingMode};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Each free thread takes the next tile, and calls `draw` with its own worker.
///
/// These tasks and those of other views are in one rayon pool. So a thread that runs out of views
/// helps with the tiles of those that remain.
pub(in crate::pipeline) fn for_each_tile(
    frame: &Frame,
    buffers: &Buffers,
    progress: &mut Progress,
    draw: impl Fn(&mut Worker, &Tile) -> Result<(), RenderError> + Sync,
) -> Result<(), RenderError> {
    let order = schedule(frame, progress.threads);
    let next = AtomicUsize::new(0);
    let next_tile = || order.get(next.fetch_add(1, Ordering::Relaxed));
    progress.timer.end(Step::Serial);

    let threads = 0..rayon::current_num_threads().min(order.len());
    let results = threads.into_par_iter().with_max_len(1).map(|_| {
        let mut worker = buffers.worker();
        worker.timer = Timer::start();
        worker.seen = Seen::default();
        while let Some((_, tile)) = next_tile() {
            // After an error, the other threads take no more tiles.
            draw(&mut worker, tile).inspect_err(|_| next.store(order.len(), Ordering::Relaxed))?;
            worker.timer.end(Step::Resolve);
        }
        Ok((std::mem::take(&mut worker.timer), worker.seen))
    });
    progress.add_parallel(results.collect())
}

/// The tiles with their numbers of meshlets. The busiest come first, so that no thread is left with a
/// slow one at the end.
///
/// A detailed mesh that is small on the screen lies in one or two tiles. Such tiles are halved, for as
/// long as that shares the work and does not mostly repeat it.
fn schedule(frame: &Frame, threads: usize) -> Vec<(usize, Tile)> {
    const MIN_MESHLETS_TO_SPLIT: usize = 32;
    let (grid, bins) = (&frame.view.tiles, &frame.bins);
    let mut tiles =
        Vec::from_iter((0..grid.len()).map(|number| (bins.count(number), grid.tile(number))));
    let total: usize = tiles.iter().map(|(count, _)| count).sum();
    let fair_share = (total / (2 * threads)).max(MIN_MESHLETS_TO_SPLIT);
    let may_split = threads > 1 && frame.view.settings.shading != ShadingMode::Tiles;
    let mut index = 0;
    while may_split && let Some(&(count, tile)) = tiles.get(index) {
        if count > fair_share
            && let Some(halves) = tile.halves()
        {
            let [first, second] = halves.map(|half| (bins.overlapping(&half).count(), half));
            if 3 * (first.0 + second.0) <= 4 * count {
                tiles[index] = first;
                tiles.push(second);
                continue;
            }
        }
        index += 1;
    }
    tiles.sort_by_key(|(count, _)| Reverse(count.checked_ilog2()));
    tiles
}
