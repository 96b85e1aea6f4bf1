//! Meshlets: a mesh as groups of up to 128 nearby triangles, each with a bounding box and a normal cone.
//!
//! A meshlet is the unit that is culled, binned and tested for occlusion. It is stored as batches of
//! 16 triangles. A batch is the unit that is transformed and set up, one triangle in each SIMD lane.
//! Each triangle holds its own copy of its three positions: transforming a shared vertex six times
//! in SIMD is cheaper than fetching it through an index.

use super::Primitives;
use super::partition::Partition;
use crate::lanes::{
    Floats, FloatsExt, LANES, Lanes, Mask, Select, Simd, SimdBase, SimdMask, Vec3s,
};
use crate::large_array::{LargeArray, OutOfMemory};
use crate::math::{Bounds, Plane, Topology, Vec3};
use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;

/// Up to 16 triangles.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct TriangleBatch {
    /// Model-space positions, by vertex and then by axis. NaN in lanes that hold no finite triangle.
    positions: [[[f32; LANES]; 3]; 3],
    /// Each triangle's number in its mesh.
    pub numbers: [u32; LANES],
}

/// The index of the first, second and third vertex of each triangle of a batch. They are stored
/// apart from the positions, because only visible batches need them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct VertexIndices(pub [[u32; LANES]; 3]);

/// The bounds of up to 16 meshlets, one in each lane.
#[derive(Clone, Debug, Default)]
pub(crate) struct MeshletGroup {
    /// The bounding box in model space, by axis.
    pub centre: [Lanes<f32>; 3],
    pub half_size: [Lanes<f32>; 3],
    /// The axis of the normal cone, which contains the normal of every triangle.
    pub cone_axis: [Lanes<f32>; 3],
    /// The sine of the cone's half angle. It is infinite if that angle is over 90°.
    pub cone_sine: Lanes<f32>,
    pub first_batch: Lanes<u32>,
    /// 0 in lanes that hold no meshlet.
    pub batch_count: Lanes<u32>,
}

/// All the meshlets of one mesh.
pub(crate) struct Meshlets {
    pub batches: LargeArray<TriangleBatch>,
    /// By batch.
    pub indices: LargeArray<VertexIndices>,
    pub groups: Vec<MeshletGroup>,
    /// The bounding box that a shadow map must cover, once one has needed it.
    pub shadow_bounds: OnceLock<Bounds>,
    /// The plane of a flat mesh, once a mirror has needed it.
    pub plane: OnceLock<Option<Plane>>,
}

impl Meshlets {
    pub const fn empty() -> Self {
        Self {
            batches: LargeArray::Heap(Vec::new()),
            indices: LargeArray::Heap(Vec::new()),
            groups: Vec::new(),
            shadow_bounds: OnceLock::new(),
            plane: OnceLock::new(),
        }
    }

    pub(super) fn new(mesh: Primitives, partition: &Partition) -> Result<Self, OutOfMemory> {
        let per_batch = LANES / mesh.topology.triangles();
        let count_batches = |meshlets: &[Range<usize>]| -> usize {
            meshlets
                .iter()
                .map(|meshlet| meshlet.len().div_ceil(per_batch))
                .sum()
        };
        let total = count_batches(&partition.meshlets);
        let mut batches = LargeArray::<TriangleBatch>::try_zeroed(total).ok_or(OutOfMemory)?;
        let mut indices = LargeArray::<VertexIndices>::try_zeroed(total).ok_or(OutOfMemory)?;

        // Each group of 16 meshlets is one parallel task, with its own part of the two arrays.
        let mut free_batches = &mut batches[..];
        let mut free_indices = &mut indices[..];
        let tasks = partition.meshlets.chunks(LANES).filter_map(|meshlets| {
            let first_batch = total - free_batches.len();
            let count = count_batches(meshlets);
            let batches = free_batches.split_off_mut(..count)?;
            let indices = free_indices.split_off_mut(..count)?;
            Some((meshlets, first_batch, batches, indices))
        });
        let tasks = Vec::from_iter(tasks).into_par_iter();
        let groups = tasks.map(|(meshlets, first_batch, batches, indices)| {
            let mut group = MeshletGroup::default();
            let mut end = 0;
            for (lane, meshlet) in meshlets.iter().enumerate() {
                let start = end;
                for primitives in partition.primitives[meshlet.clone()].chunks(per_batch) {
                    batches[end].fill(&mut indices[end], mesh, primitives);
                    end += 1;
                }
                group.first_batch.0[lane] = (first_batch + start) as u32;
                let batches = &mut batches[start..end];
                dispatch!(Level::new(), simd => group.set_bounds(simd, lane, batches, mesh.topology));
            }
            group
        });
        let groups = groups.collect();
        Ok(Self {
            batches,
            indices,
            groups,
            shadow_bounds: OnceLock::new(),
            plane: OnceLock::new(),
        })
    }
}

impl TriangleBatch {
    pub const EMPTY: Self = Self {
        positions: [[[f32::NAN; LANES]; 3]; 3],
        numbers: [0; LANES],
    };

    #[inline]
    pub fn set(&mut self, lane: usize, number: u32, vertices: [Vec3; 3]) {
        self.numbers[lane] = number;
        for ([x, y, z], vertex) in self.positions.iter_mut().zip(vertices) {
            [x[lane], y[lane], z[lane]] = vertex.to_array();
        }
    }

