//! The scenes that valid files produce.

use super::{load, load_with_files};
use kawara::import::{self, MemoryResolver, Options};
use kawara::math::{Axes, DQuat, DVec3, EulerXyz, HeadingPitchBank, Lens, Rect, Span, Transform};
use kawara::scene::{AlphaMode, Anchor, LightKind};
use kawara::shading::Shading;
use kawara::{Colour, Samples, Scene};
use std::sync::Arc;

fn placed(scene: &Scene, name: &str) -> Transform {
    scene.world_from_node(scene.find(name).unwrap())
}

fn placed_at(time: f64, keys: &str) -> Transform {
    let mut scene = load(&format!("[[group]]\nname = 'it'\n{keys}"))
        .unwrap()
        .scene;
    scene.set_time(time);
    placed(&scene, "it")
}

fn png(image: impl Into<image::DynamicImage>) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image
        .into()
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}

#[test]
fn the_four_rotations_follow_the_conventions() {
    let (position, scale) = (DVec3::new(1.0, 2.0, 3.0), DVec3::new(2.0, 3.0, 4.0));
    let looking = Axes::default().look_at(position, DVec3::new(-4.0, 0.0, 1.0));
    for (keys, turn) in [
        (
            "euler = [10, 20, 30]",
            EulerXyz::from_degrees(10.0, 20.0, 30.0).into(),
        ),
        (
            "heading_pitch_bank = [10, 20, 30]",
            HeadingPitchBank::from_degrees(10.0, 20.0, 30.0).into(),
        ),
        (
            "quaternion = [1, 2, 3, 4]",
            DQuat::from_xyzw(1.0, 2.0, 3.0, 4.0).normalize(),
        ),
        ("look_at = [-4, 0, 1]", DQuat::from_mat3(&looking.matrix3)),
        (
            "look_at = [1, 2, 9]\nup = [-1, 0, 0]",
            EulerXyz::from_degrees(0.0, 0.0, 90.0).into(),
        ),
        (
            "look_at = [1, -5, 3]",
            EulerXyz::from_degrees(90.0, 0.0, 0.0).into(),
        ),
    ] {
        let found = placed_at(
            0.0,
            &format!("position = [1, 2, 3]\nscale = [2, 3, 4]\n{keys}"),
        );
        assert!(
            found.abs_diff_eq(
                Transform::from_scale_rotation_translation(scale, turn, position),
                1e-12
            ),
            "{keys}"
        );
    }
}

#[test]
fn keyframes_interpolate_in_the_form_they_are_written_in() {
    let nose = |time, keys: &str| placed_at(time, keys).z_axis;
    let spin = "keyframes = [{ time = 0, euler = [0, 0, 0] }, { time = 4, euler = [0, 360, 0] }]";
    assert!(nose(1.0, spin).abs_diff_eq(DVec3::X, 1e-12));
    assert!(nose(5.0, spin).abs_diff_eq(DVec3::Z, 1e-12));
    assert!(nose(5.0, &format!("repeat = 'loop'\n{spin}")).abs_diff_eq(DVec3::X, 1e-12));
    assert!(nose(5.0, &format!("repeat = 'bounce'\n{spin}")).abs_diff_eq(DVec3::NEG_X, 1e-12));
    assert!(nose(1.0, &format!("interpolation = 'step'\n{spin}")).abs_diff_eq(DVec3::Z, 1e-12));

    let climb = "keyframes = [{ time = 0, heading_pitch_bank = [0, 0, 0] }, { time = 2, heading_pitch_bank = [0, 180, 0] }]";
    assert!(nose(1.0, climb).abs_diff_eq(DVec3::Y, 1e-12));
    let slerp = "keyframes = [{ time = 0, quaternion = [0, 0, 0, 1] }, { time = 3, quaternion = [0, 1, 0, 1] }]";
    assert!((nose(1.0, slerp).x - 0.5).abs() < 1e-9);

    let pass = "look_at = [0, 0, 0]\nkeyframes = [{ time = 0, position = [-1, 1, 0] }, { time = 2, position = [-1, -1, 0], scale = 2 }]";
    assert!(nose(1.0, pass).abs_diff_eq(DVec3::X * 2.0, 1e-12));
    assert!(
        (placed_at(0.5, &format!("interpolation = 'ease'\n{pass}"))
            .translation
            .y
            - 0.6875)
            .abs()
            < 1e-9
    );
}

