//! Turns the frames of a stream into tables of log-densities, and refuses bad ones.
//!
//! The tables are `f64` whatever the data is, so one stream takes chunks of both precisions.

use std::ops::Range;

use hmm_kernels::{Buffer, Columns};

use crate::data::Rules;
use crate::emission::{Emission, Observation};
use crate::inference::{Reader, Tile};
use crate::{Error, Float, Hmm, Impossible, Place, Result, Sequence};

/// What a pass makes of a table: nothing, or the step that is impossible.
pub(super) type Outcome = Result<(), usize>;

#[derive(Clone, Debug, Default)]
pub(super) struct Feed {
    /// That of the first frame, for a model that states none.
    width: Option<usize>,
    table: Buffer<f64>,
}

impl Feed {
    /// Hands `take` the table of frame number `index`, which is `x`. It allocates nothing.
    #[inline]
    pub fn frame<E: Emission>(
        &mut self,
        model: &Hmm<E>,
        (index, x): (usize, &E::Observation),
        mut take: impl FnMut(Columns<'_, f64>) -> Outcome,
    ) -> Result<()> {
        let (width, is_data) = (E::Observation::row_width(x), !E::OBSERVES_LOG_DENSITIES);
        let mut is_sound = width.is_none() || width == model.width().or(self.width);
        is_sound &= !(is_data && E::Observation::is_infinite(x));
        if is_sound {
            let is_missing = is_data && E::Observation::is_missing(x);
            let table = fill(&mut self.table, model.states(), 1, |state, column| {
                column[0] = if is_missing { 0.0 } else { model.emissions()[state].log_density(x) };
                is_sound &= column[0] < f64::INFINITY;
            });
            if is_sound && take(table).is_ok() {
                return Ok(());
            }
        }
        // A chunk names whatever is wrong.
        let tile = self.open(model, (E::Observation::only(x), None));
        let take = |table: Columns<'_, f64>| if is_sound { Err(0) } else { take(table) };
        tile.and_then(|tile| self.read(model, &tile, 0..1, take))
            .map_err(|error| error.after(index))
    }

    /// Hands `take` the tables of a chunk that starts at frame `index`.
    pub fn chunk<E: Emission>(
        &mut self,
        model: &Hmm<E>,
        (index, chunk): (usize, &(impl Sequence<E::Observation> + ?Sized)),
        take: impl FnMut(Columns<'_, f64>) -> Outcome,
    ) -> Result<()> {
        let tile = self.open(model, (chunk.view(), chunk.rules()));
        tile.and_then(|tile| self.read(model, &tile, 0..tile.steps(), take))
            .map_err(|error| error.after(index))
    }

    pub fn open<'a, E: Emission, F: Float>(
        &self,
        model: &Hmm<E>,
        chunk: (<E::Observation as Observation>::Slice<'a, F>, Option<&'a Rules>),
    ) -> Result<Tile<'a, E::Observation, F>> {
        Tile::unfinished(chunk, model.width().or(self.width))
    }

    /// Hands `take` the tables of some `frames` of a chunk. The last comes alone.
    pub fn read<E: Emission, F: Float>(
        &mut self,
        model: &Hmm<E>,
        tile: &Tile<'_, E::Observation, F>,
        frames: Range<usize>,
        mut take: impl FnMut(Columns<'_, f64>) -> Outcome,
    ) -> Result<()> {
        let (mut reader, last) =
            (Reader::new(tile, model.backend(), model.states()), frames.end.saturating_sub(1));
        for steps in reader.blocks(frames.start..last).chain(reader.blocks(last..frames.end)) {
            let narrow = reader.table(model, steps.clone())?;
            let table = fill(&mut self.table, model.states(), steps.len(), |state, column| {
                column
                    .iter_mut()
                    .zip(narrow.column(state))
                    .for_each(|(to, &from)| *to = from.into());
            });
            reader.verdict(
                model,
                0,
                take(table).map(|()| 0.0).map_err(|step| steps.start + step),
            )??;
        }
        self.width = tile.width();
        Ok(())
    }
}

/// A table of `len` frames in `buffer`, with each state's column from `column`.
#[inline]
pub(super) fn fill(
    buffer: &mut Buffer<f64>,
    states: usize,
    len: usize,
    mut column: impl FnMut(usize, &mut [f64]),
) -> Columns<'_, f64> {
    let stride = Columns::<f64>::stride(len);
    let values = buffer.reuse(states * stride);
    (0..states).for_each(|state| column(state, &mut values[state * stride..][..len]));
    Columns::new(values, len)
}

/// The same from rows that lie one after another.
pub(super) fn from_rows<'a>(
    buffer: &'a mut Buffer<f64>,
    states: usize,
    rows: &[f64],
) -> Columns<'a, f64> {
    fill(buffer, states, rows.len() / states, |state, column| {
        column.iter_mut().zip(rows.chunks_exact(states)).for_each(|(to, row)| *to = row[state]);
    })
}

/// Each row of a table in turn.
pub(super) fn each_row(
    table: Columns<'_, f64>,
    mut take: impl FnMut(&[f64]) -> Outcome,
) -> Outcome {
    let mut row = Vec::new();
    (0..table.column(0).len()).try_for_each(|step| {
        row.clear();
        row.extend((0..table.width()).map(|state| table.column(state)[step]));
        take(&row).map_err(|_| step)
    })
}

/// Adds the log of each state's end probability, if the chain has them, to the last of `rows`.
pub(super) fn add_end<E>(model: &Hmm<E>, rows: &mut [f64]) {
    let end = model.chain().end().unwrap_or_default();
    rows.iter_mut().rev().zip(end.iter().rev()).for_each(|(log, end)| *log += end.ln());
}

/// The error for a stream of this many `frames` that cannot end.
pub(super) fn cannot_end(frames: usize) -> Error {
    let at = Place { model: None, sequence: None, frame: frames - 1 };
    Impossible { at, must_end: true }.into()
}
