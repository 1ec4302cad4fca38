//! One long sequence as many overlapping windows, which fill vectors and threads as a corpus does.
//!
//! Most chains forget where they started. So a window that starts a halo of frames early reaches
//! its own frames with the same row, up to a constant, as a pass from frame 0 would. That is not
//! assumed but checked at each [seam](super::seams). If a check fails the halo grows, and in the end
//! the sequence is walked straight through.

use std::ops::Range;

use super::Tile;
use super::seams::{Seams, Stretch};
use crate::{Chain, Float, Observation};

/// The first halo to try is about this share of the sequence, within these bounds. Halos are powers
/// of two and strides their multiples, so that seams fall between blocks.
const FIRST_HALO: (usize, Range<usize>) = (256, 32..256);
/// The next halo to try is this many times longer.
const GROWTH: usize = 4;
/// Strides in halos. Shorter ones repeat too much, and longer ones leave the cache.
const STRIDES: Range<usize> = 6..24;

/// Where independent pieces of work run.
pub trait Executor: Sync {
    /// `work` of each item, in order; or `None`, perhaps early, if that is any result.
    fn try_map<I: Send, T: Send>(
        &self,
        items: Vec<I>,
        work: impl Fn(I) -> Option<T> + Send + Sync,
    ) -> Option<Vec<T>>;
}

/// The calling thread.
pub(super) struct Serial;

impl Executor for Serial {
    fn try_map<I: Send, T: Send>(
        &self,
        items: Vec<I>,
        work: impl Fn(I) -> Option<T> + Send + Sync,
    ) -> Option<Vec<T>> {
        items.into_iter().map(work).collect()
    }
}

/// One way to cut a sequence. Window `k` starts at frame `k · stride`.
#[derive(Clone, Copy)]
pub(super) struct Windows {
    frames: usize,
    lanes: usize,
    halo: usize,
    stride: usize,
    /// The halo, and for a pass that also goes backwards, another after the window's own frames.
    overlap: usize,
}

/// The part of a result that one window gives.
pub(super) struct Share<'o, T> {
    /// The window's own steps.
    pub steps: Range<usize>,
    pub out: &'o mut [T],
}

impl Windows {
    /// The cuts to try on `tile`, in tiles of `lanes` windows. There are none unless it is one long
    /// sequence and the chain is likely to forget.
    pub fn cuts<O: Observation + ?Sized, F: Float>(
        chain: &Chain,
        tile: &Tile<'_, O, F>,
        lanes: usize,
        both_ways: bool,
    ) -> impl Iterator<Item = Self> + use<O, F> {
        let frames = if tile.lanes == 1 { tile.steps() } else { 0 };
        let is_long = move |halo: &usize| frames >= lanes.max(f64::LANES) * STRIDES.start * halo;
        let first =
            1 << (frames / FIRST_HALO.0).clamp(FIRST_HALO.1.start, FIRST_HALO.1.end).ilog2();
        let mixes = || {
            4 * chain.prepared().edge_count() >= chain.states().pow(2) && !chain.is_left_to_right()
        };
        let halos =
            std::iter::successors(Some(first).filter(|halo| is_long(halo) && mixes()), |halo| {
                Some(halo * GROWTH)
            });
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

    /// Has `work` do each tile of windows, with its shares of `out`, which holds `per_frame` values
    /// for each frame. Returns the score of the whole, if every seam holds.
    pub fn run<'a, O: Observation + ?Sized, F: Float, T: Send>(
        self,
        whole: &Tile<'a, O, F>,
        executor: &impl Executor,
        (mut out, per_frame): (&mut [T], usize),
        work: impl Fn(&Tile<'a, O, F>, &mut [Share<'_, T>], Seams) -> Option<Stretch> + Send + Sync,
    ) -> Option<f64> {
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
            tasks.push((whole.windows(members.map(window), lanes, halo), shares));
        }
        let work = |(tile, mut shares): (Tile<'a, O, F>, Vec<_>)| {
            work(&tile, &mut shares, Seams::at([halo, halo + stride]))
        };
        Stretch::join(executor.try_map(tasks, work)?).map(Stretch::score)
    }
}
