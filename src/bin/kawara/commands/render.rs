//! `kawara render`: a picture, or the frames of an animation.

use crate::film::{Film, FilmOptions};
use crate::options::DrawOptions;
use crate::stage::Stage;
use crate::terminal;
use anyhow::{Result, ensure};
use kawara::Renderer;
use kawara::output::{self, AnimationWriter, Format};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Draw a picture, or the frames of an animation
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara render robot.dae -o robot.png
  kawara render part.stl -o thumbnail.png --size 512x512 --ground
  kawara render house.glb -o plan.png --eye 0,20,0 --target 0,0,0 --ortho 15
  kawara render fox.glb -o run.gif --animation Run --size 400x300
  kawara render vase.obj -o turn/frame-###.png --turntable --frames 36")]
pub struct Render {
    /// A model or a .toml scene
    input: PathBuf,
    /// The file to write: .png, .jpg, .webp, .gif or .apng. Frames in a still format are numbered
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    film: FilmOptions,
    #[command(flatten)]
    draw: DrawOptions,
}

impl Render {
    pub fn run(self) -> Result<ExitCode> {
        let format = Format::of(&self.output)?;
        output::check_writable(&self.output)?;
        self.draw.machine.start_threads()?;
        let mut stage = Stage::open(&self.input, &self.draw)?;
        // A GIF can be clear where nothing is drawn, but its edges are then jagged, so that must be asked for.
        if format != Format::Gif || self.draw.picture.background.is_none_or(|colour| colour.a > 0.0) {
            stage.settings.background = format.background(stage.settings.background);
        }
        match self.film.plan(&mut stage, &self.draw, format.is_animated())? {
            Some(film) => write_film(&mut stage, &film, &self.output, format)?,
            None => write_still(&stage, &self.output)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Draws the stage as it stands, and saves it.
pub fn write_still(stage: &Stage, path: &Path) -> Result<()> {
    check_not_read(stage, path)?;
    let (mut renderer, mut picture, views) = (Renderer::new(), stage.blank_picture(), stage.views());
    if stage.draw(&mut renderer, &views, &mut picture)?.empty {
        stage.warn_of_empty(&mut renderer, &views)?;
    }
    stage.warn_of_dark(&mut renderer, &views, &picture)?;
    Ok(output::save(&picture, path)?)
}

fn write_film(stage: &mut Stage, film: &Film, path: &Path, format: Format) -> Result<()> {
    let (mut renderer, mut picture) = (Renderer::new(), stage.blank_picture());
    let mut animation = None;
    if format.is_animated() {
        check_not_read(stage, path)?;
        animation = Some(AnimationWriter::new(path, picture.dimensions().into(), film.frames, film.frames_per_second)?);
    } else {
        (0..film.frames).try_for_each(|frame| check_not_read(stage, &output::numbered_path(path, frame)))?;
    }

    let progress = terminal::progress_bar(film.frames.into(), "frames");
    let mut all_empty = true;
    for frame in 0..film.frames {
        let views = film.pose(stage, frame);
        all_empty &= stage.draw(&mut renderer, &views, &mut picture)?.empty;
        match &mut animation {
            Some(animation) => animation.add(&picture)?,
            None => output::save(&picture, output::numbered_path(path, frame))?,
        }
        progress.inc(1);
    }
    animation.map(AnimationWriter::finish).transpose()?;
    progress.finish_and_clear();

    if all_empty {
        let views = film.pose(stage, 0);
        stage.warn_of_empty(&mut renderer, &views)?;
    }
    let views = film.pose(stage, film.frames - 1);
    stage.warn_of_dark(&mut renderer, &views, &picture)?;
    if !format.is_animated() {
        let [first, last] = [0, film.frames - 1].map(|frame| output::numbered_path(path, frame));
        terminal::note(format_args!("wrote {} to {}", first.display(), last.display()));
    }
    Ok(())
}

/// `render duck.dae -o duck.png` must not destroy a texture called duck.png.
pub fn check_not_read(stage: &Stage, path: &Path) -> Result<()> {
    let Ok(written) = path.canonicalize() else { return Ok(()) };
    let is_read = stage.files.iter().any(|file| file.canonicalize().is_ok_and(|read| read == written));
    ensure!(!is_read, "{} is one of the files that the input is made of; choose another name", path.display());
    Ok(())
}
