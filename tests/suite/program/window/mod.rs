//! The real window, on a display of its own, driven by xdotool and checked by what is on the screen.
//!
//! These tests need `Xvfb`, `xdotool` and `setxkbmap`; run them with `cargo test --test suite window -- --ignored`.
//! Each step waits for the state that it expects, so a slow machine only takes longer.

mod errors;
mod features;
mod input;

use super::{BLUE, Desk, GREEN, RED, count, extent};
use kawara::Picture;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

const TIMEOUT: Duration = Duration::from_secs(90);
const SCREEN: [u32; 2] = [1300, 800];
const BACKDROP: [u8; 4] = [90, 96, 107, 255];
const ERROR_PANEL: [u8; 4] = [158, 26, 26, 255];
const PICKED_DOT: [u8; 4] = [255, 204, 0, 255];
/// The rows at the bottom of the window that hold the status and notices.
const FOOTER_HEIGHT: u32 = 80;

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

/// Tries `attempt` until it returns `Some`, or the timeout passes.
fn until<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            None if start.elapsed() < TIMEOUT => sleep(Duration::from_millis(30)),
            result => return result,
        }
    }
}

impl Viewer {
    /// Runs the program with these arguments, and puts its window of this `size` in the screen's top left corner.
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
        viewer.wait_for("the cube", |screen| {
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

    /// Clicks once, with no time between the press and the release, and waits for the label.
    #[track_caller]
    fn click(&self, x: u32, y: u32) -> Picture {
        self.xdotool(&format!("mousemove {x} {y} click 1"));
        self.wait_for("a dot on the clicked point", |screen| {
            screen[(x, y)].0 == PICKED_DOT
        })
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
    fn wait_for(&self, what: &str, wanted: impl Fn(&Picture) -> bool) -> Picture {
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

    /// Waits until the screen, except for its footer, is exactly what `render` draws with these options.
    #[track_caller]
    fn wait_for_render(&self, what: &str, options: &str) -> Picture {
        let [width, height] = self.size;
        self.desk.succeed(&format!(
            "render cube.gltf -o expected.png --size {width}x{height} --background '#5a606b' {options}"
        ));
        let expected = self.desk.picture("expected.png");
        self.wait_for(what, |screen| differences(screen, &expected) == 0)
    }

    /// Holds a button and moves in steps, until the screen is as wanted.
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
        self.wait_for(what, wanted);
        self.xdotool(&format!("keyup {key}"));
    }

    /// Makes the viewer print its command, runs that, and waits for the screen to agree with the picture.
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
        self.wait_for("what the printed command draws", |screen| {
            differences(screen, &drawn) < 50
        });
        command
    }
}

fn differences(a: &Picture, b: &Picture) -> usize {
    let above_footer = (a.width() * (a.height() - FOOTER_HEIGHT)) as usize;
    a.pixels()
        .zip(b.pixels())
        .take(above_footer)
        .filter(|(a, b)| a != b)
        .count()
}

fn cube_pixels(screen: &Picture) -> usize {
    [RED, GREEN, BLUE]
        .map(|colour| count(screen, colour))
        .iter()
        .sum()
}
