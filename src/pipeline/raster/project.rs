//! From model space to clip space; and from there, through the divide and the viewport, to the sub-pixel grid.
//!
//! A vertex that several triangles share goes through the same arithmetic in each, so it lands on the same
//! sub-pixel, and the mesh stays watertight.

use crate::lanes::{Floats, FloatsExt, Ints, Mask, Simd, SimdBase, Vec3s, mask_of};
use crate::pipeline::geometry::Projector;
use crate::pipeline::{Break, Settings};
use crate::scene::{Batch, Topology};

pub(in crate::pipeline) const SUBPIXEL_BITS: u32 = 8;
/// Steps of the grid that vertices snap to, in one pixel.
pub(in crate::pipeline) const SUBPIXELS: i32 = 1 << SUBPIXEL_BITS;

/// How far from the viewport's centre, in pixels, the fixed-point numbers reach. The sides of the screen
/// need no clipping, since the rasterizer only visits its tile; only what leaves this guard band does.
pub(super) const GUARD_BAND: i32 = 16_100;
/// A little less, so that rounding cannot make the clipper move a vertex that a neighbour keeps.
const SURELY_INSIDE: i32 = GUARD_BAND - 50;
const _: () =
    assert!(Settings::MAX_SIDE as i32 / 2 < SURELY_INSIDE && GUARD_BAND * SUBPIXELS < 1 << 22);

/// The three corners of 16 triangles in clip space. Their `w` is [`Projector::w`].
#[inline(always)]
pub(in crate::pipeline) fn to_clip_space<S: Simd>(
    simd: S,
    batch: &Batch,
    projector: &Projector,
) -> [Vec3s<S>; 3] {
    let corners @ [a, middle, b] = transform(simd, batch, projector);
    if projector.topology == Topology::Triangles {
        return corners;
    }
    // A rectangle that reached behind the eye would twist, so a line is cut at the near plane before it is widened.
    widen(
        [
            trimmed(a, b, projector.near),
            trimmed(middle, Vec3s::select(odd_lanes(simd), a, b), projector.near),
            trimmed(b, a, projector.near),
        ],
        projector,
    )
}

/// The same with lines at their full length, as their attributes need them.
#[inline(always)]
pub(in crate::pipeline) fn to_clip_space_untrimmed<S: Simd>(
    simd: S,
    batch: &Batch,
    projector: &Projector,
) -> [Vec3s<S>; 3] {
    let corners = transform(simd, batch, projector);
    if projector.topology == Topology::Triangles {
        corners
    } else {
        widen(corners, projector)
    }
}

#[inline(always)]
fn transform<S: Simd>(simd: S, batch: &Batch, projector: &Projector) -> [Vec3s<S>; 3] {
    let matrix = &projector.clip_from_model;
    [
        batch.corner(simd, 0).transformed(matrix),
        batch.corner(simd, 1).transformed(matrix),
        batch.corner(simd, 2).transformed(matrix),
    ]
}

#[inline(always)]
fn trimmed<S: Simd>(end: Vec3s<S>, other: Vec3s<S>, near: f32) -> Vec3s<S> {
    let on_plane = Vec3s {
        z: Floats::splat(end.z.simd, near),
        ..other.lerp(end, (other.z - near) / (other.z - end.z))
    };
    Vec3s::select(end.z.simd_lt(near) & other.z.simd_gt(near), on_plane, end)
}

#[inline(always)]
fn odd_lanes<S: Simd>(simd: S) -> Mask<S> {
    mask_of(simd, 0xaaaa)
}

/// Makes a rectangle of each line and a square of each point, half in an even lane and half in the next.
///
/// ```text
/// a+ ------- b+      even: a-, a+, b+
/// |  even  /  |      odd:  a-, b+, b-
/// |  /   odd  |
/// a- ------- b-
/// ```
/// An offset on screen is that offset times `w` in clip space, which stays true through clipping.
#[inline(always)]
fn widen<S: Simd>([a, middle, b]: [Vec3s<S>; 3], projector: &Projector) -> [Vec3s<S>; 3] {
    let (simd, pixels) = (a.x.simd, projector.pixels_per_ndc);
    let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
    let (a_w, b_w) = (projector.w(a), projector.w(b));
    let (along, cap) = if projector.topology == Topology::Lines {
        (
            Vec3s {
                x: (b.x * a_w - a.x * b_w) * pixels.x,
                y: (b.y * a_w - a.y * b_w) * pixels.y,
                z: zero,
            }
            .normalize(),
            0.0,
        )
    } else {
        (
            Vec3s {
                x: one,
                y: zero,
                z: zero,
            },
            1.0,
        )
    };
    let ndc_per_stroke = (projector.half_stroke / pixels).extend(0.0);
    let across = Vec3s {
        x: along.y,
        y: -along.x,
        z: zero,
    } * ndc_per_stroke;
    let along = along * ndc_per_stroke * cap;
    let odd = odd_lanes(simd);
    [
        a + (-across - along) * a_w,
        middle + Vec3s::select(odd, across + along, across - along) * projector.w(middle),
        b + Vec3s::select(odd, along - across, across + along) * b_w,
    ]
}

/// Sixteen vertices on the screen.
#[derive(Clone, Copy)]
pub(in crate::pipeline) struct OnScreen<S: Simd> {
    /// In sub-pixels from the viewport's centre.
    pub x: Ints<S>,
    pub y: Ints<S>,
    pub per_w: Floats<S>,
    pub nearness: Floats<S>,
    /// Between the near and far planes, and within the guard band. The rest means nothing otherwise.
    pub inside: Mask<S>,
}

#[inline(always)]
pub(in crate::pipeline) fn to_screen<S: Simd>(
    clip: Vec3s<S>,
    projector: &Projector,
) -> OnScreen<S> {
    let per_w = 1.0 / projector.w(clip);
    let subpixels_per_ndc = projector.pixels_per_ndc * SUBPIXELS as f32;
    let (x, y) = (
        clip.x * per_w * subpixels_per_ndc.x,
        clip.y * per_w * subpixels_per_ndc.y,
    );
    let guard = (SURELY_INSIDE * SUBPIXELS) as f32;
    let inside = x.abs().simd_le(guard)
        & y.abs().simd_le(guard)
        & clip.z.simd_ge(projector.near)
        & clip.z.simd_le(projector.far);
    let (mut x, mut y) = (x.nearest_int(), y.nearest_int());
    if projector.broken.has(Break::SubPixelPrecision) {
        (x, y) = (
            (x + SUBPIXELS / 2) & -SUBPIXELS,
            (y + SUBPIXELS / 2) & -SUBPIXELS,
        );
    }
    OnScreen {
        x,
        y,
        per_w,
        nearness: projector.nearness(clip.z, per_w),
        inside,
    }
}
