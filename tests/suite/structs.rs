//! Emissions over a type of the user's own.

use hmmkit::emission::{Block, Emission, Fields, Normal, Safeguards, Statistics, Trainable};
use hmmkit::{Chain, Hmm, Result, Trainer};

use crate::bad_input::assert_mentions;
use crate::contract::assert_close;
use crate::random::rng;

#[derive(Clone, Debug)]
struct Reading {
    level: f64,
}

/// A normal distribution that knows nothing of missing values.
#[derive(Clone, Debug, Default)]
struct Level {
    mean: f64,
    variance: f64,
}

impl Emission for Level {
    type Observation = Reading;

    fn log_density(&self, x: &Reading) -> f64 {
        let spread = (std::f64::consts::TAU * self.variance).ln();
        -0.5 * ((x.level - self.mean).powi(2) / self.variance + spread)
    }
}

impl Trainable for Level {
    fn statistics(&self) -> Statistics {
        Statistics::variances(1)
    }

    fn accumulate(&self, block: Block<Reading>, weights: &[f64], statistics: &mut Statistics) {
        block.frames().zip(weights).for_each(|(x, &weight)| statistics.add(&[x.level], weight));
    }

    fn update(&mut self, statistics: &Statistics, guards: &Safeguards<Reading>) -> Result<()> {
        self.mean = statistics.mean()[0];
        self.variance =
            guards.at_least(statistics.covariance()[0], guards.variance_floor(|x| x.level));
        Ok(())
    }
}

fn readings(levels: &[f64]) -> Vec<Reading> {
    levels.iter().map(|&level| Reading { level }).collect()
}

#[test]
fn a_fit_names_the_frame_with_a_nan_field() {
    for (sequence, frame) in [(0, 0), (0, 7), (1, 31)] {
        let mut data = vec![readings(&[0.1, 5.0, -0.3, 4.0].repeat(10)); 2];
        data[sequence][frame].level = f64::NAN;
        assert_mentions(
            Trainer::ergodic(2, Level::default()).unwrap().fit(&data),
            &format!("sequence {sequence}, frame {frame}: this frame adds NaN"),
        );
    }
}

#[test]
fn a_field_gets_the_floor_of_a_column() {
    let states = [300.0, 700.0].map(|mean| Level { mean, variance: 1.0 });
    let trainer = Trainer::from_model(Hmm::new(Chain::ergodic(2, 0.9).unwrap(), states).unwrap());
    let fit = trainer.fit(&[readings(&[[300.0; 20], [700.0; 20]].concat())]).unwrap();
    // The scale is the one gap between distinct values.
    assert_close(fit.model.emissions()[0].variance, 1e-8 * 400.0 * 400.0, 1e-15);
    assert!(!fit.repairs.is_empty());
}

#[test]
fn boxed_fields_give_up_their_family_and_refuse_to_sample() {
    let fields = Fields::new(|x: &Reading| [x.level], Normal::new(3.0, 2.0).unwrap()).unwrap();
    let model = Hmm::new(Chain::ergodic(1, 1.0).unwrap(), [fields.boxed()]).unwrap();
    assert_eq!(model.emissions()[0].downcast_ref().map(Normal::mean), Some(3.0));
    assert_mentions(model.sample_into(&mut rng(1), &mut readings(&[0.0])), "from `Fields`");
}
