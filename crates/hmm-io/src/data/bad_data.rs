//! A refusal of a data file, and its place.

use std::fmt::{self, Display};
use std::io;
use std::path::PathBuf;

/// The most characters of a value, and the most names of a list, that a message quotes.
const MOST_QUOTED: usize = 40;

/// Why a data file was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub struct BadData {
    /// The file.
    pub path: PathBuf,
    /// The line, counted from 1.
    pub line: Option<u64>,
    /// The name of the column, or its number from 1.
    pub column: Option<String>,
    /// What is wrong, with the value.
    pub reason: String,
    /// What may settle it.
    #[doc(hidden)]
    pub remedy: Option<Setting>,
}

/// One of the [`Options`](super::Options), or [`Symbols`](super::Symbols).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// Which columns make a frame.
    Columns,
    /// Which column tells the sequences apart.
    Id,
    /// Which column holds the class, and whether that is wanted.
    Label,
    /// What marks a missing value.
    Missing,
    /// What separates the cells.
    Separator,
    /// The decimal mark.
    Decimal,
    /// The line of the header.
    Header,
    /// Which columns hold symbols.
    Symbols,
}

impl BadData {
    pub(super) fn new(reason: impl Display) -> Self {
        let reason = reason.to_string();
        Self { path: PathBuf::new(), line: None, column: None, reason, remedy: None }
    }

    pub(super) fn on_line(self, line: u64) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    pub(super) fn in_column(self, column: impl Display) -> Self {
        Self { column: Some(column.to_string()), ..self }
    }

    pub(super) fn remedy(self, setting: Setting) -> Self {
        Self { remedy: Some(setting), ..self }
    }
}

impl From<io::Error> for BadData {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::new("the file is cut short"),
            _ => Self::new(error),
        }
    }
}

impl Display for BadData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        if let Some(column) = &self.column {
            write!(f, ", column {}", column.escape_debug())?;
        }
        write!(f, ": {}", self.reason)
    }
}

/// A value in quotes, shortened, and with no control character left to reach a terminal.
pub(super) fn quoted(value: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8_lossy(value.as_ref());
    match text.char_indices().nth(MOST_QUOTED) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Names with commas between them, shortened.
pub(super) fn listed(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut names = names.into_iter().map(|name| {
        let name = name.as_ref();
        if name.contains(|c: char| c.is_control() || c == ',') { quoted(name) } else { name.into() }
    });
    let shown = names.by_ref().take(MOST_QUOTED).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
