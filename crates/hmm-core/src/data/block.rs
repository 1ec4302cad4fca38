//! A bag of frames, as an emission sees it.

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use hmm_kernels::{Buffer, Columns, Kernels};

use super::Observation;
use super::missing::Blanks;
use super::store::Window;
use crate::emission::{Emission, Trainable};
use crate::{Backend, Float, Statistics};

/// Many frames, for an emission to handle in one call.
///
/// They come in no useful order: they may be consecutive frames of one sequence, or the same steps
/// of many. Some may be repeated, to fill a vector or to stand in for frames that are wholly
/// missing. In training those have a weight of zero.
pub struct Block<'a, O: Observation + ?Sized + 'a = [f64]> {
    pub(super) view: O::View<'a>,
    pub(super) len: usize,
    pub(super) backend: Backend,
    /// Whether an E-step will come back to it, so that what scoring finds is worth keeping.
    pub(crate) is_kept: bool,
}

impl<'a, O: Observation + ?Sized> Block<'a, O> {
    /// The number of frames.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no frames.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The frames, one by one.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = &'a O> + use<'a, O> {
        O::frames(self.view)
    }

    /// Calls [`Emission::log_densities`] with stand-ins for the frames that are wholly missing, and
    /// gives those a log-density of zero. This is how a combinator calls a part that sees fewer columns.
    pub fn score<E: Emission<Observation = O>, F: Float>(self, emission: &E, out: &mut [F]) {
        let Some(blanks) = self.blanks() else {
            return emission.log_densities(self, out);
        };
        self.without(&blanks).into_iter().for_each(|block| emission.log_densities(block, out));
        blanks.frames.iter().for_each(|&frame| out[frame] = F::zero());
    }

    /// Calls [`Trainable::accumulate`] likewise, with no weight on the stand-ins.
    pub fn accumulate<E: Trainable<Observation = O>>(
        self,
        emission: &E,
        weights: &[f64],
        statistics: &mut Statistics,
    ) {
        self.with_present(weights, |block, weights| {
            emission.accumulate(block, weights, statistics)
        });
    }

    /// The same for `visit`, unless every frame is missing.
    pub(crate) fn with_present<T>(
        self,
        weights: &[f64],
        visit: impl FnOnce(Block<'_, O>, &[f64]) -> T,
    ) -> Option<T> {
        let Some(blanks) = self.blanks() else {
            return Some(visit(self, weights));
        };
        let mut weights = Buffer::from(weights);
        blanks.frames.iter().for_each(|&frame| weights[frame] = 0.0);
        Some(visit(self.without(&blanks)?, &weights))
    }

    #[inline]
    fn blanks(self) -> Option<Rc<Blanks>> {
        O::rows(self).filter(Block::has_missing).and_then(Blanks::of)
    }

    fn without<'s>(self, blanks: &'s Blanks) -> Option<Block<'s, O>> {
        O::from_rows(blanks.store.as_ref()?.block(self.backend))
    }

    /// Some columns of rows, or the whole of any other observation.
    pub(crate) fn part(self, columns: Range<usize>) -> Self {
        O::rows(self).and_then(|rows| O::from_rows(rows.select(columns))).unwrap_or(self)
    }

    /// Fills `out` with `ln Σₖ exp(offsetₖ + log-density of emission k)`, and returns each one's
    /// share of the sum, laid out as [`Columns`].
    pub(crate) fn mix<E: Emission<Observation = O>, F: Float>(
        self,
        emissions: &[E],
        offsets: &[f64],
        out: &mut [F],
    ) -> Buffer<F> {
        let stride = Columns::<F>::stride(self.len);
        let mut table = Buffer::scratch(emissions.len() * stride);
        for (emission, column) in emissions.iter().zip(table.chunks_exact_mut(stride)) {
            self.score(emission, &mut column[..self.len]);
            column[self.len..].fill(F::zero());
        }
        self.kernels().log_sum_exp(&mut table, offsets, out);
        table
    }

    /// The sum of one weight for each frame.
    pub(crate) fn total(&self, weights: &[f64]) -> f64 {
        self.kernels().moments(Columns::new(&[], weights.len()), weights, &mut [], &mut [])
    }

    pub(crate) fn backend(&self) -> Backend {
        self.backend
    }

    pub(crate) fn kernels<F: Float>(&self) -> &'static dyn Kernels<F> {
        self.backend.kernels()
    }
}

impl<T: Sync> Block<'_, T> {
    /// A value that is made once for each type and `key`, and shared by every state of every model.
    pub(crate) fn shared_by<S: Any>(&self, key: usize, make: impl FnOnce() -> S) -> Rc<S> {
        self.view.cache.get_or_make([key, 0], make)
    }
}

impl<'a> Block<'a> {
    /// The number of columns.
    pub fn width(&self) -> usize {
        self.view.width
    }

    /// One column, with a value for each frame. Loops over columns vectorise.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn column<F: Float>(&self, index: usize) -> &'a [F] {
        self.columns().column(index)
    }

    /// The same frames with only some of their columns.
    ///
    /// # Panics
    /// If the columns are not all there.
    pub fn select(self, columns: Range<usize>) -> Self {
        assert!(columns.end <= self.width(), "columns {columns:?} of a block of {}", self.width());
        let view =
            Window { first: self.view.first + columns.start, width: columns.len(), ..self.view };
        Self { view, ..self }
    }

    /// Whether any value is missing.
    #[inline]
    pub fn has_missing(&self) -> bool {
        struct HasMissing(bool);
        let scan = || {
            HasMissing(
                (0..self.width())
                    .any(|column| !self.kernels::<f64>().all_finite(self.column(column))),
            )
        };
        self.view.store.has_missing && self.shared(scan).0
    }

    /// A value that depends on the frames alone, such as their logarithms. It is made once for each
    /// type `T`, and shared by every state of every model, so give each use a type of its own.
    pub fn shared<T: Any>(&self, make: impl FnOnce() -> T) -> Rc<T> {
        self.view.store.cache.get_or_make([self.view.first, self.view.width], make)
    }

    /// Leaves a value with these columns, for [`recall`](Self::recall).
    pub(crate) fn remember<T: Any>(&self, key: usize, value: T) {
        self.view.store.cache.get_or_make([self.view.first, key], || value);
    }

    pub(crate) fn recall<T: Any>(&self, key: usize) -> Option<Rc<T>> {
        self.view.store.cache.get([self.view.first, key])
    }

    #[inline]
    pub(crate) fn columns<F: Float>(&self) -> Columns<'a, F> {
        self.view.store.columns().slice(self.view.first..self.view.first + self.view.width)
    }

    /// Whether the data came as `f32`.
    pub(crate) fn is_single(&self) -> bool {
        self.view.store.single
    }
}

impl<O: Observation + ?Sized> Clone for Block<'_, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O: Observation + ?Sized> Copy for Block<'_, O> {}

impl<O: Observation + ?Sized> fmt::Debug for Block<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Block").field("len", &self.len).finish_non_exhaustive()
    }
}
