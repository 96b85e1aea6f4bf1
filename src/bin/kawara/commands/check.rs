//! `kawara check`: draw a suite of cases, and hold each against its golden.

use crate::options::{DrawOptions, LoadOptions, MachineOptions};
use crate::stage::Stage;
use crate::targets::check_not_read;
use crate::terminal::{self, counted};
use anyhow::{Result, anyhow, ensure};
use clap::{CommandFactory, FromArgMatches};
use kawara::Renderer;
use kawara::golden::{self, Case, Outcome, Suite, Verdict};
use kawara::import::Loaded;
use kawara::output;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Draw a suite of cases and compare them with their goldens
///
/// The exit status is 0 if all agree, 1 if any differs or has no golden, and 2 if any could not be tried.
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara check suite.toml
  kawara check suite.toml --junit results.xml
  kawara check suite.toml --update --only robot

A suite:
  version = 1
  defaults = { size = \"256x256\", background = \"white\" }

  [[case]]
  input = \"robot.dae\"
  camera = \"front\"")]
pub struct Check {
    /// A .toml file of cases
    suite: PathBuf,
    /// Approve: write the goldens that are missing or different
    #[arg(long)]
    update: bool,
    /// Try only the cases with this in their names; may be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// The page of results [default: SUITE.failed.html, and only if a case fails]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The results as JUnit XML [default: SUITE.failed.xml, and only if a case fails]
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    machine: MachineOptions,
}

/// A case's keys are read as the options of the same names.
#[derive(clap::Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct CaseOptions {
    #[command(flatten)]
    draw: DrawOptions,
}

/// What a thread keeps from one case to the next.
#[derive(Default)]
struct Worker<'a> {
    renderer: Renderer,
    /// Cases that follow one another often show the same model, and loading it takes longer than drawing it.
    last: Option<((&'a Path, &'a LoadOptions), Loaded)>,
}

impl<'a> Worker<'a> {
    fn load(&mut self, input: &'a Path, options: &'a LoadOptions) -> Result<Loaded> {
        let kept = self
            .last
            .take()
            .filter(|(last, _)| *last == (input, options));
        let loaded = kept.map_or_else(|| options.load(input), |(_, loaded)| Ok(loaded))?;
        Ok(self.last.insert(((input, options), loaded)).1.clone())
    }
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let suite = Suite::load(&self.suite)?;
        let mut parser = CaseOptions::command();
        let with_options = |case| Ok((case, self.options_of(case, &suite, &mut parser)?));
        let mut cases = suite
            .cases
            .iter()
            .map(with_options)
            .collect::<Result<Vec<_>>>()?;
        cases.retain(|(case, _)| {
            self.only.is_empty() || self.only.iter().any(|text| case.name.contains(text))
        });
        ensure!(
            !cases.is_empty(),
            "no case has {:?} in its name",
            self.only.join("\" or \"")
        );
        for path in [&self.html, &self.junit].into_iter().flatten() {
            output::check_writable(path)?;
            check_not_read(std::slice::from_ref(&self.suite), path)?;
        }

