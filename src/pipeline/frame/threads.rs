//! Distributes tiles to threads. This is all the threading that the per-tile stages need.

use super::{Buffers, Frame, Progress, Seen, Step, Tile, Timer, Worker};
use crate::pipeline::RenderError;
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
    let grid = &frame.view.tiles;
    // The busiest tiles go first, so that no thread is left with a slow one at the end.
    let mut order: Vec<_> = (0..grid.len()).collect();
    order.sort_by_cached_key(|&number| Reverse(frame.bins.count(number).checked_ilog2()));
    let next = AtomicUsize::new(0);
    let next_tile = || Some(grid.tile(*order.get(next.fetch_add(1, Ordering::Relaxed))?));
    progress.timer.end(Step::Serial);

    let threads = 0..rayon::current_num_threads().min(grid.len());
    let results = threads.into_par_iter().with_max_len(1).map(|_| {
        let mut worker = buffers.worker();
        worker.timer = Timer::start();
        worker.seen = Seen::default();
        while let Some(tile) = next_tile() {
            // After an error, the other threads take no more tiles.
            draw(&mut worker, &tile).inspect_err(|_| next.store(order.len(), Ordering::Relaxed))?;
            worker.timer.end(Step::Resolve);
        }
        Ok((std::mem::take(&mut worker.timer), worker.seen))
    });
    progress.add_parallel(results.collect())
}
