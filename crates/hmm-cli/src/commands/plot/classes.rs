//! The running log-likelihood of each class, and beneath it how far each is behind the leader.

use anyhow::Result;
use hmm_batch::Classifier;
use hmm_core::emission::Boxed;
use hmm_core::stream::Filter;
use hmm_core::{Error, Frames, Hmm, Sequences};
use hmm_io::Label;
use hmm_io::data::Batch;
use plotters::prelude::*;

use super::canvas::{Axis, PX, chart, colour, page, trace};
use crate::failure::Locate;

pub fn draw(
    classifier: &Classifier<Label, Boxed>,
    batch: &Batch,
    index: usize,
    time: Option<&str>,
) -> Result<String> {
    let (span, frames) = (&batch.spans()[index], batch.sequence(index));
    let title = match classifier.classify(&frames).map(|found| found.label()) {
        Ok(Some(label)) => format!("Sequence {} is likeliest of class {label}", span.id),
        _ => format!("Sequence {} is of no class", span.id),
    };
    let scores: hmm_core::Result<Vec<_>> =
        classifier.models().iter().map(|model| running(model, frames)).collect();
    let scores = scores.in_span(batch, index)?;
    let best = |frame: usize| {
        scores.iter().filter_map(|line| line.get(frame).copied()).fold(f64::MIN, f64::max)
    };
    let leader: Vec<_> = (0..frames.len()).map(best).collect();
    let behind =
        |line: &Vec<f64>| line.iter().zip(&leader).map(|(score, best)| score - best).collect();
    let gaps: Vec<Vec<_>> = scores.iter().map(behind).collect();

    let names: Vec<_> = classifier.labels().iter().map(Label::to_string).collect();
    page(&title, &names, 520 * PX, |area| {
        let (upper, lower) = area.split_vertically(240 * PX);
        for (area, title, lines, is_lowest) in
            [(upper, "log-likelihood", &scores, false), (lower, "behind the leader", &gaps, true)]
        {
            let y = Axis::around(title, lines.iter().flatten().copied())?;
            let mut chart = chart(&area, &Axis::frames(span, time), &y, is_lowest)?;
            for (class, line) in lines.iter().enumerate() {
                trace(&mut chart, line, colour(class).stroke_width(2 * PX))?;
            }
        }
        Ok(())
    })
}

/// It ends at the first frame that the model cannot emit.
fn running(model: &Hmm<Boxed>, frames: Frames<'_>) -> hmm_core::Result<Vec<f64>> {
    let (mut filter, mut scores) = (Filter::new(model.clone()), Vec::new());
    for frame in 0..frames.len() {
        match filter.push(frames.frame(frame)) {
            Err(Error::Impossible(_)) => break,
            outcome => outcome?,
        }
        scores.push(filter.log_likelihood());
    }
    Ok(scores)
}
