//! The traces as JSON. Users' scripts rely on these keys, so they are written out here and not derived from field names.

use super::address::triangle_name;
use super::document::rows_of;
use super::outcome::{
    ClipTest, coordinates, pixel_of, projection_rows, stored_depth, triangle_outcome,
};
use crate::pipeline::trace::{
    Fate, FragmentTrace, PixelTrace, PointTrace, SnappedTriangle, TriangleRef, TriangleTrace,
};
use crate::scene::Scene;
use serde_json::{Value, json};

pub fn point(point: &PointTrace) -> Value {
    let viewport = point.viewport;
    let inside = ClipTest::all(point).map(|test| (test.plane, test.applies.then(|| test.passes())));
    json!({
        "model": point.model,
        "world_from_model": rows_of(&point.world_from_model),
        "world": point.world,
        "view_from_world": rows_of(&point.view_from_world),
        "view": point.view,
        "clip_from_view": projection_rows(&point.projection),
        "clip": coordinates(point.clip),
        "near": point.projection.near,
        "far": point.projection.far,
        "inside": Value::from_iter(inside),
        "ndc": point.ndc,
        "viewport": [viewport.x, viewport.y, viewport.width, viewport.height],
        "screen": point.screen,
        "subpixel": point.snapped.map(|snapped| snapped.subpixel),
        "stored_depth": stored_depth(point),
        "pixel": pixel_of(point),
    })
}

pub fn triangle(scene: &Scene, trace: &TriangleTrace) -> Value {
    let fields = json!({
        "vertices": trace.vertices,
        "corners": trace.corners.iter().map(point).collect::<Value>(),
        "clipped": trace.was_clipped,
        "polygon": trace.polygon.iter().copied().map(coordinates).collect::<Vec<_>>(),
        "pieces": trace.pieces.iter().map(snapped).collect::<Value>(),
        "front_facing": trace.front_facing,
        "culled": trace.culled,
        "outcome": triangle_outcome(trace),
    });
    with_identity(scene, trace.triangle, fields)
}

pub fn pixel(scene: &Scene, trace: &PixelTrace) -> Value {
    let samples = trace.samples.iter().map(|sample| {
        let blends = sample
            .blends
            .iter()
            .map(|step| json!({"triangle": step.fragment, "result": step.result}));
        json!({
            "subpixel": sample.subpixel,
            "winner": sample.winner,
            "reflection": sample.reflection,
            "start": sample.start,
            "blends": blends.collect::<Value>(),
            "colour": sample.colour,
        })
    });
    json!({
        "pixel": trace.pixel,
        "view_index": trace.view,
        "triangles": trace.fragments.iter().map(|each| fragment(scene, trace, each)).collect::<Value>(),
        "samples": samples.collect::<Value>(),
        "resolved": trace.resolved,
        "encoded": trace.encoded,
        "rgba": trace.rgba,
    })
}

fn fragment(scene: &Scene, trace: &PixelTrace, fragment: &FragmentTrace) -> Value {
    let samples = trace.samples.iter().enumerate().map(|(index, sample)| {
        let (fate, lost_to) = match fragment.fates[index] {
            Fate::Missed | Fate::OnEdge => ("missed", None),
            Fate::Culled => ("culled", None),
            Fate::Clipped => ("clipped", None),
            Fate::FailedAlphaTest => ("failed-alpha-test", None),
            Fate::LostDepthTest { to } => ("lost-depth-test", Some(to)),
            Fate::Overwritten { by } => ("overwritten", Some(by)),
            Fate::Won => ("won", None),
            Fate::Blended => ("blended", None),
        };
        json!({
            "fate": fate,
            "lost_to": lost_to,
            "edge_values": fragment.snapped.edges().map(|edge| edge.at(sample.subpixel)),
            "stored_depth": fragment.stored_depths[index],
        })
    });
    let lights = fragment.lights.iter().map(|light| {
        json!({
            "node": light.node.map(|node| node.index()),
            "to_light": light.to_light,
            "arriving": light.arriving,
            "reflected": light.reflected,
        })
    });
    let fields = json!({
        "samples": samples.collect::<Value>(),
        "piece": snapped(&fragment.snapped),
        "clipped": fragment.was_clipped,
        "front_facing": fragment.front_facing,
        "screen_barycentrics": fragment.screen_barycentrics,
        "barycentrics": fragment.barycentrics,
        "depth": fragment.depth,
        "view_z": fragment.view_z,
        "uv": fragment.uv,
        "mip_level": fragment.mip_level,
        "base": fragment.base,
        "normal": fragment.normal,
        "ambient": fragment.ambient,
        "emitted": fragment.emitted,
        "lights": lights.collect::<Value>(),
        "fog": fragment.fog,
        "colour": fragment.colour,
    });
    with_identity(scene, fragment.triangle, fields)
}

fn snapped(triangle: &SnappedTriangle) -> Value {
    let edges = triangle.edges().map(|edge| {
        json!({
            "a": edge.a,
            "b": edge.b,
            "start": edge.start,
            "top_left": edge.is_top_left(),
            "inclusive": edge.inclusive,
        })
    });
    json!({"corners": triangle.corners.map(|vertex| vertex.subpixel), "edges": edges})
}

/// Adds the keys that say which triangle `object` describes.
fn with_identity(scene: &Scene, triangle: TriangleRef, mut object: Value) -> Value {
    object["label"] = triangle_name(scene, triangle).into();
    object["name"] = scene.inherited_name(triangle.node).into();
    object["node"] = triangle.node.index().into();
    object["part"] = triangle.part.into();
    object["triangle"] = triangle.triangle.into();
    object
}
