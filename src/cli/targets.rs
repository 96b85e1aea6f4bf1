//! Draws into output files. Several commands use these functions.

use crate::Renderer;
use crate::cli::options::DrawOptions;
use crate::cli::prepared::{PreparedScene, Viewpoint};
use crate::cli::series::Series;
use crate::golden::Placement;
use crate::output::{
    AnimationWriter, Capture, Data, DataFormat, DataImage, Format, MILLIMETRE, OutputError, Shown,
    Values, save_depth_png,
};
use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// Gives the scene a background that `format` can store.
pub fn suit_background(prepared: &mut PreparedScene, options: &DrawOptions, format: Format) {
    // A GIF's transparency is 1-bit and gives aliased edges, so it is used only if the user asks for it.
    let wants_transparency = options
        .picture
        .background
        .is_some_and(|colour| colour.a <= 0.0);
    if !(format == Format::Gif && wants_transparency) {
        prepared.settings.background = format.background(prepared.settings.background);
    }
}

/// The contents of a data file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DataFile {
    /// In the format that its extension names.
    Plain(Data),
    /// A 16-bit PNG.
    DepthMillimetres,
}

impl DataFile {
    /// Checks that the file can have this name.
    pub fn check_name(self, path: &Path) -> Result<()> {
        let is_png = matches!(DataFormat::of(path), Ok(DataFormat::Png));
        ensure!(
            self != Self::DepthMillimetres || is_png,
            "depth in millimetres is a 16-bit PNG, so {} must end in .png",
            path.display()
        );
        DataFormat::of(path)?;
        Ok(())
    }

    fn data(self) -> Data {
        match self {
            Self::Plain(data) => data,
            Self::DepthMillimetres => Data::Depth,
        }
    }

    fn save(self, image: &DataImage, path: &Path) -> Result<(), OutputError> {
        match (self, image.values()) {
            (Self::DepthMillimetres, Values::Depth(metres)) => {
                save_depth_png(path, image.size(), metres, MILLIMETRE)
            }
            _ => image.save(path),
        }
    }
}

/// Writes each kind of data to its file.
pub fn save_data(
    capture: &Capture,
    renderer: &mut Renderer,
    files: &[(DataFile, PathBuf)],
) -> Result<Shown> {
    let images = capture.data(
        renderer,
        &files
            .iter()
            .map(|(file, _)| file.data())
            .collect::<Vec<_>>(),
    )?;
    let saved: Vec<_> = images
        .par_iter()
        .zip(files)
        .map(|(image, (file, path))| file.save(image, path))
        .collect();
    saved.into_iter().collect::<Result<(), _>>()?;
    Ok(images.first().map(DataImage::shown).unwrap_or_default())
}

/// Writes a GIF or an APNG of the whole series to `path`, or to standard output if that is `None`.
pub fn save_animation(
    prepared: &mut PreparedScene,
    options: &DrawOptions,
    series: &Series,
    renderer: &mut Renderer,
    format: Format,
    path: Option<&Path>,
    progress: &ProgressBar,
) -> Result<Shown> {
    let first = series.pose(prepared, options, 0)?;
    let drawn = prepared.settings.drawn();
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
    animation.describe(&prepared.capture(&first))?;
    for frame in 0..series.count() {
        let views = series.pose(prepared, options, frame)?;
        ensure!(
            prepared.settings.drawn() == drawn,
            "the frames differ in size; give one --size"
        );
        let (picture, shown_here) = prepared.capture(&views).picture(renderer)?;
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

/// Draws the scene in its current pose, and saves the picture.
#[cfg(feature = "window")]
pub fn write_still(prepared: &PreparedScene, path: &Path) -> Result<()> {
    check_not_read(&prepared.files, path)?;
    let mut renderer = Renderer::new();
    let views = prepared.views();
    let shown = prepared.capture(&views).save(&mut renderer, path)?;
    prepared.warn_if_unusable(&mut renderer, &views, shown)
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

/// How the scene's camera was placed, for a comparison with a stored picture.
pub fn placement(prepared: &PreparedScene) -> Placement {
    if matches!(prepared.viewpoint, Viewpoint::Framed(_)) {
        Placement::Automatic
    } else {
        Placement::Fixed
    }
}

/// The format whose files end in `extension`.
pub fn format_named(extension: &str) -> Result<Format, &'static str> {
    Format::of(format!("picture.{extension}")).map_err(|_| "write png, jpg, webp, exr, gif or apng")
}
