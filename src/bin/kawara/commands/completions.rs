//! `kawara completions`: tab completion for a shell.

use anyhow::Result;
use clap_complete::Shell;
use std::io::Write;
use std::process::ExitCode;

/// Print a script that completes commands and options in a shell
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  kawara completions bash > ~/.local/share/bash-completion/completions/kawara
  kawara completions fish > ~/.config/fish/completions/kawara.fish
  source <(kawara completions zsh)")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut program: clap::Command) -> Result<ExitCode> {
        // Gathered first, because the generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "kawara", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}
