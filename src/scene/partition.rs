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
const SHARE: usize = 1 << 13;

#[derive(Debug)]
pub(super) struct Partition {
    pub primitives: Vec<u32>,
    /// Ranges of `primitives`.
    pub clusters: Vec<Range<usize>>,
}

/// A primitive's place on the curve in the high half, and its number in the low half.
type Keyed = u64;

impl Partition {
    pub fn of(mesh: &Primitives) -> Self {
        let mut keyed = Bulk::<Keyed>::zeroed(mesh.count());
        keyed.iter_mut().zip(0..).for_each(|(key, number)| *key = number);
        let most = CLUSTER / mesh.topology.triangles();
        if keyed.len() > most {
            sort_along_curve(mesh, mesh.bounds, &mut keyed);
        }
        let mut clusters = Vec::new();
        let mut pending = Vec::from_iter(Some(0..keyed.len()).filter(|all| !all.is_empty()));
        while let Some(cell) = pending.pop() {
            let members = &mut keyed[cell.clone()];
            let differing_bits = |members: &[Keyed]| (members[0] ^ members[members.len() - 1]) >> 32;
            if members.len() > most && differing_bits(members) == 0 {
                // The curve's cells are too coarse here, as when one far outlier has stretched it.
                let bounds = members.iter().map(|&key| centre(mesh, key).as_dvec3()).collect();
                sort_along_curve(mesh, bounds, members);
            }
            match differing_bits(members).checked_ilog2().filter(|_| members.len() > most) {
                Some(bit) => {
                    let middle = cell.start + members.partition_point(|key| key >> (32 + bit) & 1 == 0);
                    pending.extend([middle..cell.end, cell.start..middle]);
                }
                None => clusters.extend(cell.clone().step_by(most).map(|start| start..cell.end.min(start + most))),
            }
        }
        Self { primitives: keyed.par_iter().with_min_len(SHARE).map(|&key| key as u32).collect(), clusters }
    }
}

/// Halfway between a primitive's first and last corner, which is near enough.
#[inline]
fn centre(mesh: &Primitives, key: Keyed) -> Vec3 {
    let corners = mesh.topology.corners();
    let corner = |corner: usize| mesh.positions[mesh.indices[key as u32 as usize * corners + corner] as usize];
    corner(0) * 0.5 + corner(corners - 1) * 0.5
}

fn sort_along_curve(mesh: &Primitives, bounds: Bounds, members: &mut [Keyed]) {
    /// Bit `i` of the index, moved to bit `3 * i`.
    static SPREAD: [u32; 1024] = {
        let (mut table, mut index) = ([0; 1024], 1);
        while index < 1024 {
            table[index] = table[index / 2] << 3 | index as u32 & 1;
            index += 1;
        }
        table
    };
    let (corner, cells_per_unit) = (bounds.min.as_vec3(), (1023.0 / bounds.size().max_element()) as f32);
    members.par_chunks_mut(SHARE).for_each(|members| {
        for key in members {
            let cell = (centre(mesh, *key) - corner) * cells_per_unit;
            let spread = |along: f32| SPREAD[along as i32 as usize % SPREAD.len()];
            *key = u64::from(spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2) << 32 | u64::from(*key as u32);
        }
    });
    sort_in_parts(members, rayon::current_num_threads());
}

/// The standard library's sort, on each thread, is twice as fast as rayon's own.
fn sort_in_parts(keys: &mut [Keyed], parts: usize) {
    if parts < 2 || keys.len() < SHARE {
        return keys.sort_unstable();
    }
    let (low, _, high) = keys.select_nth_unstable(keys.len() / 2);
    rayon::join(|| sort_in_parts(low, parts.div_ceil(2)), || sort_in_parts(high, parts.div_ceil(2)));
}
