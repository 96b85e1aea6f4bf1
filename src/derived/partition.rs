//! Divides a mesh's primitives into meshlets, so that each meshlet is compact in space.
//!
//! Primitives are sorted by Morton code (the Z-order curve; Morton, 1966). Each bit of the code
//! halves space, so splitting the sorted list where the highest bit changes gives compact cells.

use super::Primitives;
use crate::large_array::{LargeArray, OutOfMemory};
use crate::math::{Bounds, Vec3};
use rayon::prelude::*;
use std::ops::Range;

const MAX_TRIANGLES_PER_MESHLET: usize = 128;
/// The number of primitives in one parallel task.
const CHUNK: usize = 1 << 16;
/// About how many primitives a coarse cell would hold, if they filled space evenly.
const COARSE_CELL: usize = 1 << 11;
const MORTON_BITS: u32 = 30;

pub(super) struct Partition {
    /// The numbers of all primitives, in meshlet order.
    pub primitives: LargeArray<u32>,
    /// Ranges of `primitives`.
    pub meshlets: Vec<Range<usize>>,
}

/// A primitive's Morton code in the high 32 bits, and its number in the low 32 bits.
type Key = u64;

impl Partition {
    pub fn new(mesh: Primitives) -> Result<Self, OutOfMemory> {
        let mut primitives = LargeArray::<u32>::try_zeroed(mesh.count()).ok_or(OutOfMemory)?;
        let mut keys = LargeArray::<Key>::try_zeroed(mesh.count()).ok_or(OutOfMemory)?;

        // A large mesh is first divided into coarse cells, which threads can sort in their caches.
        let coarse_bits = (keys.len() / COARSE_CELL)
            .checked_ilog2()
            .unwrap_or(0)
            .min(12);
        let chunks = keys.par_chunks_mut(CHUNK).enumerate().map(|(chunk, keys)| {
            for (key, number) in keys.iter_mut().zip((chunk * CHUNK) as u64..) {
                *key = number;
            }
            set_morton_codes(mesh, *mesh.bounds, keys);
            split_by_top_bits(keys, coarse_bits)
        });
        // By chunk and then by cell.
        let chunks: Vec<Vec<&[Key]>> = chunks.collect();

        let mut free = &mut primitives[..];
        let cells = (0..1 << coarse_bits).filter_map(|cell: usize| {
            let start = mesh.count() - free.len();
            let len = chunks.iter().map(|chunk| chunk[cell].len()).sum();
            Some((cell, start, free.split_off_mut(..len)?))
        });
        let by_cell = Vec::from_iter(cells)
            .into_par_iter()
            .map(|(cell, start, primitives)| {
                let mut members = Vec::new();
                members.try_reserve_exact(primitives.len())?;
                for chunk in &chunks {
                    members.extend_from_slice(chunk[cell]);
                }
                let meshlets = sort_into_meshlets(mesh, &mut members);
                for (primitive, key) in primitives.iter_mut().zip(members) {
                    *primitive = key as u32;
                }
                Ok(meshlets
                    .into_iter()
                    .map(move |meshlet| start + meshlet.start..start + meshlet.end))
            });
        let by_cell: Vec<_> = by_cell.collect::<Result<_, OutOfMemory>>()?;
        let meshlets = by_cell.into_iter().flatten().collect();
        Ok(Self {
            primitives,
            meshlets,
        })
    }
}

/// A counting sort by the top `bits` of the Morton code. Returns the keys for each value of those bits.
fn split_by_top_bits(keys: &mut [Key], bits: u32) -> Vec<&[Key]> {
    let cell_of = |key: Key| (key >> (32 + MORTON_BITS - bits)) as usize;
    let unsorted = keys.to_vec();
    let mut next = vec![0; 1 << bits];
    for &key in &unsorted {
        next[cell_of(key)] += 1;
    }
    let mut start = 0;
    for place in &mut next {
        start += std::mem::replace(place, start);
    }
    for key in unsorted {
        keys[next[cell_of(key)]] = key;
        next[cell_of(key)] += 1;
    }
    let starts = std::iter::once(&0).chain(&next);
    starts
        .zip(&next)
        .map(|(&start, &end)| &keys[start..end])
        .collect()
}

/// Sorts `keys`, and splits them until each range fits in a meshlet.
fn sort_into_meshlets(mesh: Primitives, keys: &mut [Key]) -> Vec<Range<usize>> {
    let capacity = MAX_TRIANGLES_PER_MESHLET / mesh.topology.triangles();
    let differing_bits = |sorted: &[Key]| (sorted[0] ^ sorted[sorted.len() - 1]) >> 32;
    sort(keys);
    let mut meshlets = Vec::new();
    let mut pending = Vec::new();
    if !keys.is_empty() {
        pending.push(0..keys.len());
    }
    while let Some(cell) = pending.pop() {
        let members = &mut keys[cell.clone()];
        if members.len() <= capacity {
            meshlets.push(cell);
            continue;
        }
        if differing_bits(members) == 0 {
            // The grid is too coarse here, as when one outlier has enlarged the bounding box.
            let bounds = members
                .iter()
                .map(|&key| centre(mesh, key).as_dvec3())
                .collect();
            set_morton_codes(mesh, bounds, members);
            sort(members);
        }
        if let Some(bit) = differing_bits(members).checked_ilog2() {
            let middle = cell.start + members.partition_point(|key| (key >> (32 + bit)) & 1 == 0);
            pending.extend([middle..cell.end, cell.start..middle]);
        } else {
            let starts = cell.clone().step_by(capacity);
            meshlets.extend(starts.map(|start| start..cell.end.min(start + capacity)));
        }
    }
    meshlets
}

/// The midpoint of a primitive's first and last vertex, which is close enough to its centroid.
#[inline(always)]
fn centre(mesh: Primitives, key: Key) -> Vec3 {
    let count = mesh.topology.corners();
    let first = key as u32 as usize * count;
    let position = |at: usize| mesh.positions[mesh.indices[at] as usize];
    position(first) * 0.5 + position(first + count - 1) * 0.5
}

/// Lays a grid of 1024³ cells over `bounds`, and interleaves the bits of each primitive's cell.
fn set_morton_codes(mesh: Primitives, bounds: Bounds, keys: &mut [Key]) {
    /// The index, with each bit `i` moved to bit `3 * i`.
    static SPREAD: [u32; 1024] = {
        let mut table = [0; 1024];
        let mut index = 1;
        while index < 1024 {
            table[index] = (table[index / 2] << 3) | (index as u32 & 1);
            index += 1;
        }
        table
    };
    let origin = bounds.min.as_vec3();
    let cells_per_unit = (1023.0 / bounds.size().max_element()) as f32;
    for key in keys {
        let cell = (centre(mesh, *key) - origin) * cells_per_unit;
        let spread = |coordinate: f32| SPREAD[coordinate as i32 as usize % SPREAD.len()];
        let code = spread(cell.x) | (spread(cell.y) << 1) | (spread(cell.z) << 2);
        *key = (u64::from(code) << 32) | u64::from(*key as u32);
    }
}

/// On one thread the standard library's sort is twice as fast as rayon's.
fn sort(keys: &mut [Key]) {
    if keys.len() > 4 * CHUNK {
        keys.par_sort_unstable()
    } else {
        keys.sort_unstable()
    }
}
