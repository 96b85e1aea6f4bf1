//! Under each `--break`, `explain` describes the pipeline that drew the picture.

use super::{Desk, FLAT, ROOT, assert_near, numbers, scene, square};
use kawara::explain::{Explainer, Subject};
use kawara::pipeline::Break;
use kawara::scene::View;
use kawara::{Renderer, Samples, Settings};
use serde_json::{Value, json};

/// The text, on one line, and the JSON of an answer.
fn ask(desk: &Desk, question: &str) -> (String, Value) {
    let text = desk.succeed(&format!("explain {question}")).out;
    (
        text.split_whitespace().collect::<Vec<_>>().join(" "),
        desk.explained(question),
    )
}

fn ask_of_yard(question: &str) -> (String, Value) {
    ask(
        &Desk::new(),
        &format!("{} {question}", scene("course/yard.toml")),
    )
}

#[track_caller]
fn assert_says(text: &str, present: &[&str], absent: &[&str]) {
    for words in present {
        assert!(text.contains(words), "{words:?} is not in {text}");
    }
    for words in absent {
        assert!(!text.contains(words), "{words:?} is in {text}");
    }
}

#[test]
fn uncorrected_weights_are_not_called_perspective_correct() {
    let (_, correct) = ask_of_yard("--pixel 260,150 --samples 1");
    let (text, json) = ask_of_yard("--pixel 260,150 --samples 1 --break perspective-correction");
    assert_says(
        &text,
        &["uncorrected weights", "uncorrected depth"],
        &["perspective-correct", "linear depth"],
    );
    assert_eq!(json["broken"], json!(["perspective-correction"]));
    let sail = &json["triangles"][0];
    assert_near(
        numbers(&sail["barycentrics"]),
        &numbers(&sail["screen_barycentrics"]),
        1e-5,
    );
    let true_depth = correct["triangles"][0]["depth"].as_f64().unwrap();
    assert_near(sail["view_z"].as_f64(), &[true_depth], 1e-4);
    assert!((sail["depth"].as_f64().unwrap() - true_depth).abs() > 1e-3);
}

#[test]
fn a_vertex_behind_the_camera_is_divided_and_not_clipped() {
    // The point is at (0.25, -0.25, -1) in view space, which gives (-0.3125, 0.5) in NDC.
    let (text, json) = ask_of_yard("--point=0.25,1.25,-6 --break near-clipping");
    assert_says(
        &text,
        &["not tested", "lands in pixel 220,"],
        &["clipped", "OUTSIDE"],
    );
    assert_near(numbers(&json["ndc"]), &[-0.3125, 0.5], 1e-6);
    assert_near(
        numbers(&json["subpixel"]),
        &[220.0 * 256.0, 100.0 * 256.0],
        0.0,
    );
    assert_eq!(json["inside"]["near"], Value::Null);

    for question in ["--vertex path:0", "--triangle path:0", "--point 0,1.5,-4"] {
        assert_says(&ask_of_yard(question).0, &["clipped"], &[]);
        assert_says(
            &ask_of_yard(&format!("{question} --break near-clipping")).0,
            &[],
            &["clipped", "discarded"],
        );
    }
    assert_says(
        &ask_of_yard("--break near-clipping").0,
        &["near plane not used"],
        &[],
    );
}

#[test]
fn a_triangle_wholly_behind_the_camera_is_rasterized_without_near_clipping() {
    let desk = Desk::new();
    desk.write_scene(&square(
        "card",
        -40.0,
        "colour = 'red', double_sided = true",
    ));
    let options = "--eye 0,0,0 --target 0,0,1 --fov 90 --break near-clipping";
    assert_eq!(desk.draw("scene.toml", options)[(30, 25)][3], 255);
    let (text, _) = ask(
        &desk,
        &format!("scene.toml --size 64 {options} --triangle card:0"),
    );
    assert_says(&text, &["It is rasterized"], &["discarded"]);
}

