//! Perspective-correct interpolation, for 16 fragments at a time.
//!
//! In: stamps, and the varyings of their triangles. Out: each attribute at each pixel's centre.
//! Derivatives for texturing come from the triangle's own planes, so no neighbouring pixel is needed.

use super::recipe::{Channel, MOST_CHANNELS, Recipe};
use super::varyings::{Direction, Varying, Varyings};
use super::weights::{Plane, Weights};
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Lanes, STRIP, Simd, SimdBase, SimdFloat, SimdInt, Strip, Vec3s,
    kernel, lookup, pack, shuffles_are_cheap,
};
use crate::math::Vec2;
use crate::pipeline::raster::Stamp;
use crate::pipeline::tiles::{BLOCK, BLOCK_STRIDE, MAX_TILE, MIDDLE, Tile, lanes_in_square};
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

    #[inline(always)]
    fn store<S: Simd>(
        &mut self,
        points: Points<S, impl Source>,
        uv: &[Varying; 2],
        channel: &Channel,
        sum: &Plane,
        at: usize,
    ) {
        let ([u, u_x, u_y], [v, v_x, v_y]) = (
            points.with_slopes(&uv[0].plane, sum),
            points.with_slopes(&uv[1].plane, sum),
        );
        self.step_squared.store(
            at,
            longest_step([u_x, u_y], [v_x, v_y], channel, points.per_sum),
        );
        self.uv[0].store(at, points.read(&uv[0].first) + u);
        self.uv[1].store(at, points.read(&uv[1].first) + v);
    }

    /// The same values in fewer steps, for triangles without perspective: each has one [`even_step`] all over.
    #[inline(always)]
    fn store_affine<S: Simd>(
        &mut self,
        points: Points<S, impl Source>,
        uv: &[Varying; 2],
        step_squared: &Lanes<f32>,
        at: usize,
    ) {
        self.step_squared.store(at, points.read(step_squared));
        self.uv[0].store(at, points.value(&uv[0]));
        self.uv[1].store(at, points.value(&uv[1]));
    }
}

