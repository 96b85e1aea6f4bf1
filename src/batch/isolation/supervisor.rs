//! The supervisor's side: starts workers, enforces the limits, and finds the model that caused a crash.

use super::process::{WorkerLimits, WorkerProcess};
use super::protocol::{Reply, Request, Setup, send};
use crate::batch::job::{Context, path_text};
use crate::batch::record::{Entry, Record};
use crate::batch::{Batch, BatchError, Input, Shard, Status, Summary};
use std::collections::BTreeMap;
use std::io;
use std::process::{ChildStdin, Command};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

/// How often the limits are checked.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

impl Batch {
    /// Like [`run`](Self::run), but the models are drawn in a worker process. A model that crashes or exceeds
    /// `limits` is recorded as failed, and the rest are still drawn.
    ///
    /// `worker` must start a program that builds the same `Batch` and calls [`serve`](Self::serve). That is usually
    /// this program with an extra argument.
    ///
    /// # Errors
    /// As for [`run`](Self::run), and if the worker cannot be started.
    pub fn run_in_worker(
        &self,
        inputs: &[Input],
        worker: &mut Command,
        limits: WorkerLimits,
        mut progress: impl FnMut(&Input, &Status),
    ) -> Result<Summary, BatchError> {
        let (_scratch, record) = self.open()?;
        let models = self.inputs_of_shard(inputs);
        let mut supervisor = Supervisor {
            context: self.context(),
            record: &record,
            models: &models,
            shards_frames: self.frame_shard(inputs) != Shard::default(),
            worker,
            limits,
            progress: &mut progress,
            is_finished: vec![false; models.len()],
            summary: Summary::default(),
        };
        supervisor.draw_all(self.max_jobs())?;
        let summary = supervisor.summary;
        Ok(Summary {
            record: record.compact()?,
            ..summary
        })
    }
}

struct Supervisor<'a> {
    context: Context<'a>,
    record: &'a Record,
    /// A model's id is its index here.
    models: &'a [&'a Input],
    shards_frames: bool,
    worker: &'a mut Command,
    limits: WorkerLimits,
    progress: &'a mut dyn FnMut(&Input, &Status),
    is_finished: Vec<bool>,
    summary: Summary,
}

/// Why a worker stopped.
enum Exit {
    /// It exited or crashed, with this status.
    Status(String),
    TimeLimit,
    MemoryLimit,
}

/// How a worker ended.
struct Ending {
    exit: Exit,
    /// The models that it had started and not finished.
    in_flight: Vec<usize>,
    /// The number of models that it had started.
    started: usize,
}

