//! `kawara completions`: tab completion for a shell.

use crate::cli::ExitStatus;
use anyhow::Result;
use clap_complete::Shell;
use std::io::Write;

/// Print a script that completes commands and options in a shell
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  source <(kawara completions bash)    for this shell; put it in ~/.bashrc for all
  source <(kawara completions zsh)     likewise in ~/.zshrc, after compinit
  kawara completions fish | source     likewise in ~/.config/fish/config.fish")]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut program: clap::Command) -> Result<ExitStatus> {
        // The script goes to a buffer first, because the generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "kawara", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(ExitStatus::Success)
    }
}
