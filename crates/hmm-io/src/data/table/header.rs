//! Where a table's data starts, and what its columns are called.

use std::collections::HashSet;

use super::sample::{Row, Sample, mode};
use crate::data::bad_data::quoted;
use crate::data::cells::{folded, number};
use crate::data::sink::Sink;
use crate::data::{BadData, Result, Setting};

/// What people write for a gap. As the first cell of a column it is a bad value, and not its name.
const NOT_NAMES: [&str; 6] = ["n/a", "#n/a", "null", "?", "-", "."];

/// The top of a table.
pub(super) struct Head {
    /// One for each column, and empty where it has none.
    pub names: Vec<String>,
    pub has_header: bool,
    /// How many of the sample's rows come before the data.
    pub rows: usize,
}

impl Head {
    pub fn find(sample: &Sample, sink: &Sink<'_>) -> Result<Self> {
        let header = match sink.options.header {
            Some(0) => None,
            Some(line) => {
                Some(sample.rows.iter().position(|row| row.line == line).ok_or_else(|| {
                    BadData::new("there is no header here").on_line(line).remedy(Setting::Header)
                })?)
            }
            None => named(sample, sink).map_or_else(|| likeliest(sample), |row| Ok(Some(row)))?,
        };
        let Some(header) = header else {
            let is_title = |row: &&Row| {
                row.lead == b'#'
                    || (row.cells.len() != sample.width
                        && 2 * (row.values + row.gaps) < row.filled())
            };
            let rows = sample.rows.iter().take_while(is_title).count();
            return Ok(Self { names: vec![String::new(); sample.width], has_header: false, rows });
        };
        let names =
            names(sample, header).map_err(|error| error.on_line(sample.rows[header].line))?;
        Ok(Self { names, has_header: true, rows: header + 1 })
    }
}

/// The rows that may be the header: none lies below a row that is plainly data.
fn top(sample: &Sample) -> &[Row] {
    let is_data = |row: &Row| {
        row.cells.len() == sample.width && row.values + row.gaps >= row.filled() && row.lead != b'#'
    };
    sample.rows.split_inclusive(is_data).next().unwrap_or_default()
}

/// The first row that has all the names that are wanted.
fn named(sample: &Sample, sink: &Sink<'_>) -> Option<usize> {
    let wanted: Vec<_> = sink.wanted.names(sink.options)?.iter().map(|name| folded(name)).collect();
    if wanted.iter().all(|name| number(name).is_some()) {
        return None;
    }
    let has_all = |row: &Row| {
        let cells: HashSet<_> = row.cells.iter().map(|cell| folded(cell)).collect();
        row.cells.len() + 1 >= sample.width && wanted.iter().all(|name| cells.contains(name))
    };
    top(sample).iter().position(has_all)
}

/// The fullest row of words above the first typical row of data.
fn likeliest(sample: &Sample) -> Result<Option<usize>> {
    let (rows, width) = (&sample.rows, sample.width);
    let is_even = |row: &Row| row.cells.len() == width;
    let (typical, _) = mode(rows.iter().filter(|row| is_even(row)).map(|row| row.values));
    let is_wide = |row: &Row| row.cells.len() + 1 >= width && 2 * row.filled() >= width;
    // A name may be spelt like a gap. The row then still has more words than a row of data.
    let has_names = |row: &Row| row.gaps == 0 || row.filled() - row.gaps + typical > width;
    let is_words = |row: &Row| row.values == 0 && has_names(row) && is_wide(row);
    if typical == 0 {
        return Ok(above_symbols(rows, is_words).filter(|&index| index < top(sample).len()));
    }

    let is_data = |row: &Row| is_even(row) && row.values >= typical && row.lead != b'#';
    let first = rows.iter().position(is_data).unwrap_or(rows.len());
    // A row of data whose values are all missing has words too, but none above a number.
    let names_a_number = |row: &Row| {
        let Some(data) = rows.get(first).filter(|_| is_even(row)) else { return true };
        let is_name =
            |cell: &String| !cell.is_empty() && !NOT_NAMES.contains(&folded(cell).as_str());
        let is_text = |cell: &String| number(cell).is_none();
        data.cells.iter().all(is_text)
            || row.cells.iter().zip(&data.cells).any(|(name, cell)| is_name(name) && !is_text(cell))
    };
    let is_words = |row: &Row| is_words(row) && names_a_number(row);
    let candidates = (0..first.min(top(sample).len())).filter(|&index| is_words(&rows[index]));
    let Some(best) = candidates.max_by_key(|&index| rows[index].filled()) else {
        return numbered(rows, first);
    };
    let is_rival = |row: &&Row| {
        is_words(row)
            && row.filled() == rows[best].filled()
            && row.line + 1 == rows[best].line
            && row.lead != b'#'
            && !row.cells[0].starts_with("sep=")
    };
    match rows[..best].last().filter(is_rival) {
        None => Ok(Some(best)),
        Some(rival) => Err(BadData::new(format!(
            "either this line ({}) or the next ({}) may be the header",
            quoted(rival.cells.join(" ")),
            quoted(rows[best].cells.join(" "))
        ))
        .on_line(rival.line)
        .remedy(Setting::Header)),
    }
}

