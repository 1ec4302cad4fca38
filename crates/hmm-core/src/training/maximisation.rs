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
        // Merging into empty statistics checks the shapes, and brings the current anchors.
        let mut expectation = Expectation::empty(model).merge(expectation)?;
        let (safeguards, mut mended) = (self.safeguards(), Vec::new());
        let mut statistics = std::mem::take(&mut expectation.emissions);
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
        Ok((Hmm::new(self.update_chain(model.chain(), &expectation), emissions)?, mended))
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

    fn update_chain(&self, chain: &Chain, expectation: &Expectation) -> Chain {
        let (settings, states) = (self.settings, chain.states());
        let padded = |count: f64, prior: Option<&Vec<f64>>, k: usize, old: f64| match old {
            0.0 => 0.0,
            _ => count + prior.and_then(|prior| prior.get(k)).unwrap_or(&0.0),
        };
        let (initial, prior) = (chain.initial(), Some(&settings.initial_prior));
        let start = |k: usize| padded(expectation.starts[k], prior, k, initial[k]);
        let starts: Vec<_> = (0..states).map(start).collect();

        // Each outcome is `(from, to, count)`, where ending is a move to a state past the last.
        let old = |from: usize, to: usize| match chain.transitions_from(from).get(to) {
            Some(&probability) => probability,
            None => chain.end().map_or(0.0, |end| end[from]),
        };
        let edges = expectation.edges.iter().map(|&(to, from)| (from as usize, to as usize));
        let ends = (0..states).map(|from| ((from, states), &expectation.ends[from]));
        let outcome = |((from, to), &count): ((usize, usize), _)| {
            (from, to, padded(count, settings.transition_prior.get(from), to, old(from, to)))
        };
        let mut outcomes: Vec<_> = edges.zip(&expectation.moves).chain(ends).map(outcome).collect();

        let is_frozen = settings.freezes(Part::Transitions);
        if settings.stationary && is_frozen {
            return chain.clone();
        } else if settings.stationary {
            let mut moves = vec![vec![0.0; states]; states];
            for &(from, to, count) in &outcomes[..expectation.moves.len()] {
                moves[from][to] = count;
            }
            return stationary::improve(chain, &moves, &starts);
        }
        let mut totals = vec![0.0_f64; states];
        outcomes.iter().for_each(|&(from, _, count)| totals[from] += count);
        for (from, to, value) in &mut outcomes {
            let is_fitted = totals[*from].is_normal() && !is_frozen;
            *value = if is_fitted { *value / totals[*from] } else { old(*from, *to) };
        }
        let fitted = proportions(&starts).filter(|_| !settings.freezes(Part::Initial));
        let (moves, ends) = outcomes.split_at(expectation.moves.len());
        let end = chain.end().map(|_| ends.iter().map(|&(.., end)| end).collect());
        Chain::from_moves(chain.backend(), fitted.as_deref().unwrap_or(initial), moves, end)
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
