//! `kawara explain` as text and JSON.

use super::{Desk, FLAT, ROOT, assert_near, numbers, scene, square};
use kawara::explain::Explainer;
use kawara::scene::View;
use kawara::{Picture, Renderer, Samples, Settings};
use serde_json::{Value, json};
use std::fs;

#[test]
fn a_pixels_history_ends_in_the_rendered_pixel_in_every_gallery_scene() {
    let files = fs::read_dir(format!("{ROOT}/scenes"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut gallery: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|ending| ending == "toml"))
        .collect();
    gallery.sort();
    assert!(gallery.len() >= 9);
    let mut random = fastrand::Rng::with_seed(6);
    let renderer = &mut Renderer::new();
    let mut blends = 0;
    for path in gallery {
        let loaded = kawara::import::load(&path, &Default::default()).unwrap();
        let mut scene = loaded.scene;
        for samples in [Samples::One, Samples::Four, Samples::Eight] {
            scene.set_time(3.0 * random.f64());
            let settings = Settings {
                width: 240,
                height: 135,
                samples,
                ..loaded.settings.unwrap()
            };
            let camera = loaded
                .camera
                .and_then(|node| scene.camera(node))
                .unwrap_or_else(|| scene.framed_camera(16.0 / 9.0));
            let mut views = scene.views(settings.picture());
            views.extend(views.is_empty().then_some(View {
                camera,
                viewport: settings.picture(),
            }));
            let mut picture = Picture::new(settings.width, settings.height);
            renderer
                .render_into(&scene, &views, &settings, picture.as_chunks_mut().0)
                .unwrap();

            for _ in 0..8 {
                let pixel @ [x, y] = [random.u32(..settings.width), random.u32(..settings.height)];
                let json = Explainer {
                    scene: &scene,
                    views: &views,
                    settings: &settings,
                }
                .pixel(renderer, pixel)
                .unwrap()
                .json;
                assert_eq!(
                    json["rgba"],
                    json!(picture[(x, y)].0),
                    "{} at {x},{y} with {samples:?}",
                    path.display()
                );
                assert!(!scene.overlays.is_empty() || json["encoded"] == json["rgba"]);
                blends += check_arithmetic(&json);
            }
        }
    }
    assert!(blends > 100, "only {blends} blend steps were checked");
}

/// Recomputes the pixel from the steps that are given, and returns how many of those were blends.
pub(super) fn check_arithmetic(pixel: &Value) -> usize {
    let samples = pixel["samples"].as_array().unwrap();
    let mut sum = [0.0; 4];
    let mut blends = 0;
    for sample in samples {
        let mut colour = numbers(&sample["start"]);
        for step in sample["blends"].as_array().unwrap() {
            let layer =
                numbers(&pixel["triangles"][step["triangle"].as_u64().unwrap() as usize]["colour"]);
            colour = colour
                .iter()
                .zip(&layer)
                .map(|(behind, own)| own + (1.0 - layer[3]) * behind)
                .collect();
            assert_near(numbers(&step["result"]), &colour, 1e-4);
            blends += 1;
        }
        assert_near(numbers(&sample["colour"]), &colour, 1e-4);
        sum = std::array::from_fn(|channel| sum[channel] + colour[channel].min(1.0));
    }
    if !samples.is_empty() {
        let resolved = numbers(&pixel["resolved"])
            .into_iter()
            .map(|light| light.min(1.0));
        assert_near(resolved, &sum.map(|sum| sum / samples.len() as f64), 1e-4);
    }
    blends
}

#[test]
fn the_command_gives_the_pixel_that_render_writes() {
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(7));
    let cases = [
        ("cube.gltf".into(), "--samples 1"),
        (scene("course/yard.toml"), "--shading normals"),
        (scene("course/yard.toml"), "--shading tiles"),
        (
            scene("course/yard.toml"),
            "--break linear-light,depth-test --samples 8",
        ),
        (scene("split-screen.toml"), "--time 0.7"),
    ];
    for (input, options) in cases {
        let picture = desk.draw(&input, options);
        for _ in 0..3 {
            let [x, y] = [random.u32(12..52), random.u32(12..52)];
            let json = desk.explained(&format!("{input} --size 64x64 {options} --pixel {x},{y}"));
            assert_eq!(
                json["rgba"],
                json!(picture[(x, y)].0),
                "{input} {options} at {x},{y}"
            );
        }
    }
}

#[test]
fn every_outcome_is_reported() {
    let desk = Desk::new();
    let layers = [
        ("too near", -45.0, "colour = 'red'", "", "clipped"),
        (
            "turned",
            -3.0,
            "colour = 'red'",
            "euler = [0, 180, 0]\n",
            "culled",
        ),
        (
            "leaf",
            -2.0,
            "opacity = 0.2, alpha = 'mask'",
            "",
            "failed-alpha-test",
        ),
        ("glass", -1.0, "opacity = 0.5", "", "blended"),
        ("wall", 0.0, "colour = 'red'", "", "won"),
        ("beyond", 1.0, "colour = 'red'", "", "lost-depth-test"),
    ];
    desk.write_scene(
        &layers
            .map(|(name, z, material, more, _)| square(name, z, material) + more)
            .concat(),
    );
    let question = format!("scene.toml --size 64 {FLAT} --near 10 --pixel 22,28");
    let json = desk.explained(&question);
    assert_eq!(json["triangles"].as_array().unwrap().len(), layers.len());
    for (found, (name, z, .., fate)) in json["triangles"].as_array().unwrap().iter().zip(layers) {
        assert_eq!(
            (&found["name"], &found["samples"][3]["fate"]),
            (&json!(name), &json!(fate))
        );
        assert_near(found["depth"].as_f64(), &[50.0 + z], 1e-3);
    }
    assert_eq!(json["triangles"][5]["samples"][0]["lost_to"], 4);
    assert_near(
        numbers(&json["triangles"][4]["uv"]),
        &[6.5 / 32.0, 12.5 / 32.0],
        1e-5,
    );
    let text = desk.succeed(&format!("explain {question}")).out;
    for words in [
        "clipped by the near",
        "back face",
        "failed the alpha test",
        "blended",
        "won",
        "lost the depth test to #5",
    ] {
        assert!(text.contains(words), "{words:?} in {text}");
    }
}

