//! The frames of an animation or a turntable: the time and the camera of each.

use crate::cli::options::{DrawOptions, values};
use crate::cli::prepared::{PreparedScene, Viewpoint};
use crate::math::DVec3;
use crate::scene::View;
use anyhow::{Result, ensure};

pub const DEFAULT_FRAME_RATE: f64 = 25.0;
/// The duration of one revolution. It is rounded up to a multiple of the animation's duration, so that both loop.
const REVOLUTION_SECONDS: f64 = 4.0;
/// The duration for a scene with only particles, which never end.
const PARTICLE_SECONDS: f64 = 4.0;
/// The maximum number of frames when the number comes from the file's duration.
const MAX_IMPLIED_FRAMES: f64 = 100_000.0;
/// The maximum for `--frames`: eleven hours at the default frame rate.
const MAX_REQUESTED_FRAMES: u32 = 1_000_000;
/// The maximum number of poses that are sampled to frame an animation.
const MAX_SAMPLED_POSES: u32 = 64;

/// The options that ask for more than one frame.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Frames")]
pub struct TimelineOptions {
    /// Draw N frames spread over the animation or the revolution, or all of it at --fps
    #[arg(long, value_name = "N|all", value_parser = frame_count)]
    frames: Option<FrameCount>,
    /// Orbit the camera once around the scene
    #[arg(long)]
    turntable: bool,
    /// Frames in a second of the scene's time, and of the GIF or APNG [default: 25]
    #[arg(long, value_name = "N", value_parser = values::frame_rate)]
    fps: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
enum FrameCount {
    Exactly(u32),
    All,
}

fn frame_count(text: &str) -> Result<FrameCount, String> {
    match text.parse() {
        Ok(count @ 1..=MAX_REQUESTED_FRAMES) => Ok(FrameCount::Exactly(count)),
        _ if text.eq_ignore_ascii_case("all") => Ok(FrameCount::All),
        _ => Err(format!(
            "write a number of frames from 1 up to the limit of {MAX_REQUESTED_FRAMES}, or \"all\""
        )),
    }
}

/// A sequence of frames. Each depends only on its number, so they can be drawn in any order.
#[derive(Clone, Copy, Debug)]
pub struct Timeline {
    pub frames: u32,
    pub frames_per_second: f64,
    start: f64,
    /// The time after which a turntable's animation starts again.
    period: f64,
    /// The point that a turntable orbits.
    pivot: Option<DVec3>,
}

impl TimelineOptions {
    /// Whether any of them is given.
    pub fn is_given(&self) -> bool {
        self.frames.is_some() || self.turntable || self.fps.is_some()
    }

    /// Plans the frames, and fits an automatic camera to all of them. `None` if one still picture is wanted.
    /// An `animated` format gets the whole animation by default.
    pub fn plan(
        &self,
        prepared: &mut PreparedScene,
        options: &DrawOptions,
        animated: bool,
    ) -> Result<Option<Timeline>> {
        let duration = prepared.scene.duration();
        if !(self.is_given() || animated && prepared.is_animated) {
            return Ok(None);
        }
        let start = options.pose.time;
        let seconds = if self.turntable && duration > 0.0 {
            duration * (REVOLUTION_SECONDS / duration).ceil()
        } else if self.turntable {
            REVOLUTION_SECONDS
        } else if duration == 0.0 && prepared.is_animated {
            PARTICLE_SECONDS
        } else if start < duration {
            duration - start
        } else {
            duration
        };
        let (frames, frames_per_second) = match (self.frames, self.fps) {
            (Some(FrameCount::Exactly(frames)), None) if seconds > 0.0 => {
                (frames, f64::from(frames) / seconds)
            }
            (Some(FrameCount::Exactly(frames)), fps) => (frames, fps.unwrap_or(DEFAULT_FRAME_RATE)),
            (_, fps) => {
                ensure!(
                    seconds > 0.0,
                    "nothing in the scene moves; use --turntable to orbit it"
                );
                let fps = fps.unwrap_or(DEFAULT_FRAME_RATE);
                let frames = (seconds * fps).round().max(1.0);
                ensure!(
                    frames <= MAX_IMPLIED_FRAMES,
                    "{frames} frames exceed the limit of {MAX_IMPLIED_FRAMES}; ask for them with --frames"
                );
                (frames as u32, fps)
            }
        };
        if seconds == 0.0 && frames > 1 {
            crate::cli::terminal::warn(
                "nothing in the scene moves, so all frames are the same; --turntable orbits it",
            );
        }

        let period = if self.turntable && duration > 0.0 {
            duration
        } else {
            f64::INFINITY
        };
        let mut timeline = Timeline {
            frames,
            frames_per_second,
            start,
            period,
            pivot: None,
        };
        if self.turntable
            || options.picture.ground
            || matches!(prepared.viewpoint, Viewpoint::Framed(_))
        {
            let sampled = (0..frames)
                .step_by(frames.div_ceil(MAX_SAMPLED_POSES) as usize)
                .chain([frames - 1]);
            let framing = prepared.framing_over(sampled.map(|frame| timeline.time(frame)));
            prepared.fit_to(&framing, self.turntable);
            timeline.pivot = self
                .turntable
                .then(|| prepared.target().unwrap_or(framing.bounds().centre()));
        }
        Ok(Some(timeline))
    }
}

impl Timeline {
    /// Poses the scene for one frame, and returns that frame's cameras.
    pub fn pose(&self, prepared: &mut PreparedScene, frame: u32) -> Vec<View> {
        prepared.scene.set_time(self.time(frame));
        let mut views = prepared.views();
        if let Some(pivot) = self.pivot {
            for view in &mut views {
                view.camera = view.camera.circled(
                    pivot,
                    prepared.scene.axes,
                    f64::from(frame) / f64::from(self.frames),
                );
            }
        }
        views
    }

    fn time(&self, frame: u32) -> f64 {
        (self.start + f64::from(frame) / self.frames_per_second) % self.period
    }
}
