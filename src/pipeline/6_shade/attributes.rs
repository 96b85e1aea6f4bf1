//! Fetches the vertex attributes of 16 triangles.
//!
//! In: a visible batch. Out: texture coordinates, colours, normals and tangents in model space, with
//! one triangle in each lane.

use super::inputs::{ShaderInputs, UvChannel};
use crate::derived::VertexIndices;
use crate::lanes::{
    Floats, LANES, Select, Simd, SimdBase, Vec3s, gather_vec2, gather_vec4, prefetch, prefetch_item,
};
use crate::math::Vec2;
use crate::pipeline::transform::{Batch, BillboardBatch};
use crate::scene::Map;

/// One value at each of the three vertices of 16 triangles.
pub(super) type AtVertices<S> = [Floats<S>; 3];

impl Batch<'_> {
    /// Prefetches some of its vertices. Their cache lines hold most of the others.
    #[inline]
    pub(super) fn prefetch<S: Simd>(&self, simd: S, inputs: &ShaderInputs) {
        let Self::Mesh(positions, mesh, VertexIndices([first, _, third])) = self else {
            return;
        };
        prefetch(simd, *positions);
        let normals = mesh.normals();
        let uvs = if inputs.channels().is_empty() {
            None
        } else {
            mesh.uv_sets().first()
        };
        for lane in (0..LANES).step_by(2) {
            for index in [first[lane], third[lane + 1]] {
                prefetch_item(simd, normals, index as usize);
                if let Some(uvs) = uvs {
                    prefetch_item(simd, uvs, index as usize);
                }
            }
        }
    }

    /// Whether each triangle has the same colour at all its vertices.
    #[inline(always)]
    pub(super) fn has_flat_colours(&self) -> bool {
        matches!(self, Self::Billboards(..))
    }

    /// By vertex and colour channel.
    #[inline(always)]
    pub(super) fn colours<S: Simd>(&self, simd: S) -> [[Floats<S>; 4]; 3] {
        match self {
            Self::Mesh(_, mesh, indices) => fetch(simd, mesh.colours(), indices),
            Self::Billboards(
                BillboardBatch {
                    colour: [r, g, b, a],
                    ..
                },
                _,
            ) => [[r.load(simd), g.load(simd), b.load(simd), a.load(simd)]; 3],
        }
    }

    /// The u and the v of one channel, after its transform.
    #[inline(always)]
    pub(super) fn uvs<S: Simd>(
        &self,
        simd: S,
        channel: &UvChannel,
        inputs: &ShaderInputs,
    ) -> [AtVertices<S>; 2] {
        let [mut u, mut v] = [[Floats::splat(simd, 0.0); 3]; 2];
        match self {
            Self::Mesh(_, mesh, indices) => {
                if let Some(set) = mesh.uv_sets().get(channel.uv_set)
                    && !set.is_empty()
                {
                    for vertex in 0..3 {
                        [u[vertex], v[vertex]] = gather_vec2(simd, set, &indices.0[vertex]);
                    }
                }
            }
            Self::Billboards(batch, sheet) if channel.uv_set == 0 => {
                [u, v] = billboard_uvs(simd, batch, *sheet, inputs);
            }
            Self::Billboards(..) => {}
        }
        if channel.transform != Map::UV_IDENTITY {
            let [u_axis, v_axis, offset] = channel.transform;
            for (u, v) in u.iter_mut().zip(&mut v) {
                let new_u = *u * u_axis.x + *v * v_axis.x + offset.x;
                *v = *u * u_axis.y + *v * v_axis.y + offset.y;
                *u = new_u;
            }
        }
        [u, v]
    }

    /// The mesh's vertex normals or, without those, the face normals (flat shading).
    #[inline(always)]
    pub(super) fn normals<S: Simd>(&self, simd: S) -> [Vec3s<S>; 3] {
        if let Self::Mesh(_, mesh, indices) = self
            && let Some(normals) = mesh.padded_normals()
        {
            return xyz(fetch(simd, normals, indices));
        }
        let [ab, ac] = self.edges(simd);
        [ab.normalize().cross(ac.normalize()); 3]
    }

    /// The tangents and their signs: the mesh's own or, without those, each face's ∂position/∂u.
    ///
    /// ```text
    /// tangent = (ab * Δv_ac - ac * Δv_ab) / (Δu_ab * Δv_ac - Δu_ac * Δv_ab)
    /// ```
    #[inline(always)]
    pub(super) fn tangents<S: Simd>(
        &self,
        simd: S,
        [u, v]: &[AtVertices<S>; 2],
    ) -> ([Vec3s<S>; 3], AtVertices<S>) {
        if let Self::Mesh(_, mesh, indices) = self
            && !mesh.tangents().is_empty()
        {
            let [a, b, c] = fetch(simd, mesh.tangents(), indices);
            return (xyz([a, b, c]), [a[3], b[3], c[3]]);
        }
        let [ab, ac] = self.edges(simd);
        let (u_ab, u_ac) = (u[1] - u[0], u[2] - u[0]);
        let (v_ab, v_ac) = (v[1] - v[0], v[2] - v[0]);
        // The result is normalized, so only the sign of the denominator matters.
        let one = Floats::splat(simd, 1.0);
        let sign = (u_ab * v_ac).simd_lt(u_ac * v_ab).select(-one, one);
        ([(ab * v_ac - ac * v_ab).normalize() * sign; 3], [-sign; 3])
    }

    /// The vectors from the first vertex to the second and to the third.
    #[inline(always)]
    fn edges<S: Simd>(&self, simd: S) -> [Vec3s<S>; 2] {
        let [a, b, c] = self.positions().vertices(simd);
        [b - a, c - a]
    }
}

