//! `kawara diff`: compares two pictures, two models, or a picture and a model.

use crate::Renderer;
use crate::cli::ExitStatus;
use crate::cli::options::{DrawOptions, LoadOptions, values};
use crate::cli::prepared::{PreparedScene, Viewpoint};
use crate::cli::targets::{check_not_read, placement};
use crate::cli::terminal;
use crate::compare::{
    ChangedObject, CompareError, Comparison, ObjectMap, PictureFile, Pixels, Tolerance,
};
use crate::golden::Notes;
use crate::import::{self, Limit};
use crate::output;
use crate::scene::{Framing, View};
use anyhow::Result;
use serde_json::json;
use std::path::{Path, PathBuf};

/// The maximum number of objects that are listed without `--json`.
const MAX_LISTED: usize = 20;

/// Compare two pictures, or two models through one camera
///
/// The exit status is 0 if they match, and 1 if they do not. Without limits, every pixel must be the same.
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara diff golden.png new.png -o difference.png
  kawara diff mesa.png kawara.png --max-distance 2 --max-pixels 0.1% --json
  kawara diff old/robot.dae new/robot.dae -o difference.png")]
pub struct Diff {
    /// A picture, a model or a .toml scene
    before: PathBuf,
    /// The picture, model or scene to compare it with
    after: PathBuf,
    /// Write a picture of the difference
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// The difference that is allowed in each channel of a pixel, out of 255
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Limits")]
    max_distance: u8,
    /// The number of pixels that may exceed --max-distance, as in 12 or 0.5%
    #[arg(long, value_name = "N|P%", help_heading = "Limits")]
    max_pixels: Option<Pixels>,
    /// The minimum peak signal-to-noise ratio
    #[arg(long, value_name = "DB", value_parser = values::number, help_heading = "Limits")]
    min_psnr: Option<f64>,
    /// The maximum mean FLIP error, from 0 to 1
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
    pub fn run(mut self) -> Result<ExitStatus> {
        self.check_output_path()?;
        self.draw.machine.start_threads()?;
        let tolerance = self.tolerance()?;
        let (before, after) = rayon::join(
            || self.read_if_picture(&self.before),
            || self.read_if_picture(&self.after),
        );
        let files = [before?, after?];
        if let (Some(file), None) = (files.iter().flatten().next(), self.draw.picture.region) {
            self.draw
                .picture
                .size
                .get_or_insert(file.picture().dimensions().into());
        }

        let stages = self.load_models()?;
        let (views, camera_changed) = self.choose_camera(&stages);
        let mut renderer = Renderer::new();
        let mut pictures = Vec::new();
        for (file, prepared) in files.into_iter().zip(&stages) {
            pictures.push(match prepared {
                Some(prepared) => prepared.picture(&mut renderer, &views)?.into(),
                None => file.unwrap_or_default(),
            });
        }

        let sizes = [0, 1].map(|side| pictures[side].picture().dimensions());
        let comparison = match Comparison::of_files(&pictures[0], &pictures[1], &tolerance) {
            Err(error @ CompareError::Sizes { .. }) => {
                let report = json!({"passed": false, "sizes": sizes});
                return self.conclude(false, &report, vec![error.to_string()]);
            }
            comparison => comparison?,
        };
        if let Some(path) = &self.output {
            output::save(&comparison.picture(), path)?;
        }
        let objects = self.changed_objects(&comparison, &stages, &views, &mut renderer)?;
        let passed = comparison.passes() && !camera_changed;
        let mut report = serde_json::to_value(comparison.statistics())?;
        report["passed"] = json!(passed);
        report["sizes"] = json!(sizes);
        report["flip"] = json!(comparison.flip());
        report["objects"] = json!(objects);
        report["camera_changed"] = json!(camera_changed);
        let mut lines = summary_lines(&comparison, &objects);
        if camera_changed {
            lines.push("the model's camera is not the one stored in the picture".into());
        }
        self.conclude(passed, &report, lines)
    }

    fn check_output_path(&self) -> Result<()> {
        let Some(path) = &self.output else {
            return Ok(());
        };
        output::Format::of(path)?;
        output::check_writable(path)?;
        let mut inputs = vec![self.before.clone(), self.after.clone()];
        inputs.extend(self.mask.clone());
        check_not_read(&inputs, path)
    }

    fn tolerance(&self) -> Result<Tolerance> {
        let mask = self
            .mask
            .as_deref()
            .map(|mask| self.read_picture(mask))
            .transpose()?;
        Ok(Tolerance {
            max_distance: self.max_distance,
            max_pixels: self.max_pixels,
            min_psnr: self.min_psnr,
            max_flip: self.max_flip,
            mask: mask.map(Into::into),
        })
    }

