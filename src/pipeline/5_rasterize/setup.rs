//! Triangle setup: back-face culling and edge functions (Pineda, 1988), for 16 triangles at a time.
//!
//! In: vertices in screen space, in subpixels. Out: three edge functions for each triangle.
//!
//! The edge from p to q of a clockwise triangle has the function
//!
//! ```text
//! E(x, y) = a * (x - p.x) + b * (y - p.y),   a = p.y - q.y,   b = q.x - p.x
//! ```
//!
//! which is positive on the inner side of the edge. A sample is covered if all three functions are
//! positive there. A sample exactly on an edge is covered only if that is a top edge or a left edge
//! (the top-left fill rule). The arithmetic is in integers, and so it is exact.
//!
//! From one pixel to the next, E changes by a multiple of 256. So E / 256, rounded down, is still linear
//! in the pixel. It is negative exactly when E is, and it fits in 32 bits. That is what is stored:
//! `a * column + b * row + c`.

use super::RasterJob;
use super::depth_plane::DepthPlanes;
use crate::derived::TriangleBatch;
use crate::lanes::{
    Floats, Ints, LANES, Lanes, Mask, MaskExt, Select, Simd, SimdBase, SimdInt, SimdMask, Uints,
    dot_i16_pairs, lane_numbers,
};
use crate::pipeline::clip::Piece;
use crate::pipeline::frame::{BLOCK, MIDDLE, packed_pixels_of_block};
use crate::pipeline::viewport::{GUARD_BAND, SUBPIXEL_BITS, SUBPIXELS, ScreenPoints};
use crate::pipeline::{Break, Samples};
use fearless_simd::Bytes;

/// The largest `a` or `b`, in subpixels.
const MAX_STEP: i64 = 2 * GUARD_BAND as i64 * SUBPIXELS as i64;
/// An edge with a larger `c` passes far from the tile. `c` is clamped here, which keeps the sign.
const MAX_C: i32 = 1 << 30;
/// The most that an edge function changes between the middle of the tile and any of its samples.
const MAX_CHANGE: i64 = 2 * MAX_STEP * (MIDDLE as i64 + 1);
const _: () = assert!(MAX_CHANGE < MAX_C as i64 && MAX_C as i64 + MAX_CHANGE <= i32::MAX as i64);
const _: () = assert!(MAX_STEP * SUBPIXELS as i64 <= i32::MAX as i64);

/// A triangle is *short* if each side of its bounding box is under this many subpixels. Nearly all
/// are, and they need less arithmetic: `a` and `b` fit in 16 bits, and every product in 32.
const SHORT: i32 = 96 * SUBPIXELS;
const _: () = assert!(SHORT <= i16::MAX as i32 && SHORT * SHORT < MAX_C);
const _: () =
    assert!(2 * SHORT as i64 * (SHORT + (MIDDLE + 1) * SUBPIXELS) as i64 <= i32::MAX as i64);

/// Sixteen triangles, set up for one tile. Columns and rows count from the tile's [`MIDDLE`] pixel.
#[derive(Default)]
pub(in crate::pipeline) struct Setup {
    /// A bit for each triangle that may cover a sample of the tile.
    pub live: u16,
    /// Whether all of those are short.
    all_short: bool,
    /// By edge, if all are short: `a` in the low 16 bits and `b` in the high 16 bits.
    a_and_b: [Lanes<i32>; 3],
    /// By edge.
    pub(super) a: [Lanes<i32>; 3],
    pub(super) b: [Lanes<i32>; 3],
    /// By edge: at the centre of a pixel.
    pub(super) c: [Lanes<i32>; 3],
    /// The same by sample, with MSAA.
    pub(super) sample_c: [[Lanes<i32>; 3]; 8],
    /// By edge: the `c` that, at a block's top left pixel, gives the maximum over the whole block.
    pub(super) block_c: [Lanes<i32>; 3],
    /// The bounding box: its first and last column and row of blocks.
    pub(super) first_block: [Lanes<i32>; 2],
    pub(super) last_block: [Lanes<i32>; 2],
    pub(super) planes: DepthPlanes,
    /// Each triangle's [`Coverage::tag`](super::Coverage::tag).
    pub(super) tag: Lanes<u32>,
}