/// An attribute by vertex and component. Components that it does not have are unspecified.
#[inline(always)]
fn fetch<S: Simd, T: bytemuck::Pod>(
    simd: S,
    attribute: &[T],
    indices: &VertexIndices,
) -> [[Floats<S>; 4]; 3] {
    let mut vertices = [[Floats::splat(simd, 0.0); 4]; 3];
    for (vertex, indices) in vertices.iter_mut().zip(&indices.0) {
        *vertex = gather_vec4(simd, attribute, indices);
    }
    vertices
}

#[inline(always)]
fn xyz<S: Simd>([a, b, c]: [[Floats<S>; 4]; 3]) -> [Vec3s<S>; 3] {
    [
        Vec3s {
            x: a[0],
            y: a[1],
            z: a[2],
        },
        Vec3s {
            x: b[0],
            y: b[1],
            z: b[2],
        },
        Vec3s {
            x: c[0],
            y: c[1],
            z: c[2],
        },
    ]
}

/// In a sprite sheet, coordinates stop half a texel inside their frame, so that filtering does not
/// read the next frame.
#[inline(always)]
fn billboard_uvs<S: Simd>(
    simd: S,
    batch: &BillboardBatch,
    sheet: [u32; 2],
    inputs: &ShaderInputs,
) -> [AtVertices<S>; 2] {
    let texel = match inputs.base {
        Some(map) if sheet != [1, 1] => 1.0 / map.mipmaps.full_size(),
        _ => Vec2::ZERO,
    };
    let mut uvs = [[Floats::splat(simd, 0.0); 3]; 2];
    for (axis, vertices) in uvs.iter_mut().enumerate() {
        let size = 1.0 / sheet[axis] as f32;
        let start = batch.cell[axis].load(simd) * size + texel[axis] / 2.0;
        for (vertex, in_frame) in vertices.iter_mut().zip(&BillboardBatch::UVS[axis]) {
            *vertex = in_frame.load(simd) * (size - texel[axis]) + start;
        }
    }
    uvs
}
