//! The vector operations that every kernel is written in.
//!
//! A vector is 64 bytes everywhere: one AVX-512 register, two of AVX2, four of SSE2 or NEON. So all
//! back ends share one data layout, and differ only in how many vectors they keep in registers.
//!
//! Whatever handles a vector is `#[inline(always)]`, closures too. Only code that is inlined into
//! [`Isa::run`] is compiled with the back end's instructions. Hot loops index their slices: a `zip`
//! of chunks is not always inlined, and an iterator over vectors passes them through memory. The
//! hottest index slices of [`Line`]s, cut to one length, which leaves no bounds to check.

mod pair;
mod portable;
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod x86;

use std::ops::{Add, Div, Mul, Sub};

use num_traits::Zero;

pub(crate) use portable::Portable;

use crate::float::Sealed;
use crate::{Float, MAX_LANES};

/// A vector in memory.
pub(crate) type Line<V> = <<V as Lanes>::Float as Sealed>::Line;

/// An instruction set. A value of the type proves that the processor has it.
pub(crate) trait Isa: Copy + Send + Sync + 'static {
    /// How many running vectors a loop keeps: enough to hide latency, few enough not to spill.
    const ACCUMULATORS: usize;
    type Single: Vector<Float = f32, Isa = Self>;
    type Double: Vector<Float = f64, Isa = Self>;

    /// Calls `kernel` from a function that is compiled for this instruction set.
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R;
}

/// A function that is generic over the instruction set.
pub(crate) trait Visitor {
    type Output;
    fn visit<I: Isa>(self, isa: I) -> Self::Output;
}

/// The operations that exponents need.
pub(crate) trait Lanes: Copy + Add<Output = Self> + Sub<Output = Self> {
    type Float: Float;
    type Isa: Isa;
    const LEN: usize;

    fn splat(isa: Self::Isa, value: Self::Float) -> Self;
    /// The first `LEN` values.
    fn load(isa: Self::Isa, values: &[Self::Float]) -> Self;
    fn store(self, values: &mut [Self::Float]);
    /// Unspecified for NaN.
    fn max(self, other: Self) -> Self;
    fn reduce_max(self) -> Self::Float;

    #[inline(always)]
    fn constant(isa: Self::Isa, value: f64) -> Self {
        Self::splat(isa, Self::Float::from_f64(value))
    }

    /// Vector number `index` of a slice.
    #[inline(always)]
    fn get(isa: Self::Isa, values: &[Self::Float], index: usize) -> Self {
        Self::load(isa, &values[index * Self::LEN..(index + 1) * Self::LEN])
    }

    #[inline(always)]
    fn put(self, values: &mut [Self::Float], index: usize) {
        self.store(&mut values[index * Self::LEN..(index + 1) * Self::LEN]);
    }

    #[inline(always)]
    fn from_fn(isa: Self::Isa, lane: impl Fn(usize) -> Self::Float) -> Self {
        let mut values = [Self::Float::zero(); MAX_LANES];
        for (index, value) in values[..Self::LEN].iter_mut().enumerate() {
            *value = lane(index);
        }
        Self::load(isa, &values)
    }

    /// The lanes, followed by zeros.
    #[inline(always)]
    fn to_array(self) -> [Self::Float; MAX_LANES] {
        let mut values = [Self::Float::zero(); MAX_LANES];
        self.store(&mut values);
        values
    }

    /// As `load`, with zeros where `values` has run out.
    #[inline(always)]
    fn load_partial(isa: Self::Isa, values: &[Self::Float]) -> Self {
        if values.len() >= Self::LEN {
            return Self::load(isa, values);
        }
        let mut padded = [Self::Float::zero(); MAX_LANES];
        padded[..values.len()].copy_from_slice(values);
        Self::load(isa, &padded)
    }

    /// As `store`, for as many lanes as fit.
    #[inline(always)]
    fn store_partial(self, values: &mut [Self::Float]) {
        if values.len() >= Self::LEN {
            self.store(values);
        } else {
            values.copy_from_slice(&self.to_array()[..values.len()]);
        }
    }
}

