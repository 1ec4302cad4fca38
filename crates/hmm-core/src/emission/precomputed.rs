//! `log_density(row) = row[state]`, which makes a table of log-likelihoods one more kind of data.

use super::{Block, Emission};
use crate::Float;

/// One state of [`Hmm::precomputed`](crate::Hmm::precomputed). It reads its own column of the table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Precomputed {
    pub(crate) state: usize,
    pub(crate) states: usize,
}

impl Emission for Precomputed {
    type Observation = [f64];
    const OBSERVES_LOG_DENSITIES: bool = true;

    fn log_density(&self, row: &[f64]) -> f64 {
        row[self.state]
    }

    fn width(&self) -> Option<usize> {
        Some(self.states)
    }

    fn log_densities<F: Float>(&self, block: Block<'_>, out: &mut [F]) {
        out.copy_from_slice(block.column(self.state));
    }
}
