//! Perspective-correct interpolation, for 16 fragments at a time.
//!
//! In: coverage, and the varyings of its triangles. Out: each attribute at the centre of each pixel.
//!
//! ```text
//! attribute = first + plane(x, y) / sum(x, y)
//! ```
//!
//! A GPU finds the derivatives for mipmapping from neighbouring pixels. Here they come from the
//! triangle's own planes, so a pixel does not depend on its neighbours.

use super::barycentrics::{Barycentrics, Plane};
use super::cube_map::Directions;
use super::inputs::{MAX_UV_CHANNELS, ShaderInputs, UvChannel};
use super::varyings::{Direction, Varying, Varyings};
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Lanes, PACKET, PerFragment, Simd, SimdBase, SimdFloat, SimdInt,
    Vec3s, compress, kernel, lookup, shuffles_are_cheap,
};
use crate::math::{Vec2, Vec3};
use crate::pipeline::frame::{BLOCK, BLOCK_STRIDE, MAX_TILE, MIDDLE, Tile, lanes_in_square};
use crate::pipeline::rasterize::Coverage;
use std::ops::Range;

/// A triangle that covers more blocks than this counts as large.
const LARGE: usize = 9;

#[derive(Default)]
pub(in crate::pipeline) struct TextureCoordinates {
    pub uv: [PerFragment; 2],
    /// `max(|∂uv/∂x|², |∂uv/∂y|²)`, with the texture's width as the unit. It selects the mip level.
    pub derivative_squared: PerFragment,
}

impl TextureCoordinates {
    pub fn at(&self, fragment: usize) -> Vec2 {
        Vec2::from_array(self.uv.each_ref().map(|axis| axis.0[fragment]))
    }
}

/// A packet of fragments. Only the attributes that its [`ShaderInputs`] need are filled in.
#[derive(Default)]
pub(in crate::pipeline) struct Fragments {
    pub len: usize,
    /// From the lowest byte up: the triangle's lane, and the pixel's column and row in the tile.
    /// [`lookup`] reads only the lowest four bits, so the whole word can serve as the lane.
    sources: PerFragment<i32>,
    /// The centre of the tile's first pixel, from the viewport's centre.
    first_pixel: Vec2,
    pub view_z: PerFragment,
    /// In view space, not normalized.
    pub normal: [PerFragment; 3],
    pub tangent: [PerFragment; 3],
    pub tangent_sign: PerFragment,
    pub colour: [PerFragment; 4],
    /// The terms of Gouraud shading.
    pub light_terms: Vec<[PerFragment; 3]>,
    pub(super) cube: Directions,
    pub channels: [TextureCoordinates; MAX_UV_CHANNELS],
    /// λ₁ and λ₂, if vertex colours or debugging need them.
    pub barycentrics: [PerFragment; 2],
    /// The pixel's centre, from the origin of the triangle's planes.
    offset: [PerFragment; 2],
    inv_sum: PerFragment,
    /// For debugging: the distance to the nearest edge in pixels, and 1 if the triangle was clipped.
    pub edge_distance: PerFragment,
    pub was_clipped: PerFragment,
}

