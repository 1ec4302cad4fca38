//! Errors in the user's terms: lines of files, and options of the command.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::anyhow;
use hmm_core::{Error, Impossible, Sequences};
use hmm_io::data::{Batch, Setting};

use crate::report::printable;

/// The most values of a frame that a message shows.
const MOST_VALUES: usize = 8;

/// Prints an error. A reader that has seen enough, as `head` does, is not one.
pub fn explain(error: &anyhow::Error) -> ExitCode {
    if is_closed_pipe(error) {
        return ExitCode::SUCCESS;
    }
    let mut message = format!("error: {}\n", printable(&format!("{error:#}")));
    if let Some(hmm_io::Error::Data(bad)) = error.downcast_ref()
        && let Some(setting) = bad.remedy
    {
        message += &format!("hint: {}\n", hint(setting));
    }
    _ = io::stderr().write_all(message.as_bytes());
    ExitCode::FAILURE
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref().map(csv::Error::kind) {
        Some(csv::ErrorKind::Io(cause)) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

fn hint(setting: Setting) -> &'static str {
    match setting {
        Setting::Columns => "choose the columns with --columns a,b",
        Setting::Id => "--id names the column that tells the sequences apart",
        Setting::Label => {
            "--id names the column that tells the sequences apart; \
             `fit --no-labels` leaves labels out"
        }
        Setting::Missing => "if that marks a missing value, name it with --missing",
        Setting::Separator => {
            "--separator says what is between the cells, and --header where the names are"
        }
        Setting::Decimal => "--decimal point or --decimal comma says how the numbers are written",
        Setting::Header => "--header gives the line of the column names, or 0 if there is none",
        Setting::Symbols => "for words or letters, use --family categorical",
    }
}

/// Turns the place of a library's error into one in a file.
pub trait Locate<T> {
    /// For a call on all of `batch`.
    fn in_batch(self, batch: &Batch) -> anyhow::Result<T>
    where
        Self: Sized,
    {
        self.in_span(batch, 0)
    }

    /// For a call on one of its sequences.
    fn in_span(self, batch: &Batch, span: usize) -> anyhow::Result<T>;
}

impl<T, E: Into<Error>> Locate<T> for Result<T, E> {
    fn in_span(self, batch: &Batch, span: usize) -> anyhow::Result<T> {
        self.map_err(|error| locate(error.into(), batch, span))
    }
}

fn locate(error: Error, batch: &Batch, index: usize) -> anyhow::Error {
    let (Error::InfiniteObservation { at, .. }
    | Error::InvalidLogDensity { at, .. }
    | Error::Malformed { at, .. }
    | Error::BeyondSinglePrecision { at, .. }
    | Error::Impossible(Impossible { at, .. })) = error
    else {
        return error.into();
    };
    let index = at.sequence.unwrap_or(index);
    let span = &batch.spans()[index];
    let mut place = span.path.display().to_string();
    if let Some(line) = span.line(at.frame) {
        _ = write!(place, ", line {line}");
    }
    if span.id != span.path.display().to_string() {
        _ = write!(place, ", id {}", span.id);
    }
    _ = write!(place, ", frame {}", at.frame);
    if span.frames.contains(&at.frame) && batch.width() <= MOST_VALUES {
        let frame = batch.sequence(index).frame(at.frame - span.frames.start);
        let values =
            batch.columns().iter().zip(frame).map(|(name, value)| format!("{name} = {value:?}"));
        _ = write!(place, " ({})", values.collect::<Vec<_>>().join(", "));
    }
    // The library counts the columns of a frame from 0, and knows no names.
    let named = |message: String, (index, name)| {
        message.replacen(&format!(": in column {index},"), &format!(": in column {name},"), 1)
    };
    let message = batch.columns().iter().enumerate().fold(error.to_string(), named);
    anyhow!(message.replacen(&at.to_string(), &place, 1))
}
