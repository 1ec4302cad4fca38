//! Emissions that are made of others. They nest, and their parts keep their block methods.

mod fields;
mod frozen;
mod mixture;
mod product;
mod zero_inflated;

pub use fields::Fields;
pub use frozen::Frozen;
pub use mixture::Mixture;
pub use product::Product;
pub use zero_inflated::ZeroInflated;
