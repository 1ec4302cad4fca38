//! Where every format puts its frames. It cuts them into batches and keeps the account.

use std::mem;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::bad_data::quoted;
use super::cells::{Cells, without_point_zero};
use super::columns::{Column, Kind, Roles, Wanted};
use super::ids::Ids;
use super::spellings::Spellings;
use super::{BadData, Batch, Options, Pace, Result, Setting, Span, Summary};
use crate::Label;

/// The values in a batch: enough to keep many cores busy.
const BATCH_VALUES: usize = 1 << 20;
/// The memory of a span, in values.
const SPAN_VALUES: usize = 32;

type Consumer<'a> = &'a mut dyn FnMut(Batch) -> ControlFlow<()>;

pub(super) struct Sink<'a> {
    pub options: &'a Options,
    pub wanted: Wanted,
    pub cells: Cells,
    pub summary: Summary,
    /// Without one, everything goes into one batch.
    pub stream: Option<(Pace, Consumer<'a>)>,
    /// Whether the consumer broke off. The error that unwinds the reading then means nothing.
    pub is_stopped: bool,
    pub batch: Batch,
    path: Arc<Path>,
    ids: Ids,
    earlier_ids: Ids,
    last_id: Spellings,
    labels: Spellings,
}

impl<'a> Sink<'a> {
    pub fn new(options: &'a Options, wanted: Wanted, cells: Cells) -> Self {
        Self {
            options,
            wanted,
            cells,
            summary: Summary::default(),
            stream: None,
            is_stopped: false,
            batch: Batch::default(),
            path: Path::new("").into(),
            ids: Ids::default(),
            earlier_ids: Ids::default(),
            last_id: Spellings::default(),
            labels: Spellings::default(),
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.stream, Some((Pace::Live, _)))
    }

    pub fn begin_file(&mut self, path: &Path) {
        self.path = path.into();
        self.earlier_ids.extend(mem::take(&mut self.ids));
        (self.cells.decimal, self.cells.expects_commas) = (self.options.decimal, false);
    }

    /// Gives each column of a file its role. The first file settles what later ones must have.
    pub fn assign(&mut self, columns: &[Column]) -> Result<Roles> {
        let roles = self.wanted.assign(columns, self.options)?;
        self.summary.left_out.extend(roles.unused(columns).map(Column::title));
        if self.batch.columns.is_empty() {
            let chosen = || roles.frame.iter().map(|&index| &columns[index]);
            self.summary.columns = chosen().map(Column::title).collect();
            self.batch.columns = self.summary.columns.as_slice().into();
            self.summary.has_names = chosen().all(|column| !column.name.is_empty());
            self.wanted.settle(&self.summary, &mut self.cells.alphabets);
        }
        Ok(roles)
    }

    /// The columns of a frame, in a format whose columns have no names and no other role.
    pub fn assign_plain(&mut self, count: usize, kind: Kind) -> Result<Vec<usize>> {
        let Options { id, label, time, .. } = self.options;
        if let Some(name) = [id, label, time].into_iter().flatten().find(|name| !name.is_empty()) {
            return Err(BadData::new(format!(
                "only a table has a column of ids, labels or times, such as {}",
                quoted(name)
            )));
        }
        let columns: Vec<_> =
            (0..count).map(|index| Column { index, name: String::new(), kind }).collect();
        Ok(self.assign(&columns)?.frame)
    }

    /// Ends the sequence before, and starts one.
    pub fn begin(&mut self, id: Option<&str>, label: Option<&str>) -> Result<()> {
        self.finish_sequence();
        let is_full =
            self.batch.values.len() + SPAN_VALUES * self.batch.spans.len() >= BATCH_VALUES;
        if is_full || self.batch.spans.last().is_some_and(|span| !span.is_whole()) {
            self.hand_over()?;
        }
        let label = label.filter(|label| self.wanted.labels && !self.cells.gaps.has_symbol(label));
        self.labels.check("label", label.unwrap_or_default())?;
        self.last_id.check_next("id", id.unwrap_or_default())?;
        let id = match id {
            None => self.path.display().to_string(),
            Some("") => return Err(BadData::new("the id is empty")),
            Some(id) if !self.ids.insert(id) => {
                return Err(BadData::new(format!(
                    "the id {} comes back after another; \
                     sort the file by id, so that each sequence is in one piece",
                    quoted(id)
                ))
                .remedy(Setting::Id));
            }
            Some(id) if self.earlier_ids.contains(id) => format!("{}:{id}", self.path.display()),
            Some(id) => id.into(),
        };
        let label = label.map(without_point_zero).map(Label::parse);
        let span = Span::new(id, label, Arc::clone(&self.path));
        self.batch.spans.push(Span { offset: self.batch.values.len(), ..span });
        self.summary.sequences += 1;
        Ok(())
    }

    #[inline]
    fn span(&mut self) -> &mut Span {
        self.batch.spans.last_mut().expect("a format begins a sequence first")
    }

    /// Adds the next value of the frame.
    #[inline]
    pub fn push(&mut self, value: f64) {
        self.summary.missing += usize::from(value.is_nan());
        self.batch.values.push(value);
    }

    /// Ends a frame that stands on this line of a table.
    #[inline(always)]
    pub fn end_row(&mut self, line: u64, time: Option<&str>) -> Result<()> {
        self.span().locate(line, time);
        self.end_frame()
    }

    #[inline(always)]
    pub fn end_frame(&mut self) -> Result<()> {
        self.summary.frames += 1;
        self.span().frames.end += 1;
        let may_split = matches!(self.stream, Some((Pace::Bounded | Pace::Live, _)));
        if may_split && self.batch.values.len() - self.span().offset >= BATCH_VALUES {
            self.split()?;
        }
        Ok(())
    }

    /// Hands over the whole sequences, and then what there is of the last one.
    pub fn split(&mut self) -> Result<()> {
        let Some(last) = self.batch.spans.pop_if(|span| !span.frames.is_empty()) else {
            return Ok(());
        };
        if !self.batch.spans.is_empty() {
            let values = self.batch.values.split_off(last.offset);
            self.hand_over()?;
            self.batch.values = values;
        }
        let sequel = last.sequel();
        self.batch.spans.push(Span { offset: 0, ..last });
        self.hand_over()?;
        self.batch.spans.push(sequel);
        Ok(())
    }

    /// Hands over the whole frames that came before a bad row.
    pub fn salvage(&mut self) -> Result<()> {
        let width = self.batch.width();
        if let Some(span) = self.batch.spans.last() {
            self.batch.values.truncate(span.offset + span.frames.len() * width);
        }
        self.batch.spans.pop_if(|span| span.frames.is_empty());
        self.hand_over()
    }

    pub fn finish(&mut self) -> Result<()> {
        self.finish_sequence();
        self.hand_over()
    }

    fn finish_sequence(&mut self) {
        if let Some(span) = self.batch.spans.last_mut() {
            span.is_finished = true;
        }
    }

    fn hand_over(&mut self) -> Result<()> {
        if let Some((_, consumer)) = self.stream.as_mut().filter(|_| !self.batch.spans.is_empty()) {
            let next = Batch { columns: Arc::clone(&self.batch.columns), ..Batch::default() };
            self.is_stopped = consumer(mem::replace(&mut self.batch, next)).is_break();
        }
        if self.is_stopped { Err(BadData::new("the reading was stopped")) } else { Ok(()) }
    }
}
