//! The `n` best paths, from the rows `δ` of one Viterbi pass.
//!
//! The way back from any state follows the best predecessor. Taking another, `i`, into state `j`
//! loses `maxₖ (δ(k) + ln A(k, j)) − (δ(i) + ln A(i, j))`. Each path but the best is a better path
//! with one more such detour, earlier than any it has. So tracing a path also lists its successors.

use std::collections::BTreeSet;
use std::ops::Range;

use hmm_kernels::trellis::{Scores, Transitions, argmax};

use super::viterbi::walk;
use super::{Path, Reader, Seams, Serial, Tile};
use crate::emission::Emission;
use crate::parameters::check_paths;
use crate::{Hmm, Result, Sequence};

/// A path that leaves an earlier one. They sort by their loss.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Detour {
    /// The bits of a float that is not negative, which sort as it does.
    loss: u64,
    parent: usize,
    frame: usize,
    state: usize,
}

struct Search<'a> {
    transitions: &'a Transitions,
    /// The best detours that are still to be taken: no more than are `wanted`.
    detours: BTreeSet<Detour>,
    wanted: usize,
}

impl Search<'_> {
    /// Fills in the frames of a `segment` that come before the frame of `from`, and notes the
    /// detours on the way. `from.parent` is this path's own number.
    fn trace(
        &mut self,
        from: Detour,
        (segment, scores): (Range<usize>, &Scores),
        path: &mut [usize],
    ) {
        let rows = segment.zip(scores.rows(self.transitions.states()));
        for (frame, row) in rows.rev().filter(|&(frame, _)| frame < from.frame) {
            let here = Detour { frame, ..from };
            path[frame] = match path.get(frame + 1) {
                Some(&next) => {
                    let moves = self.transitions.moves_into(next);
                    self.choose(here, moves.map(|(state, log)| (state, row[state] + log)))
                }
                None => self.choose(here, row.iter().copied().enumerate()),
            };
        }
    }

    fn choose(
        &mut self,
        here: Detour,
        options: impl Iterator<Item = (usize, f64)> + Clone,
    ) -> usize {
        let winner = argmax(options.clone());
        let best = options.clone().map(|(_, score)| score).fold(f64::MIN, f64::max);
        let mut bar = self.bar();
        for (state, score) in options {
            let loss = f64::from_bits(here.loss) + (best - score);
            if loss < bar && state != winner {
                self.detours.insert(Detour { loss: loss.to_bits(), state, ..here });
                if self.detours.len() > self.wanted {
                    self.detours.pop_last();
                }
                bar = self.bar();
            }
        }
        winner
    }

    /// The loss that a new detour must stay under.
    fn bar(&self) -> f64 {
        match self.detours.last() {
            _ if self.detours.len() < self.wanted => f64::INFINITY,
            worst => worst.map_or(0.0, |worst| f64::from_bits(worst.loss)),
        }
    }
}

impl<E: Emission> Hmm<E> {
    /// The `count` likeliest paths, best first, or all that are possible if they are fewer.
    ///
    /// ```
    /// # use hmmkit::{Chain, Hmm, emission::Normal};
    /// let model = Hmm::new(Chain::left_to_right(2, 0.5)?, [Normal::new(0.0, 1.0)?, Normal::new(4.0, 1.0)?])?;
    /// let paths = model.best_paths(&[0.0, 2.1, 4.0], 10)?;
    /// let states: Vec<_> = paths.into_iter().map(|path| path.states).collect();
    /// assert_eq!(states, [[0, 1, 1], [0, 0, 1], [0, 0, 0]]);
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`viterbi`](Self::viterbi), and if `count` is zero or above [`MAX_PATHS`](crate::MAX_PATHS).
    pub fn best_paths(
        &self,
        sequence: &(impl Sequence<E::Observation> + ?Sized),
        count: usize,
    ) -> Result<Vec<Path>> {
        let tile = Tile::alone(sequence, self.width())?;
        let (transitions, frames) = (self.chain().prepared(), tile.steps());
        let wanted = check_paths(count, frames)?;
        let mut search = Search { transitions, detours: BTreeSet::new(), wanted };
        let (mut reader, mut scores) =
            (Reader::new(&tile, self.backend(), self.states()), Scores::default());
        let (mut paths, mut best, mut is_whole) = (Vec::<Path>::new(), 0.0, false);

        let mut next = Some(Detour { loss: 0, parent: 0, frame: frames, state: 0 });
        while let Some(detour) = next {
            let mut states = paths
                .get(detour.parent)
                .map_or_else(|| vec![0; frames], |parent| parent.states.clone());
            states.get_mut(detour.frame).into_iter().for_each(|state| *state = detour.state);
            let from = Detour { parent: paths.len(), ..detour };
            search.wanted -= 1;
            if is_whole {
                search.trace(from, (0..frames, &scores), &mut states);
            } else {
                // Rows that are too many to keep are made again for each path.
                let seams = &mut Seams::default();
                let pass = walk(
                    self,
                    &tile,
                    &Serial,
                    &mut reader,
                    &mut scores,
                    seams,
                    |_, segment, scores| {
                        is_whole = segment.len() == frames;
                        search.trace(from, (segment, scores), &mut states);
                    },
                )?;
                best = reader.verdict(self, 0, pass.outcome(0))??;
            }
            paths.push(Path { states, log_probability: best - f64::from_bits(detour.loss) });
            next = search.detours.pop_first();
        }
        Ok(paths)
    }
}
