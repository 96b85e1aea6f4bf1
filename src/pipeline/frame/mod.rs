//! The state that the stages share while a frame is drawn.
//!
//! | File          | Holds                                                  |
//! |---------------|--------------------------------------------------------|
//! | `view.rs`     | one camera's matrices and viewport                     |
//! | `tiles.rs`    | the division of the screen into tiles and blocks       |
//! | `threads.rs`  | the distribution of tiles to threads                   |
//! | `worker.rs`   | one thread's buffers                                   |
//! | `pool.rs`     | the buffers that are kept between frames               |
//! | `target.rs`   | the caller's arrays                                    |
//! | `work.rs`     | the limit on a frame's work                            |
//! | `progress.rs` | the time of each step, and whether anything was drawn  |

mod pool;
mod progress;
mod target;
mod threads;
mod tiles;
mod view;
mod work;
mod worker;

pub(super) use pool::{Buffers, Pooled};
pub(super) use progress::{Progress, Seen, Step, Timer};
pub(super) use target::{Background, Framebuffer, SelectArray, Target, Wanted};
pub(super) use threads::for_each_tile;
pub(super) use tiles::*;
pub(super) use view::{Pass, ViewState};
pub(super) use work::{MeshletMeter, Work};
pub(super) use worker::Worker;

use super::RenderError;
use super::blend::Reflection;
use super::cull::Bins;
use super::shade::Lighting;
use super::transform::{Draw, Objects};

/// Everything that the tiles of one view read.
pub(super) struct Frame<'a> {
    pub objects: &'a Objects<'a>,
    pub view: ViewState<'a>,
    pub draws: Vec<Draw<'a>>,
    pub lighting: Lighting,
    pub bins: Pooled<Bins>,
    pub reflections: Vec<Reflection<'a>>,
}

impl<'a> Frame<'a> {
    /// Culls and bins the `draws`.
    pub fn new(
        objects: &'a Objects<'a>,
        view: ViewState<'a>,
        draws: Vec<Draw<'a>>,
        lighting: Lighting,
        buffers: &Buffers,
        progress: &mut Progress,
    ) -> Result<Self, RenderError> {
        let mut bins = buffers.bins.take();
        bins.fill(&draws, &view, lighting.lights.len(), &mut progress.work)?;
        Ok(Self {
            objects,
            view,
            draws,
            lighting,
            bins,
            reflections: Vec::new(),
        })
    }
}
