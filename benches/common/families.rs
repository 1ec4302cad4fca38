//! Random emissions of each family, with their parameters for the peers.

use hmmkit::emission::*;
use hmmkit::nalgebra::DMatrix;
use hmmkit::rand::rngs::StdRng;
use hmmkit::rand::{RngExt, SeedableRng};
use hmmkit::{IntoMatrix, Result};
use rand_distr::StandardNormal;
use serde_json::{Value, json};

const SYMBOLS: usize = 4;
const COMPONENTS: usize = 4;
const TRIALS: u32 = 20;

#[derive(Clone, Copy, Debug)]
pub enum Family {
    Full,
    Diagonal,
    Spherical,
    Tied,
    StudentT,
    /// The last column on the others.
    Regression,
    Exponential,
    Gamma,
    LogNormal,
    Beta,
    VonMises,
    Bernoulli,
    Categorical,
    Multinomial,
    Poisson,
    NegativeBinomial,
    /// Of diagonal Gaussians.
    Mixture,
    /// A zero-inflated gamma times a von Mises.
    Movement,
}

/// An emission, and its named parameters.
macro_rules! described {
    ($constructor:expr, $($name:ident = $value:expr),*) => {{
        $(let $name = $value;)*
        ($constructor?.boxed(), json!({$(stringify!($name): $name),*}))
    }};
}

impl Family {
    /// One state's emission.
    #[rustfmt::skip]
    pub fn draw(self, rng: &mut StdRng, width: usize, separation: f64) -> Result<(Boxed, Value)> {
        let point: Vec<_> = (0..width).map(|_| separation * rng.sample::<f64, _>(StandardNormal)).collect();
        let (unit, other) = (rng.random_range(0.05..0.95_f64), rng.random_range(0.5..1.5_f64));
        Ok(match self {
            Self::Full => described!(Gaussian::new(&mean, &covariance), mean = point, covariance = covariance(rng, width)),
            Self::Diagonal => described!(DiagonalGaussian::new(&mean, &variances), mean = point, variances = variances(rng, width)),
            Self::Spherical => described!(SphericalGaussian::new(&mean, variance), mean = point, variance = other),
            Self::Tied => {
                let shared = covariance(&mut StdRng::seed_from_u64(0), width);
                described!(Gaussian::new(&mean, &covariance).map(|one| one.tied("all")), mean = point, covariance = shared)
            }
            Self::StudentT => described!(StudentT::new(&mean, &covariance, dof), mean = point, covariance = covariance(rng, width), dof = 3.0 + 9.0 * unit),
            Self::Regression => described!(Regression::new([&slopes], [intercept], [[variance]]), slopes = point[1..].to_vec(), intercept = point[0], variance = other),
            Self::Exponential => described!(Exponential::new(rate), rate = 20.0 * unit * unit),
            Self::Gamma => described!(Gamma::new(shape, scale), shape = 1.0 + 9.0 * unit, scale = other),
            Self::LogNormal => described!(LogNormal::new(log_mean, log_sd), log_mean = point[0], log_sd = other),
            Self::Beta => described!(Beta::new(alpha, beta), alpha = 1.0 + 9.0 * unit, beta = 4.0 * other),
            Self::VonMises => described!(VonMises::new(direction, concentration), direction = 6.0 * unit, concentration = 4.0 * other),
            Self::Bernoulli => described!(Bernoulli::new(probability), probability = unit),
            Self::Categorical => described!(Categorical::new(&probabilities), probabilities = probabilities(rng, SYMBOLS)),
            Self::Multinomial => described!(Multinomial::new(&probabilities).map(|one| one.with_trials(TRIALS)), probabilities = probabilities(rng, width)),
            Self::Poisson => described!(Poisson::new(rate), rate = 30.0 * unit),
            Self::NegativeBinomial => described!(NegativeBinomial::new(average, size), average = 30.0 * unit, size = 4.0 * other),
            Self::Mixture => {
                let parts = (0..COMPONENTS).map(|_| Self::Diagonal.draw(rng, width, separation));
                let (components, described): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
                let each = |name: &str| described.iter().map(|one| one[name].clone()).collect::<Vec<_>>();
                described!(Mixture::new(&weights, components), weights = probabilities(rng, COMPONENTS), mean = each("mean"), variances = each("variances"))
            }
            Self::Movement => {
                let (step, mut parameters) = Self::Gamma.draw(rng, 1, separation)?;
                let (turn, of_turn) = Self::VonMises.draw(rng, 1, separation)?;
                ["direction", "concentration"].into_iter().for_each(|name| parameters[name] = of_turn[name].clone());
                parameters["zeros"] = json!(unit / 5.0);
                (Product::new([ZeroInflated::continuous(unit / 5.0, step)?.boxed(), turn])?.boxed(), parameters)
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
