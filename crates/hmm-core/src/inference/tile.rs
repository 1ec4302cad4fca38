//! Groups of sequences that share the lanes of a vector.

use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use hmm_kernels::MAX_LANES;

use super::Piece;
use super::windows::{LONG, forgets};
use crate::data::{Rules, Shape};
use crate::{Backend, Chain, Error, Float, Observation, Place, Result, Sequence};

/// With fewer tiles than this, the threads finish far apart.
const LEAST_TILES: usize = 16;

/// One sequence, or a few of similar length, longest first.
pub struct Tile<'a, O: Observation + ?Sized + 'a, F: Float> {
    /// The values that each step takes up in a block: one, or a whole vector.
    pub(crate) lanes: usize,
    lengths: [usize; MAX_LANES],
    pieces: Pieces<'a, O, F>,
    /// If they are windows of one sequence, a power of two that the steps of a block must divide.
    pub(super) grain: Option<usize>,
}

enum Pieces<'a, O: Observation + ?Sized + 'a, F: Float> {
    One(Piece<'a, O, F>),
    /// The tiles of a corpus share one list.
    Among(Arc<Vec<Piece<'a, O, F>>>, Range<usize>),
}

impl<'a, O: Observation + ?Sized, F: Float> Pieces<'a, O, F> {
    #[inline]
    fn all(&self) -> &[Piece<'a, O, F>] {
        match self {
            Self::One(piece) => std::slice::from_ref(piece),
            Self::Among(list, members) => &list[members.clone()],
        }
    }
}

impl<'a, O: Observation + ?Sized, F: Float> Tile<'a, O, F> {
    pub(crate) fn alone(
        sequence: &'a (impl Sequence<O, Float = F> + ?Sized),
        mut width: Option<usize>,
    ) -> Result<Self> {
        let piece = Piece::new((sequence.view(), sequence.rules()), None, &mut width)?;
        Ok(Self::of(Pieces::One(piece), 1))
    }

    /// Frames after which more may come, so that end probabilities do not apply.
    pub(crate) fn unfinished(
        chunk: (O::Slice<'a, F>, Option<&'a Rules>),
        mut width: Option<usize>,
    ) -> Result<Self> {
        Ok(Self::of(Pieces::One(Piece::new(chunk, None, &mut width)?.unfinished()), 1))
    }

    /// Sorts sequences by length into tiles of `lanes`. One goes alone if its tile would be more than
    /// half padding; or so much of the job that threads would wait, if all `chains` can cut it into
    /// windows. The tiles do not depend on the number of threads.
    pub fn plan<'c>(
        mut pieces: Vec<Piece<'a, O, F>>,
        lanes: usize,
        chains: impl IntoIterator<Item = &'c Chain>,
    ) -> Vec<Self> {
        if !pieces.is_sorted_by_key(|piece| Reverse(piece.len())) {
            // Pieces are large, and this sort moves each only once.
            pieces.sort_by_cached_key(|piece| Reverse(piece.len()));
        }
        let frames: usize = pieces.iter().map(Piece::len).sum();
        let long = LONG.max(frames / (lanes * LEAST_TILES));
        let count = pieces.partition_point(|piece| piece.len() >= long);
        // A filter does not cut under end probabilities.
        let cuts =
            |chain: &Chain| forgets(chain, long) && (pieces[0].is_last || chain.end().is_none());
        let is_cut = count > 0 && chains.into_iter().all(cuts);
        let (alone, pieces) = (if is_cut { count } else { 0 }, Arc::new(pieces));
        let (mut tiles, mut first) = (Vec::with_capacity(pieces.len().div_ceil(lanes)), 0);
        while let rest @ [longest, ..] = &pieces[first..] {
            let lengths = rest.iter().take(lanes).map(Piece::len).filter(|&length| length > 0);
            let is_full = 2 * lengths.clone().sum::<usize>() > lanes * longest.len();
            let end = first + if is_full && first >= alone { lengths.count() } else { 1 };
            tiles.push(Self::of(Pieces::Among(Arc::clone(&pieces), first..end), lanes));
            first = end;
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
        let windows: Vec<_> = windows.map(|frames| self.piece(0).window(frames)).collect();
        let members = 0..windows.len();
        Self { grain: Some(grain), ..Self::of(Pieces::Among(windows.into(), members), lanes) }
    }

    fn of(pieces: Pieces<'a, O, F>, lanes: usize) -> Self {
        let mut lengths = [0; MAX_LANES];
        lengths.iter_mut().zip(pieces.all()).for_each(|(length, piece)| *length = piece.len());
        Self {
            lanes: if pieces.all().len() == 1 { 1 } else { lanes },
            lengths,
            pieces,
            grain: None,
        }
    }

    /// The sequences.
    pub fn pieces(&self) -> &[Piece<'a, O, F>] {
        self.pieces.all()
    }

    /// The length of each sequence.
    pub fn lengths(&self) -> &[usize] {
        &self.lengths[..self.pieces().len()]
    }

    /// The length of the longest sequence.
    pub(crate) fn steps(&self) -> usize {
        self.lengths[0]
    }

    /// Roughly the multiply-adds that a frame takes under so many states, their moves apart.
    pub fn work_per_frame(&self, states: usize) -> usize {
        const PER_STATE: usize = 8;
        states * (2 * self.width().unwrap_or(1) + PER_STATE)
    }

    pub(crate) fn width(&self) -> Option<usize> {
        self.piece(0).width
    }

    /// The sequence in a lane. Spare lanes repeat the shortest, so that emissions see only real frames.
    #[inline]
    pub(crate) fn piece(&self, lane: usize) -> &Piece<'a, O, F> {
        let pieces = self.pieces();
        &pieces[lane.min(pieces.len() - 1)]
    }

    /// Where the frame in a lane at a step is. Past its end, a sequence repeats its last frame.
    pub(crate) fn place(&self, lane: usize, step: usize) -> Place {
        self.piece(lane).place(step.min(self.piece(lane).len() - 1))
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