/// In a table of words alone, the first row is the header unless its words come again below it.
fn above_symbols(rows: &[Row], is_words: impl Fn(&Row) -> bool) -> Option<usize> {
    let recurs = |index: usize, column: usize| {
        rows[index + 1..].iter().any(|row| row.cells.get(column) == rows[index].cells.get(column))
    };
    let is_new = |&index: &usize| !(0..rows[index].cells.len()).any(|column| recurs(index, column));
    let first = rows.iter().position(&is_words).filter(is_new)?;
    let is_title =
        rows.get(first + 1).is_some_and(|next| next.line > rows[first].line + 1 && is_words(next));
    Some(first + 1).filter(|next| is_title && is_new(next)).or(Some(first))
}

/// A header with numbers in it. pandas names columns 0, 1, 2, …, after an empty name for its index.
fn numbered(rows: &[Row], first: usize) -> Result<Option<usize>> {
    let counts = |cells: &[String]| {
        cells.iter().zip(0..).all(|(cell, index): (_, usize)| *cell == index.to_string())
    };
    let has_fractions = || rows.iter().flat_map(|row| &row.cells).any(|cell| cell.contains('.'));
    let Some(index) = (0..rows.len().min(first + 1)).find(|&index| rows[index].cells.len() > 1)
    else {
        return Ok(None);
    };
    let cells = &rows[index].cells;
    let has_key = cells.iter().any(|cell| ["id", "label"].contains(&folded(cell).as_str()));
    let has_index = cells[0].is_empty()
        && counts(&cells[1..])
        && rows.get(index + 1).is_some_and(|row| row.cells[0] == "0");
    // A word above dates, as in `date,400,500`.
    let is_date =
        |cell: &str| cell.starts_with(|c: char| c.is_ascii_digit()) && number(cell).is_none();
    let names_dates = cells.iter().enumerate().any(|(column, cell)| {
        let mut below = rows[index + 1..].iter().filter_map(|row| row.cells.get(column)).peekable();
        cell.starts_with(char::is_alphabetic)
            && below.peek().is_some()
            && below.all(|cell| is_date(cell))
    });
    if has_key || has_index || names_dates {
        Ok(Some(index))
    } else if counts(cells) && has_fractions() {
        let reason = format!("{} may be a header, or data", quoted(cells.join(" ")));
        Err(BadData::new(reason).on_line(rows[index].line).remedy(Setting::Header))
    } else {
        Ok(None)
    }
}

fn names(sample: &Sample, header: usize) -> Result<Vec<String>> {
    let mut names = sample.rows[header].cells.clone();
    if let Some(name) = names.iter().find(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
        return Err(BadData::new(format!("{} is not UTF-8; save the file as UTF-8", quoted(name))));
    }
    let rows: Vec<_> =
        sample.rows[header + 1..].iter().filter(|row| row.cells.len() == sample.width).collect();
    let is_used = |column: usize| {
        rows.iter().any(|row| row.cells.get(column).is_some_and(|cell| !cell.is_empty()))
    };
    if names.len() + 1 == sample.width && is_used(names.len()) {
        if !are_row_names(&rows, sample.separator) {
            let reason =
                format!("the rows have {} cells, which is one more than the header", sample.width);
            let remedy =
                if sample.separator == b',' { Setting::Decimal } else { Setting::Separator };
            return Err(BadData::new(reason).remedy(remedy));
        }
        names.insert(0, String::new());
    }
    while names.last().is_some_and(String::is_empty) && !is_used(names.len() - 1) {
        names.pop();
    }
    Ok(names)
}

/// R's `write.table` starts each row with its name, and the header with nothing.
fn are_row_names(rows: &[&Row], separator: u8) -> bool {
    // Between commas, the cell too many may be the end of a decimal: 1,5 or Mon,2,25.
    let is_sure = separator != b',';
    let has_points = rows.iter().flat_map(|row| &row.cells).any(|cell| cell.contains('.'));
    let mut seen = HashSet::new();
    let is_name = |(row, count): (&&Row, usize)| {
        let name = &row.cells[0];
        let is_counted = *name == count.to_string() && (is_sure || has_points);
        let is_word = is_sure && number(name).is_none();
        (row.lead == b'"' || is_counted || is_word) && seen.insert(name.clone())
    };
    rows.iter().zip(1..).all(is_name)
}
