//! Drawing into files, as `render` and `batch` both do.

use crate::options::DrawOptions;
use crate::series::Series;
use crate::stage::{Aim, Stage};
use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use kawara::Renderer;
use kawara::golden::Placement;
use kawara::output::{AnimationWriter, Capture, Data, DataImage, Format, Shown};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// Gives the stage a background that `format` can hold.
pub fn suit_background(stage: &mut Stage, options: &DrawOptions, format: Format) {
    // A GIF can be clear where nothing is drawn, but its edges are then jagged, so that must be asked for.
    if format != Format::Gif
        || options
            .picture
            .background
            .is_none_or(|colour| colour.a > 0.0)
    {
        stage.settings.background = format.background(stage.settings.background);
    }
}

/// Writes each kind of data to its file.
pub fn save_data(
    capture: &Capture,
    renderer: &mut Renderer,
    files: &[(Data, PathBuf)],
) -> Result<Shown> {
    let images = capture.data(
        renderer,
        &files.iter().map(|&(data, _)| data).collect::<Vec<_>>(),
    )?;
    let saved: Vec<_> = images
        .par_iter()
        .zip(files)
        .map(|(image, (_, path))| image.save(path))
        .collect();
    saved.into_iter().collect::<Result<(), _>>()?;
    Ok(images.first().map(DataImage::shown).unwrap_or_default())
}

/// Writes a GIF or an APNG of the whole series.
pub fn save_animation(
    stage: &mut Stage,
    options: &DrawOptions,
    series: &Series,
    renderer: &mut Renderer,
    path: &Path,
    progress: &ProgressBar,
) -> Result<Shown> {
    let first = series.pose(stage, options, 0)?;
    let (drawn, mut shown) = (stage.settings.drawn(), Shown::default());
    let mut animation = AnimationWriter::new(
        path,
        [drawn.width, drawn.height],
        series.count(),
        series.frames_per_second(),
    )?;
    animation.describe(&stage.capture(&first))?;
    for frame in 0..series.count() {
        let views = series.pose(stage, options, frame)?;
        ensure!(
            stage.settings.drawn() == drawn,
            "the frames differ in size; give one --size"
        );
        let (picture, shown_here) = stage.capture(&views).picture(renderer)?;
        shown |= shown_here;
        animation.add(&picture)?;
        progress.inc(1);
    }
    animation.finish()?;
    Ok(shown)
}

/// Draws the stage as it stands, and saves it.
pub fn write_still(stage: &Stage, path: &Path) -> Result<()> {
    check_not_read(&stage.files, path)?;
    let (mut renderer, views) = (Renderer::new(), stage.views());
    let shown = stage.capture(&views).save(&mut renderer, path)?;
    stage.warn_of_faults(&mut renderer, &views, shown)
}

/// `render duck.dae -o duck.png` must not destroy a texture called duck.png.
pub fn check_not_read(files: &[PathBuf], path: &Path) -> Result<()> {
    let Ok(written) = path.canonicalize() else {
        return Ok(());
    };
    let is_read = files
        .iter()
        .any(|file| file.canonicalize().is_ok_and(|read| read == written));
    ensure!(
        !is_read,
        "{} is one of the files that the input is made of; choose another name",
        path.display()
    );
    Ok(())
}

/// How the stage's camera was placed, for a comparison with a stored picture.
pub fn placement(stage: &Stage) -> Placement {
    if matches!(stage.aim, Aim::Framed(_)) {
        Placement::Automatic
    } else {
        Placement::Fixed
    }
}

/// The format whose files end in `extension`.
pub fn format_named(extension: &str) -> Result<Format, &'static str> {
    Format::of(format!("picture.{extension}")).map_err(|_| "write png, jpg, webp, exr, gif or apng")
}
