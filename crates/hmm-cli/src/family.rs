//! From `--family`, `--covariance` and `--components` to the template of a state.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use hmm_core::MAX_STATES;
use hmm_core::emission::*;
use hmm_io::Describe;
use hmm_io::data::Symbols;
use serde_json::Value;

#[derive(Args)]
pub struct Shape {
    /// What states emit: one family, or one for each column [default: gaussian; for FASTA,
    /// categorical]
    #[arg(long, value_name = "F,...", value_delimiter = ',', ignore_case = true)]
    family: Vec<Family>,

    /// The covariance of a Gaussian; `tied` is one full matrix for the whole model [default: full]
    #[arg(long, ignore_case = true)]
    covariance: Option<Covariance>,

    /// Make each state a mixture of this many
    #[arg(long, value_name = "M", value_parser = count)]
    pub components: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Family {
    Gaussian,
    DiagonalGaussian,
    SphericalGaussian,
    Normal,
    StudentT,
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
    ZeroInflatedPoisson,
    ZeroInflatedNegativeBinomial,
    ZeroInflatedGamma,
    ZeroInflatedLogNormal,
    ZeroInflatedBeta,
}

#[derive(Clone, Copy, ValueEnum)]
enum Covariance {
    Full,
    Diag,
    Spherical,
    Tied,
}

/// A number of states or of components.
pub fn count(text: &str) -> Result<usize, String> {
    let count = text.trim().parse().ok().filter(|count| (1..=MAX_STATES).contains(count));
    count.ok_or(format!("it must be a whole number from 1 to {MAX_STATES}"))
}

impl Shape {
    /// Which columns to read as symbols.
    pub fn symbols(&self) -> Symbols {
        match self.family[..] {
            [Family::Categorical] => Symbols::All,
            [] | [_] => Symbols::None,
            _ => Symbols::Each(
                self.family.iter().map(|&family| family == Family::Categorical).collect(),
            ),
        }
    }

    /// Whether a state holds a matrix with a row for each column.
    pub fn has_matrix(&self) -> bool {
        matches!(
            (&self.family[..], self.covariance),
            (
                [] | [Family::Gaussian | Family::StudentT],
                None | Some(Covariance::Full | Covariance::Tied)
            )
        )
    }

    /// Checks that these options, if any is given, ask for the family of `emission`.
    pub fn check_fits(&self, emission: &Boxed) -> Result<()> {
        if self.family.is_empty() && self.covariance.is_none() && self.components.is_none() {
            return Ok(());
        }
        let (width, mut families) = (emission.width().unwrap_or(1), self.family.iter().cycle());
        let alphabet =
            |_| (families.next() == Some(&Family::Categorical)).then(|| vec![String::new()]);
        let asked = self.template(&(0..width).map(alphabet).collect::<Vec<_>>())?;
        let (own, asked) =
            (outline(&emission.describe()?, width), outline(&asked.describe()?, width));
        ensure!(own == asked, "it has the family {own}, but the options ask for {asked}");
        Ok(())
    }

    /// A template for frames that have these alphabets, one for each column.
    pub fn template(&self, alphabets: &[Option<Vec<String>>]) -> Result<Boxed> {
        use Family::*;
        let families = match self.family[..] {
            [] if alphabets[0].is_some() => &[Categorical],
            [] => &[Gaussian],
            _ => &self.family[..],
        };
        ensure!(
            self.covariance.is_none() || families.contains(&Gaussian),
            "--covariance applies only to --family gaussian"
        );
        let is_joint = matches!(
            families,
            [Gaussian | DiagonalGaussian | SphericalGaussian | StudentT | Multinomial]
        );
        let emission = if is_joint || alphabets.len() == 1 {
            self.part(families[0], alphabets, "all")?
        } else {
            let parts = alphabets.chunks(1).zip(families.iter().cycle()).zip(1..);
            let part = |((alphabet, &family), column): (_, usize)| {
                self.part(family, alphabet, &format!("column {column}"))
            };
            Product::new(parts.map(part).collect::<Result<Vec<_>>>()?)?.boxed()
        };
        Ok(match self.components {
            None | Some(1) => emission,
            Some(count) => Mixture::of(count, emission)?.boxed(),
        })
    }