impl Fragments {
    /// Whether the pixels of one more block might not fit.
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.len + LANES > PACKET
    }

    /// Adds and interpolates the pixels of the first few `entries`, and returns how many entries.
    pub(super) fn append<S: Simd>(
        &mut self,
        simd: S,
        entries: &[Coverage],
        varyings: &Varyings,
        inputs: &ShaderInputs,
        tile: &Tile,
    ) -> usize {
        kernel!(simd, {
            // A large triangle's entries are consecutive. Taking it alone saves a lookup in each lane.
            let lane = entries.first().map_or(0, |coverage| coverage.lane());
            let one_triangle = !shuffles_are_cheap(simd)
                && entries
                    .get(LARGE)
                    .is_some_and(|coverage| coverage.lane() == lane)
                && entries[1].lane() == lane;

            let [columns, rows] = lanes_in_square(simd);
            let in_block = (columns << 8) | (rows << 16);
            let start = self.len;
            let mut end = start;
            let mut taken = 0;
            for coverage in entries {
                let count = coverage.pixels.count_ones() as usize;
                if end + count > PACKET || (one_triangle && coverage.lane() != lane) {
                    break;
                }
                let column = coverage.block() % BLOCK_STRIDE * BLOCK;
                let row = coverage.block() / BLOCK_STRIDE * BLOCK;
                let sources = in_block + (coverage.lane() | (column << 8) | (row << 16)) as i32;
                compress(sources, coverage.pixels, self.sources.window_mut(end));
                end += count;
                taken += 1;
            }

            self.first_pixel = tile.middle - MIDDLE as f32;
            if one_triangle {
                self.interpolate(simd, OneTriangle(lane), start..end, varyings, inputs);
            } else {
                self.interpolate(simd, ManyTriangles, start..end, varyings, inputs);
            }
            self.len = end;
            taken
        })
    }

    /// One fragment's normal.
    pub fn normal_at(&self, fragment: usize) -> Vec3 {
        Vec3::from_array(self.normal.each_ref().map(|axis| axis.0[fragment]))
    }

    /// The indices of 16 fragments among the tile's pixels, whose rows are [`MAX_TILE`] apart.
    #[inline(always)]
    pub fn pixel_indices<S: Simd>(&self, simd: S, at: usize) -> Ints<S> {
        let sources = self.sources.load(simd, at);
        (sources >> 16) * MAX_TILE as i32 + ((sources >> 8) & 0xff)
    }

    /// The centres of the pixels of 16 fragments, from the viewport's centre.
    #[inline(always)]
    pub fn screen_position<S: Simd>(&self, simd: S, at: usize) -> [Floats<S>; 2] {
        let sources = self.sources.load(simd, at);
        let column: Floats<S> = ((sources >> 8) & 0xff).to_float();
        let row: Floats<S> = (sources >> 16).to_float();
        [column + self.first_pixel.x, row + self.first_pixel.y]
    }

    /// Each attribute has its own loop, because a processor overlaps the iterations of a short loop,
    /// but not those of a long one.
    #[inline(always)]
    fn interpolate<S: Simd>(
        &mut self,
        simd: S,
        lookup: impl TriangleLookup,
        new: Range<usize>,
        varyings: &Varyings,
        inputs: &ShaderInputs,
    ) {
        let vectors = (0..new.len().div_ceil(LANES)).map(|vector| new.start + vector * LANES);
        let Barycentrics {
            origin,
            sum,
            weights,
            is_affine,
            ..
        } = &varyings.barycentrics;
        let needs_barycentrics = (inputs.needs_colours && !varyings.has_flat_colours)
            || inputs.vertex_lighting.is_some()
            || inputs.is_debug;
        let needs_inv_sum =
            needs_barycentrics || inputs.needs_view_z || !inputs.channels().is_empty();

        let mut constant_inv_sum = Lanes::default();
        constant_inv_sum.store(1.0 / sum[2].load(simd));
        for at in vectors.clone() {
            let triangle = self.sources.load(simd, at);
            let [x, y] = self.screen_position(simd, at);
            self.offset[0].store(at, x - lookup.read(&origin[0], triangle));
            self.offset[1].store(at, y - lookup.read(&origin[1], triangle));
            if needs_inv_sum && *is_affine {
                self.inv_sum
                    .store(at, lookup.read(&constant_inv_sum, triangle));
            } else if needs_inv_sum {
                // The one division for each fragment that perspective correction needs.
                self.inv_sum
                    .store(at, 1.0 / self.points(simd, lookup, at).evaluate(sum));
            }
        }

        for (index, (channel, [u, v])) in inputs.channels().iter().zip(&varyings.uvs).enumerate() {
            if *is_affine {
                // Without perspective the derivatives are constant over each triangle.
                let du = [u.plane[0].load(simd), u.plane[1].load(simd)];
                let dv = [v.plane[0].load(simd), v.plane[1].load(simd)];
                let mut derivative = Lanes::default();
                derivative.store(derivative_squared(
                    du,
                    dv,
                    channel,
                    constant_inv_sum.load(simd),
                ));
                for at in vectors.clone() {
                    let points = self.points(simd, lookup, at);
                    let coordinates = &mut self.channels[index];
                    coordinates
                        .derivative_squared
                        .store(at, points.read(&derivative));
                    coordinates.uv[0].store(at, points.value(u));
                    coordinates.uv[1].store(at, points.value(v));
                }
            } else {
                for at in vectors.clone() {
                    let points = self.points(simd, lookup, at);
                    let (u_offset, du) = points.with_derivatives(&u.plane, sum);
                    let (v_offset, dv) = points.with_derivatives(&v.plane, sum);
                    let derivative = derivative_squared(du, dv, channel, points.inv_sum);
                    let coordinates = &mut self.channels[index];
                    coordinates.derivative_squared.store(at, derivative);
                    coordinates.uv[0].store(at, points.read(&u.first) + u_offset);
                    coordinates.uv[1].store(at, points.read(&v.first) + v_offset);
                }
            }
        }

        if inputs.needs_normals {
            for at in vectors.clone() {
                self.points(simd, lookup, at)
                    .direction(&varyings.normal)
                    .store(&mut self.normal, at);
            }
        }
        if inputs.needs_view_z {
            for at in vectors.clone() {
                self.view_z
                    .store(at, self.points(simd, lookup, at).value(&varyings.view_z));
            }
        }
        if inputs.normal.is_some() {
            for at in vectors.clone() {
                let points = self.points(simd, lookup, at);
                points
                    .direction(&varyings.tangent)
                    .store(&mut self.tangent, at);
                self.tangent_sign
                    .store(at, points.value(&varyings.tangent_sign));
            }
        }
        if needs_barycentrics {
            for at in vectors.clone() {
                let points = self.points(simd, lookup, at);
                for (coordinate, weight) in self.barycentrics.iter_mut().zip(weights) {
                    coordinate.store(at, points.evaluate(weight) * points.inv_sum);
                }
            }
        }
        if inputs.needs_colours {
            for at in vectors.clone() {
                self.interpolate_colour(self.points(simd, lookup, at), varyings, at);
            }
        }
        if inputs.vertex_lighting.is_some() {
            let count = varyings.light_terms.len();
            if self.light_terms.len() < count {
                self.light_terms.resize(count, Default::default());
            }
            for (index, [a, b, c]) in varyings.light_terms.iter().enumerate() {
                for at in vectors.clone() {
                    let points = self.points(simd, lookup, at);
                    let second = self.barycentrics[0].load(simd, at);
                    let third = self.barycentrics[1].load(simd, at);
                    let first = points.read_vector(a);
                    let term = first
                        + (points.read_vector(b) - first) * second
                        + (points.read_vector(c) - first) * third;
                    term.clamp(0.0, 1.0).store(&mut self.light_terms[index], at);
                }
            }
        }
        if inputs.cube_map.is_some() {
            let Direction([x, y, z]) = &varyings.cube;
            for at in vectors.clone() {
                let points = self.points(simd, lookup, at);
                points
                    .direction(&varyings.cube)
                    .store(&mut self.cube.value, at);
                for (axis, derivative) in self.cube.derivatives.iter_mut().enumerate() {
                    points
                        .read_vector(&[x[axis], y[axis], z[axis]])
                        .store(derivative, at);
                }
            }
        }
        if inputs.is_debug {
            for at in vectors {
                self.find_edge_distance(self.points(simd, lookup, at), &varyings.barycentrics, at);
            }
        }
    }

    #[inline(always)]
    fn points<S: Simd, L: TriangleLookup>(&self, simd: S, lookup: L, at: usize) -> Points<S, L> {
        Points {
            lookup,
            triangle: self.sources.load(simd, at),
            x: self.offset[0].load(simd, at),
            y: self.offset[1].load(simd, at),
            inv_sum: self.inv_sum.load(simd, at),
        }
    }

    /// With MSAA a pixel's centre may lie outside its triangle. The barycentric coordinates are
    /// clamped, so that colours are not extrapolated.
    #[inline(always)]
    fn interpolate_colour<S: Simd>(
        &mut self,
        points: Points<S, impl TriangleLookup>,
        varyings: &Varyings,
        at: usize,
    ) {
        let simd = points.x.simd;
        let second = self.barycentrics[0].load(simd, at).saturated();
        let third = self.barycentrics[1]
            .load(simd, at)
            .at_least(0.0)
            .at_most(1.0 - second);
        for (channel, [first, to_second, to_third]) in self.colour.iter_mut().zip(&varyings.colour)
        {
            let mut value = points.read(first);
            if !varyings.has_flat_colours {
                value += points.read(to_second) * second + points.read(to_third) * third;
            }
            channel.store(at, value);
        }
    }

    /// The distance to the edge opposite vertex i is about λᵢ / |∇λᵢ|.
    #[inline(always)]
    fn find_edge_distance<S: Simd>(
        &mut self,
        points: Points<S, impl TriangleLookup>,
        Barycentrics {
            sum,
            weights,
            was_clipped,
            ..
        }: &Barycentrics,
        at: usize,
    ) {
        let (second, d_second) = points.with_derivatives(&weights[0], sum);
        let (third, d_third) = points.with_derivatives(&weights[1], sum);
        let first = 1.0 - second - third;
        let d_first = [d_second[0] + d_third[0], d_second[1] + d_third[1]];
        let mut nearest = Floats::splat(points.x.simd, f32::INFINITY);
        for (coordinate, [dx, dy]) in [(first, d_first), (second, d_second), (third, d_third)] {
            let distance = coordinate / ((dx * dx + dy * dy).sqrt() * points.inv_sum);
            nearest = distance.abs().at_most(nearest);
        }
        self.edge_distance.store(at, nearest);
        self.was_clipped.store(at, points.read(was_clipped));
    }
}

