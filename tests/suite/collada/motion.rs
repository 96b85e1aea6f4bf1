//! Animation channels and samplers.

use super::*;

const TRANSFORMS: &str = r#"<translate sid="move">0 0 0</translate><rotate sid="rotate.z">0 0 1 0</rotate>
    <matrix sid="all">1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</matrix>"#;

/// Keys at 1 and 3 seconds. `inputs` are the sampler's other inputs, as semantic, values and stride.
fn animation(name: &str, target: &str, inputs: &[(&str, &str, usize)]) -> String {
    let inputs = [&[("INPUT", "1 3", 1)], inputs].concat();
    let sources: String = inputs
        .iter()
        .map(|&(id, values, stride)| source(id, values, stride))
        .collect();
    let inputs: String = inputs.iter().map(|&(id, ..)| input(id, id, 0)).collect();
    format!(
        r##"<animation name="{name}"><animation>{sources}<sampler id="s">{inputs}</sampler>
        <channel source="#s" target="{target}"/></animation></animation>"##
    )
}

fn animated(animations: &str) -> Dae {
    Dae::new()
        .placed(TRANSFORMS)
        .library("animations", animations)
}

/// Where the vertex (1, 1, 0) is.
fn vertex_at(time: f64, target: &str, inputs: &[(&str, &str, usize)]) -> DVec3 {
    let mut scene = animated(&animation("", target, inputs)).scene();
    scene.set_time(time);
    triangles(&scene)[0][2]
}

#[test]
fn a_channel_drives_whatever_its_address_selects() {
    let rotation_by_90_degrees =
        "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1  0 -1 0 0 1 0 0 0 0 0 1 0 0 0 0 1";
    for (target, values, stride, expected) in [
        ("node/move", "0 0 0 2 4 6", 3, [2.0, 3.0, 3.0]),
        ("node/move.Y", "0 4", 1, [1.0, 3.0, 0.0]),
        ("node/move(2)", "0 4", 1, [1.0, 1.0, 2.0]),
        ("node/rotate.z.ANGLE", "0 180", 1, [-1.0, 1.0, 0.0]),
        ("node/all(3)(1)", "0 4", 1, [1.0, 3.0, 0.0]),
        (
            "node/all",
            rotation_by_90_degrees,
            16,
            [0.0, 2f64.sqrt(), 0.0],
        ),
    ] {
        assert_near(
            vertex_at(2.0, target, &[("OUTPUT", values, stride)]),
            expected,
        );
    }
}

#[test]
fn each_interpolation_gives_its_own_value() {
    let height = |time, name: &str, tangents: [&str; 2], stride| {
        let inputs = [
            ("OUTPUT", "0 8", 1),
            ("INTERPOLATION", name, 1),
            ("IN_TANGENT", tangents[0], stride),
            ("OUT_TANGENT", tangents[1], stride),
        ];
        (vertex_at(time, "node/move.Z", &inputs).z * 1e4).round() / 1e4
    };
    assert_eq!(
        [0.0, 2.9, 3.0, 9.0].map(|time| height(time, "STEP STEP", [""; 2], 1)),
        [0.0, 0.0, 8.0, 8.0]
    );
    assert_eq!(height(1.5, "LINEAR LINEAR", [""; 2], 1), 2.0);
    assert_eq!(
        height(1.5, "BEZIER BEZIER", [""; 2], 1),
        2.0,
        "a curve without tangents is straight"
    );
    assert_eq!(height(2.0, "BEZIER BEZIER", ["0 0 2 8", "2 8 4 0"], 2), 7.0);
    assert_eq!(height(2.0, "BEZIER BEZIER", ["0 8", "8 0"], 1), 7.0);
    assert_eq!(height(2.0, "HERMITE HERMITE", ["0 0", "24 0"], 1), 7.0);
}

