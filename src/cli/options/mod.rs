//! The options that commands share. Flatten [`DrawOptions`] into a command that draws, and
//! [`LoadOptions`] into one that only reads.

mod camera;
#[cfg(feature = "window")]
mod command_line;
pub mod joints;
mod load;
mod suggestions;
pub mod values;

pub use camera::CameraOptions;
#[cfg(feature = "window")]
pub use command_line::value_name;
pub use load::LoadOptions;
pub use suggestions::remove_distant_suggestions;

use crate::import::{Limit, LimitError};
use crate::math::Rect;
use crate::pipeline::{Break, Cull, LightChoice, LightingSpace, ShadingMode, SimdLevel};
use crate::{Colour, Samples, Settings};
use anyhow::{Context, Result};
use std::collections::BTreeMap;

/// Everything that determines a picture, except the input file.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct DrawOptions {
    #[command(flatten)]
    pub picture: PictureOptions,
    #[command(flatten)]
    pub camera: CameraOptions,
    #[command(flatten)]
    pub pose: PoseOptions,
    #[command(flatten)]
    pub load: LoadOptions,
    #[command(flatten)]
    pub machine: MachineOptions,
}

/// Each of these overrides what a scene file says.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Picture")]
pub struct PictureOptions {
    /// Width and height in pixels [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    pub size: Option<[u32; 2]>,
    /// Draw only this rectangle; the result equals that crop of the whole picture
    #[arg(long, value_name = "X,Y,W,H", value_parser = values::region)]
    pub region: Option<Rect>,
    /// Samples per pixel, for multisample anti-aliasing (MSAA) [default: 4]
    #[arg(long, value_name = "N")]
    pub samples: Option<Samples>,
    /// A CSS colour [default: transparent, or white in a format without an alpha channel]
    #[arg(long, value_name = "COLOUR")]
    pub background: Option<Colour>,
    /// Which lights to use [default: studio for a model; auto with --camera, in bench and for scene files]
    #[arg(long)]
    pub lights: Option<LightChoice>,
    /// Ambient light: add this fraction of the base colour to every lit surface
    #[arg(long, value_name = "F", value_parser = values::not_negative)]
    pub ambient: Option<f64>,
    /// The values that lighting and blending work on [default: linear]
    #[arg(long, value_name = "SPACE")]
    pub lighting_space: Option<LightingSpace>,
    /// The shading mode: lit, unlit, or a debug shading mode [default: lit]
    #[arg(long, value_name = "MODE")]
    pub shading: Option<ShadingMode>,
    /// Which faces to cull [default: auto]
    #[arg(long, value_name = "FACES")]
    pub cull: Option<Cull>,
    /// Switch part of the pipeline off, to see what it does; may be repeated
    #[arg(long = "break", value_name = "PART", value_delimiter = ',')]
    pub broken: Vec<Break>,
    /// Let directional and spot lights cast shadows
    #[arg(long)]
    pub shadows: bool,
    /// Add a shadow catcher under the scene: a transparent ground that shows only shadows
    #[arg(long)]
    pub ground: bool,
}

/// The animation and the time that are drawn.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Pose")]
pub struct PoseOptions {
    /// The time in the animation
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = values::number, allow_negative_numbers = true)]
    pub time: f64,
    /// Play only this animation, by name or by index from 0
    #[arg(long, value_name = "NAME|INDEX")]
    pub animation: Option<String>,
    /// A robot's joint positions in radians and metres, as in elbow=0.5,wrist=30deg, or a list of all of them in order; may be repeated
    #[arg(long, value_name = "NAME=VALUE,...", allow_hyphen_values = true)]
    pub joints: Vec<joints::Joints>,
}

/// Threads and SIMD.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Speed (these never change the picture)")]
pub struct MachineOptions {
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// The SIMD instruction set
    #[arg(long, value_name = "LEVEL", default_value = "auto")]
    pub simd: SimdLevel,
}

impl DrawOptions {
    /// `defaults`, overridden by the options that were given.
    pub fn settings(&self, defaults: Settings) -> Result<Settings, LimitError> {
        let picture = &self.picture;
        let [width, height] = picture.size.unwrap_or([defaults.width, defaults.height]);
        let settings = Settings {
            background_depth: f32::INFINITY,
            width,
            height,
            region: picture.region,
            samples: picture.samples.unwrap_or(defaults.samples),
            background: picture.background.unwrap_or(defaults.background),
            lights: picture.lights.unwrap_or(defaults.lights),
            ambient: picture
                .ambient
                .map_or(defaults.ambient, |ambient| ambient as f32),
            shadows: defaults.shadows || picture.shadows || picture.ground,
            lighting_space: picture.lighting_space.unwrap_or(defaults.lighting_space),
            shading: picture.shading.unwrap_or(defaults.shading),
            cull: picture.cull.unwrap_or(defaults.cull),
            broken: picture.broken.iter().copied().collect(),
            simd: self.machine.simd,
            work_limit: self.load.limits().get(Limit::FrameWork),
        };
        self.load
            .limits()
            .check(Limit::Pixels, settings.drawn().area() as u64)?;
        Ok(settings)
    }

    /// The options that affect a picture but are recorded in neither its settings nor its camera.
    pub fn other_choices(&self) -> BTreeMap<String, String> {
        let choices = [
            ("animation", self.pose.animation.clone()),
            (
                "joints",
                self.pose
                    .joints
                    .iter()
                    .map(ToString::to_string)
                    .reduce(|all, next| all + " " + &next),
            ),
            ("ground", self.picture.ground.then(|| "true".into())),
            (
                "up-axis",
                self.load
                    .up_axis
                    .map(|axis| format!("{axis:?}").to_lowercase()),
            ),
            (
                "crease-angle",
                self.load.crease_angle.map(|degrees| degrees.to_string()),
            ),
        ];
        choices
            .into_iter()
            .filter_map(|(name, value)| Some((name.into(), value?)))
            .collect()
    }
}

impl MachineOptions {
    /// Creates the thread pool that loading and drawing run on. Call it once, before either.
    pub fn start_threads(&self) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0).into());
        pool.build_global()
            .context("cannot start the threads; ask for fewer with --threads")
    }
}
