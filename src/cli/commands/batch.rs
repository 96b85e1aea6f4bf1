//! `kawara batch`: draws many models into one folder.

use crate::batch::{self, Files, Input, Job, Search, Shard, Status, Summary, WorkerLimits};
use crate::cli::options::{DrawOptions, values};
use crate::cli::prepared::PreparedScene;
use crate::cli::series::{Series, SeriesOptions, save_cameras};
use crate::cli::targets;
use crate::cli::targets::DataFile;
use crate::cli::terminal::{self, counted};
use crate::cli::{ExitStatus, Invocation};
use crate::import::Loaded;
use crate::output::{self, Data, DataFormat, Format};
use crate::{Digest, Renderer};
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

/// Draw many models into a folder, in parallel
///
/// Run it again to resume: only what is missing or out of date is drawn. batch.jsonl in the folder has a line for
/// each model. If a model fails, crashes or exceeds a limit, the rest are still drawn, and the exit status is 2.
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara batch models -o thumbnails --size 256 --ground
  kawara batch --list parts.txt -o views --turntable --frames 12 --data depth.npy,ids.npy --save-camera
  kawara batch uploads -o thumbnails --time-limit 20 --memory-limit 2G
  kawara batch models -o thumbnails --shard 2/8")]
pub struct Batch {
    /// Models, and folders to search for models
    #[arg(required_unless_present = "list")]
    inputs: Vec<PathBuf>,
    /// A text file of more inputs, one to a line; - reads standard input
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// The folder for the pictures: chairs/oak.glb gives chairs/oak.glb.png
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// png, jpg, webp, exr, gif or apng
    #[arg(long, value_name = "EXTENSION", default_value = "png", value_parser = parse_extension)]
    format: (Format, String),
    /// Data files beside each picture: depth, normals, positions, ids, labels or triangle-ids, then .npy, .exr or .png; or depth-mm.png
    #[arg(long, value_name = "KIND.EXT,...", value_delimiter = ',', value_parser = parse_data_file)]
    data: Vec<(DataFile, String)>,
    /// Write each model's cameras as JSON
    #[arg(long)]
    save_camera: bool,
    /// Draw only every N-th model, or frame if there are fewer than N models; I runs from 1 to N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The maximum number of models in memory at once [default: one for each thread]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Fail a model that takes longer than this for one picture, animation or numbered frame [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time_limit: Option<Duration>,
    /// Fail a model that needs more memory than this, as in 500M or 4G [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory_size)]
    memory_limit: Option<u64>,
    /// Act as the worker process of another `kawara batch`
    #[arg(long, hide = true)]
    worker: bool,
    #[command(flatten)]
    series: SeriesOptions,
    #[command(flatten)]
    draw: DrawOptions,
}

fn parse_extension(text: &str) -> Result<(Format, String), &'static str> {
    let extension = text.trim_start_matches('.').to_lowercase();
    Ok((targets::format_named(&extension)?, extension))
}

fn parse_data_file(text: &str) -> Result<(DataFile, String), &'static str> {
    let name = text.trim().to_lowercase();
    let kind = name.split('.').next().unwrap_or_default();
    match (Data::from_str(kind, true), DataFormat::of(&name)) {
        (Ok(data), Ok(_)) => Ok((DataFile::Plain(data), name)),
        _ if name == "depth-mm.png" => Ok((DataFile::DepthMillimetres, name)),
        _ => Err(
            "write depth, normals, positions, ids, labels or triangle-ids, then .npy, .exr or .png; or depth-mm.png",
        ),
    }
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = values::positive(text.trim_end_matches('s'))?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

/// `500M`, `4G`, `1.5GiB` or a number of bytes. The units are powers of 1024.
fn parse_memory_size(text: &str) -> Result<u64, &'static str> {
    const RULE: &str = "write a size of at least 16M with its unit, such as 500M or 4G";
    let text = text.trim().to_uppercase();
    let text = text.trim_end_matches('B').trim_end_matches('I');
    let mut units = [('K', 10), ('M', 20), ('G', 30), ('T', 40)].into_iter();
    let with_unit = units.find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift)));
    let (number, shift) = with_unit.unwrap_or((text, 0));
    let bytes = (values::positive(number).map_err(|_| RULE)? * (1u64 << shift) as f64) as u64;
    if bytes < 16 << 20 {
        Err(RULE)
    } else {
        Ok(bytes)
    }
}

impl Batch {
    pub fn run(mut self, invocation: &Invocation) -> Result<ExitStatus> {
        self.data.sort_by(|a, b| a.1.cmp(&b.1));
        self.data.dedup();
        ensure!(
            self.data.is_empty() || !self.format.0.is_animated(),
            "--data needs a still --format"
        );
        self.draw.settings(crate::Settings::new(1, 1))?;

        let mut batch = batch::Batch::new(&self.output, self.cache_key()?);
        batch.import = self.draw.load.for_import();
        batch.shard = self.shard.unwrap_or_default();
        batch.jobs = self.jobs;
        if self.worker {
            self.serve(&batch)
        } else {
            self.supervise(&batch, invocation)
        }
    }

