//! The `kawara` command.

use kawara::cli::{self, Invocation};
use pyo3::prelude::*;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::Command;

/// Runs the program and returns its exit status. `python` with `python_arguments` starts it again.
#[pyfunction]
pub fn run_program(
    arguments: Vec<OsString>,
    python: OsString,
    python_arguments: Vec<OsString>,
) -> u8 {
    let command = || {
        let mut command = Command::new(&python);
        command.args(&python_arguments);
        Ok(command)
    };
    let status = cli::run(&Invocation {
        arguments: &arguments,
        command: &command,
    });
    // Only a Rust executable does this when it exits.
    io::stdout().flush().ok();
    status as u8
}
