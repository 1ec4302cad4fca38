//! Tied covariances: `Σ = Σₖ weightₖ Σₖ / Σₖ weightₖ` over the members of a group.
//!
//! The group's name travels in the statistics, so it passes through any box or combinator.

use std::collections::HashMap;

use super::Statistics;
use crate::Result;
use crate::parameters::check_length;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tie {
    group: String,
    /// The member's covariance before the M-step.
    current: Vec<f64>,
    /// Whether the member is frozen or, after pooling, any member is. That holds the whole group.
    pub held: bool,
    /// Whether the covariance has been replaced by the group's.
    pub pooled: bool,
}

impl Statistics {
    pub(crate) fn tied(mut self, group: Option<&str>, current: impl FnOnce() -> Vec<f64>) -> Self {
        self.tie = group.map(|group| {
            Box::new(Tie {
                group: group.to_owned(),
                current: current(),
                held: false,
                pooled: false,
            })
        });
        self
    }

    /// The statistics of a frozen emission: nothing but its ties, which now hold their groups.
    pub(crate) fn held(mut self) -> Self {
        let mut members = Vec::new();
        self.members(&mut |tie, _, covariance| {
            let mut member = Self::means(0);
            member.covariance.clone_from(covariance);
            member.tie = Some(Box::new(Tie { held: true, ..tie.clone() }));
            members.push(member);
        });
        Self::means(0).with_parts(members)
    }

    /// Calls `visit` with the tie, the weight and the covariance of each tied member.
    fn members(&mut self, visit: &mut impl FnMut(&mut Tie, f64, &mut Vec<f64>)) {
        if let Some(tie) = &mut self.tie {
            visit(tie, self.weight, &mut self.covariance);
        }
        self.parts.iter_mut().for_each(|part| part.members(visit));
    }
}

/// Gives each tied member its group's covariance.
pub(super) fn pool(statistics: &mut [Statistics]) -> Result<()> {
    let mut groups = HashMap::<String, (Statistics, Option<Vec<f64>>)>::new();
    let mut shapes = Ok(());
    for statistics in statistics.iter_mut() {
        statistics.members(&mut |tie, weight, covariance| {
            let (average, held) = groups
                .entry(tie.group.clone())
                .or_insert_with(|| (Statistics::means(covariance.len()), None));
            let name = format_args!("a covariance that is tied to {:?}", tie.group);
            match check_length(name, covariance.len(), average.mean().len()) {
                Ok(()) => average.add(covariance, weight),
                mismatch => shapes = mismatch,
            }
            if tie.held {
                *held = Some(tie.current.clone());
            }
        });
    }
    shapes?;
    for statistics in statistics {
        statistics.members(&mut |tie, _, covariance| {
            let (average, held) = &groups[&tie.group];
            (tie.held, tie.pooled) = (held.is_some(), held.is_some() || average.weight() > 0.0);
            covariance.copy_from_slice(held.as_deref().unwrap_or(average.mean()));
        });
    }
    Ok(())
}
