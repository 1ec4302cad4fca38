//! The hidden part of a model: where it starts and how it moves.

mod stationary;
mod summary;

use std::fmt;
use std::sync::{Arc, OnceLock};

use hmm_kernels::trellis::Transitions;
use rand::{Rng, RngExt};

use crate::parameters::{Range, check, check_count, check_each, check_length, distribution, draw};
use crate::{Backend, Error, IntoMatrix, IntoVector, MAX_STATES, Result};

/// A Markov chain: an initial distribution, a transition matrix and, optionally, end probabilities.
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
    /// Row-major. Training works on the moves alone, so its chains seldom need this.
    matrix: Arc<OnceLock<Vec<f64>>>,
    end: Option<Arc<[f64]>>,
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
        let row = |(index, row)| distribution(format_args!("transitions[{index}]"), row, states);
        Ok(Self::uniform_start(rows.into_iter().enumerate().map(row).collect::<Result<Vec<_>>>()?))
    }

    /// A chain that stops after state `i` with probability `end[i]`. A sequence's probability then
    /// includes its stopping, so it can only finish in a state whose entry is not zero.
    ///
    /// ```
    /// # use hmmkit::{Chain, Hmm};
    /// let word = Hmm::precomputed(Chain::with_end([[0.5, 0.5], [0.0, 0.9]], [0.0, 0.1])?);
    /// // The frames favour state 0, but the word must finish in state 1.
    /// assert_eq!(word.viterbi(&[[0.0, -9.0]; 3])?.states[2], 1);
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`new`](Self::new), where a row and its end probability sum to one; and if no state can end.
    pub fn with_end(transitions: impl IntoMatrix, end: impl IntoVector) -> Result<Self> {
        let (mut rows, end) = (transitions.to_rows(), end.to_vector());
        let states = check_count("states", rows.len(), MAX_STATES)?;
        check_length("end", end.len(), states)?;
        check_each("end", &end, Range::NonNegative)?;
        if end.iter().all(|&probability| probability == 0.0) {
            return Err(Error::Conflict("every end probability is zero, so no sequence could end"));
        }
        for (index, (row, end)) in rows.iter_mut().zip(end).enumerate() {
            check_length(format_args!("transitions[{index}]"), row.len(), states)?;
            check_each(format_args!("transitions[{index}]"), row, Range::NonNegative)?;
            let name = format_args!("transitions[{index}] with end[{index}]");
            *row = distribution(name, [&row[..], &[end]].concat(), states + 1)?;
        }
        Ok(Self::uniform_start(rows))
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
        Ok(Self::uniform_start(
            (0..states).map(|from| (0..states).map(|to| entry(from, to)).collect()),
        ))
    }

    fn uniform_start(
        outcomes: impl IntoIterator<Item = Vec<f64>, IntoIter: ExactSizeIterator>,
    ) -> Self {
        let outcomes = outcomes.into_iter();
        Self::from_valid(
            Backend::best(),
            &vec![1.0 / outcomes.len() as f64; outcomes.len()],
            outcomes,
        )
    }

    /// From rows as [`outcomes`](Self::outcomes) gives them.
    pub(crate) fn from_valid(
        backend: Backend,
        initial: &[f64],
        outcomes: impl IntoIterator<Item = Vec<f64>>,
    ) -> Self {
        let (mut matrix, mut end) = (Vec::with_capacity(initial.len().pow(2)), Vec::new());
        for row in outcomes {
            matrix.extend(&row[..initial.len()]);
            end.extend(&row[initial.len()..]);
        }
        Self {
            prepared: Arc::new(Transitions::new(backend, initial, &matrix)),
            matrix: Arc::new(matrix.into()),
            end: (!end.is_empty()).then(|| end.into()),
        }
    }

    /// The chain in which this one's moves have these `probabilities`.
    pub(crate) fn reweighted(
        &self,
        initial: &[f64],
        probabilities: Vec<f64>,
        end: Option<Arc<[f64]>>,
    ) -> Self {
        let prepared = Arc::new(self.prepared.reweighted(initial, probabilities));
        Self { matrix: Arc::default(), end, prepared }
    }

    fn matrix(&self) -> &[f64] {
        self.matrix.get_or_init(|| {
            let (states, mut matrix) = (self.states(), vec![0.0; self.states().pow(2)]);
            for ((from, to), &probability) in
                self.prepared.edges().zip(self.prepared.probabilities())
            {
                matrix[from * states + to] = probability;
            }
            matrix
        })
    }

    /// What can follow a state: its moves and then, if the chain has one, its end probability.
    pub(crate) fn outcomes(&self, state: usize) -> Vec<f64> {
        let end = self.end().map(|end| end[state]);
        self.transitions_from(state).iter().copied().chain(end).collect()
    }

    /// The same chain, which can stop in these `states` alone, each time with this `probability`.
    /// Their moves shrink to make room.
    ///
    /// ```
    /// # use hmmkit::Chain;
    /// let word = Chain::left_to_right(3, 0.75)?.ending_in([2], 0.25)?;
    /// assert_eq!(word.end(), Some(&[0.0, 0.0, 0.25][..]));
    /// assert_eq!(word.dwell_times(), [4.0; 3]);
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If it has end probabilities already, a state does not exist, or none could end.
    pub fn ending_in(
        self,
        states: impl IntoIterator<Item = usize>,
        probability: f64,
    ) -> Result<Self> {
        if self.end.is_some() {
            return Err(Error::Conflict("the chain has end probabilities already"));
        }
        check("the end probability", probability, Range::Probability)?;
        let mut end = vec![0.0; self.states()];
        for state in states {
            let missing = Error::NoSuchState { at: None, state, states: self.states() };
            *end.get_mut(state).ok_or(missing)? = probability;
        }
        let shrunk = |(row, end): (&[f64], &f64)| row.iter().map(|p| p * (1.0 - end)).collect();
        let rows: Vec<Vec<_>> = self.transitions().zip(&end).map(shrunk).collect();
        Ok(Self::with_end(rows, end)?.prepared_for(self.backend(), self.initial()))
    }

    /// The same chain with this distribution of its first state.
    ///
    /// # Errors
    /// As for a row of [`new`](Self::new).
    pub fn with_initial(self, initial: impl IntoVector) -> Result<Self> {
        let initial = distribution("initial", initial.to_vector(), self.states())?;
        let backend = self.backend();
        Ok(self.prepared_for(backend, &initial))
    }

    fn prepared_for(self, backend: Backend, initial: &[f64]) -> Self {
        Self { prepared: Arc::new(self.prepared.restarted(backend, initial)), ..self }
    }

    /// The same chain, started from its [`stationary`](Self::stationary) distribution.
    ///
    /// # Errors
    /// If there are several, because some states lead to no common state; or if the chain ends.
    pub fn with_stationary_initial(self) -> Result<Self> {
        if self.end.is_some() {
            return Err(Error::Conflict(
                "a chain with end probabilities cannot be kept stationary",
            ));
        }
        let initial = self.stationary()?;
        self.with_initial(initial)
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.prepared.states()
    }

    /// The probability of starting in each state.
    pub fn initial(&self) -> &[f64] {
        self.prepared.initial()
    }

    /// The probability of each move out of `state`.
    ///
    /// # Panics
    /// If there is no such state.
    pub fn transitions_from(&self, state: usize) -> &[f64] {
        &self.matrix()[state * self.states()..][..self.states()]
    }

    /// The rows of the transition matrix.
    pub fn transitions(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.matrix().chunks_exact(self.states())
    }

    /// The probability of stopping after each state, if the chain has one.
    pub fn end(&self) -> Option<&[f64]> {
        self.end.as_deref()
    }

    /// Draws a path of `len` states, or fewer if the chain ends first.
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R, len: usize) -> Vec<usize> {
        self.sample_from(rng, self.initial(), len)
    }

    pub(crate) fn sample_from<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        first: &[f64],
        len: usize,
    ) -> Vec<usize> {
        let (mut path, mut next, mut total) = (Vec::new(), first, 1.0);
        while path.len() < len {
            let state = draw(rng, next, total);
            path.push(state);
            let end = self.end().map_or(0.0, |end| end[state]);
            (next, total) = (self.transitions_from(state), 1.0 - end);
            if end > 0.0 && (rng.random_bool(end.min(1.0)) || next.iter().all(|&p| p == 0.0)) {
                break;
            }
        }
        path
    }

    pub(crate) fn backend(&self) -> Backend {
        self.prepared.backend()
    }

    pub(crate) fn with_backend(self, backend: Backend) -> Self {
        let initial = self.initial().to_vec();
        self.prepared_for(backend, &initial)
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
        (self.initial(), self.matrix(), &self.end) == (other.initial(), other.matrix(), &other.end)
    }
}

impl fmt::Debug for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let transitions: Vec<_> = self.transitions().collect();
        f.debug_struct("Chain")
            .field("initial", &self.initial())
            .field("transitions", &transitions)
            .field("end", &self.end)
            .finish()
    }
}