#[test]
fn animations_are_merged_unless_they_drive_the_same_value() {
    let names = |targets: [&str; 2]| {
        let both = [("walk", targets[0]), ("run", targets[1])]
            .map(|(name, it)| animation(name, it, &[("OUTPUT", "0 1", 1)]));
        let scene = animated(&both.concat()).scene();
        scene
            .animations
            .iter()
            .map(|it| (it.name.clone(), it.channels.len(), it.playing))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        names(["node/move.X", "node/move.Y"]),
        [("default".into(), 2, true)]
    );
    assert_eq!(
        names(["node/move.X", "node/move.X"]),
        [("walk".into(), 1, true), ("run".into(), 1, false)]
    );
}

#[test]
fn a_repeated_channel_stops_no_other_and_an_id_may_have_a_hash() {
    let all = ["X", "Y", "Y"]
        .map(|axis| animation("", &format!("Box #1/move.{axis}"), &[("OUTPUT", "0 1", 1)]));
    let text = animated(&all.concat())
        .text()
        .replace(r#"id="node""#, r#"id="Box #1""#);
    let scene = repaired(load(text), &["--animation"]);
    assert_eq!(
        scene
            .animations
            .iter()
            .map(|it| (it.channels.len(), it.playing))
            .collect::<Vec<_>>(),
        [(2, true), (1, false)]
    );
}

#[test]
fn an_invalid_channel_does_not_affect_the_rest() {
    for (target, values, words) in [
        ("gone/move.X", "0 1", "gone/move.X"),
        ("effect/t/diffuse", "0 1", "animation of materials"),
        ("node/move.X", "0 1 2", "3 values"),
        ("node/move.X", "0 nan", "not finite"),
    ] {
        let loaded = animated(&animation("", target, &[("OUTPUT", values, 1)])).load();
        assert_eq!(area(&repaired(loaded, &[words, "not played"])), 4.0);
    }
    assert!(
        animated(&animation("", "node/visibility", &[("OUTPUT", "1 1", 1)]))
            .scene()
            .animations
            .is_empty()
    );
}

#[test]
fn a_sid_is_found_at_any_depth_below_a_node_or_a_visual_scene() {
    let nodes = format!(
        r#"<node id="top" sid="a"><node><node><translate sid="move">0 0 0</translate></node></node>
        <node sid="b"><translate sid="move">0 0 0</translate>{INSTANCE}</node></node>"#
    );
    for target in [
        "top/move.Z",
        "scene/move.Z",
        "scene/b/move.Z",
        "scene/a/b/move.Z",
    ] {
        let mut scene = animated(&animation("", target, &[("OUTPUT", "0 4", 1)]))
            .nodes(&nodes)
            .scene();
        scene.set_time(2.0);
        assert_near(triangles(&scene)[0][2], [1.0, 1.0, 2.0]);
    }
}

#[test]
fn an_animated_skew_equals_a_static_one() {
    let skew = "45 0 1 0 1 0 0";
    let expected = triangles(&Dae::new().placed(&format!("<skew>{skew}</skew>")).scene());
    let keys = format!("{skew} {skew}");
    for (target, values, stride, at_rest) in [
        ("node/k", keys.as_str(), 7, "0 1 0 0 0 1 0"),
        ("node/k.ANGLE", "45 45", 1, "0 0 1 0 1 0 0"),
        ("node/k(2)", "1 1", 1, "45 0 0 0 1 0 0"),
    ] {
        let dae = animated(&animation("", target, &[("OUTPUT", values, stride)]));
        let scene = dae
            .placed(&format!(r#"<skew sid="k">{at_rest}</skew>"#))
            .scene();
        assert_eq!(triangles(&scene), expected, "{target}");
    }
}

#[test]
fn material_animation_gets_one_warning_if_the_material_is_drawn() {
    let animating = |effect: &str| {
        let channels = ["diffuse", "specular"]
            .map(|it| animation("", &format!("{effect}/t/{it}"), &[("OUTPUT", "0 1", 1)]));
        animated(&channels.concat()).library("effects", r#"<effect id="unused"/>"#)
    };
    repaired(animating("effect").load(), &["animation of materials"]);
    animating("unused").scene();
}
