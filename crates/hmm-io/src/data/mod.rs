//! Sequences from files as people save them. Start at [`Reader`].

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
