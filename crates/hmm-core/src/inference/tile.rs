//! Groups of sequences that share the lanes of a vector.

use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;

use hmm_kernels::MAX_LANES;

use super::Piece;
use super::windows::{LONG, forgets};
use crate::data::{Rules, Shape};
use crate::{Backend, Chain, Error, Float, Observation, Place, Result, Sequence};

/// With fewer tiles than this, the threads finish far apart.
const LEAST_TILES: usize = 16;

/// One sequence, or a few of similar length, longest first.
pub struct Tile<'a, O: Observation + ?Sized + 'a, F: Float> {
    count: usize,
    /// The values that each step takes up in a block: one, or a whole vector.
    pub(crate) lanes: usize,
    lengths: [usize; MAX_LANES],
    pieces: [Piece<'a, O, F>; MAX_LANES],
    /// If they are windows of one sequence, a power of two that the steps of a block must divide.
    pub(super) grain: Option<usize>,
}

impl<'a, O: Observation + ?Sized, F: Float> Tile<'a, O, F> {
    pub(crate) fn alone(
        sequence: &'a (impl Sequence<O, Float = F> + ?Sized),
        mut width: Option<usize>,
    ) -> Result<Self> {
        Ok(Self::of(&[Piece::new((sequence.view(), sequence.rules()), None, &mut width)?], 1))
    }

    /// Frames after which more may come, so that end probabilities do not apply.
    pub(crate) fn unfinished(
        chunk: (O::Slice<'a, F>, Option<&'a Rules>),
        mut width: Option<usize>,
    ) -> Result<Self> {
        Ok(Self::of(&[Piece::new(chunk, None, &mut width)?.unfinished()], 1))
    }

    /// Sorts sequences by length into tiles of `lanes`. One goes alone if its tile would be more than
    /// half padding; or so much of the job that threads would wait, if all `chains` can cut it into
    /// windows. The tiles do not depend on the number of threads.
    pub fn plan<'c>(
        mut pieces: Vec<Piece<'a, O, F>>,
        lanes: usize,
        chains: impl IntoIterator<Item = &'c Chain>,
    ) -> Vec<Self> {
        pieces.sort_by_key(|piece| Reverse(piece.len()));
        let frames: usize = pieces.iter().map(Piece::len).sum();
        let long = LONG.max(frames / (lanes * LEAST_TILES));
        let count = pieces.partition_point(|piece| piece.len() >= long);
        // A filter does not cut under end probabilities.
        let cuts =
            |chain: &Chain| forgets(chain, long) && (pieces[0].is_last || chain.end().is_none());
        let is_cut = count > 0 && chains.into_iter().all(cuts);
        let (alone, mut rest) = pieces.split_at(if is_cut { count } else { 0 });
        let mut tiles: Vec<_> = alone.chunks(1).map(|piece| Self::of(piece, lanes)).collect();
        while let Some(longest) = rest.first() {
            let lengths = rest.iter().take(lanes).map(Piece::len).filter(|&length| length > 0);
            let is_full = 2 * lengths.clone().sum::<usize>() > lanes * longest.len();
            let group;
            (group, rest) = rest.split_at(if is_full { lengths.count() } else { 1 });
            tiles.push(Self::of(group, lanes));
        }
        tiles
    }

    /// These windows, longest first, of a sequence that is alone.
    pub(super) fn windows(
        &self,
        windows: impl Iterator<Item = Range<usize>>,
        lanes: usize,
        grain: usize,
    ) -> Self {
        let windows: Vec<_> = windows.map(|frames| self.pieces[0].window(frames)).collect();
        Self { grain: Some(grain), ..Self::of(&windows, lanes) }
    }

    fn of(group: &[Piece<'a, O, F>], lanes: usize) -> Self {
        // Spare lanes repeat the shortest sequence, so that emissions see only real frames.
        let (count, mut pieces) = (group.len(), [group[group.len() - 1]; MAX_LANES]);
        pieces[..count].copy_from_slice(group);
        let lengths = pieces.each_ref().map(Piece::len);
        Self { count, lanes: if count == 1 { 1 } else { lanes }, lengths, pieces, grain: None }
    }

    /// The sequences.
    pub fn pieces(&self) -> &[Piece<'a, O, F>] {
        &self.pieces[..self.count]
    }

    /// The length of each sequence.
    pub fn lengths(&self) -> &[usize] {
        &self.lengths[..self.count]
    }

    /// The length of the longest sequence.
    pub(crate) fn steps(&self) -> usize {
        self.lengths[0]
    }

    pub(crate) fn width(&self) -> Option<usize> {
        self.pieces[0].width
    }

    /// The sequence in a lane. Spare lanes have one too.
    #[inline]
    pub(crate) fn piece(&self, lane: usize) -> &Piece<'a, O, F> {
        &self.pieces[lane]
    }

    /// Where the frame in a lane at a step is. Past its end, a sequence repeats its last frame.
    pub(crate) fn place(&self, lane: usize, step: usize) -> Place {
        self.pieces[lane].place(step.min(self.lengths[lane] - 1))
    }

    /// Some frames of one lane, as a block of their own.
    pub(crate) fn gather(
        &self,
        lane: usize,
        steps: Range<usize>,
        backend: Backend,
        check: bool,
    ) -> Result<O::Store<'a>> {
        let mut store = O::Store::default();
        gather(&mut store, backend, [steps.len(), 1], check, |_| (self.piece(lane), steps.start))?;
        Ok(store)
    }
}

/// Replaces the contents of `store` by some steps of some lanes. `lane` gives the sequence of each,
/// and its first frame. If `check`, an infinite value is an error and NaN is missing.
#[inline]
pub(crate) fn gather<'p, 'a: 'p, O: Observation + ?Sized + 'a, F: Float>(
    store: &mut O::Store<'a>,
    backend: Backend,
    [steps, lanes]: [usize; 2],
    check: bool,
    lane: impl Fn(usize) -> (&'p Piece<'a, O, F>, usize),
) -> Result<()> {
    let frames = |index| {
        let (piece, first) = lane(index);
        O::window(piece.slice, first.min(piece.len() - 1)..piece.len())
    };
    let shape = Shape { steps, lanes, width: lane(0).0.width.unwrap_or(1) };
    O::gather(store, backend, shape, check, frames).map_err(|(position, column, value)| {
        let (piece, first) = lane(position % lanes);
        let at = piece.place((first + position / lanes).min(piece.len() - 1));
        Error::InfiniteObservation { at, column, value }
    })
}

impl<O: Observation + ?Sized, F: Float> fmt::Debug for Tile<'_, O, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.pieces()).finish()
    }
}
