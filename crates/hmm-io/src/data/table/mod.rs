//! CSV, TSV and spaced text. The first lines show the layout, and every later row must keep to it.

mod header;
mod plain;
mod record;
mod rows;
mod sample;

use header::Head;
use record::Record;
use rows::Rows;
use sample::{Row, Sample};

use super::bad_data::quoted;
use super::cells::{ambiguous, may_be_grouped, number};
use super::columns::{Column, Kind};
use super::lines::Lines;
use super::sink::Sink;
use super::source::Input;
use super::{BadData, Decimal, Result, Setting};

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
    let is_settled = sink.options.decimal.is_some() || sink.options.separator.is_some();
    if !(head.has_header || is_settled || sink.wanted.width == Some(2)) && sample.separator == b','
    {
        check_commas_separate(data)?;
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

/// A lone column with decimal commas looks like two of whole numbers, but for 3,05 or -0,5: no
/// whole number prints as 05 or -0.
fn check_commas_separate(rows: &[Row]) -> Result<()> {
    let is_digits = |cell: &str| !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
    let is_number = |row: &Row| matches!(&row.cells[..], [whole, fraction] if is_digits(whole.trim_start_matches('-')) && is_digits(fraction));
    let is_telling =
        |row: &&Row| row.cells[0] == "-0" || matches!(row.cells[1].as_bytes(), [b'0', _, ..]);
    match rows.iter().all(is_number).then(|| rows.iter().find(is_telling)).flatten() {
        Some(row) => {
            let reason = format!("{} may be one number, or two", quoted(row.cells.join(",")));
            Err(BadData::new(reason).on_line(row.line).remedy(Setting::Decimal))
        }
        None => Ok(()),
    }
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
