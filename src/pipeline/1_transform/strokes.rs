//! Lines and points as triangles.
//!
//! In: lines and points in clip space, each in two neighbouring lanes. Out: a rectangle for each
//! line and a square for each point, of a constant width in pixels.
//!
//! ```text
//! a+ ------- b+      even lane: a-, a+, b+
//! |  even  /  |      odd lane:  a-, b+, b-
//! |  /   odd  |
//! a- ------- b-
//! ```
//!
//! So the first vertex is always the end `a`, the third is `b`, and the second is `a` in an even
//! lane and `b` in an odd one.

use super::{ClipPoints, VertexTransform};
use crate::lanes::{Floats, FloatsExt, Mask, Select, Simd, SimdBase, Vec3s, mask_from_bits};
use crate::math::{ClipPoint, Topology};

#[inline(always)]
fn odd_lanes<S: Simd>(simd: S) -> Mask<S> {
    mask_from_bits(simd, 0xaaaa)
}

/// A rectangle that reached behind the eye would twist, so a line is clipped before it is widened.
#[inline(always)]
pub(super) fn clip_at_near_plane<S: Simd>(
    [a, _, b]: [ClipPoints<S>; 3],
    transform: &VertexTransform,
) -> [ClipPoints<S>; 3] {
    let (a, b) = (clip_end(a, b, transform), clip_end(b, a, transform));
    [a, select(odd_lanes(a.x.simd), b, a), b]
}

/// Moves `end` along the line to the near plane, if the line crosses that plane on its way there.
#[inline(always)]
fn clip_end<S: Simd>(
    end: ClipPoints<S>,
    other: ClipPoints<S>,
    transform: &VertexTransform,
) -> ClipPoints<S> {
    let near = Floats::splat(end.z.simd, transform.near);
    let t = (other.z - near) / (other.z - end.z);
    let on_plane = ClipPoint {
        x: other.x.lerp(end.x, t),
        y: other.y.lerp(end.y, t),
        z: near,
        w: transform.clip_w(near),
    };
    select(end.z.simd_lt(near) & other.z.simd_gt(near), on_plane, end)
}

/// Moves the vertices apart, to the positions in the figure above.
#[inline(always)]
pub(super) fn widen<S: Simd>(
    [a, middle, b]: [ClipPoints<S>; 3],
    transform: &VertexTransform,
) -> [ClipPoints<S>; 3] {
    let simd = a.x.simd;
    let zero = Floats::splat(simd, 0.0);
    let pixels = transform.pixels_per_ndc;
    // A line has no caps. A point is a horizontal line of no length, with square caps.
    let (direction, cap) = if transform.topology == Topology::Lines {
        // b/b.w - a/a.w, multiplied by both w to avoid the divisions.
        let x = (b.x * a.w - a.x * b.w) * pixels.x;
        let y = (b.y * a.w - a.y * b.w) * pixels.y;
        (Vec3s { x, y, z: zero }.normalize(), 0.0)
    } else {
        (
            Vec3s {
                x: Floats::splat(simd, 1.0),
                y: zero,
                z: zero,
            },
            1.0,
        )
    };
    let half_stroke_in_ndc = (transform.half_stroke / pixels).extend(0.0);
    let across = Vec3s {
        x: direction.y,
        y: -direction.x,
        z: zero,
    } * half_stroke_in_ndc;
    let along = direction * half_stroke_in_ndc * cap;
    let odd = odd_lanes(simd);
    [
        offset(a, -across - along),
        offset(middle, Vec3s::select(odd, across + along, across - along)),
        offset(b, Vec3s::select(odd, along - across, across + along)),
    ]
}

/// An offset in NDC is that offset times w in clip space.
#[inline(always)]
fn offset<S: Simd>(point: ClipPoints<S>, ndc: Vec3s<S>) -> ClipPoints<S> {
    ClipPoint {
        x: point.x + ndc.x * point.w,
        y: point.y + ndc.y * point.w,
        ..point
    }
}

#[inline(always)]
fn select<S: Simd>(mask: Mask<S>, a: ClipPoints<S>, b: ClipPoints<S>) -> ClipPoints<S> {
    ClipPoint {
        x: mask.select(a.x, b.x),
        y: mask.select(a.y, b.y),
        z: mask.select(a.z, b.z),
        w: mask.select(a.w, b.w),
    }
}
