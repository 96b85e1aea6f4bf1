//! Golden images: pictures that were approved once, and that every later one is held against.
//!
//! ```no_run
//! # let picture = kawara::Picture::new(1, 1);
//! kawara::golden::assert_matches(&picture, "tests/goldens/teapot.png");
//! ```
//!
//! Pixels are compared, not files, so a golden may be recompressed and outlives any release that draws the same.

mod outcome;
mod report;
mod suite;

pub use outcome::{Outcome, Verdict};
pub use report::{write_html, write_junit};
pub use suite::{Case, Suite, SuiteError};

use crate::compare::Tolerance;
use crate::output;
use crate::pipeline::Picture;
use std::fs;
use std::path::Path;

/// Set this variable of the environment to 1, and the assertions approve instead of failing.
const UPDATE_VARIABLE: &str = "KAWARA_UPDATE";

/// Asserts that `picture` is exactly the PNG at `golden`.
///
/// With `KAWARA_UPDATE=1` in the environment, a golden that is missing or different is written instead.
///
/// # Panics
/// If it is not. A page that shows the difference is then left beside the golden, as `NAME.failed.html`.
#[track_caller]
pub fn assert_matches(picture: &Picture, golden: impl AsRef<Path>) {
    assert_matches_within(picture, golden, &Tolerance::default());
}

/// Like [`assert_matches`], for pictures that something less steady than Kawara had a part in.
///
/// # Panics
/// If the pictures differ by more than `tolerance`.
#[track_caller]
pub fn assert_matches_within(picture: &Picture, golden: impl AsRef<Path>, tolerance: &Tolerance) {
    let (golden, page) = (
        golden.as_ref(),
        golden.as_ref().with_extension("failed.html"),
    );
    let mut outcome = Outcome::of(golden.display().to_string(), picture, golden, tolerance);
    if std::env::var_os(UPDATE_VARIABLE).is_some_and(|value| value == "1") {
        outcome.approve(golden, |path| output::save(picture, path));
    }
    if outcome.verdict.is_success() {
        fs::remove_file(page).ok();
        return;
    }
    let failure = format!("{}: {}", outcome.name, outcome.message);
    let written = output::write_whole(&page, |file| {
        write_html(&outcome.name, std::slice::from_ref(&outcome), file)
    });
    let look = written
        .map(|()| format!("Look at {}. ", page.display()))
        .unwrap_or_default();
    panic!("{failure}\n{look}To approve the new picture, run again with {UPDATE_VARIABLE}=1.");
}
