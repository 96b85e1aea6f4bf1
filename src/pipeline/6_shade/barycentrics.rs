//! Perspective-correct barycentric coordinates.
//!
//! In: 16 triangles in clip space. Out: for each, three unnormalized weights that are linear across
//! the screen.
//!
//! Let Eᵢ(x, y) be the edge function of the edge opposite vertex i. Then
//!
//! ```text
//! weightᵢ = Eᵢ(x, y) / wᵢ                               unnormalized, and linear in x and y
//! λᵢ      = weightᵢ / (weight₀ + weight₁ + weight₂)     the barycentric coordinate
//! ```
//!
//! The division by wᵢ and by the sum is the perspective correction. Without it λᵢ would be a ratio of
//! areas on the screen, not on the triangle, and textures would bend.
//!
//! For a clipped triangle the weights come from its original vertices in homogeneous coordinates
//! (Olano and Greer, 1997), so no attribute ever needs clipping.

use crate::lanes::{
    Floats, Lanes, MaskExt, Select, Simd, SimdBase, SimdInt, Vec3s, mask_from_bits, set_bits,
};
use crate::math::{ClipPoint, DVec3, Vec3};
use crate::pipeline::transform::{ClipPoints, VertexTransform};
use crate::pipeline::viewport::{self, SUBPIXELS};
use crate::pipeline::{Break, clip};

/// A linear function on the screen, for 16 triangles: `[a, b, c]` means `a * x + b * y + c`, with x
/// and y in pixels from [`Barycentrics::origin`].
pub(super) type Plane = [Lanes<f32>; 3];

#[derive(Default)]
pub(super) struct Barycentrics {
    /// In pixels from the viewport's centre.
    pub origin: [Lanes<f32>; 2],
    /// weight₀ + weight₁ + weight₂.
    pub sum: Plane,
    /// weight₁ and weight₂.
    pub weights: [Plane; 2],
    /// Whether the sum is constant over every visible triangle, so that none has perspective.
    pub is_affine: bool,
    /// 1 for a triangle that was clipped, and 0 for the others.
    pub was_clipped: Lanes<f32>,
}

impl Barycentrics {
    /// Computes the planes of the triangles in `lanes`. Returns 1 for each triangle whose winding on
    /// the screen is clockwise, and -1 for the others.
    #[inline(always)]
    pub fn set_up<S: Simd>(
        &mut self,
        clip: [ClipPoints<S>; 3],
        transform: &VertexTransform,
        lanes: u16,
    ) -> Floats<S> {
        let simd = clip[0].x.simd;
        let zero = Floats::splat(simd, 0.0);
        let one = Floats::splat(simd, 1.0);

        // The vertices exactly as the rasterizer had them, as (x, y, 1) in pixels from the first.
        let screen = viewport::to_screen_space(clip, transform);
        let pixels = 1.0 / SUBPIXELS as f32;
        let mut vertices = [Vec3s {
            x: zero,
            y: zero,
            z: one,
        }; 3];
        let mut inv_w = [one; 3];
        for i in 0..3 {
            vertices[i].x = (screen[i].x - screen[0].x).to_float::<Floats<S>>() * pixels;
            vertices[i].y = (screen[i].y - screen[0].y).to_float::<Floats<S>>() * pixels;
            if !transform.broken.has(Break::PerspectiveCorrection) {
                inv_w[i] = screen[i].inv_w;
            }
        }
        let mut origin_x = screen[0].x.to_float::<Floats<S>>() * pixels;
        let mut origin_y = screen[0].y.to_float::<Floats<S>>() * pixels;

        // The edge function of the line through two homogeneous points is their cross product.
        let [a, b, c] = vertices;
        let weight_1 = c.cross(a) * inv_w[1];
        let weight_2 = a.cross(b) * inv_w[2];
        let sum = b.cross(c) * inv_w[0] + weight_1 + weight_2;
        let mut planes = [sum, weight_1, weight_2];
        let mut winding = a.dot(b.cross(c));

        let clipped = !viewport::all_inside(screen) & mask_from_bits(simd, lanes);
        self.was_clipped.store(clipped.select(one, zero));
        for lane in set_bits(clipped.bits()) {
            let triangle = [clip[0].lane(lane), clip[1].lane(lane), clip[2].lane(lane)];
            let (exact_planes, exact_winding) = planes_of_clipped(triangle, transform);
            let here = mask_from_bits(simd, 1 << lane);
            for (plane, exact) in planes.iter_mut().zip(exact_planes) {
                *plane = Vec3s::select(here, Vec3s::splat(simd, exact), *plane);
            }
            winding = here.select(one * exact_winding, winding);
            origin_x = here.select(zero, origin_x);
            origin_y = here.select(zero, origin_y);
        }

        // If all three w are equal, as on a billboard, only rounding would make the sum vary.
        let [sum, weight_1, weight_2] = planes;
        let affine = inv_w[0].simd_eq(inv_w[1]) & inv_w[0].simd_eq(inv_w[2]) & !clipped;
        let sum = Vec3s {
            x: affine.select(zero, sum.x),
            y: affine.select(zero, sum.y),
            z: sum.z,
        };
        self.is_affine = lanes & !affine.bits() == 0;

        // Only the ratios of the weights matter. This scale makes their sum positive on the
        // triangle, and keeps it under 1 within a screen's width.
        const SCREEN_WIDTH: f32 = 1024.0;
        let clockwise = winding.simd_lt(0.0).select(-one, one);
        let scale = clockwise / ((sum.x.abs() + sum.y.abs()) * SCREEN_WIDTH + sum.z.abs());
        (sum * scale).store_lanes(&mut self.sum);
        (weight_1 * scale).store_lanes(&mut self.weights[0]);
        (weight_2 * scale).store_lanes(&mut self.weights[1]);
        self.origin[0].store(origin_x);
        self.origin[1].store(origin_y);
        clockwise
    }

