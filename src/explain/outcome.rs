//! Results that follow from a trace: the clip tests, a point's pixel and a triangle's outcome. Text and JSON share them.

use crate::math::{ClipPoint, DVec2, Projection};
use crate::pipeline::Break;
use crate::pipeline::trace::{PointTrace, TriangleTrace};

/// Sub-pixel steps in one pixel.
pub(super) const SUBPIXELS: f64 = 256.0;

/// Converts a position from sub-pixels to pixels.
pub(super) fn in_pixels([x, y]: [i64; 2]) -> DVec2 {
    DVec2::new(x as f64, y as f64) / SUBPIXELS
}

/// The rows of [`Projection::clip_from_view`] as a 4x4 matrix.
pub(super) fn projection_rows(projection: &Projection) -> Vec<Vec<f64>> {
    let Projection { scale, centre, .. } = *projection;
    // w = w_per_z * z + w_constant
    let [w_per_z, w_constant] = if projection.perspective {
        [1.0, 0.0]
    } else {
        [0.0, 1.0]
    };
    vec![
        vec![scale.x, 0.0, centre.x * w_per_z, centre.x * w_constant],
        vec![0.0, scale.y, centre.y * w_per_z, centre.y * w_constant],
        vec![0.0, 0.0, 1.0, 0.0],
        vec![0.0, 0.0, w_per_z, w_constant],
    ]
}

pub(super) fn coordinates(ClipPoint { x, y, z, w }: ClipPoint) -> [f64; 4] {
    [x, y, z, w]
}

/// The test of a point against one plane of the frustum. The point is inside if `low <= high`.
pub(super) struct ClipTest {
    pub plane: &'static str,
    pub rule: &'static str,
    pub low: f64,
    pub high: f64,
    /// False for the near plane when near clipping is switched off.
    pub applies: bool,
}

impl ClipTest {
    /// The tests in the order near, far, left, right, bottom, top.
    pub fn all(point: &PointTrace) -> [Self; 6] {
        let ClipPoint { x, y, z, w } = point.clip;
        // The pipeline compares in `f32`.
        let near = f64::from(point.projection.near as f32);
        let far = f64::from(point.projection.far as f32);
        let [left, right, bottom, top] = match point.ndc {
            // Without near clipping the point is divided by a negative w, which reverses the homogeneous inequalities.
            Some(ndc) if w < 0.0 => [
                ("-1 <= x/w", -1.0, ndc.x),
                ("x/w <= 1", ndc.x, 1.0),
                ("-1 <= y/w", -1.0, ndc.y),
                ("y/w <= 1", ndc.y, 1.0),
            ],
            _ => [
                ("-w <= x", -w, x),
                ("x <= w", x, w),
                ("-w <= y", -w, y),
                ("y <= w", y, w),
            ],
        };
        [
            ("near", ("near <= z", near, z)),
            ("far", ("z <= far", z, far)),
            ("left", left),
            ("right", right),
            ("bottom", bottom),
            ("top", top),
        ]
        .map(|(plane, (rule, low, high))| Self {
            plane,
            rule,
            low,
            high,
            applies: plane != "near" || !point.broken.has(Break::NearClipping),
        })
    }

    pub fn passes(&self) -> bool {
        !self.applies || self.low <= self.high
    }
}

/// The names of the planes that a point is outside.
pub(super) fn failed_planes(point: &PointTrace) -> Vec<&'static str> {
    let tests = ClipTest::all(point).into_iter();
    tests
        .filter(|test| !test.passes())
        .map(|test| test.plane)
        .collect()
}

/// The pixel that contains the point, if the point passes every clip test.
pub(super) fn pixel_of(point: &PointTrace) -> Option<[u32; 2]> {
    if !failed_planes(point).is_empty() {
        return None;
    }
    let position = match point.snapped {
        Some(snapped) if point.broken.has(Break::SubPixelPrecision) => in_pixels(snapped.subpixel),
        _ => point.screen?,
    };
    Some([
        (position.x as u32).min(point.viewport.right() - 1),
        (position.y as u32).min(point.viewport.bottom() - 1),
    ])
}

/// The value that the depth buffer holds for the point, if the point is rasterized and the depth test is on.
pub(super) fn stored_depth(point: &PointTrace) -> Option<f32> {
    if point.broken.has(Break::DepthTest) {
        return None;
    }
    Some(point.snapped?.stored_depth)
}

/// What the pipeline does with a triangle, as a phrase that can follow "it is".
pub(super) fn triangle_outcome(trace: &TriangleTrace) -> &'static str {
    if let Some(rejection) = rejection(trace) {
        return rejection;
    }
    match (trace.culled, trace.front_facing) {
        (true, false) => "culled as a back face: swapping two vertices would reverse its winding",
        (true, true) => "culled as a front face",
        (false, true) if trace.was_clipped => "clipped, and rasterized as a front face",
        (false, false) if trace.was_clipped => "clipped, and rasterized as a back face",
        (false, true) => "rasterized as a front face",
        (false, false) => "rasterized as a back face",
    }
}

/// Why a triangle is discarded before its facing matters, if it is.
fn rejection(trace: &TriangleTrace) -> Option<&'static str> {
    let [a, b, c] = trace.corners.map(|vertex| vertex.world);
    let is_outside = |plane| {
        trace
            .corners
            .iter()
            .all(|vertex| failed_planes(vertex).contains(&plane))
    };
    let is_behind = trace.corners.iter().all(|vertex| vertex.clip.z <= 0.0);
    let is_beyond = |direction: DVec2| {
        trace
            .polygon
            .iter()
            .all(|vertex| vertex.ndc().dot(direction) > 1.0)
    };

    // The two triangles of a point primitive use one vertex three times, and are not degenerate.
    if a == b && b == c && trace.vertices[0] != trace.vertices[2] {
        Some("discarded: its three vertices are the same point")
    } else if is_outside("near") && is_behind {
        Some("discarded: all of it is behind the camera")
    } else if is_outside("near") {
        Some("discarded: all of it is nearer than the near plane")
    } else if is_outside("far") {
        Some("discarded: all of it is beyond the far plane")
    } else if [DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y]
        .into_iter()
        .any(is_beyond)
    {
        Some("discarded: all of it is outside the view")
    } else if trace.pieces.iter().all(|piece| piece.double_area() == 0) {
        Some("discarded: it has no area on screen")
    } else {
        None
    }
}
