//! `kawara view`: a window.

use crate::options::DrawOptions;
use crate::viewer::{self, NoWindow, Subject};
use anyhow::{Result, anyhow};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::SystemTime;

/// Look at a model or a scene in a window, which follows changes to its files
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara view robot.dae
  kawara view fox.glb --animation Run --ground
  kawara view scene.toml --size 1920x1080

In the window, drag to orbit, turn the wheel to zoom, and press H for the keys.")]
pub struct View {
    /// A model or a .toml scene
    input: PathBuf,
    /// Start with the animation paused, as --time also does
    #[arg(long)]
    paused: bool,
    #[command(flatten)]
    draw: DrawOptions,
}

impl View {
    pub fn run(self) -> Result<ExitCode> {
        self.draw.machine.start_threads()?;
        let (load_began, paused) = (SystemTime::now(), self.paused || self.draw.pose.time != 0.0);
        let loaded = self.draw.load.load(&self.input)?;
        let instead = self
            .draw
            .render_command(&self.input, "picture.png".as_ref());
        match viewer::run(
            Subject {
                input: Some(self.input),
                loaded,
                load_began,
                paused,
            },
            self.draw,
        ) {
            Err(error) if error.is::<NoWindow>() => Err(anyhow!(
                "{error}\nwith no display, draw a picture:\n{instead}"
            )),
            result => result.map(|()| ExitCode::SUCCESS),
        }
    }
}
