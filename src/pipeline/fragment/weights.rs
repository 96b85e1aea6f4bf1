//! How much each corner of a triangle counts at each point of the screen.
//!
//! In: 16 triangles in clip space. Out: for each, three weights that are linear on screen. They come from the corners
//! in homogeneous form (Olano and Greer, 1997), so they hold for the whole triangle even where it was clipped.
//! Dividing each by their sum gives perspective-correct barycentrics.

use crate::lanes::{
    Floats, Lanes, MaskExt, Select, Simd, SimdBase, SimdInt, Vec3s, mask_of, set_bits,
};
use crate::math::{DVec3, Vec3};
use crate::pipeline::Break;
use crate::pipeline::geometry::Projector;
use crate::pipeline::raster::{Polygon, SUBPIXELS, to_screen};

/// A value's change per column, its change per row, and the value at the triangle's origin.
pub(super) type Plane = [Lanes<f32>; 3];

#[derive(Default)]
pub(super) struct Weights {
    /// The point of the screen that the planes are measured from.
    pub origin: [Lanes<f32>; 2],
    /// Of all three corners.
    pub sum: Plane,
    /// Of the second corner and of the third.
    pub others: [Plane; 2],
    /// Whether no triangle that shows has any perspective in it.
    pub affine: bool,
    /// 1 for a triangle that was clipped.
    pub clipped: Lanes<f32>,
}

impl Weights {
    /// Returns 1 for each triangle that runs clockwise on the screen, and -1 for the others. Only `lanes` show.
    #[inline(always)]
    pub fn set_up<S: Simd>(
        &mut self,
        clip: [Vec3s<S>; 3],
        projector: &Projector,
        lanes: u16,
    ) -> Floats<S> {
        let simd = clip[0].x.simd;
        let snapped = [
            to_screen(clip[0], projector),
            to_screen(clip[1], projector),
            to_screen(clip[2], projector),
        ];
        let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));

        // The corners are exactly where the rasterizer had them, measured from the first.
        let (mut corners, mut scales) = (
            [Vec3s {
                x: zero,
                y: zero,
                z: one,
            }; 3],
            [one; 3],
        );
        let pixels = 1.0 / SUBPIXELS as f32;
        for i in 0..3 {
            corners[i].x = (snapped[i].x - snapped[0].x).to_float::<Floats<S>>() * pixels;
            corners[i].y = (snapped[i].y - snapped[0].y).to_float::<Floats<S>>() * pixels;
            scales[i] = if projector.broken.has(Break::PerspectiveCorrection) {
                one
            } else {
                snapped[i].per_w
            };
        }
        let mut origin = [
            snapped[0].x.to_float::<Floats<S>>() * pixels,
            snapped[0].y.to_float::<Floats<S>>() * pixels,
        ];

        // A corner's weight is 0 on the line through the other two, and that line is their cross product.
        let [a, b, c] = corners;
        let (second, third) = (c.cross(a) * scales[1], a.cross(b) * scales[2]);
        let (mut weights, mut winding) = (
            [b.cross(c) * scales[0] + second + third, second, third],
            a.dot(b.cross(c)),
        );

        let clipped =
            !(snapped[0].inside & snapped[1].inside & snapped[2].inside) & mask_of(simd, lanes);
        self.clipped.store(clipped.select(one, zero));
        for lane in set_bits(clipped.bits()) {
            let (exact, sign) = clipped_weights(
                [clip[0].lane(lane), clip[1].lane(lane), clip[2].lane(lane)],
                projector,
            );
            let here = mask_of(simd, 1 << lane);
            for (weight, exact) in weights.iter_mut().zip(exact) {
                *weight = Vec3s::select(here, Vec3s::splat(simd, exact), *weight);
            }
            winding = here.select(one * sign, winding);
            origin = [here.select(zero, origin[0]), here.select(zero, origin[1])];
        }

        // Where w is the same at every corner, as on a sprite, nothing but rounding would make the sum vary.
        let even = scales[0].simd_eq(scales[1]) & scales[0].simd_eq(scales[2]) & !clipped;
        let sum = Vec3s {
            x: even.select(zero, weights[0].x),
            y: even.select(zero, weights[0].y),
            z: weights[0].z,
        };
        self.affine = lanes & !even.bits() == 0;

        // Only their ratios matter. This keeps their sum positive on the triangle, and within 1 for a screen's width.
        const SCREEN: f32 = 1024.0;
        let clockwise = winding.simd_lt(0.0).select(-one, one);
        let scale = clockwise / ((sum.x.abs() + sum.y.abs()) * SCREEN + sum.z.abs());
        (sum * scale).store_lanes(&mut self.sum);
        (weights[1] * scale).store_lanes(&mut self.others[0]);
        (weights[2] * scale).store_lanes(&mut self.others[1]);
        self.origin[0].store(origin[0]);
        self.origin[1].store(origin[1]);
        clockwise
    }

    /// The plane of how much more a value is than at the first corner, times the sum.
    #[inline(always)]
    pub fn rise<S: Simd>(&self, [a, b, c]: [Floats<S>; 3]) -> Vec3s<S> {
        Vec3s::from_lanes(a.simd, &self.others[0]) * (b - a)
            + Vec3s::from_lanes(a.simd, &self.others[1]) * (c - a)
    }
}

/// The weights of a clipped triangle, from the viewport's centre, and the sign of its winding.
///
/// Its corners are not on the screen, so they stay homogeneous. They can lie almost in one line through
/// the eye, which is too much for `f32`.
fn clipped_weights(clip: [Vec3; 3], projector: &Projector) -> ([Vec3; 3], f32) {
    let w = |corner: Vec3| if projector.perspective { corner.z } else { 1.0 };
    let pixels = projector.pixels_per_ndc.as_dvec2().extend(1.0);
    let homogeneous = |corner: Vec3| corner.with_z(w(corner)).as_dvec3() * pixels;
    let [a, b, c] = clip.map(homogeneous);
    let mut weights = [(b - a).cross(c - a), c.cross(a), a.cross(b)];
    let winding = a.dot(weights[0]).signum();
    if projector.broken.has(Break::PerspectiveCorrection) {
        let polygon = Polygon::clipped(clip, projector);
        let pieces = polygon
            .fan()
            .map(|piece| piece.map(homogeneous).map(|corner| corner / corner.z));
        let area = |[p, q, r]: &[DVec3; 3]| p.dot(q.cross(*r)).abs();
        if let Some(largest) = pieces.max_by(|a, b| area(a).total_cmp(&area(b))) {
            weights = without_perspective(weights, largest);
        }
    }
    (
        weights.map(|weight| (weight / weights[0].abs().max_element()).as_vec3()),
        winding as f32,
    )
}

/// Weights that are right at three points of the screen, and whose sum is the same all over it.
fn without_perspective(weights: [DVec3; 3], [p, q, r]: [DVec3; 3]) -> [DVec3; 3] {
    let share = |weight: DVec3, point: DVec3| weight.dot(point) / weights[0].dot(point);
    weights.map(|weight| {
        q.cross(r) * share(weight, p)
            + r.cross(p) * share(weight, q)
            + p.cross(q) * share(weight, r)
    })
}
