//! Nodes, transforms, units, cameras and lights.

use super::*;
use kawara::math::{Lens, Span, UpAxis, Vec3};
use kawara::scene::{Falloff, Light, LightKind};
use std::f32::consts::PI;
use std::sync::Arc;

#[test]
fn each_transform_moves_a_corner_and_the_last_acts_first() {
    for (transforms, wanted) in [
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
            wanted,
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
fn the_unit_scales_everything_and_the_up_axis_nothing() {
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
fn nothing_that_dangles_costs_the_mesh() {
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
fn a_defect_in_what_is_not_drawn_costs_nothing() {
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
        &["\"node\" holds itself"],
    );
    let pair = r##"<node id="a"><instance_node url="#b"/></node><node id="b"><node><instance_node url="#a"/></node></node>"##;
    assert_says(
        Dae::new()
            .library("nodes", pair)
            .placed(r##"<instance_node url="#a"/>"##)
            .error(),
        &["\"a\" holds"],
    );
    assert_says(
        error(RIGGED.replace(r##"morph source="#base""##, r##"morph source="#skin""##)),
        &["\"skin\" is its own"],
    );
}

#[test]
fn cameras_look_down_minus_z_in_metres_and_in_scene_order() {
    let scene = load(SHAPES).scene;
    let cameras: Vec<_> = scene.cameras().map(|(_, camera)| camera).collect();
    assert_near(cameras[0].eye(), [0.0, -10.0, 4.5]);
    assert_near(
        cameras[0].view_from_world().transform_point3(DVec3::X),
        [1.0, 0.0, cameras[0].eye().length()],
    );
    assert_eq!(
        cameras[0].lens,
        Lens::Perspective(Span::Vertical(40f64.to_radians()))
    );
    assert_eq!((cameras[0].near, cameras[0].far), (Some(0.25), Some(45.0)));
    assert_eq!(cameras[1].lens, Lens::Orthographic(Span::Horizontal(3.0)));
}

fn light(dae: Dae, kind: &str, contents: &str) -> Light {
    let light = format!(
        r#"<light id="l"><technique_common><{kind}>{contents}</{kind}></technique_common></light>"#
    );
    let scene = dae
        .library("lights", &light)
        .placed(r##"<instance_light url="#l"/>"##)
        .scene();
    scene
        .nodes()
        .find_map(|(_, node)| node.light.as_deref().copied())
        .unwrap()
}

#[test]
fn white_lights_show_a_surface_in_its_own_colour() {
    assert_eq!(
        light(Dae::new(), "ambient", "<color>1 1 1</color>").colour,
        Vec3::ONE
    );
    let sun = light(Dae::new(), "directional", "<color>2 2 0</color>");
    assert_eq!(
        (sun.kind, sun.colour),
        (
            LightKind::Directional {
                direction: DVec3::NEG_Z
            },
            Vec3::new(2.0, 2.0, 0.0) * PI
        )
    );
    let spot = light(
        Dae::new(),
        "spot",
        "<falloff_angle>90</falloff_angle><falloff_exponent>3</falloff_exponent>",
    );
    assert!(
        matches!(spot.kind, LightKind::Spot { outer_angle, exponent: 3.0, .. } if outer_angle == PI / 4.0)
    );
}

#[test]
fn attenuation_is_per_unit_of_the_file() {
    let terms = "<linear_attenuation>2</linear_attenuation><quadratic_attenuation>3</quadratic_attenuation>";
    let falloff = Falloff {
        constant: 1.0,
        linear: 200.0,
        quadratic: 30_000.0,
        range: None,
    };
    assert_eq!(
        light(Dae::new().asset(r#"<unit meter="0.01"/>"#), "point", terms).kind,
        LightKind::Point { falloff }
    );
}

#[test]
fn blenders_lamps_are_in_watts() {
    let lamp = light(
        Dae::new().written_by("Blender 3.6.2"),
        "point",
        "<color>1000 1000 1000</color>",
    );
    assert_eq!(
        (lamp.kind, lamp.colour.x.round()),
        (
            LightKind::Point {
                falloff: Falloff::default()
            },
            80.0
        )
    );
}
