//! The two kinds of observation, and how a block of each is gathered and read.

use std::ops::Range;

use super::frames::Rows;
use super::store::{Cache, ColumnStore, Shape, Window};
use super::{Block, Frames};
use crate::{Backend, Float};

/// What an emission observes: a row of floats, `[f64]`, or a value of any sized type.
///
/// It is implemented for all of them, and has nothing to call.
// None of its functions takes `self`: a reference is an observation too, and would be picked up.
pub trait Observation: Sync + Sealed {
    /// Whether this is a row of floats.
    #[doc(hidden)]
    const IS_ROW: bool = false;

    /// A borrowed sequence.
    #[doc(hidden)]
    type Slice<'a, F: Float>: Copy + Send + Sync
    where
        Self: 'a;
    /// Owns the frames of a block.
    #[doc(hidden)]
    type Store<'a>: Default
    where
        Self: 'a;
    /// The part of a store that one emission sees.
    #[doc(hidden)]
    type View<'a>: Copy
    where
        Self: 'a;

    #[doc(hidden)]
    fn len<F: Float>(slice: Self::Slice<'_, F>) -> usize;

    #[doc(hidden)]
    fn window<'a, F: Float>(slice: Self::Slice<'a, F>, frames: Range<usize>) -> Self::Slice<'a, F>;

    /// A sequence of one frame.
    #[doc(hidden)]
    fn only(x: &Self) -> Self::Slice<'_, f64>;

    /// Whether a frame has a value in a column.
    #[doc(hidden)]
    fn has_value<F: Float>(_slice: Self::Slice<'_, F>, _frame: usize, _column: usize) -> bool {
        true
    }

    /// The first frame that is not `width` wide, and its width. An unknown `width` is set.
    #[doc(hidden)]
    fn misfit<F: Float>(
        _slice: Self::Slice<'_, F>,
        _width: &mut Option<usize>,
    ) -> Option<(usize, usize)> {
        None
    }

    /// Replaces the contents of `store` by one frame of each `lane` at each step. A lane that runs
    /// out repeats its last. If `check`, an infinite value is an error: its position, column and value.
    #[doc(hidden)]
    fn gather<'a, F: Float>(
        store: &mut Self::Store<'a>,
        backend: Backend,
        shape: Shape,
        check: bool,
        lane: impl Fn(usize) -> Self::Slice<'a, F>,
    ) -> Result<(), (usize, usize, f64)>;

    #[doc(hidden)]
    fn block<'a>(store: &'a Self::Store<'_>, backend: Backend) -> Block<'a, Self>;

    #[doc(hidden)]
    fn frames<'a>(view: Self::View<'a>) -> impl ExactSizeIterator<Item = &'a Self>
    where
        Self: 'a;

    /// The block as rows of floats, if that is what it holds.
    #[doc(hidden)]
    fn rows<'a>(_block: Block<'a, Self>) -> Option<Block<'a>> {
        None
    }

    /// The reverse of `rows`.
    #[doc(hidden)]
    fn from_rows(_block: Block<'_>) -> Option<Block<'_, Self>> {
        None
    }

    /// Some columns of a row, or the whole of any other value.
    #[doc(hidden)]
    fn part(x: &Self, _columns: Range<usize>) -> &Self {
        x
    }

    #[doc(hidden)]
    fn part_mut(x: &mut Self, _columns: Range<usize>) -> &mut Self {
        x
    }

    /// The width, if this is a row.
    #[doc(hidden)]
    fn row_width(_: &Self) -> Option<usize> {
        None
    }

    /// Whether this is a row with an infinite value.
    #[doc(hidden)]
    fn is_infinite(_: &Self) -> bool {
        false
    }

    /// Whether this is a row of nothing but NaN.
    #[doc(hidden)]
    fn is_missing(_: &Self) -> bool {
        false
    }
}

pub trait Sealed {}
impl<T> Sealed for T {}
impl Sealed for [f64] {}

/// References to the frames of a block, and what has been derived from them.
#[derive(Debug)]
pub struct References<'a, T> {
    frames: Vec<&'a T>,
    pub(super) cache: Cache,
}

impl<T> Default for References<'_, T> {
    fn default() -> Self {
        Self { frames: Vec::new(), cache: Cache::default() }
    }
}

