//! The viewer shows an error and waits, until the file is corrected.

use super::{ERROR_PANEL, Viewer, until};
use crate::program::{Desk, RED, count};
use std::fs;

const RED_BOX: &str =
    "version = 1\n[[shape]]\ntype = 'box'\nmaterial = { shading = 'unlit', colour = 'red' }\n";

/// Opens `scene.toml`, waits for an error, writes `corrected` to `file`, and waits for the red box.
fn assert_recovers(desk: Desk, options: &str, file: &str, corrected: &str) -> Viewer {
    let viewer = Viewer::open(
        desk,
        &format!("view scene.toml --size 640x480 {options}"),
        [640, 480],
    );
    viewer.wait_for("the error", |screen| count(screen, ERROR_PANEL) > 2000);
    fs::write(viewer.desk.path(file), corrected).unwrap();
    viewer.wait_for("the corrected scene", |screen| {
        count(screen, ERROR_PANEL) == 0 && count(screen, RED) > 2000
    });
    viewer
}

fn desk_with(scene: &str) -> Desk {
    let desk = Desk::new();
    fs::write(desk.path("scene.toml"), scene).unwrap();
    desk
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_typo_at_start_up_is_shown_until_it_is_corrected() {
    let mut viewer = assert_recovers(
        desk_with(&RED_BOX.replace("type", "tpye")),
        "",
        "scene.toml",
        RED_BOX,
    );
    assert!(viewer.printed("stderr").contains("3 | tpye = 'box'"));
    viewer.press("Escape");
    assert!(
        until(|| viewer.program.0.try_wait().unwrap())
            .expect("Escape quits")
            .success()
    );
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_missing_model_or_camera_is_waited_for() {
    assert_recovers(
        desk_with("version = 1\n[[model]]\nfile = 'box.toml'"),
        "",
        "box.toml",
        RED_BOX,
    );
    let with_camera = format!("{RED_BOX}[[camera]]\nname = 'front'\nposition = [0, 0, -3]");
    assert_recovers(
        desk_with(RED_BOX),
        "--camera front",
        "scene.toml",
        &with_camera,
    );
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_frame_that_cannot_be_drawn_is_an_error_in_the_window() {
    let with_far_plane = |far| format!("{RED_BOX}[[camera]]\nposition = [0, 0, -3]\nfar = {far}");
    assert_recovers(
        desk_with(&with_far_plane(1)),
        "--near 2",
        "scene.toml",
        &with_far_plane(9),
    );
}

#[test]
fn a_wrong_file_name_is_an_error_at_once() {
    let desk = Desk::new();
    desk.fail("view missing.toml", "cannot be read");
    desk.fail("view cube.bin", "format");
}
