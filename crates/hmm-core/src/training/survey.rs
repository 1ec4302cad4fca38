//! A sample of a corpus, from which starts and floors are taken.

use std::fmt;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::emission::{Block, Observation};
use crate::inference::Tile;
use crate::{Backend, Error, Float, Result};

/// Enough frames to place a few dozen states. A larger model takes `FRAMES_PER_STATE` for each.
const FRAMES: usize = 4096;
const FRAMES_PER_STATE: usize = 64;

/// Frames from all over a corpus, in order: all of them, if they are few.
pub struct Survey<'a, O: Observation + ?Sized + 'a> {
    store: O::Store<'a>,
    backend: Backend,
    /// How far through its sequence each frame is, from 0 to 1.
    pub(super) progress: Vec<f64>,
    /// The number of frames in the whole corpus.
    pub(super) frames: usize,
}

impl<'a, O: Observation + ?Sized> Survey<'a, O> {
    /// Surveys `tiles` for a model of `states` states.
    ///
    /// # Errors
    /// If there are no frames, or a sampled one is infinite.
    pub fn new<F: Float>(
        tiles: &[Tile<'a, O, F>],
        states: usize,
        backend: Backend,
    ) -> Result<Self> {
        let frames: usize = tiles.iter().flat_map(Tile::lengths).sum();
        if frames == 0 {
            return Err(Error::Empty("frames to train on"));
        }
        // One frame from each of equal stretches. Even steps could fall in with a period of the data.
        let count = frames.min(FRAMES.max(FRAMES_PER_STATE * states));
        let mut rng = StdRng::seed_from_u64(0);
        let boundary = |stretch: usize| (stretch as u128 * frames as u128 / count as u128) as usize;
        let mut wanted = (0..count)
            .map(|stretch| rng.random_range(boundary(stretch)..boundary(stretch + 1)))
            .peekable();

        let (mut picks, mut progress, mut start) = (Vec::new(), Vec::new(), 0);
        for tile in tiles {
            for (lane, &length) in tile.lengths().iter().enumerate() {
                while let Some(frame) = wanted.next_if(|&frame| frame < start + length) {
                    picks.push((tile, lane, frame - start));
                    progress.push(((frame - start) as f64 + 0.5) / length as f64);
                }
                start += length;
            }
        }

        let mut store = O::Store::default();
        let frame = |position: usize| picks[position].0.frame(picks[position].1, picks[position].2);
        O::gather(&mut store, backend, (count, tiles[0].width), true, frame).map_err(
            |(position, column, value)| {
                let (tile, lane, frame) = picks[position];
                Error::InfiniteObservation { at: tile.place(lane, frame), column, value }
            },
        )?;
        Ok(Self { store, backend, progress, frames })
    }

    pub(super) fn block(&self) -> Block<'_, O> {
        O::block(&self.store, self.backend)
    }
}

impl<O: Observation + ?Sized> fmt::Debug for Survey<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Survey")
            .field("sampled", &self.progress.len())
            .field("frames", &self.frames)
            .finish()
    }
}
