//! The M-step: probabilities become proportions of expected counts plus pseudocounts, and each
//! emission updates itself.
//!
//! What the data says nothing about stays as it was: a row that no move leaves, and a state that no
//! frame belongs to. Zeros stay zeros.
//!
//! The prior on emissions is a few frames' worth of the surveyed data, shown to every state. For an
//! exponential family that is the conjugate prior, centred on the data and in its units.

use std::fmt;

use super::scales::{Scale, Scales};
use super::{
    Expectation, Part, RepairKind, Safeguards, Settings, Signals, Statistics, Survey, anchor,
    stationary,
};
use crate::emission::{Block, Observation, Trainable};
use crate::parameters::proportions;
use crate::{Chain, Error, Float, Hmm, Result};

/// With fewer expected frames than this, a state would only jump onto the nearest frame.
const STARVED: f64 = 1e-9;
/// Frames this many robust standard deviations out are no part of the prior.
const OUTLYING: f64 = 10.0;

/// A state, what was mended in it, and how many variances that raised.
type Mended = Vec<(usize, RepairKind, usize)>;

/// Takes M-steps under some settings, with a survey of the data at hand. It stays on its thread.
pub struct Maximiser<'s, 'a, O: Observation + ?Sized + 'a> {
    /// The settings.
    pub settings: &'s Settings,
    store: O::Store<'a>,
    backend: crate::Backend,
    /// The weight of the average frame.
    pub(super) frame_weight: f64,
    pub(super) signals: Signals,
}

impl<'s, 'a, O: Observation + ?Sized> Maximiser<'s, 'a, O> {
    /// # Errors
    /// If a surveyed frame is infinite.
    pub fn new<F: Float>(settings: &'s Settings, survey: &Survey<'a, O, F>) -> Result<Self> {
        Ok(Self {
            settings,
            store: survey.gather()?,
            backend: survey.backend,
            frame_weight: survey.mean_weight(),
            signals: Signals::default(),
        })
    }

