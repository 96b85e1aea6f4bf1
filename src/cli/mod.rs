//! The `kawara` program: a thin layer of commands over the rest of the library.
//!
//! It is a module so that both the executable and the Python package can run it.

mod commands;
mod options;
mod prepared;
mod series;
mod targets;
mod terminal;
mod timeline;
#[cfg(feature = "window")]
mod viewer;

use crate::output::OutputError;
use anyhow::Result;
use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser};
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process;

/// How the program was started.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    /// The arguments that follow the program's name.
    pub arguments: &'a [OsString],
    /// Makes a command, with no arguments yet, that starts the program again. `batch` starts its workers with it.
    pub command: &'a dyn Fn() -> io::Result<process::Command>,
}

impl std::fmt::Debug for Invocation<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_list().entries(self.arguments).finish()
    }
}

/// The program's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    /// The command succeeded.
    Success = 0,
    /// A comparison found a difference.
    Different = 1,
    /// The command failed.
    Error = 2,
}

impl ExitStatus {
    fn of_comparison(passed: bool) -> Self {
        if passed {
            Self::Success
        } else {
            Self::Different
        }
    }
}

/// A fast 3D renderer that needs no GPU and draws the same bytes on every machine.
///
/// It reads COLLADA (.dae, .zae), glTF (.gltf, .glb), OBJ, STL, PLY, URDF and its own .toml scenes.
/// With no command it shows the built-in showcase, which commands take as the input `showcase`.
#[derive(Debug, Parser)]
#[command(
    version,
    after_help = "\
Examples:
  kawara                                        the showcase, in a window
  kawara view robot.dae                         a model, in a window
  kawara render robot.dae -o robot.png          a framed, lit picture
  kawara render fox.glb -o fox.gif --turntable  a rotating animation
  kawara info robot.dae                         what is in it
  kawara explain robot.dae --pixel 640,360      how a pixel got its colour

Exit status: 0 for success, 1 if a comparison found a difference, 2 for an error."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "only one value is ever created")]
enum Command {
    #[cfg(feature = "window")]
    View(commands::view::View),
    Render(commands::render::Render),
    Info(commands::info::Info),
    Bench(commands::bench::Bench),
    Explain(commands::explain::Explain),
    Diff(commands::diff::Diff),
    Check(commands::check::Check),
    Batch(commands::batch::Batch),
    Completions(commands::completions::Completions),
}

fn run_command(command: Option<Command>, invocation: &Invocation) -> Result<ExitStatus> {
    match command {
        None => commands::showcase::run(),
        #[cfg(feature = "window")]
        Some(Command::View(view)) => view.run(),
        Some(Command::Render(render)) => render.run(),
        Some(Command::Info(info)) => info.run(),
        Some(Command::Bench(bench)) => bench.run(),
        Some(Command::Explain(explain)) => explain.run(),
        Some(Command::Diff(diff)) => diff.run(),
        Some(Command::Check(check)) => check.run(),
        Some(Command::Batch(batch)) => batch.run(invocation),
        Some(Command::Completions(completions)) => completions.run(Cli::command()),
    }
}

/// Whether the reader of standard output closed the pipe early, as `head` does. That is not a failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(OutputError::Write { cause, .. }) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Parses the arguments. New users often try `kawara robot.dae`, so that error suggests commands for the file.
fn parse(arguments: &[OsString]) -> Cli {
    let name = OsString::from("kawara");
    Cli::try_parse_from(std::iter::once(&name).chain(arguments)).unwrap_or_else(|mut error| {
        options::remove_distant_suggestions(&mut error);
        if let Some(ContextValue::String(argument)) = error.get(ContextKind::InvalidSubcommand)
            && Path::new(argument).is_file()
        {
            let argument = terminal::quoted(argument);
            let tips = [
                format!("kawara view {argument}"),
                format!("kawara render {argument} -o picture.png"),
            ];
            error.insert(
                ContextKind::Suggested,
                ContextValue::StyledStrs(tips.map(|tip| terminal::printable(tip).into()).into()),
            );
        }
        error.exit()
    })
}

/// Runs the program. Call it once in a process: it configures rayon's global pool, and it exits the process after
/// `--help` or a usage error.
pub fn run(invocation: &Invocation) -> ExitStatus {
    match run_command(parse(invocation.arguments).command, invocation) {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitStatus::Success,
        Err(error) => {
            terminal::report(&error);
            ExitStatus::Error
        }
    }
}
