//! Results as CSV on standard output.

use std::io::{self, StdoutLock};

use anyhow::Result;
use hmm_io::data::Span;

/// Up to this many probabilities are found at once. More come a row at a time, which is slower.
pub const MOST_CELLS: usize = 1 << 23;

/// A table whose header waits for its first row, so that an early error leaves no output.
pub struct Table {
    writer: csv::Writer<StdoutLock<'static>>,
    header: Vec<String>,
}

impl Table {
    pub fn new(header: impl IntoIterator<Item: Into<String>>) -> Self {
        let writer =
            csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(io::stdout().lock());
        Self { writer, header: header.into_iter().map(Into::into).collect() }
    }

    /// A table that starts `id,frame`, and then has the time column if there is one.
    pub fn of_frames(time: Option<&str>, rest: impl IntoIterator<Item: Into<String>>) -> Self {
        let start = ["id", "frame"].into_iter().chain(time).map(String::from);
        Self::new(start.chain(rest.into_iter().map(Into::into)))
    }

    /// Starts a row.
    pub fn row(&mut self, id: &str) -> Result<&mut Self> {
        if !self.header.is_empty() {
            std::mem::take(&mut self.header)
                .iter()
                .try_for_each(|name| self.text(name).map(drop))?;
            self.end()?;
        }
        self.text(id)
    }

    /// Starts a row of a table [`of_frames`](Self::of_frames).
    pub fn frame(&mut self, span: &Span, frame: usize) -> Result<&mut Self> {
        self.row(&span.id)?.count(frame)?.time(span, frame)
    }

    pub fn time(&mut self, span: &Span, frame: usize) -> Result<&mut Self> {
        match span.time(frame) {
            Some(time) => self.text(time),
            None => Ok(self),
        }
    }

    /// Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text.
    pub fn text(&mut self, text: &str) -> Result<&mut Self> {
        let is_number = || text.parse().is_ok_and(f64::is_finite);
        if text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.len() > 1 && !is_number() {
            self.writer.write_field(format!("'{text}"))?;
        } else {
            self.writer.write_field(text)?;
        }
        Ok(self)
    }

    pub fn count(&mut self, count: usize) -> Result<&mut Self> {
        self.writer.write_field(itoa::Buffer::new().format(count))?;
        Ok(self)
    }

    /// Each with the fewest digits that give back its bits.
    pub fn floats(&mut self, values: &[f64]) -> Result<&mut Self> {
        for &value in values {
            self.writer.write_field(zmij::Buffer::new().format(value))?;
        }
        Ok(self)
    }

    pub fn end(&mut self) -> Result<()> {
        Ok(self.writer.write_record(None::<&[u8]>)?)
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.writer.flush()?)
    }
}
