//! Random emissions of each family, with their parameters for the peers.

use hmmkit::emission::{Boxed, DiagonalGaussian, Gaussian, Trainable};
use hmmkit::nalgebra::DMatrix;
use hmmkit::rand::RngExt;
use hmmkit::rand::rngs::StdRng;
use hmmkit::{IntoMatrix, Result};
use rand_distr::StandardNormal;
use serde_json::{Value, json};

use super::Workload;

#[derive(Clone, Copy, Debug)]
pub enum Family {
    Full,
    Diagonal,
}

impl Family {
    /// An emission for each state.
    pub fn draw(self, rng: &mut StdRng, workload: &Workload) -> Result<Vec<(Boxed, Value)>> {
        (0..workload.states).map(|_| self.draw_one(rng, workload)).collect()
    }

    fn draw_one(self, rng: &mut StdRng, workload: &Workload) -> Result<(Boxed, Value)> {
        let width = workload.width;
        let mean: Vec<_> = (0..width)
            .map(|_| workload.separation * rng.sample::<f64, _>(StandardNormal))
            .collect();
        Ok(match self {
            Self::Full => {
                let covariance = covariance(rng, width);
                (
                    Gaussian::new(&mean, &covariance)?.boxed(),
                    json!({"mean": mean, "covariance": covariance}),
                )
            }
            Self::Diagonal => {
                let variances: Vec<_> = (0..width).map(|_| rng.random_range(0.5..1.5)).collect();
                (
                    DiagonalGaussian::new(&mean, &variances)?.boxed(),
                    json!({"mean": mean, "variances": variances}),
                )
            }
        })
    }
}

fn covariance(rng: &mut StdRng, width: usize) -> Vec<Vec<f64>> {
    let root = DMatrix::<f64>::from_fn(width, width, |_, _| rng.sample(StandardNormal));
    ((&root * root.transpose() / width as f64 + DMatrix::identity(width, width)) / 2.0).to_rows()
}
