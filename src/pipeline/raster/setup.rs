//! Triangle setup: edge functions and a depth plane, for 16 triangles at a time. After Pineda (1988).
//!
//! In: corners on the sub-pixel grid. Out: for each edge, `a * column + b * row + c`, which is not negative
//! exactly where a sample is inside the edge. The arithmetic is exact, and a sample that lies on an edge belongs
//! to the triangle whose top or left edge it is; so triangles that share an edge share no sample and miss none.

use super::clip::Piece;
use super::project::{GUARD_BAND, OnScreen, SUBPIXEL_BITS, SUBPIXELS, to_clip_space, to_screen};
use super::{DepthPlane, Job, plane};
use crate::lanes::{
    Floats, FloatsExt, Ints, LANES, Lanes, Mask, MaskExt, Select, Simd, SimdBase, SimdInt,
    SimdMask, Uints, Vec3s, dot_of_halves, kernel, lane_numbers, mask_of,
};
use crate::pipeline::Break;
use crate::pipeline::tiles::{BLOCK, MIDDLE, packed_pixels_of_block};
use crate::scene::Batch;
use fearless_simd::Bytes;

/// The most that `a` or `b` can be, in sub-pixels.
const STEEPEST: i64 = 2 * GUARD_BAND as i64 * SUBPIXELS as i64;
/// An edge with a larger `c` passes wide of the tile, so `c` can stop here and still give the right sign.
const WIDE_OF_TILE: i32 = 1 << 30;
/// The most that an edge function changes between the tile's middle and any sample.
const SWING: i64 = 2 * STEEPEST * (MIDDLE as i64 + 1);
const _: () =
    assert!(SWING < WIDE_OF_TILE as i64 && WIDE_OF_TILE as i64 + SWING <= i32::MAX as i64);
const _: () = assert!(STEEPEST * SUBPIXELS as i64 <= i32::MAX as i64);

/// A triangle is short if its box is smaller than this each way, in sub-pixels. Nearly all are, and they take less
/// arithmetic for the same answers: `a` and `b` fit in 16 bits, and no product needs more than 32.
const SHORT: i32 = 96 * SUBPIXELS;
const _: () = assert!(SHORT <= i16::MAX as i32 && SHORT * SHORT < WIDE_OF_TILE);
const _: () =
    assert!(2 * SHORT as i64 * (SHORT + (MIDDLE + 1) * SUBPIXELS) as i64 <= i32::MAX as i64);

/// Sixteen triangles, ready to be rasterized in one tile. Columns and rows count from the tile's [`MIDDLE`].
#[derive(Default)]
pub(super) struct Setup {
    /// The lanes whose triangle may cover a sample of the tile.
    pub live: u16,
    /// Whether all of those are short.
    short: bool,
    /// By edge: `a` in the low half and `b` in the high half, if they are.
    a_and_b: [Lanes<i32>; 3],
    /// By edge.
    pub a: [Lanes<i32>; 3],
    pub b: [Lanes<i32>; 3],
    /// By sample and edge.
    pub c: [[Lanes<i32>; 3]; 8],
    /// By edge, the `c` that gives the greatest value at any sample of a block from its top left pixel.
    pub block_c: [Lanes<i32>; 3],
    /// The first and last column and row of blocks in its box.
    pub first_block: [Lanes<i32>; 2],
    pub last_block: [Lanes<i32>; 2],
    /// The fields of a [`DepthPlane`].
    origin: [Lanes<f32>; 2],
    nearness: Lanes<f32>,
    slope: [Lanes<f32>; 2],
    nearest: Lanes<f32>,
    /// By sample, from its pixel's centre.
    pub rise: [Lanes<f32>; 8],
    id: Lanes<u32>,
    /// What each lane's stamps carry: see [`Stamp`](super::Stamp).
    pub tag: Lanes<u32>,
}

