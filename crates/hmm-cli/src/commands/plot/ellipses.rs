//! Two columns against each other, with the contours of each Gaussian at one and two standard
//! deviations: `mean + radius · L (cos θ, sin θ)`, where `L Lᵀ` is the covariance of those columns.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use hmm_batch::viterbi_all;
use hmm_core::Sequences;
use hmm_core::emission::*;
use hmm_io::data::Batch;
use plotters::prelude::*;

use super::canvas::{Axis, PX, chart, colour, page};
use crate::failure::Locate;
use crate::model::Model;

/// Of more frames than this, evenly spaced ones are drawn.
const MOST_POINTS: usize = 4000;
const CORNERS: u32 = 90;

pub fn draw(
    model: &Model,
    batch: &Batch,
    only: Option<usize>,
    [x, y]: [usize; 2],
) -> Result<String> {
    ensure!(x != y, "ellipses take two different columns");
    let mut contours = Vec::new();
    for (state, emission) in model.hmm().emissions().iter().enumerate() {
        let bells = bells(emission, [x, y]);
        ensure!(
            !bells.is_empty(),
            "state {} is not Gaussian in these two columns, so it has no ellipse",
            model.states[state]
        );
        contours.extend(
            bells
                .iter()
                .flat_map(|bell| [(state, 2, bell.contour(1.0)), (state, 1, bell.contour(2.0))]),
        );
    }

    let mut points = Vec::new();
    let paths = viterbi_all(model.hmm(), batch).in_batch(batch)?;
    for (index, path) in
        paths.into_iter().enumerate().filter(|&(index, _)| only.is_none_or(|only| only == index))
    {
        let frames = batch.sequence(index);
        let point = |(frame, state)| (state, (frames.frame(frame)[x], frames.frame(frame)[y]));
        points.extend(path.in_batch(batch)?.states.into_iter().enumerate().map(point));
    }
    points.retain(|(_, (x, y))| !x.is_nan() && !y.is_nan());
    let points: Vec<_> = points.iter().step_by(points.len().div_ceil(MOST_POINTS).max(1)).collect();

    let all =
        || points.iter().map(|(_, point)| point).chain(contours.iter().flat_map(|(.., line)| line));
    let x = Axis::around(&batch.columns()[x], all().map(|point| point.0))?;
    let y = Axis::around(&batch.columns()[y], all().map(|point| point.1))?;
    page("States at one and two standard deviations", &model.states, 640 * PX, |area| {
        let mut chart = chart(area, &x, &y, true)?;
        chart.draw_series(
            points.iter().map(|&&(state, point)| {
                Circle::new(point, 3 * PX, colour(state).mix(0.5).filled())
            }),
        )?;
        chart.draw_series(contours.iter().map(|(state, width, line)| {
            PathElement::new(line.clone(), colour(*state).stroke_width(width * PX))
        }))?;
        Ok(())
    })
}

/// A Gaussian's marginal in two columns.
struct Bell {
    mean: [f64; 2],
    variances: [f64; 2],
    covariance: f64,
}

impl Bell {
    fn contour(&self, radius: f64) -> Vec<(f64, f64)> {
        let first = self.variances[0].sqrt();
        let shared = self.covariance / first;
        let own = (self.variances[1] - shared * shared).max(0.0).sqrt();
        let corner = |corner| {
            let (sin, cos) = (TAU * f64::from(corner) / f64::from(CORNERS)).sin_cos();
            (
                self.mean[0] + radius * first * cos,
                self.mean[1] + radius * (shared * cos + own * sin),
            )
        };
        (0..=CORNERS).map(corner).collect()
    }
}

/// One for each Gaussian of an emission. The two columns may be the same.
fn bells(emission: &Boxed, columns: [usize; 2]) -> Vec<Bell> {
    let bell = |mean: &[f64], variance: &dyn Fn(usize) -> f64, covariance| {
        vec![Bell {
            mean: columns.map(|column| mean[column]),
            variances: columns.map(variance),
            covariance,
        }]
    };
    if let Some(full) = emission.downcast_ref::<Gaussian>() {
        let matrix = full.covariance();
        bell(full.mean(), &|column| matrix[(column, column)], matrix[(columns[0], columns[1])])
    } else if let Some(diagonal) = emission.downcast_ref::<DiagonalGaussian>() {
        bell(diagonal.mean(), &|column| diagonal.variances()[column], 0.0)
    } else if let Some(spherical) = emission.downcast_ref::<SphericalGaussian>() {
        bell(spherical.mean(), &|_| spherical.variance(), 0.0)
    } else if let Some(normal) = emission.downcast_ref::<Normal>() {
        bell(&[normal.mean()], &|_| normal.sd().powi(2), 0.0)
    } else if let Some(mixture) = emission.downcast_ref::<Mixture<Boxed>>() {
        mixture.components().iter().flat_map(|component| bells(component, columns)).collect()
    } else if let Some(Frozen::<Boxed>(inner)) = emission.downcast_ref() {
        bells(inner, columns)
    } else {
        emission.downcast_ref().map_or(Vec::new(), |product| across_parts(product, columns))
    }
}

fn across_parts(product: &Product<Boxed>, columns: [usize; 2]) -> Vec<Bell> {
    let widths = product.parts().iter().map(|part| part.width().unwrap_or(0));
    let places: Vec<_> = widths
        .enumerate()
        .flat_map(|(part, width)| (0..width).map(move |column| (part, column)))
        .collect();
    let [(first, x), (second, y)] = columns.map(|column| places[column]);
    if first == second {
        return bells(&product.parts()[first], [x, y]);
    }
    let (xs, ys) =
        (bells(&product.parts()[first], [x, x]), bells(&product.parts()[second], [y, y]));
    let independent = |x: &Bell, y: &Bell| Bell {
        mean: [x.mean[0], y.mean[0]],
        variances: [x.variances[0], y.variances[0]],
        covariance: 0.0,
    };
    xs.iter().flat_map(|x| ys.iter().map(move |y| independent(x, y))).collect()
}
