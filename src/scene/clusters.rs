//! A mesh as the pipeline reads it: triangles in batches of 16, and batches in clusters of neighbours.
//!
//! A cluster is the unit that is culled, binned and tested for occlusion. A batch is the unit that is
//! transformed and set up, one triangle to a lane. It holds each triangle's own copy of its corners:
//! transforming a vertex six times in lanes is cheaper than fetching it through an index.

use super::{Mesh, Topology};
use crate::lanes::{LANES, Lanes};
use crate::math::Vec3;
use rayon::prelude::*;
use std::ops::Range;

/// The most batches in a cluster.
const CLUSTER_BATCHES: usize = 8;

/// Up to 16 triangles.
#[derive(Clone, Debug)]
pub(crate) struct Batch {
    /// Model-space positions, by corner and then by axis. NaN in lanes that hold no triangle.
    pub corners: [[Lanes<f32>; 3]; 3],
    /// Each triangle's number in its mesh.
    pub numbers: Lanes<u32>,
}

/// The outlines of up to 16 clusters, one to a lane.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClusterGroup {
    /// The box, by axis.
    pub centre: [Lanes<f32>; 3],
    pub half_size: [Lanes<f32>; 3],
    /// The cone that holds every triangle's normal: its axis, and the sine of its half angle (infinite past 90°).
    pub cone_axis: [Lanes<f32>; 3],
    pub cone_sine: Lanes<f32>,
    pub first_batch: Lanes<u32>,
    /// 0 in lanes that hold no cluster.
    pub batch_count: Lanes<u32>,
}

#[derive(Clone)]
pub(crate) struct Clusters {
    pub batches: Vec<Batch>,
    /// By batch and corner, the vertex numbers. They stand apart, since only the batches that show need them.
    pub vertices: Vec<[Lanes<u32>; 3]>,
    pub groups: Vec<ClusterGroup>,
}

impl std::fmt::Debug for Clusters {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} batches", self.batches.len())
    }
}

/// Which primitives make up each cluster.
#[derive(Debug)]
pub(super) struct Partition {
    primitives: Vec<u32>,
    /// Ranges of `primitives`.
    clusters: Vec<Range<usize>>,
}

/// A primitive's place on the Z-order curve in the high half, and its number in the low half.
type Keyed = u64;

impl Partition {
    /// Sorts the primitives along the Z-order curve, and halves space until each cell's share is small enough.
    pub fn of(mesh: &Mesh) -> Self {
        let mut keyed: Vec<Keyed> = (0..mesh.primitive_count() as u64).collect();
        let most = CLUSTER_BATCHES * LANES / mesh.topology().triangles();
        let mut clusters = Vec::new();
        let mut pending = Vec::from_iter(Some(0..keyed.len()));
        while let Some(cell) = pending.pop() {
            if cell.len() <= most {
                clusters.extend(Some(cell).filter(|cell| !cell.is_empty()));
                continue;
            }
            let members = &mut keyed[cell.clone()];
            let differing_bits = |members: &[Keyed]| (members[0] ^ members[members.len() - 1]) >> 32;
            if differing_bits(members) == 0 {
                sort_along_curve(mesh, members);
            }
            let Some(bit) = differing_bits(members).checked_ilog2() else {
                // They all lie at one point.
                clusters.extend(cell.clone().step_by(most).map(|start| start..cell.end.min(start + most)));
                continue;
            };
            let middle = cell.start + members.partition_point(|key| key >> (32 + bit) & 1 == 0);
            pending.extend([middle..cell.end, cell.start..middle]);
        }
        Self { primitives: keyed.into_iter().map(|key| key as u32).collect(), clusters }
    }
}

fn sort_along_curve(mesh: &Mesh, members: &mut [Keyed]) {
    const CHUNK: usize = 1 << 12;
    let centre = |key: Keyed| {
        let [a, b, c] = corners(mesh, key as u32 * mesh.topology().triangles() as u32);
        a * 0.125 + b * 0.125 + c * 0.125
    };
    let nothing = || (Vec3::INFINITY, Vec3::NEG_INFINITY);
    let union = |a: (Vec3, Vec3), b: (Vec3, Vec3)| (a.0.min(b.0), a.1.max(b.1));
    let centres = members.par_iter().with_min_len(CHUNK).map(|&key| centre(key)).filter(|centre| centre.is_finite());
    let (min, max) = centres.map(|centre| (centre, centre)).reduce(nothing, union);
    let cells_per_unit = 1023.0 / (max - min).max_element();
    members.par_iter_mut().with_min_len(CHUNK).for_each(|key| {
        let [x, y, z] = ((centre(*key) - min) * cells_per_unit).to_array().map(|cell| spread((cell as u64).min(1023)));
        *key = (x | y << 1 | z << 2) << 32 | *key & u64::from(u32::MAX);
    });
    members.par_sort_unstable();
}

