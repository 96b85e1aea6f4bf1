//! `kawara diff`: how two pictures, or two models, differ.

use crate::options::{DrawOptions, LoadOptions, values};
use crate::stage::{Aim, Stage};
use crate::targets::check_not_read;
use crate::terminal;
use anyhow::Result;
use kawara::Renderer;
use kawara::compare::{ChangedObject, CompareError, Comparison, PictureFile, Pixels, Tolerance};
use kawara::import::{self, Limit};
use kawara::output::{self, Data};
use kawara::scene::Framing;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// The objects that are listed without `--json`.
const LISTED: usize = 20;

/// Compare two pictures, or two models through one camera
///
/// The exit status is 0 if they agree, and 1 if they do not. Without limits, every pixel must be the same.
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara diff golden.png new.png -o difference.png
  kawara diff mesa.png kawara.png --max-distance 2 --max-pixels 0.1% --json
  kawara diff old/robot.dae new/robot.dae -o difference.png")]
pub struct Diff {
    /// A picture, a model or a .toml scene
    before: PathBuf,
    /// Another
    after: PathBuf,
    /// Write a picture of the difference
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Let each channel of a pixel be this far off, out of 255
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Limits")]
    max_distance: u8,
    /// Let this many pixels be farther off, as in 12 or 0.5%
    #[arg(long, value_name = "N|P%", help_heading = "Limits")]
    max_pixels: Option<Pixels>,
    /// Ask for this peak signal-to-noise ratio
    #[arg(long, value_name = "DB", value_parser = values::number, help_heading = "Limits")]
    min_psnr: Option<f64>,
    /// Ask for a mean FLIP error, from 0 to 1, no greater than this
    #[arg(long, value_name = "F", value_parser = values::not_negative, help_heading = "Limits")]
    max_flip: Option<f64>,
    /// Compare only where this picture is white
    #[arg(long, value_name = "FILE", help_heading = "Limits")]
    mask: Option<PathBuf>,
    #[command(flatten)]
    draw: DrawOptions,
}

fn needs_drawing(path: &Path) -> bool {
    path == LoadOptions::SHOWCASE || import::is_model(path)
}

impl Diff {
    pub fn run(mut self) -> Result<ExitCode> {
        if let Some(path) = &self.output {
            output::Format::of(path)?;
            output::check_writable(path)?;
            let read = [Some(&self.before), Some(&self.after), self.mask.as_ref()];
            check_not_read(
                &read.into_iter().flatten().cloned().collect::<Vec<_>>(),
                path,
            )?;
        }
        self.draw.machine.start_threads()?;
        let read =
            |path: &Path| PictureFile::read(path, self.draw.load.limits().get(Limit::Pixels));
        let tolerance = Tolerance {
            max_distance: self.max_distance,
            max_pixels: self.max_pixels,
            min_psnr: self.min_psnr,
            max_flip: self.max_flip,
            mask: self.mask.as_deref().map(read).transpose()?.map(Into::into),
        };
        let picture = |path: &Path| (!needs_drawing(path)).then(|| read(path)).transpose();
        let (before, after) = rayon::join(|| picture(&self.before), || picture(&self.after));
        let (before, after) = (before?, after?);
        if let (Some(file), None) = (before.as_ref().or(after.as_ref()), self.draw.picture.region) {
            self.draw
                .picture
                .size
                .get_or_insert(file.picture().dimensions().into());
        }

        let mut renderer = Renderer::new();
        let stages = self.stages()?;
        let (mut drawn, views) = (
            stages.iter(),
            stages.first().map(Stage::views).unwrap_or_default(),
        );
        let mut picture_or_drawn = |picture: Option<PictureFile>| match picture
            .is_none()
            .then(|| drawn.next())
            .flatten()
        {
            Some(stage) => stage.picture(&mut renderer, &views).map(Into::into),
            None => Ok(picture.unwrap_or_default()),
        };
        let (before, after) = (picture_or_drawn(before)?, picture_or_drawn(after)?);

        let sizes = [&before, &after].map(|file| file.picture().dimensions());
        let comparison = match Comparison::of_files(&before, &after, &tolerance) {
            Err(error @ CompareError::Sizes { .. }) => {
                let report = json!({"passed": false, "sizes": sizes});
                return self.conclude(false, &report, vec![error.to_string()]);
            }
            comparison => comparison?,
        };
        self.output
            .as_ref()
            .map(|path| output::save(&comparison.picture(), path))
            .transpose()?;
        let mut objects = Vec::new();
        if let ([old, new], 1..) = (&stages[..], comparison.beyond) {
            let mut ids = |stage: &Stage| stage.capture(&views).data(&mut renderer, &[Data::Ids]);
            objects =
                comparison.objects([(&old.scene, &ids(old)?[0]), (&new.scene, &ids(new)?[0])])?;
        }
        let report = json!({
            "passed": comparison.passes(),
            "sizes": sizes,
            "compared": comparison.compared,
            "changed": comparison.changed,
            "beyond": comparison.beyond,
            "distance": comparison.distance,
            "region": comparison.bounds.map(|it| [it.x, it.y, it.width, it.height]),
            "psnr": comparison.psnr,
            "flip": comparison.flip(),
            "objects": objects,
        });
        self.conclude(comparison.passes(), &report, lines(&comparison, &objects))
    }

    /// The sides that are models. The first one's camera serves both; if it is automatic, it holds both.
    fn stages(&self) -> Result<Vec<Stage>> {
        let (mut stages, mut options) = (Vec::<Stage>::new(), self.draw.clone());
        for path in [&self.before, &self.after]
            .into_iter()
            .filter(|path| needs_drawing(path))
        {
            let mut stage = Stage::open(path, &options)?;
            self.output
                .as_ref()
                .map(|output| check_not_read(&stage.files, output))
                .transpose()?;
            if let Some(first) = stages.first_mut() {
                if !stage.has_own_settings {
                    stage.settings.lights = first.settings.lights;
                }
                if options.picture.ground || matches!(first.aim, Aim::Framed(_)) {
                    let mut framing = Framing::of(&first.scene);
                    framing.include(&stage.scene);
                    first.arrange(&framing, false);
                    stage.arrange(&framing, false);
                }
            }
            (options.picture.size, options.camera) = (
                Some([stage.settings.width, stage.settings.height]),
                Default::default(),
            );
            stages.push(stage);
        }
        Ok(stages)
    }

    /// A reader that closes the pipe must not turn a difference into success.
    fn conclude(
        &self,
        passed: bool,
        report: &serde_json::Value,
        lines: Vec<String>,
    ) -> Result<ExitCode> {
        terminal::ignoring_closed_pipe(terminal::print(self.json, report, || lines))?;
        Ok(ExitCode::from(u8::from(!passed)))
    }
}

fn lines(comparison: &Comparison, objects: &[ChangedObject]) -> Vec<String> {
    let within = if comparison.changed > 0 && comparison.passes() {
        "within the limits: "
    } else {
        ""
    };
    let mut lines = vec![format!("{within}{comparison:#}")];
    if !objects.is_empty() {
        lines.push(format!(
            "{:>9}{:>9}  object under the changed pixels",
            "before", "after"
        ));
    }
    lines.extend(
        objects
            .iter()
            .take(LISTED)
            .map(|it| format!("{:>9}{:>9}  {}", it.before, it.after, it.name)),
    );
    lines.extend(
        (objects.len() > LISTED)
            .then(|| format!("and {} more, which --json lists", objects.len() - LISTED)),
    );
    lines
}