    /// Finds the models, and has a worker process draw them.
    fn supervise(&self, batch: &batch::Batch, invocation: &Invocation) -> Result<ExitStatus> {
        let mut paths = self.inputs.clone();
        if let Some(list) = &self.list {
            paths.extend(batch::read_list(list)?);
        }
        let Search {
            inputs, skipped, ..
        } = Search::of(&paths)?;
        ensure!(
            !inputs.is_empty(),
            "no models were found; their names end in .{}",
            crate::import::extensions().collect::<Vec<_>>().join(", .")
        );

        let defaults = WorkerLimits::default();
        let limits = WorkerLimits {
            time: self.time_limit.unwrap_or(defaults.time),
            memory: self.memory_limit.unwrap_or(defaults.memory),
        };
        // The worker gets the same arguments, so it draws with the same options.
        let mut worker = (invocation.command)().context("cannot find this program's file")?;
        worker
            .args(["batch", "--worker"])
            .args(invocation.arguments.iter().skip(1));

        let models = batch.inputs_of_shard(&inputs).len() as u64;
        let bar = terminal::progress_bar(models, "models");
        let progress = |_: &Input, status: &Status| {
            if let Status::Failed(cause) = status {
                bar.suspend(|| terminal::note(format_args!("error: {cause}")));
            }
            bar.inc(1);
        };
        let summary = batch.run_in_worker(&inputs, &mut worker, limits, progress)?;
        bar.finish_and_clear();

        terminal::ignoring_closed_pipe(terminal::print_lines([summary_line(
            models, &summary, skipped,
        )]))?;
        Ok(if summary.failed > 0 {
            ExitStatus::Error
        } else {
            ExitStatus::Success
        })
    }

    fn serve(&self, batch: &batch::Batch) -> Result<ExitStatus> {
        self.draw.machine.start_threads()?;
        batch.serve(|loaded, renderer, job| {
            let model = loaded.files.first().cloned().unwrap_or_default();
            self.draw_model(loaded, renderer, job)
                .map_err(|error| format!("{}: {error}", model.display()).into())
        })?;
        Ok(ExitStatus::Success)
    }

    /// All the options that affect the output files, with the hash of any camera file.
    fn cache_key(&self) -> Result<String> {
        let Self {
            format,
            data,
            save_camera,
            series,
            draw,
            ..
        } = self;
        let DrawOptions {
            picture,
            camera,
            pose,
            ..
        } = draw;
        let cameras = match camera.camera_file.as_deref().or(series.file()) {
            Some(file) => Some(
                Digest::of_file(file).with_context(|| format!("cannot read {}", file.display()))?,
            ),
            None => None,
        };
        let options = (
            format,
            data,
            save_camera,
            series,
            picture,
            camera,
            pose,
            cameras,
        );
        Ok(format!("{options:?}"))
    }

    fn draw_model(
        &self,
        loaded: Loaded,
        renderer: &mut Renderer,
        job: &mut Job,
    ) -> Result<(), batch::Failure> {
        let (format, extension) = &self.format;
        let mut prepared = PreparedScene::new(loaded, &self.draw)?;
        targets::suit_background(&mut prepared, &self.draw, *format);
        match &self
            .series
            .plan(&mut prepared, &self.draw, format.is_animated())?
        {
            None => job.still(|files| {
                self.write_tables(&prepared, None, files)?;
                Ok(self.write_frame(&prepared, &prepared.views(), renderer, files)?)
            }),
            Some(series) if format.is_animated() => job.still(|files| {
                self.write_tables(&prepared, Some(series), files)?;
                let path = files.add(extension);
                let no_bar = indicatif::ProgressBar::hidden();
                let shown = targets::save_animation(
                    &mut prepared,
                    &self.draw,
                    series,
                    renderer,
                    *format,
                    Some(&path),
                    &no_bar,
                )?;
                for fault in prepared.diagnose(renderer, &prepared.views(), shown)? {
                    files.warn(fault);
                }
                Ok(())
            }),
            Some(series) => job.frames(series.count(), |frame, files| {
                if frame == 0 {
                    self.write_tables(&prepared, Some(series), files)?;
                }
                let views = series.pose(&mut prepared, &self.draw, frame)?;
                Ok(self.write_frame(&prepared, &views, renderer, files)?)
            }),
        }
    }

    fn write_frame(
        &self,
        prepared: &PreparedScene,
        views: &[crate::scene::View],
        renderer: &mut Renderer,
        files: &mut Files,
    ) -> Result<()> {
        let capture = prepared.capture(views);
        let shown = capture.save(renderer, files.add(&self.format.1))?;
        for fault in prepared.diagnose(renderer, views, shown)? {
            files.warn(fault);
        }
        let data: Vec<_> = self
            .data
            .iter()
            .map(|(data, ending)| (*data, files.add(ending)))
            .collect();
        targets::save_data(&capture, renderer, &data)?;
        Ok(())
    }

    /// Writes the files that apply to all frames: the names of the ids, and the cameras.
    fn write_tables(
        &self,
        prepared: &PreparedScene,
        series: Option<&Series>,
        files: &mut Files,
    ) -> Result<()> {
        if self
            .data
            .iter()
            .any(|(data, _)| *data == DataFile::Plain(Data::Ids))
        {
            output::save_names(&prepared.scene, files.add_for_all_frames("ids.names.json"))?;
        }
        if self.save_camera {
            save_cameras(
                prepared,
                &self.draw,
                series,
                &files.add_for_all_frames("cameras.json"),
            )?;
        }
        Ok(())
    }
}

fn summary_line(models: u64, summary: &Summary, skipped: u64) -> String {
    let mut line = format!("{}: {} drawn", counted(models, "model"), summary.drawn);
    if summary.warned > 0 {
        line += &format!(" ({} with warnings)", summary.warned);
    }
    line += &format!(", {} up to date, {} failed", summary.kept, summary.failed);
    if skipped > 0 {
        line += &format!("; {} skipped", counted(skipped, "other file"));
    }
    format!("{line}; see {}", summary.record.display())
}
