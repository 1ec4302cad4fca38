//! One long sequence as many overlapping windows, which fill vectors and threads as a corpus does.
//!
//! Most chains forget where they started. So a window that starts a halo of frames early reaches
//! its own frames with the same row, up to a constant, as a pass from frame 0 would. That is not
//! assumed but checked at each [seam](super::seams). If a check fails the halo grows, and in the end
//! the sequence is walked straight through.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use hmm_kernels::trellis::Probabilities;

use super::seams::Seams;
use super::{Executor, Tile};
use crate::{Chain, Float, Observation};

/// The first halo to try is about this share of the sequence, within these bounds. Halos are powers
/// of two and strides their multiples, so that seams fall between blocks.
const FIRST_HALO: (usize, Range<usize>) = (256, 32..256);
/// From this many frames the first halo is at its longest, and seams seldom fail.
pub(super) const LONG: usize = FIRST_HALO.0 * FIRST_HALO.1.end;
/// The next halo to try is this many times longer.
const GROWTH: usize = 4;
/// Strides in halos. Shorter ones repeat too much, and longer ones leave the cache.
const STRIDES: Range<usize> = 6..24;
/// Fewer windows than this are not worth their halos.
const LEAST_WINDOWS: usize = 4;
/// From this much work a frame, two threads on a window each beat one on a tile of them.
const LEAST_WORK_ALONE: usize = 256;
/// A sparse chain whose states are further apart than this seldom forgets within a halo.
const FEW_MOVES: usize = 8;

/// What a tile of windows finds besides its shares.
pub(crate) trait Summand: Sized + Send {
    /// This and what the next windows found, if the two fit together.
    fn plus(self, later: Self) -> Option<Self>;
}

impl<A: Summand, B: Summand> Summand for (A, B) {
    fn plus(self, later: Self) -> Option<Self> {
        self.0.plus(later.0).zip(self.1.plus(later.1))
    }
}

/// One way to cut a sequence. Window `k` starts at frame `k · stride`.
#[derive(Clone, Copy)]
pub(crate) struct Windows {
    frames: usize,
    lanes: usize,
    halo: usize,
    stride: usize,
    /// The halo, and for a pass that also goes backwards, another after the window's own frames.
    overlap: usize,
}

/// The part of a result that one window gives.
pub(crate) struct Share<'o, T> {
    /// The window's own steps.
    pub steps: Range<usize>,
    pub out: &'o mut [T],
}

impl<'o> Share<'o, f64> {
    /// For sequences that are not cut, given the table of each.
    pub fn wholes(tables: &'o mut [&mut [f64]], states: usize) -> Vec<Self> {
        tables.iter_mut().map(|out| Self { steps: 0..out.len() / states, out }).collect()
    }

    /// Copies its `lane` of the block that begins at `step`, if that is its own.
    pub fn take<F: Float>(&mut self, lane: usize, step: usize, block: &Probabilities<F>) {
        if self.steps.contains(&step) {
            let states = self.out.len() / self.steps.len();
            block.copy_sequence(lane, &mut self.out[(step - self.steps.start) * states..]);
        }
    }
}

impl Windows {
    /// The windows in a tile. A sequence that would fill only one such tile leaves all other threads
    /// idle, so if its frames take long enough each window goes alone.
    pub fn lanes<O: Observation + ?Sized, F: Float, X: Executor>(
        chain: &Chain,
        tile: &Tile<'_, O, F>,
        _: &X,
        full: usize,
    ) -> usize {
        let is_short = tile.steps() < 2 * full * STRIDES.start * FIRST_HALO.1.start;
        let is_heavy = tile.work_per_frame(chain.states()) >= LEAST_WORK_ALONE;
        if X::IS_PARALLEL && is_short && is_heavy { 1 } else { full }
    }

    /// The cuts to try on `tile`, in tiles of `lanes` windows. There are none unless it is one long
    /// sequence and the chain is likely to forget.
    pub fn cuts<O: Observation + ?Sized, F: Float>(
        chain: &Chain,
        tile: &Tile<'_, O, F>,
        lanes: usize,
        both_ways: bool,
    ) -> impl Iterator<Item = Self> + use<O, F> {
        let frames = if tile.lanes == 1 { tile.steps() } else { 0 };
        let is_long = move |halo: &usize| frames >= lanes.max(LEAST_WINDOWS) * STRIDES.start * halo;
        let first =
            1 << (frames / FIRST_HALO.0).clamp(FIRST_HALO.1.start, FIRST_HALO.1.end).ilog2();
        let halos = std::iter::successors(
            Some(first).filter(|halo| is_long(halo) && forgets(chain, frames)),
            |halo| Some(halo * GROWTH),
        );
        halos.take_while(is_long).take(3).map(move |halo| {
            let overlap = if both_ways { 2 * halo } else { halo };
            let needed = frames.div_ceil(lanes * STRIDES.end * halo).next_multiple_of(2);
            let tiles = needed.min(frames / (lanes * STRIDES.start * halo));
            Self {
                frames,
                lanes,
                halo,
                overlap,
                stride: (frames - overlap).div_ceil(tiles * lanes).next_multiple_of(halo),
            }
        })
    }

