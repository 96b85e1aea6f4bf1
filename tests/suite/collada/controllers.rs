//! Skins and morphs.

use super::*;

#[test]
fn a_mesh_is_morphed_then_skinned_by_its_own_copy_of_the_skeleton() {
    let mut loaded = load(RIGGED);
    assert_eq!(loaded.warnings, []);
    loaded.scene.select_animation("kicking").unwrap();
    loaded.scene.set_time(1.0);
    // The knee has moved 2 along x. The third vertex follows it by half, and is half morphed.
    let [first, second] = triangles(&loaded.scene)[..] else {
        panic!("there are two figures")
    };
    for (vertex, expected) in [[0.0, 0.0, 5.0], [3.0, 0.0, 5.0], [1.0, 2.0, 5.0]]
        .into_iter()
        .enumerate()
    {
        assert_near(first[vertex], expected);
        assert_near(second[vertex] - DVec3::Y * 10.0, expected);
    }
}

#[test]
fn a_clip_plays_its_own_time_range() {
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
        .replace("blend(0)", "blend(1)");
    assert_near(triangles(&load(text).scene)[0][2], [0.0, 2.5, 5.0]);
}

#[test]
fn a_morph_changes_stored_normals_and_computes_none() {
    assert_eq!(parts(&load(RIGGED).scene)[0].mesh.normals(), []);
    // The base normal is (0, 0, 1), and the target's weight is 1/2.
    for (method, target_normal, expected) in [
        ("NORMALIZED", "1 0 0", [1.0, 0.0, 1.0]),
        ("RELATIVE", "1 0 0", [0.5, 0.0, 1.0]),
        ("RELATIVE", "0 0.5 0", [0.0, 0.25, 1.0]),
        ("RELATIVE", "0 0 0", [0.0, 0.0, 1.0]),
    ] {
        let mut text = RIGGED.replace("NORMALIZED", method);
        for (positions, normal) in [("p", "0 0 1"), ("q", target_normal)] {
            let vertices = format!(r##""POSITION" source="#{positions}"/></vertices>"##);
            let id = format!("{positions}n");
            let inputs =
                vertices.replace("</vertices>", &(input("NORMAL", &id, 0) + "</vertices>"));
            text = text.replace(
                &vertices,
                &(inputs + &source(&id, &format!("{normal} ").repeat(3), 3)),
            );
        }
        let mut loaded = load(text);
        assert_eq!(loaded.warnings, []);
        loaded.scene.select_animation("kicking").unwrap();
        let normal = parts(&loaded.scene)[0].mesh.normals()[0];
        assert_near(normal.as_dvec3(), DVec3::from(expected).normalize().into());
    }
}

#[test]
fn joints_are_found_by_sid_id_or_name_with_any_skeleton_or_none() {
    let expected = triangles(&load(RIGGED).scene);
    for (from, to) in [
        ("hip knee", "upper lower"),
        ("\" sid=", "\" name="),
        ("<skeleton>#upper</skeleton>", ""),
        ("#upper", "#body"),
    ] {
        let loaded = load(RIGGED.replace(from, to));
        assert_eq!(
            (triangles(&loaded.scene), loaded.warnings),
            (expected.clone(), Vec::new()),
            "{to}"
        );
    }
}

#[test]
fn an_invalid_skin_is_repaired_or_refused() {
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
        [0.0, 0.0, 5.0],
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
        ("move", "move/translation"),
        ("blend", "body/blend"),
        ("lower/move", "upper/knee/move"),
        ("hip knee", "figure/hip upper/knee"),
    ] {
        assert_eq!(posed(&RIGGED.replace(from, to)), posed(RIGGED), "{to}");
    }
    repaired(load(RIGGED.replace("CYCLE", "GRADIENT")), &["GRADIENT"]);
}

