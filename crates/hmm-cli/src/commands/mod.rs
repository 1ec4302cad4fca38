//! A file for each command, with its options and its help.

mod classify;
mod completions;
mod decode;
mod filter;
mod fit;
mod forecast;
mod plot;
mod sample;
mod score;
mod select;
mod show;
mod smooth;

use crate::compute::Compute;

#[derive(clap::Subcommand)]
pub enum Command {
    Fit(fit::Fit),
    Select(select::Select),
    Show(show::Show),
    Score(score::Score),
    Decode(decode::Decode),
    Filter(filter::Filter),
    Smooth(smooth::Smooth),
    Classify(classify::Classify),
    Forecast(forecast::Forecast),
    Sample(sample::Sample),
    Plot(plot::Plot),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, compute: &Compute) -> anyhow::Result<()> {
        match self {
            Self::Fit(command) => command.run(compute),
            Self::Select(command) => command.run(compute),
            Self::Show(command) => command.run(compute),
            Self::Score(command) => command.run(compute),
            Self::Decode(command) => command.run(compute),
            Self::Filter(command) => command.run(compute),
            Self::Smooth(command) => command.run(compute),
            Self::Classify(command) => command.run(compute),
            Self::Forecast(command) => command.run(compute),
            Self::Sample(command) => command.run(compute),
            Self::Plot(command) => command.run(compute),
            Self::Completions(command) => command.run(),
        }
    }
}
