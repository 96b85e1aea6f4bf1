//! The result of comparing one picture with its golden.

use crate::compare::{
    ChangedObject, CompareError, Comparison, MAX_PIXELS, PictureFile, Statistics, Tolerance,
};
use crate::output::{self, Format, OutputError};
use crate::pipeline::Picture;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The result of one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It matches its golden.
    Passed,
    /// It does not match, or has no golden.
    Failed,
    /// It did not match, and has replaced the golden.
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

    /// Whether the picture and its golden now match.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Passed | Self::Approved)
    }

    /// The number of `outcomes` with this verdict.
    pub fn count_in(self, outcomes: &[Outcome]) -> usize {
        outcomes
            .iter()
            .filter(|outcome| outcome.verdict == self)
            .count()
    }
}

/// One of the pictures in the report of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Figure {
    /// The approved picture.
    Golden,
    /// The picture that was compared with it.
    Actual,
    /// The pixels that differ.
    Difference,
    /// The picture that approving stores, if its camera is not the golden's.
    Replacement,
}

impl std::fmt::Display for Figure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The result of comparing one picture with its golden, with all that a report shows. It serializes as `check --json`
/// prints it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Outcome {
    /// The name of the case.
    pub name: String,
    /// Its result.
    pub verdict: Verdict,
    /// The reasons, in one line.
    pub message: String,
    /// `None` if the pictures could not be compared pixel by pixel.
    pub statistics: Option<Statistics>,
    /// The objects under the changed pixels.
    pub objects: Vec<ChangedObject>,
    /// The load warnings that the input did not have when the golden was approved.
    pub new_warnings: Vec<String>,
    /// The paths of the pictures that were saved.
    pub files: BTreeMap<Figure, String>,
    /// The shell command that approves this case.
    pub approve_command: Option<String>,
    /// PNG files. A case that passed has none.
    #[serde(skip)]
    pub(super) pictures: BTreeMap<Figure, Vec<u8>>,
}

impl Outcome {
    /// Compares `picture` with the file at `golden`.
    pub fn of(
        name: impl Into<String>,
        picture: &Picture,
        golden: impl AsRef<Path>,
        tolerance: &Tolerance,
    ) -> Self {
        let mut outcome = Self::new(name, Verdict::Passed, String::new());
        outcome.compare(picture, golden.as_ref(), tolerance, |_| Vec::new());
        if outcome.verdict == Verdict::Failed {
            outcome.add_picture(Figure::Actual, picture);
        }
        outcome
    }

    /// A case that could not be drawn or compared.
    pub fn error(name: impl Into<String>, cause: impl ToString) -> Self {
        Self::new(name, Verdict::Error, cause.to_string())
    }

    /// If the case failed, creates the golden's folder and calls `save` to write the new picture there.
    pub fn approve(
        &mut self,
        golden: impl AsRef<Path>,
        save: impl FnOnce(&Path) -> Result<(), OutputError>,
    ) {
        if self.verdict != Verdict::Failed {
            return;
        }
        let golden = golden.as_ref();
        let created = golden.parent().map_or(Ok(()), fs::create_dir_all);
        match created
            .map_err(OutputError::writing(golden))
            .and_then(|()| save(golden))
        {
            Ok(()) => self.verdict = Verdict::Approved,
            Err(error) => self.set_error(error),
        }
    }

    pub(super) fn new(name: impl Into<String>, verdict: Verdict, message: String) -> Self {
        Self {
            name: name.into(),
            verdict,
            message,
            statistics: None,
            objects: Vec::new(),
            new_warnings: Vec::new(),
            files: BTreeMap::new(),
            approve_command: None,
            pictures: BTreeMap::new(),
        }
    }

    /// Adds the result of comparing the pixels. If they differ, `find_objects` names what changed.
    pub(super) fn compare(
        &mut self,
        picture: &Picture,
        golden: &Path,
        tolerance: &Tolerance,
        find_objects: impl FnOnce(&Comparison) -> Vec<ChangedObject>,
    ) {
        if Format::of(golden).ok() != Some(Format::Png) {
            return self.set_error("a golden's name must end in .png");
        }
        let approved = match PictureFile::read(golden, MAX_PIXELS) {
            Ok(approved) => approved,
            Err(_) if !golden.exists() => return self.fail("there is no golden yet"),
            Err(error) => return self.fail(error),
        };
        match Comparison::between((&approved).into(), picture.into(), tolerance) {
            Ok(comparison) => {
                self.statistics = Some(comparison.statistics());
                self.explain(&comparison);
                if !comparison.passes() {
                    self.verdict = Verdict::Failed;
                    self.add_picture(Figure::Difference, &comparison.picture());
                    self.set_objects(find_objects(&comparison));
                }
            }
            Err(error @ CompareError::Sizes { .. }) => self.fail(error),
            Err(error) => self.set_error(error),
        }
        if self.verdict == Verdict::Failed {
            self.add_picture(Figure::Golden, approved.picture());
        }
    }

    /// Fails the case, and adds `reason` to its message.
    pub(super) fn fail(&mut self, reason: impl ToString) {
        self.verdict = Verdict::Failed;
        self.explain(reason);
    }

    /// Adds `text` to the message.
    pub(super) fn explain(&mut self, text: impl ToString) {
        if !self.message.is_empty() {
            self.message += "; ";
        }
        self.message += &text.to_string();
    }

    /// Turns a failure into an error, which [`approve`](Self::approve) skips. An empty golden would test nothing.
    pub(super) fn refuse_empty_picture(&mut self) {
        if self.verdict == Verdict::Failed {
            self.set_error("the picture is empty, so it is not approved");
        }
    }

    fn set_error(&mut self, cause: impl ToString) {
        self.verdict = Verdict::Error;
        self.message = cause.to_string();
    }

    fn set_objects(&mut self, objects: Vec<ChangedObject>) {
        const MAX_NAMED: usize = 5;
        let names: Vec<_> = objects
            .iter()
            .take(MAX_NAMED)
            .map(|object| object.name.as_str())
            .collect();
        if !names.is_empty() {
            self.explain(format!("changed objects: {}", names.join(", ")));
        }
        if objects.len() > MAX_NAMED {
            self.message += &format!(" and {} more", objects.len() - MAX_NAMED);
        }
        self.objects = objects;
    }

    fn add_picture(&mut self, figure: Figure, picture: &Picture) {
        let mut png = Vec::new();
        if output::encode(picture, Format::Png, &mut png).is_ok() {
            self.pictures.insert(figure, png);
        }
    }
}
