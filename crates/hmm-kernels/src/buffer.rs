//! Storage whose vectors do not straddle cache lines.

use std::ops::{Deref, DerefMut};

use crate::Float;

/// A slice of floats that starts on a 64-byte boundary.
#[derive(Debug, Default)]
pub struct Buffer<F> {
    storage: Vec<F>,
    start: usize,
    len: usize,
}

impl<F: Float> Buffer<F> {
    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let storage = vec![F::zero(); len + F::LANES];
        let start = storage.as_ptr().align_offset(64).min(F::LANES);
        Self { storage, start, len }
    }

    /// Makes this `len` long, for the caller to overwrite: the contents are unspecified.
    #[inline]
    pub fn reuse(&mut self, len: usize) -> &mut [F] {
        if self.start + len > self.storage.len() {
            *self = Self::zeros(len);
        }
        self.len = len;
        self
    }
}

impl<F: Float> From<&[F]> for Buffer<F> {
    fn from(values: &[F]) -> Self {
        let mut buffer = Self::zeros(values.len());
        buffer.copy_from_slice(values);
        buffer
    }
}

impl<F: Float> Clone for Buffer<F> {
    fn clone(&self) -> Self {
        Self::from(&**self)
    }
}

impl<F> Deref for Buffer<F> {
    type Target = [F];

    #[inline(always)]
    fn deref(&self) -> &[F] {
        &self.storage[self.start..self.start + self.len]
    }
}

impl<F> DerefMut for Buffer<F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [F] {
        &mut self.storage[self.start..self.start + self.len]
    }
}
