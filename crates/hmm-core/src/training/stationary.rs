//! The M-step of a chain that starts from its stationary distribution `π(A)`. It raises
//!
//! ```text
//! Q(A) = Σᵢⱼ movesᵢⱼ ln Aᵢⱼ + Σₖ startsₖ ln πₖ(A)
//! ```
//!
//! The second sum has the gradient `πᵢ gⱼ`, where `(I − A + 1π) g = starts / π`. So
//! `Aᵢⱼ ∝ movesᵢⱼ + Aᵢⱼ πᵢ (gⱼ − min g)` lies uphill, and is a fixed point where `Q` is flat. A step
//! towards it is halved until `Q` rises.

use nalgebra::{DMatrix, DVector};

use crate::Chain;
use crate::parameters::proportions;

/// EM comes back for more, so a few steps are enough.
const STEPS: usize = 4;
const HALVINGS: i32 = 30;

pub(super) fn improve(chain: &Chain, moves: &[Vec<f64>], starts: &[f64]) -> Chain {
    let objective = |chain: &Chain| {
        let pairs = moves
            .iter()
            .flatten()
            .zip(chain.transitions().flatten())
            .chain(starts.iter().zip(chain.initial()));
        pairs
            .filter(|(count, _)| **count > 0.0)
            .map(|(count, probability)| count * probability.ln())
            .sum::<f64>()
    };
    let mut chain = chain.clone();
    for _ in 0..STEPS {
        let Some(target) = uphill(&chain, moves, starts) else { break };
        let towards = |halvings: i32| {
            let share = 0.5_f64.powi(halvings);
            let mixed = |(old, new): (&[f64], &[f64])| {
                old.iter().zip(new).map(|(old, new)| (1.0 - share) * old + share * new).collect()
            };
            let rows = chain.transitions().zip(target.chunks(chain.states())).map(mixed);
            Chain::from_valid(chain.backend(), chain.initial(), rows).with_stationary_initial().ok()
        };
        let before = objective(&chain);
        match (0..HALVINGS).filter_map(towards).find(|candidate| objective(candidate) > before) {
            Some(better) => chain = better,
            None => break,
        }
    }
    chain
}

fn uphill(chain: &Chain, moves: &[Vec<f64>], starts: &[f64]) -> Option<Vec<f64>> {
    let (states, pi) = (chain.states(), chain.initial());
    let system = DMatrix::from_fn(states, states, |i, j| {
        f64::from(i == j) - chain.transitions_from(i)[j] + pi[j]
    });
    let g = system.lu().solve(&DVector::from_fn(states, |k, _| {
        if pi[k] > 0.0 { starts[k] / pi[k] } else { 0.0 }
    }))?;
    let row = |(i, old): (usize, &[f64])| {
        let least =
            (0..states).filter(|&j| old[j] > 0.0).map(|j| g[j]).fold(f64::INFINITY, f64::min);
        let counts: Vec<_> =
            (0..states).map(|j| moves[i][j] + old[j] * pi[i] * (g[j] - least).max(0.0)).collect();
        proportions(&counts).unwrap_or_else(|| old.to_vec())
    };
    Some(chain.transitions().enumerate().flat_map(row).collect())
}
