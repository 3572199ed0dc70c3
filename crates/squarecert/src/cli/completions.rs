//! `squarecert completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Exit, exit, output};

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = "Example:
  squarecert completions bash \\
      > ~/.local/share/bash-completion/completions/squarecert")]
pub(super) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Exit {
        // The generator panics on a failed write, so it writes to memory.
        let mut script = vec![];
        clap_complete::generate(self.shell, &mut Cli::command(), "squarecert", &mut script);
        output::print(String::from_utf8_lossy(&script))?;
        Ok(exit::SUCCESS)
    }
}
