//! Online Viterbi. The best path into each state of the last frame is a survivor. Traced back, the
//! survivors merge, and what lies before the merge is a part of the best path whatever comes next.
//!
//! The states that they pass through at a frame only ever get fewer. So a trace stops at the first
//! frame where they are as many as before.

use std::collections::VecDeque;

use hmm_kernels::trellis::{Scores, Transitions, Viterbi, argmax};
use hmm_kernels::{Buffer, Columns};

use super::MOST_PENDING;
use super::feed::{Feed, Outcome, add_end, cannot_end, each_row, from_rows};
use crate::emission::Emission;
use crate::parameters::check_count;
use crate::{Hmm, Path, Result, Sequence};

/// Gives the states of the best path as soon as no later frame can change them.
///
/// It holds the frames that are undecided. They are few if the states are easy to tell apart, but in
/// a left-to-right chain they may be all; [`with_max_delay`](Self::with_max_delay) bounds them.
///
/// ```
/// use hmmkit::stream::OnlineViterbi;
/// # use hmmkit::{Chain, Hmm, emission::Normal};
///
/// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(0.0, 1.0)?, Normal::new(5.0, 1.0)?])?;
/// let mut decoder = OnlineViterbi::new(model);
/// assert_eq!(decoder.extend(&[0.1, -0.2, 2.6, 2.6])?, [0, 0]);
/// assert_eq!(decoder.extend(&[5.0, 4.9])?, [1, 1, 1]);
/// assert_eq!(decoder.finish()?.states, [1]);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OnlineViterbi<E> {
    model: Hmm<E>,
    feed: Feed,
    lattice: Lattice,
}

/// The undecided frames. The last frame always stays, for `finish` to end it.
#[derive(Clone, Debug)]
struct Lattice {
    max_delay: Option<usize>,
    frames: usize,
    /// The score of the best path into each state of the next frame, less `offset`.
    predicted: Vec<f64>,
    offset: f64,
    rows: VecDeque<Row>,
    /// Whether the first row is decided, and stays only because it was the last.
    is_first_given: bool,
    /// With a cap, the log-densities of those frames.
    log_densities: Vec<f64>,
}

#[derive(Clone, Debug)]
struct Row {
    /// The score of the best path into each state, less the best of them.
    scores: Box<[f64]>,
    /// How many states the survivors passed through when they were last traced.
    survivors: usize,
}

impl<E: Emission> OnlineViterbi<E> {
    /// A decoder that has seen no frame.
    pub fn new(model: Hmm<E>) -> Self {
        let (predicted, offset) = Viterbi::resume(model.chain().prepared(), &[]).take_frontier(0);
        let lattice = Lattice {
            max_delay: None,
            frames: 0,
            predicted,
            offset,
            rows: VecDeque::new(),
            is_first_given: false,
            log_densities: Vec::new(),
        };
        Self { model, feed: Feed::default(), lattice }
    }

    /// A decoder that gives each state at most `delay` frames late, from the best path at the time.
    /// It then keeps to that choice, so the path is legal but may not be the best, and a later frame,
    /// or the end, may be impossible that otherwise was not. Each forced state costs `delay` steps.
    ///
    /// # Errors
    /// If the delay is zero, or times the number of states is above 2²⁶.
    pub fn with_max_delay(model: Hmm<E>, delay: usize) -> Result<Self> {
        let delay = check_count("frames of delay", delay, MOST_PENDING / model.states())?;
        let mut decoder = Self::new(model);
        decoder.lattice.max_delay = Some(delay);
        Ok(decoder)
    }

    /// Takes one frame, and gives the next states of the path that are now decided.
    ///
    /// # Errors
    /// As [`Hmm::viterbi`]. The decoder is then as it was.
    pub fn push(&mut self, frame: &E::Observation) -> Result<Vec<usize>> {
        let (Self { model, feed, lattice }, mut decided) = (self, Vec::new());
        feed.frame(model, (lattice.frames, frame), |table| {
            lattice.take(model, table, &mut decided)
        })?;
        lattice.settle(model, &mut decided);
        Ok(decided)
    }

    /// The same for a chunk, all of whose scores it holds at once.
    ///
    /// # Errors
    /// As [`Hmm::viterbi`]. The decoder has then taken none of its frames.
    pub fn extend(
        &mut self,
        chunk: &(impl Sequence<E::Observation> + ?Sized),
    ) -> Result<Vec<usize>> {
        let (Self { model, feed, lattice }, mut decided) = (self, Vec::new());
        // Without a cap the rows may be many, but they only grow until all is read.
        let (held, is_capped) = (lattice.rows.len(), lattice.max_delay.is_some());
        let mut saved = Lattice {
            predicted: lattice.predicted.clone(),
            rows: if is_capped { lattice.rows.clone() } else { VecDeque::new() },
            log_densities: lattice.log_densities.clone(),
            ..*lattice
        };
        let index = lattice.frames;
        if let Err(error) =
            feed.chunk(model, (index, chunk), |table| lattice.take(model, table, &mut decided))
        {
            if !is_capped {
                saved.rows = std::mem::take(&mut lattice.rows);
                saved.rows.truncate(held);
            }
            *lattice = saved;
            return Err(error);
        }
        lattice.settle(model, &mut decided);
        Ok(decided)
    }

