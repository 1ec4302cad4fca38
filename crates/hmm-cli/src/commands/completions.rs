//! `hmmkit completions`

use std::io::{self, Write};

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

/// Print a script that lets a shell complete commands and options
#[derive(Args)]
#[command(after_help = "\
Examples:
  source <(hmmkit completions bash)
  hmmkit completions fish > ~/.config/fish/completions/hmmkit.fish")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generator panics if a write fails, as it does on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut crate::Arguments::command(),
            "hmmkit",
            &mut script,
        );
        Ok(io::stdout().write_all(&script)?)
    }
}
