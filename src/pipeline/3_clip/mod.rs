//! Stage 3, clip: Sutherland-Hodgman polygon clipping (1974), in homogeneous coordinates.
//!
//! In: triangles in clip space that cross the near plane, the far plane or the guard band.
//! Out: the part of each that is inside, as a triangle fan in clip space.
//!
//! Clipping must come before the perspective divide: a point behind the eye has a negative w, and
//! dividing by it would put the point on the opposite side of the screen.
//!
//! A textbook clips at the four sides of the screen, `|x| <= w` and `|y| <= w`. That is not needed
//! here, because the rasterizer visits only the pixels of its tile. Triangles are clipped only where
//! they would overflow its fixed-point numbers, far outside the screen: the guard band.
//!
//! Few triangles come here, so the code is scalar and uses `f64`. Only positions are clipped.
//! Attributes are interpolated from the original triangle; see `6_shade/barycentrics.rs`.

use super::transform::{ClipPoints, VertexTransform};
use super::viewport::GUARD_BAND;
use crate::derived::TriangleBatch;
use crate::lanes::{
    LANES, Lanes, Mask, MaskExt, Simd, SimdBase, SimdMask, kernel, mask_from_bits, set_bits,
};
use crate::math::{ClipPoint, DVec2, Vec2};

/// One triangle of a clipped polygon.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub vertices: [ClipPoint; 3],
    /// The lane of the original triangle in its batch.
    pub lane: usize,
}

/// Which of the `candidates` need the clipper, as a bit mask.
///
/// A triangle with all three vertices outside one plane is trivially rejected. The planes are the
/// near plane, the far plane and the sides of a rectangle, in pixels from the viewport's centre.
#[inline(always)]
pub(super) fn select<S: Simd>(
    triangle: [ClipPoints<S>; 3],
    candidates: Mask<S>,
    transform: &VertexTransform,
    [min, max]: [Vec2; 2],
) -> u16 {
    // A lane without a triangle holds NaN, which is not equal to itself.
    let candidates = candidates & triangle[0].z.simd_eq(triangle[0].z);
    if !candidates.any_true() {
        return 0;
    }
    let mut outside = [Mask::splat(triangle[0].x.simd, true); 6];
    for ClipPoint { x, y, z, w } in triangle {
        let x = x * transform.pixels_per_ndc.x;
        let y = y * transform.pixels_per_ndc.y;
        outside[0] &= z.simd_lt(transform.near);
        outside[1] &= z.simd_gt(transform.far);
        outside[2] &= x.simd_lt(w * min.x);
        outside[3] &= x.simd_gt(w * max.x);
        outside[4] &= y.simd_lt(w * min.y);
        outside[5] &= y.simd_gt(w * max.y);
    }
    let mut rejected = outside[0] | outside[1] | outside[2] | outside[3] | outside[4] | outside[5];
    if let Some(plane) = transform.clip_plane {
        let [a, b, c] = triangle;
        rejected |= a.are_behind(plane) & b.are_behind(plane) & c.are_behind(plane);
    }
    (candidates & !rejected).bits()
}

/// Clips the triangles in some `lanes` of a batch, and replaces `pieces` with the result.
pub(super) fn clip_batch<S: Simd>(
    simd: S,
    batch: &TriangleBatch,
    lanes: u16,
    transform: &VertexTransform,
    pieces: &mut Vec<Piece>,
) {
    kernel!(simd, {
        // Transforming again here is cheaper than storing the vertices of every batch.
        let [a, b, c] = transform.to_clip_space(simd, batch);
        pieces.clear();
        for lane in set_bits(lanes) {
            let polygon = clip_triangle([a.lane(lane), b.lane(lane), c.lane(lane)], transform);
            pieces.extend(polygon.fan().map(|vertices| Piece { vertices, lane }));
        }
    });
}