impl Supervisor<'_> {
    fn draw_all(&mut self, mut jobs: usize) -> Result<(), BatchError> {
        loop {
            let pending: Vec<usize> = (0..self.models.len())
                .filter(|&id| !self.is_finished[id])
                .collect();
            if pending.is_empty() {
                return Ok(());
            }
            let Ending {
                exit,
                in_flight,
                started,
            } = self.run_worker(&pending, jobs)?;
            // A crash or the memory in use may be due to an earlier model. Time is measured for each model.
            let is_cause_known = started == 1 || matches!(exit, Exit::TimeLimit);
            if is_cause_known && let [id] = in_flight[..] {
                self.record_failure(id, &exit)?;
                continue;
            }
            let mut found_cause = false;
            for &id in &in_flight {
                let retry = self.run_worker(&[id], 1)?;
                if !self.is_finished[id] {
                    self.record_failure(id, &retry.exit)?;
                    found_cause = true;
                }
            }
            if !found_cause && !in_flight.is_empty() {
                // The models exceeded a limit only together, so fewer are drawn at once from now on.
                jobs = in_flight.len().div_ceil(2);
            }
        }
    }

    /// Runs one worker until it has drawn the models `ids`, or has died or been killed.
    fn run_worker(&mut self, ids: &[usize], jobs: usize) -> Result<Ending, BatchError> {
        let spawned = WorkerProcess::spawn(self.worker);
        let (process, requests) = spawned.map_err(|error| BatchError::Worker(error.to_string()))?;
        let setup = Setup {
            jobs,
            shards_frames: self.shards_frames,
        };
        let (record, models) = (self.record, self.models);
        let ending = std::thread::scope(|scope| {
            // Writing blocks while the pipe is full, and fails when the worker dies, which `watch` notices.
            scope.spawn(move || send_requests(requests, &setup, ids, models, record));
            self.watch(process)
        })?;
        if ending.started == 0 {
            return Err(BatchError::Worker(self.describe(&ending.exit)));
        }
        Ok(ending)
    }

    /// Records the worker's replies until it exits. Kills it if it exceeds a limit.
    fn watch(&mut self, mut process: WorkerProcess) -> Result<Ending, BatchError> {
        // For each model in flight, when it last made progress.
        let mut in_flight = BTreeMap::new();
        let mut started = 0;
        let mut exceeded = None;
        let mut last_poll = Instant::now();
        loop {
            match process.replies.recv_timeout(POLL_INTERVAL) {
                Ok(Reply::Started { id }) => {
                    started += 1;
                    in_flight.insert(id, Instant::now());
                }
                Ok(Reply::Entry { id, entry }) => {
                    in_flight.insert(id, Instant::now());
                    self.record.add(&entry)?;
                }
                Ok(Reply::Finished { id, status }) => {
                    in_flight.remove(&id);
                    self.finish(id, &status);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if exceeded.is_none() && started > 0 && last_poll.elapsed() >= POLL_INTERVAL {
                last_poll = Instant::now();
                if process.resident_memory() > self.limits.memory {
                    exceeded = Some(Exit::MemoryLimit);
                } else if in_flight
                    .values()
                    .any(|since| since.elapsed() > self.limits.time)
                {
                    exceeded = Some(Exit::TimeLimit);
                }
                if exceeded.is_some() {
                    process.kill();
                }
            }
        }
        // The slow model may have finished just before the kill. Then the others are not to blame.
        let is_overdue = in_flight
            .values()
            .any(|since| since.elapsed() > self.limits.time);
        let exit = match exceeded {
            Some(Exit::TimeLimit) if is_overdue => Exit::TimeLimit,
            Some(Exit::MemoryLimit) => Exit::MemoryLimit,
            _ => Exit::Status(process.describe_exit()),
        };
        Ok(Ending {
            exit,
            in_flight: in_flight.into_keys().collect(),
            started,
        })
    }

    fn record_failure(&mut self, id: usize, exit: &Exit) -> Result<(), BatchError> {
        let input = self.models[id];
        let error = format!("{}: {}", input.path.display(), self.describe(exit));
        self.record.add(&Entry {
            error: Some(error.clone()),
            ..self.context.new_entry(input)
        })?;
        self.finish(id, &Status::Failed(error));
        Ok(())
    }

    fn finish(&mut self, id: usize, status: &Status) {
        self.is_finished[id] = true;
        self.summary.count(status);
        (self.progress)(self.models[id], status);
    }

    fn describe(&self, exit: &Exit) -> String {
        match exit {
            Exit::Status(status) => format!("the worker process died ({status})"),
            Exit::TimeLimit => {
                format!(
                    "it exceeded the time limit of {} s (--time-limit)",
                    self.limits.time.as_secs_f64()
                )
            }
            Exit::MemoryLimit => {
                format!(
                    "it exceeded the memory limit of {} MiB (--memory-limit)",
                    self.limits.memory >> 20
                )
            }
        }
    }
}

/// Closes the pipe at the end, which tells the worker to exit.
fn send_requests(
    mut pipe: ChildStdin,
    setup: &Setup,
    ids: &[usize],
    models: &[&Input],
    record: &Record,
) -> io::Result<()> {
    send(&mut pipe, setup)?;
    for &id in ids {
        let input = models[id];
        let request = Request {
            id,
            name: input.name.clone().into(),
            path: input.path.clone().into(),
            refusal: input.refusal.clone(),
            earlier: record.earlier(&path_text(&input.name)),
        };
        send(&mut pipe, &request)?;
    }
    Ok(())
}
