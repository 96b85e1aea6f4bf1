//! A mesh as the pipeline reads it: triangles in batches of 16, and batches in clusters of neighbours.
//!
//! A cluster is the unit that is culled, binned and tested for occlusion. A batch is the unit that is
//! transformed and set up, one triangle to a lane. It holds each triangle's own copy of its corners:
//! transforming a vertex six times in lanes is cheaper than fetching it through an index.

use super::partition::Partition;
use super::{Primitives, Topology};
use crate::bulk::Bulk;
use crate::lanes::{
    Floats, FloatsExt, LANES, Lanes, Mask, Select, Simd, SimdBase, SimdMask, Vec3s,
};
use crate::math::Vec3;
use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use std::ops::Range;

/// Up to 16 triangles.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Batch {
    /// Model-space positions, by corner and then by axis. NaN in lanes that hold no finite triangle.
    corners: [[[f32; LANES]; 3]; 3],
    /// Each triangle's number in its mesh.
    pub numbers: [u32; LANES],
}

/// A batch's vertex numbers, by corner. They stand apart, since only the batches that show need them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Vertices(pub [[u32; LANES]; 3]);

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
    pub batches: Bulk<Batch>,
    pub vertices: Bulk<Vertices>,
    pub groups: Vec<ClusterGroup>,
}

impl std::fmt::Debug for Clusters {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} batches", self.batches.len())
    }
}

impl Clusters {
    pub(super) fn of(mesh: &Primitives, partition: &Partition) -> Self {
        let per_batch = LANES / mesh.topology.triangles();
        let batches_in = |clusters: &[Range<usize>]| {
            clusters
                .iter()
                .map(|cluster| cluster.len().div_ceil(per_batch))
                .sum()
        };
        let total = batches_in(&partition.clusters);
        let (mut batches, mut vertices) = (
            Bulk::<Batch>::zeroed(total),
            Bulk::<Vertices>::zeroed(total),
        );

        let (mut rest_of_batches, mut rest_of_vertices) = (&mut batches[..], &mut vertices[..]);
        let shares = partition.clusters.chunks(LANES).filter_map(|clusters| {
            let (first, count) = (total - rest_of_batches.len(), ..batches_in(clusters));
            Some((
                clusters,
                first,
                rest_of_batches.split_off_mut(count)?,
                rest_of_vertices.split_off_mut(count)?,
            ))
        });
        let groups = Vec::from_iter(shares).into_par_iter().map(|(clusters, first, batches, vertices)| {
            let (mut group, mut start) = (ClusterGroup::default(), 0);
            for (lane, cluster) in clusters.iter().enumerate() {
                let range = start..start + cluster.len().div_ceil(per_batch);
                for (index, primitives) in range.clone().zip(partition.primitives[cluster.clone()].chunks(per_batch)) {
                    batches[index].fill(&mut vertices[index], mesh, primitives);
                }
                (group.first_batch.0[lane], start) = ((first + start) as u32, range.end);
                dispatch!(Level::new(), simd => group.outline(simd, lane, &mut batches[range], mesh.topology));
            }
            group
        });
        let groups = groups.collect();
        Self {
            batches,
            vertices,
            groups,
        }
    }
}

impl Batch {
    pub const EMPTY: Self = Self {
        corners: [[[f32::NAN; LANES]; 3]; 3],
        numbers: [0; LANES],
    };

    #[inline]
    pub fn set(&mut self, lane: usize, number: u32, corners: [Vec3; 3]) {
        self.numbers[lane] = number;
        for ([x, y, z], corner) in self.corners.iter_mut().zip(corners) {
            [x[lane], y[lane], z[lane]] = corner.to_array();
        }
    }

    /// Indices and positions have loops of their own, so that many fetches can wait for memory at once.
    fn fill(&mut self, vertices: &mut Vertices, mesh: &Primitives, primitives: &[u32]) {
        // 1 for lines and points, which make two triangles each, and otherwise 0. It serves as a shift and as a mask.
        let (halves, positions) = (mesh.topology.triangles().ilog2(), &mesh.positions[..]);
        let count = primitives.len() << halves;
        for lane in 0..LANES {
            // Spare lanes name the last triangle's vertices, which are in the cache anyway.
            let triangle = lane.min(count - 1);
            self.numbers[lane] =
                primitives[triangle >> halves] << halves | triangle as u32 & halves;
            for (vertices, vertex) in vertices.0.iter_mut().zip(mesh.triangle(self.numbers[lane])) {
                vertices[lane] = vertex as u32;
            }
        }
        for ([x, y, z], vertices) in self.corners.iter_mut().zip(&vertices.0) {
            for lane in 0..LANES {
                [x[lane], y[lane], z[lane]] = positions[vertices[lane] as usize].to_array();
            }
        }
        self.corners[0][0][count..].fill(f32::NAN);
    }

