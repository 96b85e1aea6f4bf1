//! Draws many models into one folder, in parallel. A run that is killed can be resumed.
//!
//! ```no_run
//! use kawara::batch::{Batch, find_inputs};
//! let settings = kawara::Settings::new(256, 256);
//! let batch = Batch::new("thumbnails", format!("{settings:?}"));
//! let summary = batch.run(&find_inputs(&["models".into()])?, |_, _| {}, |loaded, renderer, job| {
//!     let picture = renderer.render(&loaded.scene, &loaded.scene.framed_camera(1.0), &settings)?;
//!     job.still(|files| Ok(kawara::output::save(&picture, files.add("png"))?))
//! })?;
//! println!("{} failed", summary.failed);
//! # Ok::<(), kawara::batch::BatchError>(())
//! ```

mod error;
mod inputs;
#[cfg(all(feature = "workers", any(unix, windows)))]
mod isolation;
mod job;
mod record;
mod run;
mod scratch;
mod shard;

pub use error::{BatchError, Failure};
pub use inputs::{Input, Search, find_inputs, read_list};
#[cfg(all(feature = "workers", any(unix, windows)))]
pub use isolation::WorkerLimits;
pub use job::{Files, Job, Status};
pub use run::{Batch, Summary};
pub use shard::{ParseShardError, Shard};
