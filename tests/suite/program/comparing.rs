//! `diff`, `check` and the golden assertions.

use super::{Desk, cube};
use kawara::Picture;
use serde_json::{Value, json};

/// `a.png` is grey. `b.png` differs by 2 in five pixels of the top row, and by 40 in one of the bottom row.
fn pictures() -> Desk {
    let (desk, mut picture) = (
        Desk::new(),
        Picture::from_pixel(20, 10, [100, 100, 100, 255].into()),
    );
    picture.save(desk.path("a.png")).unwrap();
    (3..8).for_each(|x| picture.put_pixel(x, 0, [102, 100, 99, 255].into()));
    picture.put_pixel(15, 9, [100, 60, 100, 255].into());
    picture.save(desk.path("b.png")).unwrap();
    desk
}

#[test]
fn diff_is_exact_and_gives_its_statistics() {
    let desk = pictures();
    assert_eq!(desk.succeed("diff a.png a.png").out, "no pixel differs\n");
    let ran = desk.run("diff a.png b.png --json --max-distance 1 -o d.png");
    let report: Value = serde_json::from_str(&ran.out).unwrap();
    let statistics = json!(
        [
            "passed", "compared", "changed", "beyond", "distance", "region"
        ]
        .map(|key| &report[key])
    );
    assert_eq!(
        (ran.code, statistics),
        (Some(1), json!([false, 200, 6, 6, 40, [3, 0, 13, 10]]))
    );
    let psnr = 10.0 * libm::log10(255.0 * 255.0 / ((5.0 * 5.0 + 1600.0) / 600.0));
    assert!((report["psnr"].as_f64().unwrap() - psnr).abs() < 1e-9);
    assert!((0.001..0.1).contains(&report["flip"].as_f64().unwrap()));
    assert_eq!(super::count(&desk.picture("d.png"), [220, 0, 30, 255]), 6);

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        desk.command("diff a.png b.png")
            .stdout(writer)
            .status()
            .unwrap()
            .code(),
        Some(1)
    );
}

#[test]
fn each_limit_passes_at_its_boundary_and_fails_beyond_it() {
    let desk = pictures();
    Picture::from_fn(20, 10, |_, y| [255 * u8::from(y < 9); 4].into())
        .save(desk.path("mask.png"))
        .unwrap();
    for (passing, failing) in [
        ("--max-distance 40", "--max-distance 39"),
        ("--max-pixels 6", "--max-pixels 5"),
        ("--max-pixels 3%", "--max-pixels 2.9%"),
        (
            "--max-distance 2 --max-pixels 1",
            "--max-distance 1 --max-pixels 1",
        ),
        ("--mask mask.png --max-distance 2", "--mask mask.png"),
        ("--min-psnr 43.8", "--min-psnr 43.9"),
        ("--max-flip 0.1", "--max-flip 0.001"),
        (
            "--min-psnr 40 --max-pixels 6",
            "--min-psnr 40 --max-pixels 0",
        ),
    ] {
        let codes =
            [passing, failing].map(|limits| desk.run(&format!("diff a.png b.png {limits}")).code);
        assert_eq!(codes, [Some(0), Some(1)], "{passing}");
    }
}

#[test]
fn diff_never_passes_what_it_could_not_compare() {
    let desk = pictures();
    Picture::new(10, 20).save(desk.path("tall.png")).unwrap();
    Picture::new(20, 10)
        .save(desk.path("transparent.png"))
        .unwrap();
    let ran = desk.run("diff a.png tall.png --max-pixels 100%");
    assert_eq!(
        (ran.code, &*ran.out),
        (Some(1), "the sizes differ: 20x10 before, 10x20 after\n")
    );
    desk.fail("diff a.png b.png --mask tall.png", "the mask is 10x20");
    desk.fail(
        "diff a.png b.png --mask transparent.png",
        "hides every pixel",
    );
    for name in ["turntable.gif", "turntable.apng"] {
        desk.succeed(&format!(
            "render cube.gltf -o {name} --size 8 --turntable --frames 2"
        ));
        desk.fail(&format!("diff {name} {name}"), "is an animation");
    }
    desk.fail("diff a.png b.png --limit pixels=199", "limit");
    desk.fail("diff a.png b.png -o b.png", "choose another name");
    desk.fail("diff a.png missing.png", "missing.png");
}

