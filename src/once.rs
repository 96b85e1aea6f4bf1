//! Values that are built when they are first needed.

use std::sync::OnceLock;

/// Like `OnceLock::get_or_init`, for a `build` that can fail and that uses rayon.
///
/// A thread that waits in rayon runs other jobs, and one of those could ask for the same cell. To
/// avoid that deadlock the lock is not held during `build`, so the value may rarely be built twice.
pub(crate) fn build_once<T, E>(
    cell: &OnceLock<T>,
    build: impl FnOnce() -> Result<T, E>,
) -> Result<&T, E> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = build()?;
    Ok(cell.get_or_init(|| value))
}
