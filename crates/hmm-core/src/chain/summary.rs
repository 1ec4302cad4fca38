//! What a chain does when left to itself: where it settles, and how long it stays.

use super::{Chain, stationary};
use crate::Result;
use crate::parameters::{MAX_STEPS, check_count};

impl Chain {
    /// The distribution `π` with `π A = π`: the share of frames in each state, in the long run. A
    /// chain that ends is taken to start again.
    ///
    /// # Errors
    /// If there are several, because some states lead to no common state. [`long_run`](Self::long_run)
    /// still has an answer then.
    pub fn stationary(&self) -> Result<Vec<f64>> {
        stationary::distribution(&self.restarting())
    }

    /// The expected share of frames in each state in the long run, from the initial distribution.
    ///
    /// It is the [`stationary`](Self::stationary) distribution where that is unique. Otherwise each
    /// closed class of states has its own, and counts by the probability of falling into it.
    ///
    /// ```
    /// # use hmmkit::Chain;
    /// let fork = Chain::new([[0.0, 0.25, 0.75], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])?.with_initial([1.0, 0.0, 0.0])?;
    /// assert!(fork.stationary().is_err());
    /// assert_eq!(fork.long_run(), [0.0, 0.25, 0.75]);
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    pub fn long_run(&self) -> Vec<f64> {
        stationary::limit(self.initial(), &self.restarting())
    }

    /// The expected length of a stay in each state: `1 / (1 − A(i, i))`. It is infinite for a state
    /// that is never left.
    pub fn dwell_times(&self) -> Vec<f64> {
        // Summing the ways out keeps the digits that the subtraction would lose.
        let dwell = |state| {
            let mut ways_out = self.outcomes(state);
            ways_out[state] = 0.0;
            ways_out.iter().sum::<f64>().recip()
        };
        (0..self.states()).map(dwell).collect()
    }

    /// The expected number of the first `frames` frames that are in each state. If the chain ends,
    /// they sum to less.
    ///
    /// # Errors
    /// If `frames` is zero or above [`MAX_STEPS`].
    pub fn occupancy(&self, frames: usize) -> Result<Vec<f64>> {
        let edges: Vec<_> = self.prepared().edges().collect();
        let (mut totals, mut now) = (vec![0.0; self.states()], self.initial().to_vec());
        let mut next = totals.clone();
        for _ in 0..check_count("frames", frames, MAX_STEPS)? {
            totals.iter_mut().zip(&now).for_each(|(total, now)| *total += now);
            next.fill(0.0);
            for &(from, to) in edges.iter().filter(|&&(from, _)| now[from] >= f64::MIN_POSITIVE) {
                next[to] += now[from] * self.transitions_from(from)[to];
            }
            std::mem::swap(&mut now, &mut next);
        }
        Ok(totals)
    }

    /// The transitions, where an end leads to a new start.
    fn restarting(&self) -> Vec<Vec<f64>> {
        let row = |(state, moves): (usize, &[f64])| {
            let end = self.end().map_or(0.0, |end| end[state]);
            moves.iter().zip(self.initial()).map(|(direct, start)| direct + end * start).collect()
        };
        self.transitions().enumerate().map(row).collect()
    }
}
