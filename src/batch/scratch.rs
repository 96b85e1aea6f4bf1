//! The hidden folder in which a run writes files before it moves them into place.

use super::{BatchError, Shard};
use crate::digest::Digest;
use crate::output::{OutputError, is_part_file};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

const LOCK_FILE: &str = "lock";

/// A locked scratch folder. It is removed when this is dropped, or by a later run if this one is killed.
pub(super) struct Scratch {
    folder: PathBuf,
    lock: Option<File>,
}

impl Scratch {
    /// `.batch` or `.batch-2-of-8`, in the output folder.
    pub fn path(output: &Path, shard: Shard) -> PathBuf {
        output.join(format!(".{}", shard.file_stem()))
    }

    /// Creates and locks the shard's scratch folder, and removes those that killed runs left.
    pub fn lock(output: &Path, shard: Shard) -> Result<Self, BatchError> {
        let folder = Self::path(output, shard);
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join(LOCK_FILE)));
        let lock = lock.map_err(OutputError::writing(output))?;
        // Any other error means a file system without locks, as many clusters have.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(BatchError::Busy(output.into()));
        }
        remove_abandoned(output, shard);
        Ok(Self {
            folder,
            lock: Some(lock),
        })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.folder);
        // On NFS and Windows, a removed file stays in its folder until it is closed.
        self.lock = None;
        fs::remove_dir(&self.folder).ok();
    }
}

/// Removes the unlocked scratch folders of runs that had another number of shards.
///
/// Those with the same number are kept: they may be in use on another machine, whose locks are not visible here.
fn remove_abandoned(output: &Path, current: Shard) {
    for entry in fs::read_dir(output).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let shard = name
            .to_str()
            .and_then(|name| Shard::from_file_stem(name.strip_prefix('.')?));
        if shard.is_some_and(|shard| shard.count != current.count)
            && let Ok(lock) = File::options()
                .write(true)
                .open(entry.path().join(LOCK_FILE))
            && lock.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}

/// Removes only the files that a batch creates, in case the user has a folder of the same name.
fn remove(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let stem = name.split('.').next().unwrap_or_default();
        let is_digest =
            Digest::try_from(stem.to_owned()).is_ok_and(|digest| digest.to_string() == stem);
        if is_digest || name == LOCK_FILE || is_part_file(&name) {
            fs::remove_file(entry.path()).ok();
        }
    }
    fs::remove_dir(folder).ok();
}
