//! Golden images: pictures that were approved once, and that every later one is held against.
//!
//! ```no_run
//! # let picture = kawara::Picture::new(1, 1);
//! kawara::golden::assert_matches(&picture, "tests/goldens/teapot.png");
//! ```
//!
//! Pixels are compared, not files, so a golden may be recompressed and outlives any release that draws the same.

mod report;
mod suite;

pub use report::{write_html, write_junit};
pub use suite::{Case, Suite, SuiteError};

use crate::compare::{CompareError, Comparison, MOST_PIXELS, PictureFile, Tolerance};
use crate::output::{self, Format, OutputError};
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
    let (golden, page) = (golden.as_ref(), golden.as_ref().with_extension("failed.html"));
    let mut outcome = Outcome::of(golden.display().to_string(), picture, golden, tolerance);
    if std::env::var_os(UPDATE_VARIABLE).is_some_and(|value| value == "1") {
        outcome.approve(golden, |path| output::save(picture, path));
    }
    if outcome.verdict.is_success() {
        fs::remove_file(page).ok();
        return;
    }
    let failure = format!("{}: {}", outcome.name, outcome.message);
    let written = output::write_whole(&page, |file| write_html(&outcome.name, std::slice::from_ref(&outcome), file));
    let look = written.map(|()| format!("Look at {}. ", page.display())).unwrap_or_default();
    panic!("{failure}\n{look}To approve the new picture, run again with {UPDATE_VARIABLE}=1.");
}

/// What became of one picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// It is like its golden.
    Passed,
    /// It is not, or has none.
    Failed,
    /// It was not, and is now the golden.
    Approved,
    /// It could not be drawn, compared or written.
    Error,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Verdict {
    /// Every verdict, those that need attention first.
    pub const ALL: [Self; 4] = [Self::Failed, Self::Error, Self::Approved, Self::Passed];

    /// Whether the picture and its golden now agree.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Passed | Self::Approved)
    }
}

/// One picture held against its golden, with what a report needs to show it.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The case's.
    pub name: String,
    /// What became of it.
    pub verdict: Verdict,
    /// Why, in one line.
    pub message: String,
    /// Before, after and the difference as PNG files, where they exist and the pictures did not agree.
    pictures: [Option<Vec<u8>>; 3],
}

impl Outcome {
    /// Compares `picture` with the file at `golden`.
    pub fn of(name: impl Into<String>, picture: &Picture, golden: impl AsRef<Path>, tolerance: &Tolerance) -> Self {
        let (name, golden) = (name.into(), golden.as_ref());
        let failed = |name, message, pictures: [Option<&Picture>; 3]| {
            let png = |picture, mut bytes| output::encode(picture, Format::Png, &mut bytes).ok().map(|()| bytes);
            Self { name, verdict: Verdict::Failed, message, pictures: pictures.map(|it| png(it?, Vec::new())) }
        };
        if Format::of(golden).ok() != Some(Format::Png) {
            return Self::error(name, "a golden's name must end in .png");
        }
        let before = match PictureFile::read(golden, MOST_PIXELS) {
            Ok(before) => before,
            Err(_) if !golden.exists() => {
                return failed(name, "there is no golden yet".into(), [None, Some(picture), None]);
            }
            Err(error) => return failed(name, error.to_string(), [None, Some(picture), None]),
        };
        match Comparison::between((&before).into(), picture.into(), tolerance) {
            Ok(it) if it.passes() => {
                Self { name, verdict: Verdict::Passed, message: it.to_string(), pictures: Default::default() }
            }
            Ok(it) => failed(name, it.to_string(), [before.picture(), picture, &it.picture()].map(Some)),
            Err(error @ CompareError::Sizes { .. }) => {
                failed(name, error.to_string(), [Some(before.picture()), Some(picture), None])
            }
            Err(error) => Self::error(name, error),
        }
    }

    /// A case that could not be tried.
    pub fn error(name: impl Into<String>, cause: impl ToString) -> Self {
        Self { name: name.into(), verdict: Verdict::Error, message: cause.to_string(), pictures: Default::default() }
    }

    /// If the case failed, makes the golden's folder and has `save` write the new picture there.
    pub fn approve(&mut self, golden: impl AsRef<Path>, save: impl FnOnce(&Path) -> Result<(), OutputError>) {
        let golden = golden.as_ref();
        if self.verdict == Verdict::Failed {
            let made = golden.parent().map_or(Ok(()), fs::create_dir_all).map_err(OutputError::writing(golden));
            match made.and_then(|()| save(golden)) {
                Ok(()) => self.verdict = Verdict::Approved,
                Err(error) => (self.verdict, self.message) = (Verdict::Error, error.to_string()),
            }
        }
    }
}