/// A strip of fragments. Only the attributes that its [`Recipe`] needs are filled in.
#[derive(Default)]
pub(in crate::pipeline) struct Fragments {
    pub len: usize,
    /// From the lowest byte up: the triangle's lane, and the pixel's column and row in the tile. A lookup reads only
    /// the lowest bits, so the whole word serves as the triangle.
    sources: Strip<i32>,
    /// The centre of the tile's first pixel, from the viewport's.
    corner: Vec2,
    /// View-space z.
    pub depth: Strip,
    /// In view space, not of length 1.
    pub normal: [Strip; 3],
    pub tangent: [Strip; 3],
    pub hand: Strip,
    pub colour: [Strip; 4],
    pub channels: [Coordinates; MOST_CHANNELS],
    /// The shares of the triangle's second and third corners, if colours or inspection need them.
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
            let [columns, rows] = lanes_in_square(simd);
            let in_block = columns << 8 | rows << 16;
            for stamp in stamps {
                let count = stamp.pixels.count_ones() as usize;
                if end + count > STRIP || alone && stamp.lane() != lane {
                    break;
                }
                let (column, row) = (
                    stamp.block() % BLOCK_STRIDE * BLOCK,
                    stamp.block() / BLOCK_STRIDE * BLOCK,
                );
                pack(
                    in_block + (stamp.lane() | column << 8 | row << 16) as i32,
                    stamp.pixels,
                    self.sources.window_mut(end),
                );
                (end, taken) = (end + count, taken + 1);
            }
            self.corner = tile.middle - MIDDLE as f32;
            if alone {
                self.interpolate(simd, OneTriangle(lane), start..end, varyings, recipe);
            } else {
                self.interpolate(simd, ManyTriangles, start..end, varyings, recipe);
            }
            self.len = end;
            taken
        })
    }

    /// One fragment's column and row in the tile.
    pub fn pixel(&self, fragment: usize) -> [usize; 2] {
        let [_, column, row, _] = self.sources.0[fragment].to_le_bytes();
        [column.into(), row.into()]
    }

    /// The places of 16 fragments among the tile's pixels, whose rows are [`MAX_TILE`] apart.
    #[inline(always)]
    pub fn places<S: Simd>(&self, simd: S, at: usize) -> Ints<S> {
        let sources = self.sources.load(simd, at);
        (sources >> 16) * MAX_TILE as i32 + (sources >> 8 & 0xff)
    }

    /// The centres of 16 fragments' pixels, from the viewport's centre.
    #[inline(always)]
    pub fn on_screen<S: Simd>(&self, simd: S, at: usize) -> [Floats<S>; 2] {
        let sources = self.sources.load(simd, at);
        let (column, row): (Floats<S>, Floats<S>) =
            ((sources >> 8 & 0xff).to_float(), (sources >> 16).to_float());
        [column + self.corner.x, row + self.corner.y]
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
    ) {
        let vectors_if = |needed: bool| {
            (0..if needed { new.len().div_ceil(LANES) } else { 0 })
                .map(|vector| new.start + vector * LANES)
        };
        let vectors = vectors_if(true);
        let mixes_colours = recipe.needs_colours && !varyings.flat_colour;
        let needs_barycentrics = mixes_colours || recipe.inspects;
        let divides = needs_barycentrics || recipe.needs_depth || !recipe.channels().is_empty();
        let mut per_even_sum = Lanes::default();
        per_even_sum.store(1.0 / varyings.weights.sum[2].load(simd));
        for at in vectors.clone() {
            let (triangle, [x, y]) = (self.sources.load(simd, at), self.on_screen(simd, at));
            self.offset[0].store(at, x - from.read(&varyings.weights.origin[0], triangle));
            self.offset[1].store(at, y - from.read(&varyings.weights.origin[1], triangle));
            if divides && varyings.weights.affine {
                self.per_sum.store(at, from.read(&per_even_sum, triangle));
            } else if divides {
                // The weights are linear on screen; dividing by their sum undoes the perspective.
                self.per_sum.store(
                    at,
                    1.0 / self.points(simd, from, at).on(&varyings.weights.sum),
                );
            }
        }
        for (index, (channel, uv)) in recipe.channels().iter().zip(&varyings.uvs).enumerate() {
            if varyings.weights.affine {
                let step_squared = even_step(simd, uv, channel, &per_even_sum);
                for at in vectors.clone() {
                    let points = self.points(simd, from, at);
                    self.channels[index].store_affine(points, uv, &step_squared, at);
                }
            } else {
                for at in vectors.clone() {
                    let points = self.points(simd, from, at);
                    self.channels[index].store(points, uv, channel, &varyings.weights.sum, at);
                }
            }
        }
        for at in vectors_if(recipe.needs_normals) {
            self.points(simd, from, at)
                .direction(&varyings.normal)
                .store(&mut self.normal, at);
        }
        for at in vectors_if(recipe.needs_depth) {
            self.depth
                .store(at, self.points(simd, from, at).value(&varyings.depth));
        }
        for at in vectors_if(recipe.normal.is_some()) {
            let points = self.points(simd, from, at);
            points
                .direction(&varyings.tangent)
                .store(&mut self.tangent, at);
            self.hand.store(at, points.value(&varyings.hand));
        }
        for at in vectors_if(needs_barycentrics) {
            let points = self.points(simd, from, at);
            for (share, weight) in self.barycentrics.iter_mut().zip(&varyings.weights.others) {
                share.store(at, points.on(weight) * points.per_sum);
            }
        }
        for at in vectors_if(recipe.needs_colours) {
            self.colour(self.points(simd, from, at), varyings, at);
        }
        for at in vectors_if(recipe.inspects) {
            self.inspect(self.points(simd, from, at), varyings, at);
        }
    }

    #[inline(always)]
    fn points<S: Simd, F: Source>(&self, simd: S, from: F, at: usize) -> Points<S, F> {
        let offset = [self.offset[0].load(simd, at), self.offset[1].load(simd, at)];
        Points {
            from,
            triangle: self.sources.load(simd, at),
            offset,
            per_sum: self.per_sum.load(simd, at),
        }
    }

    #[inline(always)]
    fn colour<S: Simd>(&mut self, points: Points<S, impl Source>, varyings: &Varyings, at: usize) {
        // With several samples, a pixel's centre may lie outside its triangle. Colours must not be extrapolated to it.
        let second = self.barycentrics[0]
            .load(points.per_sum.simd, at)
            .saturated();
        let third = self.barycentrics[1]
            .load(points.per_sum.simd, at)
            .at_least(0.0)
            .at_most(1.0 - second);
        for (strip, [first, to_second, to_third]) in self.colour.iter_mut().zip(&varyings.colour) {
            let mut value = points.read(first);
            if !varyings.flat_colour {
                value += points.read(to_second) * second + points.read(to_third) * third;
            }
            strip.store(at, value);
        }
    }

    #[inline(always)]
    fn inspect<S: Simd>(&mut self, points: Points<S, impl Source>, varyings: &Varyings, at: usize) {
        let Weights {
            sum,
            others: [second, third],
            ..
        } = &varyings.weights;
        let (b, c) = (
            points.with_slopes(second, sum),
            points.with_slopes(third, sum),
        );
        let mut nearest = Floats::splat(points.per_sum.simd, f32::INFINITY);
        for [share, x, y] in [[1.0 - b[0] - c[0], b[1] + c[1], b[2] + c[2]], b, c] {
            nearest = (share / ((x * x + y * y).sqrt() * points.per_sum))
                .abs()
                .at_most(nearest);
        }
        self.to_edge.store(at, nearest);
        self.clipped
            .store(at, points.read(&varyings.weights.clipped));
    }
}

