//! The hidden part of a model: where it starts and how it moves.

mod stationary;

use std::fmt;
use std::sync::Arc;

use hmm_kernels::trellis::Transitions;
use rand::Rng;

use crate::parameters::{Range, check, check_count, distribution, draw};
use crate::{Backend, IntoMatrix, IntoVector, MAX_STATES, Result};

/// A Markov chain: an initial distribution and a transition matrix.
///
/// Zeros are found from the matrix itself, so a banded or sparse chain costs what its other entries
/// cost. Clones share their data.
///
/// ```
/// # use hmmkit::Chain;
/// let chain = Chain::new([[0.9, 0.1], [0.3, 0.7]])?;
/// assert_eq!(chain.initial(), [0.5, 0.5]);
///
/// let settled = chain.with_stationary_initial()?;
/// assert!((settled.initial()[0] - 0.75).abs() < 1e-15);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone)]
pub struct Chain {
    initial: Arc<[f64]>,
    /// Row-major.
    matrix: Arc<Vec<f64>>,
    prepared: Arc<Transitions>,
}

impl Chain {
    /// A chain whose row `i` holds the moves out of state `i`. It starts in each state equally often.
    ///
    /// # Errors
    /// If the matrix is not square, an entry is negative, or a row is more than 2% from summing to
    /// one. A row that is nearer than that is normalised.
    pub fn new(transitions: impl IntoMatrix) -> Result<Self> {
        let rows = transitions.to_rows();
        let states = check_count("states", rows.len(), MAX_STATES)?;
        let mut matrix = Vec::new();
        for (index, row) in rows.into_iter().enumerate() {
            matrix.extend(distribution(format_args!("transitions[{index}]"), row, states)?);
        }
        Ok(Self::from_valid(Backend::best(), &vec![1.0 / states as f64; states], Arc::new(matrix)))
    }

    /// A chain that stays with probability `stay`, and otherwise moves to any other state.
    ///
    /// # Errors
    /// If `stay` is not a probability, or `states` is zero or above [`MAX_STATES`].
    pub fn ergodic(states: usize, stay: f64) -> Result<Self> {
        Self::preset(states, stay, |from, to| match states {
            1 => 1.0,
            _ if from == to => stay,
            _ => (1.0 - stay) / (states - 1) as f64,
        })
    }

    /// A chain that starts in state 0, stays with probability `stay`, and otherwise moves to the
    /// next state. It never leaves the last.
    ///
    /// # Errors
    /// If `stay` is not a probability, or `states` is zero or above [`MAX_STATES`].
    pub fn left_to_right(states: usize, stay: f64) -> Result<Self> {
        let chain = Self::preset(states, stay, |from, to| match to.checked_sub(from) {
            Some(0) if to + 1 == states => 1.0,
            Some(0) => stay,
            Some(1) => 1.0 - stay,
            _ => 0.0,
        })?;
        chain.with_initial((0..states).map(|state| f64::from(state == 0)).collect::<Vec<_>>())
    }

    fn preset(states: usize, stay: f64, entry: impl Fn(usize, usize) -> f64) -> Result<Self> {
        check_count("states", states, MAX_STATES)?;
        check("stay", stay, Range::Probability)?;
        let matrix = (0..states * states).map(|index| entry(index / states, index % states));
        Ok(Self::from_valid(
            Backend::best(),
            &vec![1.0 / states as f64; states],
            Arc::new(matrix.collect()),
        ))
    }

    pub(crate) fn from_valid(backend: Backend, initial: &[f64], matrix: Arc<Vec<f64>>) -> Self {
        let prepared = Arc::new(Transitions::new(backend, initial, &matrix));
        Self { initial: initial.into(), matrix, prepared }
    }

    /// The same chain with this distribution of its first state.
    ///
    /// # Errors
    /// As for a row of [`new`](Self::new).
    pub fn with_initial(self, initial: impl IntoVector) -> Result<Self> {
        let initial = distribution("initial", initial.to_vector(), self.states())?;
        Ok(Self::from_valid(self.backend(), &initial, self.matrix))
    }

    /// The same chain, started from the distribution that its transitions leave unchanged.
    ///
    /// # Errors
    /// If there are several, because some states lead to no common state.
    pub fn with_stationary_initial(self) -> Result<Self> {
        let initial = stationary::distribution(self.states(), &self.matrix)?;
        self.with_initial(initial)
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.initial.len()
    }

    /// The probability of starting in each state.
    pub fn initial(&self) -> &[f64] {
        &self.initial
    }

    /// The probability of each move out of `state`.
    ///
    /// # Panics
    /// If there is no such state.
    pub fn transitions_from(&self, state: usize) -> &[f64] {
        &self.matrix[state * self.states()..][..self.states()]
    }

    /// The rows of the transition matrix.
    pub fn transitions(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.matrix.chunks_exact(self.states())
    }

    /// Draws a path of `len` states.
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R, len: usize) -> Vec<usize> {
        let mut next = self.initial();
        let step = |_| {
            let state = draw(rng, next, 1.0);
            next = self.transitions_from(state);
            state
        };
        (0..len).map(step).collect()
    }

    pub(crate) fn backend(&self) -> Backend {
        self.prepared.backend()
    }

    pub(crate) fn with_backend(self, backend: Backend) -> Self {
        Self::from_valid(backend, &self.initial, self.matrix)
    }

    pub(crate) fn prepared(&self) -> &Transitions {
        &self.prepared
    }

    /// Whether no move goes to a lower state.
    pub fn is_left_to_right(&self) -> bool {
        self.prepared.edges().all(|(from, to)| from <= to)
    }
}

impl PartialEq for Chain {
    fn eq(&self, other: &Self) -> bool {
        self.initial == other.initial && self.matrix == other.matrix
    }
}

impl fmt::Debug for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let transitions: Vec<_> = self.transitions().collect();
        f.debug_struct("Chain")
            .field("initial", &self.initial)
            .field("transitions", &transitions)
            .finish()
    }
}