/// The first 16 pieces in SIMD lanes, and the lanes that hold one.
#[inline(always)]
pub(super) fn load_pieces<S: Simd>(simd: S, pieces: &[Piece]) -> ([ClipPoints<S>; 3], Mask<S>) {
    let mut vertices = [ClipPoint::<Lanes<f32>>::default(); 3];
    let mut present = 0;
    for (lane, piece) in pieces.iter().take(LANES).enumerate() {
        for (lanes, vertex) in vertices.iter_mut().zip(piece.vertices) {
            lanes.x.0[lane] = vertex.x as f32;
            lanes.y.0[lane] = vertex.y as f32;
            lanes.z.0[lane] = vertex.z as f32;
            lanes.w.0[lane] = vertex.w as f32;
        }
        present |= 1 << lane;
    }
    let [a, b, c] = &vertices;
    (
        [load(simd, a), load(simd, b), load(simd, c)],
        mask_from_bits(simd, present),
    )
}

#[inline(always)]
fn load<S: Simd>(simd: S, ClipPoint { x, y, z, w }: &ClipPoint<Lanes<f32>>) -> ClipPoints<S> {
    ClipPoint {
        x: x.load(simd),
        y: y.load(simd),
        z: z.load(simd),
        w: w.load(simd),
    }
}

/// Clips one triangle against the planes of the clip volume. One that is not finite gives an empty polygon.
pub(super) fn clip_triangle(triangle: [ClipPoint; 3], transform: &VertexTransform) -> Polygon {
    let mut polygon = Polygon::default();
    if triangle
        .iter()
        .all(|vertex| (vertex.x + vertex.y + vertex.z).is_finite())
    {
        for vertex in triangle {
            polygon.push(vertex);
        }
    }
    // The guard band, in NDC.
    let guard = f64::from(GUARD_BAND) / transform.pixels_per_ndc.abs().as_dvec2();
    let planes = [
        Plane::Z {
            sign: -1.0,
            z: transform.near.into(),
        },
        Plane::Z {
            sign: 1.0,
            z: transform.far.into(),
        },
        Plane::X {
            sign: -1.0,
            ndc: guard.x,
        },
        Plane::X {
            sign: 1.0,
            ndc: guard.x,
        },
        Plane::Y {
            sign: -1.0,
            ndc: guard.y,
        },
        Plane::Y {
            sign: 1.0,
            ndc: guard.y,
        },
    ];
    let mirror = transform
        .clip_plane
        .map(|plane| Plane::Mirror(plane.map(f64::from)));
    for plane in mirror.into_iter().chain(planes) {
        if polygon
            .vertices()
            .iter()
            .any(|&vertex| plane.distance(vertex) < 0.0)
        {
            polygon = polygon.clipped_by(plane, transform);
        }
    }
    // With huge coordinates even `f64` can leave an intersection outside an earlier plane.
    for vertex in &mut polygon.vertices[..polygon.len] {
        let limit = guard * vertex.w;
        [vertex.x, vertex.y] = DVec2::new(vertex.x, vertex.y)
            .max(-limit)
            .min(limit)
            .to_array();
    }
    polygon
}

/// A plane of the clip volume. `sign` is -1 for a lower limit, and 1 for an upper one.
#[derive(Clone, Copy)]
enum Plane {
    /// Inside is `sign * x <= ndc * w`.
    X { sign: f64, ndc: f64 },
    /// Inside is `sign * y <= ndc * w`.
    Y { sign: f64, ndc: f64 },
    /// The near or the far plane. Inside is `sign * point.z <= sign * z`.
    Z { sign: f64, z: f64 },
    /// For the view in a mirror. Inside is `a * x + b * y + c * z + d >= 0`.
    Mirror([f64; 4]),
}

impl Plane {
    /// The signed distance, up to a scale. It is negative outside.
    fn distance(self, point: ClipPoint) -> f64 {
        match self {
            Self::X { sign, ndc } => ndc * point.w - sign * point.x,
            Self::Y { sign, ndc } => ndc * point.w - sign * point.y,
            Self::Z { sign, z } => sign * z - sign * point.z,
            Self::Mirror([a, b, c, d]) => a * point.x + b * point.y + c * point.z + d,
        }
    }

