//! The M-step: probabilities become proportions of expected counts, and each emission updates itself.
//!
//! What the data says nothing about stays as it was: a row that no move leaves, and a state that no
//! frame belongs to.

use std::sync::Arc;

use super::{Expectation, Safeguards, Statistics, tying};
use crate::emission::Trainable;
use crate::parameters::proportions;
use crate::{Chain, Error, Hmm, Result};

pub(super) fn maximise<E: Trainable>(
    model: &Hmm<E>,
    expectation: Expectation,
    safeguards: &Safeguards<'_, E::Observation>,
) -> Result<Hmm<E>> {
    let chain = update_chain(model.chain(), &expectation);
    let mut emissions = model.emissions().to_vec();
    update_emissions(&mut emissions, expectation.emissions, safeguards)?;
    Hmm::new(chain, emissions)
}

fn update_chain(chain: &Chain, expectation: &Expectation) -> Chain {
    let states = chain.states();
    let mut matrix = vec![0.0; states * states];
    for ((from, to), &count) in chain.prepared().edges().zip(&expectation.moves) {
        matrix[from * states + to] = count;
    }
    for (row, old) in matrix.chunks_exact_mut(states).zip(chain.transitions()) {
        let fitted = proportions(row);
        row.copy_from_slice(fitted.as_deref().unwrap_or(old));
    }
    let initial = proportions(&expectation.starts);
    Chain::from_valid(
        chain.backend(),
        initial.as_deref().unwrap_or(chain.initial()),
        Arc::new(matrix),
    )
}

pub(crate) fn update_emissions<E: Trainable>(
    emissions: &mut [E],
    mut statistics: Vec<Statistics>,
    safeguards: &Safeguards<'_, E::Observation>,
) -> Result<()> {
    tying::pool(&mut statistics)?;
    for (state, (emission, statistics)) in emissions.iter_mut().zip(&statistics).enumerate() {
        statistics
            .apply(emission, safeguards)
            .map_err(|cause| Error::Update { state, cause: cause.into() })?;
    }
    Ok(())
}
