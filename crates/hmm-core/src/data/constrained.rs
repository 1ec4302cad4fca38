//! A sequence that comes with rules about its states.

use std::ops::{Bound, RangeBounds};
use std::sync::OnceLock;

use super::rules::{Rule, Rules};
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
    given: Vec<Rule>,
    /// The number of frames that the sequence must have.
    reach: usize,
    /// Those given, joined with any of `sequence`.
    rules: OnceLock<Rules>,
}

impl<S> Constrained<S> {
    /// A sequence, or a reference to one, with no rules yet.
    pub fn new(sequence: S) -> Self {
        Self { sequence, given: Vec::new(), reach: 0, rules: OnceLock::new() }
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
        states.dedup();
        if !frames.is_empty() {
            self.reach = self.reach.max(end.unwrap_or(start));
            self.given.push((frames, states));
        }
        Self { rules: OnceLock::new(), ..self }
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
        Some(self.rules.get_or_init(|| Rules::new(&self.given, self.reach, self.sequence.rules())))
    }
}