    /// Where an edge crosses the plane. With a and b for the absolute distances of its two ends:
    ///
    /// ```text
    /// point = (inside * b + outside * a) / (a + b)
    /// ```
    ///
    /// The ends always come in this order, so the two triangles that share an edge get exactly the
    /// same point. Unlike `inside + t * (outside - inside)`, this form stays accurate when one end
    /// is huge.
    fn intersection(
        self,
        inside: ClipPoint,
        outside: ClipPoint,
        transform: &VertexTransform,
    ) -> ClipPoint {
        let a = self.distance(inside);
        let b = -self.distance(outside);
        let mix = |inside: f64, outside: f64| (inside * b + outside * a) / (a + b);
        // Rounding must not move z or w beyond the ends of the edge.
        let mix_within = |p: f64, q: f64| mix(p, q).clamp(p.min(q), p.max(q));
        let point = ClipPoint {
            x: mix(inside.x, outside.x),
            y: mix(inside.y, outside.y),
            z: mix_within(inside.z, outside.z),
            w: mix_within(inside.w, outside.w),
        };
        // Put the point exactly on the plane.
        match self {
            Self::X { sign, ndc } => ClipPoint {
                x: sign * (ndc * point.w),
                ..point
            },
            Self::Y { sign, ndc } => ClipPoint {
                y: sign * (ndc * point.w),
                ..point
            },
            Self::Z { z, .. } => ClipPoint {
                z,
                w: transform.projection.clip_w(z, 1.0),
                ..point
            },
            Self::Mirror(_) => point,
        }
    }
}

/// Each of the seven planes adds at most one vertex to a convex polygon. Rounding may add a few more.
const MAX_VERTICES: usize = 12;

/// A convex polygon in clip space.
#[derive(Clone, Copy, Default)]
pub(super) struct Polygon {
    vertices: [ClipPoint; MAX_VERTICES],
    len: usize,
}

impl Polygon {
    pub fn vertices(&self) -> &[ClipPoint] {
        &self.vertices[..self.len]
    }

    fn push(&mut self, vertex: ClipPoint) {
        if let Some(slot) = self.vertices.get_mut(self.len) {
            *slot = vertex;
            self.len += 1;
        }
    }

    /// One step of Sutherland-Hodgman: keeps the inside vertices, and adds one at each crossing.
    fn clipped_by(&self, plane: Plane, transform: &VertexTransform) -> Self {
        let mut kept = Self::default();
        for (index, &from) in self.vertices().iter().enumerate() {
            let to = self.vertices[(index + 1) % self.len];
            match (plane.distance(from) >= 0.0, plane.distance(to) >= 0.0) {
                (true, true) => kept.push(to),
                (true, false) => kept.push(plane.intersection(from, to, transform)),
                (false, true) => {
                    kept.push(plane.intersection(to, from, transform));
                    kept.push(to);
                }
                (false, false) => {}
            }
        }
        kept
    }

    /// The polygon as a triangle fan, rounded to `f32`. The fan starts at the farthest vertex,
    /// which is usually closest to the screen, where a depth plane needs its precision.
    pub fn fan(&self) -> impl Iterator<Item = [ClipPoint; 3]> {
        let by_z = |&a: &usize, &b: &usize| self.vertices[a].z.total_cmp(&self.vertices[b].z);
        let farthest = (0..self.len).max_by(by_z).unwrap_or(0);
        let vertex = move |step: usize| {
            let ClipPoint { x, y, z, w } = self.vertices[(farthest + step) % self.len];
            let [x, y, z, w] = [x, y, z, w].map(|value| f64::from(value as f32));
            ClipPoint { x, y, z, w }
        };
        (2..self.len).map(move |last| [0, last - 1, last].map(vertex))
    }
}