impl Setup {
    /// Sets up the triangles of `batch` that are `present`.
    #[inline(always)]
    pub fn set_triangles<S: Simd>(
        &mut self,
        vertices: [ScreenPoints<S>; 3],
        present: Mask<S>,
        batch: &TriangleBatch,
        job: &RasterJob,
    ) {
        self.set(vertices, present, job);
        if self.live != 0 {
            let simd = vertices[0].x.simd;
            self.planes
                .id
                .store(Uints::from_slice(simd, &batch.numbers) + job.draw.first_id);
            self.tag.store(lane_numbers(simd).cast_unsigned());
        }
    }

    /// The same for the first 16 `pieces` of clipped triangles. A piece keeps its triangle's id.
    #[inline(always)]
    pub fn set_pieces<S: Simd>(
        &mut self,
        vertices: [ScreenPoints<S>; 3],
        present: Mask<S>,
        pieces: &[Piece],
        batch: &TriangleBatch,
        job: &RasterJob,
    ) {
        self.set(vertices, present, job);
        for (lane, piece) in pieces.iter().take(LANES).enumerate() {
            self.planes.id.0[lane] = batch.numbers[piece.lane] + job.draw.first_id;
            self.tag.0[lane] = piece.lane as u32;
        }
    }

    #[inline(always)]
    fn set<S: Simd>(&mut self, [p, q, r]: [ScreenPoints<S>; 3], present: Mask<S>, job: &RasterJob) {
        let simd = p.x.simd;
        let mut x = [
            p.x - job.middle[0],
            q.x - job.middle[0],
            r.x - job.middle[0],
        ];
        let mut y = [
            p.y - job.middle[1],
            q.y - job.middle[1],
            r.y - job.middle[1],
        ];
        let mut depths = [p.depth, q.depth, r.depth];

        // The bounding box. Drop the triangles whose box contains no sample of this tile.
        let mut live = present;
        let mut longest_side = Ints::splat(simd, 0);
        let mut top_left = [longest_side; 2];
        for (axis, [p, q, r]) in [x, y].into_iter().enumerate() {
            let (min, max) = (p.min(q).min(r), p.max(q).max(r));
            let first = (min + (SUBPIXELS - 1 - job.max_sample_offset)) >> SUBPIXEL_BITS;
            let last = (max + job.max_sample_offset) >> SUBPIXEL_BITS;
            let (first, last) = (first.max(-MIDDLE), last.min(job.last_pixel[axis]));
            longest_side = longest_side.max(max - min);
            top_left[axis] = min;
            live &= first.simd_le(last);
            self.first_block[axis].store((first + MIDDLE) >> BLOCK.ilog2());
            self.last_block[axis].store((last + MIDDLE) >> BLOCK.ilog2());
        }
        let is_long = live & longest_side.simd_ge(SHORT);
        self.all_short = !is_long.any_true();

        // A depth plane is most precise near its first vertex. A long triangle may reach far outside
        // the screen, so it starts from the vertex that is closest to the viewport's centre.
        if !self.all_short {
            let [to_p, to_q, to_r] = [from_centre(p), from_centre(q), from_centre(r)];
            let from_q = is_long & to_q.simd_lt(to_p) & to_q.simd_le(to_r);
            let from_r = is_long & to_r.simd_lt(to_p) & to_r.simd_lt(to_q);
            x = rotate(x, from_q, from_r);
            y = rotate(y, from_q, from_r);
            depths = rotate(depths, from_q, from_r);
        }

        // Back-face culling. Twice the signed area is the cross product (q - p) × (r - p). It is
        // positive if the winding on the screen is clockwise.
        let dx = [x[1] - x[0], x[2] - x[0]];
        let dy = [y[1] - y[0], y[2] - y[0]];
        let mut double_area: Floats<S> = (dx[0] * dy[1] - dx[1] * dy[0]).to_float();
        if !self.all_short {
            let (estimate, fits) = estimate_dot([dx[0], -dx[1]], [dy[1], dy[0]]);
            double_area = fits.select(double_area, estimate);
        }
        let clockwise = double_area.simd_gt(0.0);
        let counterclockwise = double_area.simd_lt(0.0);
        let [draws_clockwise, draws_counterclockwise] = job.faces.windings(job.draw.mirrored);
        live &= (clockwise & Mask::splat(simd, draws_clockwise))
            | (counterclockwise & Mask::splat(simd, draws_counterclockwise));
        self.live = live.bits();
        if self.live == 0 {
            return;
        }

        for edge in 0..3 {
            let next = (edge + 1) % 3;
            let (a, b) = (y[edge] - y[next], x[next] - x[edge]);
            // Negating makes the function positive inside a counterclockwise triangle too.
            let (a, b) = (clockwise.select(a, -a), clockwise.select(b, -b));
            self.set_edge(edge, [a, b], [x[edge], y[edge]], job);
        }

        // Small-primitive culling. Most triangles that are smaller than a pixel cover no sample.
        let tiny = longest_side.simd_lt(SUBPIXELS).bits() & self.live;
        if self.all_short && tiny.count_ones() > 1 {
            self.live &= !tiny | self.cover_first_samples(top_left, job.samples);
            if self.live == 0 {
                return;
            }
        }

        self.planes
            .set([x[0], y[0]], [dx, dy], double_area, depths, job.samples);
        if job.faces.back {
            let is_back = if job.draw.mirrored {
                clockwise
            } else {
                counterclockwise
            };
            self.planes.bias_back_faces(is_back, depths);
        }
    }

