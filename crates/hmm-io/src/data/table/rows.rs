//! From the rows of a table to frames and sequences.

use super::plain::Plain;
use super::record::{Record, is_total, unclosed};
use crate::data::bad_data::quoted;
use crate::data::cells::text;
use crate::data::columns::{Column, Roles};
use crate::data::lines::Lines;
use crate::data::sink::Sink;
use crate::data::{BadData, Result, Setting};

/// The most lines that one row may take.
const MOST_LINES: u64 = 1000;

pub(super) struct Rows {
    columns: Vec<Column>,
    roles: Roles,
    /// Whether a row of bare separators is a frame of gaps. It is where the table holds nothing
    /// but frames, for a frame would otherwise have its id or its date.
    may_be_gaps: bool,
    /// The lines of such rows since the last frame. At the end of the file they are only padding.
    held_gaps: Vec<u64>,
    /// The id and the label of the sequence so far.
    current: Option<[String; 2]>,
    /// The lines of the first and the last of the latest rows that start with a word for totals.
    totals: Option<(u64, u64)>,
}

impl Rows {
    pub fn new(columns: Vec<Column>, roles: Roles) -> Self {
        let may_be_gaps =
            roles.frame.len() == columns.len() && roles.id.or(roles.label).or(roles.time).is_none();
        Self { columns, roles, may_be_gaps, held_gaps: Vec::new(), current: None, totals: None }
    }

    pub fn read(
        mut self,
        lines: &mut Lines,
        record: &mut Record,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let mut plain = Plain::new(record.separator, self.columns.len(), &self.roles);
        while lines.next(&mut record.raw)? {
            let line = lines.number;
            let outcome = self.complete(lines, record).and_then(|()| self.row(record, line, sink));
            if outcome.is_err() && sink.is_live() && !sink.is_stopped {
                sink.salvage()?;
            }
            outcome.map_err(|error| error.on_line(line))?;
            if let (Some(plain), Some(keys), None, []) =
                (&mut plain, &self.current, self.totals, &self.held_gaps[..])
            {
                plain.read(lines, keys, sink)?;
            }
            if sink.is_live() && lines.may_wait() {
                sink.split()?;
            }
        }
        sink.summary.empty_rows += self.held_gaps.len();
        match self.totals {
            Some((first, last)) if first == last => {
                Err(BadData::new("the last row seems to hold totals; delete it").on_line(last))
            }
            _ => Ok(()),
        }
    }

    /// Cuts the row, with as many more lines as its quotes take.
    fn complete(&self, lines: &mut Lines, record: &mut Record) -> Result<()> {
        let (mut is_closed, mut next, first) = (record.split()?, Vec::new(), lines.number);
        let (separator, width) = (record.separator, self.columns.len());
        let is_row = |line: &[u8]| memchr::memchr_iter(separator, line).count() + 1 >= width;
        // Two stray quotes would swallow the rows between them.
        let starts_as_row = !is_closed && is_row(&record.raw);
        while !is_closed {
            if !lines.next(&mut next)?
                || (starts_as_row && is_row(&next))
                || lines.number - first > MOST_LINES
            {
                return Err(unclosed());
            }
            is_closed = record.extend(&next)?;
        }
        Ok(())
    }

    fn row(&mut self, record: &Record, line: u64, sink: &mut Sink<'_>) -> Result<()> {
        let width = self.columns.len();
        if record.is_empty_from(0) {
            let is_blank = record.raw.iter().all(|&byte| byte == b' ');
            if is_blank || !self.may_be_gaps || record.len() < width {
                sink.summary.empty_rows += 1;
                return Ok(());
            }
            self.held_gaps.push(line);
            return if sink.is_live() { self.enter(record, sink) } else { Ok(()) };
        }
        if record.len() < width || !record.is_empty_from(width) {
            let (found, row) = (record.len(), quoted(&record.raw));
            return Err(BadData::new(format!(
                "the table has {width} columns, but the row {row} has {found}"
            )));
        }
        let is_total = is_total(record.cell(0)) && !self.roles.frame.contains(&0);
        self.totals = is_total.then(|| (self.totals.map_or(line, |(first, _)| first), line));

        self.enter(record, sink)?;
        for (slot, &column) in self.roles.frame.iter().enumerate() {
            let value = sink.cells.read(slot, record.cell(column));
            sink.push(value.map_err(|error| error.in_column(self.columns[column].title()))?);
        }
        let time = self.roles.time.map(|column| text(record.cell(column))).transpose()?;
        sink.end_row(line, time.as_deref())
    }

    /// Begins a sequence if the row has a new id, and adds the frames of gaps before the row.
    fn enter(&mut self, record: &Record, sink: &mut Sink<'_>) -> Result<()> {
        let roles = [self.roles.id, self.roles.label];
        let cells = roles.map(|role| role.map_or(&[][..], |column| record.cell(column)));
        // `memcmp` is slow on the dangling pointer of an empty slice, as that of a missing role is.
        let is_same = |old: &String, new: &[u8]| old.bytes().eq(new.iter().copied());
        if !self
            .current
            .as_ref()
            .is_some_and(|[id, label]| is_same(id, cells[0]) && is_same(label, cells[1]))
        {
            let (id, label) = (text(cells[0])?, text(cells[1])?);
            match &self.current {
                Some([old_id, old_label]) if *old_id == id && *old_label != label => {
                    let (old, new) = (quoted(old_label), quoted(&*label));
                    let reason =
                        format!("the label changes from {old} to {new} within one sequence");
                    return Err(BadData::new(reason).remedy(Setting::Label));
                }
                Some([old_id, _]) if *old_id == id => {}
                _ => {
                    sink.begin(roles[0].and(Some(&id)), roles[1].and(Some(&label)))?;
                    self.current = Some([id.into(), label.into()]);
                }
            }
        }
        for line in self.held_gaps.drain(..) {
            self.roles.frame.iter().for_each(|_| sink.push(f64::NAN));
            sink.end_row(line, None)?;
        }
        Ok(())
    }
}
