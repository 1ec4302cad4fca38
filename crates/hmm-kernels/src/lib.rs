//! SIMD arithmetic on slices, for [hmmkit](https://docs.rs/hmmkit). Depend on that crate instead.
//!
//! Each kernel is written once, over a private trait of operations on a 64-byte vector, and is
//! compiled here for both float types and every [`Backend`]. Callers reach the compiled code
//! through one virtual call to [`Kernels`], so they instantiate none of it.
//!
//! ```
//! use hmm_kernels::Backend;
//!
//! let mut values = [0.0_f64, f64::NEG_INFINITY];
//! Backend::best().kernels().exp(&mut values);
//! assert_eq!(values, [1.0, 0.0]);
//! ```

mod backend;
mod buffer;
mod circular;
mod columns;
mod combine;
mod dispatch;
mod elementwise;
mod extended;
mod float;
mod math;
mod moments;
mod quadratic;
mod simd;
mod transpose;
pub mod trellis;

pub use backend::Backend;
pub use buffer::Buffer;
pub use circular::sin_cos;
pub use columns::Columns;
pub use dispatch::Kernels;
pub use float::{Float, MAX_LANES, PerFloat};
pub use quadratic::QuadraticForm;