        self.machine.start_threads()?;
        let (progress, next) = (
            terminal::progress_bar(cases.len() as u64, "cases"),
            AtomicUsize::new(0),
        );
        // One loop on each thread, as in a batch, so that no more models than threads are in memory.
        let tried = rayon::broadcast(|_| {
            let mut worker = Worker::default();
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let try_next = |number: usize| {
                let ((case, options), mut warnings) = (cases.get(number)?, Vec::new());
                let outcome = self.try_case(case, options, &mut worker, &mut warnings);
                progress.inc(1);
                Some((
                    number,
                    outcome.unwrap_or_else(|error| Outcome::error(&case.name, error)),
                    warnings,
                ))
            };
            numbers.map_while(try_next).collect::<Vec<_>>()
        });
        progress.finish_and_clear();
        let mut tried: Vec<_> = tried.into_iter().flatten().collect();
        tried.sort_by_key(|&(number, ..)| number);
        for (_, outcome, warnings) in &tried {
            warnings
                .iter()
                .for_each(|warning| terminal::warn(format_args!("{}: {warning}", outcome.name)));
        }
        self.report(
            &tried
                .into_iter()
                .map(|(_, outcome, _)| outcome)
                .collect::<Vec<_>>(),
        )
    }

    fn options_of(
        &self,
        case: &Case,
        suite: &Suite,
        parser: &mut clap::Command,
    ) -> Result<DrawOptions> {
        let matches = parser.try_get_matches_from_mut(&case.arguments);
        let mut options = matches
            .and_then(|matches| CaseOptions::from_arg_matches(&matches))
            .map(|parsed| parsed.draw);
        if let Ok(options) = &mut options {
            let paths = [
                &mut options.load.asset_root,
                &mut options.camera.camera_file,
            ];
            paths
                .into_iter()
                .flatten()
                .for_each(|path| *path = suite.folder.join(&path));
            options.machine = self.machine.clone();
        }
        options.map_err(|error| {
            let text = error.to_string();
            let cause = text
                .split("Usage:")
                .next()
                .unwrap_or_default()
                .trim()
                .trim_start_matches("error: ");
            let place = format!("{}: line {}", self.suite.display(), case.line);
            anyhow!(
                "{place}: {}\n(a case's keys are the options of `kawara render`)",
                cause.replace("\n\n ", "\n")
            )
        })
    }

    fn try_case<'a>(
        &self,
        case: &'a Case,
        options: &'a DrawOptions,
        worker: &mut Worker<'a>,
        warnings: &mut Vec<String>,
    ) -> Result<Outcome> {
        let (loaded, renderer) = (
            worker.load(&case.input, &options.load)?,
            &mut worker.renderer,
        );
        warnings.extend(loaded.warnings.iter().map(ToString::to_string));
        let stage = Stage::new(loaded, options)?;
        check_not_read(&stage.files, &case.golden)?;
        let views = stage.views();
        let (picture, shown) = stage.capture(&views).picture(renderer)?;
        warnings.extend(stage.faults(renderer, &views, shown)?);
        let mut outcome = Outcome::of(&case.name, &picture, &case.golden, &case.tolerance()?);
        if self.update {
            outcome.approve(&case.golden, |path| {
                stage.capture(&views).save(renderer, path).map(drop)
            });
        }
        Ok(outcome)
    }

    fn report(&self, outcomes: &[Outcome]) -> Result<ExitCode> {
        let all_agree = outcomes.iter().all(|outcome| outcome.verdict.is_success());
        let title = self.suite.file_name().unwrap_or_default().to_string_lossy();
        let wanted = |asked: &Option<PathBuf>, extension| {
            let usual = self.suite.with_extension(extension);
            // What an earlier run left would tell of failures that are gone.
            std::fs::remove_file(&usual).ok();
            asked.clone().or((!all_agree).then_some(usual))
        };
        let (html, junit) = (
            wanted(&self.html, "failed.html"),
            wanted(&self.junit, "failed.xml"),
        );

        let count = |verdict| {
            outcomes
                .iter()
                .filter(|outcome| outcome.verdict == verdict)
                .count()
        };
        let mut lines: Vec<String> = (outcomes
            .iter()
            .filter(|outcome| outcome.verdict != Verdict::Passed))
        .map(|it| format!("{:<9}{}: {}", it.verdict, it.name, it.message))
        .collect();
        let totals = Verdict::ALL
            .into_iter()
            .filter(|&verdict| count(verdict) > 0)
            .map(|it| format!("{} {it}", count(it)));
        lines.push(format!(
            "{}: {}",
            counted(outcomes.len() as u64, "case"),
            totals.collect::<Vec<_>>().join(", ")
        ));
        terminal::ignoring_closed_pipe(terminal::print_lines(lines))?;

        junit
            .map(|path| {
                output::write_whole(path, |file| golden::write_junit(&title, outcomes, file))
            })
            .transpose()?;
        if let Some(path) = html {
            output::write_whole(&path, |file| golden::write_html(&title, outcomes, file))?;
            if count(Verdict::Failed) > 0 {
                terminal::note(format_args!(
                    "look at {}; --update approves the new pictures",
                    path.display()
                ));
            }
        }
        Ok(ExitCode::from(if count(Verdict::Error) > 0 {
            2
        } else {
            u8::from(!all_agree)
        }))
    }
}
