//! Pairs of consecutive states: `ξₜ(i, j) = P(state i at t | state j next, frames up to t) · γₜ₊₁(j)`.

use hmm_kernels::trellis::Backward;
use nalgebra::DMatrix;

use super::posterior_paths::{Origins, alpha_backwards};
use super::{Posterior, Seams, Serial, Tile, forward_backward};
use crate::emission::Emission;
use crate::{Chain, Hmm, Result, Sequence};

/// The joint probabilities of consecutive states, given a whole sequence. Each frame's are computed
/// when asked for, so this holds only two rows a frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Pairs {
    chain: Chain,
    log_alpha: Vec<f64>,
    smoothed: Posterior,
}

impl Pairs {
    /// Entry `(i, j)` is the probability of state `i` at `frame` and state `j` at the next. There
    /// is none from the last frame on.
    pub fn frame(&self, frame: usize) -> Option<DMatrix<f64>> {
        let (states, next) =
            (self.chain.states(), self.smoothed.frames().nth(frame.checked_add(1)?)?);
        let (mut pairs, mut origins) = (DMatrix::zeros(states, states), Origins::default());
        for (to, &probability) in next.iter().enumerate().filter(|(_, p)| **p > 0.0) {
            origins.set(
                self.chain.prepared(),
                &self.log_alpha[frame * states..][..states],
                Some(to),
            );
            for (&from, share) in origins.states.iter().zip(&origins.probabilities) {
                pairs[(from, to)] = share * probability;
            }
        }
        Some(pairs)
    }

    /// The probabilities of single states.
    pub fn smoothed(&self) -> &Posterior {
        &self.smoothed
    }
}

impl<E: Emission> Hmm<E> {
    /// As [`smooth`](Self::smooth), for pairs of consecutive states.
    ///
    /// ```
    /// # use hmmkit::{Chain, Hmm, emission::Normal};
    /// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(0.0, 1.0)?, Normal::new(9.0, 1.0)?])?;
    /// let pairs = model.smooth_pairs(&[0.0, 4.5, 9.0])?;
    /// // The change comes after frame 0 or after frame 1.
    /// assert!((pairs.frame(0).unwrap()[(0, 1)] - 0.5).abs() < 1e-9);
    /// assert_eq!(pairs.frame(2), None);
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`smooth`](Self::smooth).
    pub fn smooth_pairs(
        &self,
        sequence: &(impl Sequence<E::Observation> + ?Sized),
    ) -> Result<Pairs> {
        let tile = Tile::alone(sequence, self.width())?;
        let mut log_alpha = vec![0.0; tile.steps() * self.states()];
        alpha_backwards(self, &tile, |frame, history, step| {
            history.log_row(step, &mut log_alpha[frame * self.states()..][..self.states()]);
        })?;
        Ok(Pairs { chain: self.chain().clone(), log_alpha, smoothed: self.smooth(sequence)? })
    }

    /// Entry `(i, j)` is the expected number of moves from state `i` to state `j`, given the sequence.
    ///
    /// # Errors
    /// As [`smooth`](Self::smooth).
    pub fn expected_transitions(
        &self,
        sequence: &(impl Sequence<E::Observation> + ?Sized),
    ) -> Result<DMatrix<f64>> {
        let (tile, transitions) = (Tile::alone(sequence, self.width())?, self.chain().prepared());
        let mut backward = Backward::new(transitions, tile.lengths(), Some(&[1.0]));
        let counting = (&mut backward, |_, _| true);
        forward_backward(self, &tile, &Serial, counting, &mut Seams::default(), |_, _, _| Ok(()))?
            .remove(0)?;
        let mut by_edge = vec![0.0; transitions.edge_count()];
        backward.add_counts(1.0, &mut by_edge);
        let mut counts = DMatrix::zeros(self.states(), self.states());
        transitions.edges().zip(by_edge).for_each(|(edge, count)| counts[edge] = count);
        Ok(counts)
    }
}