impl Setup {
    /// Gives each triangle one depth, nearer the later it comes in the scene: as if there were no depth test.
    #[cold]
    pub fn stack_in_scene_order(&mut self) {
        self.nearness.0 = self
            .id
            .0
            .map(|id| f32::from_bits(f32::MIN_POSITIVE.to_bits() + id.min(1 << 30)));
        (self.nearest, self.slope, self.rise) =
            (self.nearness, Default::default(), Default::default());
    }

    /// For each edge of one triangle, `a * column + b * row` at the pixels of a block.
    #[inline(always)]
    pub fn edges_in_block<S: Simd>(&self, simd: S, lane: usize, block: usize) -> [Ints<S>; 3] {
        let pixels = packed_pixels_of_block(simd, block);
        let mut edges = [pixels; 3];
        if self.short {
            for (edge, a_and_b) in edges.iter_mut().zip(&self.a_and_b) {
                *edge = dot_of_halves(pixels, Ints::splat(simd, a_and_b.0[lane]));
            }
        } else {
            let (columns, rows) = (pixels << 16 >> 16, pixels >> 16);
            for ((edge, a), b) in edges.iter_mut().zip(&self.a).zip(&self.b) {
                *edge = columns * a.0[lane] + rows * b.0[lane];
            }
        }
        edges
    }

    #[inline(always)]
    pub fn plane(&self, lane: usize) -> DepthPlane {
        DepthPlane {
            origin: [self.origin[0].0[lane], self.origin[1].0[lane]],
            nearness: self.nearness.0[lane],
            slope: [self.slope[0].0[lane], self.slope[1].0[lane]],
            nearest: self.nearest.0[lane],
            id: self.id.0[lane],
        }
    }
}

/// A [`Job`] in the units that setup works in.
pub(super) struct InSubpixels<'a> {
    job: &'a Job<'a>,
    /// The tile's middle, in sub-pixels from the viewport's centre.
    middle: [i32; 2],
    /// The tile's last column and row.
    last_pixel: [i32; 2],
    /// How far samples lie from the centres of their pixels, at most.
    reach: i32,
    clockwise: bool,
    anticlockwise: bool,
}

impl<'a> InSubpixels<'a> {
    #[inline]
    pub fn new(job: &'a Job<'a>) -> Self {
        let (middle, pixels, faces) = (
            job.tile.middle * SUBPIXELS as f32,
            job.tile.pixels,
            job.faces,
        );
        // In left-handed view space a front face runs clockwise.
        let (clockwise, anticlockwise) = if job.draw.mirrored {
            (faces.back, faces.front)
        } else {
            (faces.front, faces.back)
        };
        let last_pixel = [
            pixels.width as i32 - 1 - MIDDLE,
            pixels.height as i32 - 1 - MIDDLE,
        ];
        let reach = (job.samples.reach() * SUBPIXELS as f32) as i32;
        Self {
            job,
            middle: [middle.x as i32, middle.y as i32],
            last_pixel,
            reach,
            clockwise,
            anticlockwise,
        }
    }
}

/// Sets up the triangles that need no clipping, and returns the lanes of those that do.
pub(super) fn whole_triangles<S: Simd>(
    simd: S,
    batch: &Batch,
    scaled: &InSubpixels,
    setup: &mut Setup,
) -> u16 {
    kernel!(simd, {
        let projector = &scaled.job.projector;
        let clip = to_clip_space(simd, batch, projector);
        let corners = [
            to_screen(clip[0], projector),
            to_screen(clip[1], projector),
            to_screen(clip[2], projector),
        ];
        let whole = corners[0].inside & corners[1].inside & corners[2].inside;
        if set_up(corners, whole, scaled, setup) {
            setup
                .id
                .store(Uints::from_slice(simd, &batch.numbers) + scaled.job.draw.first_id);
            setup.tag.store(lane_numbers(simd).cast_unsigned());
        }
        // An empty lane holds NaN, which is not equal to itself.
        let rest = !whole & clip[0].z.simd_eq(clip[0].z);
        if rest.any_true() {
            (rest & !wholly_outside(clip, scaled)).bits()
        } else {
            0
        }
    })
}

