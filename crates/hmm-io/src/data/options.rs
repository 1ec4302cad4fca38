//! How to read.

/// What a file cannot say for itself. The default reads most files.
///
/// A column is given by its name, in any letter case, or by its number from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The columns of a frame, in order. By default they are the model's; or else the numbers that
    /// are neither dates nor counters.
    pub columns: Option<Vec<String>>,
    /// The column that tells the sequences apart. By default it is `id`, if there is one. An empty
    /// name says that there is none.
    pub id: Option<String>,
    /// The column of each sequence's class. By default it is `label`, if there is one.
    pub label: Option<String>,
    /// A column to carry along as text.
    pub time: Option<String>,
    /// What marks a missing value, besides an empty cell, `NA` and `NaN`. A number matches however
    /// it is spelt.
    pub missing: Vec<String>,
    /// What separates the cells. A space stands for any run of spaces and tabs.
    pub separator: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// The line of the header, counted from 1. Zero says that there is none.
    pub header: Option<u64>,
}

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `1.5`
    Point,
    /// `1,5`
    Comma,
}

/// Which columns of a frame hold symbols, whose alphabets come from the data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Symbols {
    /// None does, unless the format has nothing else.
    #[default]
    None,
    /// All do.
    All,
    /// For each column of a frame, whether it does.
    Each(Vec<bool>),
}

/// When a stream hands over a [`Batch`](super::Batch).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// After a few megabytes, at the end of a sequence.
    Sequences,
    /// The same, but a longer sequence comes in parts, each in a batch of its own.
    Bounded,
    /// As `Bounded`, and also whenever a table's next line has yet to arrive. A table's layout is
    /// then settled by its first row of data.
    Live,
}