#[test]
fn a_path_distinguishes_joints_with_the_same_sid() {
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
    let expected = triangles(&load(RIGGED).scene);
    for path in [
        "leg/knee",
        "upper/right/knee",
        "figure/hip/right/knee",
        "./right/knee",
        "right/knee",
    ] {
        assert_eq!(posed(path), expected, "{path}");
    }
    assert_ne!(posed("upper/left/knee"), expected);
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

const IDENTITY: &str = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1";

/// The square with a controller `c`, which binds every vertex to the joint "Bone".
fn skinned(bind_shape: &str, nodes: &str) -> Dae {
    let sources = source("j", "Bone", 1) + &source("b", IDENTITY, 16) + &source("w", "1", 1);
    let joint = input("JOINT", "j", 0);
    let matrices = input("INV_BIND_MATRIX", "b", 0);
    let weight = input("WEIGHT", "w", 1);
    let skin = format!(
        r##"<controller id="c"><skin source="#g"><bind_shape_matrix>{bind_shape}</bind_shape_matrix>{sources}
        <joints>{joint}{matrices}</joints>
        <vertex_weights>{joint}{weight}<vcount>1 1 1 1</vcount><v>0 0 0 0 0 0 0 0</v></vertex_weights></skin></controller>"##
    );
    let instance = INSTANCE
        .replace("instance_geometry", "instance_controller")
        .replace("#g", "#c");
    Dae::new()
        .library("controllers", &skin)
        .nodes(&nodes.replace("SKIN", &instance))
}

#[test]
fn an_idref_array_has_ids_and_a_name_array_sids() {
    let nodes = r#"<node id="Bone"><translate>0 0 -2</translate></node>
        <node sid="Bone"><translate>0 0 2</translate></node><node>SKIN</node>"#;
    let text = skinned(IDENTITY, nodes).text();
    assert_near(triangles(&load(&text).scene)[0][2], [1.0, 1.0, 2.0]);
    let by_id = text.replace("Name_array", "IDREF_array");
    assert_near(triangles(&load(by_id).scene)[0][2], [1.0, 1.0, -2.0]);
}

#[test]
fn the_instancing_node_places_a_skin_exactly_once() {
    let bone = r#"<node sid="Bone"><translate>0 0 3</translate></node>"#;
    let moved = "<node><translate>2 0 0</translate>SKIN</node>";
    let moved_bind_shape = "1 0 0 2 0 1 0 0 0 0 1 0 0 0 0 1";
    for (tool, bind_shape, nodes, expected) in [
        ("", IDENTITY, format!("{bone}{moved}"), [3.0, 1.0, 3.0]),
        (
            "",
            IDENTITY,
            format!("<node><translate>0 5 0</translate>{bone}{moved}</node>"),
            [3.0, 6.0, 3.0],
        ),
        (
            "",
            IDENTITY,
            format!("<node><translate>0 5 0</translate>SKIN{bone}</node>"),
            [1.0, 6.0, 3.0],
        ),
        (
            "",
            moved_bind_shape,
            format!("{bone}{moved}"),
            [3.0, 1.0, 3.0],
        ),
        (
            "FBX COLLADA exporter",
            IDENTITY,
            format!("{bone}{moved}"),
            [1.0, 1.0, 3.0],
        ),
    ] {
        let scene = skinned(bind_shape, &nodes).written_by(tool).scene();
        assert_near(triangles(&scene)[0][2], expected);
        // The result is the same inside another scene.
        let mut world = Scene::new();
        world.axes = scene.axes;
        let parent = world.add(kawara::Node::default().at([0.0, 0.0, 10.0]));
        world.insert(parent, scene);
        world.set_time(0.0);
        assert_near(triangles(&world)[0][2] - DVec3::Z * 10.0, expected);
    }
}

#[test]
fn a_morph_can_have_a_skin_as_its_source() {
    // The skin moves the vertex (1, 1, 0) to (1, 1, 4). The target is the unskinned square, with weight 1/4.
    for (method, expected) in [
        ("NORMALIZED", [1.0, 1.0, 3.0]),
        ("RELATIVE", [1.25, 1.25, 4.0]),
    ] {
        let inputs = input("MORPH_TARGET", "t", 0) + &input("MORPH_WEIGHT", "mw", 0);
        let weights = source("mw", "0.25", 1);
        let morph = format!(
            r##"<controller id="m"><morph source="#c" method="{method}">{weights}
            <source id="t"><IDREF_array>g</IDREF_array></source><targets>{inputs}</targets></morph></controller>"##
        );
        let dae = skinned(
            IDENTITY,
            r#"<node sid="Bone"><translate>0 0 4</translate></node><node>SKIN</node>"#,
        );
        let text = dae
            .library("controllers", &morph)
            .text()
            .replace(r##"url="#c""##, r##"url="#m""##);
        assert_near(triangles(&load(text).scene)[0][2], expected);
    }
}
