//! The choice of instruction set.

use std::fmt;

use crate::simd::{Isa, Portable, Visitor};
use crate::{Float, Kernels};

/// An instruction set that this processor has.
///
/// Models use [`Backend::best`] unless told otherwise, with no compiler flags.
///
/// ```
/// # use hmm_kernels::Backend;
/// assert_eq!(Backend::available().last(), Some(&Backend::best()));
/// assert_eq!(Backend::available()[0].to_string(), "portable");
/// ```
#[derive(Clone, Copy)]
pub struct Backend(Token);

/// Proof that the instructions exist.
#[derive(Clone, Copy)]
enum Token {
    Portable,
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    Avx2(fearless_simd::Avx2),
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    Avx512(fearless_simd::Avx512),
}

impl Backend {
    /// The fastest back end of this processor.
    pub fn best() -> Self {
        Self::detect().last().unwrap_or(Self(Token::Portable))
    }

    /// Every back end of this processor, slowest first.
    pub fn available() -> Vec<Self> {
        Self::detect().collect()
    }

    /// `"portable"`, `"avx2"` or `"avx512"`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Token::Portable => "portable",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Token::Avx2(_) => "avx2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Token::Avx512(_) => "avx512",
        }
    }

    /// The kernels compiled for this back end, for the crates of hmmkit.
    #[doc(hidden)]
    #[inline]
    pub fn kernels<F: Float>(self) -> &'static dyn Kernels<F> {
        F::kernels(self)
    }

    fn detect() -> impl Iterator<Item = Self> {
        let tokens = [
            Some(Token::Portable),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            fearless_simd::Level::new().as_avx2().map(Token::Avx2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            fearless_simd::Level::new().as_avx512().map(Token::Avx512),
        ];
        tokens.into_iter().flatten().map(Self)
    }

    pub(crate) fn visit<V: Visitor>(self, visitor: V) -> V::Output {
        match self.0 {
            Token::Portable => visitor.visit(Portable),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Token::Avx2(isa) => visitor.visit(isa),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Token::Avx512(isa) => visitor.visit(isa),
        }
    }

    /// [`Isa::ACCUMULATORS`], for laying out data ahead of a kernel.
    pub(crate) fn accumulators(self) -> usize {
        struct Accumulators;
        impl Visitor for Accumulators {
            type Output = usize;
            fn visit<I: Isa>(self, _: I) -> usize {
                I::ACCUMULATORS
            }
        }
        self.visit(Accumulators)
    }
}

impl PartialEq for Backend {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Backend {}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