/// Sets up the first 16 of `pieces`.
pub(super) fn pieces<S: Simd>(
    simd: S,
    pieces: &[Piece],
    batch: &Batch,
    scaled: &InSubpixels,
    setup: &mut Setup,
) {
    kernel!(simd, {
        let (mut clip, mut present) = ([[Lanes::default(); 3]; 3], 0);
        for (lane, piece) in pieces.iter().take(LANES).enumerate() {
            for (lanes, corner) in clip.iter_mut().zip(piece.corners) {
                Lanes::set_vector(lanes, lane, corner);
            }
            setup.id.0[lane] = batch.numbers[piece.lane] + scaled.job.draw.first_id;
            setup.tag.0[lane] = piece.lane as u32;
            present |= 1 << lane;
        }
        let projector = &scaled.job.projector;
        let corners = [
            to_screen(Vec3s::from_lanes(simd, &clip[0]), projector),
            to_screen(Vec3s::from_lanes(simd, &clip[1]), projector),
            to_screen(Vec3s::from_lanes(simd, &clip[2]), projector),
        ];
        set_up(corners, mask_of(simd, present), scaled, setup);
    });
}

/// The triangles with all three corners beyond one plane of the tile's own frustum.
#[inline(always)]
fn wholly_outside<S: Simd>(clip: [Vec3s<S>; 3], scaled: &InSubpixels) -> Mask<S> {
    let Job {
        projector, tile, ..
    } = scaled.job;
    let from = tile.middle - (MIDDLE + 2) as f32;
    let to = tile.middle
        + glam::Vec2::new(scaled.last_pixel[0] as f32, scaled.last_pixel[1] as f32)
        + 2.0;
    let mut beyond = [Mask::splat(clip[0].x.simd, true); 6];
    for corner in clip {
        let (x, y, w) = (
            corner.x * projector.pixels_per_ndc.x,
            corner.y * projector.pixels_per_ndc.y,
            projector.w(corner),
        );
        beyond[0] &= corner.z.simd_lt(projector.near);
        beyond[1] &= corner.z.simd_gt(projector.far);
        beyond[2] &= x.simd_lt(w * from.x);
        beyond[3] &= x.simd_gt(w * to.x);
        beyond[4] &= y.simd_lt(w * from.y);
        beyond[5] &= y.simd_gt(w * to.y);
    }
    beyond[0] | beyond[1] | beyond[2] | beyond[3] | beyond[4] | beyond[5]
}

