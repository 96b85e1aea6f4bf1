//! Skins, morphs and animation.

use super::*;

#[test]
fn a_mesh_is_morphed_then_skinned_by_its_own_copy_of_the_skeleton() {
    let mut loaded = load(RIGGED);
    assert_eq!(loaded.warnings, []);
    loaded.scene.select_animation("kicking").unwrap();
    loaded.scene.set_time(1.0);
    // The knee has moved 2 along x. The third corner follows it by half, and is half morphed.
    let [first, second] = triangles(&loaded.scene)[..] else {
        panic!("there are two figures")
    };
    for (corner, wanted) in [[0.0, 0.0, 5.0], [3.0, 0.0, 5.0], [1.0, 2.0, 5.0]]
        .into_iter()
        .enumerate()
    {
        assert_near(first[corner], wanted);
        assert_near(second[corner] - DVec3::Y * 10.0, wanted);
    }
}

#[test]
fn a_clip_plays_its_own_span_of_the_tracks() {
    let mut scene = load(RIGGED).scene;
    scene.select_animation("growing").unwrap();
    assert_eq!(scene.duration(), 1.0);
    scene.set_time(0.5);
    assert_near(triangles(&scene)[0][2], [0.0, 4.0, 5.0]);
}

#[test]
fn a_relative_morph_adds_its_target() {
    let text = RIGGED
        .replace("NORMALIZED", "RELATIVE")
        .replace("shares(0)", "shares(1)");
    assert_near(triangles(&load(text).scene)[0][2], [0.0, 2.5, 5.0]);
}

