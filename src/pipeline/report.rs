//! What a renderer tells its caller, besides pixels.

use crate::math::{DVec3, Vec2, Vec3};
use crate::scene::NodeId;
use std::time::{Duration, Instant};

/// What a frame cost.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameStats {
    /// The time spent in each stage, in the order that they run.
    pub stages: Vec<(&'static str, Duration)>,
    /// The triangles in the scene, with instances counted each time.
    pub triangles: u64,
    /// Whether no surface left a mark. [`Renderer::why_empty`](super::Renderer::why_empty) gives the cause.
    pub empty: bool,
}

/// Why a picture is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is the description")]
pub enum EmptyReason {
    #[error(
        "no view has a pixel among those that are drawn; give a camera, or a viewport inside the picture"
    )]
    NoView,
    #[error("the scene has no geometry")]
    NoGeometry,
    #[error(
        "every object has zero size, or coordinates that are not finite; look for a scale of 0"
    )]
    Degenerate,
    #[error("everything is behind the camera; turn the camera round")]
    BehindCamera,
    #[error("everything is nearer than the near plane; move the camera back or lower `near`")]
    BeforeNear,
    #[error("everything is beyond the far plane; raise `far`")]
    BeyondFar,
    #[error("everything is outside the view; aim the camera at the scene")]
    OutsideView,
    #[error("only back faces are in view, and they are culled; reverse the winding, or cull none")]
    BackFaces,
    #[error("only front faces are in view, and they are the ones culled")]
    FrontFaces,
    #[error("everything in view is transparent")]
    Transparent,
    #[error("everything in view is too small, or too nearly edge-on, to cover a sample")]
    TooSmall,
}

/// The nearest surface at a pixel's centre. Translucent surfaces count; particles do not.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The object.
    pub node: NodeId,
    /// Which of the node's parts.
    pub part: u32,
    /// Which triangle, line or point of that part's mesh.
    pub primitive: u32,
    /// View-space z, in metres.
    pub depth: f32,
    /// In world space.
    pub position: DVec3,
    /// The interpolated normal in world space, of length 1, turned to the side that is seen. No normal map.
    pub normal: Vec3,
    /// From the mesh's first set of texture coordinates.
    pub uv: Vec2,
}

/// The stages that are timed.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    /// All that one thread does alone.
    Serial,
    Place,
    Shadows,
    Cull,
    Rasterize,
    Shade,
    Blend,
    Resolve,
    Overlay,
}

const STAGE_NAMES: [&str; 9] = [
    "serial",
    "place",
    "shadows",
    "cull",
    "rasterize",
    "shade",
    "blend",
    "resolve",
    "overlay",
];

/// What one thread has seen of a frame.
#[derive(Default)]
pub(super) struct Tally {
    /// `None` where there is no clock.
    lap_start: Option<Instant>,
    times: [Duration; STAGE_NAMES.len()],
    /// Whether any triangle covered a sample, and whether any left a mark there.
    pub covered: bool,
    pub marked: bool,
}

impl Tally {
    pub fn start() -> Self {
        Self {
            lap_start: (!cfg!(target_family = "wasm")).then(Instant::now),
            ..Self::default()
        }
    }

    /// Counts the time since the last lap towards `stage`.
    pub fn lap(&mut self, stage: Stage) {
        let time = self.next_lap();
        self.times[stage as usize] += time;
    }

    fn next_lap(&mut self) -> Duration {
        let Some(start) = &mut self.lap_start else {
            return Duration::ZERO;
        };
        let lap = start.elapsed();
        *start += lap;
        lap
    }

    /// Shares the time since the last lap among the stages, as `threads` spent theirs.
    pub fn lap_in_parallel<'a>(&mut self, threads: impl Iterator<Item = &'a Self> + Clone) {
        let busy: Duration = threads.clone().flat_map(|thread| thread.times).sum();
        let share = self
            .next_lap()
            .div_duration_f64(busy.max(Duration::from_nanos(1)));
        for thread in threads {
            self.times
                .iter_mut()
                .zip(thread.times)
                .for_each(|(time, spent)| *time += spent.mul_f64(share));
            (self.covered, self.marked) =
                (self.covered || thread.covered, self.marked || thread.marked);
        }
    }

    pub fn stats(&self, triangles: u64) -> FrameStats {
        FrameStats {
            stages: STAGE_NAMES.into_iter().zip(self.times).collect(),
            triangles,
            empty: !self.marked,
        }
    }
}
