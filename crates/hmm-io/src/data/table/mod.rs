//! CSV, TSV and spaced text. The first lines show the layout, and every later row must keep to it.

mod header;
mod record;
mod rows;
mod sample;

use header::Head;
use record::Record;
use rows::Rows;
use sample::Sample;

use super::cells::{ambiguous, may_be_grouped, number};
use super::columns::{Column, Kind};
use super::lines::Lines;
use super::sink::Sink;
use super::source::Input;
use super::{Decimal, Result};

/// The most bytes in a row of a table.
pub(super) const MAX_LINE: usize = 1 << 20;

/// The most columns in a file. A frame may take [`MAX_WIDTH`](hmm_core::MAX_WIDTH) of them.
pub(super) const MAX_CELLS: usize = 20_000;

pub(super) fn read(input: Input, sink: &mut Sink<'_>) -> Result<()> {
    let mut lines = Lines::new(input, MAX_LINE);
    let sample = Sample::take(&mut lines, sink)?;
    let head = Head::find(&sample, sink)?;
    let (above, data) = sample.rows.split_at(head.rows);
    if data.is_empty() && sample.is_whole {
        return Ok(());
    }
    let cells_of = |column: usize| -> Vec<_> {
        data.iter().filter_map(|row| Some(row.cells.get(column)?.as_str())).collect()
    };
    let column = |(index, name): (usize, &String)| {
        let kind = match index {
            0 if head.has_header && name.is_empty() => Kind::Bookkeeping,
            _ => Kind::of(name, &cells_of(index), &sink.cells.gaps, sample.is_whole),
        };
        Column { index, name: name.clone(), kind }
    };
    let columns: Vec<_> = head.names.iter().enumerate().map(column).collect();
    let roles = sink.assign(&columns)?;

    sink.cells.expects_commas = sample.separator == b';';
    if sink.cells.decimal.is_none() {
        let numeric = roles
            .frame
            .iter()
            .zip(&sink.cells.alphabets)
            .filter(|(_, alphabet)| alphabet.is_none());
        let cells: Vec<_> = numeric.map(|(&column, _)| cells_of(column)).collect();
        sink.cells.decimal = decimal_mark(&cells, sample.separator)?;
    }
    sink.summary.title_lines += above.len() - usize::from(head.has_header);
    let mut record = Record::new(sample.separator);
    while lines.number < above.last().map_or(0, |row| row.line) {
        lines.next(&mut record.raw)?;
    }
    Rows::new(columns, roles).read(&mut lines, &mut record, sink)
}

/// The mark of the first number in these columns that leaves no doubt, as 1.5 does and 1.500 does
/// not.
fn decimal_mark(columns: &[Vec<&str>], separator: u8) -> Result<Option<Decimal>> {
    let shows = |cell: &str, mark| {
        cell.contains(mark) && !may_be_grouped(cell, mark) && number(cell).is_some()
    };
    let mark = columns.iter().flatten().find_map(|cell| {
        shows(cell, '.').then_some(Decimal::Point).or(shows(cell, ',').then_some(Decimal::Comma))
    });
    // 987 beside 1.012 or 1,012 looks like grouped thousands. Between commas, a point is decimal.
    let is_hundreds = |cell: &&str| cell.len() == 3 && cell.parse::<u16>().is_ok();
    let mixed = columns.iter().filter(|cells| cells.iter().any(is_hundreds));
    match mixed.flatten().find(|cell| may_be_grouped(cell, '.') || may_be_grouped(cell, ',')) {
        Some(cell) if mark.is_none() && separator != b',' => Err(ambiguous(cell)),
        _ => Ok(mark),
    }
}
