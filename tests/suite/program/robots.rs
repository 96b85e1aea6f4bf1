//! `--joints` and `--package`, and robots in scene files.

use super::Desk;
use serde_json::{Value, json};
use std::fs;

pub fn desk() -> Desk {
    let desk = Desk::new();
    let arm = include_str!("../formats/files/arm.urdf");
    fs::write(desk.path("arm.urdf"), arm).unwrap();
    desk
}

const VIEW: &str = "--eye 0,-1,4 --target 0,0,0 --lights studio";

#[test]
fn every_way_to_give_joints_draws_the_same_picture() {
    let desk = desk();
    let draw = |joints: &str| desk.draw("arm.urdf", &format!("{VIEW} {joints}"));
    let expected = draw("--joints shoulder=-90deg,grip=0.3");
    assert!(expected != draw(""));
    for joints in [
        "--joints shoulder=1 --joints 'grip = 0.3, shoulder = -90 deg'",
        "--joints -1.5707963267948966,0.3,0,0,0,0,0,0,0,0,0,0",
        "--joints '[-90deg 0.3 0 0 0 0 0 0 0 0 0 0]'",
        "--joints table=1,2,3,grip=0.3,shoulder=-90°",
    ] {
        assert!(draw(joints) == expected, "{joints}");
    }

    for (joints, cause) in [
        ("elbow=1", "these can move"),
        ("shoulder=", "is not a number"),
        ("1,2", "needs 12 values"),
        ("table=1", "takes 3 values"),
    ] {
        desk.fail(
            &format!("render arm.urdf -o a.png --joints {joints}"),
            cause,
        );
    }
    desk.fail(
        "render cube.gltf -o a.png --joints a=1",
        "there is no robot",
    );
    desk.fail("render arm.urdf -o a.png --package a=absent", "absent");
    let degrees = desk.succeed("render arm.urdf -o a.png --size 32 --joints shoulder=90");
    assert!(
        degrees.err.contains("outside its limits"),
        "{}",
        degrees.err
    );
}

#[test]
fn a_scene_file_poses_each_of_its_robots() {
    let desk = desk();
    let write = |joints: &str| {
        let text = format!(
            "version = 1\n[[model]]\nname = 'a'\nfile = 'arm.urdf'\n\
             [[model]]\nname = 'b'\nfile = 'arm.urdf'\nparent = 'a/left'\n{joints}"
        );
        fs::write(desk.path("two.toml"), text).unwrap();
    };
    write("");
    let expected = desk.draw("two.toml", "--joints b/shoulder=45deg");
    assert!(expected != desk.draw("two.toml", "--joints a/shoulder=45deg"));
    desk.fail(
        "render two.toml -o a.png --joints grip=0",
        r#"["a/", "b/"]"#,
    );
    write("joints = { shoulder = '45deg', table = [1, 2, 3] }");
    assert!(desk.draw("two.toml", "") == expected);

    let info: Value = serde_json::from_str(&desk.succeed("info two.toml --json").out).unwrap();
    let shoulder = json!({"name": "b/shoulder", "kind": "revolute", "link": "boom",
        "position": [45f64.to_radians()], "limits": [-2.0, 2.0], "mimics": null});
    assert_eq!(info["joints"][6], shoulder);
    let text = desk.succeed("info arm.urdf").out;
    assert!(text.contains("follower: prismatic at -0.1, moves right, mimics grip"));
    write("[[camera]]\nparent = 'a/boom'");
    desk.fail("info two.toml", "would be mirrored");
    write("joints = { sholder = 1 }");
    desk.fail("info two.toml", r#"did you mean "shoulder""#);
}

#[test]
fn batches_and_suites_take_joints() {
    let desk = desk();
    let batch = |joints: &str| {
        let words = format!("batch arm.urdf -o out --size 64 --joints {joints}");
        desk.succeed(&words).out
    };
    assert!(batch("grip=0.1").contains("1 drawn"));
    assert!(batch("grip=0.1").contains("1 up to date"));
    assert!(batch("grip=9").contains("1 with warnings"));

    let suite = "version = 1\n[[case]]\nname = 'arm'\ninput = 'arm.urdf'\ngolden = 'arm.png'\nsize = '64x64'\njoints = { grip = 0.3 }";
    fs::write(desk.path("suite.toml"), suite).unwrap();
    desk.succeed("render arm.urdf -o arm.png --size 64 --joints grip=0.3");
    desk.succeed("check suite.toml");
}
