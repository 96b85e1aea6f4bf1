//! Triangulation of one polygon in 3D: a triangle fan where that is correct, and otherwise a plane sweep.

use super::sweep;
use crate::math::{DVec2, DVec3};
use std::ops::Range;

/// Appends a triangle fan over a range of corners.
pub(super) fn fan(ring: Range<u32>, triangles: &mut Vec<u32>) {
    for last in ring.clone().skip(2) {
        triangles.extend([ring.start, last - 1, last]);
    }
}

/// Appends the corners of triangles that cover a polygon and have its winding. The holes follow the outer ring.
///
/// n corners and h holes always give n + 2h - 2 triangles, so that triangle ids can be computed from the file.
/// Returns false if the polygon intersects itself too often. It is then drawn as a fan.
pub(super) fn triangulate(
    position: impl Fn(u32) -> DVec3,
    outer: Range<u32>,
    holes: &[Range<u32>],
    output: &mut Vec<u32>,
) -> bool {
    if outer.len() < 3 || (outer.len() == 3 && holes.is_empty()) {
        fan(outer, output);
        return true;
    }
    let first = outer.start;
    let corners = first..holes.last().map_or(outer.end, |hole| hole.end);
    let point = |corner: u32| position(corner) - position(first);
    let area_vector = |[a, b, c]: [u32; 3]| (point(b) - point(a)).cross(point(c) - point(a));
    let fan_areas = (first + 2..outer.end).map(|last| point(last - 1).cross(point(last)));
    let normal: DVec3 = fan_areas.clone().sum();
    // A fan is correct if all its triangles face the same way.
    let fan_is_correct = holes.is_empty() && fan_areas.clone().all(|area| area.dot(normal) >= 0.0);
    if fan_is_correct
        || normal == DVec3::ZERO
        || !corners.clone().all(|corner| point(corner).is_finite())
    {
        fan(outer, output);
        return true;
    }

    // Dropping a coordinate adds no rounding error, so collinear points stay collinear.
    let dropped = normal.abs().max_position();
    let project = |point: DVec3| DVec2::new(point[(dropped + 1) % 3], point[(dropped + 2) % 3]);
    let points: Vec<DVec2> = corners.clone().map(&position).map(project).collect();
    let edges = std::iter::once(&outer).chain(holes).flat_map(|ring| {
        let next = ring.clone().skip(1).chain([ring.start]);
        ring.clone().zip(next).map(|(a, b)| [a - first, b - first])
    });
    let Ok(mut triangles) = sweep::triangulate(&points, edges) else {
        fan(outer, output);
        return false;
    };
    for triangle in &mut triangles {
        *triangle = triangle.map(|index| first + index);
        if area_vector(*triangle)[dropped] * normal[dropped] < 0.0 {
            triangle.swap(1, 2);
        }
    }

    // Self-intersections can give too many triangles, and the smallest are dropped.
    // Repeated vertices can give too few, and degenerate ones are added.
    let expected = corners.len() + 2 * holes.len() - 2;
    if triangles.len() > expected {
        let size = |triangle: &[u32; 3]| area_vector(*triangle).length_squared();
        triangles.sort_by(|a, b| size(b).total_cmp(&size(a)));
    }
    triangles.resize(expected, [first; 3]);
    output.extend(triangles.as_flattened());
    true
}