/// Moves bit `i` of ten to bit `3 * i`.
fn spread(bits: u64) -> u64 {
    let steps = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
    steps.into_iter().fold(bits, |bits, (shift, keep)| (bits | bits << shift) & keep)
}

#[inline]
fn corners(mesh: &Mesh, triangle: u32) -> [Vec3; 3] {
    let ([a, b, c], positions) = (mesh.triangle(triangle), mesh.positions());
    [positions[a], positions[b], positions[c]]
}

impl Clusters {
    pub(super) fn of(mesh: &Mesh, partition: &Partition) -> Self {
        let per_batch = LANES / mesh.topology().triangles();
        let mut members = Vec::new();
        let mut batch_ranges = Vec::with_capacity(partition.clusters.len());
        for cluster in &partition.clusters {
            let first = members.len();
            members.extend(partition.primitives[cluster.clone()].chunks(per_batch));
            batch_ranges.push(first..members.len());
        }
        let (batches, vertices): (Vec<_>, _) =
            members.par_iter().with_min_len(64).map(|members| Batch::of(mesh, members)).unzip();
        let group = |ranges| ClusterGroup::of(&batches, ranges, mesh.topology());
        let groups = batch_ranges.par_chunks(LANES).map(group).collect();
        Self { batches, vertices, groups }
    }
}

impl Batch {
    fn of(mesh: &Mesh, primitives: &[u32]) -> (Self, [Lanes<u32>; 3]) {
        let mut vertices = [Lanes::splat(mesh.indices()[primitives[0] as usize * mesh.topology().corners()]); 3];
        let mut batch = Self { corners: [[Lanes::splat(f32::NAN); 3]; 3], numbers: Lanes::default() };
        let each = mesh.topology().triangles() as u32;
        for (lane, number) in
            primitives.iter().flat_map(|primitive| primitive * each..(primitive + 1) * each).enumerate()
        {
            batch.numbers.0[lane] = number;
            let triangle = mesh.triangle(number);
            let corners = triangle.map(|vertex| mesh.positions()[vertex]);
            vertices.iter_mut().zip(triangle).for_each(|(lanes, vertex)| lanes.0[lane] = vertex as u32);
            if corners.iter().all(|corner| corner.is_finite()) {
                for (lanes, corner) in batch.corners.iter_mut().zip(corners) {
                    Lanes::set_vector(lanes, lane, corner);
                }
            }
        }
        (batch, vertices)
    }

    /// The corners of the triangle in one lane.
    pub fn triangle(&self, lane: usize) -> [Vec3; 3] {
        std::array::from_fn(|corner| Vec3::from_array(std::array::from_fn(|axis| self.corners[corner][axis].0[lane])))
    }
}

impl ClusterGroup {
    fn of(batches: &[Batch], clusters: &[Range<usize>], topology: Topology) -> Self {
        let mut group = Self::default();
        let mut normals = Vec::with_capacity(CLUSTER_BATCHES * LANES);
        for (lane, range) in clusters.iter().enumerate() {
            let triangles = batches[range.clone()].iter().flat_map(|batch| (0..LANES).map(|lane| batch.triangle(lane)));
            let (mut min, mut max) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
            let mut cone_is_known = topology == Topology::Triangles;
            normals.clear();
            for [a, b, c] in triangles.filter(|[a, ..]| !a.x.is_nan()) {
                (min, max) = (min.min(a).min(b).min(c), max.max(a).max(b).max(c));
                match (b - a).cross(c - a).try_normalize() {
                    Some(normal) => normals.push(normal),
                    None => cone_is_known &= a == b || b == c || c == a,
                }
            }
            let axis = normals.iter().sum::<Vec3>().normalize_or_zero();
            let cosine = normals.iter().map(|normal| normal.dot(axis)).fold(1.0, f32::min);
            Lanes::set_vector(&mut group.centre, lane, min * 0.5 + max * 0.5);
            Lanes::set_vector(&mut group.half_size, lane, max * 0.5 - min * 0.5);
            Lanes::set_vector(&mut group.cone_axis, lane, axis);
            group.cone_sine.0[lane] =
                if cone_is_known && cosine > 0.0 { (1.0 - cosine * cosine).sqrt() } else { f32::INFINITY };
            group.first_batch.0[lane] = range.start as u32;
            group.batch_count.0[lane] = if min.x <= max.x { range.len() as u32 } else { 0 };
        }
        group
    }
}
