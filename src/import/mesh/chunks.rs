//! Work on long arrays, shared among threads.
//!
//! Each use of one of rayon's iterators adds kilobytes to the program. Behind `dyn`, these share one.

use crate::math::Vec3;
use rayon::prelude::*;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The fewest vertices or indices that are worth handing to another thread.
pub(super) const GRAIN: usize = 1 << 14;

/// `work` is given each chunk, after the index at which that starts.
pub(crate) fn in_chunks<T: Send>(items: &mut [T], work: &(dyn Fn(usize, &mut [T]) + Sync)) {
    items
        .par_chunks_mut(GRAIN)
        .enumerate()
        .for_each(|(number, chunk)| work(number * GRAIN, chunk));
}

/// Sets each item from its index.
pub(super) fn fill<T: Send>(items: &mut [T], item: impl Fn(usize) -> T + Sync) {
    in_chunks(items, &|first, chunk| {
        chunk
            .iter_mut()
            .zip(first..)
            .for_each(|(slot, index)| *slot = item(index))
    });
}

/// An array of vectors, each from its index.
pub(super) fn vectors(count: usize, vector: impl Fn(usize) -> Vec3 + Sync) -> Vec<Vec3> {
    let mut vectors = bytemuck::zeroed_vec(count);
    fill(&mut vectors, vector);
    vectors
}

/// Whether `test` holds for all items. It is given every one, and may change it.
pub(super) fn all<T: Send>(items: &mut [T], test: impl Fn(&mut T) -> bool + Sync) -> bool {
    let holds = AtomicBool::new(true);
    in_chunks(items, &|_, chunk| {
        _ = holds.fetch_and(
            chunk.iter_mut().fold(true, |all, item| all & test(item)),
            Relaxed,
        )
    });
    holds.into_inner()
}
