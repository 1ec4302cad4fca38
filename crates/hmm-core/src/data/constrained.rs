//! A sequence that comes with rules about its states.

use std::collections::BTreeMap;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::{Arc, OnceLock};

use super::{Observation, Sequence};

/// A sequence in which only some states are allowed at some frames. Pass it wherever a sequence goes.
///
/// Paths that break a rule count for nothing. So decoding and smoothing are conditional on the rules,
/// and the log-likelihood is that of the frames and the rules together. In a stream, a chunk's
/// rules count frames from its own start.
///
/// ```
/// # use hmmkit::{Chain, Constrained, Hmm, emission::Normal};
/// let model = Hmm::new(Chain::ergodic(2, 0.7)?, [Normal::new(0.0, 1.0)?, Normal::new(5.0, 1.0)?])?;
/// let known = Constrained::new([0.0, 0.1, 4.9, 5.0]).force(0, 1).allow(2.., [0]);
/// assert_eq!(model.viterbi(&known)?.states, [1, 0, 0, 0]);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Constrained<S> {
    sequence: S,
    rules: Rules,
    /// These with those of `sequence`, if it has any.
    nested: OnceLock<Rules>,
}

impl<S> Constrained<S> {
    /// A sequence, or a reference to one, with no rules yet.
    pub fn new(sequence: S) -> Self {
        Self { sequence, rules: Rules::default(), nested: OnceLock::new() }
    }

    /// Allows only these `states` at these `frames`. Where rules overlap, all of them hold.
    pub fn allow(
        mut self,
        frames: impl RangeBounds<usize>,
        states: impl IntoIterator<Item = usize>,
    ) -> Self {
        let start = match frames.start_bound() {
            Bound::Included(&first) => first.min(usize::MAX - 1),
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match frames.end_bound() {
            Bound::Included(&last) => Some(last.saturating_add(1)),
            Bound::Excluded(&end) => Some(end),
            Bound::Unbounded => None,
        };
        let frames = start..end.unwrap_or(usize::MAX);
        let mut states: Vec<_> = states.into_iter().collect();
        states.sort_unstable();
        if !frames.is_empty() {
            self.rules.reach = self.rules.reach.max(end.unwrap_or(start));
            self.rules.add(frames, states.into());
        }
        Self { nested: OnceLock::new(), ..self }
    }

    /// Allows only one state at one frame.
    pub fn force(self, frame: usize, state: usize) -> Self {
        self.allow(frame..=frame, [state])
    }
}

impl<O: Observation + ?Sized, S: Sequence<O>> Sequence<O> for Constrained<S> {
    type Float = S::Float;

    fn view(&self) -> O::Slice<'_, S::Float> {
        self.sequence.view()
    }

    fn rules(&self) -> Option<&Rules> {
        // Made at the first use, since only then is the kind of sequence known.
        let Some(inner) = self.sequence.rules() else { return Some(&self.rules) };
        Some(self.nested.get_or_init(|| {
            let mut all = inner.clone();
            all.highest = all.highest.max(self.rules.highest);
            all.reach = all.reach.max(self.rules.reach);
            self.rules
                .within(0..usize::MAX)
                .for_each(|(frames, states)| all.add(frames, states.into()));
            all
        }))
    }
}

/// The rules of a [`Constrained`] sequence.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// The states that are allowed from each key to the next, in order; or `None` for all.
    stretches: BTreeMap<usize, Option<Arc<[usize]>>>,
    /// The highest state that a rule names, and the first frame of that rule.
    pub(crate) highest: Option<(usize, usize)>,
    /// The number of frames that the sequence must have.
    pub(crate) reach: usize,
}

impl Rules {
    fn add(&mut self, frames: Range<usize>, states: Arc<[usize]>) {
        self.highest = self.highest.max(states.last().map(|&state| (state, frames.start)));
        for edge in [frames.start, frames.end] {
            let before = self.stretches.range(..=edge).next_back();
            self.stretches.insert(edge, before.and_then(|(_, allowed)| allowed.clone()));
        }
        for (_, allowed) in self.stretches.range_mut(frames) {
            let both = |old: &[usize]| {
                old.iter().copied().filter(|state| states.binary_search(state).is_ok()).collect()
            };
            *allowed = Some(allowed.as_deref().map_or_else(|| Arc::clone(&states), both));
        }
    }

    /// The stretches of `frames` that have a rule, with their allowed states.
    pub(crate) fn within(
        &self,
        frames: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, &[usize])> {
        let first =
            self.stretches.range(..=frames.start).next_back().map_or(0, |(&first, _)| first);
        let stretches = self.stretches.range(first..);
        let pairs = stretches.clone().zip(stretches.skip(1));
        pairs.take_while(move |((start, _), _)| **start < frames.end).filter_map(
            move |((&start, allowed), (&end, _))| {
                Some((start.max(frames.start)..end.min(frames.end), allowed.as_deref()?))
            },
        )
    }
}