#[test]
fn a_parent_may_come_later_or_lie_inside_a_model() {
    let arm =
        "version = 1\n[[group]]\nname = 'hand'\nposition = [0, 1, 0]\n[[shape]]\ntype = 'box'";
    let text = "[[group]]\nname = 'cup'\nparent = 'left/hand'\nposition = [0, 0, 1]
        [[model]]\nfile = 'arm.toml'\nmaterial = { colour = 'red' }
        [[model]]\nname = 'left'\nfile = 'ARM.toml'\nposition = [5, 0, 0]\nscale = 2";
    let files = MemoryResolver::default().with("arm.toml", arm.as_bytes());
    let loaded = load_with_files(text, &files, &Options::default()).unwrap();
    assert_eq!(
        placed(&loaded.scene, "cup").translation,
        DVec3::new(5.0, 2.0, 2.0)
    );
    assert_eq!(
        loaded.files,
        ["scene.toml", "arm.toml"].map(std::path::Path::new)
    );

    let parts: Vec<_> = loaded
        .scene
        .nodes()
        .flat_map(|(_, node)| &node.parts)
        .collect();
    assert!(Arc::ptr_eq(&parts[0].mesh, &parts[1].mesh));
    assert_eq!(
        [parts[0].material.base, parts[1].material.base],
        [Colour::WHITE, Colour::linear(1.0, 0.0, 0.0)]
    );
}

#[test]
fn shading_and_alpha_follow_from_the_keys() {
    let image = |alpha| {
        png(image::RgbaImage::from_fn(2, 1, |x, _| {
            [9, 9, 9, [255, alpha][x as usize]].into()
        }))
    };
    let files = MemoryResolver::default()
        .with("leaf.png", image(0))
        .with("veil.png", image(99));
    let material = |keys: &str| {
        let loaded = load_with_files(
            &format!("[material.m]\n{keys}\n[[shape]]\ntype = 'box'\nmaterial = 'm'"),
            &files,
            &Options::default(),
        );
        loaded.unwrap().scene.nodes().next().unwrap().1.parts[0]
            .material
            .clone()
    };
    assert!(matches!(material("").shading, Shading::Lambert));
    assert!(matches!(
        material("shininess = 9").shading,
        Shading::Blinn { shininess: 9.0, .. }
    ));
    assert!(matches!(
        material("metallic = 1").shading,
        Shading::MetallicRoughness {
            metallic: 1.0,
            roughness: 0.5
        }
    ));
    for (keys, alpha) in [
        ("colour = 'red'", AlphaMode::Opaque),
        ("colour = '#f008'", AlphaMode::Blend),
        ("opacity = 0.5", AlphaMode::Blend),
        ("texture = 'leaf.png'", AlphaMode::Mask(0.5)),
        ("texture = { file = 'veil.png' }", AlphaMode::Blend),
        ("texture = 'veil.png'\ncutoff = 0.25", AlphaMode::Mask(0.25)),
        ("texture = 'veil.png'\nalpha = 'opaque'", AlphaMode::Opaque),
        ("shading = 'shadow-catcher'", AlphaMode::Blend),
    ] {
        assert_eq!(material(keys).alpha, alpha, "{keys}");
    }
}

#[test]
fn a_missing_texture_is_a_warning_with_its_place() {
    let loaded = load("[[shape]]\ntype = 'box'\nmaterial = { texture = 'lost.png' }").unwrap();
    assert!(
        loaded.warnings[0]
            .to_string()
            .starts_with("scene.toml, line 4, column 24: \"lost.png\" was not found")
    );
}

