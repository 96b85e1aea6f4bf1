//! Parallel deduplication of millions of items.
//!
//! A single hash table would run on one thread and miss the cache at every step. So there are two passes, each with
//! small tables. The first deduplicates each block of consecutive items, which finds most duplicates in a real mesh.
//! The second partitions the rest into shards by hash, so that equal items are in one shard, and deduplicates each.

use super::chunks::vectors;
use crate::math::Vec3;
use hashbrown::{DefaultHashBuilder, HashMap};
use rayon::prelude::*;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A table of this many items fits a core's own cache.
const BLOCK: usize = 1 << 15;
const SHARDS: usize = 64;

type Key = (u32, u32, u32);

pub(super) fn position_key(position: Vec3) -> Key {
    // Adding zero turns -0 into 0.
    (position + 0.0).to_array().map(f32::to_bits).into()
}

/// For each of `count` items, the first that has the same key. Neither the threads nor the hashes change the result.
pub(super) fn first_equal(count: usize, key: impl Fn(usize) -> Key + Sync) -> Vec<u32> {
    if count <= BLOCK {
        let mut seen = HashMap::with_capacity(count);
        return (0..count)
            .map(|item| *seen.entry(key(item)).or_insert(item as u32))
            .collect();
    }
    let firsts: Vec<_> = vec![0; count].into_iter().map(AtomicU32::new).collect();
    let hasher = DefaultHashBuilder::default();
    let search_block = |seen: &mut HashMap<Key, u32>, (block, firsts): (usize, &[AtomicU32])| {
        let mut shards = vec![Vec::new(); SHARDS];
        seen.clear();
        for (first, item) in firsts.iter().zip(block * BLOCK..) {
            let found = seen.entry(key(item)).or_insert_with(|| {
                shards[hasher.hash_one(key(item)) as usize % SHARDS].push(item as u32);
                item as u32
            });
            first.store(*found, Relaxed);
        }
        shards
    };
    let empty_table = || HashMap::with_capacity(BLOCK);
    let blocks: Vec<_> = firsts
        .par_chunks(BLOCK)
        .enumerate()
        .map_init(empty_table, search_block)
        .collect();

    (0..SHARDS)
        .into_par_iter()
        .for_each_init(empty_table, |seen, shard| {
            seen.clear();
            for items in blocks.iter().map(|shards| &shards[shard]) {
                // A separate loop for the keys lets their cache misses overlap.
                let keys: Vec<Key> = items.iter().map(|&item| key(item as usize)).collect();
                for (&item, key) in items.iter().zip(keys) {
                    let first = *seen.entry(key).or_insert(item);
                    if first != item {
                        firsts[item as usize].store(first, Relaxed);
                    }
                }
            }
        });
    // Each item points to the first in its block, and that points to the first overall.
    let mut firsts: Vec<u32> = firsts.into_iter().map(AtomicU32::into_inner).collect();
    for item in 0..count {
        firsts[item] = firsts[firsts[item] as usize];
    }
    firsts
}

/// Returns the distinct positions in order of first appearance, and for each input its index among them.
pub(crate) fn merge_equal(
    count: usize,
    position: impl Fn(usize) -> Vec3 + Sync,
) -> (Vec<Vec3>, Vec<u32>) {
    let mut indices = first_equal(count, |item| position_key(position(item)));
    let mut originals = Vec::new();
    for item in 0..count {
        let first = indices[item] as usize;
        if first == item {
            indices[item] = originals.len() as u32;
            originals.push(item as u32);
        } else {
            indices[item] = indices[first];
        }
    }
    let positions = vectors(originals.len(), |index| position(originals[index] as usize));
    (positions, indices)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn duplicates_are_found_within_blocks_and_across_them() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in [0, 100, BLOCK + 1, 4 * BLOCK + 7] {
            let keys: Vec<Key> = (0..count)
                .map(|_| (rng.u32(..40), rng.u32(..40), rng.u32(..20)))
                .collect();
            let mut seen = std::collections::BTreeMap::new();
            let expected: Vec<u32> = keys
                .iter()
                .zip(0..)
                .map(|(key, item)| *seen.entry(key).or_insert(item))
                .collect();
            assert!(first_equal(count, |item| keys[item]) == expected, "{count}");
        }
    }
}
