//! A running worker process as the supervisor sees it, and the limits that it must stay within.

use super::protocol::{Reply, receive};
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStderr, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// The time and memory that one model may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkerLimits {
    /// Wall time for loading and drawing a model. It starts again after each frame of [`Job::frames`].
    ///
    /// [`Job::frames`]: crate::batch::Job::frames
    pub time: Duration,
    /// The worker's resident memory in bytes. It bounds each model, and also all that are drawn at once.
    pub memory: u64,
}

impl Default for WorkerLimits {
    /// Five minutes, and half the memory of the machine or its container.
    fn default() -> Self {
        let mut system = System::new();
        system.refresh_memory();
        let installed = system
            .cgroup_limits()
            .map_or(system.total_memory(), |limits| limits.total_memory);
        Self {
            time: Duration::from_secs(300),
            // A system that does not report its memory gives 0.
            memory: if installed == 0 {
                u64::MAX
            } else {
                installed / 2
            },
        }
    }
}

/// A child process. It is killed when this is dropped.
pub(super) struct WorkerProcess {
    child: Child,
    /// Disconnects when the worker exits.
    pub replies: Receiver<Reply>,
    crash_message: Option<JoinHandle<Option<String>>>,
    system: System,
}

impl WorkerProcess {
    /// Starts the worker, and returns it with the pipe for its requests.
    pub fn spawn(command: &mut Command) -> io::Result<(Self, ChildStdin)> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let stdin = child.stdin.take().expect("standard input is piped");
        let stdout = child.stdout.take().expect("standard output is piped");
        let stderr = child.stderr.take().expect("standard error is piped");
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || {
            receive(BufReader::new(stdout)).try_for_each(|reply| sender.send(reply).ok())
        });
        let crash_message = Some(thread::spawn(move || forward_stderr(stderr)));
        Ok((
            Self {
                child,
                replies,
                crash_message,
                system: System::new(),
            },
            stdin,
        ))
    }

    /// In bytes.
    pub fn resident_memory(&mut self) -> u64 {
        let pid = Pid::from_u32(self.child.id());
        let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        self.system
            .refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, only_memory);
        self.system.process(pid).map_or(0, sysinfo::Process::memory)
    }

    pub fn kill(&mut self) {
        // It may have exited already.
        self.child.kill().ok();
    }

    /// Waits for the worker to exit, and says how it did.
    pub fn describe_exit(&mut self) -> String {
        let status = self
            .child
            .wait()
            .map_or_else(|error| error.to_string(), |status| status.to_string());
        match self
            .crash_message
            .take()
            .and_then(|thread| thread.join().ok()?)
        {
            Some(message) => format!("{status}; {message}"),
            None => status,
        }
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.kill();
        self.child.wait().ok();
    }
}

/// Copies the worker's standard error to this process's. Returns what the Rust runtime said before an abort, if any.
fn forward_stderr(stderr: ChildStderr) -> Option<String> {
    let mut crash_message = None;
    for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        writeln!(io::stderr(), "{line}").ok();
        if line.starts_with("fatal runtime error") || line.starts_with("memory allocation") {
            crash_message = Some(line.into_owned());
        }
    }
    crash_message
}
