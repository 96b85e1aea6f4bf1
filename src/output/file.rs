//! Files that appear whole or not at all.

use super::OutputError;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Calls `write` on a temporary file beside `path`, and renames it to `path` once all is written.
///
/// A new file gets ordinary permissions and a replaced one keeps its own. A symbolic link is
/// followed, and a device or named pipe is written to as it is.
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
        write(&mut writer).and_then(|()| writer.flush())
    };
    let replace = || match destination(path)? {
        Destination::Stream => fill(&File::options().write(true).open(path)?),
        Destination::File(path) => {
            let temporary = temporary_beside(&path)?;
            fill(temporary.as_file())?;
            if let Ok(old) = fs::metadata(&path) {
                // Some file systems have no permissions to set, and the picture matters more.
                temporary.as_file().set_permissions(old.permissions()).ok();
            }
            temporary
                .persist(&path)
                .map(drop)
                .map_err(|failure| failure.error)
        }
    };
    replace().map_err(OutputError::writing(path))
}

/// Finds out, before a long job, whether [`write_whole`] could write to `path`.
///
/// # Errors
/// If its folder is missing or read-only, or it is a folder itself.
pub fn check_writable(path: impl AsRef<Path>) -> Result<(), OutputError> {
    spool_for(path.as_ref()).map(drop)
}

/// The text of a file: UTF-8, unless a byte order mark says otherwise.
pub(crate) fn text_of(path: &Path) -> io::Result<String> {
    fs::read(path).map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into())
}

/// A file without a name in which to gather what will go to `path`. It vanishes even if the process is killed.
pub(super) fn spool_for(path: &Path) -> Result<File, OutputError> {
    let spool = destination(path).and_then(|destination| match destination {
        Destination::Stream => tempfile::tempfile(),
        Destination::File(path) => tempfile::tempfile_in(folder_of(&path)),
    });
    spool.map_err(OutputError::writing(path))
}

enum Destination {
    /// A device or a pipe, which renaming would destroy.
    Stream,
    /// An ordinary file, perhaps a new one, with links resolved.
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
        Err(_) => fs::read_link(path).map_or(Ok(Destination::File(path.into())), |link| {
            destination(&folder.join(link))
        }),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn temporary_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    // Opened like any other file, since `tempfile` would make it private.
    tempfile::Builder::new()
        .prefix(".kawara-")
        .suffix(".part")
        .make_in(folder_of(path), |name| File::create_new(name))
}
