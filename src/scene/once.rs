//! Results that are built when they are first needed.

use std::sync::OnceLock;

/// `OnceLock::get_or_init` for a `build` that uses rayon. While it waits, a thread takes on other jobs, and one
/// of those could ask for the same cell; so the lock is not held, at the price of a rare second build.
#[inline]
pub(crate) fn build_once<T>(cell: &OnceLock<T>, build: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let built = build();
        cell.get_or_init(|| built)
    })
}
