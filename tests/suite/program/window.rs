//! The real window, on a display of its own, driven by xdotool and judged by what is on the screen.
//!
//! These tests need `Xvfb` and `xdotool`; run them with `cargo test --test suite window -- --ignored`.
//! Each step waits for the state that it expects, so a slow machine only takes longer.

use super::{BLUE, Desk, GREEN, RED, count, cube, extent, sliding_cube};
use kawara::Picture;
use serde_json::json;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(90);
const SCREEN: [u32; 2] = [1300, 800];
const BACKDROP: [u8; 4] = [90, 96, 107, 255];
const ERROR_PANEL: [u8; 4] = [158, 26, 26, 255];
const PICKED_DOT: [u8; 4] = [255, 204, 0, 255];
/// The rows at the foot of the window that hold the status and notices.
const FOOT: u32 = 80;

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

struct Viewer {
    program: Process,
    _server: Process,
    display: String,
    window: String,
    size: [u32; 2],
    desk: Desk,
}

/// Tries `attempt` until it gives something.
fn until<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            None if start.elapsed() < PATIENCE => sleep(Duration::from_millis(30)),
            result => return result,
        }
    }
}

impl Viewer {
    /// Runs the program with these words, and puts its window of this `size` in the screen's top left corner.
    fn open(desk: Desk, words: &str, size: [u32; 2]) -> Self {
        let mut server = Command::new("Xvfb");
        server.args([
            "-displayfd",
            "1",
            "-noreset",
            "-r",
            "-screen",
            "0",
            &format!("{}x{}x24", SCREEN[0], SCREEN[1]),
            "-fbdir",
        ]);
        let server = server
            .arg(desk.path(""))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut server = Process(server.expect("Xvfb is installed"));
        let number = BufReader::new(server.0.stdout.take().unwrap())
            .lines()
            .next()
            .expect("Xvfb starts")
            .unwrap();
        let display = format!(":{number}");

        let [out, err] = ["stdout", "stderr"].map(|name| File::create(desk.path(name)).unwrap());
        // With a Wayland display that is gone, the window must be X11's in every way.
        let displays = [("DISPLAY", &*display), ("WAYLAND_DISPLAY", "gone")];
        let program = Process(
            desk.command(words)
                .envs(displays)
                .stdout(out)
                .stderr(err)
                .spawn()
                .unwrap(),
        );
        let mut viewer = Self {
            program,
            _server: server,
            display,
            window: String::new(),
            size,
            desk,
        };
        let found = until(|| {
            viewer
                .xdotool("search --onlyvisible --name Kawara")
                .lines()
                .next()
                .map(String::from)
        });
        viewer.window = found.unwrap_or_else(|| panic!("no window: {}", viewer.printed("stderr")));
        viewer.xdotool(&format!(
            "windowmove {0} 0 0 mousemove 20 200 windowfocus {0}",
            viewer.window
        ));
        viewer
    }

    fn of_cube(desk: Desk, options: &str) -> Self {
        let viewer = Self::open(
            desk,
            &format!("view cube.gltf --size 640x480 {options}"),
            [640, 480],
        );
        viewer.see("the cube", |screen| {
            extent(screen).is_some() && screen[(0, 0)].0 == BACKDROP
        });
        viewer
    }

    fn xdotool(&self, words: &str) -> String {
        let output = Command::new("xdotool")
            .args(words.split(' '))
            .env("DISPLAY", &self.display)
            .output();
        String::from_utf8(output.expect("xdotool is installed").stdout).unwrap()
    }

    fn press(&self, keys: &str) {
        self.xdotool(&format!("key {keys}"));
    }

    fn printed(&self, stream: &str) -> String {
        fs::read_to_string(self.desk.path(stream)).unwrap()
    }

    /// The window's pixels, from the file that Xvfb keeps its screen in, which ends with rows of BGRX.
    fn screen(&self) -> Picture {
        let file = fs::read(self.desk.path("Xvfb_screen0")).unwrap();
        let pixels: &[[u8; 4]] = file[file.len() - (SCREEN[0] * SCREEN[1] * 4) as usize..]
            .as_chunks()
            .0;
        Picture::from_fn(self.size[0], self.size[1], |x, y| {
            let [blue, green, red, _] = pixels[(y * SCREEN[0] + x) as usize];
            [red, green, blue, 255].into()
        })
    }

