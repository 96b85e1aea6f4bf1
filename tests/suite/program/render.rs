//! `kawara render` with one picture, and the options that all drawing commands share.

use super::{BLUE, Desk, GREEN, RED, count, cube, extent};
use serde_json::json;
use std::fs;

/// One metre is 16 pixels.
const HEAD_ON: &str = "--eye 0,0,5 --target 0,0,0 --ortho 4";

#[test]
fn by_default_a_model_is_framed_from_three_quarters_on_a_transparent_background() {
    let desk = Desk::new();
    let ran = desk.succeed("render cube.gltf -o cube.png");
    assert_eq!((&*ran.out, &*ran.err), ("", ""));
    let picture = desk.picture("cube.png");
    assert_eq!(
        (picture.dimensions(), picture[(0, 0)].0),
        ((1280, 720), [0; 4])
    );
    let [red, green, blue] = [RED, GREEN, BLUE].map(|colour| count(&picture, colour));
    assert!(
        red > green && green > blue && blue > 10_000,
        "{red} {green} {blue}"
    );
    let [.., top, bottom] = extent(&picture).unwrap();
    assert!(
        (30..42).contains(&top) && (678..690).contains(&bottom),
        "{top} {bottom}"
    );
    assert!(
        picture.pixels().any(|pixel| (1..255).contains(&pixel[3])),
        "edges are smooth"
    );
}

#[test]
fn cameras_are_chosen_by_name_by_index_and_by_hand() {
    let desk = Desk::new();
    for (options, colour) in [
        ("--camera 0", RED),
        ("--camera side", GREEN),
        ("--camera 1", GREEN),
        ("--eye -6,0,0", GREEN),
        ("--eye '(0, 6, 0)' --target '0 0 0'", BLUE),
        ("--eye=0,-6,0 --fov 30", BLUE),
    ] {
        let picture = desk.draw("cube.gltf", &format!("{options} --samples 1"));
        assert_eq!(
            count(&picture, colour) + count(&picture, [0; 4]),
            64 * 64,
            "{options}"
        );
        assert_eq!(picture[(32, 32)].0, colour, "{options}");
    }
    assert_eq!(
        extent(&desk.draw("cube.gltf", HEAD_ON)),
        Some([16, 47, 16, 47])
    );
    assert_eq!(
        extent(&desk.draw("cube.gltf", "--camera front --ortho 8")),
        Some([24, 39, 24, 39])
    );
    assert_eq!(
        extent(&desk.draw("cube.gltf", "--eye 0,0,5 --target 0,0,0 --fov 90")),
        Some([24, 39, 24, 39])
    );
    let aside = "--eye 1,0,5 --target 1,0,0 --ortho 8";
    assert_eq!(
        extent(&desk.draw("cube.gltf", aside)),
        Some([16, 31, 24, 39])
    );
    assert_eq!(
        extent(&desk.draw("cube.gltf", &format!("{aside} --up 1,0,0"))),
        Some([24, 39, 32, 47])
    );
}

#[test]
fn the_up_axis_decides_what_is_on_top() {
    let desk = Desk::new();
    for (axis, top) in [("y", BLUE), ("Z", RED), ("x", GREEN)] {
        assert_eq!(
            desk.draw("cube.gltf", &format!("--up-axis {axis}"))[(32, 8)].0,
            top,
            "{axis}"
        );
    }
}

#[test]
fn the_background_suits_the_format() {
    let desk = Desk::new();
    for (name, options, corner) in [
        ("a.png", "--background teal", [0, 128, 128, 255]),
        ("a.webp", "", [0; 4]),
        ("a.jpg", "", [255; 4]),
        ("a.gif", "", [255; 4]),
        ("a.gif", "--background transparent", [0; 4]),
    ] {
        desk.succeed(&format!(
            "render cube.gltf -o {name} --size 64 {HEAD_ON} {options}"
        ));
        assert_eq!(desk.picture(name)[(0, 0)].0, corner, "{name} {options}");
    }
}