#[test]
fn settings_cameras_lights_viewports_and_overlays_arrive() {
    let text = "[render]\nsize = [300, 100]\nsamples = 8\nbackground = 'white'\nshadows = true
        [[light]]\ntype = 'spot'\ncolour = 'red'\nintensity = 3\nangle = 40\nshadows = true
        [[camera]]\nname = 'a'\northo = 2\nnear = -1
        [[camera]]\nname = 'b'
        [[viewport]]\ncamera = 'b'\ncorner = [0.25, 0]
        [[overlay]]\ntype = 'text'\ntext = 'A'\nnode = 'a'";
    let loaded = load(text).unwrap();
    let (scene, settings) = (loaded.scene, loaded.settings.unwrap());
    assert_eq!(
        (settings.samples, settings.background, settings.shadows),
        (Samples::Eight, Colour::WHITE, true)
    );
    assert_eq!(loaded.camera, scene.find("a"));
    assert_eq!(
        scene.camera(loaded.camera.unwrap()).unwrap().lens,
        Lens::Orthographic(Span::Vertical(2.0))
    );
    assert_eq!(
        scene.views(settings.picture())[0].viewport,
        Rect {
            x: 75,
            y: 0,
            width: 225,
            height: 100
        }
    );
    assert_eq!(
        scene.overlays[0].place.anchor,
        Anchor::Point {
            node: scene.find("a"),
            point: DVec3::ZERO
        }
    );
    let light = scene.nodes().next().unwrap().1.light.as_ref().unwrap();
    assert_eq!(
        (light.colour.to_array(), light.shadows),
        ([3.0, 0.0, 0.0], true)
    );
    assert!(
        matches!(light.kind, LightKind::Spot { outer_angle, .. } if outer_angle == 40f64.to_radians() as f32)
    );
}

#[test]
fn things_stand_on_terrain_and_emitters_are_running_at_time_zero() {
    let slope = png(image::GrayImage::from_fn(2, 2, |x, _| {
        [255 * x as u8].into()
    }));
    let text = "[[terrain]]\nname = 'slope'\nimage = 'slope.png'\nsize = [4, 8, 4]\nposition = [0, 10, 0]
        [[emitter]]\nname = 'fire'\nparent = 'slope'\non_ground = true\nposition = [1, 0.5, 0]\nrate = 50";
    let scene = load_with_files(
        text,
        &MemoryResolver::default().with("slope.png", slope),
        &Options::default(),
    )
    .unwrap()
    .scene;
    assert_eq!(
        placed(&scene, "fire").translation,
        DVec3::new(1.0, 16.5, 0.0)
    );
    assert_eq!(
        scene
            .ground_under(DVec3::new(1.0, 99.0, 0.0))
            .unwrap()
            .position
            .y,
        16.0
    );
    assert_eq!(
        scene
            .nodes()
            .nth(1)
            .unwrap()
            .1
            .particles
            .as_ref()
            .unwrap()
            .sprites
            .len(),
        100
    );
}

#[test]
fn a_file_means_the_same_however_an_editor_saves_it() {
    let clean = "version = 1\n[[group]]\nname = \"瓦é\"\nposition = [1, 2000, 3]\n";
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(order)
            .collect()
    };
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', " \t\r\n"),
        clean
            .replace("[[group]]", "[group]")
            .replace("1, 2000, 3", "1.0, 2_000, +3e0,"),
    ];
    for bytes in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        let loaded = import::load_bytes(
            "SCENE.TOML",
            &bytes,
            &MemoryResolver::default(),
            &Options::default(),
        )
        .unwrap();
        assert_eq!(
            placed(&loaded.scene, "瓦é").translation,
            DVec3::new(1.0, 2000.0, 3.0)
        );
    }
}
