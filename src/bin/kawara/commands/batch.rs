//! `kawara batch`: many models into one folder.

use crate::options::DrawOptions;
use crate::series::{Series, SeriesOptions, save_cameras};
use crate::stage::Stage;
use crate::targets;
use crate::terminal::{self, counted};
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use kawara::Digest;
use kawara::Renderer;
use kawara::batch::{self, Files, Input, Job, Shard, Status};
use kawara::import::Loaded;
use kawara::output::{self, Data, DataFormat, Format};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

/// Draw many models into a folder, in parallel
///
/// Run it again to resume: only what is missing or out of date is drawn. batch.jsonl in the folder tells of each
/// model. If any fails the rest are still drawn, and the exit status is 2.
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara batch models -o thumbnails --size 256 --ground
  kawara batch --list parts.txt -o views --turntable --frames 12 --data depth.npy,ids.npy --save-camera
  kawara batch models -o thumbnails --shard 2/8")]
pub struct Batch {
    /// Models, and folders to search for them
    #[arg(required_unless_present = "list")]
    inputs: Vec<PathBuf>,
    /// Also those in this text file, one to a line; - reads standard input
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// The folder for the pictures: chairs/oak.glb gives chairs/oak.glb.png
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// png, jpg, webp, exr, gif or apng
    #[arg(long, value_name = "EXTENSION", default_value = "png", value_parser = extension)]
    format: (Format, String),
    /// Data beside each picture: depth, normals, positions, ids or triangle-ids, then .npy, .exr or .png
    #[arg(long, value_name = "KIND.EXT,...", value_delimiter = ',', value_parser = data_file)]
    data: Vec<(Data, String)>,
    /// Write each model's cameras as JSON
    #[arg(long)]
    save_camera: bool,
    /// Draw only every N-th model, or frame if there are fewer than N models; I runs from 1 to N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The most models in memory at once [default: one for each thread]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    series: SeriesOptions,
    #[command(flatten)]
    draw: DrawOptions,
}

fn extension(text: &str) -> Result<(Format, String), &'static str> {
    let extension = text.trim_start_matches('.').to_lowercase();
    Ok((targets::format_named(&extension)?, extension))
}

fn data_file(text: &str) -> Result<(Data, String), &'static str> {
    let name = text.trim().to_lowercase();
    let data = name
        .split_once('.')
        .and_then(|(kind, _)| Data::from_str(kind, true).ok());
    let data = data.filter(|_| DataFormat::of(&name).is_ok());
    Ok((
        data.ok_or(
            "write depth, normals, positions, ids or triangle-ids, then .npy, .exr or .png",
        )?,
        name,
    ))
}

impl Batch {
    pub fn run(mut self) -> Result<ExitCode> {
        self.data.sort_by(|a, b| a.1.cmp(&b.1));
        self.data.dedup();
        ensure!(
            self.data.is_empty() || !self.format.0.is_animated(),
            "--data needs a still --format"
        );
        self.draw.settings(kawara::Settings::new(1, 1))?;
        let listed = self
            .list
            .as_ref()
            .map(batch::read_list)
            .transpose()?
            .unwrap_or_default();
        let inputs = batch::find_inputs(&[std::mem::take(&mut self.inputs), listed].concat())?;
        let known = || kawara::import::extensions().collect::<Vec<_>>().join(", .");
        ensure!(
            !inputs.is_empty(),
            "there are no models there; their names end in .{}",
            known()
        );

        let mut batch = batch::Batch::new(&self.output, self.recipe()?);
        (batch.import, batch.shard, batch.jobs) = (
            self.draw.load.for_import(),
            self.shard.unwrap_or_default(),
            self.jobs,
        );
        self.draw.machine.start_threads()?;
        let models = batch.share(&inputs).len() as u64;
        let bar = terminal::progress_bar(models, "models");
        let progress = |_: &Input, status: &Status| {
            if let Status::Failed(cause) = status {
                bar.suspend(|| terminal::note(format_args!("error: {cause}")));
            }
            bar.inc(1);
        };
        let summary = batch.run(&inputs, progress, |loaded, renderer, job| {
            let model = loaded.files.first().cloned().unwrap_or_default();
            self.draw_model(loaded, renderer, job)
                .map_err(|error| format!("{}: {error}", model.display()).into())
        })?;
        bar.finish_and_clear();

        let batch::Summary {
            drawn,
            warned,
            kept,
            failed,
            record,
            ..
        } = summary;
        let warned = if warned > 0 {
            format!(" ({warned} with warnings)")
        } else {
            String::new()
        };
        let (models, record) = (counted(models, "model"), record.display());
        let line = format!(
            "{models}: {drawn} drawn{warned}, {kept} up to date, {failed} failed; see {record}"
        );
        terminal::ignoring_closed_pipe(terminal::print_lines([line]))?;
        Ok(ExitCode::from(if failed > 0 { 2 } else { 0 }))
    }

