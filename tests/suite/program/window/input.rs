//! Quick input, keyboard layouts, and the position of the click label.

use super::{Viewer, cube_pixels, differences, until};
use crate::program::Desk;
use std::process::Command;

/// The keycodes of the keys that a US keyboard labels with these characters.
const KEY_0: u8 = 19;
const KEY_W: u8 = 25;
const KEY_RIGHT_BRACKET: u8 = 35;
const KEY_V: u8 = 55;

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn no_quick_click_key_press_or_drag_is_lost() {
    let viewer = Viewer::of_cube(Desk::new(), "");
    let first = viewer.wait_for_render("the framed view", "");
    let columns = (250..350).step_by(10);
    let clicks: Vec<_> = columns
        .clone()
        .map(|x| format!("mousemove {x} 260 mousedown 1 mouseup 1"))
        .collect();
    viewer.xdotool(&clicks.join(" "));
    for x in columns {
        let title = format!("Pixel {x},260");
        until(|| viewer.printed("stdout").contains(&title).then_some(())).expect(&title);
    }

    viewer.press("--delay 0 Escape v v v v");
    viewer.wait_for_render("the fourth shading mode", "--shading normals");
    viewer.press("--delay 0 v v v v v v s s s s s s s s s s");
    viewer.wait_for("ten steps back", |screen| {
        (1..cube_pixels(&first) * 3 / 4).contains(&cube_pixels(screen))
    });
    viewer.press("0");
    viewer.wait_for_render("the initial view", "");
    viewer.xdotool("mousemove 300 200 mousedown 1 mousemove 380 200 mouseup 1");
    viewer.wait_for("a rotation", |screen| differences(screen, &first) > 10_000);
}

#[test]
#[ignore = "needs Xvfb, xdotool and setxkbmap"]
fn keys_work_on_other_layouts() {
    let viewer = Viewer::of_cube(Desk::new(), "");
    let first = viewer.wait_for_render("the framed view", "");
    // Each layout has a key that moves forward or zooms in, and the key of the V command.
    for (layout, closer, next_mode) in [
        ("ru", KEY_W, KEY_V),
        ("gr", KEY_W, KEY_V),
        ("il", KEY_W, KEY_V),
        ("fr", KEY_W, KEY_V),
        ("de", KEY_RIGHT_BRACKET, KEY_V),
        ("us(dvorak)", 59, 60),
    ] {
        // The server loads a keymap for xdotool's keyboard at its first key press, so that must come first.
        viewer.press(&KEY_0.to_string());
        let status = Command::new("setxkbmap")
            .arg(layout)
            .env("DISPLAY", &viewer.display)
            .status();
        assert!(status.expect("setxkbmap is installed").success());
        let press =
            |keycode: u8, times: usize| viewer.press(&vec![keycode.to_string(); times].join(" "));

        press(closer, 5);
        viewer.wait_for(&format!("a larger cube with {layout}"), |screen| {
            cube_pixels(screen) > cube_pixels(&first) * 11 / 10
        });
        press(KEY_0, 1);
        press(next_mode, 2);
        viewer.wait_for_render(
            &format!("the wireframe with {layout}"),
            "--shading wireframe",
        );
        press(next_mode, 8);
        viewer.wait_for_render(&format!("the initial view with {layout}"), "");
    }
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_click_label_stays_inside_the_window() {
    let desk = Desk::new();
    let mut model = crate::program::cube();
    model["nodes"][0]["name"] = "a long name ".repeat(20).into();
    desk.write("cube.gltf", &model);
    let camera = "--eye 0,0,2 --target 0,0,0 --ortho 1";
    let viewer = Viewer::open(
        desk,
        &format!("view cube.gltf --size 400x300 {camera}"),
        [400, 300],
    );
    let plain = viewer.wait_for_render("the cube filling the window", camera);
    for (x, y) in [(200, 150), (190, 130), (20, 20), (380, 280)] {
        let screen = viewer.click(x, y);
        assert!(differences(&screen, &plain) > 10_000, "the label is shown");
        for (column, row, pixel) in screen.enumerate_pixels() {
            let is_in_margin = !(4..396).contains(&column) || !(4..296).contains(&row);
            assert!(
                !is_in_margin || *pixel == plain[(column, row)],
                "a click at {x},{y} draws at {column},{row}"
            );
        }
    }
}
