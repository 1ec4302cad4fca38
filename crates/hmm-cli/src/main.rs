//! The `hmmkit` command. It reads, calls the library and writes: it holds no algorithm.

mod commands;
mod compute;
mod destination;
mod failure;
mod family;
mod input;
mod model;
mod output;
mod report;
mod scoring;
mod trained;
mod training;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::compute::Compute;

/// Hidden Markov models, from a spreadsheet to a classified corpus.
///
/// Results go to standard output as CSV, and reports to standard error.
#[derive(Parser)]
#[command(
    name = "hmmkit",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  hmmkit fit returns.csv --states 2 -o regimes.json
  hmmkit show regimes.json
  hmmkit decode regimes.json returns.csv --segments

  hmmkit fit train.csv --states 5 --topology left-right -o words.json
  hmmkit classify words.json test.csv"
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    compute: Compute,

    /// Report nothing but errors
    #[arg(long, short, global = true, help_heading = "General")]
    quiet: bool,
}

fn run(arguments: Arguments) -> anyhow::Result<()> {
    if arguments.quiet {
        report::silence();
    }
    arguments.compute.limit_threads()?;
    arguments.command.run(&arguments.compute)
}

fn main() -> ExitCode {
    run(Arguments::parse()).map_or_else(|error| failure::explain(&error), |()| ExitCode::SUCCESS)
}
