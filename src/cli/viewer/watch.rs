//! Reloads the input, on a thread of its own, whenever one of its files changes.

use crate::cli::options::LoadOptions;
use crate::import::{ImportError, Loaded};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, SystemTime};

/// Polling works on every file system, and with editors that save by replacing the file.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// A failed load is retried after this time plus ten times its own duration.
const RETRY_DELAY: Duration = Duration::from_secs(1);

/// A file's modification time and length. `None` if it does not exist.
type FileVersion = Option<(SystemTime, u64)>;

/// The thread ends when this is dropped.
pub struct Watcher {
    requests: Sender<()>,
}

/// What is known about the last load.
pub struct WatchList {
    files: Vec<PathBuf>,
    /// The versions that were read. `None` if a file changed during the load, so that this is not known.
    versions: Option<Vec<FileVersion>>,
    /// The error, and when to try again. An error does not list the files that were read, and the fix may be in any.
    failure: Option<(String, SystemTime)>,
}

impl WatchList {
    /// For a load of `input` that started at `started` and has just ended.
    pub fn new(input: &Path, result: &Result<Loaded, ImportError>, started: SystemTime) -> Self {
        let mut list = Self {
            files: vec![input.into()],
            versions: None,
            failure: None,
        };
        list.update(result, started);
        list
    }

    fn update(&mut self, result: &Result<Loaded, ImportError>, started: SystemTime) {
        let now = SystemTime::now();
        match result {
            Ok(loaded) => {
                self.files.clone_from(&loaded.files);
                self.failure = None;
            }
            Err(error) => {
                // The error may be in a model that no successful load has read yet.
                if !self.files.iter().any(|file| file == error.file()) {
                    self.files.push(error.file().into());
                }
                let duration = now.duration_since(started).unwrap_or_default();
                self.failure = Some((error.to_string(), now + RETRY_DELAY + 10 * duration));
            }
        }
        let versions = self.current_versions();
        let changed_during_load = versions
            .iter()
            .flatten()
            .any(|(modified, _)| (started..=now).contains(modified));
        self.versions = (!changed_during_load).then_some(versions);
    }

    fn current_versions(&self) -> Vec<FileVersion> {
        let version = |file: &PathBuf| {
            let metadata = file.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len()))
        };
        self.files.iter().map(version).collect()
    }

    fn error(&self) -> Option<String> {
        self.failure.as_ref().map(|(error, _)| error.clone())
    }
}

impl Watcher {
    /// Starts watching. The result of each reload goes to `deliver`.
    pub fn start(
        input: PathBuf,
        options: LoadOptions,
        mut list: WatchList,
        deliver: impl Fn(Result<Loaded, ImportError>) + Send + 'static,
    ) -> io::Result<Self> {
        let (requests, receiver) = mpsc::channel();
        let watch = move || {
            let mut previous = None;
            loop {
                let is_requested = match receiver.recv_timeout(POLL_INTERVAL) {
                    Err(RecvTimeoutError::Disconnected) => return,
                    request => request.is_ok(),
                };
                let current = Some(list.current_versions());
                // A file that is still being written differs from one poll to the next.
                let is_stable = current == previous;
                let has_changed = is_stable && current != list.versions;
                let now = SystemTime::now();
                let is_retry_due =
                    is_stable && list.failure.as_ref().is_some_and(|&(_, due)| now >= due);
                if is_requested || has_changed || is_retry_due {
                    let previous_error = list.error();
                    let result = options.load(&input);
                    list.update(&result, now);
                    if is_requested || has_changed || list.error() != previous_error {
                        deliver(result);
                    }
                }
                previous = current;
            }
        };
        std::thread::Builder::new()
            .name("kawara watch".into())
            .spawn(watch)?;
        Ok(Self { requests })
    }

    /// Reloads the input whether it has changed or not.
    pub fn reload(&self) {
        self.requests.send(()).ok();
    }
}
