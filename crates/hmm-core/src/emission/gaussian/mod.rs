//! The Gaussian families, and the linear algebra that they share with their relatives.

mod axes;
mod diagonal;
mod ellipsoid;
mod full;
mod marginal;
mod metric;
mod normal;
mod spherical;
mod whitened;

pub use diagonal::DiagonalGaussian;
pub(crate) use ellipsoid::{Ellipsoid, Margin};
pub use full::Gaussian;
pub use normal::Normal;
pub use spherical::SphericalGaussian;