    /// The rest of the path if the sequence ends here, with the log-probability of the whole.
    ///
    /// # Errors
    /// If it cannot end here.
    pub fn finish(&self) -> Result<Path> {
        let Lattice { rows, offset, frames, .. } = &self.lattice;
        let Some(last) = rows.back() else {
            return Ok(Path { states: Vec::new(), log_probability: 0.0 });
        };
        let mut scores = last.scores.to_vec();
        add_end(&self.model, &mut scores);
        let state = argmax(scores.iter().copied().enumerate());
        if scores[state] == f64::NEG_INFINITY {
            return Err(cannot_end(*frames));
        }
        let states = self.lattice.path_to(self.model.chain().prepared(), rows.len() - 1, state);
        let states = states[usize::from(self.lattice.is_first_given)..].to_vec();
        Ok(Path { states, log_probability: offset + scores[state] })
    }
}

impl Row {
    fn best_way_into(&self, transitions: &Transitions, next: usize) -> usize {
        argmax(transitions.moves_into(next).map(|(state, log)| (state, self.scores[state] + log)))
    }
}

impl Lattice {
    fn take<E>(
        &mut self,
        model: &Hmm<E>,
        table: Columns<'_, f64>,
        decided: &mut Vec<usize>,
    ) -> Outcome {
        let Some(delay) = self.max_delay else {
            return self.add_rows(model, table).inspect(|()| self.frames += table.column(0).len());
        };
        let (states, mut buffer) = (model.states(), Buffer::default());
        each_row(table, |row| {
            self.add_rows(model, from_rows(&mut buffer, states, row))?;
            self.log_densities.extend(row);
            self.frames += 1;
            self.settle(model, decided);
            if self.rows.len() > delay {
                self.commit(model, decided)?;
            }
            Ok(())
        })
    }

    /// Adds the rows of a table, or none if a step is impossible.
    fn add_rows<E>(&mut self, model: &Hmm<E>, table: Columns<'_, f64>) -> Outcome {
        let (mut pass, mut scores) =
            (Viterbi::resume(model.chain().prepared(), &self.predicted), Scores::default());
        scores.keep(table.column(0).len());
        model.backend().kernels().viterbi(&mut pass, table, &mut scores);
        pass.outcome(0)?;
        let (predicted, offset) = pass.take_frontier(0);
        (self.predicted, self.offset) = (predicted, self.offset + offset);
        self.rows.extend(
            scores.rows(model.states()).map(|row| Row { scores: row.into(), survivors: 0 }),
        );
        Ok(())
    }

    /// Gives the states that all survivors agree on.
    fn settle<E>(&mut self, model: &Hmm<E>, decided: &mut Vec<usize>) {
        let (Some(last), transitions) = (self.rows.back(), model.chain().prepared()) else {
            return;
        };
        let mut states: Vec<_> =
            (0..model.states()).filter(|&state| last.scores[state] > f64::NEG_INFINITY).collect();
        let last = self.rows.len() - 1;
        for frame in (0..=last).rev() {
            let row = &mut self.rows[frame];
            if frame < last {
                states.iter_mut().for_each(|state| *state = row.best_way_into(transitions, *state));
                states.sort_unstable();
                states.dedup();
            }
            if let [state] = states[..] {
                decided.extend(
                    &self.path_to(transitions, frame, state)[usize::from(self.is_first_given)..],
                );
                let done = last.min(frame + 1);
                self.is_first_given = frame == last;
                self.rows.drain(..done);
                self.log_densities.drain(..self.log_densities.len().min(done * model.states()));
                return;
            }
            if std::mem::replace(&mut row.survivors, states.len()) == states.len() {
                return;
            }
        }
    }

    /// Decides the first frame from the best path so far, and scores the others again, given that.
    fn commit<E>(&mut self, model: &Hmm<E>, decided: &mut Vec<usize>) -> Outcome {
        let (transitions, last) = (model.chain().prepared(), self.rows.len() - 1);
        let leader = argmax(self.rows[last].scores.iter().copied().enumerate());
        let state = self.path_to(transitions, last, leader)[0];
        decided.push(state);

        let (best, rest) = (self.offset, self.log_densities.split_off(model.states()));
        self.predicted = model.chain().transitions_from(state).to_vec();
        model.backend().kernels().ln(&mut self.predicted);
        self.rows.clear();
        self.add_rows(model, from_rows(&mut Buffer::default(), model.states(), &rest))?;
        // The leader is still the leader, so its score stands.
        (self.offset, self.log_densities) = (best, rest);
        self.settle(model, decided);
        Ok(())
    }

    /// The best path through the undecided frames that is in `state` at `frame`, up to there.
    fn path_to(&self, transitions: &Transitions, frame: usize, state: usize) -> Vec<usize> {
        let mut path = vec![state; frame + 1];
        for frame in (0..frame).rev() {
            path[frame] = self.rows[frame].best_way_into(transitions, path[frame + 1]);
        }
        path
    }
}
