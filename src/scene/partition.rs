//! Which of a mesh's primitives go together into a cluster: those that lie near each other.
//!
//! Primitives are sorted along the Z-order curve (Morton, 1966). Each bit of a place on that curve halves space,
//! so cutting the sorted list where the highest bit changes gives compact cells.

use super::Primitives;
use crate::bulk::Bulk;
use crate::math::{Bounds, Vec3};
use rayon::prelude::*;
use std::ops::Range;

/// The most triangles in a cluster.
const CLUSTER: usize = 128;
/// Fewer primitives than this are not worth sharing among threads.
const SHARE: usize = 1 << 16;
/// About how many primitives a coarse cell would hold, if they filled space evenly.
const COARSE_CELL: usize = 1 << 11;
/// The bits of a place on the curve.
const CURVE_BITS: u32 = 30;

pub(super) struct Partition {
    pub primitives: Bulk<u32>,
    /// Ranges of `primitives`.
    pub clusters: Vec<Range<usize>>,
}

/// A primitive's place on the curve in the high half, and its number in the low half.
type Keyed = u64;

impl std::fmt::Debug for Partition {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} clusters", self.clusters.len())
    }
}

impl Partition {
    pub fn of(mesh: &Primitives) -> Self {
        let mut primitives = Bulk::<u32>::zeroed(mesh.count());
        let mut keyed = Bulk::<Keyed>::zeroed(mesh.count());
        // A large mesh is first cut into coarse cells, which all threads can then sort in their caches.
        let coarse_bits = (keyed.len() / COARSE_CELL)
            .checked_ilog2()
            .unwrap_or(0)
            .min(12);
        let shares: Vec<Vec<&[Keyed]>> = (keyed.par_chunks_mut(SHARE).enumerate())
            .map(|(share, keys)| {
                keys.iter_mut()
                    .zip((share * SHARE) as u64..)
                    .for_each(|(key, number)| *key = number);
                place_on_curve(mesh, mesh.bounds, keys);
                split_by_top_bits(keys, coarse_bits)
            })
            .collect();

        let (mut rest, mut start) = (&mut primitives[..], 0);
        let cells = (0..1 << coarse_bits).filter_map(|cell: usize| {
            let len = shares.iter().map(|share| share[cell].len()).sum();
            start += len;
            Some((cell, start - len, rest.split_off_mut(..len)?))
        });
        let clusters =
            Vec::from_iter(cells)
                .into_par_iter()
                .flat_map_iter(|(cell, start, primitives)| {
                    let mut members = Vec::with_capacity(primitives.len());
                    shares
                        .iter()
                        .for_each(|share| members.extend_from_slice(share[cell]));
                    let clusters = sort_into_clusters(mesh, &mut members);
                    primitives
                        .iter_mut()
                        .zip(members)
                        .for_each(|(primitive, key)| *primitive = key as u32);
                    clusters
                        .into_iter()
                        .map(move |cluster| start + cluster.start..start + cluster.end)
                });
        let clusters = clusters.collect();
        Self {
            primitives,
            clusters,
        }
    }
}

/// A counting sort by the first `bits` of the place on the curve. Returns the keys for each value of those bits.
fn split_by_top_bits(keys: &mut [Keyed], bits: u32) -> Vec<&[Keyed]> {
    let cell = |key: Keyed| (key >> (32 + CURVE_BITS - bits)) as usize;
    let (unsorted, mut ends) = (keys.to_vec(), vec![0; 1 << bits]);
    unsorted.iter().for_each(|&key| ends[cell(key)] += 1);
    let mut start = 0;
    ends.iter_mut()
        .for_each(|count| (*count, start) = (start, start + *count));
    for key in unsorted {
        keys[ends[cell(key)]] = key;
        ends[cell(key)] += 1;
    }
    std::iter::once(&0)
        .chain(&ends)
        .zip(&ends)
        .map(|(&start, &end)| &keys[start..end])
        .collect()
}

fn sort_into_clusters(mesh: &Primitives, keyed: &mut [Keyed]) -> Vec<Range<usize>> {
    let most = CLUSTER / mesh.topology.triangles();
    sort(keyed);
    let mut clusters = Vec::new();
    let mut pending = Vec::from_iter(Some(0..keyed.len()).filter(|all| !all.is_empty()));
    while let Some(cell) = pending.pop() {
        let members = &mut keyed[cell.clone()];
        let differing_bits = |members: &[Keyed]| (members[0] ^ members[members.len() - 1]) >> 32;
        if members.len() > most && differing_bits(members) == 0 {
            // The curve's cells are too coarse here, as when one far outlier has stretched it.
            let bounds = members
                .iter()
                .map(|&key| centre(mesh, key).as_dvec3())
                .collect();
            place_on_curve(mesh, bounds, members);
            sort(members);
        }
        match differing_bits(members)
            .checked_ilog2()
            .filter(|_| members.len() > most)
        {
            Some(bit) => {
                let middle = cell.start + members.partition_point(|key| key >> (32 + bit) & 1 == 0);
                pending.extend([middle..cell.end, cell.start..middle]);
            }
            None => clusters.extend(
                cell.clone()
                    .step_by(most)
                    .map(|start| start..cell.end.min(start + most)),
            ),
        }
    }
    clusters
}

/// Halfway between a primitive's first and last corner, which is near enough.
#[inline(always)]
fn centre(mesh: &Primitives, key: Keyed) -> Vec3 {
    let corners = mesh.topology.corners();
    let corner = |corner: usize| {
        mesh.positions[mesh.indices[key as u32 as usize * corners + corner] as usize]
    };
    corner(0) * 0.5 + corner(corners - 1) * 0.5
}

fn place_on_curve(mesh: &Primitives, bounds: Bounds, members: &mut [Keyed]) {
    /// Bit `i` of the index, moved to bit `3 * i`.
    static SPREAD: [u32; 1024] = {
        let (mut table, mut index) = ([0; 1024], 1);
        while index < 1024 {
            table[index] = table[index / 2] << 3 | index as u32 & 1;
            index += 1;
        }
        table
    };
    let (corner, cells_per_unit) = (
        bounds.min.as_vec3(),
        (1023.0 / bounds.size().max_element()) as f32,
    );
    for key in members {
        let cell = (centre(mesh, *key) - corner) * cells_per_unit;
        let spread = |along: f32| SPREAD[along as i32 as usize % SPREAD.len()];
        *key = u64::from(spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2) << 32
            | u64::from(*key as u32);
    }
}

/// The standard library's sort is twice as fast as rayon's, which only a crowded cell needs.
fn sort(keys: &mut [Keyed]) {
    if keys.len() > 4 * SHARE {
        keys.par_sort_unstable()
    } else {
        keys.sort_unstable()
    }
}
