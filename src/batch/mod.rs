//! Many models drawn into one folder, in parallel, by runs that can be killed and started again.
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
mod job;
mod record;
mod shard;

pub use error::{BatchError, Failure};
pub use inputs::{Input, find_inputs, read_list};
pub use job::{Files, Job};
pub use shard::{ParseShardError, Shard};

use crate::digest::Digest;
use crate::import::{self, Loaded};
use crate::output::{OutputError, SOFTWARE};
use crate::pipeline::Renderer;
use job::Run;
use record::{Entry, Record};
use std::fs::{self, File, TryLockError};
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

/// How and where to draw many models.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// Where the pictures and the record go. It is made if need be.
    pub folder: PathBuf,
    /// Any text that changes when the way of drawing does. What was drawn to another recipe is drawn again.
    pub recipe: String,
    /// How the models are read.
    pub import: import::Options,
    /// The share of the models that is drawn here; or, if there are fewer models than shards, of each one's frames.
    pub shard: Shard,
    /// The most models in memory at once; by default, one for each thread. All threads work either way.
    pub jobs: Option<NonZeroUsize>,
}

/// What became of one model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Its files were written.
    Drawn {
        /// Whether the record has warnings about it.
        warned: bool,
    },
    /// They were there already.
    Kept,
    /// It failed, for this reason.
    Failed(String),
}

/// How many models came to each [`Status`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each counts the status of its name")]
pub struct Summary {
    pub drawn: u64,
    pub warned: u64,
    pub kept: u64,
    pub failed: u64,
    /// The file of JSON lines that tells of each.
    pub record: PathBuf,
}

impl Batch {
    /// All of a batch, read with the default options.
    pub fn new(folder: impl Into<PathBuf>, recipe: impl Into<String>) -> Self {
        let (import, shard) = Default::default();
        Self {
            folder: folder.into(),
            recipe: recipe.into(),
            import,
            shard,
            jobs: None,
        }
    }

    /// Those of `inputs` that this shard works on.
    pub fn share<'a>(&self, inputs: &'a [Input]) -> Vec<&'a Input> {
        let [models, _] = self.split(inputs);
        inputs
            .iter()
            .enumerate()
            .filter(|&(index, _)| models.has(index))
            .map(|(_, input)| input)
            .collect()
    }

    /// The share of the models, and of their frames.
    fn split(&self, inputs: &[Input]) -> [Shard; 2] {
        if inputs.len() < self.shard.count as usize {
            [Shard::default(), self.shard]
        } else {
            [self.shard, Shard::default()]
        }
    }

    /// Loads each model that needs it and calls `draw`, on the current rayon pool; `progress` hears of every one.
    /// An error or a panic costs only that model.
    ///
    /// # Errors
    /// If the folder or the record cannot be written, another file has the record's name, or another run is at
    /// work on the same shard.
    pub fn run(
        &self,
        inputs: &[Input],
        progress: impl Fn(&Input, &Status) + Sync,
        draw: impl Fn(Loaded, &mut Renderer, &mut Job) -> Result<(), Failure> + Sync,
    ) -> Result<Summary, BatchError> {
        let scratch = self.folder.join(format!(".{}", Record::stem(self.shard)));
        Record::check(&self.folder, self.shard)?;
        let lock = self.lock(&scratch)?;
        // A limit changes no picture, so raising one draws only the models that had passed it.
        let import = import::Options {
            limits: Default::default(),
            ..self.import.clone()
        };
        let recipe = Digest::of(format!("{SOFTWARE} {import:?} {}", self.recipe));
        let [_, frames] = self.split(inputs);
        let (loader, record) = (
            import::Loader::new(self.import.clone()),
            Record::open(&self.folder, self.shard)?,
        );
        let run = Run {
            folder: &self.folder,
            loader,
            record,
            recipe,
            scratch,
            frames,
        };
        // A model that was under way when a run died may be what killed it, so it goes last, and alone.
        let (suspects, others): (Vec<_>, Vec<_>) = self
            .share(inputs)
            .into_iter()
            .partition(|it| run.marker(it).exists());

        let mut summary = Summary::default();
        for (inputs, jobs) in [
            (others, self.jobs.map_or(usize::MAX, NonZeroUsize::get)),
            (suspects, 1),
        ] {
            // One loop on each thread bounds the models in memory. A thread without a model helps the others.
            let next = AtomicUsize::new(0);
            let parts = rayon::broadcast(|thread| {
                let (mut renderer, mut part) = (Renderer::new(), Summary::default());
                let take = || inputs.get(next.fetch_add(1, Ordering::Relaxed));
                while let Some(input) = (thread.index() < jobs).then(take).flatten() {
                    let status = work(&run, input, &mut renderer, &draw)?;
                    progress(input, &status);
                    part.count(&status);
                }
                Ok::<_, OutputError>(part)
            });
            for part in parts {
                summary.add(&part?);
            }
        }
        summary.record = run.record.tidy()?;
        fs::remove_dir_all(run.scratch).ok();
        drop(lock);
        Ok(summary)
    }

    fn lock(&self, scratch: &Path) -> Result<File, BatchError> {
        let lock = fs::create_dir_all(scratch).and_then(|()| File::create(scratch.join("lock")));
        let lock = lock.map_err(OutputError::writing(&self.folder))?;
        // Any other failure means a file system without locks, as many clusters have.
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(BatchError::Busy(self.folder.clone())),
            _ => Ok(lock),
        }
    }
}

fn work(
    run: &Run,
    input: &Input,
    renderer: &mut Renderer,
    draw: &impl Fn(Loaded, &mut Renderer, &mut Job) -> Result<(), Failure>,
) -> Result<Status, OutputError> {
    let (mut job, marker) = (Job::new(run, input), run.marker(input));
    File::create(&marker).map_err(OutputError::writing(&marker))?;
    let attempt = || {
        job.start()?
            .map_or(Ok(()), |loaded| draw(loaded, renderer, &mut job))
    };
    let result = catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| {
        *renderer = Renderer::new();
        Err("drawing it panicked".into())
    });
    fs::remove_file(marker).ok();
    match result.map_err(|failure| failure.to_string()) {
        Ok(()) if job.drawn => Ok(Status::Drawn { warned: job.warned }),
        Ok(()) => Ok(Status::Kept),
        Err(error) => run
            .record
            .add(&Entry {
                error: Some(error.clone()),
                ..job.entry
            })
            .map(|()| Status::Failed(error)),
    }
}

impl Summary {
    fn count(&mut self, status: &Status) {
        self.warned += u64::from(*status == Status::Drawn { warned: true });
        *match status {
            Status::Drawn { .. } => &mut self.drawn,
            Status::Kept => &mut self.kept,
            Status::Failed(_) => &mut self.failed,
        } += 1;
    }

    fn add(&mut self, part: &Self) {
        (self.drawn, self.warned) = (self.drawn + part.drawn, self.warned + part.warned);
        (self.kept, self.failed) = (self.kept + part.kept, self.failed + part.failed);
    }
}
