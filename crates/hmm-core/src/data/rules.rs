//! The states that overlapping rules leave at each frame, by one sweep over the rules' edges: a
//! state is allowed where as many open rules name it as there are open rules.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Some frames, and the distinct states that they allow, in order.
pub(super) type Rule = (Range<usize>, Vec<usize>);

/// The rules of a [`Constrained`](super::Constrained) sequence.
#[derive(Clone, Debug)]
pub struct Rules {
    /// In order, and none overlaps another.
    stretches: Vec<Rule>,
    /// The highest state that a rule names, and the first frame of that rule.
    pub(crate) highest: Option<(usize, usize)>,
    /// The number of frames that the sequence must have.
    pub(crate) reach: usize,
}

impl Rules {
    /// The rules `given`, none of them over no frames, together with those of an `inner` sequence.
    pub(super) fn new(given: &[Rule], reach: usize, inner: Option<&Self>) -> Self {
        let named =
            given.iter().filter_map(|(frames, states)| Some((*states.last()?, frames.start)));
        let all: Vec<_> = inner.iter().flat_map(|inner| &inner.stretches).chain(given).collect();
        Self {
            stretches: sweep(&all),
            highest: named.chain(inner.and_then(|inner| inner.highest)).max(),
            reach: inner.map_or(reach, |inner| reach.max(inner.reach)),
        }
    }

    /// The stretches of `frames` that have a rule, with their allowed states.
    pub(crate) fn within(
        &self,
        frames: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, &[usize])> {
        let Range { start, end } = frames;
        let first = self.stretches.partition_point(|(own, _)| own.end <= start);
        let touched = self.stretches[first..].iter().take_while(move |(own, _)| own.start < end);
        touched.map(move |(own, allowed)| (own.start.max(start)..own.end.min(end), &allowed[..]))
    }
}

fn sweep(rules: &[&Rule]) -> Vec<Rule> {
    let mut edges: Vec<_> = (rules.iter().enumerate())
        .flat_map(|(index, (frames, _))| [(frames.start, index), (frames.end, index)])
        .collect();
    edges.sort_unstable();

    // The open rule with the fewest states comes first, and only its states can be allowed.
    let (mut open, mut votes, mut stretches) = (BTreeSet::new(), BTreeMap::new(), Vec::new());
    for (&(frame, index), &(next, _)) in edges.iter().zip(edges.iter().skip(1)) {
        let (frames, states) = rules[index];
        let (key, opens) = ((states.len(), index), frame == frames.start);
        if opens {
            open.insert(key)
        } else {
            open.remove(&key)
        };
        for &state in states {
            let count = votes.entry(state).or_insert(0);
            *count = if opens { *count + 1 } else { *count - 1 };
        }
        if let Some(&(_, narrowest)) = open.first().filter(|_| frame < next) {
            let allowed = rules[narrowest].1.iter().filter(|&state| votes[state] == open.len());
            stretches.push((frame..next, allowed.copied().collect()));
        }
    }
    stretches
}
