//! `kawara explain`: traces a vertex, a triangle or a pixel through the pipeline.

use crate::cli::ExitStatus;
use crate::cli::options::{DrawOptions, values};
use crate::cli::prepared::PreparedScene;
use crate::cli::targets::check_not_read;
use crate::cli::terminal;
use crate::explain::{Address, Explainer, Subject};
use crate::math::DVec3;
use crate::{Renderer, output};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

/// The size of a lesson's pictures.
const FIGURE_SIZE: [u32; 2] = [1280, 800];

/// Trace a vertex, a triangle or a pixel through the pipeline, or write a lesson on it
///
/// With none of these, it lists the camera, the lights, and why each object is visible or not.
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara explain scene.toml                    why is my object missing?
  kawara explain scene.toml --vertex sail:0    from model space to the screen
  kawara explain robot.dae --pixel 640,360     every triangle at a pixel, and its colour
  kawara explain scene.toml -o lesson.html     every stage, in pictures")]
pub struct Explain {
    /// A model or a .toml scene
    input: PathBuf,
    /// Follow a vertex: an object's name or number, and an index from 0
    #[arg(long, value_name = "OBJECT:INDEX", conflicts_with = "triangle")]
    vertex: Option<Address>,
    /// Follow a point given in world space
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["vertex", "triangle", "pixel", "output"])]
    point: Option<DVec3>,
    /// Follow a triangle through clipping and culling
    #[arg(long, value_name = "OBJECT:INDEX")]
    triangle: Option<Address>,
    /// Give a pixel's history; 0,0 is the top left
    #[arg(long, value_name = "X,Y", value_parser = values::pixel, allow_hyphen_values = true)]
    pixel: Option<[u32; 2]>,
    /// Print one JSON object
    #[arg(long, conflicts_with = "output")]
    json: bool,
    /// Write a page that steps through the stages, following the triangle, vertex or pixel if one is given
    #[arg(short, long, value_name = "FILE.html")]
    output: Option<PathBuf>,
    #[command(flatten)]
    draw: DrawOptions,
}

impl Explain {
    pub fn run(self) -> Result<ExitStatus> {
        if let Some(path) = &self.output {
            let has_extension = |extension| {
                path.extension()
                    .is_some_and(|own| own.eq_ignore_ascii_case(extension))
            };
            ensure!(
                has_extension("html") || has_extension("htm"),
                "a lesson is a web page; end {} in .html",
                path.display()
            );
            output::check_writable(path)?;
        } else {
            let has_two_questions =
                self.pixel.is_some() && (self.vertex.is_some() || self.triangle.is_some());
            ensure!(
                !has_two_questions,
                "ask about a pixel or about geometry, one at a time; a lesson (-o) can follow both"
            );
        }
        self.draw.machine.start_threads()?;
        let prepared = PreparedScene::open(&self.input, &self.draw)?;
        let views = prepared.views();
        let renderer = &mut Renderer::new();
        let explainer = Explainer {
            scene: &prepared.scene,
            views: &views,
            settings: &prepared.settings,
        };

        let Self {
            input,
            vertex,
            point,
            triangle,
            pixel,
            json,
            output,
            ..
        } = self;
        if let Some(path) = output {
            check_not_read(&prepared.files, &path)?;
            let lesson = explainer.lesson(
                renderer,
                &Subject {
                    triangle,
                    vertex,
                    pixel,
                },
                FIGURE_SIZE,
            )?;
            let title =
                terminal::printable(Path::new(input.file_name().unwrap_or_default()).display());
            output::write_whole(&path, |file| lesson.write_html(&title, file))?;
            terminal::note(format_args!("wrote {}, {}", path.display(), lesson.subject));
            return Ok(ExitStatus::Success);
        }
        let explanation = match (vertex, point, triangle, pixel) {
            (Some(vertex), ..) => explainer.vertex(renderer, &vertex),
            (_, Some(point), ..) => explainer.point(renderer, point),
            (.., Some(triangle), _) => explainer.triangle(renderer, &triangle),
            (.., Some(pixel)) => explainer.pixel(renderer, pixel),
            _ => explainer.overview(renderer),
        }?;
        let text = explanation.sheet.to_string();
        terminal::print(json, &explanation.json, || text.lines())?;
        Ok(ExitStatus::Success)
    }
}
