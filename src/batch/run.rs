//! A batch's options, and running it in this process.

use super::job::{Context, path_text};
use super::record::{Entry, Record};
use super::scratch::Scratch;
use super::{BatchError, Failure, Input, Job, Shard, Status};
use crate::digest::Digest;
use crate::import::{self, Loaded};
use crate::output::{OutputError, SOFTWARE};
use crate::pipeline::Renderer;
use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How and where to draw many models.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// Where the pictures and the record go. It is created if necessary.
    pub folder: PathBuf,
    /// Any text that changes when the drawing options do. Files that were drawn with another key are drawn again.
    pub cache_key: String,
    /// How the models are read.
    pub import: import::Options,
    /// Which models this run draws; or, if there are fewer models than shards, which frames of each.
    pub shard: Shard,
    /// The maximum number of models in memory at once; by default, one for each thread. All threads work either way.
    pub jobs: Option<NonZeroUsize>,
}

/// The number of models with each [`Status`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each counts the status of its name")]
pub struct Summary {
    pub drawn: u64,
    pub warned: u64,
    pub kept: u64,
    pub failed: u64,
    /// The JSON Lines file that has an entry for each model.
    pub record: PathBuf,
}

impl Batch {
    /// A batch with one shard and the default import options.
    pub fn new(folder: impl Into<PathBuf>, cache_key: impl Into<String>) -> Self {
        Self {
            folder: folder.into(),
            cache_key: cache_key.into(),
            import: import::Options::default(),
            shard: Shard::default(),
            jobs: None,
        }
    }

    /// Those of `inputs` that this shard works on.
    pub fn inputs_of_shard<'a>(&self, inputs: &'a [Input]) -> Vec<&'a Input> {
        let takes_all = self.frame_shard(inputs) == self.shard;
        let indices = (0..inputs.len()).filter(|&index| takes_all || self.shard.has(index));
        indices.map(|index| &inputs[index]).collect()
    }

    /// Which frames of each model this shard draws.
    pub(super) fn frame_shard(&self, inputs: &[Input]) -> Shard {
        if inputs.len() < self.shard.count as usize {
            self.shard
        } else {
            Shard::default()
        }
    }

    /// Loads each model that is not up to date and calls `draw`, on the current rayon pool. `progress` is called for
    /// every model.
    ///
    /// An error or a panic fails only that model, but a crash or a hang stops the run. To survive those too, use
    /// `run_in_worker`, which the `workers` feature adds.
    ///
    /// # Errors
    /// If the folder or the record cannot be written, another file has the record's name, or another run is
    /// working on the same shard.
    pub fn run(
        &self,
        inputs: &[Input],
        progress: impl Fn(&Input, &Status) + Sync,
        draw: impl Fn(Loaded, &mut Renderer, &mut Job) -> Result<(), Failure> + Sync,
    ) -> Result<Summary, BatchError> {
        let (_scratch, record) = self.open()?;
        let context = self.context();
        let frame_shard = self.frame_shard(inputs);
        let add_entry = |entry: &Entry| record.add(entry);
        let run_job = |input: &Input, renderer: &mut Renderer| {
            // The marker exists while the model is being drawn, so a run that crashes leaves it behind.
            let marker = context.scratch_path(input);
            File::create(&marker).map_err(OutputError::writing(&marker))?;
            let earlier = record.earlier(&path_text(&input.name));
            let status =
                Job::new(&context, input, frame_shard, &add_entry).run(earlier, renderer, &draw)?;
            fs::remove_file(marker).ok();
            progress(input, &status);
            Ok(status)
        };

        // A model that was being drawn when a run died may be the cause, so it is drawn last and alone.
        let (suspects, others): (Vec<_>, Vec<_>) = self
            .inputs_of_shard(inputs)
            .into_iter()
            .partition(|input| context.scratch_path(input).exists());
        let mut summary = Summary::default();
        for (inputs, jobs) in [(others, self.max_jobs()), (suspects, 1)] {
            let next = AtomicUsize::new(0);
            let loops = on_job_threads(jobs, |renderer| {
                let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                let inputs = indices.map_while(|index| inputs.get(index));
                inputs
                    .map(|input| run_job(input, renderer))
                    .collect::<Result<Vec<_>, OutputError>>()
            });
            for statuses in loops {
                for status in statuses? {
                    summary.count(&status);
                }
            }
        }
        summary.record = record.compact()?;
        Ok(summary)
    }

    pub(super) fn max_jobs(&self) -> usize {
        self.jobs.map_or(usize::MAX, NonZeroUsize::get)
    }

    /// Locks the shard and opens its record.
    pub(super) fn open(&self) -> Result<(Scratch, Record), BatchError> {
        Record::check(&self.folder, self.shard)?;
        let scratch = Scratch::lock(&self.folder, self.shard)?;
        Ok((scratch, Record::open(&self.folder, self.shard)?))
    }

    pub(super) fn context(&self) -> Context<'_> {
        // A limit changes no picture, so raising one draws only the models that had exceeded it.
        let import = import::Options {
            limits: import::Limits::default(),
            ..self.import.clone()
        };
        Context {
            folder: &self.folder,
            loader: import::Loader::new(self.import.clone()),
            options_hash: Digest::of(format!("{SOFTWARE} {import:?} {}", self.cache_key)),
            scratch: Scratch::path(&self.folder, self.shard),
        }
    }
}

/// Calls `job_loop` once on each of up to `jobs` threads of the current pool, which bounds the models in memory.
/// The pool's idle threads steal work from the busy ones, so one large model still uses all cores.
pub(super) fn on_job_threads<T: Send>(
    jobs: usize,
    job_loop: impl Fn(&mut Renderer) -> T + Sync,
) -> Vec<T> {
    let results =
        rayon::broadcast(|thread| (thread.index() < jobs).then(|| job_loop(&mut Renderer::new())));
    results.into_iter().flatten().collect()
}

impl Summary {
    pub(super) fn count(&mut self, status: &Status) {
        match status {
            Status::Drawn { warned } => {
                self.drawn += 1;
                self.warned += u64::from(*warned);
            }
            Status::Kept => self.kept += 1,
            Status::Failed(_) => self.failed += 1,
        }
    }
}
