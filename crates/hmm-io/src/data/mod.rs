//! Sequences from files as people save them.
//!
//! | Format | A sequence is |
//! |---|---|
//! | CSV, TSV, spaced text | the rows of one id, or the whole file |
//! | NumPy's `.npy` | the array, or each item along the first of three axes |
//! | NumPy's `.npz` | the same of `X`, or `X` cut by `lengths`; `y` holds the labels |
//! | sktime's `.ts` | a line |
//! | FASTA | a record |
//!
//! The content shows the format, and any of them may be gzipped. Start at [`Reader`].

mod alphabet;
mod bad_data;
mod batch;
mod cells;
mod columns;
mod fasta;
mod ids;
mod lines;
mod npy;
mod numeral;
mod numpy;
mod options;
mod reader;
mod sink;
mod source;
mod spellings;
mod summary;
mod table;
mod ts;

pub use bad_data::{BadData, Setting};
pub use batch::{Batch, Span};
pub use options::{Decimal, Options, Pace, Symbols};
pub use reader::Reader;
pub use summary::Summary;

type Result<T> = std::result::Result<T, BadData>;