#[test]
fn the_files_lights_come_with_its_cameras() {
    let (desk, mut gltf) = (Desk::new(), cube());
    gltf["materials"][0] = json!({"pbrMetallicRoughness": {"metallicFactor": 0}});
    gltf["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "directional", "color": [0, 0, 1], "intensity": 3}]}});
    gltf["nodes"][1]["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});
    desk.write("lit.gltf", &gltf);
    let red_in_middle = |options: &str| desk.draw("lit.gltf", options)[(32, 32)][0];
    assert_eq!(
        [
            red_in_middle("--camera 0"),
            red_in_middle("--eye 0,0,6 --lights file")
        ],
        [0, 0]
    );
    assert!(
        red_in_middle("--eye 0,0,6") > 100 && red_in_middle("--camera 0 --lights studio") > 100
    );
    assert_eq!(
        [
            red_in_middle("--camera 0 --ambient 0.5"),
            red_in_middle("--camera 0 --shading unlit")
        ],
        [188, 255]
    );
}

#[test]
fn the_ground_shows_only_a_shadow_and_leaves_the_model_alone() {
    let desk = Desk::new();
    let (plain, grounded) = (
        desk.draw("cube.gltf", "--eye 5,6,9"),
        desk.draw("cube.gltf", "--eye 5,6,9 --ground"),
    );
    let pairs = || plain.pixels().zip(grounded.pixels());
    assert!(pairs().all(|(before, after)| before[3] < 255 || before == after));
    let shadow = pairs()
        .filter(|(before, after)| before[3] == 0 && after[3] > 20)
        .count();
    assert!((20..1000).contains(&shadow), "{shadow}");
    assert_eq!(grounded[(0, 63)][3], 0);
}

#[test]
fn threads_and_instruction_sets_change_no_byte() {
    let desk = Desk::new();
    desk.succeed("render cube.gltf -o a.png --size 150x90 --ground --threads 5");
    desk.succeed("render cube.gltf -o b.png --size 150x90 --ground --threads 1 --simd baseline");
    assert_eq!(
        std::fs::read(desk.path("a.png")).unwrap(),
        std::fs::read(desk.path("b.png")).unwrap()
    );
}

#[test]
fn an_empty_picture_is_written_and_says_why() {
    let desk = Desk::new();
    for (options, why) in [
        ("--eye 0,0,5 --target 0,0,9", "behind the camera"),
        ("--eye 40,0,5 --target 40,0,0", "outside the view"),
        ("--eye 0,0,0 --target 0,0,1", "--cull none"),
        ("--eye 0,0,5 --near 7", "--near"),
        ("--eye 0,0,5 --far 2", "--far"),
    ] {
        let err = desk
            .succeed(&format!(
                "render cube.gltf -o empty.png --size 16 {options}"
            ))
            .err;
        assert!(
            err.starts_with("warning: the picture is empty") && err.contains(why),
            "{options}: {err}"
        );
    }
    assert_eq!(
        count(
            &desk.draw("cube.gltf", "--eye 0,0,0 --target 0,0,1 --cull none"),
            RED
        ),
        64 * 64
    );
}

#[test]
fn mistakes_are_named_and_leave_nothing() {
    let desk = Desk::new();
    for (options, cause) in [
        ("--size 0x10", "1280x720"),
        ("--size 99999x1", "limit"),
        ("--size 30000x30000", "--limit pixels="),
        ("--size 64x64 --limit pixels=4k", "--limit pixels="),
        ("--limit triangles=5", "--limit triangles="),
        ("--limit trangles=5", "triangles"),
        ("--samples 2", "1, 4, 8"),
        ("--eye 1,2", "three numbers"),
        ("--eye 1,2,nan", "not a number"),
        ("--eye 1,1,1 --target 1,1,1", "--eye is at the target"),
        ("--target 1,1,1", "--eye"),
        ("--fov 180", "between 0 and 180"),
        ("--near 2 --far 1", "--near must be less"),
        ("--camera top", "camera 0 \"front\", camera 1 \"side\""),
        ("--camera 2", "no camera \"2\""),
        ("--animation run", "run"),
        ("--background reddish", "CSS colour"),
        ("--threads 0", "--threads"),
    ] {
        desk.fail(&format!("render cube.gltf -o out.png {options}"), cause);
    }
    desk.fail("render absent.dae -o out.png", "absent.dae");
    desk.fail("render cube.bin -o out.png", ".gltf");
    desk.fail("render cube.gltf -o out.xyz", ".png");
    desk.fail("render cube.gltf -o nowhere/out.png", "no folder nowhere");
    desk.succeed("render cube.gltf -o out.png --size 64x64 --limit pixels=4096");
}

#[test]
fn an_option_or_value_is_suggested_only_when_it_is_close() {
    let desk = Desk::new();
    for (arguments, suggestion) in [
        ("render cube.gltf -o a.png --shadws", Some("--shadows")),
        (
            "render cube.gltf -o a.png --shading nromals",
            Some("normals"),
        ),
        ("rendr", Some("render")),
        ("render cube.gltf -o a.png --shape", None),
        ("render cube.gltf -o a.png --shading wood", None),
        ("extract", None),
    ] {
        let message = desk.run(arguments).err;
        let tip = message.lines().find(|line| line.contains("similar"));
        assert_eq!(
            tip.and_then(|tip| tip.split('\'').nth(1)),
            suggestion,
            "{message}"
        );
    }
}

#[test]
fn a_models_own_texture_is_never_overwritten() {
    let (desk, mut gltf) = (Desk::new(), cube());
    desk.succeed("render cube.gltf -o cube.png --size 8");
    (gltf["images"], gltf["textures"]) = (json!([{"uri": "cube.png"}]), json!([{"source": 0}]));
    gltf["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    desk.write("cube.gltf", &gltf);
    desk.fail("render cube.gltf -o ./cube.png", "choose another name");
    assert_eq!(desk.picture("cube.png").width(), 8);
}

#[cfg(all(feature = "window", target_os = "linux"))]
#[test]
fn with_no_display_view_points_to_render() {
    Desk::new().fail(
        "view cube.gltf --camera side",
        "kawara render cube.gltf -o picture.png --camera side",
    );
}

#[test]
fn a_scene_file_takes_every_shading_mode_that_the_option_does() {
    let desk = Desk::new();
    let model = "version = 1\n[[model]]\nfile = 'cube.gltf'\n";
    fs::write(desk.path("plain.toml"), model).unwrap();
    for look in <kawara::pipeline::ShadingMode as clap::ValueEnum>::value_variants() {
        let name = clap::ValueEnum::to_possible_value(look)
            .unwrap()
            .get_name()
            .to_owned();
        fs::write(
            desk.path("look.toml"),
            format!("{model}[render]\nshading = '{name}'"),
        )
        .unwrap();
        assert!(
            desk.draw("look.toml", "") == desk.draw("plain.toml", &format!("--shading {name}")),
            "{name}"
        );
    }
}

#[test]
fn one_camera_of_a_split_screen_has_none_of_its_captions() {
    let desk = Desk::new();
    let text = include_str!("../../../scenes/split-screen.toml");
    let (pinned_only, _) = text
        .split_once("[[overlay]]\ntype = \"line\"\nanchor")
        .unwrap();
    let (no_overlays, _) = text.split_once("[[overlay]]").unwrap();
    let draw = |text, options| {
        fs::write(desk.path("split.toml"), text).unwrap();
        desk.draw("split.toml", options)
    };
    assert!(draw(text, "") != draw(pinned_only, ""));
    assert!(draw(text, "--camera 0") == draw(pinned_only, "--camera 0"));
    assert!(draw(text, "--camera 0") != draw(no_overlays, "--camera 0"));
}

#[test]
fn lights_that_overexpose_the_picture_are_named() {
    let desk = Desk::new();
    for (candela, options, is_burnt) in [
        (54_000, "", true),
        (54_000, "--lights studio", false),
        (110, "", false),
    ] {
        let mut gltf = cube();
        gltf["materials"][0] = json!({"pbrMetallicRoughness": {"baseColorFactor": [0.3, 0.3, 0.3, 1], "metallicFactor": 0}});
        gltf["extensions"] =
            json!({"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": candela}]}});
        gltf["nodes"][1]["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});
        desk.write("lamp.gltf", &gltf);
        let err = desk
            .succeed(&format!(
                "render lamp.gltf -o lamp.png --size 32 --camera front {options}"
            ))
            .err;
        assert_eq!(
            err.contains("overexposed") && err.contains("--lights studio"),
            is_burnt,
            "{candela}: {err}"
        );
    }
}
