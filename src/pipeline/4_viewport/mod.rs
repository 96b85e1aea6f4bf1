//! Stage 4, perspective divide and viewport transform.
//!
//! In: vertices in clip space. Out: vertices in screen space, snapped to a fixed-point grid of 1/256
//! pixel, each with 1/w and its value for the depth buffer.
//!
//! ```text
//! ndc      = (x / w, y / w)                             perspective divide
//! screen   = (ndc.x * width / 2, -ndc.y * height / 2)   viewport transform
//! subpixel = round(screen * 256)                        snapping
//! ```
//!
//! Inside the pipeline, screen space has its origin at the centre of the viewport, and y points
//! down. That halves the largest coordinate, and makes a view's pixels independent of where its
//! viewport lies. [`Rect::screen_from_ndc`](crate::math::Rect::screen_from_ndc) adds the offset that
//! gives a position in the picture.

use super::transform::{ClipPoints, VertexTransform};
use super::{Break, Settings};
use crate::lanes::{Floats, FloatsExt, Ints, Mask, Simd, SimdBase};

pub(super) const SUBPIXEL_BITS: u32 = 8;
/// The number of steps of the fixed-point grid in one pixel.
pub(super) const SUBPIXELS: i32 = 1 << SUBPIXEL_BITS;

/// How far from the viewport's centre the rasterizer's fixed-point numbers reach, in pixels.
pub(super) const GUARD_BAND: i32 = 16_100;
/// A little less, so that the clipper never moves a vertex that a neighbouring triangle keeps.
const INNER_GUARD_BAND: i32 = GUARD_BAND - 50;
const _: () = assert!(Settings::MAX_SIDE as i32 / 2 < INNER_GUARD_BAND);
const _: () = assert!(
    GUARD_BAND * SUBPIXELS < 1 << 22,
    "the range of `nearest_int`"
);

/// Sixteen vertices in screen space.
#[derive(Clone, Copy)]
pub(super) struct ScreenPoints<S: Simd> {
    /// In subpixels from the viewport's centre.
    pub x: Ints<S>,
    pub y: Ints<S>,
    pub inv_w: Floats<S>,
    /// The value for the depth buffer. Greater is nearer.
    pub depth: Floats<S>,
    /// Whether the vertex is inside the clip volume: between the near and far planes, and within
    /// the guard band. If it is not, the other fields have no meaning.
    pub inside: Mask<S>,
}

/// The three vertices of 16 triangles, in screen space.
#[inline(always)]
pub(super) fn to_screen_space<S: Simd>(
    [a, b, c]: [ClipPoints<S>; 3],
    transform: &VertexTransform,
) -> [ScreenPoints<S>; 3] {
    [
        to_screen(a, transform),
        to_screen(b, transform),
        to_screen(c, transform),
    ]
}

/// The equations at the top of this file, for 16 vertices.
#[inline(always)]
pub(super) fn to_screen<S: Simd>(
    clip: ClipPoints<S>,
    transform: &VertexTransform,
) -> ScreenPoints<S> {
    let inv_w = 1.0 / clip.w;
    let (ndc_x, ndc_y) = (clip.x * inv_w, clip.y * inv_w);

    // `pixels_per_ndc` is (width / 2, -height / 2), so this also makes y point down.
    let subpixels_per_ndc = transform.pixels_per_ndc * SUBPIXELS as f32;
    let (x, y) = (ndc_x * subpixels_per_ndc.x, ndc_y * subpixels_per_ndc.y);

    let guard = (INNER_GUARD_BAND * SUBPIXELS) as f32;
    let mut inside = x.abs().simd_le(guard)
        & y.abs().simd_le(guard)
        & clip.z.simd_ge(transform.near)
        & clip.z.simd_le(transform.far);
    if let Some(plane) = transform.clip_plane {
        inside &= !clip.are_behind(plane);
    }

    let (mut x, mut y) = (x.nearest_int(), y.nearest_int());
    if transform.broken.has(Break::SubPixelPrecision) {
        x = (x + SUBPIXELS / 2) & -SUBPIXELS;
        y = (y + SUBPIXELS / 2) & -SUBPIXELS;
    }
    ScreenPoints {
        x,
        y,
        inv_w,
        depth: depth(clip.z, inv_w, transform),
        inside,
    }
}

/// The value for the depth buffer, with the depth bias of lines.
#[inline(always)]
pub(super) fn depth<S: Simd>(
    z: Floats<S>,
    inv_w: Floats<S>,
    transform: &VertexTransform,
) -> Floats<S> {
    let bias = transform.depth_bias;
    transform
        .projection
        .stored_depth(z - bias, inv_w * (1.0 + bias))
}

/// The triangles that need no clipping.
#[inline(always)]
pub(super) fn all_inside<S: Simd>([a, b, c]: [ScreenPoints<S>; 3]) -> Mask<S> {
    a.inside & b.inside & c.inside
}