#[test]
fn without_the_depth_test_nothing_loses_it_and_no_depth_is_stored() {
    let desk = Desk::new();
    desk.write_scene(
        &(square("near", 0.0, "colour = 'red'") + &square("far", 5.0, "colour = 'lime'")),
    );
    let frame = format!("scene.toml --size 64 {FLAT} --break depth-test");
    let (text, json) = ask(&desk, &format!("{frame} --pixel 22,28"));
    assert_says(
        &text,
        &["overwritten by #2"],
        &["lost the depth test", "won the depth test"],
    );
    let sample = &json["triangles"][0]["samples"][0];
    assert_eq!(sample["fate"], "overwritten");
    assert_eq!(sample["lost_to"], 1);
    assert_eq!(sample["stored_depth"], Value::Null);

    let (text, json) = ask(&desk, &format!("{frame} --vertex near:0"));
    assert_says(&text, &[], &["stored depth"]);
    assert_eq!(json["stored_depth"], Value::Null);
    assert_says(
        &ask(&desk, &frame).0,
        &["overwritten by later objects"],
        &["hidden behind"],
    );
}

#[test]
fn without_the_fill_rule_a_seam_is_explained() {
    let desk = Desk::new();
    desk.write_scene(&square("card", 0.0, "colour = 'red'"));
    let frame = format!("scene.toml --size 64 {FLAT} --samples 1 --break fill-rule");
    let (text, json) = ask(&desk, &format!("{frame} --pixel 31,32"));
    assert_says(
        &text,
        &["not covered: exactly on an edge"],
        &[">= 0", "clipped"],
    );
    assert_eq!(json["rgba"][3], 0);
    assert_says(
        &ask(&desk, &format!("{frame} --triangle card:0")).0,
        &["> 0"],
        &[">= 0"],
    );
}

#[test]
fn without_sub_pixel_precision_the_printed_rounding_is_to_whole_pixels() {
    // Unbroken, the vertex is at (184.2891, 290.9091).
    let (text, json) = ask_of_yard("--vertex sail:0 --break sub-pixel-precision");
    assert_says(
        &text,
        &[
            "Snap to whole pixels",
            "256 * round(184.28",
            "pixel 184,291",
        ],
        &["round(256"],
    );
    assert_eq!(json["subpixel"], json!([184 * 256, 291 * 256]));

    let (text, json) = ask_of_yard("--vertex sail:0 --size 641x400 --break sub-pixel-precision");
    assert_says(&text, &["- 0.5) + 0.5)"], &[]);
    assert_eq!(json["subpixel"][0], 184 * 256 + 128);
}

#[test]
fn back_faces_mip_levels_and_colours_follow_their_breaks() {
    let (text, _) = ask_of_yard("--pixel 420,280 --break back-face-culling");
    assert_says(&text, &["crate:11"], &["culled"]);

    let mip_level = |options| {
        ask_of_yard(&format!("--size 64x40 --pixel 10,30 {options}")).1["triangles"][0]["mip_level"]
            .as_f64()
    };
    assert!(mip_level("").unwrap() > 0.0);
    assert_eq!(mip_level("--break mipmaps"), Some(0.0));

    // The first pixel shows the sail, and the second the background.
    for pixel in ["260,150", "5,5"] {
        let (text, json) = ask_of_yard(&format!("--pixel {pixel} --break linear-light"));
        assert_says(&text, &["work on sRGB values"], &[]);
        let scaled = numbers(&json["resolved"])
            .into_iter()
            .map(|value| 255.0 * value);
        assert_near(scaled, &numbers(&json["rgba"]), 0.6);
    }
}

