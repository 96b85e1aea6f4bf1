//! Times what the program does besides drawing, and checks its memory use against the documented bounds:
//! `cargo bench --bench reference [-- PART]`, where PART is batch, large, outputs, frames, check, window or diff.
//!
//! Each line is a process of its own, from start to exit. The files are under `target/tmp/reference`.
//! To time another build, put its path in the variable `KAWARA`.

use kawara::scene::Shape;
use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};
use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ALL_DATA: &str =
    "--depth d.npy --normals n.npy --positions p.npy --ids i.npy --triangle-ids t.npy";

/// The program with these arguments. `SCENE` stands for the showcase, `MODEL` for its pavilion, and `MOVING` for a
/// scene that is quick to draw.
fn kawara(words: &str) -> Command {
    let mut command =
        Command::new(std::env::var_os("KAWARA").unwrap_or(env!("CARGO_BIN_EXE_kawara").into()));
    let word = |word| match word {
        "SCENE" => concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/showcase.toml"),
        "MODEL" => concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/assets/pavilion.dae"),
        "MOVING" => concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/rotations.toml"),
        _ => word,
    };
    command
        .args(words.split(' ').map(word))
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command
}

/// The seconds and the peak megabytes of one run.
fn run(words: &str) -> Result<[f64; 2]> {
    let start = Instant::now();
    let used = kawara(words).spawn()?.wait4()?;
    match used.status.code() {
        Some(0 | 1) => Ok([
            start.elapsed().as_secs_f64(),
            used.rusage.maxrss as f64 / 1e6,
        ]),
        _ => Err(format!("`kawara {words}` failed").into()),
    }
}

/// Prints the fastest of `runs` runs, and returns its peak memory in megabytes.
fn best_of(runs: usize, label: &str, words: &str) -> Result<f64> {
    let runs = (0..runs).map(|_| run(words)).collect::<Result<Vec<_>>>()?;
    let [seconds, megabytes] = runs
        .into_iter()
        .min_by(|a, b| a[0].total_cmp(&b[0]))
        .ok_or("nothing ran")?;
    println!("{label:<52}{seconds:>9.3}{megabytes:>8.0}");
    Ok(megabytes)
}

fn outputs() -> Result<()> {
    for (size, runs) in [("512x512", 9), ("3840x2160", 2)] {
        for (label, files) in [
            ("PNG", "-o c.png"),
            ("JPEG", "-o c.jpg"),
            ("WebP", "-o c.webp"),
            ("GIF", "-o c.gif --frames 1"),
            ("EXR", "-o c.exr"),
            ("depth as NPY", "--depth d.npy"),
            ("all data as NPY", ALL_DATA),
            ("all data as EXR", &ALL_DATA.replace("npy", "exr")),
            ("all data as PNG", &ALL_DATA.replace("npy", "png")),
        ] {
            best_of(
                runs,
                &format!("{label}, {size}"),
                &format!("render SCENE --size {size} {files}"),
            )?;
        }
    }
    Ok(())
}

fn frames() -> Result<()> {
    for (size, count) in [("512x512", 100), ("1920x1080", 25)] {
        for (label, file) in [
            ("GIF", "t.gif"),
            ("APNG", "t.apng"),
            ("PNGs", "t#.png"),
            ("JPEGs", "t#.jpg"),
        ] {
            let words =
                format!("render MODEL --size {size} --turntable --frames {count} -o {file}");
            best_of(
                2,
                &format!("turntable of {count} frames as {label}, {size}"),
                &words,
            )?;
        }
    }
    Ok(())
}

fn check() -> Result<()> {
    for (size, count) in [("256x256", 200), ("1920x1080", 10)] {
        // With more ambient light, every case fails.
        for (name, ambient) in [("same", 0.0), ("other", 0.1)] {
            let input = concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/assets/pavilion.dae");
            let mut suite = format!(
                "version = 1\n[defaults]\ninput = {input:?}\nsize = '{size}'\nambient = {ambient}\n"
            );
            (0..count).try_for_each(|it| {
                writeln!(suite, "[[case]]\nname = '{it}'\neye = [{it}e-1, 8, 16]")
            })?;
            fs::write(format!("{name}.toml"), suite)?;
        }
        best_of(
            1,
            &format!("check, {count} cases approved, {size}"),
            "check same.toml --update",
        )?;
        best_of(
            2,
            &format!("check, {count} cases passed, {size}"),
            "check same.toml",
        )?;
        best_of(
            2,
            &format!("check, {count} cases failed, {size}"),
            "check other.toml",
        )?;
    }
    Ok(())
}

fn diff() -> Result<()> {
    for (size, runs) in [("512x512", 9), ("3840x2160", 2)] {
        for extension in ["png", "exr"] {
            run(&format!(
                "render SCENE --size {size} --turntable --frames 2 -o #.{extension}"
            ))?;
        }
        let mut touched = image::open("0.png")?.into_rgba8();
        touched.put_pixel(300, 200, [255, 0, 255, 255].into());
        kawara::output::save(&touched, "touched.png")?;
        drop(touched);
        for (label, words) in [
            ("the same", "0.png 0.png"),
            ("one pixel", "0.png touched.png -o d.png"),
            ("every pixel", "0.png 1.png -o d.png"),
            ("two models", &format!("MODEL SCENE --size {size}")),
            ("the same EXR", "0.exr 0.exr"),
            ("every pixel of an EXR", "0.exr 1.exr"),
        ] {
            best_of(
                runs,
                &format!("diff, {label}, {size}"),
                &format!("diff {words}"),
            )?;
        }
    }
    Ok(())
}

