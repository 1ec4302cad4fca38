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
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Fit(command) => command.run(),
            Self::Select(command) => command.run(),
            Self::Show(command) => command.run(),
            Self::Score(command) => command.run(),
            Self::Decode(command) => command.run(),
            Self::Filter(command) => command.run(),
            Self::Smooth(command) => command.run(),
            Self::Classify(command) => command.run(),
            Self::Forecast(command) => command.run(),
            Self::Sample(command) => command.run(),
            Self::Plot(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
