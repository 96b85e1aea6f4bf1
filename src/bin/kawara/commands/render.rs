//! `kawara render`: a picture with its data, or the frames of an animation.

use crate::options::DrawOptions;
use crate::series::{Series, SeriesOptions, save_cameras};
use crate::stage::Stage;
use crate::targets::{self, check_not_read};
use crate::terminal;
use anyhow::{Context, Result, bail, ensure};
use kawara::Renderer;
use kawara::batch::Shard;
use kawara::output::{self, Data, DataFormat, Format, Shown};
use kawara::scene::View;
use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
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
  kawara render vase.obj -o 'turn/###.png' --turntable --frames 36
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
#[command(next_help_heading = "Data at each pixel's centre (.npy, .exr, or .png to look at)")]
struct DataOptions {
    /// View-space z in metres; infinity where nothing is hit
    #[arg(long, value_name = "FILE")]
    depth: Option<PathBuf>,
    /// Unit normals in world space
    #[arg(long, value_name = "FILE")]
    normals: Option<PathBuf>,
    /// Points in world space
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// The object, or -1; a table of names goes beside it, in a .names.json file
    #[arg(long, value_name = "FILE")]
    ids: Option<PathBuf>,
    /// The triangle as its file numbers it, or -1
    #[arg(long, value_name = "FILE")]
    triangle_ids: Option<PathBuf>,
}

impl DataOptions {
    fn files(&self, frame: Option<u32>) -> Vec<(Data, PathBuf)> {
        let all = [
            (Data::Depth, &self.depth),
            (Data::Normals, &self.normals),
            (Data::Positions, &self.positions),
            (Data::Ids, &self.ids),
            (Data::TriangleIds, &self.triangle_ids),
        ];
        all.into_iter()
            .filter_map(|(data, path)| Some((data, numbered(path.as_ref()?, frame))))
            .collect()
    }

    /// One table serves all frames, so its name has no number.
    fn names(&self) -> Option<PathBuf> {
        let ids = self.ids.as_ref()?;
        let stem = ids.file_stem()?.to_string_lossy().replace('#', "");
        let stem = Some(stem.trim_matches(['-', '_', '.', ' ']))
            .filter(|stem| !stem.is_empty())
            .unwrap_or("ids");
        Some(ids.with_file_name(format!("{stem}.names.json")))
    }
}

/// The file for one of many frames. The number takes the place of the last run of `#` in the name, padded to its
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
    pub fn run(self) -> Result<ExitCode> {
        let format = self.check_names()?;
        self.draw.machine.start_threads()?;
        let mut stage = Stage::open(&self.input, &self.draw)?;
        targets::suit_background(&mut stage, &self.draw, format);
        let series = self
            .series
            .plan(&mut stage, &self.draw, format.is_animated())?;
        // All of a film in one file, which leaves only the data to be numbered.
        let animation = series.as_ref().filter(|_| format.is_animated());
        let shard = self.shard.unwrap_or_default();
        ensure!(
            self.shard.is_none() || (series.is_some() && animation.is_none()),
            "--shard shares out numbered frames; use it with --frames, --turntable or --views, in a still format"
        );
        let frames: Vec<Option<u32>> = match &series {
            Some(series) => (0..series.count())
                .filter(|&frame| shard.has(frame as usize))
                .map(Some)
                .collect(),
            None => vec![None],
        };
        self.check_files(&stage, &frames, animation.is_some())?;
        if self.series.asks() {
            self.make_folders()?;
        }

        let (mut renderer, mut shown) = (Renderer::new(), Shown::default());
        if let Some(series) = animation {
            shown = self.write_animation(&mut stage, series, &mut renderer, format)?;
        }
        let colour = Some(format).filter(|_| animation.is_none());
        let progress = series
            .as_ref()
            .map(|_| terminal::progress_bar(frames.len() as u64, "frames"));
        let mut views = stage.views();
        for &frame in frames
            .iter()
            .filter(|_| colour.is_some() || !self.data.files(None).is_empty())
        {
            if let Some((series, frame)) = series.as_ref().zip(frame) {
                views = series.pose(&mut stage, &self.draw, frame)?;
            }
            shown |= self.write_frame(&stage, &views, &mut renderer, frame, colour)?;
            progress.iter().for_each(|progress| progress.inc(1));
        }
        drop(progress);
        if !frames.is_empty() && (self.output.is_some() || !self.data.files(None).is_empty()) {
            stage.warn_of_faults(&mut renderer, &views, shown)?;
        }
        if shard.has(0) {
            self.write_tables(&stage, series.as_ref())?;
        }
        if let (Some(path), Some(_), Some(first @ Some(_)), Some(last)) =
            (self.file(), colour, frames.first(), frames.last())
        {
            terminal::note(format_args!(
                "wrote {} to {}",
                numbered(path, *first).display(),
                numbered(path, *last).display()
            ));
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The file for the colour, unless that is not wanted or goes to standard output.
    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != "-")
    }

    fn is_piped(&self) -> bool {
        self.output.is_some() && self.file().is_none()
    }

    /// Finds what it can before any time is spent on loading, and returns the colour's format.
    fn check_names(&self) -> Result<Format> {
        ensure!(
            self.format.is_none() || self.is_piped(),
            "--format goes with -o -; a file's format follows its name"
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
        self.data
            .files(None)
            .iter()
            .try_for_each(|(_, path)| DataFormat::of(path).map(drop))?;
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

    /// Frames are many files, so they are likely to be meant for a folder of their own.
    fn make_folders(&self) -> Result<()> {
        self.names().try_for_each(|path| {
            let folder = path.parent().unwrap_or(&path);
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot make the folder {}", folder.display()))?;
            Ok(output::check_writable(path)?)
        })
    }

    /// No output may replace an input, or another output.
    fn check_files(&self, stage: &Stage, frames: &[Option<u32>], is_one_file: bool) -> Result<()> {
        let colour = frames
            .iter()
            .map(|frame| frame.filter(|_| !is_one_file))
            .take(if is_one_file { 1 } else { usize::MAX });
        let colour = colour.filter_map(|frame| Some(numbered(self.file()?, frame)));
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
            check_not_read(&stage.files, &path)?;
            if !seen.insert(std::path::absolute(&path)?) {
                bail!(
                    "two outputs are both named {}; give each its own file",
                    path.display()
                );
            }
        }
        Ok(())
    }

    fn write_frame(
        &self,
        stage: &Stage,
        views: &[View],
        renderer: &mut Renderer,
        frame: Option<u32>,
        colour: Option<Format>,
    ) -> Result<Shown> {
        let capture = stage.capture(views);
        // The data comes first, so that a reader who closes the pipe early does not cost it.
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
        stage: &mut Stage,
        series: &Series,
        renderer: &mut Renderer,
        format: Format,
    ) -> Result<Shown> {
        let progress = terminal::progress_bar(series.count().into(), "frames");
        targets::save_animation(
            stage,
            &self.draw,
            series,
            renderer,
            format,
            self.file(),
            &progress,
        )
    }

    /// The files that serve all frames.
    fn write_tables(&self, stage: &Stage, series: Option<&Series>) -> Result<()> {
        self.data
            .names()
            .map(|path| output::save_names(&stage.scene, path))
            .transpose()?;
        self.save_camera
            .iter()
            .try_for_each(|path| save_cameras(stage, &self.draw, series, path))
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
