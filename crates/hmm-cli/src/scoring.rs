//! Scoring files of any size: whole sequences side by side, and a long one as its parts arrive.

use anyhow::Result;
use hmm_batch::{Classification, Classifier, RunningClassifier};
use hmm_core::Sequences;
use hmm_core::emission::Boxed;
use hmm_io::data::{Pace, Reader, Span};

use crate::compute::{Compute, at_precision};
use crate::failure::Locate;
use crate::input::Data;

/// Gives `answer` the sequences that have ended, a few at a time, with their scores under each
/// class.
pub fn stream<L: Clone>(
    data: &Data,
    compute: &Compute,
    reader: Reader,
    classifier: &Classifier<L, Boxed>,
    mut answer: impl FnMut(&[Span], &[Classification<'_, L>]) -> Result<()>,
) -> Result<()> {
    let mut long = None;
    data.stream(reader, Pace::Bounded, |batch| {
        let first = &batch.spans()[0];
        if first.is_whole() {
            let found =
                at_precision!(compute, batch, |sequences| classifier.classify_all(sequences));
            return answer(batch.spans(), &found.in_batch(batch)?);
        }
        let running = long.get_or_insert_with(|| RunningClassifier::new(classifier.clone()));
        at_precision!(compute, batch, |part| running.extend(&part.sequence(0))).in_batch(batch)?;
        long.take_if(|_| first.is_finished)
            .map_or(Ok(()), |running| answer(batch.spans(), &[running.finish()]))
    })
}