#[test]
fn the_stated_blend_order_is_the_one_that_was_used() {
    let desk = Desk::new();
    desk.write_scene(
        &(square("near", 0.0, "opacity = 0.5") + &square("far", 5.0, "opacity = 0.5")),
    );
    for (option, order, first_layer) in [
        ("", "from back to front", 1),
        ("--break alpha-sorting", "in scene order", 0),
        ("--break depth-test", "in scene order", 0),
        (
            "--break per-pixel-alpha-order",
            "in the order of their objects' depths",
            1,
        ),
    ] {
        let (text, json) = ask(
            &desk,
            &format!("scene.toml --size 64 {FLAT} --pixel 22,28 {option}"),
        );
        assert_says(&text, &[&format!("Layers are blended {order}:")], &[]);
        assert_eq!(
            json["samples"][0]["blends"][0]["triangle"], first_layer,
            "{option}"
        );
    }
}

/// Calls `check` with the course's scene, drawn small with one part switched off.
fn with_broken_yard(part: Break, check: impl FnOnce(Explainer)) {
    let loaded = kawara::import::load(
        format!("{ROOT}/scenes/course/yard.toml"),
        &Default::default(),
    )
    .unwrap();
    let settings = Settings {
        width: 80,
        height: 50,
        samples: Samples::Four,
        broken: part.into(),
        ..loaded.settings.unwrap()
    };
    let view = View {
        camera: loaded.scene.camera(loaded.camera.unwrap()).unwrap(),
        viewport: settings.picture(),
    };
    check(Explainer {
        scene: &loaded.scene,
        views: &[view],
        settings: &settings,
    });
}

#[test]
fn under_every_break_the_printed_rules_give_the_reported_coverage_and_colour() {
    let renderer = &mut Renderer::new();
    let mut random = fastrand::Rng::with_seed(3);
    for &part in Break::ALL {
        with_broken_yard(part, |explainer| {
            for _ in 0..150 {
                let json = explainer
                    .pixel(renderer, [random.u32(..80), random.u32(..50)])
                    .unwrap()
                    .json;
                assert_eq!(json["encoded"], json["rgba"], "{part:?}");
                super::explain::check_arithmetic(&json);
                for triangle in json["triangles"].as_array().unwrap() {
                    if triangle["clipped"] == false {
                        check_coverage(triangle);
                    }
                }
            }
        });
    }
}

fn check_coverage(triangle: &Value) {
    for sample in triangle["samples"].as_array().unwrap() {
        let is_inside = (0..3).all(|edge| {
            let value = sample["edge_values"][edge].as_i64().unwrap();
            value > 0 || value == 0 && triangle["piece"]["edges"][edge]["inclusive"] == true
        });
        assert_eq!(is_inside, sample["fate"] != "missed", "{triangle}");
    }
}

#[test]
fn a_lesson_does_not_teach_what_is_switched_off() {
    let false_statements = [
        (
            Break::PerspectiveCorrection,
            "Perspective correction divides",
        ),
        (Break::DepthTest, "holds the nearest"),
        (Break::NearClipping, "are clipped at the near"),
        (Break::BackFaceCulling, "distinguishes a front face"),
        (Break::FillRule, ">= 0"),
        (Break::SubPixelPrecision, "to 256ths"),
        (Break::Mipmaps, "sampled at a mip level"),
        (Break::AlphaSorting, "back to front"),
        (Break::PerPixelAlphaOrder, "back to front"),
        (Break::LinearLight, "in linear light"),
    ];
    let lesson_text = |explainer: Explainer| -> String {
        let lesson = explainer
            .lesson(&mut Renderer::new(), &Subject::default(), [32, 20])
            .unwrap();
        lesson
            .steps
            .iter()
            .map(|step| format!("{} {} {}", step.idea, step.caption, step.numbers))
            .collect()
    };
    for (part, statement) in false_statements {
        with_broken_yard(part, |explainer| {
            assert_says(&lesson_text(explainer), &[], &[statement]);
            let settings = &Settings {
                broken: Default::default(),
                ..*explainer.settings
            };
            assert_says(
                &lesson_text(Explainer {
                    settings,
                    ..explainer
                }),
                &[statement],
                &[],
            );
        });
    }
}
