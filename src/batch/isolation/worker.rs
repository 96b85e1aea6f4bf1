//! The worker's side: draws the models that the supervisor requests.

use super::protocol::{Reply, Request, Setup, receive, send};
use crate::batch::record::Entry;
use crate::batch::run::on_job_threads;
use crate::batch::{Batch, BatchError, Failure, Input, Job, Shard};
use crate::import::Loaded;
use crate::output::OutputError;
use crate::pipeline::Renderer;
use std::io::{self, Write};
use std::time::Duration;

/// How often the worker checks that the supervisor is still alive.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(50);

impl Batch {
    /// Acts as the worker of [`run_in_worker`](Self::run_in_worker), with `draw` as in [`run`](Self::run).
    ///
    /// It takes over standard input and output, and returns when there are no more models. If the supervisor dies,
    /// it exits the process.
    ///
    /// # Errors
    /// If this process was not started by a supervisor.
    pub fn serve(
        &self,
        draw: impl Fn(Loaded, &mut Renderer, &mut Job) -> Result<(), Failure> + Sync,
    ) -> Result<(), BatchError> {
        std::thread::spawn(send_heartbeats);
        let setup: Option<Setup> = receive(io::stdin().lock()).next();
        let setup = setup.ok_or_else(|| BatchError::Worker("it has no supervisor".into()))?;
        let frame_shard = if setup.shards_frames {
            self.shard
        } else {
            Shard::default()
        };
        let context = self.context();
        let next_request = || receive::<Request>(io::stdin().lock()).next();

        on_job_threads(setup.jobs, |renderer| {
            while let Some(Request {
                id,
                name,
                path,
                refusal,
                earlier,
            }) = next_request()
            {
                reply(&Reply::Started { id });
                let input = Input {
                    name: name.into(),
                    path: path.into(),
                    refusal,
                };
                let add_entry = |entry: &Entry| {
                    reply(&Reply::Entry {
                        id,
                        entry: entry.clone(),
                    });
                    Ok(())
                };
                let status = Job::new(&context, &input, frame_shard, &add_entry)
                    .run(earlier, renderer, &draw)?;
                reply(&Reply::Finished { id, status });
            }
            Ok(())
        })
        .into_iter()
        .collect::<Result<(), OutputError>>()?;
        Ok(())
    }
}

fn reply(reply: &Reply) {
    exit_if_orphaned(send(io::stdout().lock(), reply));
}

/// Writes blank lines, so that the worker notices a dead supervisor even while every model hangs.
fn send_heartbeats() {
    loop {
        std::thread::sleep(HEARTBEAT_INTERVAL);
        exit_if_orphaned(writeln!(io::stdout()));
    }
}

/// A write to the pipe fails only if the supervisor has exited.
fn exit_if_orphaned(written: io::Result<()>) {
    if written.is_err() {
        std::process::exit(2);
    }
}