    #[track_caller]
    fn see(&self, what: &str, wanted: impl Fn(&Picture) -> bool) -> Picture {
        self.repeat_until(what, || (), wanted)
    }

    #[track_caller]
    fn repeat_until(
        &self,
        what: &str,
        mut act: impl FnMut(),
        wanted: impl Fn(&Picture) -> bool,
    ) -> Picture {
        let seen = until(|| {
            act();
            Some(self.screen()).filter(&wanted)
        });
        let Some(seen) = seen else {
            let path = format!(
                "{}/window-{}.png",
                env!("CARGO_TARGET_TMPDIR"),
                what.replace(' ', "-")
            );
            self.screen().save(&path).unwrap();
            panic!(
                "the screen never showed {what}; see {path}\n{}",
                self.printed("stderr")
            );
        };
        seen
    }

    /// Waits until the screen, but for its foot, is exactly what `render` draws with these options.
    #[track_caller]
    fn see_as_rendered(&self, what: &str, options: &str) -> Picture {
        let [width, height] = self.size;
        self.desk.succeed(&format!(
            "render cube.gltf -o expected.png --size {width}x{height} --background '#5a606b' {options}"
        ));
        let expected = self.desk.picture("expected.png");
        self.see(what, |screen| differences(screen, &expected) == 0)
    }

    /// Holds a button and moves in steps, since the viewer polls and may miss the start of a quick drag.
    #[track_caller]
    fn drag_until(
        &self,
        what: &str,
        button: u8,
        [x, y]: [i32; 2],
        wanted: impl Fn(&Picture) -> bool,
    ) -> Picture {
        self.xdotool(&format!("mousemove 320 240 sleep 0.1 mousedown {button}"));
        let seen = self.repeat_until(
            what,
            || drop(self.xdotool(&format!("mousemove_relative -- {x} {y} sleep 0.05"))),
            wanted,
        );
        self.xdotool(&format!("mouseup {button}"));
        seen
    }

    #[track_caller]
    fn hold_until(&self, what: &str, key: &str, wanted: impl Fn(&Picture) -> bool) {
        self.xdotool(&format!("keydown {key}"));
        self.see(what, wanted);
        self.xdotool(&format!("keyup {key}"));
    }

