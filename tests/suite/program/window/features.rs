//! The viewer's cameras, keys, playback and reloading.

use super::{BACKDROP, ERROR_PANEL, Viewer, cube_pixels, differences, until};
use crate::program::{BLUE, Desk, GREEN, RED, count, cube, extent, sliding_cube};
use kawara::Picture;
use serde_json::json;
use std::collections::BTreeSet;
use std::fs;
use std::thread::sleep;
use std::time::Duration;

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_mouse_orbits_pans_zooms_and_identifies() {
    let viewer = Viewer::of_cube(Desk::new(), "");
    let first = viewer.wait_for_render("the framed view", "");

    viewer.click(250, 260);
    let identified = viewer.printed("stdout");
    assert!(
        identified.starts_with("cube (node")
            && identified.contains("material red")
            && identified.contains(",1; depth"),
        "{identified}"
    );
    viewer.press("Escape");
    viewer.wait_for_render("no label", "");

    viewer.drag_until("more of the top", 1, [0, 5], |screen| {
        count(screen, BLUE) > 2 * count(&first, BLUE)
    });
    viewer.press("0");
    viewer.wait_for_render("the first view again", "");
    let left = extent(&first).unwrap()[0];
    viewer.drag_until("the cube further right", 3, [5, 0], |screen| {
        extent(screen).is_some_and(|extent| extent[0] > left + 60)
    });
    viewer.xdotool("click --repeat 8 --delay 20 5");
    viewer.wait_for("a smaller cube", |screen| {
        cube_pixels(screen) < cube_pixels(&first) / 4
    });
    viewer.check_printed_command();
    viewer.press("f");
    viewer.wait_for_render("everything framed", "");
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn keys_switch_cameras_fly_save_and_quit() {
    let mut viewer = Viewer::of_cube(Desk::new(), "");
    let first = viewer.wait_for_render("the framed view", "");
    assert_ne!(first[(12, 468)].0, BACKDROP, "the status is shown");
    viewer.press("h");
    viewer.wait_for("the help", |screen| differences(screen, &first) > 50_000);
    viewer.press("h c");
    viewer.wait_for_render("the first camera", "--camera 0");
    viewer.press("c i");
    let side = viewer.wait_for_render("the second camera", "--camera 1");
    until(|| {
        viewer
            .printed("stderr")
            .contains("saved cube-1.png")
            .then_some(())
    })
    .expect("an image is saved");
    assert_eq!(
        viewer.desk.picture("cube-1.png"),
        viewer.desk.picture("expected.png")
    );
    assert!(
        viewer
            .check_printed_command()
            .contains("-o cube-2.png --size 640x480 --camera 1")
    );

    viewer.press("2");
    viewer.hold_until("the cube from further back", "s", |screen| {
        count(screen, GREEN) < count(&side, GREEN) * 3 / 4
    });
    viewer.press("3");
    let tilted = |screen: &Picture| {
        extent(screen).is_some_and(|[left, right, ..]| {
            (right - left).pow(2) as usize > count(screen, GREEN) * 5 / 4
        })
    };
    viewer.hold_until("the cube rolled", "z", tilted);
    assert!(viewer.check_printed_command().contains("--up"));

    viewer.press("i Escape");
    assert!(
        until(|| viewer.program.0.try_wait().unwrap())
            .expect("Escape quits")
            .success()
    );
    assert!(
        viewer.desk.path("cube-4.png").exists(),
        "an image asked for at the last moment is saved"
    );
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn it_follows_the_windows_size_and_the_file_and_survives_an_invalid_one() {
    let mut viewer = Viewer::of_cube(Desk::new(), "");
    for size in [[901, 333], [300, 700]] {
        viewer.xdotool(&format!(
            "windowsize {} {} {}",
            viewer.window, size[0], size[1]
        ));
        viewer.size = size;
        viewer.wait_for_render("the cube framed again", "");
    }

    viewer.press("c");
    let good = viewer.wait_for_render("the first camera", "--camera 0");
    fs::write(viewer.desk.path("cube.gltf"), "{\"asset\": ").unwrap();
    viewer.wait_for("the error over the last good scene", |screen| {
        count(screen, ERROR_PANEL) > 2000 && screen[(150, 350)] == good[(150, 350)]
    });
    assert!(viewer.printed("stderr").contains("error: cube.gltf"));

    // Many editors save by renaming a new file over the old one.
    let mut corrected = cube();
    corrected["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([0, 0, 1, 1]);
    viewer.desk.write("next.gltf", &corrected);
    fs::rename(viewer.desk.path("next.gltf"), viewer.desk.path("cube.gltf")).unwrap();
    assert_eq!(
        viewer.wait_for_render("the corrected file through the same camera", "--camera 0")
            [(150, 350)]
            .0,
        BLUE
    );

    // Now only a file that the model names changes: the faces on the z axis shrink to nothing.
    let mut buffer = fs::read(viewer.desk.path("cube.bin")).unwrap();
    buffer[128..140].fill(0);
    fs::write(viewer.desk.path("cube.bin"), buffer).unwrap();
    viewer.wait_for("the front gone", |screen| {
        count(screen, BLUE) == 0 && screen[(150, 150)].0 == BACKDROP
    });
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn an_animation_steps_plays_and_pauses() {
    let desk = Desk::new();
    desk.write("cube.gltf", &sliding_cube());
    let camera = "--eye 4,0,9 --target 4,0,0 --ortho 12";
    let viewer = Viewer::of_cube(desk, &format!("--paused {camera}"));
    viewer.press("period period period period comma");
    let stepped = viewer.wait_for_render("three steps on", &format!("--time 0.1 {camera}"));
    viewer.press("space");
    viewer.wait_for("the cube far along", |screen| {
        extent(screen).unwrap()[0] > extent(&stepped).unwrap()[0] + 100
    });
    viewer.press("space");
    viewer.check_printed_command();
    viewer.press("Home");
    viewer.wait_for_render("time 0", camera);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_still_scene_is_not_drawn_again() {
    let viewer = Viewer::of_cube(Desk::new(), "");
    let first = viewer.wait_for_render("the framed view", "");
    viewer.drag_until("a rotation", 1, [5, 0], |screen| {
        differences(screen, &first) > 1000
    });
    // Linux counts how often each thread has gone to sleep, so an unchanged count means that it never woke.
    let context_switches = || {
        let threads = fs::read_dir(format!("/proc/{}/task", viewer.program.0.id())).unwrap();
        let statuses = threads
            .filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("status")).ok());
        let drawing = statuses.filter(|status| status.contains("kawara render"));
        drawing
            .flat_map(|status| {
                status
                    .lines()
                    .filter(|line| line.contains("ctxt_switches"))
                    .map(String::from)
                    .collect::<Vec<_>>()
            })
            .collect::<Vec<_>>()
    };
    let asleep = || {
        let before = context_switches();
        sleep(Duration::from_secs(1));
        (!before.is_empty() && context_switches() == before).then_some(())
    };
    until(asleep).expect("the render threads go to sleep and stay so");
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn with_no_command_it_shows_the_interactive_showcase() {
    let viewer = Viewer::open(Desk::new(), "", [1280, 720]);
    let colours = |screen: &Picture| {
        screen
            .pixels()
            .map(|pixel| pixel.0)
            .collect::<BTreeSet<_>>()
            .len()
    };
    viewer.wait_for("the showcase", |screen| colours(screen) > 1000);
    viewer.press("space Home");
    assert!(viewer.desk.run("").err.contains("showcase.png"));
    let at_rest = viewer.desk.picture("showcase.png");
    viewer.wait_for("the showcase at time 0, in full quality", |screen| {
        differences(screen, &at_rest) == 0
    });
    viewer.press("space");
    viewer.wait_for("the showcase moving", |screen| {
        differences(screen, &at_rest) > 10_000
    });
    viewer.press("space Home");
    viewer.wait_for("the showcase at rest again", |screen| {
        differences(screen, &at_rest) == 0
    });
    viewer.drag_until("another side of it", 1, [20, 0], |screen| {
        differences(screen, &at_rest) > 300_000
    });
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn keys_change_the_shading_mode_and_break_the_pipeline() {
    let viewer = Viewer::of_cube(Desk::new(), "");
    viewer.press("v v");
    viewer.wait_for_render("the wireframe", "--shading wireframe");
    viewer.press("v v v v v");
    viewer.wait_for_render("overdraw", "--shading overdraw");
    viewer.press("F4 F6");
    viewer.wait_for_render(
        "two things broken",
        "--shading overdraw --break back-face-culling,sub-pixel-precision",
    );
    assert!(
        viewer
            .check_printed_command()
            .contains("back-face-culling,sub-pixel-precision")
    );
    viewer.press("v v v k k k k");
    viewer.wait_for_render("only the last thing broken", "--break linear-light");
    viewer.press("k");
    viewer.wait_for_render("all corrected", "");
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_magnifier_a_click_and_the_outside_camera_show_how_it_is_drawn() {
    const FRUSTUM: [u8; 4] = [0x6f, 0xdc, 0xff, 255];
    let viewer = Viewer::of_cube(Desk::new(), "");
    let first = viewer.wait_for_render("the framed view", "");

    // The magnifier starts 8 pixels from the corner, and has 19 squares of 12 pixels to a side.
    let [left, ..] = extent(&first).unwrap();
    let row = (0..480).find(|&row| first[(left, row)].0 == RED).unwrap();
    viewer.xdotool(&format!("mousemove {left} {row} key m"));
    viewer.wait_for("a corner magnified", |screen| {
        (0..19 * 19).all(|at| {
            screen[(14 + at % 19 * 12, 14 + at / 19 * 12)]
                == first[(left + at % 19 - 9, row + at / 19 - 9)]
        })
    });
    viewer.press("m");

    viewer.click(250, 260);
    let history = viewer
        .desk
        .succeed("explain cube.gltf --size 640x480 --background '#5a606b' --pixel 250,260")
        .out;
    assert!(
        history.contains("culled as a back face") && viewer.printed("stdout").contains(&history)
    );

    viewer.press("Escape y");
    let frustum = |screen: &Picture| {
        screen
            .pixels()
            .map(|pixel| pixel.0 == FRUSTUM)
            .collect::<Vec<_>>()
    };
    let outside = viewer.wait_for("the frustum", |screen| count(screen, FRUSTUM) > 100);
    viewer.hold_until("the frustum rotated", "Left", |screen| {
        count(screen, FRUSTUM) > 100
            && frustum(screen)
                .iter()
                .zip(frustum(&outside))
                .filter(|(a, b)| **a && *b)
                .count()
                < 30
    });
    viewer.press("y 0");
    viewer.wait_for_render("the first view alone", "");
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn keys_choose_and_move_a_robots_joints() {
    let options = "--size 640x480 --eye 0,-1,4 --target 0,0,0 --joints grip=0.1";
    let words = format!("view arm.urdf {options}");
    let viewer = Viewer::open(crate::program::robots::desk(), &words, [640, 480]);
    let first = viewer.wait_for("the arm", |screen| screen[(320, 255)].0 != BACKDROP);
    viewer.press("j period period period j comma comma comma comma comma comma");
    viewer.wait_for("another pose", |screen| differences(screen, &first) > 2000);
    let command = viewer.check_printed_command();
    let expected = ["shoulder=0.261799", "grip=0"];
    assert!(
        shlex::split(&command)
            .unwrap()
            .iter()
            .filter(|word| expected.contains(&word.as_str()))
            .eq(expected),
        "{command}"
    );
}