/// Plays an animation on a display of its own. Linux reports how many bytes the viewer sends there, and the CPU time
/// of its main thread, which only presents frames.
fn window() -> Result<()> {
    const SECONDS: f64 = 3.0;
    let mut server = Command::new("Xvfb");
    server.args([
        "-displayfd",
        "1",
        "-noreset",
        "-screen",
        "0",
        "3840x2160x24",
    ]);
    let Ok(mut server) = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn() else {
        println!("(the window needs Xvfb)");
        return Ok(());
    };
    let play = |display: &str, [width, height]: [u32; 2]| -> Result<()> {
        let mut viewer = kawara(&format!("view MOVING --size {width}x{height}"));
        let mut viewer = viewer
            .env("DISPLAY", display)
            .env_remove("WAYLAND_DISPLAY")
            .spawn()?;
        let after = |seconds| -> Result<[f64; 2]> {
            sleep(Duration::from_secs_f64(seconds));
            let number = |file, place| -> Result<f64> {
                let text = fs::read_to_string(format!("/proc/{}/{file}", viewer.id()))?;
                Ok(text
                    .split_whitespace()
                    .nth(place)
                    .unwrap_or_default()
                    .parse()?)
            };
            Ok([
                number("io", 3)? / f64::from(width * height * 4),
                number("schedstat", 0)? / 1e9,
            ])
        };
        let (start, end) = (after(1.0), after(SECONDS));
        viewer.kill().and_then(|()| viewer.wait())?;
        let ([frames_before, busy_before], [frames, busy]) = (start?, end?);
        let (frames, busy) = (frames - frames_before, busy - busy_before);
        let label = format!(
            "showing a frame, {width}x{height} ({:.0} a second)",
            frames / SECONDS
        );
        println!("{label:<52}{:>9.4}", busy / frames);
        Ok(())
    };
    let played = (|| {
        let number = BufReader::new(server.stdout.take().ok_or("no pipe")?)
            .lines()
            .next()
            .ok_or("Xvfb failed")??;
        [[1280, 720], [1920, 1080], [3840, 2160]]
            .into_iter()
            .try_for_each(|size| play(&format!(":{number}"), size))
    })();
    server.kill().and_then(|()| server.wait())?;
    played
}

fn large() -> Result<()> {
    let megabytes = best_of(
        1,
        "PNG, 16384x16384 at 4 samples",
        "render SCENE --size 16384 --samples 4 -o large.png",
    )?;
    if megabytes < 1000.0 {
        Ok(())
    } else {
        Err("a large picture must take under 1 GB".into())
    }
}

/// A torus of about a thousand triangles, whose thickness depends on `number`.
fn model(number: u32) -> Result<String> {
    let mesh = Shape::Torus {
        radius: 1.0,
        tube_radius: 0.1 + f64::from(number) * 5e-5,
        segments: 32,
    }
    .mesh();
    let mut text = String::new();
    mesh.positions()
        .iter()
        .try_for_each(|it| writeln!(text, "v {:.5} {:.5} {:.5}", it.x, it.y, it.z))?;
    mesh.indices()
        .chunks(3)
        .try_for_each(|it| writeln!(text, "f {} {} {}", it[0] + 1, it[1] + 1, it[2] + 1))?;
    Ok(text)
}

fn batch() -> Result<()> {
    for number in 0..10_000 {
        fs::create_dir_all(format!("models/{}", number / 1000))?;
        fs::write(
            format!("models/{}/{number}.obj", number / 1000),
            model(number)?,
        )?;
    }
    let few = best_of(
        1,
        "batch, 1,000 models at 256x256",
        "batch models/0 -o few --size 256",
    )?;
    let many = best_of(
        1,
        "batch, 10,000 models at 256x256",
        "batch models -o many --size 256",
    )?;
    let again = best_of(
        1,
        "batch, 10,000 models, all up to date",
        "batch models -o many --size 256",
    )?;
    // Only a path and a record entry are kept for each model.
    if many.max(again) < few + 9.0 {
        Ok(())
    } else {
        Err("a batch must keep under 1 kB for each model".into())
    }
}

fn main() -> Result<()> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("reference");
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder)?;
    std::env::set_current_dir(&folder)?;
    let wanted = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"));
    println!("{:<52}{:>9}{:>8}", "", "seconds", "MB");
    // A child's peak memory includes this process's, so the part that loads pictures here comes last.
    let parts = [
        ("batch", batch as fn() -> _),
        ("large", large),
        ("outputs", outputs),
        ("frames", frames),
        ("check", check),
        ("window", window),
        ("diff", diff),
    ];
    parts
        .iter()
        .filter(|(name, _)| wanted.as_ref().is_none_or(|it| it == name))
        .try_for_each(|(_, part)| part())
}