    /// One family over the columns of `alphabets`. A tied covariance joins `group`.
    fn part(
        &self,
        family: Family,
        alphabets: &[Option<Vec<String>>],
        group: &str,
    ) -> Result<Boxed> {
        let (width, symbols) = (alphabets.len(), alphabets[0].as_deref());
        ensure!(
            symbols.is_none() || family == Family::Categorical,
            "the data is letters, which only --family categorical can emit"
        );
        let counts = |inner: Boxed| ZeroInflated::counts(0.5, inner).map(Trainable::boxed);
        let continuous = |inner: Boxed| ZeroInflated::continuous(0.5, inner).map(Trainable::boxed);
        Ok(match (family, self.covariance) {
            (Family::DiagonalGaussian, _) | (Family::Gaussian, Some(Covariance::Diag)) => {
                DiagonalGaussian::standard(width)?.boxed()
            }
            (Family::SphericalGaussian, _) | (Family::Gaussian, Some(Covariance::Spherical)) => {
                SphericalGaussian::standard(width)?.boxed()
            }
            (Family::Gaussian, Some(Covariance::Tied)) => {
                Gaussian::standard(width)?.tied(group).boxed()
            }
            (Family::Gaussian, None | Some(Covariance::Full)) => Gaussian::standard(width)?.boxed(),
            (Family::Normal, _) => Normal::default().boxed(),
            (Family::StudentT, _) => StudentT::standard(width)?.boxed(),
            (Family::Exponential, _) => Exponential::default().boxed(),
            (Family::Gamma, _) => Gamma::default().boxed(),
            (Family::LogNormal, _) => LogNormal::default().boxed(),
            (Family::Beta, _) => Beta::default().boxed(),
            (Family::VonMises, _) => VonMises::default().boxed(),
            (Family::Bernoulli, _) => Bernoulli::default().boxed(),
            (Family::Categorical, _) => {
                let symbols = symbols.unwrap_or_default();
                Categorical::uniform(symbols.len())?.with_symbols(symbols)?.boxed()
            }
            (Family::Multinomial, _) => Multinomial::uniform(width)?.boxed(),
            (Family::Poisson, _) => Poisson::default().boxed(),
            (Family::NegativeBinomial, _) => NegativeBinomial::default().boxed(),
            (Family::ZeroInflatedPoisson, _) => counts(Poisson::default().boxed())?,
            (Family::ZeroInflatedNegativeBinomial, _) => {
                counts(NegativeBinomial::default().boxed())?
            }
            (Family::ZeroInflatedGamma, _) => continuous(Gamma::default().boxed())?,
            (Family::ZeroInflatedLogNormal, _) => continuous(LogNormal::default().boxed())?,
            (Family::ZeroInflatedBeta, _) => continuous(Beta::default().boxed())?,
        })
    }
}

/// The families in the description of an emission, such as `product(gamma, von-mises)`. In a frame
/// of one column, every Gaussian is a normal.
fn outline(description: &Value, width: usize) -> String {
    let family = description["family"].as_str().unwrap_or_default();
    let family = if width == 1 && family.ends_with("gaussian") { "normal" } else { family };
    let tied = if description["tied"].is_null() { "" } else { "tied " };
    let fields = description.as_object().into_iter().flat_map(|fields| fields.values());
    let values = fields
        .flat_map(|field| field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice));
    let inner: Vec<_> =
        values.filter(|value| value.is_object()).map(|inner| outline(inner, width)).collect();
    if inner.is_empty() {
        format!("{tied}{family}")
    } else {
        format!("{family}({})", inner.join(", "))
    }
}
