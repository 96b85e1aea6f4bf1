//! Perspective-correct interpolation, for 16 fragments at a time.
//!
//! In: stamps, and the varyings of their triangles. Out: each attribute at each pixel's centre.
//! Derivatives for texturing come from the triangle's own planes, so no neighbouring pixel is needed.

use super::recipe::{MOST_CHANNELS, Recipe};
use super::varyings::{Plane, Varying, Varyings};
use crate::lanes::{Floats, Ints, LANES, STRIP, Simd, SimdBase, SimdInt, Strip, kernel, lane_numbers, lookup, mask_of};
use crate::math::Vec2;
use crate::pipeline::raster::Stamp;
use crate::pipeline::tiles::{BLOCK, BLOCK_STRIDE, MIDDLE, Tile};

/// Texture coordinates, and how they change from one pixel to the next.
#[derive(Default)]
pub(in crate::pipeline) struct Coordinates {
    pub uv: [Strip; 2],
    pub per_column: [Strip; 2],
    pub per_row: [Strip; 2],
}

impl Coordinates {
    /// One fragment's coordinates, their change per column, and their change per row.
    pub fn at(&self, fragment: usize) -> [Vec2; 3] {
        [&self.uv, &self.per_column, &self.per_row].map(|[u, v]| Vec2::new(u.0[fragment], v.0[fragment]))
    }
}

/// A strip of fragments. Only the attributes that its [`Recipe`] needs are filled in.
#[derive(Default)]
pub(in crate::pipeline) struct Fragments {
    pub len: usize,
    /// From the lowest bits up: the triangle's lane, the pixel's lane, and the block's number.
    sources: Strip<i32>,
    /// The pixel's centre, from the viewport's.
    pub screen: [Strip; 2],
    /// View-space z.
    pub depth: Strip,
    /// In view space, not of length 1.
    pub normal: [Strip; 3],
    pub tangent: [Strip; 4],
    pub colour: [Strip; 4],
    pub channels: [Coordinates; MOST_CHANNELS],
    /// For inspection: the shares of the second and third corners, and 1 where the triangle was clipped.
    pub barycentrics: Coordinates,
    pub clipped: Strip,
}

impl Fragments {
    /// Adds the pixels of as many stamps as there is room for, and returns that number.
    pub(super) fn append<S: Simd>(
        &mut self,
        simd: S,
        stamps: &[Stamp],
        varyings: &Varyings,
        recipe: &Recipe,
        tile: &Tile,
    ) -> usize {
        kernel!(simd, {
            let (start, mut end, mut taken) = (self.len, self.len, 0);
            for stamp in stamps {
                let count = stamp.pixels.count_ones() as usize;
                if end + count > STRIP {
                    break;
                }
                let sources = lane_numbers(simd) * LANES as i32 + (stamp.block() * LANES * LANES + stamp.lane()) as i32;
                self.sources.store(end, sources.compress(mask_of(simd, stamp.pixels)));
                (end, taken) = (end + count, taken + 1);
            }
            for vector in 0..(end - start).div_ceil(LANES) {
                self.interpolate(simd, start + vector * LANES, varyings, recipe, tile);
            }
            self.len = end;
            taken
        })
    }

    /// The block's number and the pixel's lane of one fragment.
    pub fn place(&self, fragment: usize) -> (usize, usize) {
        let pixel = self.sources.0[fragment] as usize / LANES;
        (pixel / LANES, pixel % LANES)
    }

