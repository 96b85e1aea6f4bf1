//! `kawara` with no command: the built-in showcase.

use crate::Renderer;
use crate::cli::ExitStatus;
use crate::cli::options::DrawOptions;
use crate::cli::prepared::PreparedScene;
use crate::cli::terminal;
use crate::output::{self, Format};
use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;

pub fn run() -> Result<ExitStatus> {
    let options = DrawOptions::default();
    let loaded = crate::import::showcase(&options.load.for_import())?;

    #[cfg(not(feature = "window"))]
    let why = "this build has no viewer";
    #[cfg(feature = "window")]
    let why = {
        use crate::cli::viewer::{self, NoWindow, Subject};
        let load_began = std::time::SystemTime::now();
        match viewer::run(
            Subject {
                input: None,
                loaded: Ok(loaded.clone()),
                load_began,
                paused: false,
            },
            options.clone(),
        ) {
            Ok(()) => return Ok(ExitStatus::Success),
            Err(error) => error
                .downcast::<NoWindow>()
                .map(|_| "there is no display")?,
        }
    };

    let prepared = PreparedScene::new(loaded, &options)?;
    let mut png = Vec::new();
    prepared
        .capture(&prepared.views())
        .write(&mut Renderer::new(), Format::Png, &mut png)?;
    let path = save_without_overwriting(&png)?;
    terminal::note(format_args!(
        "{why}, so the showcase is in {}; `kawara --help` shows how to draw your own models",
        path.display()
    ));
    Ok(ExitStatus::Success)
}

/// Uses the first of `showcase.png`, `showcase-2.png` and so on that is free, or that holds these bytes already.
fn save_without_overwriting(png: &[u8]) -> Result<PathBuf> {
    let mut path = PathBuf::from("showcase.png");
    let mut number = 1;
    while path.symlink_metadata().is_ok() {
        if path.is_file() && std::fs::read(&path).is_ok_and(|existing| existing == png) {
            return Ok(path);
        }
        number += 1;
        path = format!("showcase-{number}.png").into();
    }
    output::write_whole(&path, |file| file.write_all(png))?;
    Ok(path)
}