#[test]
fn a_morph_turns_the_files_normals_and_invents_none() {
    assert_eq!(parts(&load(RIGGED).scene)[0].mesh.normals(), []);
    let mut text = RIGGED.to_owned();
    for (positions, normal) in [("p", "0 0 1"), ("q", "1 0 0")] {
        let (own, id) = (
            format!(r##""POSITION" source="#{positions}"/></vertices>"##),
            format!("{positions}n"),
        );
        let inputs = own.replace("</vertices>", &(input("NORMAL", &id, 0) + "</vertices>"));
        text = text.replace(
            &own,
            &(inputs + &source(&id, &format!("{normal} ").repeat(3), 3)),
        );
    }
    let mut scene = load(text).scene;
    scene.select_animation("kicking").unwrap();
    let normal = parts(&scene)[0].mesh.normals()[0];
    assert_near(normal.as_dvec3() * 2f64.sqrt(), [1.0, 0.0, 1.0]);
}

#[test]
fn joints_are_found_by_sid_id_or_name_with_any_skeleton_or_none() {
    let wanted = triangles(&load(RIGGED).scene);
    for (from, to) in [
        ("hip knee", "upper lower"),
        ("\" sid=", "\" name="),
        ("<skeleton>#upper</skeleton>", ""),
        ("#upper", "#body"),
    ] {
        let loaded = load(RIGGED.replace(from, to));
        assert_eq!(
            (triangles(&loaded.scene), loaded.warnings),
            (wanted.clone(), Vec::new()),
            "{to}"
        );
    }
}

#[test]
fn a_broken_skin_is_mended_or_refused() {
    assert_eq!(
        triangles(&repaired(
            load(RIGGED.replace("hip knee", "hip shin")),
            &["shin"]
        ))
        .len(),
        2
    );
    assert_eq!(
        triangles(&repaired(
            load(RIGGED.replace("1 1 2</v", "1 1</v")),
            &["only some"]
        ))
        .len(),
        2
    );
    assert_eq!(
        triangles(&repaired(
            load(RIGGED.replace(">tall<", ">gone<")),
            &["gone"]
        ))
        .len(),
        2
    );
    assert_near(
        triangles(&load(RIGGED.replace("<v>0 0", "<v>-1 0")).scene)[0][0],
        [100.0, 0.0, 5.0],
    );
    assert_says(
        error(RIGGED.replace("<v>0 0", "<v>31 0")),
        &["joint index 31", "controller \"skin\""],
    );
    assert_says(
        error(RIGGED.replace("<v>0 0", "<v>0 32")),
        &["weight index 32"],
    );
}

#[test]
fn an_id_or_sid_may_have_slashes_in_it() {
    let posed = |text: &str| {
        let mut loaded = load(text);
        assert_eq!(loaded.warnings, []);
        ["kicking", "growing"].map(|clip| {
            loaded.scene.select_animation(clip).unwrap();
            loaded.scene.set_time(0.5);
            triangles(&loaded.scene)
        })
    };
    for (from, to) in [
        ("lower", "leg/lower"),
        ("lower", "upper/a/lower"),
        ("move", "move/slide"),
        ("shares", "body/shares"),
        ("lower/move", "upper/knee/move"),
        ("hip knee", "figure/hip upper/knee"),
    ] {
        assert_eq!(posed(&RIGGED.replace(from, to)), posed(RIGGED), "{to}");
    }
    repaired(load(RIGGED.replace("CYCLE", "GRADIENT")), &["GRADIENT"]);
}

#[test]
fn a_path_tells_joints_with_one_sid_apart() {
    let other_leg =
        r#"<node sid="left"><node sid="knee"><translate>0 0 9</translate></node></node>"#;
    let legs = RIGGED
        .replace(
            r#"<node id="lower""#,
            &format!(r#"{other_leg}<node id="leg" sid="right"><node id="lower""#),
        )
        .replace(
            "1 0 0</translate></node></node>",
            "1 0 0</translate></node></node></node>",
        );
    let posed = |path: &str| {
        let loaded = load(legs.replace("hip knee", &format!("hip {path}")));
        assert_eq!(loaded.warnings, []);
        triangles(&loaded.scene)
    };
    let wanted = triangles(&load(RIGGED).scene);
    for path in [
        "leg/knee",
        "upper/right/knee",
        "figure/hip/right/knee",
        "./right/knee",
        "right/knee",
    ] {
        assert_eq!(posed(path), wanted, "{path}");
    }
    assert_ne!(posed("upper/left/knee"), wanted);
}

#[test]
fn weights_may_list_the_joints_in_an_order_of_their_own() {
    let own = r#"<source id="own"><Name_array>knee hip</Name_array></source><joints>"#;
    let text = RIGGED
        .replace("<joints>", own)
        .replace("#joints\" offset", "#own\" offset");
    let loaded = load(text.replace("<v>0 0 1 0 0 1 1 1", "<v>1 0 0 0 1 1 0 1"));
    assert_eq!(
        (triangles(&loaded.scene), loaded.warnings),
        (triangles(&load(RIGGED).scene), Vec::new())
    );
}

const TRANSFORMS: &str = r#"<translate sid="move">0 0 0</translate><rotate sid="turn.z">0 0 1 0</rotate>
    <matrix sid="all">1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</matrix>"#;

/// Keys at 1 and 3 seconds. `inputs` are the sampler's others, as semantic, values and stride.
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

/// Where the corner (1, 1, 0) is.
fn corner_at(time: f64, target: &str, inputs: &[(&str, &str, usize)]) -> DVec3 {
    let mut scene = animated(&animation("", target, inputs)).scene();
    scene.set_time(time);
    triangles(&scene)[0][2]
}

#[test]
fn a_channel_drives_whatever_its_address_selects() {
    let quarter_turn = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1  0 -1 0 0 1 0 0 0 0 0 1 0 0 0 0 1";
    for (target, values, stride, wanted) in [
        ("node/move", "0 0 0 2 4 6", 3, [2.0, 3.0, 3.0]),
        ("node/move.Y", "0 4", 1, [1.0, 3.0, 0.0]),
        ("node/move(2)", "0 4", 1, [1.0, 1.0, 2.0]),
        ("node/turn.z.ANGLE", "0 180", 1, [-1.0, 1.0, 0.0]),
        ("node/all(3)(1)", "0 4", 1, [1.0, 3.0, 0.0]),
        ("node/all", quarter_turn, 16, [0.0, 2f64.sqrt(), 0.0]),
    ] {
        assert_near(
            corner_at(2.0, target, &[("OUTPUT", values, stride)]),
            wanted,
        );
    }
}

#[test]
fn each_interpolation_takes_its_own_way() {
    let height = |time, name: &str, tangents: [&str; 2], stride| {
        let inputs = [
            ("OUTPUT", "0 8", 1),
            ("INTERPOLATION", name, 1),
            ("IN_TANGENT", tangents[0], stride),
            ("OUT_TANGENT", tangents[1], stride),
        ];
        (corner_at(time, "node/move.Z", &inputs).z * 1e4).round() / 1e4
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
fn parts_play_together_and_takes_apart() {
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
fn a_broken_channel_costs_only_itself() {
    for (target, values, words) in [
        ("gone/move.X", "0 1", "gone/move.X"),
        ("effect/t/diffuse", "0 1", "effect/t/diffuse"),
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
