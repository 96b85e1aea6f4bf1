//! `kawara render`: a picture with its data, or the frames of an animation.

use crate::Renderer;
use crate::batch::Shard;
use crate::cli::ExitStatus;
use crate::cli::options::DrawOptions;
use crate::cli::prepared::PreparedScene;
use crate::cli::series::{Series, SeriesOptions, save_cameras};
use crate::cli::targets::{self, DataFile, check_not_read};
use crate::cli::terminal;
use crate::output::{self, Data, Format, Shown};
use crate::scene::View;
use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

/// Draw a picture, or the frames of an animation
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara render robot.dae -o robot.png
  kawara render part.stl -o thumbnail.png --size 512x512 --ground
  kawara render house.glb -o plan.png --eye 0,20,0 --target 0,0,0 --ortho 15
  kawara render fox.glb -o run.gif --animation Run --size 400x300
  kawara render vase.obj -o 'turntable/###.png' --turntable --frames 36
  kawara render room.glb -o colour.png --depth depth.npy --ids ids.npy --save-camera camera.json")]
pub struct Render {
    /// A model or a .toml scene
    input: PathBuf,
    /// The file to write: .png, .jpg, .webp, .exr, .gif or .apng; or - for standard output.
    /// Frames in a still format are numbered
    #[arg(short, long, value_name = "FILE", required_unless_present_any = ["DataOptions", "save_camera"])]
    output: Option<PathBuf>,
    /// The format of standard output [default: png]
    #[arg(long, value_name = "EXTENSION", value_parser = targets::format_named)]
    format: Option<Format>,
    /// Write the camera, or that of every frame, as JSON for --camera-file and --views
    #[arg(long, value_name = "FILE")]
    save_camera: Option<PathBuf>,
    /// Draw only every N-th frame, starting with the I-th; I runs from 1 to N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten)]
    series: SeriesOptions,
    #[command(flatten)]
    draw: DrawOptions,
}

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Data at each pixel's centre (.npy, .exr, or .png for viewing)")]
struct DataOptions {
    /// View-space z in metres; infinity where nothing is hit
    #[arg(long, value_name = "FILE")]
    depth: Option<PathBuf>,
    /// The same as a 16-bit PNG in millimetres; 0 where nothing is hit. Past 65.535 m is an error: see --far
    #[arg(long, value_name = "FILE.png")]
    depth_mm: Option<PathBuf>,
    /// Unit normals in world space
    #[arg(long, value_name = "FILE")]
    normals: Option<PathBuf>,
    /// Points in world space
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// The object's id, or -1; the objects' names are written to a .names.json file
    #[arg(long, value_name = "FILE")]
    ids: Option<PathBuf>,
    /// The label that a scene file gives the object, or -1
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// The triangle's index in the input file, or -1
    #[arg(long, value_name = "FILE")]
    triangle_ids: Option<PathBuf>,
}

impl DataOptions {
    fn files(&self, frame: Option<u32>) -> Vec<(DataFile, PathBuf)> {
        let all = [
            (Data::Depth, &self.depth),
            (Data::Normals, &self.normals),
            (Data::Positions, &self.positions),
            (Data::Ids, &self.ids),
            (Data::Labels, &self.labels),
            (Data::TriangleIds, &self.triangle_ids),
        ];
        all.into_iter()
            .map(|(data, path)| (DataFile::Plain(data), path))
            .chain([(DataFile::DepthMillimetres, &self.depth_mm)])
            .filter_map(|(data, path)| Some((data, numbered(path.as_ref()?, frame))))
            .collect()
    }

    /// The file of object names. All frames share it, so it has no frame number.
    fn names(&self) -> Option<PathBuf> {
        let ids = self.ids.as_ref()?;
        let stem = ids.file_stem()?.to_string_lossy().replace('#', "");
        let stem = Some(stem.trim_matches(['-', '_', '.', ' ']))
            .filter(|stem| !stem.is_empty())
            .unwrap_or("ids");
        Some(ids.with_file_name(format!("{stem}.names.json")))
    }
}

/// The file for one of many frames. The number replaces the last run of `#` in the name, padded to its
/// length; without one, `walk.png` becomes `walk-0007.png`.
fn numbered(path: &Path, frame: Option<u32>) -> PathBuf {
    let Some(frame) = frame else {
        return path.into();
    };
    let mut stem = path.file_stem().unwrap_or_default().to_owned();
    match stem.to_str().and_then(|stem| stem.rsplit_once('#')) {
        Some((before, after)) => {
            let start = before.trim_end_matches('#');
            stem = format!(
                "{start}{frame:0digits$}{after}",
                digits = before.len() - start.len() + 1
            )
            .into();
        }
        None => stem.push(format!("-{frame:04}")),
    }
    path.with_file_name(stem)
        .with_added_extension(path.extension().unwrap_or_default())
}

