//! Cameras and lights.

use super::*;
use kawara::Settings;
use kawara::math::{DVec2, Lens, Span, Vec3};
use kawara::scene::{Falloff, Light, LightKind};
use std::f32::consts::PI;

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
fn blenders_lights_are_in_watts() {
    let light_element = light(
        Dae::new().written_by("Blender 3.6.2"),
        "point",
        "<color>1000 1000 1000</color>",
    );
    assert_eq!(
        (light_element.kind, light_element.colour.x.round()),
        (
            LightKind::Point {
                falloff: Falloff::default()
            },
            80.0
        )
    );
}

/// The square, and a second node with these contents. It can instance the camera `c` and the light `l`.
fn square_and(contents: &str, kind: &str, optics: &str) -> Dae {
    let camera = format!(
        r#"<camera id="c"><optics><technique_common><{kind}>{optics}</{kind}></technique_common></optics></camera>"#
    );
    let light = r#"<light id="l"><technique_common><directional/></technique_common></light>"#;
    Dae::new()
        .library("cameras", &camera)
        .library("lights", light)
        .nodes(&format!("<node>{INSTANCE}</node><node>{contents}</node>"))
}

const CAMERA: &str = r##"<instance_camera url="#c"/>"##;

#[test]
fn a_camera_with_two_extents_is_never_cropped_or_mirrored() {
    // At a distance of 1, each camera shows x from -1 to 1 and y from -0.5 to 0.5.
    for (kind, optics) in [
        (
            "perspective",
            "<xfov>90</xfov><aspect_ratio>2</aspect_ratio>",
        ),
        (
            "perspective",
            "<yfov>53.13</yfov><aspect_ratio>2</aspect_ratio>",
        ),
        ("perspective", "<xfov>90</xfov><yfov>53.13</yfov>"),
        ("orthographic", "<xmag>1</xmag><ymag>0.5</ymag>"),
        (
            "orthographic",
            "<xmag>1</xmag><aspect_ratio>2</aspect_ratio>",
        ),
    ] {
        for scale in ["1 1 1", "-2 1 1"] {
            let scene =
                square_and(&format!("<scale>{scale}</scale>{CAMERA}"), kind, optics).scene();
            let (_, camera) = scene.cameras().next().unwrap();
            let project = |width| {
                let picture = Settings::new(width, 100).picture();
                camera
                    .screen_from_world(DVec3::new(1.0, 0.5, -1.0), picture)
                    .unwrap()
                    .round()
            };
            assert_eq!(project(100), DVec2::new(100.0, 25.0), "{optics}");
            assert_eq!(project(400), DVec2::new(300.0, 0.0), "{optics}");
        }
    }
}

#[test]
fn a_defect_in_a_camera_or_a_light_does_not_lose_the_model() {
    let short_matrix = format!("<matrix>{}</matrix>", "1 ".repeat(15));
    let nested = format!("<node>{CAMERA}</node>");
    for instance in [CAMERA, r##"<instance_light url="#l"/>"##, &nested] {
        for (transform, words) in [
            (short_matrix.as_str(), "15 numbers"),
            ("<translate>1 two 3</translate>", "two"),
            ("<translate>1e300 0 0</translate>", "too large"),
        ] {
            let dae = square_and(
                &format!("{transform}{instance}"),
                "perspective",
                "<yfov>40</yfov>",
            );
            let scene = repaired(dae.load(), &[words, "left out"]);
            assert_eq!(area(&scene), 4.0);
            assert!(
                scene
                    .nodes()
                    .all(|(_, node)| node.camera.is_none() && node.light.is_none())
            );
        }
    }
}

#[test]
fn a_maya_camera_keeps_its_stated_extent() {
    let dae = square_and(
        CAMERA,
        "orthographic",
        "<ymag>1</ymag><aspect_ratio>5</aspect_ratio>",
    );
    let scene = dae.written_by("Maya 8.5 | ColladaMaya v3.02").scene();
    let (_, camera) = scene.cameras().next().unwrap();
    assert_eq!(camera.lens, Lens::Orthographic(Span::Vertical(2.0)));
}