    fn read_picture(&self, path: &Path) -> Result<PictureFile, CompareError> {
        PictureFile::read(path, self.draw.load.limits().get(Limit::Pixels))
    }

    fn read_if_picture(&self, path: &Path) -> Result<Option<PictureFile>, CompareError> {
        if needs_drawing(path) {
            Ok(None)
        } else {
            self.read_picture(path).map(Some)
        }
    }

    /// Loads the sides that are models. An automatic camera and the ground are fitted to both together.
    fn load_models(&self) -> Result<[Option<PreparedScene>; 2]> {
        let mut options = self.draw.clone();
        let mut stages = [None, None];
        for (slot, path) in stages.iter_mut().zip([&self.before, &self.after]) {
            if !needs_drawing(path) {
                continue;
            }
            let prepared = slot.insert(PreparedScene::open(path, &options)?);
            if let Some(output) = &self.output {
                check_not_read(&prepared.files, output)?;
            }
            // The second model is drawn through the first one's camera, at the same size.
            options.picture.size = Some([prepared.settings.width, prepared.settings.height]);
            options.camera = Default::default();
        }
        if let [Some(first), Some(second)] = &mut stages {
            if !second.has_own_settings {
                second.settings.lights = first.settings.lights;
            }
            if options.picture.ground || matches!(first.viewpoint, Viewpoint::Framed(_)) {
                let mut framing = Framing::of(&first.scene);
                framing.include(&second.scene);
                first.fit_to(&framing, false);
                second.fit_to(&framing, false);
            }
        }
        Ok(stages)
    }

    /// The cameras to draw through, and whether the model's camera differs from the one stored in the picture.
    fn choose_camera(&self, stages: &[Option<PreparedScene>; 2]) -> (Vec<View>, bool) {
        let (prepared, picture) = match stages {
            [None, None] => return (Vec::new(), false),
            [Some(first), Some(_)] => return (first.views(), false),
            [Some(prepared), None] => (prepared, &self.after),
            [None, Some(prepared)] => (prepared, &self.before),
        };
        let views = prepared.views();
        if self.draw.camera.chooses() || self.draw.camera.lens().is_some() {
            return (views, false);
        }
        let notes = Notes::read(picture);
        let is_automatic = matches!(prepared.viewpoint, Viewpoint::Framed(_));
        if is_automatic && !notes.has_camera() {
            terminal::warn(format_args!(
                "{} records no camera, so a change of the model's scale or position will be missed",
                picture.display()
            ));
        }
        let choice = notes.choose_camera(&prepared.capture(&views), placement(prepared));
        // An automatic camera is not part of the model, so the stored one replaces it, however that was placed.
        (choice.views, choice.changed && !is_automatic)
    }

    fn changed_objects(
        &self,
        comparison: &Comparison,
        stages: &[Option<PreparedScene>; 2],
        views: &[View],
        renderer: &mut Renderer,
    ) -> Result<Vec<ChangedObject>> {
        if comparison.beyond == 0 {
            return Ok(Vec::new());
        }
        let mut maps = Vec::new();
        for (prepared, path) in stages.iter().zip([&self.before, &self.after]) {
            maps.push(match prepared {
                Some(prepared) => Some(ObjectMap::draw(&prepared.capture(views), renderer)?),
                None => Notes::read(path).objects,
            });
        }
        Ok(comparison.objects_in([maps[0].as_ref(), maps[1].as_ref()]))
    }

    /// A reader that closes the pipe must not turn a difference into success.
    fn conclude(
        &self,
        passed: bool,
        report: &serde_json::Value,
        lines: Vec<String>,
    ) -> Result<ExitStatus> {
        terminal::ignoring_closed_pipe(terminal::print(self.json, report, || lines))?;
        Ok(ExitStatus::of_comparison(passed))
    }
}

fn summary_lines(comparison: &Comparison, objects: &[ChangedObject]) -> Vec<String> {
    let prefix = if comparison.changed > 0 && comparison.passes() {
        "within the limits: "
    } else {
        ""
    };
    let mut lines = vec![format!("{prefix}{comparison:#}")];
    if !objects.is_empty() {
        lines.push(format!(
            "{:>9}{:>9}  object under the changed pixels",
            "before", "after"
        ));
    }
    for object in objects.iter().take(MAX_LISTED) {
        lines.push(format!(
            "{:>9}{:>9}  {}",
            object.before, object.after, object.name
        ));
    }
    if objects.len() > MAX_LISTED {
        lines.push(format!(
            "and {} more, which --json lists",
            objects.len() - MAX_LISTED
        ));
    }
    lines
}