    #[inline(always)]
    fn interpolate<S: Simd>(&mut self, simd: S, at: usize, varyings: &Varyings, recipe: &Recipe, tile: &Tile) {
        const _: () = assert!(LANES == 16 && BLOCK == 4 && BLOCK_STRIDE == 32, "the shifts below");
        let triangle = self.sources.load(simd, at);
        let column = (triangle >> 6 & 0x7c) | (triangle >> 4 & 3);
        let row = (triangle >> 11 & 0x7c) | (triangle >> 6 & 3);
        let x = column.to_float::<Floats<S>>() + (tile.middle.x - MIDDLE as f32);
        let y = row.to_float::<Floats<S>>() + (tile.middle.y - MIDDLE as f32);

        let offset = [x - lookup(&varyings.origin[0], triangle), y - lookup(&varyings.origin[1], triangle)];
        let sum = Linear::of(&varyings.weights[0], triangle, offset);
        let second = Linear::of(&varyings.weights[1], triangle, offset);
        let third = Linear::of(&varyings.weights[2], triangle, offset);
        let per_sum = 1.0 / sum.value;
        let barycentrics = Barycentrics { triangle, second: second.value * per_sum, third: third.value * per_sum };

        if !recipe.channels().is_empty() {
            // The quotient rule.
            let per_column = [
                (second.per_column - barycentrics.second * sum.per_column) * per_sum,
                (third.per_column - barycentrics.third * sum.per_column) * per_sum,
            ];
            let per_row = [
                (second.per_row - barycentrics.second * sum.per_row) * per_sum,
                (third.per_row - barycentrics.third * sum.per_row) * per_sum,
            ];
            if recipe.inspects {
                for (axis, share) in [barycentrics.second, barycentrics.third].into_iter().enumerate() {
                    self.barycentrics.uv[axis].store(at, share);
                    self.barycentrics.per_column[axis].store(at, per_column[axis]);
                    self.barycentrics.per_row[axis].store(at, per_row[axis]);
                }
                self.clipped.store(at, lookup(&varyings.clipped, triangle));
            }
            for (coordinates, uvs) in self.channels.iter_mut().zip(&varyings.uvs).take(recipe.channels().len()) {
                for (axis, varying) in uvs.iter().enumerate() {
                    let rise = [lookup(&varying[1], triangle), lookup(&varying[2], triangle)];
                    coordinates.uv[axis].store(at, barycentrics.mix(varying));
                    coordinates.per_column[axis].store(at, rise[0] * per_column[0] + rise[1] * per_column[1]);
                    coordinates.per_row[axis].store(at, rise[0] * per_row[0] + rise[1] * per_row[1]);
                }
            }
        }
        if recipe.needs_normals {
            self.screen[0].store(at, x);
            self.screen[1].store(at, y);
            barycentrics.mix_all(&varyings.normal, &mut self.normal, at);
        }
        if recipe.needs_depth {
            self.depth.store(at, barycentrics.mix(&varyings.depth));
        }
        if recipe.normal.is_some() {
            barycentrics.mix_all(&varyings.tangent, &mut self.tangent, at);
        }
        if recipe.needs_colours {
            barycentrics.mix_all(&varyings.colour, &mut self.colour, at);
        }
    }
}

/// Something that is linear on screen, at 16 fragments.
struct Linear<S: Simd> {
    value: Floats<S>,
    per_column: Floats<S>,
    per_row: Floats<S>,
}

impl<S: Simd> Linear<S> {
    #[inline(always)]
    fn of(plane: &Plane, triangle: Ints<S>, [x, y]: [Floats<S>; 2]) -> Self {
        let (per_column, per_row) = (lookup(&plane[0], triangle), lookup(&plane[1], triangle));
        Self { value: per_column * x + per_row * y + lookup(&plane[2], triangle), per_column, per_row }
    }
}

/// Where 16 fragments lie in their triangles: the shares of the second and third corners.
struct Barycentrics<S: Simd> {
    triangle: Ints<S>,
    second: Floats<S>,
    third: Floats<S>,
}

impl<S: Simd> Barycentrics<S> {
    #[inline(always)]
    fn mix(&self, [first, to_second, to_third]: &Varying) -> Floats<S> {
        lookup(first, self.triangle)
            + (lookup(to_second, self.triangle) * self.second + lookup(to_third, self.triangle) * self.third)
    }

    #[inline(always)]
    fn mix_all<const N: usize>(&self, varyings: &[Varying; N], strips: &mut [Strip; N], at: usize) {
        for (strip, varying) in strips.iter_mut().zip(varyings) {
            strip.store(at, self.mix(varying));
        }
    }
}