    /// All the options that bear on the files, with the contents of those that name cameras.
    fn recipe(&self) -> Result<String> {
        let Self {
            format,
            data,
            save_camera,
            series,
            draw:
                DrawOptions {
                    picture,
                    camera,
                    pose,
                    ..
                },
            ..
        } = self;
        let digest = |file| {
            Digest::of_file(file)
                .with_context(|| format!("cannot read {}", std::path::Path::display(file)))
        };
        let cameras = camera
            .camera_file
            .as_deref()
            .or(series.file())
            .map(digest)
            .transpose()?;
        Ok(format!(
            "{:?}",
            (
                format,
                data,
                save_camera,
                series,
                picture,
                camera,
                pose,
                cameras
            )
        ))
    }

    fn draw_model(
        &self,
        loaded: Loaded,
        renderer: &mut Renderer,
        job: &mut Job,
    ) -> Result<(), batch::Failure> {
        let (mut stage, (format, extension)) = (Stage::new(loaded, &self.draw)?, &self.format);
        targets::suit_background(&mut stage, &self.draw, *format);
        match &self
            .series
            .plan(&mut stage, &self.draw, format.is_animated())?
        {
            None => job.still(|files| {
                self.write_tables(&stage, None, files)?;
                Ok(self.write_frame(&stage, &stage.views(), renderer, files)?)
            }),
            Some(series) if format.is_animated() => job.still(|files| {
                self.write_tables(&stage, Some(series), files)?;
                let (path, hidden) = (files.add(extension), indicatif::ProgressBar::hidden());
                let shown = targets::save_animation(
                    &mut stage, &self.draw, series, renderer, &path, &hidden,
                )?;
                stage
                    .faults(renderer, &stage.views(), shown)?
                    .into_iter()
                    .for_each(|fault| files.warn(fault));
                Ok(())
            }),
            Some(series) => job.frames(series.count(), |frame, files| {
                if frame == 0 {
                    self.write_tables(&stage, Some(series), files)?;
                }
                let views = series.pose(&mut stage, &self.draw, frame)?;
                Ok(self.write_frame(&stage, &views, renderer, files)?)
            }),
        }
    }

    fn write_frame(
        &self,
        stage: &Stage,
        views: &[kawara::scene::View],
        renderer: &mut Renderer,
        files: &mut Files,
    ) -> Result<()> {
        let capture = stage.capture(views);
        let shown = capture.save(renderer, files.add(&self.format.1))?;
        stage
            .faults(renderer, views, shown)?
            .into_iter()
            .for_each(|fault| files.warn(fault));
        let data: Vec<_> = self
            .data
            .iter()
            .map(|(data, ending)| (*data, files.add(ending)))
            .collect();
        targets::save_data(&capture, renderer, &data).map(drop)
    }

    /// The files that serve all frames.
    fn write_tables(
        &self,
        stage: &Stage,
        series: Option<&Series>,
        files: &mut Files,
    ) -> Result<()> {
        if self.data.iter().any(|(data, _)| *data == Data::Ids) {
            output::save_names(&stage.scene, files.add_for_all_frames("ids.names.json"))?;
        }
        if self.save_camera {
            save_cameras(
                stage,
                &self.draw,
                series,
                &files.add_for_all_frames("cameras.json"),
            )?;
        }
        Ok(())
    }
}
