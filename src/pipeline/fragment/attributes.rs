//! The attributes at the corners of 16 triangles: a mesh's vertices, or what a sprite has in their place.
//!
//! In: a batch that shows. Out: texture coordinates, colours, normals and tangents in model space, a triangle to a lane.

use super::recipe::{Channel, Recipe};
use crate::lanes::{
    Floats, LANES, Select, Simd, SimdBase, Vec3s, fours, pairs, prefetch, prefetch_item,
};
use crate::math::Vec2;
use crate::pipeline::geometry::{SpriteBatch, Triangles};
use crate::scene::Vertices;

/// One value at each corner of 16 triangles.
pub(super) type AtCorners<S> = [Floats<S>; 3];

impl Triangles<'_> {
    /// Asks for what a later visit will need. A few of its vertices bring most of the others into the cache.
    #[inline]
    pub(super) fn fetch_ahead<S: Simd>(&self, simd: S, recipe: &Recipe) {
        let Self::Mesh(_, mesh, Vertices([first, _, third])) = self else {
            return;
        };
        prefetch(simd, self.positions());
        let (normals, uvs) = (
            mesh.normals(),
            mesh.uv_sets()
                .first()
                .filter(|_| !recipe.channels().is_empty()),
        );
        for lane in (0..LANES).step_by(2) {
            for vertex in [first[lane], third[lane + 1]] {
                prefetch_item(simd, normals, vertex as usize);
                uvs.inspect(|uvs| prefetch_item(simd, uvs, vertex as usize));
            }
        }
    }

    /// Whether each triangle has one colour all over.
    #[inline(always)]
    pub(super) fn has_flat_colours(&self) -> bool {
        matches!(self, Self::Sprites(..))
    }

    /// By corner and channel.
    #[inline(always)]
    pub(super) fn colours<S: Simd>(&self, simd: S) -> [[Floats<S>; 4]; 3] {
        match self {
            Self::Mesh(_, mesh, vertices) => fetch(simd, mesh.colours(), vertices),
            Self::Sprites(
                SpriteBatch {
                    colour: [r, g, b, a],
                    ..
                },
                _,
            ) => [[r.load(simd), g.load(simd), b.load(simd), a.load(simd)]; 3],
        }
    }

    /// One channel's texture coordinates, by axis.
    #[inline(always)]
    pub(super) fn uvs<S: Simd>(
        &self,
        simd: S,
        channel: &Channel,
        recipe: &Recipe,
    ) -> [AtCorners<S>; 2] {
        let [mut u, mut v] = [[Floats::splat(simd, 0.0); 3]; 2];
        match self {
            Self::Mesh(_, mesh, vertices) => {
                if let Some(set) = mesh
                    .uv_sets()
                    .get(channel.uv_set)
                    .filter(|set| !set.is_empty())
                {
                    for corner in 0..3 {
                        [u[corner], v[corner]] = pairs(simd, set, &vertices.0[corner]);
                    }
                }
            }
            Self::Sprites(sprites, sheet) if channel.uv_set == 0 => {
                [u, v] = sprite_uvs(simd, sprites, *sheet, recipe)
            }
            Self::Sprites(..) => {}
        }
        if channel.transform != Channel::PLAIN.transform {
            let [per_u, per_v, offset] = channel.transform;
            for (u, v) in u.iter_mut().zip(&mut v) {
                (*u, *v) = (
                    *u * per_u.x + *v * per_v.x + offset.x,
                    *u * per_u.y + *v * per_v.y + offset.y,
                );
            }
        }
        [u, v]
    }

    /// The mesh's own or, without those, the faces'.
    #[inline(always)]
    pub(super) fn normals<S: Simd>(&self, simd: S) -> [Vec3s<S>; 3] {
        if let Self::Mesh(_, mesh, vertices) = self
            && let Some(normals) = mesh.padded_normals()
        {
            return xyz(fetch(simd, normals, vertices));
        }
        let [ab, ac] = self.edges(simd);
        [ab.normalize().cross(ac.normalize()); 3]
    }

    /// With their hands: the mesh's own or, without those, the direction in which u grows while v stays the same.
    #[inline(always)]
    pub(super) fn tangents<S: Simd>(
        &self,
        simd: S,
        [u, v]: &[AtCorners<S>; 2],
    ) -> ([Vec3s<S>; 3], AtCorners<S>) {
        if let Self::Mesh(_, mesh, vertices) = self
            && !mesh.tangents().is_empty()
        {
            let tangents @ [a, b, c] = fetch(simd, mesh.tangents(), vertices);
            return (xyz(tangents), [a[3], b[3], c[3]]);
        }
        let ([ab, ac], one) = (self.edges(simd), Floats::splat(simd, 1.0));
        let ([u_ab, u_ac], [v_ab, v_ac]) = ([u[1] - u[0], u[2] - u[0]], [v[1] - v[0], v[2] - v[0]]);
        let sign = (u_ab * v_ac).simd_lt(u_ac * v_ab).select(-one, one);
        ([(ab * v_ac - ac * v_ab).normalize() * sign; 3], [-sign; 3])
    }

    /// From the first corner to the second and to the third.
    #[inline(always)]
    fn edges<S: Simd>(&self, simd: S) -> [Vec3s<S>; 2] {
        let first = self.positions().corner(simd, 0);
        [
            self.positions().corner(simd, 1) - first,
            self.positions().corner(simd, 2) - first,
        ]
    }
}

/// An attribute by corner and component. Components that it does not have are leftovers.
#[inline(always)]
fn fetch<S: Simd, T: bytemuck::Pod>(
    simd: S,
    attribute: &[T],
    vertices: &Vertices,
) -> [[Floats<S>; 4]; 3] {
    let mut corners = [[Floats::splat(simd, 0.0); 4]; 3];
    for (corner, vertices) in corners.iter_mut().zip(&vertices.0) {
        *corner = fours(simd, attribute, vertices);
    }
    corners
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

/// In a sheet, coordinates stop at the centres of a frame's outer texels, so that the filter does not reach the next.
#[inline(always)]
fn sprite_uvs<S: Simd>(
    simd: S,
    sprites: &SpriteBatch,
    sheet: [u32; 2],
    recipe: &Recipe,
) -> [AtCorners<S>; 2] {
    let texel = recipe
        .base
        .filter(|_| sheet != [1, 1])
        .map_or(Vec2::ZERO, |map| 1.0 / map.mipmaps.full_size());
    let mut uvs = [[Floats::splat(simd, 0.0); 3]; 2];
    for (axis, corners) in uvs.iter_mut().enumerate() {
        let size = 1.0 / sheet[axis] as f32;
        let start = sprites.cell[axis].load(simd) * size + texel[axis] / 2.0;
        for (corner, in_frame) in corners.iter_mut().zip(&SpriteBatch::UVS[axis]) {
            *corner = in_frame.load(simd) * (size - texel[axis]) + start;
        }
    }
    uvs
}
