//! The `kawara` program, run as a user would run it.

mod batch_isolation;
mod batches;
mod cameras;
mod comparing;
mod data;
mod frames;
mod info;
mod odd_input;
mod render;
mod robots;
mod suites;
mod teaching;
#[cfg(all(feature = "window", target_os = "linux"))]
mod window;

use kawara::Picture;
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

/// A folder to run the program in. It starts with `cube.gltf`.
struct Desk(tempfile::TempDir);

struct Ran {
    code: Option<i32>,
    out: String,
    err: String,
}

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        let corners = (0..8)
            .flat_map(|corner| [1, 2, 4].map(|bit| if corner & bit == 0 { -1f32 } else { 1.0 }));
        let (times, places) = ([0f32, 1.0], [0f32, 0.0, 0.0, 8.0, 0.0, 0.0]);
        let numbers = corners
            .chain(times)
            .chain(places)
            .flat_map(f32::to_le_bytes);
        let faces = [
            [4, 5, 7, 6],
            [1, 0, 2, 3],
            [5, 1, 3, 7],
            [0, 4, 6, 2],
            [6, 7, 3, 2],
            [0, 1, 5, 4],
        ];
        let indices = faces
            .into_iter()
            .flat_map(|[a, b, c, d]| [a, b, c, a, c, d]);
        fs::write(
            desk.path("cube.bin"),
            numbers.chain(indices).collect::<Vec<u8>>(),
        )
        .unwrap();
        desk.write("cube.gltf", &cube());
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, gltf: &Value) {
        fs::write(self.path(name), gltf.to_string()).unwrap();
    }

    /// The program with these words as its arguments, and no display.
    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kawara"));
        command
            .args(shlex::split(words).unwrap())
            .current_dir(self.0.path());
        command
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("XDG_RUNTIME_DIR");
        command
    }

    fn run(&self, words: &str) -> Ran {
        let output = self.command(words).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran {
            code: output.status.code(),
            out,
            err,
        }
    }

    #[track_caller]
    fn succeed(&self, words: &str) -> Ran {
        let ran = self.run(words);
        assert_eq!(ran.code, Some(0), "kawara {words}: {}", ran.err);
        ran
    }

    /// Checks that the program fails with a message that has `cause` in it, and leaves no file behind.
    #[track_caller]
    fn fail(&self, words: &str, cause: &str) {
        let (before, ran) = (self.names(), self.run(words));
        assert_eq!(
            (ran.code, &*ran.out),
            (Some(2), ""),
            "kawara {words}: {}",
            ran.err
        );
        assert!(
            ran.err.contains(cause),
            "kawara {words} does not say {cause:?}: {}",
            ran.err
        );
        assert_eq!(self.names(), before);
    }

    /// A small picture of `input`, with these options.
    #[track_caller]
    fn draw(&self, input: &str, options: &str) -> Picture {
        self.succeed(&format!(
            "render {input} -o drawn.png --size 64x64 {options}"
        ));
        self.picture("drawn.png")
    }

    fn picture(&self, name: &str) -> Picture {
        image::open(self.path(name)).unwrap().into_rgba8()
    }

    fn names(&self) -> Vec<String> {
        crate::output_files::names_in(self.0.path())
    }
}

/// A cube of two metres with unlit faces: red on the z axis, green on x and blue on y. Camera "front" is on +z
/// and "side" on +x. [`sliding_cube`] moves it.
fn cube() -> Value {
    let material = |name, colour: [u8; 3]| {
        let factor =
            json!({"baseColorFactor": [colour[0], colour[1], colour[2], 1], "metallicFactor": 0});
        json!({"name": name, "pbrMetallicRoughness": factor, "extensions": {"KHR_materials_unlit": {}}})
    };
    let floats = |offset, count, kind| json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": kind});
    let indices = |offset| json!({"bufferView": 1, "byteOffset": offset, "componentType": 5121, "count": 12, "type": "SCALAR"});
    let primitive = |number: u32| json!({"attributes": {"POSITION": 0}, "indices": 3 + number, "material": number});
    let half = std::f64::consts::FRAC_1_SQRT_2;
    json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_materials_unlit"],
        "scene": 0,
        "scenes": [{"nodes": [0, 1, 2]}],
        "nodes": [
            {"name": "cube", "mesh": 0},
            {"name": "front", "camera": 0, "translation": [0, 0, 6]},
            {"name": "side", "camera": 0, "translation": [6, 0, 0], "rotation": [0, half, 0, half]},
        ],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.8, "znear": 0.1}}],
        "meshes": [{"primitives": [primitive(0), primitive(1), primitive(2)]}],
        "materials": [material("red", [1, 0, 0]), material("green", [0, 1, 0]), material("blue", [0, 0, 1])],
        "accessors": [floats(0, 8, "VEC3"), floats(96, 2, "SCALAR"), floats(104, 2, "VEC3"), indices(0), indices(12), indices(24)],
        "bufferViews": [{"buffer": 0, "byteLength": 128}, {"buffer": 0, "byteOffset": 128, "byteLength": 36}],
        "buffers": [{"uri": "cube.bin", "byteLength": 164}],
    })
}