    /// Two short windows at the start of the sequence, with one seam under the same halo.
    pub(super) fn probe(self) -> Self {
        Self { frames: 3 * self.halo, lanes: 1, stride: self.halo, overlap: self.halo, ..self }
    }

    /// The same cut of as many whole windows as leave `spare` frames over, and the frames from its
    /// first seam to its last.
    pub fn shortened(self, spare: usize) -> (Self, Range<usize>) {
        let frames = self.frames - spare - (self.frames - spare - self.overlap) % self.stride;
        (Self { frames, ..self }, self.halo..frames)
    }

    /// Has `work` do each tile of windows, with its shares of `out`, which holds `per_frame` values
    /// for each frame. Returns the sum of what `work` found, if every seam holds.
    pub fn run<'a, O: Observation + ?Sized, F: Float, T: Send, S: Summand>(
        self,
        whole: &Tile<'a, O, F>,
        executor: &impl Executor,
        (mut out, per_frame): (&mut [T], usize),
        work: impl Fn(&Tile<'a, O, F>, &mut [Share<'_, T>], Seams) -> Option<S> + Sync,
    ) -> Option<S> {
        let Self { frames, lanes, halo, stride, overlap } = self;
        let count = (frames - overlap).div_ceil(stride);
        let window = |k: usize| k * stride..frames.min((k + 1) * stride + overlap);
        let mut tasks = Vec::new();
        for first in (0..count).step_by(lanes) {
            let members = first..count.min(first + lanes);
            let mut shares = Vec::new();
            for k in members.clone() {
                let steps = if k == 0 { 0 } else { halo }..if k + 1 == count {
                    window(k).len()
                } else {
                    halo + stride
                };
                shares.push(Share { out: out.split_off_mut(..steps.len() * per_frame)?, steps });
            }
            tasks.push((members, shares));
        }
        let work = |(members, shares): &mut (Range<usize>, Vec<_>)| {
            let tile = whole.windows(members.clone().map(window), lanes, halo);
            work(&tile, shares, Seams::at([halo, halo + stride]))
        };
        in_halves(&mut tasks, executor, &AtomicBool::new(false), &work)
    }
}

/// Whether `chain` is likely to forget where it started, within the halos of so many `frames`.
pub(super) fn forgets(chain: &Chain, frames: usize) -> bool {
    let is_dense = 4 * chain.prepared().edge_count() >= chain.states().pow(2);
    chain.states() == 1
        || (is_dense && !chain.is_left_to_right())
        || (frames >= LONG && is_close_knit(chain))
}

/// Whether each state is a few moves from state 0, both ways, and some state can follow itself.
fn is_close_knit(chain: &Chain) -> bool {
    let edges = || chain.prepared().edges();
    let mut linked = vec![[false; 2]; chain.states()];
    linked[0] = [true; 2];
    for _ in 0..FEW_MOVES {
        let before = linked.clone();
        edges().for_each(|(from, to)| {
            linked[to][0] |= before[from][0];
            linked[from][1] |= before[to][1];
        });
    }
    !linked.as_flattened().contains(&false) && edges().any(|(from, to)| from == to)
}

/// Joins the results of `tasks` along a tree that depends on their number alone. Once one has
/// `failed`, the others do not start.
fn in_halves<T: Send, S: Summand>(
    tasks: &mut [T],
    executor: &impl Executor,
    failed: &AtomicBool,
    work: &(impl Fn(&mut T) -> Option<S> + Sync),
) -> Option<S> {
    let joined = match tasks {
        _ if failed.load(Ordering::Relaxed) => None,
        [task] => work(task),
        _ => {
            let (first, second) = tasks.split_at_mut(tasks.len() / 2);
            let half = |half| in_halves(half, executor, failed, work);
            let (first, second) = executor.join(|| half(first), || half(second));
            first.zip(second).and_then(|(first, second)| first.plus(second))
        }
    };
    failed.fetch_or(joined.is_none(), Ordering::Relaxed);
    joined
}
