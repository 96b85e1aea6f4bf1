//! Nodes, transforms and units.

use super::*;
use kawara::math::UpAxis;
use std::sync::Arc;

#[test]
fn each_transform_moves_a_vertex_and_the_last_is_applied_first() {
    for (transforms, expected) in [
        (
            "<rotate>0 0 2 90</rotate><translate>1 0 0</translate><scale>.5 .5 .5</scale>",
            [-0.5, 1.5, 0.0],
        ),
        (
            "<scale>.5 .5 .5</scale><translate>1 0 0</translate><rotate>0 0 1 90</rotate>",
            [0.0, 0.5, 0.0],
        ),
        (
            "<matrix>\n\t.5 1 0 1\n\t0 .5 0 -1\n\t0 0 .5 3\n\t0 0 0 1\n</matrix>",
            [2.5, -0.5, 3.0],
        ),
        ("<lookat>5 0 0  0 0 0  0 1 0</lookat>", [5.0, 1.0, -1.0]),
        ("<skew>45 1 0 0 0 1 0</skew>", [2.0, 1.0, 0.0]),
        ("<rotate>0 0 0 0</rotate>", [1.0, 1.0, 0.0]),
    ] {
        assert_near(
            triangles(&Dae::new().placed(transforms).scene())[0][2],
            expected,
        );
    }
}

#[test]
fn a_broken_transform_is_ignored_or_refused() {
    assert_eq!(
        area(&repaired(
            Dae::new().placed("<matrix/>").load(),
            &["<matrix>"]
        )),
        4.0
    );
    assert_eq!(
        area(&repaired(
            Dae::new().placed("<scale>nan 1 1</scale>").load(),
            &["<scale>"]
        )),
        4.0
    );
    assert_says(
        Dae::new().placed("<translate>1 2</translate>").error(),
        &["node \"node\"", "2 numbers"],
    );
}

