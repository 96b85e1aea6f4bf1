//! `check`: stored cameras, views, folders and globs, warnings, and reports.

use super::{BLUE, Desk, GREEN, RED, count, cube};
use serde_json::{Value, json};
use std::fs;

impl Desk {
    fn suite(&self, cases: &str) {
        self.put(
            "suite.toml",
            format!("version = 1\ndefaults = {{ size = 48 }}\n[[case]]\n{cases}"),
        );
    }

    fn with_approved(cases: &str) -> Self {
        let desk = Self::new();
        desk.suite(cases);
        desk.succeed("check suite.toml --update");
        desk.succeed("check suite.toml");
        desk
    }

    /// Runs a check that must exit with `code`, and returns its cases.
    #[track_caller]
    fn checked_cases(&self, code: i32, options: &str) -> Value {
        let ran = self.run(&format!("check suite.toml --json {options}"));
        assert_eq!(ran.code, Some(code), "{}{}", ran.out, ran.err);
        let mut report: Value = serde_json::from_str(&ran.out).unwrap();
        assert_eq!(report["passed"], code == 0);
        report["cases"].take()
    }

    #[track_caller]
    fn check_fails_with(&self, reason: &str) {
        let message = self.checked_cases(1, "")[0]["message"].to_string();
        assert!(message.contains(reason), "{message}");
    }

    fn change_node(&self, node: usize, key: &str, value: Value) {
        let mut gltf = cube();
        gltf["nodes"][node][key] = value;
        self.write("cube.gltf", &gltf);
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }
}

fn case_names(cases: &Value) -> Vec<&str> {
    cases
        .as_array()
        .unwrap()
        .iter()
        .map(|case| case["name"].as_str().unwrap())
        .collect()
}

#[test]
fn a_scaled_or_moved_model_fails_and_is_named_until_it_is_approved() {
    for options in ["", "ground = true", "views = ['top']", "fov = 20"] {
        for (key, value, reason) in [
            ("scale", [100, 100, 100], "100.000 times"),
            ("translation", [8, 0, 0], "moved by 8.000 m"),
        ] {
            let desk = Desk::with_approved(&format!("input = 'cube.gltf'\n{options}"));
            desk.change_node(0, key, json!(value));
            desk.check_fails_with(reason);
            let objects = desk.checked_cases(1, "")[0]["objects"].take();
            assert!(
                objects[0]["name"] == "cube" && objects[0]["before"].as_u64() > Some(100),
                "{objects}"
            );
            desk.succeed("check suite.toml --update");
            desk.succeed("check suite.toml");
        }
    }
}

#[test]
fn a_picture_from_render_serves_as_a_golden_until_its_notes_are_stripped() {
    // The goldens of 0.1.0 are such pictures.
    let desk = Desk::new();
    desk.suite("input = 'cube.gltf'\ngolden = 'old.png'");
    desk.succeed("render cube.gltf --size 48 -o old.png");
    desk.succeed("render cube.gltf --size 48 -o old.exr");
    desk.succeed("check suite.toml");
    desk.change_node(0, "scale", json!([100, 100, 100]));
    desk.check_fails_with("pixels differ");
    assert_eq!(desk.run("diff old.png cube.gltf").code, Some(1));
    assert_eq!(
        desk.run("diff cube.gltf old.exr --max-distance 1").code,
        Some(1)
    );

    desk.write("cube.gltf", &cube());
    desk.picture("old.png").save(desk.path("old.png")).unwrap();
    desk.check_fails_with("no camera note");
    assert!(
        desk.succeed("diff old.png cube.gltf")
            .err
            .contains("no camera")
    );
    desk.succeed("check suite.toml --update");
    desk.succeed("check suite.toml");

    // A fixed camera needs no note.
    desk.draw("cube.gltf", "--camera front")
        .save(desk.path("old.png"))
        .unwrap();
    desk.suite("input = 'cube.gltf'\ngolden = 'old.png'\ncamera = 'front'\nsize = 64");
    desk.succeed("check suite.toml");
}

#[test]
fn updating_adds_the_notes_that_a_version_1_golden_lacks() {
    let desk = Desk::new();
    desk.suite("input = 'cube.gltf'\ngolden = 'old.png'");
    desk.succeed("render cube.gltf --size 48 -o old.png");
    let before = desk.picture("old.png");
    for verdict in ["approved", "passed"] {
        assert_eq!(desk.checked_cases(0, "--update")[0]["verdict"], verdict);
    }
    assert!(desk.picture("old.png") == before);
    desk.change_node(0, "translation", json!([0, 99, 0]));
    desk.check_fails_with("changed objects: cube");
}

