//! Sorting: one tile's clusters in drawing order. The order only saves work, unless a break makes it show.

use super::{Bins, Entry, Handful};
use crate::pipeline::screen::Screen;
use crate::pipeline::tiles::Tile;

#[derive(Default)]
pub(in crate::pipeline) struct Queue {
    /// The opaque clusters near first, so that what is hidden can be skipped; then the blended ones, far first.
    sorted: Vec<Entry>,
    opaque: usize,
    /// Its particles, by batch.
    pub handfuls: Vec<Handful>,
    binned: Vec<Entry>,
    /// Opaque and blended: a depth in the high half, and an index into `binned` in the low half.
    keys: [Vec<u64>; 2],
}

impl Queue {
    pub fn sort(&mut self, bins: &Bins, tile: &Tile, screen: &Screen) {
        let Self {
            sorted,
            handfuls,
            binned,
            keys,
            ..
        } = self;
        binned.clear();
        bins.of(tile.number)
            .for_each(|entries| binned.extend_from_slice(entries));
        keys.iter_mut().for_each(Vec::clear);
        for (index, entry) in binned.iter().enumerate() {
            let key = u64::from(sortable(entry.z)) << 32 | index as u64;
            keys[usize::from(entry.blended)].push(key);
        }
        keys.iter_mut().for_each(|keys| keys.sort_unstable());
        keys[1].reverse();

        sorted.clear();
        handfuls.clear();
        let entry = |key: &u64| &binned[*key as u32 as usize];
        // Where order shows, it must not depend on which sprites share a tile.
        let per_batch = if screen.settings.broken.spoils_alpha_order() {
            1
        } else {
            Handful::MOST
        };
        for run in keys
            .iter()
            .flat_map(|keys| keys.chunk_by(|a, b| entry(a).draw == entry(b).draw))
        {
            if !entry(&run[0]).is_sprite {
                sorted.extend(run.iter().map(entry));
                continue;
            }
            for together in run.chunks(per_batch).map(|keys| keys.iter().map(entry)) {
                let all = together.clone().copied().reduce(Entry::union);
                sorted.extend(all.map(|all| Entry {
                    first_batch: handfuls.len() as u32,
                    ..all
                }));
                handfuls.push(Handful::of(together.map(|entry| entry.first_batch)));
            }
        }
        self.opaque = self.sorted.partition_point(|entry| !entry.blended);
    }

    pub fn opaque(&self) -> &[Entry] {
        &self.sorted[..self.opaque]
    }

    /// Alpha objects and particles, merged.
    pub fn blended(&self) -> &[Entry] {
        &self.sorted[self.opaque..]
    }
}

/// A whole number that sorts as `value` does.
#[inline]
pub(in crate::pipeline) fn sortable(value: f32) -> u32 {
    let bits = value.to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}
