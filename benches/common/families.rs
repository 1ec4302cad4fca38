//! Random emissions of each family.

use hmmkit::emission::*;
use hmmkit::nalgebra::DMatrix;
use hmmkit::rand::rngs::StdRng;
use hmmkit::rand::{RngExt, SeedableRng};
use hmmkit::{IntoMatrix, Result};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

const SYMBOLS: usize = 4;
const COMPONENTS: usize = 4;
const TRIALS: u32 = 20;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    Full,
    Diagonal,
    Spherical,
    Tied,
    StudentT,
    /// The last column on the others.
    Regression,
    /// Of diagonal Gaussians.
    Mixture,
    Multinomial,
    /// A zero-inflated gamma times a von Mises.
    Movement,
    Exponential,
    Gamma,
    LogNormal,
    Beta,
    VonMises,
    Bernoulli,
    Categorical,
    Poisson,
    NegativeBinomial,
}

#[rustfmt::skip]
impl Family {
    pub const ALL: [Self; 18] = [
        Self::Full, Self::Diagonal, Self::Spherical, Self::Tied, Self::StudentT, Self::Regression,
        Self::Mixture, Self::Multinomial, Self::Movement, Self::Exponential, Self::Gamma, Self::LogNormal,
        Self::Beta, Self::VonMises, Self::Bernoulli, Self::Categorical, Self::Poisson, Self::NegativeBinomial,
    ];

    /// The nearest number of columns that it can have.
    pub fn width(self, wanted: usize) -> usize {
        match self {
            Self::Full | Self::Diagonal | Self::Spherical | Self::Tied | Self::StudentT | Self::Mixture => wanted,
            Self::Regression | Self::Multinomial => wanted.max(2),
            Self::Movement => 2,
            _ => 1,
        }
    }

    /// Roughly how many a state has.
    pub fn parameters(self, width: usize) -> usize {
        match self {
            Self::Full | Self::Tied | Self::StudentT => width * (width + 3) / 2,
            Self::Mixture => 2 * COMPONENTS * width,
            _ => 2 * width,
        }
    }

    /// One state's emission.
    pub fn draw(self, rng: &mut StdRng, width: usize, separation: f64) -> Result<Boxed> {
        let point: Vec<_> = (0..width).map(|_| separation * rng.sample::<f64, _>(StandardNormal)).collect();
        let (unit, other) = (rng.random_range(0.05..0.95_f64), rng.random_range(0.5..1.5_f64));
        Ok(match self {
            Self::Full => Gaussian::new(point, covariance(rng, width))?.boxed(),
            Self::Diagonal => DiagonalGaussian::new(point, variances(rng, width))?.boxed(),
            Self::Spherical => SphericalGaussian::new(point, other)?.boxed(),
            Self::Tied => Gaussian::new(point, covariance(&mut StdRng::seed_from_u64(0), width))?.tied("all").boxed(),
            Self::StudentT => StudentT::new(point, covariance(rng, width), 3.0 + 9.0 * unit)?.boxed(),
            Self::Regression => Regression::new([&point[1..]], [point[0]], [[other]])?.boxed(),
            Self::Exponential => Exponential::new(20.0 * unit * unit)?.boxed(),
            Self::Gamma => Gamma::new(1.0 + 9.0 * unit, other)?.boxed(),
            Self::LogNormal => LogNormal::new(point[0], other)?.boxed(),
            Self::Beta => Beta::new(1.0 + 9.0 * unit, 4.0 * other)?.boxed(),
            Self::VonMises => VonMises::new(6.0 * unit, 4.0 * other)?.boxed(),
            Self::Bernoulli => Bernoulli::new(unit)?.boxed(),
            Self::Categorical => Categorical::new(probabilities(rng, SYMBOLS))?.boxed(),
            Self::Multinomial => Multinomial::new(probabilities(rng, width))?.with_trials(TRIALS).boxed(),
            Self::Poisson => Poisson::new(30.0 * unit)?.boxed(),
            Self::NegativeBinomial => NegativeBinomial::new(30.0 * unit, 4.0 * other)?.boxed(),
            Self::Mixture => {
                let components = (0..COMPONENTS).map(|_| Self::Diagonal.draw(rng, width, separation));
                let components = components.collect::<Result<Vec<_>>>()?;
                Mixture::new(probabilities(rng, COMPONENTS), components)?.boxed()
            }
            Self::Movement => {
                let step = ZeroInflated::continuous(unit / 5.0, Self::Gamma.draw(rng, 1, separation)?)?;
                Product::new([step.boxed(), Self::VonMises.draw(rng, 1, separation)?])?.boxed()
            }
        })
    }
}

fn variances(rng: &mut StdRng, width: usize) -> Vec<f64> {
    (0..width).map(|_| rng.random_range(0.5..1.5)).collect()
}

fn covariance(rng: &mut StdRng, width: usize) -> Vec<Vec<f64>> {
    let root = DMatrix::<f64>::from_fn(width, width, |_, _| rng.sample(StandardNormal));
    ((&root * root.transpose() / width as f64 + DMatrix::identity(width, width)) / 2.0).to_rows()
}

fn probabilities(rng: &mut StdRng, len: usize) -> Vec<f64> {
    let odds: Vec<f64> = (0..len).map(|_| rng.random_range(0.1..1.0)).collect();
    odds.iter().map(|odd| odd / odds.iter().sum::<f64>()).collect()
}
