//! What exporters and scripts write, though the specification does not allow it.

use super::*;
use kawara::scene::AlphaMode;

#[test]
fn an_images_id_may_have_a_hash() {
    let dae = Dae::new()
        .image("Map #1-image", "solid.png")
        .shader("lambert", &texture("diffuse", "Map #1-image"));
    assert_eq!(
        parts(&dae.scene())[0]
            .material
            .base_map
            .as_ref()
            .unwrap()
            .texture
            .size(),
        [2, 1]
    );
}

#[test]
fn old_blenders_lights_are_not_in_watts() {
    let light = |tool| {
        let light_element = r#"<light id="l"><technique_common><point><color>1 1 1</color></point></technique_common></light>"#;
        let scene = Dae::new()
            .written_by(tool)
            .library("lights", light_element)
            .placed(r##"<instance_light url="#l"/>"##)
            .scene();
        format!(
            "{:?}",
            scene
                .nodes()
                .find_map(|(_, node)| node.light.as_ref())
                .unwrap()
        )
    };
    assert_eq!(
        light("Blender v:249 - Illusoft Collada Exporter v:0.3.162"),
        light("Blender 2.79.0")
    );
    assert_ne!(light("Blender 2.80.0"), light("Blender 2.79.0"));
}

#[test]
fn a_joints_name_may_have_spaces() {
    let names = source("j", "Bip01 Pelvis Hand", 1).replace(r#"count="3""#, r#"count="2""#);
    let matrices = source("b", &"1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 ".repeat(2), 16);
    let (weights, joint) = (source("w", "1", 1), input("JOINT", "j", 0));
    let (bound, weight) = (input("INV_BIND_MATRIX", "b", 0), input("WEIGHT", "w", 1));
    let skin = format!(
        r##"<controller id="c"><skin source="#g">{names}{matrices}{weights}<joints>{joint}{bound}</joints>
        <vertex_weights>{joint}{weight}<vcount>1 1 1 1</vcount><v>1 0 1 0 1 0 1 0</v></vertex_weights></skin></controller>"##
    );
    let skinned = INSTANCE
        .replace("instance_geometry", "instance_controller")
        .replace("#g", "#c");
    let nodes = format!(
        r#"<node id="Bip01 Pelvis"/><node id="Hand"><translate>0 0 5</translate></node><node>{skinned}</node>"#
    );
    let mut scene = Dae::new()
        .library("controllers", &skin)
        .nodes(&nodes)
        .scene();
    scene.set_time(0.0);
    assert_near(triangles(&scene)[0][2], [1.0, 1.0, 5.0]);
}

#[test]
fn vertex_alpha_counts_unless_it_is_all_zero() {
    for (alpha, expected) in [
        ("0.5", (AlphaMode::Blend, 0.5)),
        ("0", (AlphaMode::Opaque, 1.0)),
    ] {
        let dae = Dae::new().primitive("triangles", &(input("COLOR", "c", 0) + "<p>0 1 2</p>"));
        let scene = dae
            .source("c", &format!("1 1 1 {alpha} ").repeat(4), 4)
            .scene();
        assert_eq!(
            (
                parts(&scene)[0].material.alpha,
                parts(&scene)[0].mesh.colours()[0][3]
            ),
            expected
        );
    }
}

#[test]
fn a_matrixs_last_row_divides_or_is_reported() {
    let placed =
        |row| Dae::new().placed(&format!("<matrix>1 0 0 0 0 1 0 0 0 0 1 0 {row}</matrix>"));
    assert_eq!(area(&placed("0 0 0 2").scene()), 1.0);
    assert_eq!(
        area(&repaired(placed("3 4 5 1").load(), &["last row"])),
        4.0
    );
}

#[test]
fn a_primitive_has_the_vertices_that_it_names() {
    let mut dae = Dae::new().source("q", "0 0 0 1 0 0 1 1 0 0 1 0", 3);
    dae.mesh = format!(
        r#"<vertices id="u">{}</vertices>{}"#,
        input("POSITION", "q", 0),
        dae.mesh.replace("#v", "#u")
    );
    assert_eq!(area(&dae.scene()), 1.0);
    dae.mesh += &Dae::new().mesh;
    assert_says(dae.error(), &["only one <vertices>"]);
}

#[test]
fn common_xml_errors_are_repaired() {
    let with = |asset| Dae::new().asset(asset).text();
    for text in [
        with("<max:a xsi:b='c'>1</max:a>"),
        with("<!-- tool --flag -->"),
        with("<title>a < b &#x1; <jo@example.org></title>"),
        with("") + "ene>\n</COLLADA>\n",
        format!("<!-- first -->\n{}", with("")),
    ] {
        assert_eq!(
            area(&repaired(load(text), &["XML is not well-formed"])),
            4.0
        );
    }
}
