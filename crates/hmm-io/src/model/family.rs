//! The fields of each built-in family, and the constructors that they go through.

use hmm_core::emission::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::json::{each, typed};
use crate::{Error, Label, Result};

/// How many combinators may lie around a family in a file.
const MAX_NESTING: usize = 16;

pub(super) type Matrix = Vec<Vec<f64>>;

/// One emission, with those inside it still as JSON.
///
/// The file has `family` beside the other fields. Serde can read that, but would then lose the way
/// to a bad field, so this type is `{family: {fields}}` and the two conversions move the name.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(super) enum Family {
    Normal { mean: f64, sd: f64, tied: Option<String> },
    SphericalGaussian { mean: Vec<f64>, variance: f64, tied: Option<String> },
    DiagonalGaussian { mean: Vec<f64>, variances: Vec<f64>, tied: Option<String> },
    Gaussian { mean: Vec<f64>, covariance: Matrix, tied: Option<String> },
    StudentT { location: Vec<f64>, scale_matrix: Matrix, dof: f64 },
    Regression { coefficients: Matrix, intercept: Vec<f64>, covariance: Matrix },
    Exponential { rate: f64 },
    Gamma { shape: f64, scale: f64 },
    LogNormal { log_mean: f64, log_sd: f64 },
    Beta { alpha: f64, beta: f64 },
    VonMises { mean: f64, concentration: f64 },
    Bernoulli { probability: f64, pseudocount: Option<f64> },
    Categorical { probabilities: Vec<f64>, symbols: Option<Vec<Label>>, pseudocount: Option<f64> },
    Multinomial { probabilities: Vec<f64>, trials: Option<u32>, pseudocount: Option<f64> },
    Poisson { rate: f64 },
    NegativeBinomial { mean: f64, size: f64 },
    Mixture { weights: Vec<f64>, components: Vec<Value> },
    Product { parts: Vec<Value> },
    ZeroInflated { zero_probability: f64, kind: Support, inner: Value },
    Frozen { inner: Value },
    Custom { parameters: Value },
}

/// What a zero-inflated family is wrapped around.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Support {
    Counts,
    Continuous,
}

/// Builds one emission from its description in a model file. Combinators hold [`Boxed`] parts.
///
/// ```
/// use hmmkit::emission::Poisson;
///
/// let description = serde_json::json!({"family": "poisson", "rate": 2.5});
/// let emission = hmm_io::emission_from_description(&description)?;
/// assert_eq!(emission.downcast_ref().map(Poisson::rate), Some(2.5));
/// # Ok::<(), hmm_io::Error>(())
/// ```
///
/// # Errors
/// If a field is missing, unknown, or refused by the family's constructor.
pub fn emission_from_description(description: &Value) -> Result<Boxed> {
    build(description, 0)
}

impl Family {
    pub fn from_description(description: &Value) -> Result<Self> {
        let mut fields = description.as_object().cloned().map_or_else(|| typed(description), Ok)?;
        let name = fields.shift_remove("family").ok_or(Error::model("missing field `family`"))?;
        let name: String = typed(&name).map_err(|error| error.within("family"))?;
        typed(Value::from_iter([(name.trim().to_lowercase().replace('_', "-"), fields)]))
    }

    pub fn into_description(self) -> Result<Value> {
        let tagged: Map<_, _> = typed(serde_json::to_value(self).map_err(Error::model)?)?;
        let mut description = Map::new();
        for (name, fields) in tagged {
            description.insert("family".into(), name.into());
            description.extend(typed::<Map<_, _>>(fields)?);
        }
        description.retain(|name, value| !value.is_null() || name == "parameters");
        Ok(description.into())
    }
}

fn build(description: &Value, depth: usize) -> Result<Boxed> {
    if depth > MAX_NESTING {
        return Err(Error::model(format!("combinators nest more than {MAX_NESTING} deep")));
    }
    let all = |name, list: &[Value]| each(name, list, |inner| build(inner, depth + 1));
    let one = |inner| build(&inner, depth + 1).map_err(|error| error.within("inner"));
    Ok(match Family::from_description(description)? {
        Family::Normal { mean, sd, tied } => {
            tied.into_iter().fold(Normal::new(mean, sd)?, Normal::tied).boxed()
        }
        Family::SphericalGaussian { mean, variance, tied } => {
            let untied = SphericalGaussian::new(mean, variance)?;
            tied.into_iter().fold(untied, SphericalGaussian::tied).boxed()
        }
        Family::DiagonalGaussian { mean, variances, tied } => {
            let untied = DiagonalGaussian::new(mean, variances)?;
            tied.into_iter().fold(untied, DiagonalGaussian::tied).boxed()
        }
        Family::Gaussian { mean, covariance, tied } => {
            tied.into_iter().fold(Gaussian::new(mean, covariance)?, Gaussian::tied).boxed()
        }
        Family::StudentT { location, scale_matrix, dof } => {
            StudentT::new(location, scale_matrix, dof)?.boxed()
        }
        Family::Regression { coefficients, intercept, covariance } => {
            Regression::new(coefficients, intercept, covariance)?.boxed()
        }
        Family::Exponential { rate } => Exponential::new(rate)?.boxed(),
        Family::Gamma { shape, scale } => Gamma::new(shape, scale)?.boxed(),
        Family::LogNormal { log_mean, log_sd } => LogNormal::new(log_mean, log_sd)?.boxed(),
        Family::Beta { alpha, beta } => Beta::new(alpha, beta)?.boxed(),
        Family::VonMises { mean, concentration } => VonMises::new(mean, concentration)?.boxed(),
        Family::Bernoulli { probability, pseudocount } => {
            let plain = Bernoulli::new(probability)?;
            pseudocount.into_iter().try_fold(plain, Bernoulli::with_pseudocount)?.boxed()
        }
        Family::Categorical { probabilities, symbols, pseudocount } => {
            let names = symbols.iter().map(|symbols| symbols.iter().map(Label::to_string));
            let plain = Categorical::new(probabilities)?;
            let named = names.into_iter().try_fold(plain, Categorical::with_symbols)?;
            pseudocount.into_iter().try_fold(named, Categorical::with_pseudocount)?.boxed()
        }
        Family::Multinomial { probabilities, trials, pseudocount } => {
            let plain = Multinomial::new(probabilities)?;
            let sized = trials.into_iter().fold(plain, Multinomial::with_trials);
            pseudocount.into_iter().try_fold(sized, Multinomial::with_pseudocount)?.boxed()
        }
        Family::Poisson { rate } => Poisson::new(rate)?.boxed(),
        Family::NegativeBinomial { mean, size } => NegativeBinomial::new(mean, size)?.boxed(),
        Family::Mixture { weights, components } => {
            Mixture::new(weights, all("components", &components)?)?.boxed()
        }
        Family::Product { parts } => Product::new(all("parts", &parts)?)?.boxed(),
        Family::ZeroInflated { zero_probability, kind, inner } => match kind {
            Support::Counts => ZeroInflated::counts(zero_probability, one(inner)?)?.boxed(),
            Support::Continuous => ZeroInflated::continuous(zero_probability, one(inner)?)?.boxed(),
        },
        Family::Frozen { inner } => Frozen(one(inner)?).boxed(),
        Family::Custom { .. } => {
            return Err(Error::model(
                "only the program that saved a custom emission can load it, with `load_custom`",
            ));
        }
    })
}