#[test]
fn each_printed_matrix_takes_the_point_to_the_next_space() {
    let desk = Desk::new();
    let yard = scene("course/yard.toml");
    let questions = [
        format!("{yard} --vertex sail:2"),
        format!("{yard} --point=-1,2,3 --ortho 9"),
        "cube.gltf --vertex cube:13 --eye 3,4,5".into(),
    ];
    for question in questions {
        let json = desk.explained(&question);
        for [from, to] in [["model", "world"], ["world", "view"], ["view", "clip"]] {
            let point = [numbers(&json[from]), vec![1.0]].concat();
            let rows = json[format!("{to}_from_{from}")]
                .as_array()
                .unwrap()
                .iter()
                .map(numbers);
            let product = rows.map(|row| row.iter().zip(&point).map(|(a, b)| a * b).sum::<f64>());
            assert_near(product, &numbers(&json[to]), 1e-5);
        }
        let ([x, y, _, w], [.., width, height]) = (four(&json["clip"]), four(&json["viewport"]));
        let screen = [(1.0 + x / w) * width / 2.0, (1.0 - y / w) * height / 2.0];
        assert_near(numbers(&json["screen"]), &screen, 1e-6);
        assert_near(
            numbers(&json["subpixel"]),
            &screen.map(|pixels| 256.0 * pixels),
            0.51,
        );
        assert_near(numbers(&json["pixel"]), &screen.map(f64::floor), 0.0);
    }
}

fn four(list: &Value) -> [f64; 4] {
    numbers(list).try_into().unwrap()
}

#[test]
fn a_split_screen_answers_for_each_viewport() {
    let json = Desk::new().explained(&format!("{} --point 0,0,0", scene("split-screen.toml")));
    assert_eq!(
        (&json["view_index"], &json["other_views"][0]["view_index"]),
        (&json!(0), &json!(1))
    );
    assert_ne!(json["viewport"], json["other_views"][0]["viewport"]);
}

#[test]
fn objects_are_found_by_name_by_number_and_through_groups() {
    let desk = Desk::new();
    let inner = square("a:b", 1.0, "colour = 'red'")
        + "parent = 'both'\n"
        + &square("0", 2.0, "colour = 'red'")
        + "parent = 'both'\n";
    desk.write_scene(&format!("[[group]]\nname = 'both'\n{inner}"));
    for (address, z) in [
        ("a:b:0", 1.0),
        ("1:3", 1.0),
        ("both:3", 1.0),
        ("both:4", 2.0),
        ("0:0", 2.0),
        ("@0:0", 1.0),
    ] {
        assert_eq!(
            desk.explained(&format!("scene.toml --vertex {address}"))["world"][2],
            z,
            "{address}"
        );
    }
}

#[test]
fn the_suggested_question_can_be_pasted_into_a_shell() {
    let desk = Desk::new();
    for (name, address) in [
        ("left_arm.1", "left_arm.1:0"),
        ("a b;c", "@0:0"),
        ("-v", "@0:0"),
        ("@1", "0:0"),
    ] {
        let mut cube = crate::program::cube();
        cube["nodes"][0]["name"] = name.into();
        desk.write("cube.gltf", &cube);
        assert!(
            desk.succeed("explain cube.gltf --size 16")
                .out
                .contains(&format!("--vertex {address} ")),
            "{name}"
        );
        desk.succeed(&format!("explain cube.gltf --size 16 --vertex {address}"));
    }
}

#[test]
fn a_question_without_an_answer_says_what_to_ask() {
    let desk = Desk::new();
    let wrong = [
        ("--vertex cub:0", "the scene has cube"),
        ("--vertex cube", "sail:2"),
        ("--triangle cube:12", "cube has 12 triangles"),
        ("--vertex front:0", "0 vertices"),
        ("--pixel 1280,0", "1280x720"),
        ("--pixel -1,5", "whole numbers from 0"),
        ("--point 1,2", "three numbers"),
        ("--pixel 1,1 --vertex cube:0", "one at a time"),
        ("-o lesson.png", ".html"),
        ("-o lesson.html --json", "cannot be used with"),
        ("-o lesson.html --pixel 0,720", "outside the picture"),
    ];
    for (options, cause) in wrong {
        desk.fail(&format!("explain cube.gltf {options}"), cause);
    }
    desk.write_scene("");
    desk.fail("explain scene.toml -o lesson.html", "no geometry");
    assert!(
        desk.succeed("explain scene.toml")
            .out
            .contains("no geometry")
    );
}

#[test]
fn a_name_cannot_act_on_the_terminal_or_imitate_a_line() {
    let desk = Desk::new();
    let mut cube = crate::program::cube();
    cube["nodes"][0]["name"] = "\u{1b}[2J\nVerdict\u{202e}".into();
    desk.write("cube.gltf", &cube);
    for question in [
        "",
        "--pixel 640,360",
        "--vertex 0:0",
        "--triangle 0:0",
        "--json",
        "--pixel 640,360 --json",
    ] {
        let out = desk.succeed(&format!("explain cube.gltf {question}")).out;
        assert!(
            out.contains("Verdict")
                && !out.contains(['\u{1b}', '\u{202e}'])
                && !out.contains("\nVerdict"),
            "{out}"
        );
    }
}
