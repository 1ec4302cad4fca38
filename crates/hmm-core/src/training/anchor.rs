//! Tied and frozen Gaussian parameters, which are imposed on the statistics before the M-step.
//!
//! A Gaussian leaves its current parameters and its group in its statistics, so they pass through
//! any box or combinator. A frozen mean adds `(mean − frozen)(mean − frozen)ᵀ` to the covariance,
//! and a tied covariance is `Σₖ weightₖ Σₖ / Σₖ weightₖ` over its group.

use std::collections::HashMap;

use super::{Part, Settings, Statistics};
use crate::Result;
use crate::parameters::check_length;

#[derive(Clone, Debug)]
pub(super) struct Anchor {
    pub group: Option<String>,
    mean: Vec<f64>,
    covariance: Vec<f64>,
    /// The free parameters of the covariance.
    parameters: usize,
    /// Whether the covariance must stay as it is.
    pub held: bool,
    /// If the covariance in the statistics is the group's, the weight behind each entry.
    pub pooled: Option<Vec<f64>>,
}

impl Statistics {
    /// Marks these as the statistics of a Gaussian with these parameters.
    pub(crate) fn anchored(
        mut self,
        group: Option<&str>,
        mean: &[f64],
        covariance: Vec<f64>,
        parameters: usize,
    ) -> Self {
        let (group, mean) = (group.map(str::to_owned), mean.to_vec());
        self.anchor = Some(Box::new(Anchor {
            group,
            mean,
            covariance,
            parameters,
            held: false,
            pooled: None,
        }));
        self.with_parameters(0)
    }

    /// The statistics of a frozen emission: nothing but its ties, which now hold their groups.
    pub(crate) fn held(mut self) -> Self {
        let mut members = Vec::new();
        self.each_gaussian(&mut |anchor, _| {
            if anchor.group.is_some() {
                members.push(Self::means(0));
                let last = members.len() - 1;
                members[last].anchor =
                    Some(Box::new(Anchor { held: true, mean: Vec::new(), ..anchor.clone() }));
            }
        });
        Self::means(0).with_parts(members)
    }

    /// The weight behind each variance of [`columns`](Self::columns).
    pub(crate) fn variance_weights(&self) -> &[f64] {
        self.anchor.as_ref().and_then(|anchor| anchor.pooled.as_deref()).unwrap_or(&self.present)
    }

    pub(super) fn has_gaussian(&mut self) -> bool {
        let mut found = false;
        self.each_gaussian(&mut |_, _| found = true);
        found
    }

    /// Puts the frozen means and covariances in place of the fitted ones.
    pub(super) fn freeze(&mut self, means: bool, covariances: bool) {
        self.each_gaussian(&mut |anchor, statistics| {
            if means && statistics.weight > 0.0 {
                statistics.recenter(&anchor.mean);
            }
            anchor.held |= covariances;
            if anchor.held {
                statistics
                    .covariance
                    .iter_mut()
                    .zip(&anchor.covariance)
                    .for_each(|(fitted, &frozen)| *fitted = frozen);
            }
        });
    }

    fn each_gaussian(&mut self, visit: &mut impl FnMut(&mut Anchor, &mut Self)) {
        if let Some(mut anchor) = self.anchor.take() {
            visit(&mut anchor, self);
            self.anchor = Some(anchor);
        }
        self.parts.iter_mut().for_each(|part| part.each_gaussian(visit));
    }
}

/// Gives each tied Gaussian its group's covariance. A member that is held holds them all.
pub(super) fn pool(states: &mut [Statistics]) -> Result<()> {
    let mut groups = HashMap::<String, (Statistics, Option<Vec<f64>>)>::new();
    let mut shapes = Ok(());
    for statistics in states.iter_mut() {
        statistics.each_gaussian(&mut |anchor, statistics| {
            let Some(group) = &anchor.group else { return };
            let entries = anchor.covariance.len();
            let (average, held) =
                groups.entry(group.clone()).or_insert_with(|| (Statistics::columns(entries), None));
            match check_length(
                format_args!("a covariance that is tied to {group:?}"),
                entries,
                average.mean().len(),
            ) {
                Ok(()) if anchor.held => *held = Some(anchor.covariance.clone()),
                Ok(()) => average.combine(
                    statistics.weight,
                    &statistics.covariance,
                    &[],
                    &statistics.present,
                ),
                mismatch => shapes = mismatch,
            }
        });
    }
    shapes?;
    for statistics in states {
        statistics.each_gaussian(&mut |anchor, statistics| {
            let Some((average, held)) = anchor.group.as_ref().map(|group| &groups[group]) else {
                return;
            };
            anchor.held = held.is_some();
            anchor.pooled = match held {
                Some(held) => Some(vec![1.0; held.len()]),
                None => Some(average.present.clone()).filter(|_| average.weight > 0.0),
            };
            statistics.covariance = held.as_deref().unwrap_or(average.mean()).to_vec();
        });
    }
    Ok(())
}

/// The free parameters of the emissions whose empty statistics these are.
pub(super) fn free_parameters(states: &mut [Statistics], settings: &Settings) -> usize {
    let (mut total, mut groups) = (0, HashMap::<String, usize>::new());
    for statistics in states {
        total += statistics.parameters();
        statistics.each_gaussian(&mut |anchor, _| {
            total += if settings.freezes(Part::Means) { 0 } else { anchor.mean.len() };
            let own = if anchor.held || settings.freezes(Part::Covariances) {
                0
            } else {
                anchor.parameters
            };
            match &anchor.group {
                Some(group) => drop(
                    groups
                        .entry(group.clone())
                        .and_modify(|shared| *shared = own.min(*shared))
                        .or_insert(own),
                ),
                None => total += own,
            }
        });
    }
    total + groups.values().sum::<usize>()
}