    /// One corner of each triangle.
    #[inline(always)]
    pub fn corner<S: Simd>(&self, simd: S, corner: usize) -> Vec3s<S> {
        let [x, y, z] = &self.corners[corner];
        Vec3s {
            x: Floats::from_slice(simd, x),
            y: Floats::from_slice(simd, y),
            z: Floats::from_slice(simd, z),
        }
    }

    /// Whether there is a triangle in `lane`.
    pub fn holds(&self, lane: usize) -> bool {
        !self.corners[0][0][lane].is_nan()
    }

    /// Makes all of a triangle NaN if any of it is not finite, and returns the corners.
    #[inline(always)]
    fn keep_finite<S: Simd>(&mut self, simd: S) -> [Vec3s<S>; 3] {
        let [a, b, c] = [
            self.corner(simd, 0),
            self.corner(simd, 1),
            self.corner(simd, 2),
        ];
        let zeros = a * 0.0 + b * 0.0 + c * 0.0;
        let finite = (zeros.x + zeros.y + zeros.z).simd_eq(0.0);
        if !finite.all_true() {
            for lanes in self.corners.as_flattened_mut() {
                finite
                    .select(
                        Floats::from_slice(simd, lanes),
                        Floats::splat(simd, f32::NAN),
                    )
                    .store_slice(lanes);
            }
        }
        [
            self.corner(simd, 0),
            self.corner(simd, 1),
            self.corner(simd, 2),
        ]
    }
}

impl ClusterGroup {
    /// Finds the box and the cone of the cluster in `lane`.
    #[inline(always)]
    fn outline<S: Simd>(
        &mut self,
        simd: S,
        lane: usize,
        batches: &mut [Batch],
        topology: Topology,
    ) {
        let zero = Vec3s::splat(simd, Vec3::ZERO);
        let (mut low, mut high, mut sum) = (
            [zero.x + f32::INFINITY; 3],
            [zero.x - f32::INFINITY; 3],
            zero,
        );
        for batch in batches.iter_mut() {
            let corners = batch.keep_finite(simd);
            for Vec3s { x, y, z } in corners {
                low = [x.at_most(low[0]), y.at_most(low[1]), z.at_most(low[2])];
                high = [
                    x.at_least(high[0]),
                    y.at_least(high[1]),
                    z.at_least(high[2]),
                ];
            }
            let (normal, has_area) = face_normals(corners);
            sum += Vec3s::select(has_area, normal, zero);
        }
        // Adding up lane by lane keeps the order, and so the rounding, the same on every processor.
        let axis = (0..LANES)
            .fold(Vec3::ZERO, |total, lane| total + sum.lane(lane))
            .normalize_or_zero();
        let mut cosine = zero.x + 1.0;
        for batch in batches.iter() {
            let (normal, has_area) = face_normals([
                batch.corner(simd, 0),
                batch.corner(simd, 1),
                batch.corner(simd, 2),
            ]);
            cosine = has_area.select(
                normal
                    .dot(Vec3s::splat(simd, axis))
                    .at_least(0.0)
                    .at_most(cosine),
                cosine,
            );
        }
        let cosine = if topology == Topology::Triangles {
            cosine.reduce_min()
        } else {
            0.0
        };

        let min = Vec3::new(
            low[0].reduce_min(),
            low[1].reduce_min(),
            low[2].reduce_min(),
        );
        let max = Vec3::new(
            high[0].reduce_max(),
            high[1].reduce_max(),
            high[2].reduce_max(),
        );
        Lanes::set_vector(&mut self.centre, lane, min * 0.5 + max * 0.5);
        Lanes::set_vector(&mut self.half_size, lane, max * 0.5 - min * 0.5);
        Lanes::set_vector(&mut self.cone_axis, lane, axis);
        self.cone_sine.0[lane] = if cosine > 0.0 {
            (1.0 - cosine * cosine).sqrt()
        } else {
            f32::INFINITY
        };
        self.batch_count.0[lane] = if min.x <= max.x {
            batches.len() as u32
        } else {
            0
        };
    }
}

/// The normals, and the lanes with three distinct corners. A normal beyond the reach of `f32` comes out short or NaN,
/// and either opens the cone wide.
#[inline(always)]
fn face_normals<S: Simd>([a, b, c]: [Vec3s<S>; 3]) -> (Vec3s<S>, Mask<S>) {
    let mut distinct = a.x.simd_eq(a.x);
    for edge in [b - a, c - a, c - b] {
        distinct &= (edge.x.abs() + edge.y.abs() + edge.z.abs()).simd_gt(0.0);
    }
    ((b - a).cross(c - a).normalize(), distinct)
}
