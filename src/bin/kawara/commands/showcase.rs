//! `kawara` alone: the built-in showcase.

use crate::options::DrawOptions;
use crate::stage::Stage;
use crate::targets::write_still;
use crate::terminal;
use anyhow::Result;
use std::process::ExitCode;

const PICTURE: &str = "showcase.png";

pub fn run() -> Result<ExitCode> {
    let options = DrawOptions::default();
    let loaded = kawara::import::showcase(&options.load.for_import())?;

    #[cfg(not(feature = "window"))]
    let why = "this build has no viewer";
    #[cfg(feature = "window")]
    let why = {
        use crate::viewer::{self, NoWindow, Subject};
        let load_began = std::time::SystemTime::now();
        match viewer::run(
            Subject {
                input: None,
                loaded: loaded.clone(),
                load_began,
                paused: false,
            },
            options.clone(),
        ) {
            Ok(()) => return Ok(ExitCode::SUCCESS),
            Err(error) => error
                .downcast::<NoWindow>()
                .map(|_| "there is no display")?,
        }
    };

    write_still(&Stage::new(loaded, &options)?, PICTURE.as_ref())?;
    terminal::note(format_args!(
        "{why}, so the showcase is in {PICTURE}; `kawara --help` shows how to draw your own models"
    ));
    Ok(ExitCode::SUCCESS)
}