impl Render {
    pub fn run(self) -> Result<ExitStatus> {
        let format = self.check_names()?;
        self.draw.machine.start_threads()?;
        let mut prepared = PreparedScene::open(&self.input, &self.draw)?;
        targets::suit_background(&mut prepared, &self.draw, format);
        let series = self
            .series
            .plan(&mut prepared, &self.draw, format.is_animated())?;
        // An animated format holds all frames in one file, so only the data files are numbered.
        let animation = series.as_ref().filter(|_| format.is_animated());
        let shard = self.shard.unwrap_or_default();
        ensure!(
            self.shard.is_none() || (series.is_some() && animation.is_none()),
            "--shard divides numbered frames; use it with --frames, --turntable or --views, in a still format"
        );
        let frames: Vec<Option<u32>> = match &series {
            Some(series) => (0..series.count())
                .filter(|&frame| shard.has(frame as usize))
                .map(Some)
                .collect(),
            None => vec![None],
        };
        self.check_files(&prepared, &frames, animation.is_some())?;
        if self.series.asks() {
            self.make_folders()?;
        }

        let mut renderer = Renderer::new();
        let mut shown = Shown::default();
        if let Some(series) = animation {
            shown = self.write_animation(&mut prepared, series, &mut renderer, format)?;
        }
        let colour = animation.is_none().then_some(format);
        let has_data = !self.data.files(None).is_empty();
        if colour.is_some() || has_data {
            shown |= match &series {
                Some(series) => self.write_series(&prepared, series, &frames, colour)?,
                None => {
                    self.write_frame(&prepared, &prepared.views(), &mut renderer, None, colour)?
                }
            };
        }
        let views = match (&series, frames.last()) {
            (Some(series), Some(&Some(last))) => series.pose(&mut prepared, &self.draw, last)?,
            _ => prepared.views(),
        };
        if !frames.is_empty() && (self.output.is_some() || has_data) {
            prepared.warn_if_unusable(&mut renderer, &views, shown)?;
        }
        if shard.has(0) {
            self.write_tables(&prepared, series.as_ref())?;
        }
        if series.is_some()
            && colour.is_some()
            && let Some(path) = self.file()
            && let (Some(first), Some(last)) = (frames.first(), frames.last())
        {
            terminal::note(format_args!(
                "wrote {} to {}",
                numbered(path, *first).display(),
                numbered(path, *last).display()
            ));
        }
        Ok(ExitStatus::Success)
    }

