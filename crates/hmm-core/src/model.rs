//! A chain and an emission for each of its states.

use crate::emission::{Emission, Precomputed};
use crate::parameters::{check_length, common_width};
use crate::{Backend, Chain, Error, Result};

/// A hidden Markov model. One that exists is valid.
///
/// Its parameters are `f64`. The data chooses the precision of each call: pass `f32` frames for
/// speed, or `f64` frames for accuracy. Results are `f64` either way.
///
/// ```
/// use hmmkit::emission::Normal;
/// use hmmkit::{Chain, Hmm};
///
/// let chain = Chain::new([[0.95, 0.05], [0.05, 0.95]])?;
/// let model = Hmm::new(chain, [Normal::new(0.0, 1.0)?, Normal::new(3.0, 1.0)?])?;
///
/// let data = [0.0, 0.0, 2.0, 3.0, 3.0];
/// assert!((model.log_likelihood(&data)? + 8.7214761263).abs() < 1e-9);
/// assert_eq!(model.viterbi(&data)?.states, [0, 0, 1, 1, 1]);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Hmm<E> {
    chain: Chain,
    emissions: Vec<E>,
    width: Option<usize>,
}

impl<E: Emission> Hmm<E> {
    /// Joins a chain with one emission for each state.
    ///
    /// # Errors
    /// If the counts differ, or the emissions observe different numbers of columns.
    pub fn new(chain: Chain, emissions: impl IntoIterator<Item = E>) -> Result<Self> {
        let emissions: Vec<_> = emissions.into_iter().collect();
        check_length("emissions", emissions.len(), chain.states())?;
        let width = common_width("state", emissions.iter().map(E::width))?;
        Ok(Self { chain, emissions, width })
    }
}

impl<E> Hmm<E> {
    /// The initial and transition probabilities.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// The emission of each state.
    pub fn emissions(&self) -> &[E] {
        &self.emissions
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.emissions.len()
    }

    /// The number of columns in a frame, if the emissions state one.
    pub fn width(&self) -> Option<usize> {
        self.width
    }

    /// The same model with its state `order[k]` as state `k`.
    ///
    /// # Errors
    /// Unless `order` names each state once.
    pub fn reordered(self, order: &[usize]) -> Result<Self> {
        check_length("order", order.len(), self.states())?;
        if order.iter().copied().eq(0..self.states()) {
            return Ok(self);
        }
        let mut old: Vec<_> = self.emissions.into_iter().map(Some).collect();
        let emissions =
            order.iter().map(|&state| old.get_mut(state)?.take()).collect::<Option<_>>();
        let emissions = emissions.ok_or(Error::Conflict("the order must name each state once"))?;
        let pick = |row: &[f64]| order.iter().map(|&state| row[state]).collect::<Vec<_>>();
        let outcomes = order.iter().map(|&state| {
            let row = self.chain.outcomes(state);
            [&pick(&row), &row[order.len()..]].concat()
        });
        let chain = Chain::from_valid(self.chain.backend(), &pick(self.chain.initial()), outcomes);
        Ok(Self { chain, emissions, width: self.width })
    }

    /// The same emissions with another chain.
    ///
    /// # Errors
    /// If it has another number of states.
    pub fn with_chain(self, chain: Chain) -> Result<Self> {
        check_length("emissions", self.states(), chain.states())?;
        let backend = self.backend();
        Ok(Self {
            chain: if chain.backend() == backend { chain } else { chain.with_backend(backend) },
            ..self
        })
    }

    /// The instruction set that this model computes with.
    pub fn backend(&self) -> Backend {
        self.chain.backend()
    }

    /// The same model on another instruction set than [`Backend::best`], to test or to measure it.
    pub fn with_backend(self, backend: Backend) -> Self {
        Self { chain: self.chain.with_backend(backend), ..self }
    }
}

impl Hmm<Precomputed> {
    /// A model whose data is a ready table of log-likelihoods, such as a neural network's output:
    /// a row for each frame and a column for each state. In it `-inf` is legal and NaN is an error.
    ///
    /// ```
    /// # use hmmkit::{Chain, Hmm};
    /// let model = Hmm::precomputed(Chain::left_to_right(2, 0.5)?);
    /// let table = [[-0.1, -3.0], [-2.0, -0.2], [f64::NEG_INFINITY, -0.1]];
    /// assert_eq!(model.viterbi(&table)?.states, [0, 1, 1]);
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    pub fn precomputed(chain: Chain) -> Self {
        let states = chain.states();
        let emissions = (0..states).map(|state| Precomputed { state, states }).collect();
        Self { chain, emissions, width: Some(states) }
    }
}
