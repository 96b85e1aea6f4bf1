//! `kawara bench`: frame time, by stage.

use crate::cli::ExitStatus;
use crate::cli::options::DrawOptions;
use crate::cli::prepared::{PreparedScene, Viewpoint};
use crate::cli::terminal::{self, counted};
use crate::output::Shown;
use crate::pipeline::{LightChoice, SimdLevel};
use crate::scene::View;
use crate::{Picture, Renderer};
use anyhow::Result;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// Time a frame, stage by stage
///
/// A pass draws each of the file's cameras once, or only the camera that the options choose. After one
/// warm-up pass, the result is the median pass time divided by the number of cameras.
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara bench city.glb --size 1920x1080 --samples 1
  kawara bench city.glb --threads 1 --simd avx2 --json")]
pub struct Bench {
    /// A model or a .toml scene
    input: PathBuf,
    /// How many passes to time
    #[arg(long, value_name = "N", default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..))]
    passes: u32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    draw: DrawOptions,
}

#[derive(serde::Serialize)]
struct Report {
    ms_per_frame: f64,
    fastest_ms: f64,
    slowest_ms: f64,
    stages: Vec<StageTime>,
    passes: u32,
    cameras: usize,
    width: u32,
    height: u32,
    samples: u32,
    triangles: u64,
    threads: usize,
    simd: String,
}

#[derive(serde::Serialize)]
struct StageTime {
    name: &'static str,
    ms: f64,
}

#[derive(Default)]
struct Pass {
    time: Duration,
    stages: Vec<(&'static str, Duration)>,
}

impl Bench {
    pub fn run(self) -> Result<ExitStatus> {
        self.draw.machine.start_threads()?;
        let mut prepared = PreparedScene::open(&self.input, &self.draw)?;
        if self.draw.picture.lights.is_none() && !prepared.has_own_settings {
            prepared.settings.lights = LightChoice::Auto;
        }
        let report = self.measure(&mut prepared)?;
        terminal::print(self.json, &report, || report.lines())?;
        Ok(ExitStatus::Success)
    }

    /// The views of each frame of a pass.
    fn frames(&self, prepared: &mut PreparedScene) -> Vec<Vec<View>> {
        let cameras: Vec<_> = prepared.scene.cameras().map(|(node, _)| node).collect();
        if self.draw.camera.chooses()
            || prepared.viewpoint == Viewpoint::Viewports
            || cameras.is_empty()
        {
            return vec![prepared.views()];
        }
        let views_from = |node| {
            prepared.viewpoint = Viewpoint::Node(node);
            prepared.views()
        };
        cameras.into_iter().map(views_from).collect()
    }

    fn measure(&self, prepared: &mut PreparedScene) -> Result<Report> {
        let frames = self.frames(prepared);
        let drawn = prepared.settings.drawn();
        let mut renderer = Renderer::new();
        let mut picture = Picture::new(drawn.width, drawn.height);
        let mut triangles = 0;
        for views in &frames {
            let stats = prepared.draw(&mut renderer, views, &mut picture)?;
            triangles = stats.triangles;
            if stats.empty {
                prepared.warn_if_unusable(&mut renderer, views, Shown::default())?;
            }
        }

        let mut passes = Vec::new();
        for _ in 0..self.passes {
            let mut pass = Pass::default();
            for views in &frames {
                let start = Instant::now();
                let stats = prepared.draw(&mut renderer, views, &mut picture)?;
                pass.time += start.elapsed();
                for (name, time) in stats.stages {
                    match pass.stages.iter_mut().find(|(known, _)| *known == name) {
                        Some((_, total)) => *total += time,
                        None => pass.stages.push((name, time)),
                    }
                }
            }
            passes.push(pass);
        }
        passes.sort_by_key(|pass| pass.time);

        let ms = |time: Duration| time.as_secs_f64() * 1e3 / frames.len() as f64;
        // These two are the same pass if the count is odd. The median is their mean.
        let below = &passes[(passes.len() - 1) / 2];
        let above = &passes[passes.len() / 2];
        let settings = &prepared.settings;
        let simd = match settings.simd {
            SimdLevel::Auto => SimdLevel::available().next().unwrap_or(SimdLevel::Auto),
            level => level,
        };
        Ok(Report {
            ms_per_frame: ms((below.time + above.time) / 2),
            fastest_ms: ms(passes[0].time),
            slowest_ms: ms(passes[passes.len() - 1].time),
            stages: below
                .stages
                .iter()
                .map(|&(name, time)| StageTime { name, ms: ms(time) })
                .collect(),
            passes: self.passes,
            cameras: frames.len(),
            width: settings.width,
            height: settings.height,
            samples: settings.samples as u32,
            triangles,
            threads: rayon::current_num_threads(),
            simd: format!("{simd:?}").to_lowercase(),
        })
    }
}

impl Report {
    fn lines(&self) -> Vec<String> {
        let Self {
            ms_per_frame,
            fastest_ms,
            slowest_ms,
            width,
            height,
            simd,
            ..
        } = self;
        let samples = counted(self.samples.into(), "sample");
        let threads = counted(self.threads as u64, "thread");
        let passes = counted(self.passes.into(), "pass");
        let cameras = counted(self.cameras as u64, "camera");
        let mut lines = vec![
            format!(
                "{}, {width}x{height}, {samples}, {threads}, {simd}",
                counted(self.triangles, "triangle")
            ),
            format!(
                "{ms_per_frame:.2} ms a frame, {:.1} frames a second",
                1e3 / ms_per_frame
            ),
            format!("{fastest_ms:.2} to {slowest_ms:.2} ms over {passes} of {cameras}"),
        ];
        let row = |&StageTime { name, ms }: &StageTime| {
            format!("  {name:<14}{ms:9.2} ms {:4.0}%", 100.0 * ms / ms_per_frame)
        };
        lines.extend(self.stages.iter().map(row));
        lines
    }
}
