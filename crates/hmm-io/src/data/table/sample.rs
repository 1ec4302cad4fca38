//! The first lines of a table, and the separator that cuts them most evenly.

use std::collections::BTreeMap;

use super::record::{NONE, Record, SPACES};
use crate::data::cells::{Cells, number, text};
use crate::data::lines::Lines;
use crate::data::sink::Sink;
use crate::data::{Decimal, Result};

const MOST_LINES: usize = 1000;
const MOST_BYTES: usize = 1 << 18;
/// A title, a header and some rows, however long.
const LEAST_LINES: usize = 12;
/// In order of preference: a comma may be a decimal mark, and a space a part of any text.
const SEPARATORS: [u8; 5] = [b'\t', b';', b',', b'|', SPACES];

/// A line that holds something.
pub(super) struct Row {
    pub line: u64,
    /// The first byte of the line.
    pub lead: u8,
    pub cells: Vec<String>,
    /// How many cells are numbers, or symbols of the model.
    pub values: usize,
    /// How many cells are written out as gaps.
    pub gaps: usize,
}

impl Row {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

pub(super) struct Sample {
    pub separator: u8,
    pub rows: Vec<Row>,
    /// The number of cells in most rows.
    pub width: usize,
    /// Whether the file has no more.
    pub is_whole: bool,
}

impl Sample {
    pub fn take(lines: &mut Lines, sink: &Sink<'_>) -> Result<Self> {
        let has_commas = sink.options.decimal == Some(Decimal::Comma);
        let separators = match sink.options.separator {
            Some(given) => vec![given],
            None => SEPARATORS.into_iter().filter(|&mark| !(has_commas && mark == b',')).collect(),
        };
        let mut records: Vec<_> = separators.into_iter().chain([NONE]).map(Record::new).collect();
        let mut samples: Vec<_> = records
            .iter()
            .map(|record| Self {
                separator: record.separator,
                rows: Vec::new(),
                width: 1,
                is_whole: false,
            })
            .collect();

        let (mut bytes, mut taken, mut is_whole) = (0, 0, false);
        let first = sink.options.header.unwrap_or(0).min(MOST_LINES as u64);
        for line in 1.. {
            let Some(raw) = lines.peek()? else {
                is_whole = true;
                break;
            };
            bytes += raw.len();
            if line < first {
                continue;
            }
            let mut is_data = false;
            for (record, sample) in records.iter_mut().zip(&mut samples) {
                let row =
                    cut(raw, line, record, &sink.cells).map_err(|error| error.on_line(line))?;
                // A title may hold a year.
                let least =
                    if sample.separator == SPACES { row.cells.len().div_ceil(2) } else { 1 };
                is_data |= row.lead != b'#' && row.values + row.gaps >= least.max(1);
                sample.rows.extend(Some(row).filter(|row| row.filled() > 0));
            }
            taken += 1;
            if taken == MOST_LINES
                || (bytes > MOST_BYTES && taken >= LEAST_LINES)
                || (is_data && line > first && sink.is_live())
            {
                break;
            }
        }

        let mut best = (0, samples.pop().expect("the one with no separator"));
        for mut sample in samples {
            let even_rows;
            (sample.width, even_rows) = mode(sample.rows.iter().map(|row| row.cells.len()));
            if sample.width > 1 && even_rows > best.0 {
                best = (even_rows, sample);
            }
        }
        Ok(Self { is_whole, ..best.1 })
    }
}

fn cut(raw: &[u8], line: u64, record: &mut Record, reader: &Cells) -> Result<Row> {
    // NumPy puts `# ` in front of a header.
    record.raw = raw.strip_prefix(b"# ").unwrap_or(raw).into();
    record.split()?;
    let cell = |index| {
        let cell = record.cell(index);
        text(cell).unwrap_or_else(|_| String::from_utf8_lossy(cell)).into_owned()
    };
    let cells: Vec<_> = (0..record.len()).map(cell).collect();
    let is_symbol =
        |cell: &str| reader.alphabets.iter().flatten().any(|alphabet| alphabet.has(cell));
    Ok(Row {
        line,
        lead: raw.first().copied().unwrap_or(0),
        values: cells.iter().filter(|cell| number(cell).is_some() || is_symbol(cell)).count(),
        gaps: cells.iter().filter(|cell| !cell.is_empty() && reader.gaps.has(cell)).count(),
        cells,
    })
}

/// The commonest value and its count. Of equals it is the one seen last, as data follows titles.
pub(super) fn mode(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    for (position, value) in values.enumerate() {
        let (count, last) = counts.entry(value).or_insert((0, 0));
        (*count, *last) = (*count + 1, position);
    }
    counts
        .into_iter()
        .max_by_key(|&(_, rank)| rank)
        .map_or((0, 0), |(value, (count, _))| (value, count))
}