/// A 64-byte vector of floats.
pub(crate) trait Vector: Lanes + Mul<Output = Self> + Div<Output = Self> {
    type Mask: Copy;
    /// As many lanes, in `f64`.
    type Wide: Lanes<Float = f64, Isa = Self::Isa>;

    fn widen(self) -> Self::Wide;
    fn narrow(wide: Self::Wide) -> Self;

    /// `self * factor + addend`, fused where the hardware can.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// Unspecified for NaN.
    fn min(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn round(self) -> Self;
    fn reduce_sum(self) -> Self::Float;
    /// Lanes from the two in turn: of their low halves, and of their high ones.
    fn interleave(self, other: Self) -> (Self, Self);

    /// False where either is NaN.
    fn lt(self, other: Self) -> Self::Mask;
    /// False where either is NaN.
    fn le(self, other: Self) -> Self::Mask;
    fn equals(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// Bit `k` is lane `k`.
    fn bits(mask: Self::Mask) -> u32;
    fn any(mask: Self::Mask) -> bool;

    fn bit_and(self, other: Self) -> Self;
    fn bit_or(self, other: Self) -> Self;
    /// Shifts the low bits of each lane into its exponent field.
    fn shift_to_exponent(self) -> Self;
    /// Shifts the exponent field of each lane into its low bits.
    fn shift_from_exponent(self) -> Self;

    #[inline(always)]
    fn zero(isa: Self::Isa) -> Self {
        Self::constant(isa, 0.0)
    }

    /// The first `count` vectors of a slice.
    #[inline(always)]
    fn lines(values: &[Self::Float], count: usize) -> &[Line<Self>] {
        &bytemuck::cast_slice(&values[..count * Self::LEN])[..count]
    }

    #[inline(always)]
    fn lines_mut(values: &mut [Self::Float], count: usize) -> &mut [Line<Self>] {
        &mut bytemuck::cast_slice_mut(&mut values[..count * Self::LEN])[..count]
    }

    #[inline(always)]
    fn read(isa: Self::Isa, line: &Line<Self>) -> Self {
        Self::load(isa, line.as_ref())
    }

    #[inline(always)]
    fn write(self, line: &mut Line<Self>) {
        self.store(line.as_mut());
    }

    /// Stores consecutive vectors, the last of them as far as it fits.
    #[inline(always)]
    fn store_strip<const N: usize>(strip: [Self; N], values: &mut [Self::Float]) {
        let (whole, rest) = values.split_at_mut((N - 1) * Self::LEN);
        for (index, vector) in strip.iter().enumerate().take(N - 1) {
            vector.put(whole, index);
        }
        strip[N - 1].store_partial(rest);
    }
}

/// Evaluates `$body` with the constant `$name` set to `$value`, so that loops over it unroll into
/// registers. The value is one of those that [`strips`] gives.
macro_rules! unroll {
    ($name:ident = $value:expr, at most $most:expr, $body:expr) => {
        unroll!($name, $value, $most, $body, [8 4 3 2 1])
    };
    ($name:ident, $value:expr, $most:expr, $body:expr, [$($width:literal)*]) => {
        match $value {
            $($width if const { $width <= $most } => {
                const $name: usize = $width;
                $body
            })*
            _ => unreachable!("not the width of a strip"),
        }
    };
}
pub(crate) use unroll;

/// Cuts `0..len` into strips of `most` (8, or up to 4), then narrower ones, as `(start, width)`.
#[inline(always)]
pub(crate) fn strips(len: usize, most: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (start, left) = (next, len - next);
        let width = if left >= most { most } else { left.min(4) };
        next += width;
        (width > 0).then_some((start, width))
    })
}

/// Marks each function `#[inline(always)]`, which keeps a table of one-line methods readable.
macro_rules! inlined {
    ($(fn $name:ident $arguments:tt $(-> $output:ty)? { $($body:tt)* })*) => {
        $(#[inline(always)] fn $name $arguments $(-> $output)? { $($body)* })*
    };
}
use inlined;
