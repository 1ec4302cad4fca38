//! Families of symbols and counts, which are whole numbers in a row of floats.

mod bernoulli;
mod categorical;
pub(super) mod count;
mod multinomial;
mod negative_binomial;
mod poisson;
mod simplex;

pub use bernoulli::Bernoulli;
pub use categorical::Categorical;
pub use multinomial::Multinomial;
pub use negative_binomial::NegativeBinomial;
pub use poisson::Poisson;
