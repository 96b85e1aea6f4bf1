//! Parallel loops over long arrays.
//!
//! Each use of a rayon iterator adds kilobytes to the executable. These functions share one, through `dyn`.

use crate::math::Vec3;
use rayon::prelude::*;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The grain size: the minimum number of items that is worth giving to another thread.
pub(super) const GRAIN: usize = 1 << 14;

/// Calls `work` with the start index and the items of each chunk.
pub(crate) fn in_chunks<T: Send>(items: &mut [T], work: &(dyn Fn(usize, &mut [T]) + Sync)) {
    items
        .par_chunks_mut(GRAIN)
        .enumerate()
        .for_each(|(number, chunk)| work(number * GRAIN, chunk));
}

/// Sets each item from its index.
pub(super) fn fill<T: Send>(items: &mut [T], item: impl Fn(usize) -> T + Sync) {
    in_chunks(items, &|first, chunk| {
        for (slot, index) in chunk.iter_mut().zip(first..) {
            *slot = item(index);
        }
    });
}

/// An array of vectors, each from its index.
pub(super) fn vectors(count: usize, vector: impl Fn(usize) -> Vec3 + Sync) -> Vec<Vec3> {
    let mut vectors = bytemuck::zeroed_vec(count);
    fill(&mut vectors, vector);
    vectors
}

/// Whether `test` holds for all items. It is called for every item, and may change it.
pub(super) fn all<T: Send>(items: &mut [T], test: impl Fn(&mut T) -> bool + Sync) -> bool {
    let holds = AtomicBool::new(true);
    in_chunks(items, &|_, chunk| {
        let mut chunk_holds = true;
        for item in chunk {
            chunk_holds &= test(item);
        }
        holds.fetch_and(chunk_holds, Relaxed);
    });
    holds.into_inner()
}
