//! Storage whose vectors do not straddle cache lines.
//!
//! Each thread keeps some of the large buffers that it drops. The allocator would give them back to
//! the system, and a fresh page costs more than the arithmetic on it.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use crate::{Float, PerFloat};

/// The allocator is quick with anything smaller.
const LEAST_SPARE_BYTES: usize = 4 << 10;
/// The most that a thread keeps, in each precision.
const MOST_SPARE_BYTES: usize = 32 << 20;
const MOST_SPARES: usize = 64;

/// Oldest first.
type Spares<F> = Vec<Vec<F>>;

thread_local! {
    static SPARES: RefCell<PerFloat<Spares<f32>, Spares<f64>>> = RefCell::default();
}

/// A slice of floats that starts on a 64-byte boundary.
#[derive(Debug, Default)]
pub struct Buffer<F: Float> {
    storage: Vec<F>,
    start: usize,
    len: usize,
}

impl<F: Float> Buffer<F> {
    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        Self::within(vec![F::zero(); len + F::LANES], len)
    }

    /// `len` values for the caller to overwrite: the contents are unspecified.
    pub fn scratch(len: usize) -> Self {
        let fitting = len + F::LANES..=2 * len + F::LANES;
        let take = |spares: &mut Spares<F>| {
            let index = spares.iter().rposition(|spare| fitting.contains(&spare.len()))?;
            Some(spares.remove(index))
        };
        let spare = (len * size_of::<F>() >= LEAST_SPARE_BYTES).then(|| with_spares(take));
        spare.flatten().map_or_else(|| Self::zeros(len), |storage| Self::within(storage, len))
    }

    fn within(storage: Vec<F>, len: usize) -> Self {
        Self { start: storage.as_ptr().align_offset(64).min(F::LANES), storage, len }
    }

    /// Makes this `len` long, for the caller to overwrite: the contents are unspecified.
    #[inline]
    pub fn reuse(&mut self, len: usize) -> &mut [F] {
        if self.start + len > self.storage.len() {
            *self = Self::scratch(len);
        }
        self.len = len;
        self
    }
}

/// A thread that is exiting has none.
fn with_spares<F: Float, T>(work: impl FnOnce(&mut Spares<F>) -> Option<T>) -> Option<T> {
    SPARES.try_with(|spares| work(spares.borrow_mut().get_mut())).ok()?
}

fn keep<F: Float>(storage: Vec<F>) {
    with_spares(|spares: &mut Spares<F>| {
        spares.push(storage);
        let mut bytes: usize = spares.iter().map(|spare| size_of_val(&spare[..])).sum();
        while bytes > MOST_SPARE_BYTES || spares.len() > MOST_SPARES {
            bytes -= size_of_val(&spares.remove(0)[..]);
        }
        Some(())
    });
}

impl<F: Float> Drop for Buffer<F> {
    #[inline]
    fn drop(&mut self) {
        if (LEAST_SPARE_BYTES..=MOST_SPARE_BYTES).contains(&size_of_val(&self.storage[..])) {
            keep(std::mem::take(&mut self.storage));
        }
    }
}

impl<F: Float> From<&[F]> for Buffer<F> {
    fn from(values: &[F]) -> Self {
        // The allocator's quickest path is for memory that it need not clear.
        if size_of_val(values) < LEAST_SPARE_BYTES {
            let mut buffer =
                Self::within(Vec::with_capacity(values.len() + F::LANES), values.len());
            buffer.storage.resize(buffer.start, F::zero());
            buffer.storage.extend_from_slice(values);
            return buffer;
        }
        let mut buffer = Self::scratch(values.len());
        buffer.copy_from_slice(values);
        buffer
    }
}

impl<F: Float> Clone for Buffer<F> {
    fn clone(&self) -> Self {
        Self::from(&**self)
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        self.reuse(source.len).copy_from_slice(source);
    }
}

impl<F: Float> Deref for Buffer<F> {
    type Target = [F];

    #[inline(always)]
    fn deref(&self) -> &[F] {
        &self.storage[self.start..self.start + self.len]
    }
}

impl<F: Float> DerefMut for Buffer<F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [F] {
        &mut self.storage[self.start..self.start + self.len]
    }
}
