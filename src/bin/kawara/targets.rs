//! Draws into output files. Several commands use these functions.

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

/// Gives the stage a background that `format` can store.
pub fn suit_background(stage: &mut Stage, options: &DrawOptions, format: Format) {
    // A GIF's transparency is 1-bit and gives aliased edges, so it is used only if the user asks for it.
    let wants_transparency = options
        .picture
        .background
        .is_some_and(|colour| colour.a <= 0.0);
    if !(format == Format::Gif && wants_transparency) {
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

/// Writes a GIF or an APNG of the whole series to `path`, or to standard output if that is `None`.
pub fn save_animation(
    stage: &mut Stage,
    options: &DrawOptions,
    series: &Series,
    renderer: &mut Renderer,
    format: Format,
    path: Option<&Path>,
    progress: &ProgressBar,
) -> Result<Shown> {
    let first = series.pose(stage, options, 0)?;
    let drawn = stage.settings.drawn();
    let mut shown = Shown::default();
    // For standard output, this path selects the format and the folder of an unnamed file. It is never created.
    let placeholder = std::env::temp_dir().join(if format == Format::Gif {
        "kawara.gif"
    } else {
        "kawara.apng"
    });
    let mut animation = AnimationWriter::new(
        path.unwrap_or(&placeholder),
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
    match path {
        Some(_) => animation.finish()?,
        None => animation.finish_into(std::io::stdout().lock())?,
    }
    Ok(shown)
}

/// Draws the stage in its current pose, and saves the picture.
#[cfg(feature = "window")]
pub fn write_still(stage: &Stage, path: &Path) -> Result<()> {
    check_not_read(&stage.files, path)?;
    let mut renderer = Renderer::new();
    let views = stage.views();
    let shown = stage.capture(&views).save(&mut renderer, path)?;
    stage.warn_of_faults(&mut renderer, &views, shown)
}

/// Fails if the output `path` is one of the input `files`.
///
/// For example, `render duck.dae -o duck.png` must not overwrite a texture called duck.png.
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
