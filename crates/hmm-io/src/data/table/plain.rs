//! The rows that fill most of a table: they have no quotes, and go on with the sequence before.
//!
//! These are read where they lie in the input, in one pass, as the end of a number is the end of
//! its cell. Any other row, and so any error, is left to [`Rows`](super::rows::Rows).

use super::record::{SPACES, is_total};
use crate::data::cells::{Cells, text};
use crate::data::columns::Roles;
use crate::data::lines::Lines;
use crate::data::sink::Sink;
use crate::data::{Decimal, Result};

/// The rows to let pass after a try that read none, so that a table of other rows pays little.
const REST: u8 = 15;

#[derive(Clone, Copy)]
enum Role {
    /// This column of the frame.
    Value(usize),
    /// The id or the label.
    Key(usize),
    Other,
}

pub(super) struct Plain {
    separator: u8,
    roles: Vec<Role>,
    time: Option<usize>,
    /// The bytes at which a cell ends, or proves not to be plain.
    stops: [bool; 256],
    frame: Vec<f64>,
    rest: u8,
}

impl Plain {
    /// `None` if the separator could be a part of a number, or a column has two roles.
    pub fn new(separator: u8, width: usize, given: &Roles) -> Option<Self> {
        if separator.is_ascii_alphanumeric() || b".+-".contains(&separator) {
            return None;
        }
        let mut roles = vec![Role::Other; width];
        let values = given.frame.iter().enumerate().map(|(slot, &at)| (at, Role::Value(slot)));
        let keys = [given.id, given.label].into_iter().enumerate();
        for (at, role) in values.chain(keys.filter_map(|(key, at)| Some((at?, Role::Key(key))))) {
            let Role::Other = std::mem::replace(&mut roles[at], role) else { return None };
        }
        let mut stops = [false; 256];
        for byte in [separator, b'"', b'\t', b'\n', b'\r'] {
            stops[usize::from(byte)] = true;
        }
        let frame = vec![0.0; given.frame.len()];
        Some(Self { separator, roles, time: given.time, stops, frame, rest: 0 })
    }

    /// Reads as many such rows as have arrived. `keys` are the id and the label of the sequence.
    pub fn read(
        &mut self,
        lines: &mut Lines,
        keys: &[String; 2],
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        if self.rest > 0 {
            self.rest -= 1;
            return Ok(());
        }
        let (first, mut line) = (lines.number, lines.number);
        let buffer = lines.buffered();
        let mut unread = buffer;
        while let Some((after, time)) = self.row(unread, keys, &mut sink.cells) {
            let Ok(time) = time.map(text).transpose() else { break };
            (unread, line) = (after, line + 1);
            self.frame.iter().for_each(|&value| sink.push(value));
            sink.end_row(line, time.as_deref())?;
        }
        lines.skip(buffer.len() - unread.len(), line - first);
        self.rest = if line == first { REST } else { 0 };
        Ok(())
    }

    /// Fills `frame` from the row that starts `bytes`, and gives what follows it, and its time.
    #[inline]
    fn row<'a>(
        &mut self,
        mut bytes: &'a [u8],
        keys: &[String; 2],
        cells: &mut Cells,
    ) -> Option<(&'a [u8], Option<&'a [u8]>)> {
        let (mut time, mut is_filled) = (None, false);
        // A decimal comma would run on into the next cell.
        let may_lead = self.separator != b',' || cells.decimal != Some(Decimal::Comma);
        let is_stop = |byte: &u8| self.stops[usize::from(*byte)];
        for (column, &role) in self.roles.iter().enumerate() {
            let number = match role {
                Role::Value(slot) if may_lead => {
                    cells.leading_number(slot, bytes).map(|found| (slot, found))
                }
                _ => None,
            };
            let number = number.filter(|&(_, (_, len))| bytes.get(len).is_some_and(is_stop));
            let len =
                number.map_or_else(|| bytes.iter().position(is_stop), |(_, (_, len))| Some(len))?;
            let cell;
            (cell, bytes) = bytes.split_at(len);
            bytes = match (bytes, column + 1 == self.roles.len()) {
                ([b'\n', after @ ..] | [b'\r', b'\n', after @ ..], true) => after,
                ([next, after @ ..], false) if *next == self.separator => after,
                _ => return None,
            };
            if self.time == Some(column) {
                time = Some(cell);
            }
            if let Some((slot, (value, _))) = number {
                (self.frame[slot], is_filled) = (value, true);
                continue;
            }
            is_filled |= !cell.trim_ascii().is_empty();
            match role {
                _ if cell.is_empty() && self.separator == SPACES => return None,
                Role::Value(slot) => self.frame[slot] = cells.read(slot, cell).ok()?,
                Role::Key(key) if !keys[key].bytes().eq(cell.iter().copied()) => return None,
                Role::Other if column == 0 && is_total(cell) => return None,
                _ => {}
            }
        }
        is_filled.then_some((bytes, time))
    }
}
