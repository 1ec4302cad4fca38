//! What was read, and what was passed over.

use std::collections::BTreeSet;
use std::fmt;

use super::bad_data::listed;

/// An account of a reading. It prints as a few lines for the user.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of sequences.
    pub sequences: usize,
    /// The number of frames in all of them.
    pub frames: usize,
    /// The number of missing values.
    pub missing: usize,
    /// The columns of a frame, as the first file names or numbers them.
    pub columns: Vec<String>,
    /// Whether those are names.
    pub has_names: bool,
    /// For each of them that holds symbols, their names.
    pub alphabets: Vec<Option<Vec<String>>>,
    /// The columns that were not used.
    pub left_out: BTreeSet<String>,
    /// The lines of text above the tables.
    pub title_lines: usize,
    /// The rows that held nothing and made no frame.
    pub empty_rows: usize,
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Read {}, {}",
            counted(self.sequences, "sequence"),
            counted(self.frames, "frame")
        )?;
        if self.missing > 0 {
            write!(f, ", {}", counted(self.missing, "missing value"))?;
        }
        let note = if self.has_names { "" } else { " (there is no header)" };
        write!(f, "\n  columns: {}{note}", listed(&self.columns))?;
        for (column, alphabet) in self.columns.iter().zip(&self.alphabets) {
            if let Some(symbols) = alphabet {
                write!(f, "\n  symbols of column {}: {}", listed([column]), listed(symbols))?;
            }
        }
        if !self.left_out.is_empty() {
            write!(f, "\n  left out: {}", listed(&self.left_out))?;
        }
        if self.title_lines > 0 {
            write!(f, "\n  skipped: {} above the table", counted(self.title_lines, "line"))?;
        }
        if self.empty_rows > 0 {
            write!(f, "\n  skipped: {}", counted(self.empty_rows, "empty row"))?;
        }
        Ok(())
    }
}