#[test]
fn a_change_of_camera_options_is_not_hidden_by_the_stored_camera() {
    for (before, after) in [
        ("", "fov = 60"),
        ("", "near = 0.01"),
        ("", "up_axis = 'z'"),
        ("", "camera = 'side'"),
        ("eye = [0, 0, 9]", "eye = [0, 0, 8]"),
        ("eye = [0, 0, 9]\nfov = 35", ""),
        ("views = ['top']", "views = ['top']\nup_axis = 'z'"),
    ] {
        let desk = Desk::with_approved(&format!("input = 'cube.gltf'\n{before}"));
        desk.suite(&format!("input = 'cube.gltf'\n{after}"));
        desk.check_fails_with("the camera is not the one stored");
        desk.succeed("check suite.toml --update");
        desk.succeed("check suite.toml");
    }
}

#[test]
fn a_model_fails_if_its_own_camera_moves_with_it_or_alone() {
    let desk = Desk::with_approved("input = 'cube.gltf'\ncamera = 'front'");
    desk.change_node(1, "translation", json!([0, 0, 7]));
    desk.check_fails_with("the camera is not the one stored");

    let mut gltf = cube();
    gltf["nodes"][0]["translation"] = json!([8, 0, 0]);
    gltf["nodes"][1]["translation"] = json!([8, 0, 6]);
    desk.write("cube.gltf", &gltf);
    desk.check_fails_with("changed objects: cube");
}

#[test]
fn each_view_has_its_own_golden() {
    let desk = Desk::new();
    desk.succeed("render cube.gltf --size 8 --views all --save-camera own.json");
    desk.suite(
        "input = 'cube.gltf'\nviews = ['auto', 'side', 'back', 'left', 'top', { name = 'far', eye = [0, 0, 40] }]\n\
         [[case]]\nname = 'saved'\ninput = 'cube.gltf'\nviews = 'own.json'",
    );
    desk.checked_cases(0, "--update");
    for (name, expected) in [
        ("cube/auto", [true, true, true]),
        ("cube/side", [false, true, false]),
        ("cube/back", [true, false, false]),
        ("cube/left", [false, true, false]),
        ("cube/top", [false, false, true]),
        ("cube/far", [true, false, false]),
        ("saved/front", [true, false, false]),
        ("saved/side", [false, true, false]),
    ] {
        let golden = desk.picture(&format!("goldens/{name}.png"));
        assert_eq!(
            [RED, GREEN, BLUE].map(|colour| count(&golden, colour) > 0),
            expected,
            "{name}"
        );
    }
    desk.suite("input = 'cube.gltf'\nviews = ['sideways']");
    assert!(
        desk.checked_cases(2, "")[0]["message"]
            .to_string()
            .contains("front, back")
    );
}

#[test]
fn a_folder_or_a_glob_gives_a_case_for_each_model_and_notices_one_that_goes() {
    let desk = Desk::with_models(2);
    desk.put("in/deep/part.OBJ", desk.bytes("in/000.obj"));
    desk.put("in/notes.txt", "");
    for (input, expected) in [
        ("in", &["in/000.obj", "in/001.obj", "in/deep/part.OBJ"][..]),
        ("in/*.obj", &["in/000.obj", "in/001.obj"]),
        ("in\\**\\p*.obj", &["in/deep/part.OBJ"]),
        ("*", &["cube.gltf"]),
    ] {
        desk.suite(&format!("input = '{input}'"));
        assert_eq!(case_names(&desk.checked_cases(0, "--update")), expected);
    }
    desk.suite("input = 'in/*.stl'");
    desk.fail("check suite.toml", "line 3: no model matches");

    desk.suite("input = 'in'");
    fs::rename(desk.path("in/001.obj"), desk.path("in/001.fbx")).unwrap();
    let cases = desk.checked_cases(2, "--only 001");
    assert_eq!(case_names(&cases), ["in/001.fbx", "in/001.obj"]);
    assert!(cases[1]["message"].to_string().contains("no longer exists"));
}

