//! The frames of an animation or a turntable: when each is taken, and from where.

use crate::options::{DrawOptions, values};
use crate::stage::{Aim, Stage};
use anyhow::{Result, ensure};
use kawara::math::DVec3;
use kawara::scene::View;

pub const DEFAULT_FRAME_RATE: f64 = 25.0;
/// A turn takes this many seconds, or the next whole number of plays of the animation, so that both loop.
const TURN_SECONDS: f64 = 4.0;
/// How long to film particles, which never end.
const ENDLESS_SECONDS: f64 = 4.0;
/// The most frames that are drawn on the word of a file alone.
const MOST_FRAMES: f64 = 100_000.0;
/// The most that can be asked for: eleven hours at the usual rate.
const MOST_FRAMES_ASKED: u32 = 1_000_000;
/// An animation is framed from about this many of its poses at most.
const POSES_FRAMED: u32 = 64;

/// The options that ask for more than one frame.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Frames")]
pub struct FilmOptions {
    /// Draw N frames spread over the animation or the turn, or all of it at --fps
    #[arg(long, value_name = "N|all", value_parser = frame_count)]
    frames: Option<FrameCount>,
    /// Go once round the scene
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
        Ok(count @ 1..=MOST_FRAMES_ASKED) => Ok(FrameCount::Exactly(count)),
        _ if text.eq_ignore_ascii_case("all") => Ok(FrameCount::All),
        _ => Err(format!(
            "write a number of frames from 1 up to the limit of {MOST_FRAMES_ASKED}, or \"all\""
        )),
    }
}

/// A run of frames. Each depends only on its number, so they can be drawn in any order.
#[derive(Clone, Copy, Debug)]
pub struct Film {
    pub frames: u32,
    pub frames_per_second: f64,
    start: f64,
    /// The time after which a turntable's animation starts again.
    period: f64,
    /// The point that a turntable goes round.
    pivot: Option<DVec3>,
}

impl FilmOptions {
    /// Whether any of them is given.
    pub fn asks(&self) -> bool {
        self.frames.is_some() || self.turntable || self.fps.is_some()
    }

    /// Plans the frames and keeps them all in the stage's frame; `None` if one still picture is wanted.
    /// An `animated` format gets all of an animation without being asked.
    pub fn plan(
        &self,
        stage: &mut Stage,
        options: &DrawOptions,
        animated: bool,
    ) -> Result<Option<Film>> {
        let duration = stage.scene.duration();
        if !(self.asks() || animated && stage.moves) {
            return Ok(None);
        }
        let start = options.pose.time;
        let seconds = match self.turntable {
            true if duration > 0.0 => duration * (TURN_SECONDS / duration).ceil(),
            true => TURN_SECONDS,
            false if duration == 0.0 && stage.moves => ENDLESS_SECONDS,
            false if start < duration => duration - start,
            false => duration,
        };
        let (frames, frames_per_second) = match (self.frames, self.fps) {
            (Some(FrameCount::Exactly(frames)), None) if seconds > 0.0 => {
                (frames, f64::from(frames) / seconds)
            }
            (Some(FrameCount::Exactly(frames)), fps) => (frames, fps.unwrap_or(DEFAULT_FRAME_RATE)),
            (_, fps) => {
                ensure!(
                    seconds > 0.0,
                    "nothing in the scene moves; use --turntable to go round it"
                );
                let fps = fps.unwrap_or(DEFAULT_FRAME_RATE);
                let frames = (seconds * fps).round().max(1.0);
                ensure!(
                    frames <= MOST_FRAMES,
                    "{frames} frames pass the limit of {MOST_FRAMES}; ask for them with --frames"
                );
                (frames as u32, fps)
            }
        };
        if seconds == 0.0 && frames > 1 {
            crate::terminal::warn(
                "nothing in the scene moves, so all frames are alike; --turntable goes round it",
            );
        }

        let period = if self.turntable && duration > 0.0 {
            duration
        } else {
            f64::INFINITY
        };
        let mut film = Film {
            frames,
            frames_per_second,
            start,
            period,
            pivot: None,
        };
        if self.turntable || options.picture.ground || matches!(stage.aim, Aim::Framed(_)) {
            let sampled = (0..frames)
                .step_by(frames.div_ceil(POSES_FRAMED) as usize)
                .chain([frames - 1]);
            let framing = stage.framing_over(sampled.map(|frame| film.time(frame)));
            stage.arrange(&framing, self.turntable);
            film.pivot = self
                .turntable
                .then(|| stage.target().unwrap_or(framing.bounds().centre()));
        }
        Ok(Some(film))
    }
}

impl Film {
    /// Poses the stage for one frame, and returns that frame's cameras.
    pub fn pose(&self, stage: &mut Stage, frame: u32) -> Vec<View> {
        stage.scene.set_time(self.time(frame));
        let mut views = stage.views();
        if let Some(pivot) = self.pivot {
            for view in &mut views {
                view.camera = view.camera.circled(
                    pivot,
                    stage.scene.axes,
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