/// [`Coordinates::step_squared`], from the slopes of u and v.
#[inline(always)]
fn longest_step<S: Simd>(
    u: [Floats<S>; 2],
    v: [Floats<S>; 2],
    channel: &Channel,
    per_sum: Floats<S>,
) -> Floats<S> {
    let v = [v[0] * channel.aspect, v[1] * channel.aspect];
    (u[0] * u[0] + v[0] * v[0]).at_least(u[1] * u[1] + v[1] * v[1]) * (per_sum * per_sum)
}

/// The same for 16 whole triangles whose sum of weights does not vary.
#[inline(always)]
fn even_step<S: Simd>(
    simd: S,
    [u, v]: &[Varying; 2],
    channel: &Channel,
    per_sum: &Lanes<f32>,
) -> Lanes<f32> {
    let [u, v] = [
        [u.plane[0].load(simd), u.plane[1].load(simd)],
        [v.plane[0].load(simd), v.plane[1].load(simd)],
    ];
    let mut step_squared = Lanes::default();
    step_squared.store(longest_step(u, v, channel, per_sum.load(simd)));
    step_squared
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

/// Sixteen fragments, and where they lie on their triangles' planes.
#[derive(Clone, Copy)]
struct Points<S: Simd, F> {
    from: F,
    triangle: Ints<S>,
    offset: [Floats<S>; 2],
    per_sum: Floats<S>,
}

impl<S: Simd, F: Source> Points<S, F> {
    #[inline(always)]
    fn read(self, by_triangle: &Lanes<f32>) -> Floats<S> {
        self.from.read(by_triangle, self.triangle)
    }

    #[inline(always)]
    fn on(self, [per_column, per_row, at_origin]: &Plane) -> Floats<S> {
        self.read(per_column) * self.offset[0]
            + (self.read(per_row) * self.offset[1] + self.read(at_origin))
    }

    #[inline(always)]
    fn value(self, varying: &Varying) -> Floats<S> {
        self.read(&varying.first) + self.on(&varying.plane) * self.per_sum
    }

    #[inline(always)]
    fn direction(self, Direction([x, y, z]): &Direction) -> Vec3s<S> {
        Vec3s {
            x: self.on(x),
            y: self.on(y),
            z: self.on(z),
        }
    }

    /// `plane / sum`; and by the quotient rule its derivatives per column and per row, times `sum`.
    #[inline(always)]
    fn with_slopes(self, plane: &Plane, sum: &Plane) -> [Floats<S>; 3] {
        let value = self.on(plane) * self.per_sum;
        [
            value,
            self.read(&plane[0]) - value * self.read(&sum[0]),
            self.read(&plane[1]) - value * self.read(&sum[1]),
        ]
    }
}
