//! Models and emissions as the fixtures describe them.

use hmmkit::emission::*;
use hmmkit::{Chain, Hmm, Result};
use serde::Deserialize;

use crate::oracle::Table;

#[derive(Deserialize)]
pub struct Model {
    initial: Option<Vec<f64>>,
    transitions: Table,
    emissions: Vec<Family>,
}

impl Model {
    pub fn build(&self) -> Result<Hmm<Boxed>> {
        let mut chain = Chain::new(&self.transitions)?;
        if let Some(initial) = &self.initial {
            chain = chain.with_initial(initial)?;
        }
        Hmm::new(chain, build_all(&self.emissions)?)
    }
}

#[derive(Debug, Deserialize)]
#[serde(tag = "family", rename_all = "kebab-case")]
pub enum Family {
    Normal { mean: f64, sd: f64 },
    SphericalGaussian { mean: Vec<f64>, variance: f64 },
    DiagonalGaussian { mean: Vec<f64>, variances: Vec<f64> },
    Gaussian { mean: Vec<f64>, covariance: Table },
    StudentT { location: Vec<f64>, scale_matrix: Table, dof: f64 },
    Regression { coefficients: Table, intercept: Vec<f64>, covariance: Table },
    Exponential { rate: f64 },
    Gamma { shape: f64, scale: f64 },
    LogNormal { log_mean: f64, log_sd: f64 },
    Beta { alpha: f64, beta: f64 },
    VonMises { mean: f64, concentration: f64 },
    Bernoulli { probability: f64 },
    Categorical { probabilities: Vec<f64> },
    Multinomial { probabilities: Vec<f64>, trials: Option<u32> },
    Poisson { rate: f64 },
    NegativeBinomial { mean: f64, size: f64 },
    Mixture { weights: Vec<f64>, components: Vec<Family> },
    Product { parts: Vec<Family> },
}

fn build_all(families: &[Family]) -> Result<Vec<Boxed>> {
    families.iter().map(Family::build).collect()
}

impl Family {
    pub fn build(&self) -> Result<Boxed> {
        Ok(match self {
            Self::Normal { mean, sd } => Normal::new(*mean, *sd)?.boxed(),
            Self::SphericalGaussian { mean, variance } => {
                SphericalGaussian::new(mean, *variance)?.boxed()
            }
            Self::DiagonalGaussian { mean, variances } => {
                DiagonalGaussian::new(mean, variances)?.boxed()
            }
            Self::Gaussian { mean, covariance } => Gaussian::new(mean, covariance)?.boxed(),
            Self::StudentT { location, scale_matrix, dof } => {
                StudentT::new(location, scale_matrix, *dof)?.boxed()
            }
            Self::Regression { coefficients, intercept, covariance } => {
                Regression::new(coefficients, intercept, covariance)?.boxed()
            }
            Self::Exponential { rate } => Exponential::new(*rate)?.boxed(),
            Self::Gamma { shape, scale } => Gamma::new(*shape, *scale)?.boxed(),
            Self::LogNormal { log_mean, log_sd } => LogNormal::new(*log_mean, *log_sd)?.boxed(),
            Self::Beta { alpha, beta } => Beta::new(*alpha, *beta)?.boxed(),
            Self::VonMises { mean, concentration } => VonMises::new(*mean, *concentration)?.boxed(),
            Self::Bernoulli { probability } => Bernoulli::new(*probability)?.boxed(),
            Self::Categorical { probabilities } => Categorical::new(probabilities)?.boxed(),
            Self::Multinomial { probabilities, trials } => trials
                .iter()
                .copied()
                .fold(Multinomial::new(probabilities)?, Multinomial::with_trials)
                .boxed(),
            Self::Poisson { rate } => Poisson::new(*rate)?.boxed(),
            Self::NegativeBinomial { mean, size } => NegativeBinomial::new(*mean, *size)?.boxed(),
            Self::Mixture { weights, components } => {
                Mixture::new(weights, build_all(components)?)?.boxed()
            }
            Self::Product { parts } => Product::new(build_all(parts)?)?.boxed(),
        })
    }
}
