//! `kawara check`: draws a suite of cases, and compares each with its golden.

mod report;
mod view;

use crate::Renderer;
use crate::cli::ExitStatus;
use crate::cli::options::{DrawOptions, LoadOptions, MachineOptions};
use crate::cli::targets::check_not_read;
use crate::cli::terminal;
use crate::golden::{Case, Outcome, Subject, Suite};
use crate::import::Loaded;
use crate::output;
use anyhow::{Result, anyhow, bail, ensure};
use clap::{CommandFactory, FromArgMatches};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

/// Draw a suite of cases and compare them with their goldens
///
/// Each case is drawn through the camera that its golden stores. The exit status is 0 if all cases match, 1 if any
/// differs or has no golden, and 2 if any could not be checked.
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
  views = [\"front\", \"left\", \"top\"]

  [[case]]
  input = \"exported/*.glb\"")]
pub struct Check {
    /// A .toml file of cases
    suite: PathBuf,
    /// Approve: write the goldens that are missing or different
    #[arg(long)]
    update: bool,
    /// Check only the cases whose names contain this; may be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Make --only match whole names
    #[arg(long, requires = "only")]
    exact: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write the results as a page [default: SUITE.failed.html, and only if a case fails]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the results as JUnit XML [default: SUITE.failed.xml, and only if a case fails]
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    machine: MachineOptions,
}

/// A case's keys are parsed as the options of the same names.
#[derive(clap::Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct CaseOptions {
    #[command(flatten)]
    draw: DrawOptions,
}

/// The model that a thread loaded last. Consecutive cases often use the same one, and loading is slower than drawing.
#[derive(Default)]
struct LoadCache<'a>(Option<((&'a Path, &'a LoadOptions), Loaded)>);

impl<'a> LoadCache<'a> {
    fn load(&mut self, input: &'a Path, options: &'a LoadOptions) -> Result<Loaded> {
        let cached = self.0.take().filter(|(key, _)| *key == (input, options));
        let loaded = match cached {
            Some((_, loaded)) => loaded,
            None => options.load(input)?,
        };
        self.0 = Some(((input, options), loaded.clone()));
        Ok(loaded)
    }
}

impl Check {
    pub fn run(self) -> Result<ExitStatus> {
        let suite = Suite::load(&self.suite)?;
        let mut parser = CaseOptions::command();
        let mut cases = Vec::new();
        for case in &suite.cases {
            // A mistake is reported even in a case that is not selected.
            let options = self.parse_options(case, &suite, &mut parser)?;
            if self.selects(&case.name) {
                cases.push((case, options));
            }
        }
        ensure!(
            !cases.is_empty(),
            "no case's name matches {:?}",
            self.only.join("\" or \"")
        );
        self.check_report_paths(&suite)?;
        self.machine.start_threads()?;
        let outcomes = self.check_all(&cases);
        self.report(&suite, outcomes)
    }

    fn selects(&self, name: &str) -> bool {
        let matches = |text: &String| {
            if self.exact {
                name == text
            } else {
                name.contains(text)
            }
        };
        self.only.is_empty() || self.only.iter().any(matches)
    }

    /// A report must not replace the suite or a file that the suite names.
    fn check_report_paths(&self, suite: &Suite) -> Result<()> {
        let mut named = vec![self.suite.clone()];
        for case in &suite.cases {
            named.extend([case.input.clone(), case.golden.clone()]);
            named.extend(case.mask.clone());
        }
        for path in [&self.html, &self.junit].into_iter().flatten() {
            output::check_writable(path)?;
            check_not_read(&named, path)?;
        }
        Ok(())
    }

