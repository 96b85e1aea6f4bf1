//! Times loading beside `assimp info` (Debian's assimp-utils), and times posing.
//!
//! ```text
//! cargo bench --bench load                  everything
//! cargo bench --bench load -- large.stl     only the files whose names contain this; `posing` for that part
//! cargo bench --bench load -- --raw         against `assimp info --raw`, which skips normals and welding
//! ```
//!
//! Each load is a process of its own, timed from start to exit, with the file in the page cache. The files are
//! written under `target/tmp/load` once, and take 2 GB. The run fails if a large file does not load twice
//! as fast as with assimp, in less memory.

mod files;
mod posing;

use files::Torus;
use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;
use wait4::Wait4;

type Writer = fn(&mut dyn Write, Torus) -> io::Result<()>;

/// The end of each file's name, how it is written, and the triangles in the large one. The small one has a tenth.
const FILES: &[(&str, Writer, u32)] = &[
    (".dae", files::collada, 1_000_000),
    (".obj", files::full_obj, 5_000_000),
    ("-bare.obj", files::bare_obj, 5_000_000),
    (".stl", files::binary_stl, 5_000_000),
    ("-text.stl", files::text_stl, 5_000_000),
    (".ply", files::binary_ply, 5_000_000),
    ("-text.ply", files::text_ply, 5_000_000),
];

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, path, triangles] = &arguments[..]
        && flag == "--load"
    {
        return load(path, triangles.parse()?);
    }
    let (flags, filters): (Vec<_>, Vec<_>) = arguments
        .iter()
        .partition(|argument| argument.starts_with("--"));
    let wanted =
        |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(*filter));
    let raw = flags.iter().find(|flag| **flag == "--raw");

    println!(
        "{:<16}{:>6}{:>10}{:>8}{:>10}{:>8}{:>8}",
        "file", "MB", "kawara s", "MB", "assimp s", "MB", "faster"
    );
    let mut all_met = true;
    for &(ending, writer, triangles) in FILES {
        for (size, torus) in [
            ("small", Torus::new(triangles / 10)),
            ("large", Torus::new(triangles)),
        ] {
            let name = format!("{size}{ending}");
            if !wanted(&name) {
                continue;
            }
            let path = written(&name, writer, torus)?;
            let megabytes = io::copy(&mut File::open(&path)?, &mut io::sink())? as f64 / 1e6;
            let triangles = torus.triangle_count().to_string();
            let ours = measure(
                Command::new(std::env::current_exe()?)
                    .arg("--load")
                    .arg(&path)
                    .arg(triangles),
            )?;
            let theirs = measure(Command::new("assimp").arg("info").arg(&path).args(raw))?;
            let faster = theirs.seconds / ours.seconds;
            println!("{name:<16}{megabytes:>6.0}{ours}{theirs}{faster:>7.1}x");
            all_met &= size == "small" || (faster >= 2.0 && ours.megabytes < theirs.megabytes);
        }
    }
    if wanted("posing") {
        posing::report();
    }
    Ok(if all_met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// The work of the child process.
fn load(path: &str, triangles: usize) -> Result<ExitCode, Box<dyn Error>> {
    let scene = kawara::import::load(path, &kawara::import::Options::default())?.scene;
    let meshes = || {
        scene
            .nodes()
            .flat_map(|(_, node)| &node.parts)
            .map(|part| &part.mesh)
    };
    assert_eq!(
        meshes().map(|mesh| mesh.primitive_count()).sum::<usize>(),
        triangles
    );
    assert!(meshes().all(|mesh| !mesh.normals().is_empty()));
    Ok(ExitCode::SUCCESS)
}

fn written(name: &str, writer: Writer, torus: Torus) -> io::Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("load");
    let (path, unfinished) = (folder.join(name), folder.join("unfinished"));
    if !path.exists() {
        fs::create_dir_all(&folder)?;
        let mut out = BufWriter::with_capacity(1 << 20, File::create(&unfinished)?);
        writer(&mut out, torus)?;
        out.into_inner()?.sync_all()?;
        fs::rename(unfinished, &path)?;
    }
    Ok(path)
}

/// The wall time and peak resident memory of a process.
struct Cost {
    seconds: f64,
    megabytes: f64,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:>10.3}{:>8.0}", self.seconds, self.megabytes)
    }
}

fn measure(command: &mut Command) -> Result<Cost, Box<dyn Error>> {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).spawn();
    let used = child
        .map_err(|error| format!("{command:?} cannot be run: {error}"))?
        .wait4()?;
    if !used.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(Cost {
        seconds: start.elapsed().as_secs_f64(),
        megabytes: used.rusage.maxrss as f64 / 1e6,
    })
}
