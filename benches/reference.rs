//! Times the program's outputs, `diff` and `batch`, and holds their memory to what is promised:
//! `cargo bench --bench reference [-- WORD]`, where WORD is batch, large, outputs or diff.
//!
//! Each line is a process of its own, from start to exit. The files are under `target/tmp/reference`.

use kawara::scene::Shape;
use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ALL_DATA: &str = "--depth d.npy --normals n.npy --positions p.npy --ids i.npy --triangle-ids t.npy";

/// Prints the time and the peak memory of one run, and returns the megabytes. `SCENE` stands for the showcase.
fn measure(label: &str, words: &str) -> Result<f64> {
    let scene = concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/showcase.toml");
    let mut command = Command::new(env!("CARGO_BIN_EXE_kawara"));
    command.args(words.split(' ').map(|word| if word == "SCENE" { scene } else { word })).stdout(Stdio::null());
    let start = Instant::now();
    let used = command.spawn()?.wait4()?;
    let megabytes = used.rusage.maxrss as f64 / 1e6;
    println!("{label:<44}{:>9.3}{megabytes:>8.0}", start.elapsed().as_secs_f64());
    if matches!(used.status.code(), Some(0 | 1)) {
        Ok(megabytes)
    } else {
        Err(format!("`kawara {words}` failed").into())
    }
}

fn outputs() -> Result<()> {
    for size in ["640x480", "3840x2160"] {
        for (label, files) in [
            ("PNG", "-o c.png"),
            ("JPEG", "-o c.jpg"),
            ("WebP", "-o c.webp"),
            ("EXR", "-o c.exr"),
            ("depth as NPY", "--depth d.npy"),
            ("all data as NPY", ALL_DATA),
            ("all data as EXR", &ALL_DATA.replace("npy", "exr")),
            ("all data as PNG", &ALL_DATA.replace("npy", "png")),
        ] {
            measure(&format!("{label}, {size}"), &format!("render SCENE --size {size} {files}"))?;
        }
    }
    Ok(())
}

fn diff() -> Result<()> {
    for size in ["640x480", "3840x2160"] {
        measure(
            &format!("(drawing two frames, {size})"),
            &format!("render SCENE --size {size} --turntable --frames 2 -o #.png"),
        )?;
        let mut touched = image::open("0.png")?.into_rgba8();
        touched.put_pixel(300, 200, [255, 0, 255, 255].into());
        kawara::output::save(&touched, "touched.png")?;
        drop(touched);
        measure(&format!("diff, the same, {size}"), "diff 0.png 0.png")?;
        measure(&format!("diff, one pixel, {size}"), "diff 0.png touched.png -o d.png")?;
        measure(&format!("diff, every pixel, {size}"), "diff 0.png 1.png -o d.png")?;
    }
    Ok(())
}

fn large() -> Result<()> {
    let megabytes = measure("PNG, 16384x16384 at 4 samples", "render SCENE --size 16384 --samples 4 -o large.png")?;
    if megabytes < 1000.0 { Ok(()) } else { Err("a large picture must take under 1 GB".into()) }
}

/// A ring of about a thousand triangles, of its own thickness.
fn model(number: u32) -> Result<String> {
    let mesh = Shape::Torus { radius: 1.0, tube_radius: 0.1 + f64::from(number) * 5e-5, segments: 32 }.mesh();
    let mut text = String::new();
    mesh.positions().iter().try_for_each(|it| writeln!(text, "v {:.5} {:.5} {:.5}", it.x, it.y, it.z))?;
    mesh.indices().chunks(3).try_for_each(|it| writeln!(text, "f {} {} {}", it[0] + 1, it[1] + 1, it[2] + 1))?;
    Ok(text)
}

fn batch() -> Result<()> {
    for number in 0..10_000 {
        fs::create_dir_all(format!("models/{}", number / 1000))?;
        fs::write(format!("models/{}/{number}.obj", number / 1000), model(number)?)?;
    }
    let few = measure("batch, 1,000 models at 256x256", "batch models/0 -o few --size 256")?;
    let many = measure("batch, 10,000 models at 256x256", "batch models -o many --size 256")?;
    let again = measure("batch, 10,000 models, all up to date", "batch models -o many --size 256")?;
    // A path and a place in the record are all that is kept of each.
    if many.max(again) < few + 9.0 { Ok(()) } else { Err("a batch must keep under 1 kB for each model".into()) }
}

fn main() -> Result<()> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("reference");
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder)?;
    std::env::set_current_dir(&folder)?;
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    println!("{:<44}{:>9}{:>8}", "", "seconds", "MB");
    // A child's peak counts this process's, so the part that loads pictures here comes last.
    let parts = [("batch", batch as fn() -> _), ("large", large), ("outputs", outputs), ("diff", diff)];
    parts.iter().filter(|(name, _)| wanted.as_ref().is_none_or(|it| it == name)).try_for_each(|(_, part)| part())
}