    fn parse_options(
        &self,
        case: &Case,
        suite: &Suite,
        parser: &mut clap::Command,
    ) -> Result<DrawOptions> {
        let matches = parser.try_get_matches_from_mut(&case.arguments);
        let parsed = matches.and_then(|matches| CaseOptions::from_arg_matches(&matches));
        let mut options = parsed
            .map_err(|error| self.option_error(case, &error))?
            .draw;
        for path in [
            &mut options.load.asset_root,
            &mut options.camera.camera_file,
        ]
        .into_iter()
        .flatten()
        .chain(options.load.package.iter_mut().map(|(_, folder)| folder))
        {
            *path = suite.folder.join(&path);
        }
        options.machine = self.machine.clone();
        Ok(options)
    }

    fn option_error(&self, case: &Case, error: &clap::Error) -> anyhow::Error {
        let text = error.to_string();
        let without_usage = text.split("Usage:").next().unwrap_or_default();
        let cause = without_usage
            .trim()
            .trim_start_matches("error: ")
            .replace("\n\n ", "\n");
        let place = format!("{}: line {}", self.suite.display(), case.line);
        anyhow!("{place}: {cause}\n(a case's keys are the options of `kawara render`)")
    }

    /// Checks the cases in parallel, and prints their warnings. The outcomes are in the order of the cases.
    fn check_all(&self, cases: &[(&Case, DrawOptions)]) -> Vec<Outcome> {
        let progress = terminal::progress_bar(cases.len() as u64, "cases");
        let next = AtomicUsize::new(0);
        // Each thread runs one loop, so that there are no more models in memory than threads.
        let results = rayon::broadcast(|_| {
            let mut renderer = Renderer::new();
            let mut cache = LoadCache::default();
            let mut results = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some((case, options)) = cases.get(index) else {
                    return results;
                };
                let result = self.check_case(case, options, &mut cache, &mut renderer);
                results.push((
                    index,
                    result.unwrap_or_else(|error| (Outcome::error(&case.name, error), Vec::new())),
                ));
                progress.inc(1);
            }
        });
        progress.finish_and_clear();

        let mut results: Vec<_> = results.into_iter().flatten().collect();
        results.sort_by_key(|&(index, _)| index);
        let mut outcomes = Vec::new();
        for (_, (outcome, warnings)) in results {
            for warning in warnings {
                terminal::warn(format_args!("{}: {warning}", outcome.name));
            }
            outcomes.push(outcome);
        }
        outcomes
    }

    /// Returns the outcome, and the warnings to print.
    fn check_case<'a>(
        &self,
        case: &'a Case,
        options: &'a DrawOptions,
        cache: &mut LoadCache<'a>,
        renderer: &mut Renderer,
    ) -> Result<(Outcome, Vec<String>)> {
        if let Some(refusal) = &case.refusal {
            bail!("{refusal}");
        }
        let loaded = cache.load(&case.input, &options.load)?;
        let mut printed: Vec<String> = loaded.warnings.iter().map(ToString::to_string).collect();
        let warnings = portable_warnings(&loaded, &case.input);
        let (mut prepared, placement) = view::stage_for(loaded, options, case.view.as_deref())?;
        prepared.files.extend(case.mask.clone());
        check_not_read(&prepared.files, &case.golden)?;

        let views = prepared.views();
        let subject = Subject {
            name: &case.name,
            capture: prepared.capture(&views),
            placement,
            warnings: &warnings,
        };
        let (outcome, shown) =
            subject.check(&case.golden, &case.tolerance()?, self.update, renderer)?;
        printed.extend(prepared.diagnose(renderer, &views, shown)?);
        Ok((outcome, printed))
    }
}

/// The load warnings without line numbers or this machine's folders, so that a golden can store them.
fn portable_warnings(loaded: &Loaded, input: &Path) -> Vec<String> {
    let input = input.canonicalize().unwrap_or_default();
    let folders = input
        .ancestors()
        .skip(1)
        .filter(|folder| folder.parent().is_some());
    let mut warnings = Vec::new();
    for warning in &loaded.warnings {
        let mut message = warning.message.clone();
        for folder in folders.clone() {
            message = message.replace(&*folder.to_string_lossy(), "...");
        }
        warnings.push(message);
    }
    warnings
}