/// [`TextureCoordinates::derivative_squared`], from the derivatives of u and v times the sum.
#[inline(always)]
fn derivative_squared<S: Simd>(
    [du_dx, du_dy]: [Floats<S>; 2],
    [dv_dx, dv_dy]: [Floats<S>; 2],
    channel: &UvChannel,
    inv_sum: Floats<S>,
) -> Floats<S> {
    let (dv_dx, dv_dy) = (dv_dx * channel.aspect, dv_dy * channel.aspect);
    let along_x = du_dx * du_dx + dv_dx * dv_dx;
    let along_y = du_dy * du_dy + dv_dy * dv_dy;
    along_x.at_least(along_y) * (inv_sum * inv_sum)
}

/// How each of 16 fragments reads a value that is stored by triangle.
trait TriangleLookup: Copy {
    fn read<S: Simd>(self, by_triangle: &Lanes<f32>, triangle: Ints<S>) -> Floats<S>;
}

#[derive(Clone, Copy)]
struct ManyTriangles;

#[derive(Clone, Copy)]
struct OneTriangle(usize);

impl TriangleLookup for ManyTriangles {
    #[inline(always)]
    fn read<S: Simd>(self, by_triangle: &Lanes<f32>, triangle: Ints<S>) -> Floats<S> {
        lookup(by_triangle, triangle)
    }
}

