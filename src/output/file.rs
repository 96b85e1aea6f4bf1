//! Atomic file writes: a file appears complete or not at all, even if the process is killed.

use super::OutputError;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// A finished file has a name like `.kawara-Ab3xYz.part` for a moment, before it is renamed.
const PART_PREFIX: &str = ".kawara-";
const PART_SUFFIX: &str = ".part";
/// A `.part` file that has not changed for this long was left by a killed process.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);
/// The number of a folder's entries that are searched for those, so that writing into a huge folder stays fast.
const MAX_SEARCHED_ENTRIES: usize = 10_000;

/// Calls `write` on an unnamed temporary file in the folder of `path`, and then puts that file at `path`.
///
/// A new file gets the default permissions, and a replaced one keeps its own. A symbolic link is
/// followed. A device or named pipe is written to directly.
///
/// # Errors
/// If `write` or the file system fails. Nothing has changed then.
pub fn write_whole(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<(), OutputError> {
    let path = path.as_ref();
    let fill = |file: &File| {
        let mut writer = BufWriter::with_capacity(1 << 16, file);
        write(&mut writer)?;
        writer.flush()
    };
    let replace = || match destination(path)? {
        Destination::Stream => fill(&File::options().write(true).open(path)?),
        Destination::File(path) => {
            remove_abandoned_parts(folder_of(&path));
            let unnamed = tempfile::tempfile_in(folder_of(&path))?;
            fill(&unnamed)?;
            put_in_place(&unnamed, &path)
        }
    };
    replace().map_err(OutputError::writing(path))
}

/// Checks, before a long job, that [`write_whole`] could write to `path`.
///
/// # Errors
/// If its folder is missing or read-only, or it is a folder itself.
pub fn check_writable(path: impl AsRef<Path>) -> Result<(), OutputError> {
    temporary_file_for(path.as_ref()).map(drop)
}

/// Reads a text file: UTF-8, unless a byte order mark says otherwise.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    fs::read(path).map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into())
}

/// An unnamed file in which to collect the bytes for `path`. It is deleted even if the process is killed.
pub(super) fn temporary_file_for(path: &Path) -> Result<File, OutputError> {
    let file = destination(path).and_then(|destination| match destination {
        Destination::Stream => tempfile::tempfile(),
        Destination::File(path) => tempfile::tempfile_in(folder_of(&path)),
    });
    file.map_err(OutputError::writing(path))
}

/// Whether [`write_whole`] gives its temporary files such a name.
pub(crate) fn is_part_file(name: &str) -> bool {
    name.starts_with(PART_PREFIX) && name.ends_with(PART_SUFFIX)
}

enum Destination {
    /// A device or a pipe, which renaming would destroy.
    Stream,
    /// A regular file, which may not exist yet, with links resolved.
    File(PathBuf),
}

fn destination(path: &Path) -> io::Result<Destination> {
    let folder = folder_of(path);
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => Err(io::Error::new(
            io::ErrorKind::IsADirectory,
            "it is a folder",
        )),
        Ok(found) if !found.is_file() => Ok(Destination::Stream),
        Ok(_) => fs::canonicalize(path).map(Destination::File),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        Err(error) if !folder.is_dir() => Err(io::Error::new(
            error.kind(),
            format!("there is no folder {}", folder.display()),
        )),
        Err(_) => match fs::read_link(path) {
            Ok(missing_target) => destination(&folder.join(missing_target)),
            Err(_) => Ok(Destination::File(path.into())),
        },
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| *folder != "")
        .unwrap_or(Path::new("."))
}

/// Gives the contents of `unnamed` the name `path`, in one atomic step.
fn put_in_place(mut unnamed: &File, path: &Path) -> io::Result<()> {
    if link_unnamed(unnamed, path).is_ok() {
        return Ok(());
    }
    // Only a rename can replace a file atomically, and that needs a second name.
    let create_part = |name: &Path| {
        if link_unnamed(unnamed, name).is_err() {
            unnamed.rewind()?;
            io::copy(&mut unnamed, &mut File::create_new(name)?)
                .inspect_err(|_| _ = fs::remove_file(name))?;
        }
        Ok(())
    };
    let part = tempfile::Builder::new()
        .prefix(PART_PREFIX)
        .suffix(PART_SUFFIX)
        .make_in(folder_of(path), create_part)?;
    if let Ok(old) = fs::metadata(path) {
        // Some file systems have no permissions. That must not stop the write.
        fs::set_permissions(part.path(), old.permissions()).ok();
    }
    part.persist(path).map_err(|failure| failure.error)
}

/// Gives an unnamed file a new name without copying it. Only Linux can, and only on local file systems.
#[cfg(target_os = "linux")]
fn link_unnamed(file: &File, name: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};
    use std::os::fd::AsRawFd;
    let descriptor = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn link_unnamed(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Removes the `.part` files that killed processes left in `folder`, the first time that this process writes there.
fn remove_abandoned_parts(folder: &Path) {
    static SEARCHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !SEARCHED
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(folder.into())
    {
        return;
    }
    for entry in fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .take(MAX_SEARCHED_ENTRIES)
    {
        if is_part_file(&entry.file_name().to_string_lossy())
            && let Ok(modified) = entry.metadata().and_then(|metadata| metadata.modified())
            && modified.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}
