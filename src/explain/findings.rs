//! What follows from a trace, for the text and the JSON alike.

use crate::math::{ClipPoint, DVec2, Projection};
use crate::pipeline::trace::{PointTrace, TriangleTrace};

/// Steps of the sub-pixel grid in a pixel.
pub(super) const SUBPIXELS: f64 = 256.0;

/// [`Projection::clip_from_view`] as a 4x4 matrix, by rows.
pub(super) fn projection_rows(
    &Projection {
        perspective,
        scale,
        centre,
        ..
    }: &Projection,
) -> Vec<Vec<f64>> {
    let [from_z, from_one] = if perspective { [1.0, 0.0] } else { [0.0, 1.0] };
    vec![
        vec![scale.x, 0.0, centre.x * from_z, centre.x * from_one],
        vec![0.0, scale.y, centre.y * from_z, centre.y * from_one],
        vec![0.0, 0.0, 1.0, 0.0],
        vec![0.0, 0.0, from_z, from_one],
    ]
}

pub(super) fn coordinates(ClipPoint { x, y, z, w }: ClipPoint) -> [f64; 4] {
    [x, y, z, w]
}

/// One of the frustum's planes. The point is inside it if `low <= high`.
pub(super) struct ClipTest {
    pub plane: &'static str,
    pub rule: &'static str,
    pub low: f64,
    pub high: f64,
}

impl ClipTest {
    pub fn all(point: &PointTrace) -> [Self; 6] {
        let (ClipPoint { x, y, z, w }, Projection { near, far, .. }) =
            (point.clip, point.projection);
        // The pipeline compares in `f32`.
        let [near, far] = [near, far].map(|depth| f64::from(depth as f32));
        [
            ("near", "near <= z", near, z),
            ("far", "z <= far", z, far),
            ("left", "-w <= x", -w, x),
            ("right", "x <= w", x, w),
            ("bottom", "-w <= y", -w, y),
            ("top", "y <= w", y, w),
        ]
        .map(|(plane, rule, low, high)| Self {
            plane,
            rule,
            low,
            high,
        })
    }

    pub fn passes(&self) -> bool {
        self.low <= self.high
    }
}

/// The pixel that the point lands in, if it is inside the frustum.
pub(super) fn landing(point: &PointTrace) -> Option<[u32; 2]> {
    let last = DVec2::new(
        point.viewport.right().into(),
        point.viewport.bottom().into(),
    ) - 1.0;
    let screen = point
        .screen
        .filter(|_| ClipTest::all(point).iter().all(ClipTest::passes))?
        .min(last);
    Some([screen.x as u32, screen.y as u32])
}

/// What becomes of a triangle, in words that can follow "it is".
pub(super) fn fate(trace: &TriangleTrace) -> &'static str {
    let tests = trace.corners.each_ref().map(ClipTest::all);
    let all_fail = |plane: usize| tests.iter().all(|tests| !tests[plane].passes());
    let [a, b, c] = trace.corners.map(|corner| corner.world);
    match (trace.culled, trace.front_facing) {
        _ if a == b && b == c && trace.vertices[0] != trace.vertices[2] => {
            "dropped: its corners are all one point"
        }
        _ if trace.corners.iter().all(|corner| corner.clip.z <= 0.0) => {
            "dropped: all of it is behind the camera"
        }
        _ if all_fail(0) => "dropped: all of it is nearer than the near plane",
        _ if all_fail(1) => "dropped: all of it is beyond the far plane",
        _ if (2..6).any(all_fail) || trace.pieces.is_empty() => {
            "dropped: all of it is outside the view"
        }
        _ if trace.pieces.iter().all(|piece| piece.double_area() == 0) => {
            "dropped: it has no area on screen"
        }
        (true, false) => "culled as a back face: swapping two corners would reverse its winding",
        (true, true) => "culled as a front face",
        (false, true) if trace.was_clipped => "clipped, and rasterized as a front face",
        (false, false) if trace.was_clipped => "clipped, and rasterized as a back face",
        (false, true) => "rasterized as a front face",
        (false, false) => "rasterized as a back face",
    }
}