    /// Stores the edge function `E(x, y) = a * (x - start.x) + b * (y - start.y)`, divided by 256.
    #[inline(always)]
    fn set_edge<S: Simd>(
        &mut self,
        edge: usize,
        [a, b]: [Ints<S>; 2],
        start: [Ints<S>; 2],
        job: &RasterJob,
    ) {
        // The top-left fill rule. The coverage test is E >= 0. On a right or bottom edge it must be
        // E > 0, so 1 is subtracted there. A true lane of a mask is -1.
        let no_fill_rule = Mask::splat(a.simd, job.transform.broken.has(Break::FillRule));
        let right_or_bottom = a.simd_lt(0) | (a.simd_eq(0) & b.simd_lt(0)) | no_fill_rule;

        // E at the tile's middle pixel. For a long edge these are only its low 32 bits.
        let at_middle = right_or_bottom.to_vector() - (a * start[0] + b * start[1]);
        let c = if self.all_short {
            at_middle >> SUBPIXEL_BITS
        } else {
            c_of_long_edge([a, b], start, at_middle)
        };

        let mut max_c = c;
        self.c[edge].store(c);
        let positions = job.samples.positions();
        if positions.len() > 1 {
            max_c = Ints::splat(a.simd, i32::MIN);
            let remainder = at_middle & (SUBPIXELS - 1);
            for (c_of_sample, [x, y]) in self.sample_c.iter_mut().zip(positions) {
                let step = a * (x * SUBPIXELS / 16) + b * (y * SUBPIXELS / 16);
                let c = c + ((remainder + step) >> SUBPIXEL_BITS);
                c_of_sample[edge].store(c);
                max_c = max_c.max(c);
            }
        }
        self.a[edge].store(a);
        self.b[edge].store(b);
        self.a_and_b[edge].store((a & 0xffff) | (b << 16));
        self.block_c[edge].store(max_c + (a.max(0) + b.max(0)) * (BLOCK as i32 - 1));
    }

    /// The triangles that cover, for the pixels' centres or for any one of the samples, the first
    /// such point right of and below `top_left`. A bounding box under a pixel wide holds no other.
    #[inline(always)]
    fn cover_first_samples<S: Simd>(&self, top_left: [Ints<S>; 2], samples: Samples) -> u16 {
        let mut outside = self.outside_at_first(top_left, [0, 0], &self.c);
        if samples != Samples::One {
            for (&position, c) in samples.positions().iter().zip(&self.sample_c) {
                outside &= self.outside_at_first(top_left, position, c);
            }
        }
        outside.simd_ge(0).bits()
    }