    /// The gradients of an attribute with the values a₀, a₁ and a₂ at the vertices:
    ///
    /// ```text
    /// plane     = weight₁ * (a₁ - a₀) + weight₂ * (a₂ - a₀)
    /// attribute = a₀ + plane(x, y) / sum(x, y)
    /// ```
    #[inline(always)]
    pub fn attribute_plane<S: Simd>(&self, [a0, a1, a2]: [Floats<S>; 3]) -> Vec3s<S> {
        let weight_1 = Vec3s::from_lanes(a0.simd, &self.weights[0]);
        let weight_2 = Vec3s::from_lanes(a0.simd, &self.weights[1]);
        weight_1 * (a1 - a0) + weight_2 * (a2 - a0)
    }
}

/// The sum, weight₁ and weight₂ of a clipped triangle, with the viewport's centre as their origin,
/// and the sign of its winding.
///
/// Its vertices may be behind the eye, so they are not divided by w. The cross product of two
/// homogeneous vertices (x, y, w) already is the weight of the third, up to a common scale. They can
/// lie almost on one line through the eye, which needs `f64`.
fn planes_of_clipped(triangle: [ClipPoint; 3], transform: &VertexTransform) -> ([Vec3; 3], f32) {
    let pixels = transform.pixels_per_ndc.as_dvec2().extend(1.0);
    let homogeneous = |vertex: ClipPoint| DVec3::new(vertex.x, vertex.y, vertex.w) * pixels;
    let [a, b, c] = triangle.map(homogeneous);
    let mut planes = [(b - a).cross(c - a), c.cross(a), a.cross(b)];
    let winding = a.dot(planes[0]).signum();
    if transform.broken.has(Break::PerspectiveCorrection) {
        let polygon = clip::clip_triangle(triangle, transform);
        let pieces = polygon
            .fan()
            .map(|piece| piece.map(homogeneous).map(|p| p / p.z));
        let area = |[p, q, r]: &[DVec3; 3]| p.dot(q.cross(*r)).abs();
        if let Some(largest) = pieces.max_by(|a, b| area(a).total_cmp(&area(b))) {
            planes = without_perspective(planes, largest);
        }
    }
    let scale = planes[0].abs().max_element();
    (
        planes.map(|plane| (plane / scale).as_vec3()),
        winding as f32,
    )
}

/// Planes with a constant sum that give the right coordinates at three points of the screen.
fn without_perspective(planes: [DVec3; 3], [p, q, r]: [DVec3; 3]) -> [DVec3; 3] {
    planes.map(|plane| {
        let at = |point: DVec3| plane.dot(point) / planes[0].dot(point);
        q.cross(r) * at(p) + r.cross(p) * at(q) + p.cross(q) * at(r)
    })
}
