//! Perspective-correct interpolation, for 16 fragments at a time.
//!
//! In: stamps, and the varyings of their triangles. Out: each attribute at each pixel's centre.
//! Derivatives for texturing come from the triangle's own planes, so no neighbouring pixel is needed.

use super::recipe::{MOST_CHANNELS, Recipe};
use super::varyings::{Plane, Slopes, Varying, Varyings};
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Lanes, STRIP, Simd, SimdBase, SimdFloat, SimdInt, Strip, kernel, lane_numbers,
    lookup, pack, shuffles_are_cheap,
};
use crate::math::Vec2;
use crate::pipeline::raster::Stamp;
use crate::pipeline::tiles::{BLOCK, BLOCK_STRIDE, MIDDLE, Tile};
use std::array::{from_mut, from_ref};
use std::ops::Range;

/// A triangle with more stamps than this counts as large.
const LARGE: usize = 9;

/// Texture coordinates.
#[derive(Default)]
pub(in crate::pipeline) struct Coordinates {
    pub uv: [Strip; 2],
    /// The square of how far they move from one pixel to the next, in the direction where that is most.
    /// The unit is the texture's width.
    pub step_squared: Strip,
}

impl Coordinates {
    pub fn at(&self, fragment: usize) -> Vec2 {
        Vec2::from_array(self.uv.each_ref().map(|axis| axis.0[fragment]))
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
    /// The shares of the triangle's second and third corners.
    pub barycentrics: [Strip; 2],
    /// The pixel's centre, from the origin of the triangle's planes.
    offset: [Strip; 2],
    per_sum: Strip,
    /// For inspection: the distance to the nearest edge in pixels, and 1 where the triangle was clipped.
    pub to_edge: Strip,
    pub clipped: Strip,
}

impl Fragments {
    /// Whether the next stamp might not fit.
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.len + LANES > STRIP
    }