#[test]
fn the_unit_scales_coordinates_and_the_up_axis_does_not_change_them() {
    let dae = Dae::new()
        .asset(r#"<unit meter="0.01"/><up_axis> Z_UP </up_axis>"#)
        .placed("<translate>99 0 0</translate>");
    let scene = dae.scene();
    assert_near(triangles(&scene)[0][2], [1.0, 0.01, 0.0]);
    assert_eq!(scene.axes, kawara::math::Axes::right_handed(UpAxis::Z));

    let options = Options {
        up_axis: Some(UpAxis::X),
        ..Options::default()
    };
    assert_eq!(
        load_bytes("A.DAE", dae.text().as_bytes(), &files(), &options)
            .unwrap()
            .scene
            .axes
            .up,
        UpAxis::X
    );
    for unit in ["0", "-2", "inch"] {
        assert_eq!(
            area(&repaired(
                Dae::new()
                    .asset(&format!(r#"<unit meter="{unit}"/>"#))
                    .load(),
                &[unit]
            )),
            4.0
        );
    }
}

#[test]
fn a_part_in_another_file_keeps_its_own_unit_and_up_axis() {
    let part = Dae::new()
        .asset(r#"<unit meter="2"/><up_axis>Z_UP</up_axis>"#)
        .placed("")
        .text();
    let part = part.replace(r#" material="m""#, "");
    for instance in [
        r#"instance_node url="parts/a%20b.dae#node""#,
        r#"instance_geometry url="parts/a b.dae#g""#,
    ] {
        let main = Dae::new()
            .nodes(&format!("<node><{instance}/></node>"))
            .text();
        let loaded = load_bytes(
            "m.dae",
            main.as_bytes(),
            &files().with("parts/a b.dae", part.as_bytes()),
            &Options::default(),
        );
        let loaded = loaded.unwrap();
        assert_near(triangles(&loaded.scene)[0][2], [2.0, 0.0, -2.0]);
        assert_eq!((loaded.files.len(), loaded.warnings), (2, Vec::new()));
    }
}

#[test]
fn instances_share_their_meshes_and_materials() {
    let loaded = load(SHAPES);
    assert_eq!(loaded.warnings, []);
    let parts = parts(&loaded.scene);
    assert_eq!(
        parts
            .iter()
            .map(|part| part.mesh.primitive_count())
            .collect::<Vec<_>>(),
        [1, 4, 8, 2, 2, 2, 3].repeat(2)
    );
    assert!(
        Arc::ptr_eq(&parts[0].mesh, &parts[7].mesh)
            && Arc::ptr_eq(&parts[0].material, &parts[7].material)
    );
}

#[test]
fn a_dangling_reference_does_not_lose_the_mesh() {
    for kind in ["light", "camera", "node", "geometry", "controller"] {
        let twice = format!(r##"<instance_{kind} url="#gone"/>"##).repeat(2);
        assert_eq!(
            area(&repaired(
                Dae::new().placed(&twice).load(),
                &["model.dae, line 8", kind, "#gone"]
            )),
            4.0
        );
    }
    for url in ["#material", "#effect", "#scene"] {
        assert_eq!(
            area(&repaired(
                load(Dae::new().text().replace(url, "#gone")),
                &["#gone"]
            )),
            4.0
        );
    }
}

#[test]
fn a_file_without_a_scene_still_shows_its_geometry() {
    let text = Dae::new().text();
    let unchosen = text.replace(
        r##"<scene><instance_visual_scene url="#scene"/></scene>"##,
        "",
    );
    assert_eq!(area(&load(&unchosen).scene), 4.0);
    assert_eq!(
        area(&load(unchosen.replace("library_visual_scenes", "extra")).scene),
        4.0
    );
}

#[test]
fn a_defect_in_an_unused_element_has_no_effect() {
    let unused = r##"<node id="loop"><scale>x</scale><instance_node url="#loop"/></node>"##;
    assert_eq!(
        area(
            &Dae::new()
                .library("nodes", unused)
                .image("unused", "lost.png")
                .scene()
        ),
        4.0
    );
}

#[test]
fn cycles_are_refused_by_name() {
    assert_says(
        Dae::new()
            .placed(r##"<instance_node url="#node"/>"##)
            .error(),
        &["\"node\" contains itself"],
    );
    let pair = r##"<node id="a"><instance_node url="#b"/></node><node id="b"><node><instance_node url="#a"/></node></node>"##;
    assert_says(
        Dae::new()
            .library("nodes", pair)
            .placed(r##"<instance_node url="#a"/>"##)
            .error(),
        &["\"a\" contains"],
    );
    assert_says(
        error(RIGGED.replace(r##"morph source="#base""##, r##"morph source="#skin""##)),
        &["\"skin\" is its own"],
    );
}

#[test]
fn a_nodes_unit_and_up_axis_apply_to_what_it_instances() {
    let asset = r#"<asset><unit meter="2"/><up_axis>Z_UP</up_axis></asset>"#;
    let library = format!(r#"<node id="part">{INSTANCE}</node>"#);
    for contents in [INSTANCE, r##"<instance_node url="#part"/>"##] {
        let dae = Dae::new().library("nodes", &library);
        let dae = dae.nodes(&format!(
            "<node>{asset}<translate>1 0 0</translate>{contents}</node>"
        ));
        assert_near(triangles(&dae.scene())[0][2], [4.0, 0.0, -2.0]);
    }
    let own_unit = r#"<geometry id="g"><asset><unit meter="3"/></asset>"#;
    let text = Dae::new()
        .placed(r#"<asset><unit meter="2"/></asset>"#)
        .text();
    let scene = load(text.replace(r#"<geometry id="g">"#, own_unit)).scene;
    assert_near(triangles(&scene)[0][2], [3.0, 3.0, 0.0]);
}

#[test]
fn the_visibility_extra_hides_a_subtree_unless_nothing_would_remain() {
    let extra =
        "<extra><technique profile='FCOLLADA'><visibility>0</visibility></technique></extra>";
    let hidden = format!("<node>{INSTANCE}<node>{INSTANCE}</node>{extra}</node>");
    assert_eq!(area(&Dae::new().placed(&hidden).scene()), 4.0);
    assert_eq!(
        area(&repaired(
            Dae::new().nodes(&hidden).load(),
            &["<visibility>"]
        )),
        8.0
    );
}
