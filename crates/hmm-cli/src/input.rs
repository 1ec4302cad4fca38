//! The options that say how to read data, and the two ways to read it: whole, or as a stream.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{panic, thread};

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hmm_io::data::{Batch, Decimal, Options, Pace, Reader, Summary};
use indicatif::ProgressBar;
use same_file::Handle;

use crate::report;

#[derive(Args)]
pub struct Data {
    /// CSV, TSV, spaced text, NPY, NPZ, .ts or FASTA, gzipped or not; `-` is standard input
    #[arg(required = true, value_name = "DATA")]
    paths: Vec<PathBuf>,

    /// The columns of a frame, by name or by number from 1 [default: the model's, or the numbers
    /// that are not dates or counters]
    #[arg(long, help_heading = "Data", value_name = "A,B", value_delimiter = ',')]
    columns: Option<Vec<String>>,

    /// The column that tells sequences apart [default: `id`; without one, a file is a sequence]
    #[arg(long, help_heading = "Data", value_name = "COL")]
    id: Option<String>,

    /// Take each file as one sequence, even if it has a column `id`
    #[arg(long, help_heading = "Data", conflicts_with = "id")]
    no_id: bool,

    /// The column of each sequence's class [default: `label`]
    #[arg(long, help_heading = "Data", value_name = "COL")]
    label: Option<String>,

    /// A column to carry through to the output, such as a date
    #[arg(long, help_heading = "Data", value_name = "COL")]
    pub time: Option<String>,

    /// What marks a missing value, besides an empty cell, NA and NaN
    #[arg(
        long,
        help_heading = "Data",
        value_name = "TEXT,...",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    missing: Vec<String>,

    /// What is between the cells: a character, `tab` or `space` [default: as the file shows]
    #[arg(long, help_heading = "Data", value_name = "CHAR", value_parser = separator)]
    separator: Option<u8>,

    /// The decimal mark [default: as the file shows]
    #[arg(long, help_heading = "Data", value_name = "MARK", value_parser = decimal())]
    decimal: Option<Decimal>,

    /// The line of the column names, or 0 if there is none [default: as the file shows]
    #[arg(long, help_heading = "Data", value_name = "LINE")]
    header: Option<u64>,
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("it must be `tab`, `space` or one ASCII character, and not a quote"),
    }
}

fn decimal() -> impl TypedValueParser<Value = Decimal> {
    PossibleValuesParser::new(["point", "comma"])
        .map(|mark| if mark == "point" { Decimal::Point } else { Decimal::Comma })
}

impl Data {
    pub fn options(&self) -> Options {
        Options {
            columns: self.columns.clone(),
            id: self.id.clone().or(self.no_id.then(String::new)),
            label: self.label.clone(),
            time: self.time.clone(),
            missing: self.missing.clone(),
            separator: self.separator,
            decimal: self.decimal,
            header: self.header,
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path)
    }

    /// Whether some of the data comes through a pipe, and so may have yet to be written.
    pub fn is_piped(&self) -> bool {
        let is_redirected = || {
            Handle::stdin()
                .and_then(|input| input.as_file().metadata())
                .is_ok_and(|found| found.is_file())
        };
        self.paths()
            .any(|path| if path == Path::new("-") { !is_redirected() } else { !path.is_file() })
    }

    /// Reads everything, and says what was read.
    pub fn read(&self, reader: &Reader) -> Result<(Batch, Summary)> {
        let (batch, summary) = reader.read_all(&self.paths)?;
        report::say(&summary);
        Ok((batch, summary))
    }

    /// Works on each batch while the next is read, and then says what was read.
    pub fn stream(
        &self,
        reader: Reader,
        pace: Pace,
        mut work: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        let ((sender, batches), paths) = (mpsc::sync_channel(0), self.paths.clone());
        // Not a scoped thread: after an error, nothing must wait for a pipe that stays open.
        let reading = thread::Builder::new().spawn(move || {
            reader.stream(paths, pace, |batch| match sender.send(batch) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            })
        })?;
        let bar = if io::stdout().is_terminal() {
            ProgressBar::hidden()
        } else {
            report::progress("Reading", "frames")
        };
        for batch in batches {
            work(&batch)?;
            bar.inc((batch.values().len() / batch.width()) as u64);
        }
        drop(bar);
        report::say(reading.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?);
        Ok(())
    }
}