    /// Adds the pixels of the first few stamps, and returns how many that was.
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
            // A large triangle's stamps come in a row. It is taken alone, which spares each lane looking its values up.
            let lane = stamps.first().map_or(0, |stamp| stamp.lane());
            let alone = !shuffles_are_cheap(simd)
                && stamps.get(LARGE).is_some_and(|stamp| stamp.lane() == lane)
                && stamps[1].lane() == lane;
            for stamp in stamps {
                let count = stamp.pixels.count_ones() as usize;
                if end + count > STRIP || alone && stamp.lane() != lane {
                    break;
                }
                let sources = lane_numbers(simd) * LANES as i32 + (stamp.block() * LANES * LANES + stamp.lane()) as i32;
                self.sources.store(end, pack(sources, stamp.pixels));
                (end, taken) = (end + count, taken + 1);
            }
            if alone {
                self.interpolate(simd, OneTriangle(lane), start..end, varyings, recipe, tile);
            } else {
                self.interpolate(simd, ManyTriangles, start..end, varyings, recipe, tile);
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

    /// Each attribute has a loop of its own: the processor overlaps the turns of a short loop, but not of a long one.
    #[inline(always)]
    fn interpolate<S: Simd>(
        &mut self,
        simd: S,
        from: impl Source,
        new: Range<usize>,
        varyings: &Varyings,
        recipe: &Recipe,
        tile: &Tile,
    ) {
        let vectors = (0..new.len().div_ceil(LANES)).map(|vector| new.start + vector * LANES);
        for at in vectors.clone() {
            self.find_barycentrics(simd, from, at, varyings, tile);
        }
        for channel in 0..recipe.channels().len() {
            for at in vectors.clone() {
                let (place, [u, v]) = (self.place_in_triangle(simd, at), &varyings.uv_slopes[channel]);
                let (u, v) =
                    (self.derivatives(from, u, place.triangle, at), self.derivatives(from, v, place.triangle, at));
                let per_sum = self.per_sum.load(simd, at);
                let longest = (u[0] * u[0] + v[0] * v[0]).at_least(u[1] * u[1] + v[1] * v[1]);
                self.channels[channel].step_squared.store(at, longest * ((per_sum * per_sum) * (per_sum * per_sum)));
                place.mix(from, &varyings.uvs[channel], &mut self.channels[channel].uv, at);
            }
        }
        for at in vectors.clone().filter(|_| recipe.needs_normals) {
            self.place_in_triangle(simd, at).mix(from, &varyings.normal, &mut self.normal, at);
        }
        for at in vectors.clone().filter(|_| recipe.needs_depth) {
            self.place_in_triangle(simd, at).mix(from, from_ref(&varyings.depth), from_mut(&mut self.depth), at);
        }
        for at in vectors.clone().filter(|_| recipe.normal.is_some()) {
            self.place_in_triangle(simd, at).mix(from, &varyings.tangent, &mut self.tangent, at);
        }
        for at in vectors.clone().filter(|_| recipe.needs_colours) {
            self.place_in_triangle(simd, at).inside().mix(from, &varyings.colour, &mut self.colour, at);
        }
        for at in vectors.filter(|_| recipe.inspects) {
            self.inspect(simd, from, at, varyings);
        }
    }

    /// The weights are linear on screen; dividing by their sum undoes the perspective.
    #[inline(always)]
    fn find_barycentrics<S: Simd>(&mut self, simd: S, from: impl Source, at: usize, varyings: &Varyings, tile: &Tile) {
        const _: () = assert!(LANES == 16 && BLOCK == 4 && BLOCK_STRIDE == 32, "the shifts below");
        // Bits 0-3 are the triangle, 4-5 and 6-7 the pixel's column and row in its block, and 8-12 and 13-17 the
        // block's column and row. A lookup reads only the low four, so the whole word serves as the triangle.
        let triangle = self.sources.load(simd, at);
        let column = (triangle >> 6 & 0x7c) | (triangle >> 4 & 3);
        let row = (triangle >> 11 & 0x7c) | (triangle >> 6 & 3);
        let x = column.to_float::<Floats<S>>() + (tile.middle.x - MIDDLE as f32);
        let y = row.to_float::<Floats<S>>() + (tile.middle.y - MIDDLE as f32);
        let offset = [x - from.read(&varyings.origin[0], triangle), y - from.read(&varyings.origin[1], triangle)];
        let per_sum = 1.0 / value_of(from, &varyings.weights[0], triangle, offset);
        for axis in 0..2 {
            self.screen[axis].store(at, [x, y][axis]);
            self.offset[axis].store(at, offset[axis]);
            self.barycentrics[axis].store(at, value_of(from, &varyings.weights[1 + axis], triangle, offset) * per_sum);
        }
        self.per_sum.store(at, per_sum);
    }

    #[inline(always)]
    fn place_in_triangle<S: Simd>(&self, simd: S, at: usize) -> Place<S> {
        let [second, third] = &self.barycentrics;
        Place { triangle: self.sources.load(simd, at), second: second.load(simd, at), third: third.load(simd, at) }
    }

    /// Per column and per row, times the square of the sum of the weights.
    #[inline(always)]
    fn derivatives<S: Simd>(
        &self,
        from: impl Source,
        [cx, cy, cz]: &Slopes,
        triangle: Ints<S>,
        at: usize,
    ) -> [Floats<S>; 2] {
        let (x, y, cz) =
            (self.offset[0].load(triangle.simd, at), self.offset[1].load(triangle.simd, at), from.read(cz, triangle));
        [cz * y - from.read(cy, triangle), from.read(cx, triangle) - cz * x]
    }

    #[inline(always)]
    fn inspect<S: Simd>(&mut self, simd: S, from: impl Source, at: usize, varyings: &Varyings) {
        let (Place { triangle, second, third }, per_sum) =
            (self.place_in_triangle(simd, at), self.per_sum.load(simd, at));
        let [b, c] = &varyings.barycentric_slopes;
        let (b, c) = (self.derivatives(from, b, triangle, at), self.derivatives(from, c, triangle, at));
        let mut nearest = Floats::splat(simd, f32::INFINITY);
        for (share, [x, y]) in [(1.0 - second - third, [b[0] + c[0], b[1] + c[1]]), (second, b), (third, c)] {
            nearest = (share.abs() / ((x * x + y * y).sqrt() * per_sum * per_sum)).at_most(nearest);
        }
        self.to_edge.store(at, nearest);
        self.clipped.store(at, from.read(&varyings.clipped, triangle));
    }
}

/// How fragments get at the values of their triangles.
trait Source: Copy {
    fn read<S: Simd>(self, by_triangle: &Lanes<f32>, triangle: Ints<S>) -> Floats<S>;
}

#[derive(Clone, Copy)]
struct ManyTriangles;

#[derive(Clone, Copy)]
struct OneTriangle(usize);

impl Source for ManyTriangles {
    #[inline(always)]
    fn read<S: Simd>(self, by_triangle: &Lanes<f32>, triangle: Ints<S>) -> Floats<S> {
        lookup(by_triangle, triangle)
    }
}

impl Source for OneTriangle {
    #[inline(always)]
    fn read<S: Simd>(self, by_triangle: &Lanes<f32>, triangle: Ints<S>) -> Floats<S> {
        Floats::splat(triangle.simd, by_triangle.0[self.0 % LANES])
    }
}

#[inline(always)]
fn value_of<S: Simd>(
    from: impl Source,
    [per_column, per_row, at_origin]: &Plane,
    triangle: Ints<S>,
    [x, y]: [Floats<S>; 2],
) -> Floats<S> {
    from.read(per_column, triangle) * x + (from.read(per_row, triangle) * y + from.read(at_origin, triangle))
}

/// Where 16 fragments lie in their triangles: the shares of the second and third corners.
#[derive(Clone, Copy)]
struct Place<S: Simd> {
    triangle: Ints<S>,
    second: Floats<S>,
    third: Floats<S>,
}

impl<S: Simd> Place<S> {
    /// With several samples, a pixel's centre may lie outside its triangle. Colours must not be extrapolated to it.
    #[inline(always)]
    fn inside(self) -> Self {
        let (second, third) = (self.second.saturated(), self.third.at_least(0.0));
        Self { second, third: third.at_most(1.0 - second), ..self }
    }

    #[inline(always)]
    fn mix<const N: usize>(self, from: impl Source, varyings: &[Varying; N], strips: &mut [Strip; N], at: usize) {
        let Self { triangle, second, third } = self;
        for (strip, [first, to_second, to_third]) in strips.iter_mut().zip(varyings) {
            strip.store(
                at,
                from.read(first, triangle)
                    + (from.read(to_second, triangle) * second + from.read(to_third, triangle) * third),
            );
        }
    }
}