/// Fills in all but ids and tags. Returns whether any lane is live.
#[inline(always)]
fn set_up<S: Simd>(
    corners: [OnScreen<S>; 3],
    mut live: Mask<S>,
    scaled: &InSubpixels,
    setup: &mut Setup,
) -> bool {
    let [p, q, r] = corners;
    let x = [
        p.x - scaled.middle[0],
        q.x - scaled.middle[0],
        r.x - scaled.middle[0],
    ];
    let y = [
        p.y - scaled.middle[1],
        q.y - scaled.middle[1],
        r.y - scaled.middle[1],
    ];

    // Drop the triangles whose box holds no sample of this tile.
    let simd = p.x.simd;
    let mut side = Ints::splat(simd, 0);
    for (axis, [p, q, r]) in [x, y].into_iter().enumerate() {
        let (least, most) = (p.min(q).min(r), p.max(q).max(r));
        let first = ((least + (SUBPIXELS - 1 - scaled.reach)) >> SUBPIXEL_BITS).max(-MIDDLE);
        let last = ((most + scaled.reach) >> SUBPIXEL_BITS).min(scaled.last_pixel[axis]);
        side = side.max(most - least);
        live &= first.simd_le(last);
        setup.first_block[axis].store((first + MIDDLE) >> BLOCK.ilog2());
        setup.last_block[axis].store((last + MIDDLE) >> BLOCK.ilog2());
    }

    setup.short = !(live & side.simd_ge(SHORT)).any_true();

    // Back-face culling: twice the area is positive if the corners run clockwise.
    let (dx, dy) = ([x[1] - x[0], x[2] - x[0]], [y[1] - y[0], y[2] - y[0]]);
    let mut area: Floats<S> = (dx[0] * dy[1] - dx[1] * dy[0]).to_float();
    if !setup.short {
        let (estimate, fits) = estimate_of_products([dx[0], -dx[1]], [dy[1], dy[0]]);
        area = fits.select(area, estimate);
    }
    let (clockwise, anticlockwise) = (area.simd_gt(0.0), area.simd_lt(0.0));

    live &= (clockwise & Mask::splat(simd, scaled.clockwise))
        | (anticlockwise & Mask::splat(simd, scaled.anticlockwise));
    setup.live = live.bits();
    if setup.live == 0 {
        return false;
    }

    for edge in 0..3 {
        let next = (edge + 1) % 3;
        let (a, b) = (y[edge] - y[next], x[next] - x[edge]);
        set_up_edge(
            edge,
            [clockwise.select(a, -a), clockwise.select(b, -b)],
            [x[edge], y[edge]],
            scaled,
            setup,
        );
    }

    let (dx, dy): ([Floats<S>; 2], [Floats<S>; 2]) = (
        [dx[0].to_float(), dx[1].to_float()],
        [dy[0].to_float(), dy[1].to_float()],
    );
    let (rise, per_area) = (
        [q.nearness - p.nearness, r.nearness - p.nearness],
        SUBPIXELS as f32 / area,
    );
    let slope = [
        (rise[0] * dy[1] - rise[1] * dy[0]) * per_area,
        (rise[1] * dx[0] - rise[0] * dx[1]) * per_area,
    ];
    setup.slope[0].store(slope[0]);
    setup.slope[1].store(slope[1]);
    let samples = scaled.job.samples;
    for (sample, rise) in setup
        .rise
        .iter_mut()
        .enumerate()
        .take(samples.positions().len())
    {
        rise.store(plane::rise(slope, samples.offset(sample)));
    }
    setup.origin[0].store(x[0].to_float::<Floats<S>>() * (1.0 / SUBPIXELS as f32));
    setup.origin[1].store(y[0].to_float::<Floats<S>>() * (1.0 / SUBPIXELS as f32));
    let mut nearness = p.nearness;
    let mut nearest = p.nearness.at_least(q.nearness).at_least(r.nearness);
    if scaled.job.faces.back {
        let is_back = if scaled.job.draw.mirrored {
            clockwise
        } else {
            anticlockwise
        };
        let bias = back_face_bias(slope, [p.nearness, q.nearness, r.nearness]);
        let bias = is_back.select(bias, Floats::splat(simd, 0.0));
        nearness -= bias;
        nearest -= bias;
    }
    setup.nearness.store(nearness);
    setup.nearest.store(nearest);
    true
}

/// How far a back face is moved away from the eye (a slope-scaled depth bias, or polygon offset).
///
/// Many models have each face twice, back to back. The bias exceeds the difference that snapping
/// and rounding can make between the two, so the front face always wins.
///
/// ```text
/// bias = (|∂depth/∂x| + |∂depth/∂y|) / 256 + max |depth| * 2⁻²⁰
/// ```
#[inline(always)]
fn back_face_bias<S: Simd>(gradient: [Floats<S>; 2], [a, b, c]: [Floats<S>; 3]) -> Floats<S> {
    let of_snapping = (gradient[0].abs() + gradient[1].abs()) * (1.0 / SUBPIXELS as f32);
    let of_rounding = a.abs().at_least(b.abs()).at_least(c.abs()) * (8.0 * f32::EPSILON);
    of_snapping + of_rounding
}