#[cfg(unix)]
#[test]
fn a_folder_or_a_glob_does_not_follow_links_out() {
    let desk = Desk::with_models(1);
    desk.put("private/secret.obj", desk.bytes("in/000.obj"));
    std::os::unix::fs::symlink("../private", desk.path("in/folder")).unwrap();
    std::os::unix::fs::symlink("../private/secret.obj", desk.path("in/file.obj")).unwrap();
    for input in ["in", "in/**/*.obj"] {
        desk.suite(&format!("input = '{input}'"));
        let cases = desk.checked_cases(2, "--update");
        assert_eq!(
            case_names(&cases),
            ["in/000.obj", "in/file.obj", "in/folder"]
        );
        assert_eq!(
            desk.tree("goldens").into_keys().collect::<Vec<_>>(),
            ["in/000.obj.png"]
        );
    }
}

#[test]
fn a_new_warning_fails_and_an_approved_one_does_not() {
    let desk = Desk::with_models(1);
    let triangle = desk.text("in/000.obj");
    desk.suite("input = 'in/000.obj'");
    desk.succeed("check suite.toml --update");
    desk.put("in/000.obj", format!("mtllib <gone>.mtl\n{triangle}"));
    let case = desk.checked_cases(1, "")[0].take();
    assert_eq!(case["statistics"]["changed"], 0);
    assert!(case["new_warnings"][0].to_string().contains("<gone>.mtl"));
    assert!(desk.text("suite.failed.html").contains("&lt;gone&gt;.mtl"));

    desk.succeed("check suite.toml --update");
    desk.put(
        "in/000.obj",
        format!("# The warning moves to another line.\nmtllib <gone>.mtl\n{triangle}"),
    );
    desk.succeed("check suite.toml");
}

#[test]
fn an_empty_picture_is_not_approved() {
    for options in ["", "background = 'white'", "ground = true"] {
        let desk = Desk::new();
        desk.suite(&format!(
            "input = 'cube.gltf'\neye = [0, 0, 5]\ntarget = [0, -1, 9]\n{options}"
        ));
        assert!(
            desk.checked_cases(2, "--update")[0]["message"]
                .to_string()
                .contains("empty")
        );
        assert!(!desk.path("goldens").exists());
    }
}

#[test]
fn the_report_keeps_cases_that_were_not_run_and_its_commands_approve_one_each() {
    let awkward = "it's a $(cube)";
    let desk = Desk::with_approved(&format!(
        "input = 'cube.gltf'\nname = \"{awkward}\"\n[[case]]\ninput = 'cube.gltf'\nname = \"{awkward} too\""
    ));
    desk.change_node(0, "scale", json!([0.5, 1, 1]));
    let cases = desk.checked_cases(1, "");
    let actual = cases[0]["files"]["actual"].as_str().unwrap();
    assert!(desk.picture(actual) != desk.picture(&format!("goldens/{awkward}.png")));
    desk.succeed(&format!("diff {actual} cube.gltf"));
    let sections = || {
        desk.text("suite.failed.html")
            .matches(">failed</span>")
            .count()
    };

    desk.checked_cases(1, "--only too");
    assert_eq!(sections(), 2);
    let approve = |case: usize| {
        let command = cases[case]["approve_command"].as_str().unwrap();
        desk.succeed(command.strip_prefix("kawara ").unwrap());
    };
    approve(0);
    assert_eq!(sections(), 1);
    assert!(
        desk.text("suite.failed.html")
            .contains("class=\"difference\"")
    );
    assert!(desk.text("suite.failed.xml").contains("too"));
    approve(1);
    assert_eq!(
        desk.names(),
        ["cube.bin", "cube.gltf", "goldens", "suite.toml"]
    );
    desk.fail("check suite.toml --html cube.gltf", "choose another name");
}

#[test]
fn the_scene_assertion_notices_a_change_of_scale() {
    // An approving run would approve this too.
    if std::env::var_os("KAWARA_UPDATE").is_some() {
        return;
    }
    let desk = Desk::with_approved("input = 'cube.gltf'");
    let assert_matches = || {
        let scene = kawara::import::load(desk.path("cube.gltf"), &Default::default())
            .unwrap()
            .scene;
        kawara::golden::assert_scene_matches(
            &scene,
            &kawara::Settings::new(48, 48),
            desk.path("goldens/cube.png"),
        );
    };
    assert_matches();
    desk.change_node(0, "scale", json!([0.5, 0.5, 0.5]));
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(assert_matches)).unwrap_err();
    assert!(
        panic
            .downcast::<String>()
            .unwrap()
            .contains("changed objects: cube")
    );
    assert!(desk.path("goldens/cube.failed.png").exists());
}