    /// Indices and positions have separate loops, so that many loads can wait for memory at once.
    fn fill(&mut self, indices: &mut VertexIndices, mesh: Primitives, primitives: &[u32]) {
        // 1 for lines and points, which are two triangles each, and 0 for triangles.
        // It serves both as a shift and as a bit mask.
        let shift = mesh.topology.triangles().ilog2();
        let count = primitives.len() << shift;
        for lane in 0..LANES {
            // Unused lanes repeat the last triangle, whose vertices are already in the cache.
            let triangle = lane.min(count - 1);
            let number = (primitives[triangle >> shift] << shift) | (triangle as u32 & shift);
            self.numbers[lane] = number;
            for (indices, index) in indices.0.iter_mut().zip(mesh.triangle(number)) {
                indices[lane] = index as u32;
            }
        }
        for ([x, y, z], indices) in self.positions.iter_mut().zip(&indices.0) {
            for lane in 0..LANES {
                [x[lane], y[lane], z[lane]] = mesh.positions[indices[lane] as usize].to_array();
            }
        }
        self.positions[0][0][count..].fill(f32::NAN);
    }

    /// The position of the first, second or third vertex of each triangle.
    #[inline(always)]
    pub fn vertex<S: Simd>(&self, simd: S, vertex: usize) -> Vec3s<S> {
        let [x, y, z] = &self.positions[vertex];
        Vec3s {
            x: Floats::from_slice(simd, x),
            y: Floats::from_slice(simd, y),
            z: Floats::from_slice(simd, z),
        }
    }

    #[inline(always)]
    pub fn vertices<S: Simd>(&self, simd: S) -> [Vec3s<S>; 3] {
        [
            self.vertex(simd, 0),
            self.vertex(simd, 1),
            self.vertex(simd, 2),
        ]
    }

    pub fn has_triangle(&self, lane: usize) -> bool {
        !self.positions[0][0][lane].is_nan()
    }

    /// Sets all of a triangle to NaN if any of its coordinates is not finite.
    #[inline(always)]
    fn remove_non_finite<S: Simd>(&mut self, simd: S) {
        let [a, b, c] = self.vertices(simd);
        // Only a finite number times 0 is 0.
        let zeros = a * 0.0 + b * 0.0 + c * 0.0;
        let finite = (zeros.x + zeros.y + zeros.z).simd_eq(0.0);
        if !finite.all_true() {
            let nan = Floats::splat(simd, f32::NAN);
            for lanes in self.positions.as_flattened_mut() {
                finite
                    .select(Floats::from_slice(simd, lanes), nan)
                    .store_slice(lanes);
            }
        }
    }
}

impl MeshletGroup {
    /// Computes the bounding box and the normal cone of the meshlet in `lane`.
    #[inline(always)]
    fn set_bounds<S: Simd>(
        &mut self,
        simd: S,
        lane: usize,
        batches: &mut [TriangleBatch],
        topology: Topology,
    ) {
        let zero = Vec3s::splat(simd, Vec3::ZERO);
        let mut min = [Floats::splat(simd, f32::INFINITY); 3];
        let mut max = [Floats::splat(simd, f32::NEG_INFINITY); 3];
        let mut normal_sum = zero;
        for batch in batches.iter_mut() {
            batch.remove_non_finite(simd);
            let vertices = batch.vertices(simd);
            for Vec3s { x, y, z } in vertices {
                min = [x.at_most(min[0]), y.at_most(min[1]), z.at_most(min[2])];
                max = [x.at_least(max[0]), y.at_least(max[1]), z.at_least(max[2])];
            }
            let (normal, has_area) = face_normals(vertices);
            normal_sum += Vec3s::select(has_area, normal, zero);
        }

        // Adding lane by lane fixes the order, so the rounding is the same on every processor.
        let axis = (0..LANES).fold(Vec3::ZERO, |sum, lane| sum + normal_sum.lane(lane));
        let axis = axis.normalize_or_zero();
        let mut min_cosine = Floats::splat(simd, 1.0);
        for batch in batches.iter() {
            let (normal, has_area) = face_normals(batch.vertices(simd));
            let cosine = normal.dot(Vec3s::splat(simd, axis)).at_least(0.0);
            min_cosine = has_area.select(cosine.at_most(min_cosine), min_cosine);
        }
        let cosine = min_cosine.reduce_min();
        let has_cone = topology == Topology::Triangles && cosine > 0.0;

        let min = Vec3::new(
            min[0].reduce_min(),
            min[1].reduce_min(),
            min[2].reduce_min(),
        );
        let max = Vec3::new(
            max[0].reduce_max(),
            max[1].reduce_max(),
            max[2].reduce_max(),
        );
        Lanes::set_vector(&mut self.centre, lane, min * 0.5 + max * 0.5);
        Lanes::set_vector(&mut self.half_size, lane, max * 0.5 - min * 0.5);
        Lanes::set_vector(&mut self.cone_axis, lane, axis);
        self.cone_sine.0[lane] = if has_cone {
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

/// The face normals, and the lanes whose three vertices are distinct. A normal that overflows or
/// underflows `f32` is NaN or short, and either makes the cone too wide to cull anything.
#[inline(always)]
fn face_normals<S: Simd>([a, b, c]: [Vec3s<S>; 3]) -> (Vec3s<S>, Mask<S>) {
    let mut distinct = a.x.simd_eq(a.x);
    for edge in [b - a, c - a, c - b] {
        distinct &= (edge.x.abs() + edge.y.abs() + edge.z.abs()).simd_gt(0.0);
    }
    ((b - a).cross(c - a).normalize(), distinct)
}
