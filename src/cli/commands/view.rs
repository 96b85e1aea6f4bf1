//! `kawara view`: shows a model or a scene in a window.

use crate::cli::ExitStatus;
use crate::cli::options::DrawOptions;
use crate::cli::viewer::{self, NoWindow, Subject};
use crate::import::ImportError;
use anyhow::{Result, anyhow};
use std::path::PathBuf;
use std::time::SystemTime;

/// Show a model or a scene in a window, and reload it when its files change
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara view robot.dae
  kawara view fox.glb --animation Run --ground
  kawara view scene.toml --size 1920x1080

In the window, drag to orbit, use the wheel to zoom, and press H for the keys.")]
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
    pub fn run(self) -> Result<ExitStatus> {
        self.draw.machine.start_threads()?;
        let load_began = SystemTime::now();
        let loaded = match self.draw.load.load(&self.input) {
            // A wrong file name is a mistake in the command, which editing the file cannot correct.
            Err(error @ ImportError::UnknownFormat { .. }) if error.file() == self.input => {
                return Err(error.into());
            }
            Err(error) if !self.input.is_file() => return Err(error.into()),
            loaded => loaded,
        };
        let render_command = self
            .draw
            .render_command(&self.input, "picture.png".as_ref());
        let paused = self.paused || self.draw.pose.time != 0.0;
        let subject = Subject {
            input: Some(self.input),
            loaded,
            load_began,
            paused,
        };
        match viewer::run(subject, self.draw) {
            Err(error) if error.is::<NoWindow>() => Err(anyhow!(
                "{error}\nwith no display, draw a picture:\n{render_command}"
            )),
            result => result.map(|()| ExitStatus::Success),
        }
    }
}
