//! The data shaded by its best path, over the smoothed probabilities of the states.

use anyhow::Result;
use hmm_core::{Path, Posterior, Sequences};
use hmm_io::data::Batch;
use plotters::prelude::*;

use super::canvas::{Axis, Chart, INK, PX, chart, colour, page, stretches, trace};
use crate::failure::Locate;
use crate::model::Model;

/// The height of a column's chart, and of the probabilities with their axis.
const PANEL: u32 = 160 * PX;
const BASE: u32 = 170 * PX;

pub fn draw(
    model: &Model,
    batch: &Batch,
    index: usize,
    columns: &[usize],
    time: Option<&str>,
) -> Result<String> {
    let (span, frames) = (&batch.spans()[index], batch.sequence(index));
    let path = model.hmm().viterbi(&frames).in_span(batch, index)?;
    let posterior = model.hmm().smooth(&frames).in_span(batch, index)?;
    let (x, alphabets) = (Axis::frames(span, time), model.file.alphabets()?);
    let height = PANEL * columns.len() as u32;

    page(&format!("States of {}", span.id), &model.states, height + BASE, |area| {
        let (upper, lower) = area.split_vertically(height);
        for (panel, &column) in upper.split_evenly((columns.len(), 1)).iter().zip(columns) {
            let values: Vec<_> =
                (0..frames.len()).map(|frame| frames.frame(frame)[column]).collect();
            let title = &batch.columns()[column];
            let y = match alphabets[column] {
                Some(symbols) => {
                    Axis::named(title, symbols.len(), |index| symbols.get(index).cloned())
                }
                None => Axis::around(title, values.iter().copied())?,
            };
            let mut chart = chart(panel, &x, &y, false)?;
            shade(&mut chart, &path)?;
            // Symbols have no order, so a line from one to the next would mean nothing.
            if alphabets[column].is_some() {
                let known = stretches(values.len())
                    .map(|stretch| stretch.start)
                    .filter(|&frame| !values[frame].is_nan());
                chart.draw_series(known.map(|frame| {
                    Circle::new((frame as f64, values[frame]), 2 * PX, INK.filled())
                }))?;
            } else {
                trace(&mut chart, &values, INK.stroke_width(PX * 5 / 4))?;
            }
        }
        let mut chart = chart(&lower, &x, &Axis::exact("probability", 0.0..1.0), true)?;
        stack(&mut chart, &posterior, model.states.len())
    })
}

/// Each stretch takes the colour of the state at its middle.
fn shade(chart: &mut Chart<'_, '_>, path: &Path) -> Result<()> {
    let state = |stretch: &std::ops::Range<usize>| path.states[stretch.start.midpoint(stretch.end)];
    let (stretches, y): (Vec<_>, _) = (stretches(path.states.len()).collect(), chart.y_range());
    let bands = stretches.chunk_by(|a, b| state(a) == state(b)).map(|run| {
        let (left, right) = (run[0].start as f64 - 0.5, run[run.len() - 1].end as f64 - 0.5);
        Rectangle::new([(left, y.end), (right, y.start)], colour(state(&run[0])).mix(0.3).filled())
    });
    chart.draw_series(bands)?;
    Ok(())
}

/// The mean probabilities of each stretch, one on top of another.
fn stack(chart: &mut Chart<'_, '_>, posterior: &Posterior, states: usize) -> Result<()> {
    let stretches: Vec<_> = stretches(posterior.frames().len()).collect();
    let mut floor: Vec<_> = stretches
        .iter()
        .flat_map(|stretch| [stretch.start, stretch.end])
        .map(|edge| (edge as f64 - 0.5, 0.0))
        .collect();
    for state in 0..states {
        let mut ceiling = floor.clone();
        for (stretch, corners) in stretches.iter().zip(ceiling.chunks_mut(2)) {
            let total: f64 = stretch.clone().map(|frame| posterior.frame(frame)[state]).sum();
            corners.iter_mut().for_each(|corner| corner.1 += total / stretch.len() as f64);
        }
        let outline: Vec<_> = ceiling.iter().chain(floor.iter().rev()).copied().collect();
        chart.draw_series([Polygon::new(outline, colour(state).mix(0.85))])?;
        floor = ceiling;
    }
    Ok(())
}
