//! Finding the equal ones among millions of items.
//!
//! One hash table for all would miss the cache at every step, on one thread. So the work is done in two rounds of
//! small tables. First each block of neighbours is searched alone, which finds most repeats in a real mesh. What is
//! left is dealt into shards by its hash, so that equal items meet, and each shard is searched alone.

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
    // Adding zero makes -0 and 0 one number.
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
    let dealer = DefaultHashBuilder::default();
    let search_block = |seen: &mut HashMap<Key, u32>, (block, firsts): (usize, &[AtomicU32])| {
        let mut shards = vec![Vec::new(); SHARDS];
        seen.clear();
        for (first, item) in firsts.iter().zip(block * BLOCK..) {
            let found = seen.entry(key(item)).or_insert_with(|| {
                shards[dealer.hash_one(key(item)) as usize % SHARDS].push(item as u32);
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
                // Fetched in a loop of their own, the keys' cache misses overlap.
                let keys: Vec<Key> = items.iter().map(|&item| key(item as usize)).collect();
                for (&item, key) in items.iter().zip(keys) {
                    let first = *seen.entry(key).or_insert(item);
                    if first != item {
                        firsts[item as usize].store(first, Relaxed);
                    }
                }
            }
        });
    // The first in a block now knows the first of all.
    let mut firsts: Vec<u32> = firsts.into_iter().map(AtomicU32::into_inner).collect();
    (0..count).for_each(|item| firsts[item] = firsts[firsts[item] as usize]);
    firsts
}

/// The distinct ones of `count` positions, in order of first appearance, and the index among them of each.
pub(crate) fn merge_equal(
    count: usize,
    position: impl Fn(usize) -> Vec3 + Sync,
) -> (Vec<Vec3>, Vec<u32>) {
    let (mut indices, mut originals) = (
        first_equal(count, |item| position_key(position(item))),
        Vec::new(),
    );
    for item in 0..count {
        let first = indices[item] as usize;
        indices[item] = if first == item {
            originals.len() as u32
        } else {
            indices[first]
        };
        originals.extend((first == item).then_some(item as u32));
    }
    (
        vectors(originals.len(), |index| position(originals[index] as usize)),
        indices,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_are_found_within_blocks_and_across_them() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in [0, 100, BLOCK + 1, 4 * BLOCK + 7] {
            let keys: Vec<Key> = (0..count)
                .map(|_| (random.u32(..40), random.u32(..40), random.u32(..20)))
                .collect();
            let mut seen = std::collections::BTreeMap::new();
            let wanted: Vec<u32> = keys
                .iter()
                .zip(0..)
                .map(|(key, item)| *seen.entry(key).or_insert(item))
                .collect();
            assert!(first_equal(count, |item| keys[item]) == wanted, "{count}");
        }
    }
}
