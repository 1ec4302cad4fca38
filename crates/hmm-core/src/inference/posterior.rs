//! State probabilities for every frame, and the memory that holds them.
//!
//! The system clears and maps each fresh page on its first use. For small pages that takes longer
//! than smoothing does, so a large table asks for huge ones.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use hmm_kernels::trellis::argmax;
use memmap2::MmapMut;

use crate::{Impossible, Result};

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The probability of each state at each frame of a sequence.
///
/// Clones share their memory, as do the posteriors of one corpus.
#[derive(Clone)]
pub struct Posterior {
    table: Arc<Table>,
    part: Range<usize>,
    states: usize,
    log_likelihood: f64,
}

impl Posterior {
    /// One for each sequence of these `lengths`. `fill` writes their rows, one sequence after
    /// another, and gives their log-likelihoods.
    #[doc(hidden)]
    pub fn several(
        lengths: impl Iterator<Item = usize> + Clone,
        states: usize,
        fill: impl FnOnce(&mut [f64]) -> Result<Vec<Result<f64, Impossible>>>,
    ) -> Result<Vec<Result<Self, Impossible>>> {
        let len = lengths.clone().sum::<usize>() * states;
        let mut table = Table::zeros(len);
        let scores = fill(&mut table.values_mut()[..len])?;
        let (table, mut end) = (Arc::new(table), 0);
        let posterior = |(length, score): (usize, Result<f64, Impossible>)| {
            let part = end..end + length * states;
            end = part.end;
            Ok(Self { table: Arc::clone(&table), part, states, log_likelihood: score? })
        };
        Ok(lengths.zip(scores).map(posterior).collect())
    }

    /// The same for one sequence.
    pub(super) fn one(
        length: usize,
        states: usize,
        fill: impl FnOnce(&mut [f64]) -> Result<Result<f64, Impossible>>,
    ) -> Result<Self> {
        let fill = |values: &mut [f64]| Ok(vec![fill(values)?]);
        Ok(Self::several(std::iter::once(length), states, fill)?.remove(0)?)
    }

    /// The probabilities of the states at one frame.
    ///
    /// # Panics
    /// If there is no such frame.
    pub fn frame(&self, index: usize) -> &[f64] {
        &self.values()[index * self.states..][..self.states]
    }

    /// The same for each frame in turn.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.values().chunks_exact(self.states)
    }

    /// All probabilities, frame after frame.
    pub fn values(&self) -> &[f64] {
        &self.table.values()[self.part.clone()]
    }

    /// The log-likelihood of the whole sequence.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// Per-frame decoding: the likeliest state of each frame, and the lowest of equals.
    ///
    /// This gets the most frames right, but may string together states that the chain cannot.
    /// [`Hmm::viterbi`](crate::Hmm::viterbi) always gives a legal path.
    pub fn likeliest_states(&self) -> Vec<usize> {
        self.frames().map(|row| argmax(row.iter().copied().enumerate())).collect()
    }
}

impl PartialEq for Posterior {
    fn eq(&self, other: &Self) -> bool {
        self.log_likelihood == other.log_likelihood && self.frames().eq(other.frames())
    }
}

impl fmt::Debug for Posterior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Posterior")
            .field("frames", &self.frames().collect::<Vec<_>>())
            .field("log_likelihood", &self.log_likelihood)
            .finish()
    }
}

enum Table {
    Heap(Vec<f64>),
    Mapped(MmapMut),
}

impl Table {
    /// At least `len` of them.
    fn zeros(len: usize) -> Self {
        let bytes = len * size_of::<f64>();
        let map = || MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE_BYTES)).ok();
        let Some(map) = (bytes >= 2 * HUGE_PAGE_BYTES).then(map).flatten() else {
            return Self::Heap(vec![0.0; len]);
        };
        // If the advice is refused, small pages do.
        #[cfg(target_os = "linux")]
        map.advise(memmap2::Advice::HugePage).ok();
        Self::Mapped(map)
    }

    fn values(&self) -> &[f64] {
        match self {
            Self::Heap(values) => values,
            Self::Mapped(map) => bytemuck::cast_slice(map),
        }
    }

    fn values_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Heap(values) => values,
            Self::Mapped(map) => bytemuck::cast_slice_mut(map),
        }
    }
}