    /// Negative for each short triangle that does not cover that point, for one sample `position`.
    #[inline(always)]
    fn outside_at_first<S: Simd>(
        &self,
        [left, top]: [Ints<S>; 2],
        [x, y]: [i32; 2],
        c: &[Lanes<i32>; 3],
    ) -> Ints<S> {
        let simd = left.simd;
        let column = (left + (SUBPIXELS - 1 - x * SUBPIXELS / 16)) >> SUBPIXEL_BITS;
        let row = (top + (SUBPIXELS - 1 - y * SUBPIXELS / 16)) >> SUBPIXEL_BITS;
        let pixel = (column & 0xffff) | (row << 16);
        let mut outside = Ints::splat(simd, 0);
        for (a_and_b, c) in self.a_and_b.iter().zip(c) {
            outside |= dot_i16_pairs(pixel, a_and_b.load(simd)) + c.load(simd);
        }
        outside
    }

    /// For each edge of one triangle: `a * column + b * row` at the 16 pixels of a block.
    #[inline(always)]
    pub(super) fn edges_in_block<S: Simd>(
        &self,
        simd: S,
        lane: usize,
        block: usize,
    ) -> [Ints<S>; 3] {
        let pixels = packed_pixels_of_block(simd, block);
        let mut edges = [pixels; 3];
        if self.all_short {
            for (edge, a_and_b) in edges.iter_mut().zip(&self.a_and_b) {
                *edge = dot_i16_pairs(pixels, Ints::splat(simd, a_and_b.0[lane]));
            }
        } else {
            let (columns, rows) = ((pixels << 16) >> 16, pixels >> 16);
            for ((edge, a), b) in edges.iter_mut().zip(&self.a).zip(&self.b) {
                *edge = columns * a.0[lane] + rows * b.0[lane];
            }
        }
        edges
    }
}

/// The Manhattan distance from the viewport's centre, in subpixels.
#[inline(always)]
fn from_centre<S: Simd>(point: ScreenPoints<S>) -> Ints<S> {
    point.x.max(-point.x) + point.y.max(-point.y)
}

/// Makes `q` or `r` the first of three vertices. A cyclic shift keeps the winding.
#[inline(always)]
fn rotate<S: Simd, V: SimdBase<S>>([p, q, r]: [V; 3], from_q: V::Mask, from_r: V::Mask) -> [V; 3] {
    [
        from_q.select(q, from_r.select(r, p)),
        from_q.select(r, from_r.select(p, q)),
        from_q.select(p, from_r.select(q, r)),
    ]
}

/// E / 256 at the tile's middle, where E itself may need 47 bits.
///
/// The vector from `start` to the middle is split into whole pixels and a remainder of at most half a
/// pixel. The remainder's term of E fits in 32 bits. So does the other term after the division,
/// unless the edge passes far from the tile.
#[inline(always)]
fn c_of_long_edge<S: Simd>(
    [a, b]: [Ints<S>; 2],
    start: [Ints<S>; 2],
    at_middle: Ints<S>,
) -> Ints<S> {
    let columns = (SUBPIXELS / 2 - start[0]) >> SUBPIXEL_BITS;
    let rows = (SUBPIXELS / 2 - start[1]) >> SUBPIXEL_BITS;
    let of_pixels = a * columns + b * rows;
    let of_remainder = at_middle - (of_pixels << SUBPIXEL_BITS);
    let (estimate, fits) = estimate_dot([a, b], [columns, rows]);
    // ±MAX_C, with the sign of the estimate.
    let clamped = (estimate.bitcast::<Ints<S>>() & i32::MIN) | MAX_C;
    fits.select(of_pixels + (of_remainder >> SUBPIXEL_BITS), clamped)
}

/// The dot product u·v in floats, and the lanes in which the exact value fits in 32 bits.
#[inline(always)]
fn estimate_dot<S: Simd>(u: [Ints<S>; 2], v: [Ints<S>; 2]) -> (Floats<S>, Mask<S>) {
    let estimate = u[0].to_float::<Floats<S>>() * v[0].to_float::<Floats<S>>()
        + u[1].to_float::<Floats<S>>() * v[1].to_float::<Floats<S>>();
    (estimate, estimate.abs().simd_lt(MAX_C as f32))
}
