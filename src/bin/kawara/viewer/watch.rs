//! Loads the input again, on a thread of its own, whenever one of its files changes.

use crate::options::LoadOptions;
use kawara::import::{ImportError, Loaded};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, SystemTime};

/// Files are looked at this often. Asking works on every file system, and survives editors that replace a file.
const INTERVAL: Duration = Duration::from_millis(250);

/// When a file was changed and how long it is; `None` if it is not there.
type Stamp = Option<(SystemTime, u64)>;

/// The thread ends when this is dropped.
pub struct Watcher {
    orders: Sender<()>,
}

impl Watcher {
    /// Watches the `files` that `input` was loaded from, in a load that began at `began`. Each new load goes to `deliver`.
    pub fn start(
        input: PathBuf,
        options: LoadOptions,
        mut files: Vec<PathBuf>,
        began: SystemTime,
        deliver: impl Fn(Result<Loaded, ImportError>) + Send + 'static,
    ) -> io::Result<Self> {
        let (orders, ordered) = mpsc::channel();
        let watch = move || {
            let mut as_loaded = stamps_as_loaded(&files, began);
            let mut last_seen = None;
            loop {
                let forced = match ordered.recv_timeout(INTERVAL) {
                    Err(RecvTimeoutError::Disconnected) => return,
                    order => order.is_ok(),
                };
                let seen = Some(stamps(&files));
                // A file that is still being written differs from one look to the next.
                if forced || seen != as_loaded && seen == last_seen {
                    let began = SystemTime::now();
                    let loaded = options.load(&input);
                    match &loaded {
                        Ok(loaded) => files.clone_from(&loaded.files),
                        Err(error) => {
                            files.extend(file_at_fault(error).filter(|file| !files.contains(file)))
                        }
                    }
                    as_loaded = stamps_as_loaded(&files, began);
                    deliver(loaded);
                }
                last_seen = seen;
            }
        };
        std::thread::Builder::new()
            .name("kawara watch".into())
            .spawn(watch)?;
        Ok(Self { orders })
    }

    /// Loads the input whether it has changed or not.
    pub fn reload(&self) {
        self.orders.send(()).ok();
    }
}

fn stamps(files: &[PathBuf]) -> Vec<Stamp> {
    let stamp = |file: &Path| {
        file.metadata()
            .and_then(|found| Ok((found.modified()?, found.len())))
            .ok()
    };
    files.iter().map(|file| stamp(file)).collect()
}

/// `None` if a file changed during the load, so that it is not known which version was read.
fn stamps_as_loaded(files: &[PathBuf], began: SystemTime) -> Option<Vec<Stamp>> {
    let (stamps, during) = (stamps(files), began..=SystemTime::now());
    (!stamps
        .iter()
        .flatten()
        .any(|(changed, _)| during.contains(changed)))
    .then_some(stamps)
}

/// A scene may fail in a model that it has only just come to name, and that is then the file that gets mended.
fn file_at_fault(error: &ImportError) -> Option<PathBuf> {
    match error {
        ImportError::Io { file, .. }
        | ImportError::Invalid { file, .. }
        | ImportError::Unsupported { file, .. }
        | ImportError::Reference { file, .. }
        | ImportError::Limit { file, .. } => Some(file.clone()),
        _ => None,
    }
}
