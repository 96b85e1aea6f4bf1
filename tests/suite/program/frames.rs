//! `kawara render` with animations and turntables.

use super::{Desk, GREEN, RED, extent, sliding_cube};
use crate::output_files::frames_of;

/// One metre is four pixels, and x = 0 is at column 16.
const SIDE_VIEW: &str = "--eye 4,0,9 --target 4,0,0 --ortho 16";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("slide.gltf", &sliding_cube());
    desk
}

#[test]
fn each_frame_is_the_picture_at_its_time() {
    let desk = desk();
    let ran = desk.succeed(&format!(
        "render slide.gltf -o 'f#.png' --size 64 --frames 4 --animation slide {SIDE_VIEW}"
    ));
    assert_eq!((&*ran.out, &*ran.err), ("", "wrote f0.png to f3.png\n"));
    for (frame, time) in [(0, 0.0), (1, 0.25), (3, 0.75)] {
        let picture = desk.picture(&format!("f{frame}.png"));
        assert_eq!(extent(&picture).unwrap()[0], 12 + 8 * frame);
        assert_eq!(
            picture,
            desk.draw("slide.gltf", &format!("--time {time} {SIDE_VIEW}"))
        );
    }
    desk.succeed(&format!(
        "render slide.gltf -o late.png --size 64 --frames 2 --fps 8 --time 0.5 {SIDE_VIEW}"
    ));
    assert_eq!(extent(&desk.picture("late-0001.png")).unwrap()[0], 32);
}

#[test]
fn an_animated_format_gets_the_whole_animation_and_keeps_it_in_frame() {
    let desk = desk();
    for (name, options, count, seconds) in [
        ("a.gif", "", 25, 1.0),
        ("a.apng", "--fps 10", 10, 1.0),
        ("b.apng", "--turntable --frames 20", 20, 4.0),
    ] {
        desk.succeed(&format!(
            "render slide.gltf -o {name} --size 80x60 --samples 1 {options}"
        ));
        let frames = frames_of(&desk.path(name));
        assert_eq!(frames.len(), count, "{name}");
        assert!(
            (frames.iter().map(|(_, delay)| delay).sum::<f64>() - seconds * 1e3).abs() < 1.0,
            "{name}"
        );
        assert!(
            frames.windows(2).all(|pair| pair[0].0 != pair[1].0),
            "{name}"
        );
        for (picture, _) in &frames {
            let [left, right, top, bottom] = extent(picture).unwrap();
            assert!(left > 0 && right < 79 && top > 0 && bottom < 59, "{name}");
        }
    }
}

#[test]
fn a_turntable_makes_one_revolution_from_the_camera_that_was_chosen() {
    let desk = desk();
    desk.succeed("render cube.gltf -o turn.apng --size 32 --turntable --frames 4 --camera front");
    let centre_pixels: Vec<_> = frames_of(&desk.path("turn.apng"))
        .iter()
        .map(|(picture, _)| picture[(16, 16)].0)
        .collect();
    assert_eq!(centre_pixels, [RED, GREEN, RED, GREEN]);
}

#[test]
fn frames_get_their_folders() {
    let desk = desk();
    desk.fail("render gone.gltf -o 'run/#.png' --frames 2", "gone.gltf");
    desk.succeed("render slide.gltf -o 'run/#.png' --depth 'data/depth/#.npy' --size 8 --frames 2");
    assert!(desk.path("run/1.png").exists() && desk.path("data/depth/1.npy").exists());
    desk.fail(
        "render slide.gltf -o 'cube.bin/#.png' --frames 2",
        "cannot make the folder cube.bin",
    );
}

#[test]
fn impossible_frame_options_are_refused() {
    let desk = desk();
    desk.fail("render cube.gltf -o a.gif --frames all", "--turntable");
    desk.fail("render slide.gltf -o a.gif --frames 0", "from 1 up");
    desk.fail("render slide.gltf -o a.png --frames 4000000000", "limit");
    desk.fail("render slide.gltf -o a.gif --time -1e9", "limit");
    desk.fail("render slide.gltf -o a.gif --animation walk", "slide");
}
