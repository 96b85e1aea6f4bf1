//! The render queue: one tile's meshlets in drawing order.
//!
//! Opaque meshlets go front to back, so that occlusion culling can skip the hidden ones. Translucent
//! ones go back to front, so that few samples need sorting when they are blended. The order only
//! saves work: it changes no pixel, unless a [`Break`](crate::pipeline::Break) makes it visible.

use super::{BinEntry, Bins};
use crate::lanes::{Simd, prefetch};
use crate::large_array::OutOfMemory;
use crate::pipeline::frame::{Frame, Tile, ViewState};
use crate::pipeline::transform::BillboardSet;
use std::ops::Range;

#[derive(Default)]
pub(in crate::pipeline) struct Queue {
    /// The opaque entries, and then the translucent ones.
    pub entries: Vec<BinEntry>,
    opaque_count: usize,
    /// The tile's billboards, by batch.
    pub billboard_sets: Vec<BillboardSet>,
    unsorted: Vec<BinEntry>,
    /// For opaque and for translucent entries: a [`sort_key`] that grows with distance, and holds
    /// an index into `unsorted`.
    keys: [Vec<u64>; 2],
}

impl Queue {
    pub fn sort(&mut self, bins: &Bins, tile: &Tile, view: &ViewState) -> Result<(), OutOfMemory> {
        let Self {
            entries,
            billboard_sets,
            unsorted,
            keys,
            ..
        } = self;
        let count = bins.count(tile.number);
        for list in [&mut *entries, &mut *unsorted] {
            list.clear();
            list.try_reserve(count)?;
        }
        for list in keys.iter_mut() {
            list.clear();
            list.try_reserve(count)?;
        }
        billboard_sets.clear();

        bins.overlapping(tile)
            .for_each(|entry| unsorted.push(*entry));
        for (index, entry) in unsorted.iter().enumerate() {
            keys[usize::from(entry.is_translucent)].push(sort_key(-entry.sort_depth, index));
        }
        let [opaque, translucent] = keys;
        opaque.sort_unstable();
        translucent.sort_unstable();
        translucent.reverse();

        // Where the order is visible, it must not depend on which billboards share a tile.
        let order_is_visible = view.settings.broken.affects_blend_order();
        let per_batch = if order_is_visible {
            1
        } else {
            BillboardSet::CAPACITY
        };
        let entry = |key: &u64| &unsorted[*key as u32 as usize];
        for keys in [opaque, translucent] {
            for run in keys.chunk_by(|a, b| entry(a).draw == entry(b).draw) {
                if !entry(&run[0]).is_billboard {
                    entries.extend(run.iter().map(entry));
                    continue;
                }
                for keys in run.chunks(per_batch) {
                    let members = keys.iter().map(entry);
                    let union = members
                        .clone()
                        .fold(*entry(&keys[0]), |all, one| all.union(*one));
                    entries.push(BinEntry {
                        first_batch: billboard_sets.len() as u32,
                        ..union
                    });
                    billboard_sets.push(BillboardSet::new(members.map(|one| one.first_batch)));
                }
            }
        }
        self.opaque_count = self.entries.partition_point(|entry| !entry.is_translucent);
        Ok(())
    }

    /// Indices into `entries`.
    pub fn opaque(&self) -> Range<usize> {
        0..self.opaque_count
    }

    /// Indices into `entries`. Translucent meshlets and billboards are sorted together.
    pub fn translucent(&self) -> Range<usize> {
        self.opaque_count..self.entries.len()
    }

    /// Keeps only some entries, and makes all of those opaque.
    pub fn retain_as_opaque(&mut self, keep: impl Fn(&BinEntry) -> bool) {
        self.entries.retain(keep);
        for entry in &mut self.entries {
            entry.is_translucent = false;
        }
        self.opaque_count = self.entries.len();
    }

    /// Prefetches the draw of a later entry. The processor cannot predict the sorted order.
    #[inline]
    pub fn prefetch_draw<S: Simd>(&self, simd: S, frame: &Frame, index: usize) {
        if let Some(later) = self.entries.get(index + 4) {
            prefetch(simd, &frame.draws[later.draw as usize]);
        }
    }

    /// Prefetches the second batch after `batch` of entry `index`, which may be in the next entry.
    #[inline]
    pub fn prefetch_batch<S: Simd>(&self, simd: S, frame: &Frame, index: usize, batch: usize) {
        let mut entry = &self.entries[index];
        let mut batch = batch + 2;
        if batch >= entry.batches().end
            && let Some(next) = self.entries.get(index + 1)
        {
            batch = next.batches().start + (batch - entry.batches().end);
            entry = next;
        }
        if let Some(batch) = frame.draws[entry.draw as usize].meshlets.batches.get(batch) {
            prefetch(simd, batch);
        }
    }
}

/// An integer that sorts by `value`, with `index` in its low 32 bits.
#[inline]
pub(in crate::pipeline) fn sort_key(value: f32, index: usize) -> u64 {
    // Flipping all bits of a negative float, and the sign bit of a positive one, keeps their order.
    let bits = value.to_bits();
    let flipped = bits ^ ((bits as i32 >> 31) as u32 | (1 << 31));
    (u64::from(flipped) << 32) | index as u64
}