impl<T: Sync> Observation for T {
    type Slice<'a, F: Float>
        = &'a [T]
    where
        T: 'a;
    type Store<'a>
        = References<'a, T>
    where
        T: 'a;
    type View<'a>
        = &'a References<'a, T>
    where
        T: 'a;

    fn len<F: Float>(slice: &[T]) -> usize {
        slice.len()
    }

    fn window<'a, F: Float>(slice: Self::Slice<'a, F>, frames: Range<usize>) -> Self::Slice<'a, F> {
        &slice[frames]
    }

    fn only(x: &T) -> &[T] {
        std::slice::from_ref(x)
    }

    fn gather<'a, F: Float>(
        store: &mut References<'a, T>,
        _: Backend,
        Shape { steps, lanes, .. }: Shape,
        _: bool,
        lane: impl Fn(usize) -> Self::Slice<'a, F>,
    ) -> Result<(), (usize, usize, f64)> {
        store.cache.clear();
        store.frames.clear();
        store.frames.resize(steps * lanes, &lane(0)[0]);
        for (first, frames) in (0..lanes).map(lane).enumerate() {
            for (step, place) in store.frames[first..].iter_mut().step_by(lanes).enumerate() {
                *place = &frames[step.min(frames.len() - 1)];
            }
        }
        Ok(())
    }

    fn block<'a>(store: &'a References<'_, T>, backend: Backend) -> Block<'a, T> {
        Block { view: store, len: store.frames.len(), backend, is_kept: false }
    }

    fn frames<'a>(view: Self::View<'a>) -> impl ExactSizeIterator<Item = &'a T>
    where
        T: 'a,
    {
        view.frames.iter().copied()
    }
}

impl Observation for [f64] {
    const IS_ROW: bool = true;

    type Slice<'a, F: Float> = Frames<'a, F>;
    type Store<'a> = ColumnStore;
    type View<'a> = Window<'a>;

    fn len<F: Float>(slice: Frames<'_, F>) -> usize {
        slice.len()
    }

    fn window<'a, F: Float>(slice: Self::Slice<'a, F>, frames: Range<usize>) -> Self::Slice<'a, F> {
        slice.slice(frames)
    }

    fn only(x: &Self) -> Frames<'_> {
        Frames(Rows::Flat { values: x, width: x.len(), len: 1 })
    }

    fn has_value<F: Float>(slice: Frames<'_, F>, frame: usize, column: usize) -> bool {
        !slice.frame(frame)[column].is_nan()
    }

    fn misfit<F: Float>(slice: Frames<'_, F>, width: &mut Option<usize>) -> Option<(usize, usize)> {
        if slice.is_empty() {
            return None;
        }
        slice.misfit(*width.get_or_insert(slice.frame(0).len().max(1)))
    }

    fn gather<'a, F: Float>(
        store: &mut ColumnStore,
        backend: Backend,
        shape: Shape,
        check: bool,
        lane: impl Fn(usize) -> Self::Slice<'a, F>,
    ) -> Result<(), (usize, usize, f64)> {
        store.interleave(backend, shape, lane);
        if check { store.inspect::<F>(backend) } else { Ok(()) }
    }

    fn block<'a>(store: &'a ColumnStore, backend: Backend) -> Block<'a> {
        store.block(backend)
    }

    fn frames<'a>(view: Self::View<'a>) -> impl ExactSizeIterator<Item = &'a [f64]>
    where
        Self: 'a,
    {
        view.rows()
    }

    fn rows<'a>(block: Block<'a>) -> Option<Block<'a>> {
        Some(block)
    }

    fn from_rows(block: Block<'_>) -> Option<Block<'_>> {
        Some(block)
    }

    fn part(x: &Self, columns: Range<usize>) -> &Self {
        &x[columns]
    }

    fn part_mut(x: &mut Self, columns: Range<usize>) -> &mut Self {
        &mut x[columns]
    }

    fn row_width(x: &Self) -> Option<usize> {
        Some(x.len())
    }

    #[inline]
    fn is_infinite(x: &Self) -> bool {
        x.iter().any(|value| value.is_infinite())
    }

    #[inline]
    fn is_missing(x: &Self) -> bool {
        x.iter().all(|value| value.is_nan())
    }
}
