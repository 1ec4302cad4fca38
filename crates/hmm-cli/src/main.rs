//! The `hmmkit` command. It reads, calls the library and writes: it holds no algorithm.

mod commands;
mod failure;
mod family;
mod input;
mod model;
mod output;
mod report;
mod scoring;
mod training;

use std::num::NonZeroU16;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;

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

    /// The threads to compute on [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "General", value_parser = threads)]
    threads: Option<NonZeroU16>,

    /// Report nothing but errors
    #[arg(long, short, global = true, help_heading = "General")]
    quiet: bool,
}

fn threads(text: &str) -> Result<NonZeroU16, &'static str> {
    text.parse()
        .ok()
        .filter(|count: &NonZeroU16| count.get() <= 1024)
        .ok_or("it must be from 1 to 1024")
}

fn run(arguments: Arguments) -> anyhow::Result<()> {
    if arguments.quiet {
        report::silence();
    }
    if let Some(threads) = arguments.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get().into()).build_global()?;
    }
    arguments.command.run()
}

fn main() -> ExitCode {
    run(Arguments::parse()).map_or_else(|error| failure::explain(&error), |()| ExitCode::SUCCESS)
}
