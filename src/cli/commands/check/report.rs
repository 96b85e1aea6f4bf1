//! Prints the outcomes of `kawara check`, and writes its report files.

use super::Check;
use crate::cli::ExitStatus;
use crate::cli::terminal::{self, counted, quoted};
use crate::golden::{self, FailureFolder, Outcome, Suite, Verdict};
use crate::output;
use anyhow::Result;
use serde_json::json;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

impl Check {
    /// Writes the reports, prints the summary, and returns the exit status.
    pub(super) fn report(&self, suite: &Suite, mut outcomes: Vec<Outcome>) -> Result<ExitStatus> {
        let checked = outcomes.len();
        let folder = FailureFolder(self.suite.with_extension("failed"));
        let earlier = if checked < suite.cases.len() {
            folder.load()
        } else {
            Some(Vec::new())
        };
        // Without the index of an earlier run, there is no telling whether its report is out of date.
        let may_remove_report = earlier.is_some();
        outcomes.extend(unchecked_failures(
            earlier.unwrap_or_default(),
            suite,
            &outcomes,
        ));
        for outcome in &mut outcomes {
            if outcome.verdict == Verdict::Failed {
                outcome.approve_command = Some(self.approve_command(&outcome.name));
            }
        }
        folder.save(&mut outcomes)?;

        let (current, carried_over) = outcomes.split_at(checked);
        let passed = current.iter().all(|outcome| outcome.verdict.is_success());
        let json = json!({"passed": passed, "cases": current});
        terminal::ignoring_closed_pipe(terminal::print(self.json, &json, || {
            summary_lines(current)
        }))?;

        let title = self.suite.file_name().unwrap_or_default().to_string_lossy();
        for (format, requested) in [
            (ReportFormat::Html, &self.html),
            (ReportFormat::Junit, &self.junit),
        ] {
            let default_path = format.default_path(&self.suite);
            if !carried_over.is_empty() || (!passed && requested.is_none()) {
                format.write(&default_path, &title, &outcomes)?;
            } else if may_remove_report {
                std::fs::remove_file(default_path).ok();
            }
            if let Some(path) = requested {
                format.write(path, &title, current)?;
            }
        }

        let default_page = ReportFormat::Html.default_path(&self.suite);
        if Verdict::Failed.count_in(current) > 0 {
            let page = self.html.as_ref().unwrap_or(&default_page);
            terminal::note(format_args!(
                "look at {}; to approve the new pictures, run:",
                page.display()
            ));
            terminal::note(format_args!(
                "  {}",
                self.update_command(&self.only, self.exact)
            ));
        } else if !carried_over.is_empty() {
            let cases = counted(carried_over.len() as u64, "other case");
            terminal::note(format_args!(
                "{cases} failed in an earlier run; see {}",
                default_page.display()
            ));
        }
        let has_error = Verdict::Error.count_in(current) > 0;
        Ok(if has_error {
            ExitStatus::Error
        } else {
            ExitStatus::of_comparison(passed)
        })
    }

    fn approve_command(&self, case: &str) -> String {
        self.update_command(&[case.into()], true)
    }

    /// The command that approves the selected cases, quoted for a POSIX shell.
    fn update_command(&self, only: &[String], exact: bool) -> String {
        let suite = self.suite.to_string_lossy();
        // A path that starts with a dash would be read as an option.
        let prefix = if suite.starts_with('-') { "./" } else { "" };
        let mut command = format!("kawara check {prefix}{} --update", quoted(&suite));
        if exact {
            command += " --exact";
        }
        for text in only {
            command += &format!(" --only={}", quoted(text));
        }
        command
    }
}

#[derive(Clone, Copy)]
enum ReportFormat {
    Html,
    Junit,
}

impl ReportFormat {
    fn default_path(self, suite: &Path) -> PathBuf {
        suite.with_extension(match self {
            Self::Html => "failed.html",
            Self::Junit => "failed.xml",
        })
    }

    fn write(
        self,
        path: &Path,
        title: &str,
        outcomes: &[Outcome],
    ) -> Result<(), output::OutputError> {
        output::write_whole(path, |file| match self {
            Self::Html => golden::write_html(title, outcomes, file),
            Self::Junit => golden::write_junit(title, outcomes, file),
        })
    }
}

/// Those of the `earlier` failures whose case is still in the suite, and was not checked in this run.
fn unchecked_failures(
    mut earlier: Vec<Outcome>,
    suite: &Suite,
    current: &[Outcome],
) -> Vec<Outcome> {
    let mut unchecked: HashSet<&str> = suite.cases.iter().map(|case| case.name.as_str()).collect();
    for outcome in current {
        unchecked.remove(outcome.name.as_str());
    }
    earlier.retain(|outcome| unchecked.contains(outcome.name.as_str()));
    earlier
}

/// A line for each case that did not pass, and then the totals.
fn summary_lines(outcomes: &[Outcome]) -> Vec<String> {
    let mut lines = Vec::new();
    for Outcome {
        verdict,
        name,
        message,
        ..
    } in outcomes
    {
        if *verdict != Verdict::Passed {
            lines.push(format!("{verdict:<9}{name}: {message}"));
        }
    }
    let mut totals = Vec::new();
    for verdict in Verdict::ALL {
        let count = verdict.count_in(outcomes);
        if count > 0 {
            totals.push(format!("{count} {verdict}"));
        }
    }
    lines.push(format!(
        "{}: {}",
        counted(outcomes.len() as u64, "case"),
        totals.join(", ")
    ));
    lines
}
