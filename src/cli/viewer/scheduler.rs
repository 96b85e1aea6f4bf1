//! Decides when to draw, and at what quality: fast frames during motion, one full-quality frame at rest, then nothing.

use super::frame::{Frame, FrameRenderer, FrameRequest, FrameState};
use super::quality::{Quality, QualityController};
use crate::Picture;
use crate::interactive::RenderThread;
use anyhow::Result;
use std::time::{Duration, Instant};

/// The minimum time between the starts of two frames: a little over 60 frames a second.
const FRAME_INTERVAL: Duration = Duration::from_millis(16);
/// How long the state must stay the same before a full-quality frame is drawn.
const REST_TIME: Duration = Duration::from_millis(150);

struct Requested {
    state: FrameState,
    time: Instant,
    is_full_quality: bool,
}

pub struct FrameScheduler {
    interactive: RenderThread<FrameRequest, Frame>,
    /// A full-quality frame of a heavy scene may take seconds. It has its own thread pool, so it cannot delay the next move.
    full_quality: RenderThread<FrameRequest, Frame>,
    quality: QualityController,
    requested: Option<Requested>,
    latest: Option<Frame>,
    spare_buffer: Option<Picture>,
}

impl FrameScheduler {
    pub fn new() -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads())
            .build()?;
        let mut interactive = FrameRenderer::default();
        let mut full_quality = FrameRenderer::default();
        Ok(Self {
            interactive: RenderThread::from_fn(move |request| interactive.render(request))?,
            full_quality: RenderThread::from_fn(move |request| {
                pool.install(|| full_quality.render(request))
            })?,
            quality: QualityController::default(),
            requested: None,
            latest: None,
            spare_buffer: None,
        })
    }

    /// The frame to show.
    pub fn latest(&self) -> Option<&Frame> {
        self.latest.as_ref()
    }

    /// Sets what should be on the screen, and starts a frame if one is due. Call it in every iteration of the main loop.
    pub fn request(&mut self, state: FrameState) {
        if self.interactive.is_busy() {
            return;
        }
        match &mut self.requested {
            Some(requested) if requested.state == state => {
                if !requested.is_full_quality && requested.time.elapsed() >= REST_TIME {
                    requested.is_full_quality = true;
                    self.full_quality.submit(FrameRequest {
                        state,
                        quality: Quality::FULL,
                        buffer: self.spare_buffer.take(),
                    });
                }
            }
            Some(requested) if requested.time.elapsed() < FRAME_INTERVAL => {}
            _ => {
                let quality = self.quality.choose(state.settings.picture());
                self.requested = Some(Requested {
                    state: state.clone(),
                    time: Instant::now(),
                    is_full_quality: quality == Quality::FULL,
                });
                self.interactive.submit(FrameRequest {
                    state,
                    quality,
                    buffer: self.spare_buffer.take(),
                });
            }
        }
    }

    /// Waits for up to `timeout`, or until the next frame is due. Returns whether there is a new frame to show.
    pub fn wait(&mut self, mut timeout: Duration) -> bool {
        if let Some(requested) = &self.requested
            && let Some(until_due) = FRAME_INTERVAL.checked_sub(requested.time.elapsed())
        {
            timeout = timeout.min(until_due);
        }
        let finished = [
            self.interactive.take(timeout),
            self.full_quality.take(Duration::ZERO),
        ];
        let mut has_new_frame = false;
        for frame in finished.into_iter().flatten() {
            if !frame.is_first {
                self.quality.record(frame.quality, frame.duration);
            }
            // A full-quality frame is discarded if the state has changed since it was requested.
            if self
                .requested
                .as_ref()
                .is_some_and(|requested| requested.state == frame.state)
            {
                self.spare_buffer = self.latest.replace(frame).map(|old| old.picture);
                has_new_frame = true;
            }
        }
        has_new_frame
    }
}
