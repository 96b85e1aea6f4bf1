//! The `kawara` executable.

use kawara::cli::{self, Invocation};
use std::env;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let status = cli::run(&Invocation {
        arguments: &arguments,
        command: &|| env::current_exe().map(Command::new),
    });
    ExitCode::from(status as u8)
}
