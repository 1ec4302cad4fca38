//! The types that callers pass as data.

use super::frames::Rows;
use super::{Frames, Observation, Rules};
use crate::Float;

/// One sequence, for a model whose emissions observe an `O`.
///
/// | The emissions observe | Pass a slice, array or `Vec` of |
/// |---|---|
/// | rows of floats, `[f64]`, as every built-in family does | `[F; N]` or `Vec<F>`; plain `F` for one column; or pass [`Frames`] |
/// | any other type `T` | `T` |
///
/// `F` is `f64` or `f32`, and sets the precision of the call. In a row, NaN is a missing value.
pub trait Sequence<O: Observation + ?Sized>: Sync {
    /// The precision that the sequence is scored in.
    type Float: Float;

    /// Borrows the frames: as [`Frames`] for rows of floats, and otherwise as a slice.
    fn view(&self) -> O::Slice<'_, Self::Float>;

    #[doc(hidden)]
    fn rules(&self) -> Option<&Rules> {
        None
    }
}

/// Several sequences, of any lengths: a slice, array or `Vec` of [`Sequence`]s, or a `Corpus`.
pub trait Sequences<O: Observation + ?Sized>: Sync {
    /// The precision that the sequences are scored in.
    type Float: Float;

    /// The number of sequences.
    fn count(&self) -> usize;

    /// Borrows one sequence, as [`Sequence::view`] does.
    fn sequence(&self, index: usize) -> O::Slice<'_, Self::Float>;

    #[doc(hidden)]
    fn rules_of(&self, _index: usize) -> Option<&Rules> {
        None
    }
}

/// An element of a sequence.
pub trait Frame<O: Observation + ?Sized>: Sized + Sync {
    type Float: Float;
    fn view(frames: &[Self]) -> O::Slice<'_, Self::Float>;
}

impl<T: Sync> Frame<T> for T {
    type Float = f64;

    fn view(frames: &[T]) -> &[T] {
        frames
    }
}

macro_rules! one_column {
    ($($float:ty),*) => {$(
        impl Frame<[f64]> for $float {
            type Float = $float;

            fn view(values: &[Self]) -> Frames<'_, Self> {
                Frames(Rows::Flat { values, width: 1, len: values.len() })
            }
        }
    )*};
}

one_column!(f32, f64);

impl<F: Float, const N: usize> Frame<[f64]> for [F; N] {
    type Float = F;

    fn view(frames: &[Self]) -> Frames<'_, F> {
        Frames(Rows::Flat { values: frames.as_flattened(), width: N, len: frames.len() })
    }
}

impl<F: Float> Frame<[f64]> for Vec<F> {
    type Float = F;

    fn view(frames: &[Self]) -> Frames<'_, F> {
        Frames(Rows::Nested(frames))
    }
}

impl<F: Float> Sequence<[f64]> for Frames<'_, F> {
    type Float = F;

    fn view(&self) -> Frames<'_, F> {
        *self
    }
}

impl<O: Observation + ?Sized, S: Sequence<O> + ?Sized> Sequence<O> for &S {
    type Float = S::Float;

    fn view(&self) -> O::Slice<'_, S::Float> {
        S::view(self)
    }

    fn rules(&self) -> Option<&Rules> {
        S::rules(self)
    }
}

impl<O: Observation + ?Sized, S: Sequences<O> + ?Sized> Sequences<O> for &S {
    type Float = S::Float;

    fn count(&self) -> usize {
        S::count(self)
    }

    fn sequence(&self, index: usize) -> O::Slice<'_, S::Float> {
        S::sequence(self, index)
    }

    fn rules_of(&self, index: usize) -> Option<&Rules> {
        S::rules_of(self, index)
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty;)*) => {$(
        impl<O: Observation + ?Sized, T: Frame<O>, $($generics)*> Sequence<O> for $list {
            type Float = T::Float;

            fn view(&self) -> O::Slice<'_, T::Float> {
                T::view(self)
            }
        }

        impl<O: Observation + ?Sized, T: Sequence<O>, $($generics)*> Sequences<O> for $list {
            type Float = T::Float;

            fn count(&self) -> usize {
                self.len()
            }

            fn sequence(&self, index: usize) -> O::Slice<'_, T::Float> {
                self[index].view()
            }

            fn rules_of(&self, index: usize) -> Option<&Rules> {
                self[index].rules()
            }
        }
    )*};
}

lists! {
    [] [T];
    [] Vec<T>;
    [const N: usize] [T; N];
}