    /// The file for the colour, unless that is not wanted or goes to standard output.
    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != "-")
    }

    fn is_piped(&self) -> bool {
        self.output.is_some() && self.file().is_none()
    }

    /// Checks the output names before loading starts, and returns the format of the colour output.
    fn check_names(&self) -> Result<Format> {
        ensure!(
            self.format.is_none() || self.is_piped(),
            "--format is only for -o -; a file's format follows its name"
        );
        ensure!(
            !(self.is_piped() && io::stdout().is_terminal()),
            "a picture cannot go to a terminal; pipe or redirect it"
        );
        let format = self
            .file()
            .map(Format::of)
            .transpose()?
            .or(self.format)
            .unwrap_or(Format::Png);
        for (file, path) in self.data.files(None) {
            file.check_name(&path)?;
        }
        if !self.series.asks() {
            self.names().try_for_each(output::check_writable)?;
        }
        Ok(format)
    }

    /// The outputs, as the options name them.
    fn names(&self) -> impl Iterator<Item = PathBuf> {
        let data = self.data.files(None).into_iter().map(|(_, path)| path);
        data.chain(self.file().map(PathBuf::from))
            .chain(self.save_camera.clone())
    }

    /// Creates the outputs' folders. Numbered frames usually go in a new folder.
    fn make_folders(&self) -> Result<()> {
        self.names().try_for_each(|path| {
            let folder = path.parent().unwrap_or(&path);
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot make the folder {}", folder.display()))?;
            Ok(output::check_writable(path)?)
        })
    }

    /// No output may replace an input, or another output.
    fn check_files(
        &self,
        prepared: &PreparedScene,
        frames: &[Option<u32>],
        is_one_file: bool,
    ) -> Result<()> {
        let colour_frames = if is_one_file { &[None] } else { frames };
        let colour = colour_frames
            .iter()
            .filter_map(|&frame| Some(numbered(self.file()?, frame)));
        let data = frames
            .iter()
            .flat_map(|&frame| self.data.files(frame))
            .map(|(_, path)| path);
        let mut seen = BTreeSet::new();
        for path in colour
            .chain(data)
            .chain(self.data.names())
            .chain(self.save_camera.clone())
        {
            check_not_read(&prepared.files, &path)?;
            if !seen.insert(std::path::absolute(&path)?) {
                bail!(
                    "two outputs are both named {}; give each its own file",
                    path.display()
                );
            }
        }
        Ok(())
    }

    /// Writes the numbered `frames`. Small ones have too few tiles for all threads, so those are
    /// divided into runs, which are drawn and encoded in parallel.
    fn write_series(
        &self,
        prepared: &PreparedScene,
        series: &Series,
        frames: &[Option<u32>],
        colour: Option<Format>,
    ) -> Result<Shown> {
        const MAX_SMALL_PIXELS: usize = 1 << 19;
        const MAX_SMALL_NODES: usize = 1 << 14;
        let mut prepared = prepared.clone();
        series.pose(&mut prepared, &self.draw, 0)?;
        let is_small = prepared.settings.drawn().area() <= MAX_SMALL_PIXELS
            && prepared.scene.nodes().len() <= MAX_SMALL_NODES;
        let runs = if is_small && !self.is_piped() {
            rayon::current_num_threads()
        } else {
            1
        };

        let progress = terminal::progress_bar(frames.len() as u64, "frames");
        let write_run = |frames: &[Option<u32>]| {
            let mut prepared = prepared.clone();
            let mut renderer = Renderer::new();
            let mut shown = Shown::default();
            for &frame in frames.iter().flatten() {
                let views = series.pose(&mut prepared, &self.draw, frame)?;
                shown |= self.write_frame(&prepared, &views, &mut renderer, Some(frame), colour)?;
                progress.inc(1);
            }
            Ok(shown)
        };
        let results: Vec<Result<_>> = frames
            .par_chunks(frames.len().div_ceil(runs).max(1))
            .map(write_run)
            .collect();
        let mut shown = Shown::default();
        for result in results {
            shown |= result?;
        }
        Ok(shown)
    }

    fn write_frame(
        &self,
        prepared: &PreparedScene,
        views: &[View],
        renderer: &mut Renderer,
        frame: Option<u32>,
        colour: Option<Format>,
    ) -> Result<Shown> {
        let capture = prepared.capture(views);
        // The data is written first, so that it is not lost if the pipe closes early.
        let mut shown = targets::save_data(&capture, renderer, &self.data.files(frame))?;
        shown |= match (colour, self.file()) {
            (Some(_), Some(path)) => capture.save(renderer, numbered(path, frame))?,
            (Some(format), None) if self.is_piped() => {
                let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
                capture
                    .write(renderer, format, &mut out)
                    .and_then(|shown| out.flush().map(|()| shown))?
            }
            _ => Shown::default(),
        };
        Ok(shown)
    }

    fn write_animation(
        &self,
        prepared: &mut PreparedScene,
        series: &Series,
        renderer: &mut Renderer,
        format: Format,
    ) -> Result<Shown> {
        let progress = terminal::progress_bar(series.count().into(), "frames");
        targets::save_animation(
            prepared,
            &self.draw,
            series,
            renderer,
            format,
            self.file(),
            &progress,
        )
    }

    /// Writes the files that all frames share: the object names and the cameras.
    fn write_tables(&self, prepared: &PreparedScene, series: Option<&Series>) -> Result<()> {
        if let Some(path) = self.data.names() {
            output::save_names(&prepared.scene, path)?;
        }
        if let Some(path) = &self.save_camera {
            save_cameras(prepared, &self.draw, series, path)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_numbered_in_the_name_and_not_in_the_folder() {
        for (given, seventh) in [
            ("a.png", "a-0007.png"),
            ("#1/v1.2.png", "#1/v1.2-0007.png"),
            ("#_##x.jpg", "#_07x.jpg"),
            ("#.png", "7.png"),
        ] {
            assert_eq!(numbered(given.as_ref(), Some(7)), Path::new(seventh));
        }
    }
}
