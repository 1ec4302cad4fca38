//! What a pass knows about each of its sequences: how far it has come, and its score so far.

use std::ops::Range;

use crate::MAX_LANES;
use crate::simd::{Lanes, Vector};

#[derive(Clone, Debug)]
pub(super) struct Progress<'a> {
    pub lengths: &'a [usize],
    /// The number of steps taken.
    pub step: usize,
    /// The sum of all that re-centring has taken out of each lane's rows.
    pub offsets: [f64; MAX_LANES],
    /// The score of each sequence that has ended, or the step at which it became impossible.
    pub outcomes: [Result<f64, usize>; MAX_LANES],
}

impl<'a> Progress<'a> {
    pub fn new(lengths: &'a [usize]) -> Self {
        debug_assert!(lengths.is_sorted_by(|a, b| a >= b));
        Self { lengths, step: 0, offsets: [0.0; MAX_LANES], outcomes: [Ok(0.0); MAX_LANES] }
    }

    /// Notes what has been taken out of the current row.
    #[inline(always)]
    pub fn book<V: Vector>(&mut self, isa: V::Isa, top: V::Wide) {
        (V::Wide::load(isa, &self.offsets) + top).store(&mut self.offsets);
    }

    /// Books the maximum of the current row, and returns what to subtract from the row. A maximum
    /// of `-inf` ends its lane, and nothing is subtracted there.
    #[inline(always)]
    pub fn recenter<V: Vector>(&mut self, isa: V::Isa, top: V::Wide) -> V::Wide {
        self.book::<V>(isa, top);
        if !V::any(V::narrow(top).le(V::constant(isa, f64::NEG_INFINITY))) {
            return top;
        }
        let tops = top.to_array();
        for (lane, &length) in self.lengths.iter().enumerate() {
            if tops[lane] == f64::NEG_INFINITY && self.step < length && self.outcomes[lane].is_ok()
            {
                self.outcomes[lane] = Err(self.step);
            }
        }
        top.max(V::Wide::constant(isa, f64::MIN))
    }

    /// The sequences whose last frame is the current step.
    #[inline(always)]
    pub fn ending(&self) -> Range<usize> {
        ending_at(self.lengths, self.step)
    }

    /// Records the scores of the sequences that end at the current step.
    #[inline(always)]
    pub fn finish(&mut self, lanes: Range<usize>, scores: &[f64]) {
        for lane in lanes {
            self.outcomes[lane] = self.outcomes[lane].and(Ok(scores[lane]));
        }
    }
}

/// The sequences whose last frame is `step`.
#[inline(always)]
pub(super) fn ending_at(lengths: &[usize], step: usize) -> Range<usize> {
    if lengths.last().is_none_or(|&shortest| shortest > step + 1) {
        return 0..0;
    }
    let longer_than = |frames| lengths.iter().filter(|&&length| length > frames).count();
    longer_than(step + 1)..longer_than(step)
}
