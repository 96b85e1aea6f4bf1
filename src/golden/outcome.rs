//! One picture held against its golden.

use crate::compare::{CompareError, Comparison, MOST_PIXELS, PictureFile, Tolerance};
use crate::output::{self, Format, OutputError};
use crate::pipeline::Picture;
use std::fs;
use std::path::Path;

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
    pub(super) pictures: [Option<Vec<u8>>; 3],
}

impl Outcome {
    /// Compares `picture` with the file at `golden`.
    pub fn of(
        name: impl Into<String>,
        picture: &Picture,
        golden: impl AsRef<Path>,
        tolerance: &Tolerance,
    ) -> Self {
        let (name, golden) = (name.into(), golden.as_ref());
        let failed = |name, message, pictures: [Option<&Picture>; 3]| {
            let png = |picture, mut bytes| {
                output::encode(picture, Format::Png, &mut bytes)
                    .ok()
                    .map(|()| bytes)
            };
            Self {
                name,
                verdict: Verdict::Failed,
                message,
                pictures: pictures.map(|it| png(it?, Vec::new())),
            }
        };
        if Format::of(golden).ok() != Some(Format::Png) {
            return Self::error(name, "a golden's name must end in .png");
        }
        let before = match PictureFile::read(golden, MOST_PIXELS) {
            Ok(before) => before,
            Err(_) if !golden.exists() => {
                return failed(
                    name,
                    "there is no golden yet".into(),
                    [None, Some(picture), None],
                );
            }
            Err(error) => return failed(name, error.to_string(), [None, Some(picture), None]),
        };
        match Comparison::between((&before).into(), picture.into(), tolerance) {
            Ok(it) if it.passes() => Self {
                name,
                verdict: Verdict::Passed,
                message: it.to_string(),
                pictures: Default::default(),
            },
            Ok(it) => failed(
                name,
                it.to_string(),
                [before.picture(), picture, &it.picture()].map(Some),
            ),
            Err(error @ CompareError::Sizes { .. }) => failed(
                name,
                error.to_string(),
                [Some(before.picture()), Some(picture), None],
            ),
            Err(error) => Self::error(name, error),
        }
    }

    /// A case that could not be tried.
    pub fn error(name: impl Into<String>, cause: impl ToString) -> Self {
        Self {
            name: name.into(),
            verdict: Verdict::Error,
            message: cause.to_string(),
            pictures: Default::default(),
        }
    }

    /// If the case failed, makes the golden's folder and has `save` write the new picture there.
    pub fn approve(
        &mut self,
        golden: impl AsRef<Path>,
        save: impl FnOnce(&Path) -> Result<(), OutputError>,
    ) {
        let golden = golden.as_ref();
        if self.verdict == Verdict::Failed {
            let made = golden
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .map_err(OutputError::writing(golden));
            match made.and_then(|()| save(golden)) {
                Ok(()) => self.verdict = Verdict::Approved,
                Err(error) => (self.verdict, self.message) = (Verdict::Error, error.to_string()),
            }
        }
    }
}
