//! The cells of one row.

use std::ops::Range;

use csv_core::{ReadRecordResult, ReaderBuilder};
use memchr::{memchr, memchr_iter};

use super::{MAX_CELLS, MAX_LINE};
use crate::data::{BadData, Result};

/// Stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';
/// No line holds this separator, so it gives one column.
pub(super) const NONE: u8 = b'\r';
/// The first cell of a spreadsheet's last row, when that is not data.
const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

pub(super) struct Record {
    pub separator: u8,
    /// The line, or the lines of a row that has a line break in quotes.
    pub raw: Vec<u8>,
    /// The content of the cells of a row that has quotes. Other rows are cut in place.
    unquoted: Vec<u8>,
    ends: Vec<usize>,
    is_quoted: bool,
    cells: Vec<Range<usize>>,
    parser: csv_core::Reader,
}

impl Record {
    pub fn new(separator: u8) -> Self {
        Self {
            separator,
            raw: Vec::new(),
            unquoted: Vec::new(),
            ends: Vec::new(),
            is_quoted: false,
            cells: Vec::new(),
            parser: ReaderBuilder::new()
                .delimiter(if separator == NONE { 0 } else { separator })
                .build(),
        }
    }

    /// Cuts `raw` into cells, and says whether its quotes are closed.
    pub fn split(&mut self) -> Result<bool> {
        if self.separator == SPACES {
            self.raw.iter_mut().filter(|byte| **byte == b'\t').for_each(|byte| *byte = SPACES);
        }
        self.is_quoted = memchr(b'"', &self.raw).is_some();
        self.cells.clear();
        let mut is_closed = true;
        if self.is_quoted {
            is_closed = self.unquote();
        } else {
            let mut start = 0;
            for end in memchr_iter(self.separator, &self.raw) {
                self.cells.push(start..end);
                start = end + 1;
            }
            self.cells.push(start..self.raw.len());
        }
        if self.separator == SPACES && !self.is_bare_quotes() {
            self.cells.retain(|cell| !cell.is_empty());
        }
        if self.cells.len() > MAX_CELLS {
            return Err(BadData::new(format!("the row has more than {MAX_CELLS} cells")));
        }
        Ok(is_closed)
    }

    /// How pandas writes a gap in a table of one column.
    fn is_bare_quotes(&self) -> bool {
        self.raw == b"\"\""
    }

    fn unquote(&mut self) -> bool {
        self.parser.reset();
        self.unquoted.resize(self.raw.len() + 1, 0);
        self.ends.resize(self.raw.len() + 2, 0);
        self.raw.push(b'\n');
        let (result, _, _, count) =
            self.parser.read_record(&self.raw, &mut self.unquoted, &mut self.ends);
        self.raw.pop();
        let ends = &self.ends[..count];
        self.cells.extend([0].iter().chain(ends).zip(ends).map(|(&start, &end)| start..end));
        result == ReadRecordResult::Record
    }

    /// Adds the next line to a row whose quotes are open, and says whether they are now closed.
    pub fn extend(&mut self, line: &[u8]) -> Result<bool> {
        self.raw.push(b'\n');
        self.raw.extend(line);
        if self.raw.len() > MAX_LINE {
            return Err(unclosed());
        }
        Ok(line.contains(&b'"') && self.split()?)
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    #[inline]
    pub fn cell(&self, index: usize) -> &[u8] {
        &(if self.is_quoted { &self.unquoted } else { &self.raw })[self.cells[index].clone()]
    }

    /// Whether the cells from `first` on hold nothing.
    pub fn is_empty_from(&self, first: usize) -> bool {
        (first..self.len()).all(|index| self.cell(index).trim_ascii().is_empty())
    }
}

/// Whether a row that starts with this cell seems to hold totals.
pub(super) fn is_total(lead: &[u8]) -> bool {
    let lead = lead.trim_ascii();
    lead.first().is_some_and(u8::is_ascii_alphabetic)
        && TOTALS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(lead))
}

pub(super) fn unclosed() -> BadData {
    BadData::new("a quote opens here and does not close in this row")
}
