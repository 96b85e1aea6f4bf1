//! Formats the summary as text.

use super::summary::{
    AnimationInfo, CameraInfo, JointInfo, LightInfo, MaterialInfo, NodeInfo, Primitives, Summary,
};
use crate::cli::terminal::{counted, short, short_point};

/// A list is truncated after this many lines, unless all are asked for.
const MAX_LISTED: usize = 40;
/// Deeper nodes are not indented further, so that a long chain does not give quadratic output.
const MAX_INDENT: usize = 32;

pub fn lines(summary: &Summary, all: bool) -> Vec<String> {
    let counts = &summary.counts;
    let drawn = primitives(counts.drawn);
    let stored = [
        (counts.meshes, "mesh"),
        (counts.vertices, "vertex"),
        (counts.textures, "texture"),
    ];
    let mut lines = vec![
        summary.input.clone(),
        format!(
            "  axes    {}-handed, {} up, in metres",
            summary.handedness, summary.up_axis
        ),
        format!(
            "  draws   {}",
            if drawn.is_empty() {
                "nothing".into()
            } else {
                drawn.join(", ")
            }
        ),
        format!(
            "  stores  {}",
            stored.map(|(count, noun)| counted(count, noun)).join(", ")
        ),
    ];
    if let Some(bounds) = &summary.bounds {
        lines.push(format!(
            "  bounds  {} to {}",
            short_point(bounds.min),
            short_point(bounds.max)
        ));
        lines.push(format!(
            "  size    {}",
            bounds.size.to_array().map(short).join(" x ")
        ));
    }

    let limit = if all { usize::MAX } else { MAX_LISTED };
    let mut section =
        |title: &str, count: usize, limit: usize, rows: &mut dyn Iterator<Item = String>| {
            if count > 0 {
                lines.extend([String::new(), format!("{title} ({count})")]);
                lines.extend(rows.take(limit).map(|row| format!("  {row}")));
                if count > limit {
                    lines.push(format!("  and {} more; --all lists them", count - limit));
                }
            }
        };
    let Summary {
        nodes,
        materials,
        cameras,
        lights,
        animations,
        joints,
        files,
        repairs,
        ..
    } = summary;
    section("Nodes", nodes.len(), limit, &mut tree(nodes));
    section(
        "Materials",
        materials.len(),
        limit,
        &mut materials.iter().enumerate().map(material),
    );
    section(
        "Cameras",
        cameras.len(),
        limit,
        &mut cameras.iter().enumerate().map(camera),
    );
    section("Lights", lights.len(), limit, &mut lights.iter().map(light));
    section(
        "Animations",
        animations.len(),
        limit,
        &mut animations.iter().enumerate().map(animation),
    );
    section("Joints", joints.len(), limit, &mut joints.iter().map(joint));
    section("Files", files.len(), limit, &mut files.iter().cloned());
    section(
        "Repairs",
        repairs.len(),
        usize::MAX,
        &mut repairs.iter().cloned(),
    );
    if repairs.is_empty() {
        lines.extend([String::new(), "No repairs were needed.".into()]);
    }
    lines
}

fn named(name: &str) -> &str {
    if name.is_empty() { "(unnamed)" } else { name }
}

fn primitives(
    Primitives {
        triangles,
        lines,
        points,
        particles,
    }: Primitives,
) -> Vec<String> {
    let kinds = [
        (triangles, "triangle"),
        (lines, "line"),
        (points, "point"),
        (particles, "particle"),
    ];
    kinds
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .map(|(count, noun)| counted(count, noun))
        .collect()
}

/// Each node under its parent, depth first.
fn tree<'a>(nodes: &'a [NodeInfo]) -> impl Iterator<Item = String> + 'a {
    let mut children = vec![Vec::new(); nodes.len()];
    let mut pending = Vec::new();
    for (index, node) in nodes.iter().enumerate().rev() {
        match node.parent {
            Some(parent) => children[parent].push(index),
            None => pending.push((index, 0)),
        }
    }
    std::iter::from_fn(move || {
        let (index, depth) = pending.pop()?;
        pending.extend(children[index].iter().map(|&child| (child, depth + 1)));
        let node = &nodes[index];
        let mut contents = primitives(node.drawn);
        if !node.materials.is_empty() {
            let numbers: Vec<_> = node.materials.iter().map(usize::to_string).collect();
            contents.push(format!("material {}", numbers.join(" ")));
        }
        if node.camera {
            contents.push("camera".into());
        }
        if node.light {
            contents.push("light".into());
        }
        contents.extend(node.label.map(|label| format!("label {label}")));
        if node.hidden {
            contents.push("hidden".into());
        }
        let indent = "  ".repeat(MAX_INDENT.min(depth));
        let colon = if contents.is_empty() { "" } else { ": " };
        Some(format!(
            "{indent}{}{colon}{}",
            named(node.name),
            contents.join(", ")
        ))
    })
}

fn material((index, material): (usize, &MaterialInfo)) -> String {
    let mut properties = vec![
        material.shading.into(),
        material.colour.clone(),
        material.alpha.into(),
    ];
    if material.double_sided {
        properties.push("double-sided".into());
    }
    properties.extend(
        material
            .maps
            .iter()
            .map(|(name, [width, height])| format!("{name} map {width}x{height}")),
    );
    format!(
        "{index} {}: {}",
        named(material.name),
        properties.join(", ")
    )
}

fn camera((index, camera): (usize, &CameraInfo)) -> String {
    let unit = if camera.lens == "orthographic" {
        " m"
    } else {
        "°"
    };
    let mut properties = vec![camera.lens.to_owned()];
    properties.extend(
        camera
            .vertical
            .map(|span| format!("{}{unit} high", short(span))),
    );
    properties.extend(
        camera
            .horizontal
            .map(|span| format!("{}{unit} wide", short(span))),
    );
    let forward = (camera.forward * 1e3).round() / 1e3;
    properties.push(format!(
        "at {} looking along {}",
        short_point(camera.eye),
        short_point(forward)
    ));
    properties.extend(camera.near.map(|near| format!("near {}", short(near))));
    properties.extend(camera.far.map(|far| format!("far {}", short(far))));
    format!("{index} {}: {}", named(camera.name), properties.join(", "))
}

fn light(light: &LightInfo) -> String {
    let shadows = if light.shadows { ", casts shadows" } else { "" };
    format!(
        "{}: {}, intensity {}{shadows}",
        named(light.name),
        light.kind,
        short(light.intensity.into())
    )
}

fn animation((index, animation): (usize, &AnimationInfo)) -> String {
    let playing = if animation.playing {
        ", plays by default"
    } else {
        ""
    };
    let channels = counted(animation.channels as u64, "channel");
    format!(
        "{index} {}: {} s, {channels}{playing}",
        named(animation.name),
        short(animation.seconds)
    )
}

fn joint(joint: &JointInfo) -> String {
    let position: Vec<_> = joint.position.iter().copied().map(short).collect();
    let mut properties = vec![format!("{} at {}", joint.kind, position.join(" "))];
    properties.extend(
        joint
            .limits
            .map(|[min, max]| format!("from {} to {}", short(min), short(max))),
    );
    properties.push(format!("moves {}", joint.link));
    properties.extend(joint.mimics.map(|leader| format!("mimics {leader}")));
    format!("{}: {}", joint.name, properties.join(", "))
}