/// The cube, with the animation "slide" that takes it eight metres along x in one second.
fn sliding_cube() -> Value {
    let mut gltf = cube();
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
    gltf["animations"] =
        json!([{"name": "slide", "samplers": [{"input": 1, "output": 2}], "channels": [channel]}]);
    gltf
}

fn count(picture: &Picture, colour: [u8; 4]) -> usize {
    picture.pixels().filter(|pixel| pixel.0 == colour).count()
}

/// The least and greatest column, then row, that the cube's colours are in.
fn extent(picture: &Picture) -> Option<[u32; 4]> {
    let solid = picture
        .enumerate_pixels()
        .filter(|(.., pixel)| [RED, GREEN, BLUE].contains(&pixel.0));
    let boxes = solid.map(|(x, y, _)| [x, x, y, y]);
    boxes.reduce(|a, b| {
        [
            a[0].min(b[0]),
            a[1].max(b[1]),
            a[2].min(b[2]),
            a[3].max(b[3]),
        ]
    })
}

#[test]
fn help_has_examples_and_shells_get_completions() {
    let desk = Desk::new();
    let commands = [
        "",
        "render",
        "info",
        "bench",
        "explain",
        "diff",
        "check",
        "batch",
        "completions",
    ];
    for command in commands
        .into_iter()
        .chain(cfg!(feature = "window").then_some("view"))
    {
        let help = desk.succeed(&format!("{command} --help")).out;
        assert!(
            help.split_once("Examples:\n")
                .unwrap()
                .1
                .contains(&format!("kawara {command}")),
            "{command}"
        );
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            desk.succeed(&format!("completions {shell}"))
                .out
                .contains("turntable"),
            "{shell}"
        );
    }
}

#[test]
fn alone_and_with_no_display_it_writes_the_showcase_and_says_so() {
    let desk = Desk::new();
    assert!(desk.succeed("").err.contains("showcase.png"));
    let colours: std::collections::BTreeSet<_> = desk
        .picture("showcase.png")
        .pixels()
        .map(|pixel| pixel.0)
        .collect();
    assert!(colours.len() > 1000);
    desk.succeed("render showcase -o by-name.png");
    assert!(desk.picture("by-name.png") == desk.picture("showcase.png"));
}

#[test]
fn a_file_without_a_command_is_told_the_commands() {
    let desk = Desk::new();
    desk.fail("cube.gltf", "kawara view cube.gltf");
    desk.write("a cube;.gltf", &cube());
    desk.fail("'a cube;.gltf'", "kawara view 'a cube;.gltf'");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let desk = Desk::new();
    for words in [
        "info cube.gltf",
        "info cube.gltf --json",
        "bench cube.gltf --size 8 --passes 1",
        "completions bash",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = desk.command(words).stdout(writer).output().unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr),
            (Some(0), &b""[..]),
            "{words}"
        );
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let warns = "render cube.gltf -o empty.png --size 8 --eye 0,0,9 --target 0,0,20";
    assert!(
        desk.command(warns)
            .stderr(writer)
            .status()
            .unwrap()
            .success()
            && desk.path("empty.png").exists()
    );
}

#[test]
fn bench_draws_each_camera_and_prints_one_object() {
    let desk = Desk::new();
    for (options, cameras) in [("", 2), ("--camera side", 1)] {
        let out = desk
            .succeed(&format!(
                "bench cube.gltf --size 64x32 --passes 3 --threads 3 --json {options}"
            ))
            .out;
        let report: Value = serde_json::from_str(&out).unwrap();
        let facts = ["cameras", "passes", "triangles", "width", "threads"]
            .map(|key| report[key].as_u64().unwrap());
        assert_eq!(facts, [cameras, 3, 12, 64, 3]);
        assert!(
            ["fastest_ms", "ms_per_frame", "slowest_ms"]
                .map(|key| report[key].as_f64().unwrap())
                .is_sorted()
        );
        assert!(report["stages"][0]["name"].is_string());
    }
    assert!(
        desk.succeed("bench cube.gltf --size 8 --passes 1")
            .out
            .contains("ms a frame")
    );
}
