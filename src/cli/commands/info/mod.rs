//! `kawara info`: what is in a file.

mod summary;
mod text;

use crate::cli::ExitStatus;
use crate::cli::options::LoadOptions;
use crate::cli::terminal;
use anyhow::Result;
use std::path::PathBuf;

/// Show what is in a file, and every repair made on loading it
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara info robot.dae
  kawara info robot.dae --json | jq .counts.triangles")]
pub struct Info {
    /// A model or a .toml scene
    input: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// List everything, however long the lists are
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    load: LoadOptions,
}

impl Info {
    pub fn run(self) -> Result<ExitStatus> {
        let mut loaded = self.load.load(&self.input)?;
        loaded.scene.set_time(0.0);
        let summary = summary::Summary::of(&self.input, &loaded);
        terminal::print(self.json, &summary, || text::lines(&summary, self.all))?;
        Ok(ExitStatus::Success)
    }
}
