//! What a frame has cost, and what it has drawn so far.

use super::Work;
use crate::pipeline::{FrameStats, RenderError, Settings};
use std::time::{Duration, Instant};

pub(in crate::pipeline) struct Progress {
    pub timer: Timer,
    pub seen: Seen,
    pub work: Work,
    /// How many threads are expected to work on the frame. Others may be drawing other frames.
    pub threads: usize,
}

impl Progress {
    pub fn new(settings: &Settings) -> Self {
        Self {
            timer: Timer::start(),
            seen: Seen::default(),
            work: Work::new(settings),
            threads: rayon::current_num_threads(),
        }
    }

    /// For one of `count` shadow maps. It counts towards the frame's work, but not towards what the
    /// frame has shown.
    pub fn for_shadow_map(&self, count: usize) -> Self {
        Self {
            timer: Timer::default(),
            seen: Seen::default(),
            work: self.work.for_part(count),
            threads: self.threads,
        }
    }

    /// Adds the results of tasks that have run in parallel, or returns the first error among them.
    pub fn add_parallel(
        &mut self,
        results: Vec<Result<(Timer, Seen), RenderError>>,
    ) -> Result<(), RenderError> {
        let tasks = results.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.timer
            .end_parallel(tasks.iter().map(|(timer, _)| timer));
        for (_, seen) in tasks {
            self.seen.any_covered |= seen.any_covered;
            self.seen.any_visible |= seen.any_visible;
        }
        Ok(())
    }

    pub fn stats(&self, triangles: u64) -> FrameStats {
        let stages = STEP_NAMES.into_iter().zip(self.timer.times).collect();
        FrameStats {
            stages,
            triangles,
            empty: !self.seen.any_visible,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(in crate::pipeline) struct Seen {
    /// Whether any triangle covered a sample.
    pub any_covered: bool,
    /// Whether any of those was also not fully transparent.
    pub any_visible: bool,
}

/// The steps that are timed.
#[derive(Clone, Copy)]
pub(in crate::pipeline) enum Step {
    /// Everything that runs on only one thread.
    Serial,
    /// For whole objects. Vertices are transformed batch by batch, during `Rasterize`.
    Transform,
    Shadows,
    Cull,
    Rasterize,
    Shade,
    Blend,
    Resolve,
    Overlay,
}

const STEP_NAMES: [&str; 9] = [
    "serial",
    "transform",
    "shadows",
    "cull",
    "rasterize",
    "shade",
    "blend",
    "resolve",
    "overlay",
];

/// The time that one thread has spent in each step.
#[derive(Default)]
pub(in crate::pipeline) struct Timer {
    /// `None` where there is no clock.
    step_start: Option<Instant>,
    times: [Duration; STEP_NAMES.len()],
}

impl Timer {
    pub fn start() -> Self {
        Self {
            step_start: (!cfg!(target_family = "wasm")).then(Instant::now),
            ..Self::default()
        }
    }

    /// Adds the time since the previous step ended to `step`.
    pub fn end(&mut self, step: Step) {
        let time = self.restart();
        self.times[step as usize] += time;
    }

    /// Divides the time since the previous step ended among the steps, as `threads` spent theirs.
    fn end_parallel<'a>(&mut self, threads: impl Iterator<Item = &'a Self> + Clone) {
        let busy: Duration = threads.clone().flat_map(|thread| thread.times).sum();
        let scale = self
            .restart()
            .div_duration_f64(busy.max(Duration::from_nanos(1)));
        for thread in threads {
            for (time, spent) in self.times.iter_mut().zip(thread.times) {
                *time += spent.mul_f64(scale);
            }
        }
    }

    fn restart(&mut self) -> Duration {
        let Some(start) = &mut self.step_start else {
            return Duration::ZERO;
        };
        let elapsed = start.elapsed();
        *start += elapsed;
        elapsed
    }
}