    pub(super) fn safeguards(&self) -> Safeguards<'_, O> {
        Safeguards::new(O::block(&self.store, self.backend), self.settings, &self.signals)
    }

    /// The next model, and for each repair its state, its kind and the variances that it raised.
    ///
    /// # Errors
    /// If `expectation` is not of this model, or an emission finds no valid parameters.
    pub fn step<E: Trainable<Observation = O>>(
        &self,
        model: &Hmm<E>,
        expectation: &Expectation,
    ) -> Result<(Hmm<E>, Mended)> {
        let (moves, mut statistics) = expectation.for_model(model)?;
        let (safeguards, mut mended) = (self.safeguards(), Vec::new());
        let least = if self.settings.plain { 0.0 } else { STARVED * self.frame_weight };
        for (state, (emission, statistics)) in
            model.emissions().iter().zip(&mut statistics).enumerate()
        {
            if self.settings.freezes(Part::State(state)) {
                *statistics = emission.statistics().held();
            } else if self.settings.emission_prior > 0.0 {
                safeguards.data.accumulate(emission, &self.prior(emission).0, statistics);
            } else if expectation.occupancy()[state] <= least {
                statistics.scale(0.0);
                mended.push((state, RepairKind::Starved, 0));
            }
        }
        let mut emissions = model.emissions().to_vec();
        let floors = update_emissions(&mut emissions, statistics, &safeguards)?;
        mended.extend(
            floors
                .into_iter()
                .enumerate()
                .filter(|&(_, floors)| floors > 0)
                .map(|(state, floors)| (state, RepairKind::Floored, floors)),
        );
        Ok((Hmm::new(self.update_chain(model.chain(), expectation, moves), emissions)?, mended))
    }

    /// The log of all priors at `model`, up to a constant.
    pub(super) fn log_prior<E: Trainable<Observation = O>>(&self, model: &Hmm<E>) -> f64 {
        let Settings { initial_prior, transition_prior, emission_prior, plain, .. } = self.settings;
        let moves = |(state, counts): (usize, &Vec<f64>)| {
            weighted_log(counts, &model.chain().outcomes(state))
        };
        let chain = weighted_log(initial_prior, model.chain().initial())
            + transition_prior.iter().enumerate().map(moves).sum::<f64>();
        let own = |emission: &E| if *plain { 0.0 } else { emission.log_prior() };
        let shared =
            |emission: &E| if *emission_prior > 0.0 { self.prior(emission).1 } else { 0.0 };
        chain
            + model.emissions().iter().map(|emission| own(emission) + shared(emission)).sum::<f64>()
    }

    /// The weight of each surveyed frame in the prior, and their weighted log-density.
    fn prior<E: Trainable<Observation = O>>(&self, emission: &E) -> (Vec<f64>, f64) {
        let block = self.safeguards().data;
        let mut logs = vec![0.0_f64; block.len()];
        block.score(emission, &mut logs);
        let mut weights = vec![self.settings.emission_prior / block.len() as f64; block.len()];
        O::rows(block).into_iter().for_each(|rows| drop_outliers(rows, &mut weights));
        let mut total = 0.0;
        for (weight, log) in weights.iter_mut().zip(logs) {
            if log.is_finite() { total += *weight * log } else { *weight = 0.0 }
        }
        (weights, total)
    }

    fn update_chain(&self, chain: &Chain, expectation: &Expectation, mut moves: Vec<f64>) -> Chain {
        let (settings, states) = (self.settings, chain.states());
        let padded = |count: f64, prior: Option<&Vec<f64>>, k: usize, old: f64| match old {
            0.0 => 0.0,
            _ => count + prior.and_then(|prior| prior.get(k)).unwrap_or(&0.0),
        };
        let (initial, prior) = (chain.initial(), Some(&settings.initial_prior));
        let start = |k: usize| padded(expectation.starts[k], prior, k, initial[k]);
        let starts: Vec<_> = (0..states).map(start).collect();

        // In the prior, ending is a move to a state past the last.
        let (old, prior) = (chain.prepared(), &settings.transition_prior);
        let old_end = |from: usize| chain.end().map_or(0.0, |end| end[from]);
        let end = |from| padded(expectation.ends[from], prior.get(from), states, old_end(from));
        if !prior.is_empty() {
            for ((from, to), count) in old.edges().zip(&mut moves) {
                *count = padded(*count, prior.get(from), to, 1.0);
            }
        }

        let is_frozen = settings.freezes(Part::Transitions);
        if settings.stationary && is_frozen {
            return chain.clone();
        } else if settings.stationary {
            let mut matrix = vec![vec![0.0; states]; states];
            old.edges().zip(moves).for_each(|((from, to), count)| matrix[from][to] = count);
            return stationary::improve(chain, &matrix, &starts);
        }
        let sources = || old.sources().iter().map(|&from| from as usize);
        let mut totals: Vec<_> = (0..states).map(end).collect();
        sources().zip(&moves).for_each(|(from, count)| totals[from] += count);
        let share = |from: usize, count: f64, old: f64| {
            if totals[from].is_normal() && !is_frozen { count / totals[from] } else { old }
        };
        for ((from, &old), count) in sources().zip(old.probabilities()).zip(&mut moves) {
            *count = share(from, *count, old);
        }
        let fitted = proportions(&starts).filter(|_| !settings.freezes(Part::Initial));
        let ends = (0..states).map(|from| share(from, end(from), old_end(from)));
        let ends = chain.end().map(|_| ends.collect());
        chain.reweighted(fitted.as_deref().unwrap_or(initial), moves, ends)
    }
}

/// `Σ count · ln probability`, over the probabilities that are not zero.
fn weighted_log(counts: &[f64], probabilities: &[f64]) -> f64 {
    counts
        .iter()
        .zip(probabilities)
        .filter(|(_, probability)| **probability > 0.0)
        .map(|(count, probability)| count * probability.ln())
        .sum()
}

fn drop_outliers(block: Block<'_>, weights: &mut [f64]) {
    for (column, &Scale { center, spread, .. }) in Scales::of(block).0.iter().enumerate() {
        let outliers = weights
            .iter_mut()
            .zip(block.column::<f64>(column))
            .filter(|(_, x)| (**x - center).abs() > OUTLYING * spread);
        outliers.for_each(|(weight, _)| *weight = 0.0);
    }
}

/// Updates each emission, and returns how many of its variances were raised to a floor.
pub(crate) fn update_emissions<E: Trainable>(
    emissions: &mut [E],
    mut statistics: Vec<Statistics>,
    safeguards: &Safeguards<'_, E::Observation>,
) -> Result<Vec<usize>> {
    statistics.iter_mut().for_each(|statistics| safeguards.freeze(statistics));
    anchor::pool(&mut statistics)?;
    let update = |(state, (emission, statistics)): (usize, (&mut E, &Statistics))| {
        safeguards.signals.floors.set(0);
        statistics
            .apply(emission, safeguards)
            .map_err(|cause| Error::Update { state, cause: cause.into() })?;
        Ok(safeguards.signals.floors.get())
    };
    emissions.iter_mut().zip(&statistics).enumerate().map(update).collect()
}

impl<O: Observation + ?Sized> fmt::Debug for Maximiser<'_, '_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Maximiser").field("settings", self.settings).finish_non_exhaustive()
    }
}
