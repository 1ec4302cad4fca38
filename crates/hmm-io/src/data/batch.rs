//! Sequences that were read, and where each came from.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use hmm_core::{Frames, Sequences};

use super::BadData;
use crate::{Label, Result};

/// Sequences of rows of floats, in the order of the files. It can be passed wherever sequences can.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub(super) values: Vec<f64>,
    pub(super) columns: Arc<[String]>,
    pub(super) spans: Vec<Span>,
}

/// Where one sequence of a [`Batch`] came from.
// In a stream, it may be a part of one.
#[derive(Clone, Debug)]
pub struct Span {
    /// Its id or, if there is none, its file's name. An id that an earlier file used has its own
    /// file's name in front.
    pub id: String,
    /// Its class, if it has one and labels were asked for.
    pub label: Option<Label>,
    /// Its file.
    pub path: Arc<Path>,
    /// Which frames of the sequence these are.
    pub frames: Range<usize>,
    /// Whether the sequence ends here.
    #[doc(hidden)]
    pub is_finished: bool,
    /// Where its values start in the batch.
    pub(super) offset: usize,
    /// The frame and the line of each row that does not follow the row before it.
    pub(super) jumps: Vec<(usize, u64)>,
    pub(super) times: String,
    pub(super) time_ends: Vec<usize>,
}

impl Batch {
    /// The number of sequences.
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there are no sequences.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The sequences, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Frames<'_>> {
        (0..self.len()).map(|index| self.sequence(index))
    }

    /// The label of each sequence, as a classifier takes them.
    ///
    /// # Errors
    /// If one has none, or the reader was not [`labelled`](super::Reader::labelled).
    pub fn labels(&self) -> Result<Vec<Label>> {
        let label = |span: &Span| {
            span.label.clone().ok_or_else(|| {
                let reason = format!(
                    "sequence {:?} has no label; labels need `Reader::labelled`, \
                     and `Options::label` unless their column is called label",
                    span.id
                );
                BadData { path: span.path.to_path_buf(), ..BadData::new(reason) }.into()
            })
        };
        self.spans.iter().map(label).collect()
    }

    /// The number of columns in a frame.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Their names, or their numbers from 1.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// All values, frame after frame. A missing one is NaN, and a symbol is its index.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// What is known of each sequence besides its values.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }
}

impl Sequences<[f64]> for Batch {
    type Float = f64;

    fn count(&self) -> usize {
        self.spans.len()
    }

    fn sequence(&self, index: usize) -> Frames<'_> {
        let span = &self.spans[index];
        let values = &self.values[span.offset..][..span.frames.len() * self.width()];
        Frames::new(values, self.width()).expect("whole frames, by construction")
    }
}

impl Span {
    pub(super) fn new(id: String, label: Option<Label>, path: Arc<Path>) -> Self {
        Self {
            id,
            label,
            path,
            frames: 0..0,
            is_finished: false,
            offset: 0,
            jumps: Vec::new(),
            times: String::new(),
            time_ends: Vec::new(),
        }
    }

    /// Whether this is all of its sequence.
    #[doc(hidden)]
    pub fn is_whole(&self) -> bool {
        self.frames.start == 0 && self.is_finished
    }

    /// The line of one of the [`frames`](Self::frames), if it came from a table.
    #[inline]
    pub fn line(&self, frame: usize) -> Option<u64> {
        let &(first, line) = self.jumps.iter().rfind(|&&(first, _)| first <= frame)?;
        Some(line + (frame - first) as u64)
    }

    /// The text in the time column at one of the [`frames`](Self::frames), if that was asked for.
    pub fn time(&self, frame: usize) -> Option<&str> {
        let index = frame.checked_sub(self.frames.start)?;
        let end = *self.time_ends.get(index)?;
        Some(&self.times[self.time_ends[..index].last().map_or(0, |&start| start)..end])
    }

    /// Notes where the next frame stands in a table.
    #[inline]
    pub(super) fn locate(&mut self, line: u64, time: Option<&str>) {
        if self.line(self.frames.end) != Some(line) {
            self.jumps.push((self.frames.end, line));
        }
        if let Some(time) = time {
            self.times.push_str(time);
            self.time_ends.push(self.times.len());
        }
    }

    /// The next part of the same sequence.
    pub(super) fn sequel(&self) -> Self {
        let frames = self.frames.end..self.frames.end;
        Self { frames, ..Self::new(self.id.clone(), self.label.clone(), Arc::clone(&self.path)) }
    }
}
