//! Storage whose vectors do not straddle cache lines.
//!
//! Each thread keeps some of the buffers that it drops. The allocator would give a large one back to
//! the system, and a fresh page costs more than the arithmetic on it. Small ones come a dozen at a
//! time, for a pass that may take less than a microsecond.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use crate::{Float, PerFloat};

/// A small buffer has room for `2^class` vectors.
const CLASSES: usize = 8;
/// The most buffers that a thread keeps of each class, and of large ones, in each precision.
const MOST_SPARES: usize = 64;
/// The most that the large ones may hold together.
const MOST_SPARE_BYTES: usize = 32 << 20;

#[derive(Default)]
struct Spares<F> {
    small: [Vec<Vec<F>>; CLASSES],
    /// Oldest first.
    large: Vec<Vec<F>>,
}

thread_local! {
    static SPARES: RefCell<PerFloat<Spares<f32>, Spares<f64>>> = RefCell::default();
}

impl<F: Float> Spares<F> {
    /// A thread that is exiting has none.
    fn with<T>(work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        SPARES.try_with(|spares| work(spares.borrow_mut().get_mut())).ok()?
    }

    fn class(len: usize) -> usize {
        len.div_ceil(F::LANES).next_power_of_two().ilog2() as usize
    }

    /// Storage for `len` values, and a vector more to align them.
    fn take(len: usize) -> Vec<F> {
        let class = Self::class(len);
        let spare = Self::with(|spares| match spares.small.get_mut(class) {
            Some(small) => small.pop(),
            None => {
                let fits = |spare: &Vec<F>| (len..=2 * len).contains(&(spare.len() - F::LANES));
                Some(spares.large.remove(spares.large.iter().rposition(fits)?))
            }
        });
        let room = if class < CLASSES { F::LANES << class } else { len };
        spare.unwrap_or_else(|| vec![F::zero(); room + F::LANES])
    }

    fn keep(storage: Vec<F>) {
        Self::with(|Self { small, large }| {
            if let Some(small) = small.get_mut(Self::class(storage.len() - F::LANES)) {
                return (small.len() < MOST_SPARES).then(|| small.push(storage));
            }
            large.extend((size_of_val(&storage[..]) <= MOST_SPARE_BYTES).then_some(storage));
            let mut bytes: usize = large.iter().map(|spare| size_of_val(&spare[..])).sum();
            while bytes > MOST_SPARE_BYTES || large.len() > MOST_SPARES {
                bytes -= size_of_val(&large.remove(0)[..]);
            }
            Some(())
        });
    }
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
        let mut buffer = Self::scratch(len);
        buffer.fill(F::zero());
        buffer
    }

    /// `len` values for the caller to overwrite: the contents are unspecified.
    pub fn scratch(len: usize) -> Self {
        if len == 0 {
            return Self::default();
        }
        let storage = Spares::<F>::take(len);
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

impl<F: Float> Drop for Buffer<F> {
    #[inline]
    fn drop(&mut self) {
        if !self.storage.is_empty() {
            Spares::keep(std::mem::take(&mut self.storage));
        }
    }
}

impl<F: Float> From<&[F]> for Buffer<F> {
    fn from(values: &[F]) -> Self {
        let mut buffer = Self::scratch(values.len());
        buffer.copy_from_slice(values);
        buffer
    }
}

impl<F: Float> FromIterator<F> for Buffer<F> {
    fn from_iter<I: IntoIterator<Item = F>>(values: I) -> Self {
        Self::from(&values.into_iter().collect::<Vec<_>>()[..])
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