#[test]
fn pictures_of_more_than_8_bits_are_compared_exactly() {
    let desk = pictures();
    let statistics = |words: &str| {
        let report: Value =
            serde_json::from_str(&desk.run(&format!("diff {words} --json")).out).unwrap();
        json!(["passed", "changed", "distance"].map(|key| &report[key]))
    };
    let mut grey = image::ImageBuffer::from_pixel(20, 10, image::Luma([100u16 * 257]));
    grey.save(desk.path("deep.png")).unwrap();
    (grey[(1, 1)][0], grey[(2, 1)][0]) = (100 * 257 + 1, 103 * 257);
    grey.save(desk.path("touched.png")).unwrap();
    assert_eq!(statistics("a.png deep.png"), json!([true, 0, 0]));
    assert_eq!(statistics("deep.png b.png"), json!([false, 6, 40]));
    assert_eq!(statistics("deep.png touched.png"), json!([false, 2, 3]));
    assert_eq!(
        statistics("touched.png a.png --max-distance 3"),
        json!([true, 2, 3])
    );

    let mut light = image::Rgb32FImage::from_pixel(4, 4, [7.0, -0.5, f32::NAN].into());
    light.save(desk.path("light.exr")).unwrap();
    light[(0, 0)][0] = 7f32.next_up();
    light.save(desk.path("next.exr")).unwrap();
    light[(1, 0)][2] = 0.0;
    light.save(desk.path("number.exr")).unwrap();
    assert_eq!(statistics("light.exr light.exr"), json!([true, 0, 0]));
    assert_eq!(statistics("light.exr next.exr"), json!([false, 1, 1]));
    assert_eq!(statistics("light.exr number.exr"), json!([false, 2, 255]));

    desk.succeed("render cube.gltf -o cube.exr --size 64");
    desk.succeed("diff cube.exr cube.gltf --max-distance 1");
}

#[test]
fn cases_share_a_load_only_if_they_read_the_model_with_the_same_options() {
    let desk = Desk::new();
    let cases = "[[case]]\nname = 'y'\n[[case]]\nname = 'z'\nup_axis = 'z'\n[[case]]\nname = 'z2'\nup_axis = 'z'";
    desk.put(
        "suite.toml",
        format!("version = 1\ndefaults = {{ input = 'cube.gltf', size = 64 }}\n{cases}"),
    );
    desk.succeed("check suite.toml --update --threads 1");
    for (name, options) in [("y", ""), ("z", "--up-axis z"), ("z2", "--up-axis z")] {
        assert!(
            desk.picture(&format!("goldens/{name}.png")) == desk.draw("cube.gltf", options),
            "{name}"
        );
    }
}

#[test]
fn two_models_share_a_camera_and_the_changed_objects_are_named() {
    let desk = Desk::new();
    let mut gltf = cube();
    gltf["scenes"][0]["nodes"] = json!([0, 1, 2, 3]);
    let nodes = gltf["nodes"].as_array_mut().unwrap();
    nodes.push(json!({"name": "newcomer", "mesh": 0, "translation": [9, 0, 0]}));
    desk.write("more.gltf", &gltf);
    desk.succeed("diff cube.gltf cube.gltf --size 64");
    let ran = desk.run("diff cube.gltf more.gltf --size 96 --json");
    let objects = serde_json::from_str::<Value>(&ran.out).unwrap()["objects"].take();
    // If each model were framed separately, the first cube would have moved too.
    assert_eq!((ran.code, objects.as_array().unwrap().len()), (Some(1), 1));
    assert!(
        objects[0]["name"] == "newcomer"
            && objects[0]["before"] == 0
            && objects[0]["after"].as_u64() > Some(100)
    );

    desk.draw("cube.gltf", "");
    desk.succeed("diff drawn.png cube.gltf");
}

const SUITE: &str = r#"version = 1
defaults = { size = [32, 24], input = "../cube.gltf", fov = 40 }

[[case]]
camera = "front"

[[case]]
name = "<script>alert(1)</script> & \"more\" \u0001"
golden = "goldens/side.png"
eye = [-6, 0, 0.5]
fov = false
ortho = 4
"#;

