//! A column-major matrix, so that one vector holds the same column of several frames.

use crate::Float;

/// A borrowed matrix of `len` rows. Each column is padded to whole vectors.
#[derive(Clone, Copy, Debug)]
pub struct Columns<'a, F> {
    pub(crate) values: &'a [F],
    pub(crate) stride: usize,
    pub(crate) len: usize,
}

impl<'a, F: Float> Columns<'a, F> {
    /// The distance between columns of `len` values. It is an odd number of vectors, because a
    /// power of two would map every column to the same few sets of the cache.
    #[inline]
    pub fn stride(len: usize) -> usize {
        (len.div_ceil(F::LANES) | 1) * F::LANES
    }

    /// Columns of `len` values that lie [`stride(len)`](Self::stride) apart. Kernels read the
    /// padding, but it affects no result.
    #[inline]
    pub fn new(values: &'a [F], len: usize) -> Self {
        let stride = Self::stride(len);
        debug_assert_eq!(values.len() % stride, 0);
        Self { values, stride, len }
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.values.len() / self.stride
    }

    /// One column, without its padding.
    #[inline]
    pub fn column(&self, index: usize) -> &'a [F] {
        &self.values[index * self.stride..][..self.len]
    }

    /// Some of the columns.
    #[inline]
    pub fn slice(&self, columns: std::ops::Range<usize>) -> Self {
        let values = &self.values[columns.start * self.stride..columns.end * self.stride];
        Self { values, ..*self }
    }
}