impl TriangleLookup for OneTriangle {
    #[inline(always)]
    fn read<S: Simd>(self, by_triangle: &Lanes<f32>, triangle: Ints<S>) -> Floats<S> {
        Floats::splat(triangle.simd, by_triangle.0[self.0 % LANES])
    }
}

/// Sixteen fragments, with their positions relative to the planes of their triangles.
#[derive(Clone, Copy)]
struct Points<S: Simd, L> {
    lookup: L,
    triangle: Ints<S>,
    x: Floats<S>,
    y: Floats<S>,
    inv_sum: Floats<S>,
}

impl<S: Simd, L: TriangleLookup> Points<S, L> {
    #[inline(always)]
    fn read(self, by_triangle: &Lanes<f32>) -> Floats<S> {
        self.lookup.read(by_triangle, self.triangle)
    }

    #[inline(always)]
    fn read_vector(self, [x, y, z]: &[Lanes<f32>; 3]) -> Vec3s<S> {
        Vec3s {
            x: self.read(x),
            y: self.read(y),
            z: self.read(z),
        }
    }

    /// `a * x + b * y + c`.
    #[inline(always)]
    fn evaluate(self, [a, b, c]: &Plane) -> Floats<S> {
        self.read(a) * self.x + (self.read(b) * self.y + self.read(c))
    }

    /// `first + plane(x, y) / sum(x, y)`.
    #[inline(always)]
    fn value(self, varying: &Varying) -> Floats<S> {
        self.read(&varying.first) + self.evaluate(&varying.plane) * self.inv_sum
    }

    #[inline(always)]
    fn direction(self, Direction([x, y, z]): &Direction) -> Vec3s<S> {
        Vec3s {
            x: self.evaluate(x),
            y: self.evaluate(y),
            z: self.evaluate(z),
        }
    }

    /// `f = plane / sum`, and its derivatives in x and y times the sum. By the quotient rule,
    ///
    /// ```text
    /// sum * ∂f/∂x = ∂plane/∂x - f * ∂sum/∂x
    /// ```
    #[inline(always)]
    fn with_derivatives(self, plane: &Plane, sum: &Plane) -> (Floats<S>, [Floats<S>; 2]) {
        let f = self.evaluate(plane) * self.inv_sum;
        let dx = self.read(&plane[0]) - f * self.read(&sum[0]);
        let dy = self.read(&plane[1]) - f * self.read(&sum[1]);
        (f, [dx, dy])
    }
}