#[test]
fn check_fails_then_approves_then_notices_a_change() {
    let desk = Desk::new();
    desk.put("tests/suite.toml", SUITE);
    let ran = desk.run("check tests/suite.toml");
    assert!(
        ran.code == Some(1)
            && ran.out.contains("no golden yet")
            && !desk.path("tests/goldens").exists(),
        "{}",
        ran.err
    );
    assert!(
        desk.succeed("check tests/suite.toml --update")
            .out
            .ends_with("2 cases: 2 approved\n")
    );
    assert_eq!(
        desk.succeed("check tests/suite.toml").out,
        "2 cases: 2 passed\n"
    );
    assert!(!desk.path("tests/suite.failed.html").exists());
    desk.succeed("render cube.gltf -o same.png --size 32x24 --camera front --fov 40");
    assert!(desk.picture("same.png") == desk.picture("tests/goldens/cube.png"));
    let approved = desk.bytes("tests/goldens/cube.png");

    let mut gltf = cube();
    gltf["materials"][1]["pbrMetallicRoughness"]["baseColorFactor"] = json!([0, 0.98, 0, 1]);
    desk.write("cube.gltf", &gltf);
    assert_eq!(desk.run("check tests/suite.toml").code, Some(1));
    let [page, xml] = ["html", "xml"]
        .map(|it| String::from_utf8(desk.bytes(&format!("tests/suite.failed.{it}"))).unwrap());
    assert_eq!(
        (
            page.matches("src=\"data:image/png").count(),
            page.matches("src=").count()
        ),
        (3, 3)
    );
    assert!(page.matches("<script").count() == 1 && page.contains("alert(1)"));
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let failure = xml
        .descendants()
        .find(|node| node.has_tag_name("failure"))
        .unwrap();
    assert_eq!(
        failure.parent().unwrap().attribute("name"),
        Some(r#"<script>alert(1)</script> & "more" \u{1}"#)
    );
    assert_eq!(
        ["tests", "failures"].map(|key| xml.root_element().attribute(key)),
        [Some("2"), Some("1")]
    );

    desk.succeed("check tests/suite.toml --only cube");
    desk.put("tests/lenient.toml", format!("{SUITE}max_distance = 3"));
    desk.succeed("check tests/lenient.toml");
    desk.succeed("check tests/suite.toml --update");
    assert!(
        approved == desk.bytes("tests/goldens/cube.png"),
        "a golden that matches is not rewritten"
    );
}

#[test]
fn a_case_that_cannot_be_drawn_does_not_stop_the_others() {
    let desk = Desk::new();
    desk.put(
        "suite.toml",
        "version = 1\n[[case]]\ninput = 'gone.obj'\n[[case]]\ninput = 'cube.gltf'\nsize = 8",
    );
    let ran = desk.run("check suite.toml --update");
    assert!(
        ran.code == Some(2) && ran.out.ends_with("1 error, 1 approved\n"),
        "{}",
        ran.out
    );
}

#[test]
fn a_mistake_in_a_suite_is_named_before_anything_is_drawn() {
    let desk = Desk::new();
    for (case, cause) in [
        ("sise = 8", "line 4: unexpected argument '--sise'"),
        ("samples = 3", "line 4"),
        ("name = '../out'", "give the case a `golden`"),
        ("name = 'CUBE'", "lines 2 and 4"),
        ("max_distance = 300", "from 0 to 255"),
        ("size = 8x8", "line 7"),
    ] {
        let name = if case.starts_with("name") {
            ""
        } else {
            "name = 'other'"
        };
        desk.put(
            "s.toml",
            format!("version = 1\n[[case]]\ninput = 'cube.gltf'\n[[case]]\ninput = 'cube.gltf'\n{name}\n{case}"),
        );
        desk.fail("check s.toml --update", cause);
    }
    for (suite, cause) in [
        ("version = 1", "no [[case]]"),
        ("[[case]]", "version = 1"),
        ("version = 2\nnew = 1", "update"),
    ] {
        desk.put("s.toml", suite);
        desk.fail("check s.toml", cause);
    }
}

#[test]
fn the_assertion_panics_at_one_changed_pixel_and_leaves_a_page() {
    // An approving run would approve these too.
    if std::env::var_os("KAWARA_UPDATE").is_some() {
        return;
    }
    let desk = pictures();
    let (golden, mut picture) = (desk.path("a.png"), desk.picture("a.png"));
    picture.get_pixel_mut(4, 4)[3] = 254;
    let panic =
        std::panic::catch_unwind(|| kawara::golden::assert_matches(&picture, &golden)).unwrap_err();
    let message = panic.downcast::<String>().unwrap();
    assert!(
        message.contains("1 of 200 pixels") && message.contains("KAWARA_UPDATE=1"),
        "{message}"
    );
    assert!(desk.path("a.failed.html").exists());
    kawara::golden::assert_matches(&desk.picture("a.png"), &golden);
    assert!(!desk.path("a.failed.html").exists());
}