    /// Has the viewer print its command, runs that, and waits for the screen to agree with the picture.
    #[track_caller]
    fn check_printed_command(&self) -> String {
        let commands = || {
            self.printed("stdout")
                .split_inclusive('\n')
                .filter(|line| line.starts_with("kawara ") && line.ends_with('\n'))
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let before = commands().len();
        self.press("p");
        let command = until(|| commands().get(before).cloned()).expect("a command is printed");
        self.desk.succeed(command.strip_prefix("kawara ").unwrap());
        let drawn = self.desk.picture(&shlex::split(&command).unwrap()[4]);
        assert_eq!(drawn.dimensions(), self.size.into());
        // The command's numbers are rounded, which can move an edge across a few samples.
        self.see("what the printed command draws", |screen| {
            differences(screen, &drawn) < 50
        });
        command
    }
}

fn differences(a: &Picture, b: &Picture) -> usize {
    let above_foot = (a.width() * (a.height() - FOOT)) as usize;
    a.pixels()
        .zip(b.pixels())
        .take(above_foot)
        .filter(|(a, b)| a != b)
        .count()
}

fn cube_pixels(screen: &Picture) -> usize {
    [RED, GREEN, BLUE]
        .map(|colour| count(screen, colour))
        .iter()
        .sum()
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_mouse_orbits_pans_zooms_and_identifies() {
    let viewer = Viewer::of_cube(Desk::new(), "");
    let first = viewer.see_as_rendered("the framed view", "");

    let click = || {
        drop(
            viewer.xdotool("mousemove 250 260 sleep 0.5 mousedown 1 sleep 0.2 mouseup 1 sleep 0.3"),
        )
    };
    viewer.repeat_until("a dot on the clicked point", click, |screen| {
        screen[(250, 260)].0 == PICKED_DOT
    });
    let identified = viewer.printed("stdout");
    assert!(
        identified.starts_with("cube (node")
            && identified.contains("material red")
            && identified.contains(",1; depth"),
        "{identified}"
    );
    viewer.press("Escape");
    viewer.see_as_rendered("no label", "");

    viewer.drag_until("more of the top", 1, [0, 5], |screen| {
        count(screen, BLUE) > 2 * count(&first, BLUE)
    });
    viewer.press("0");
    viewer.see_as_rendered("the first view again", "");
    let left = extent(&first).unwrap()[0];
    viewer.drag_until("the cube further right", 3, [5, 0], |screen| {
        extent(screen).is_some_and(|extent| extent[0] > left + 60)
    });
    viewer.xdotool("click --repeat 8 --delay 20 5");
    viewer.see("a smaller cube", |screen| {
        cube_pixels(screen) < cube_pixels(&first) / 4
    });
    viewer.check_printed_command();
    viewer.press("f");
    viewer.see_as_rendered("everything framed", "");
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn keys_switch_cameras_fly_save_and_quit() {
    let mut viewer = Viewer::of_cube(Desk::new(), "");
    let first = viewer.see_as_rendered("the framed view", "");
    assert_ne!(first[(12, 468)].0, BACKDROP, "the status is shown");
    viewer.press("h");
    viewer.see("the help", |screen| differences(screen, &first) > 50_000);
    viewer.press("h c");
    viewer.see_as_rendered("the first camera", "--camera 0");
    viewer.press("c i");
    let side = viewer.see_as_rendered("the second camera", "--camera 1");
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
fn it_follows_the_windows_size_and_the_file_and_outlives_a_broken_one() {
    let mut viewer = Viewer::of_cube(Desk::new(), "");
    for size in [[901, 333], [300, 700]] {
        viewer.xdotool(&format!(
            "windowsize {} {} {}",
            viewer.window, size[0], size[1]
        ));
        viewer.size = size;
        viewer.see_as_rendered("the cube framed anew", "");
    }

    viewer.press("c");
    let good = viewer.see_as_rendered("the first camera", "--camera 0");
    fs::write(viewer.desk.path("cube.gltf"), "{\"asset\": ").unwrap();
    viewer.see("the error over the last good scene", |screen| {
        count(screen, ERROR_PANEL) > 2000 && screen[(150, 350)] == good[(150, 350)]
    });
    assert!(viewer.printed("stderr").contains("error: cube.gltf"));

    // Many editors save by renaming a new file over the old one.
    let mut mended = cube();
    mended["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([0, 0, 1, 1]);
    viewer.desk.write("next.gltf", &mended);
    fs::rename(viewer.desk.path("next.gltf"), viewer.desk.path("cube.gltf")).unwrap();
    assert_eq!(
        viewer.see_as_rendered("the mended file through the same camera", "--camera 0")[(150, 350)]
            .0,
        BLUE
    );

    // Now only a file that the model names changes: the faces on the z axis shrink to nothing.
    let mut buffer = fs::read(viewer.desk.path("cube.bin")).unwrap();
    buffer[128..140].fill(0);
    fs::write(viewer.desk.path("cube.bin"), buffer).unwrap();
    viewer.see("the front gone", |screen| {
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
    let stepped = viewer.see_as_rendered("three steps on", &format!("--time 0.1 {camera}"));
    viewer.press("space");
    viewer.see("the cube far along", |screen| {
        extent(screen).unwrap()[0] > extent(&stepped).unwrap()[0] + 100
    });
    viewer.press("space");
    viewer.check_printed_command();
    viewer.press("Home");
    viewer.see_as_rendered("time 0", camera);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_still_scene_is_not_drawn_again() {
    let viewer = Viewer::of_cube(Desk::new(), "");
    let first = viewer.see_as_rendered("the framed view", "");
    viewer.drag_until("a turn", 1, [5, 0], |screen| {
        differences(screen, &first) > 1000
    });
    // Linux counts how often each thread has gone to sleep, so an unchanged count means that it never woke.
    let wakings = || {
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
        let before = wakings();
        sleep(Duration::from_secs(1));
        (!before.is_empty() && wakings() == before).then_some(())
    };
    until(asleep).expect("the render threads go to sleep and stay so");
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn alone_it_shows_the_showcase_which_answers_the_mouse() {
    let viewer = Viewer::open(Desk::new(), "", [1280, 720]);
    let colours = |screen: &Picture| {
        screen
            .pixels()
            .map(|pixel| pixel.0)
            .collect::<BTreeSet<_>>()
            .len()
    };
    viewer.see("the showcase", |screen| colours(screen) > 1000);
    viewer.press("space Home");
    assert!(viewer.desk.run("").err.contains("showcase.png"));
    let at_rest = viewer.desk.picture("showcase.png");
    viewer.see("the showcase at time 0, in full quality", |screen| {
        differences(screen, &at_rest) == 0
    });
    viewer.press("space");
    viewer.see("the showcase moving", |screen| {
        differences(screen, &at_rest) > 10_000
    });
    viewer.press("space Home");
    viewer.see("the showcase at rest again", |screen| {
        differences(screen, &at_rest) == 0
    });
    viewer.drag_until("another side of it", 1, [20, 0], |screen| {
        differences(screen, &at_rest) > 300_000
    });
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn keys_change_the_view_and_break_the_pipeline() {
    let viewer = Viewer::of_cube(Desk::new(), "");
    viewer.press("v v");
    viewer.see_as_rendered("the wireframe", "--shading wireframe");
    viewer.press("v v v v v");
    viewer.see_as_rendered("overdraw", "--shading overdraw");
    viewer.press("F4 F6");
    viewer.see_as_rendered(
        "two things broken",
        "--shading overdraw --break back-face-culling,sub-pixel-precision",
    );
    assert!(
        viewer
            .check_printed_command()
            .contains("back-face-culling,sub-pixel-precision")
    );
    viewer.press("v v v k k k k");
    viewer.see_as_rendered("only the last thing broken", "--break linear-light");
    viewer.press("k");
    viewer.see_as_rendered("all mended", "");
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_magnifier_a_click_and_the_outside_camera_show_how_it_is_drawn() {
    const FRUSTUM: [u8; 4] = [0x6f, 0xdc, 0xff, 255];
    let viewer = Viewer::of_cube(Desk::new(), "");
    let first = viewer.see_as_rendered("the framed view", "");

    // The magnifier starts 8 pixels from the corner, and has 19 squares of 12 pixels to a side.
    let [left, ..] = extent(&first).unwrap();
    let row = (0..480).find(|&row| first[(left, row)].0 == RED).unwrap();
    viewer.xdotool(&format!("mousemove {left} {row} key m"));
    viewer.see("a corner magnified", |screen| {
        (0..19 * 19).all(|at| {
            screen[(14 + at % 19 * 12, 14 + at / 19 * 12)]
                == first[(left + at % 19 - 9, row + at / 19 - 9)]
        })
    });
    viewer.press("m");

    let click = || {
        drop(
            viewer.xdotool("mousemove 250 260 sleep 0.5 mousedown 1 sleep 0.2 mouseup 1 sleep 0.3"),
        )
    };
    viewer.repeat_until("a dot on the clicked point", click, |screen| {
        screen[(250, 260)].0 == PICKED_DOT
    });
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
    let outside = viewer.see("the frustum", |screen| count(screen, FRUSTUM) > 100);
    viewer.hold_until("the frustum turned", "Left", |screen| {
        count(screen, FRUSTUM) > 100
            && frustum(screen)
                .iter()
                .zip(frustum(&outside))
                .filter(|(a, b)| **a && *b)
                .count()
                < 30
    });
    viewer.press("y 0");
    viewer.see_as_rendered("the first view alone", "");
}