/// The edge through `start` whose function grows along `[a, b]`, towards the inside.
///
/// In sub-pixels the function is `a * (x - start.x) + b * (y - start.y)`. From pixel to pixel it changes by whole
/// multiples of 256, so dividing by 256 and rounding down keeps its sign and lets it fit in 32 bits.
#[inline(always)]
fn set_up_edge<S: Simd>(
    edge: usize,
    [a, b]: [Ints<S>; 2],
    start: [Ints<S>; 2],
    scaled: &InSubpixels,
    setup: &mut Setup,
) {
    // The fill rule. On a right or bottom edge 0 must count as outside, so 1 is taken off: a true lane is -1.
    let no_rule = Mask::splat(a.simd, scaled.job.projector.broken.has(Break::FillRule));
    let right_or_bottom = a.simd_lt(0) | (a.simd_eq(0) & b.simd_lt(0)) | no_rule;

    // The function at the tile's middle, of which a long edge keeps only the low 32 bits.
    let at_middle = right_or_bottom.to_vector() - (a * start[0] + b * start[1]);
    let c = if setup.short {
        at_middle >> SUBPIXEL_BITS
    } else {
        c_of_long_edge([a, b], start, at_middle)
    };

    let mut greatest = c;
    setup.c[0][edge].store(c);
    if let positions @ [_, _, ..] = scaled.job.samples.positions() {
        greatest = Ints::splat(a.simd, i32::MIN);
        for (c_of_sample, [x, y]) in setup.c.iter_mut().zip(positions) {
            let step = a * (x * SUBPIXELS / 16) + b * (y * SUBPIXELS / 16);
            let c = c + (((at_middle & (SUBPIXELS - 1)) + step) >> SUBPIXEL_BITS);
            c_of_sample[edge].store(c);
            greatest = greatest.max(c);
        }
    }
    setup.a[edge].store(a);
    setup.b[edge].store(b);
    setup.a_and_b[edge].store((a & 0xffff) | b << 16);
    setup.block_c[edge].store(greatest + (a.max(0) + b.max(0)) * (BLOCK as i32 - 1));
}

/// Splits the way from `start` to the tile's middle into whole pixels and a part within half a pixel. The part's
/// share of the function fits in 32 bits. So does the rest once it is divided, unless the edge passes wide of the tile.
#[inline(always)]
fn c_of_long_edge<S: Simd>(
    [a, b]: [Ints<S>; 2],
    start: [Ints<S>; 2],
    at_middle: Ints<S>,
) -> Ints<S> {
    let whole = [
        (SUBPIXELS / 2 - start[0]) >> SUBPIXEL_BITS,
        (SUBPIXELS / 2 - start[1]) >> SUBPIXEL_BITS,
    ];
    let of_whole = a * whole[0] + b * whole[1];
    let of_part = at_middle - (of_whole << SUBPIXEL_BITS);
    let (estimate, fits) = estimate_of_products([a, b], whole);
    // With the estimate's sign, this is ±2³⁰.
    let wide = (estimate.bitcast::<Ints<S>>() & i32::MIN) | WIDE_OF_TILE;
    fits.select(of_whole + (of_part >> SUBPIXEL_BITS), wide)
}

/// Roughly `u[0] * v[0] + u[1] * v[1]`, which may need 47 bits; and the lanes in which 32 are enough.
#[inline(always)]
fn estimate_of_products<S: Simd>(u: [Ints<S>; 2], v: [Ints<S>; 2]) -> (Floats<S>, Mask<S>) {
    let estimate = u[0].to_float::<Floats<S>>() * v[0].to_float::<Floats<S>>()
        + u[1].to_float::<Floats<S>>() * v[1].to_float::<Floats<S>>();
    (estimate, estimate.abs().simd_lt(WIDE_OF_TILE as f32))
}
