//! The two precisions.

use std::any::Any;
use std::fmt::{Debug, Display};

use crate::simd::{Isa, Visitor};
use crate::{Backend, Kernels, dispatch};

/// The most values that a vector holds, in either precision.
pub const MAX_LANES: usize = 16;

/// `f32` or `f64`.
pub trait Float:
    num_traits::Float + bytemuck::Pod + Into<f64> + Default + Debug + Display + Send + Sync + Sealed
{
    /// How many values fill a vector. A vector is 64 bytes on every back end.
    const LANES: usize = 64 / size_of::<Self>();

    /// Whether this is `f32`.
    const IS_SINGLE: bool = size_of::<Self>() == 4;

    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;
}

/// What the kernels know about a precision. Unnameable outside the crate, which seals [`Float`].
pub trait Sealed: Sized + 'static {
    /// The values of one vector.
    type Line: bytemuck::Pod + AsRef<[Self]> + AsMut<[Self]>;

    /// Stored bits of the significand.
    const FRACTION_BITS: u32;
    /// What is added to an exponent to store it.
    const BIAS: i32;
    /// Shares under `2^-FLUSH` count as zero, so no product of two is subnormal.
    const FLUSH: i32;
    /// A row of plain floats drops what is under `2^-DEPTH`.
    const DEPTH: i32;
    /// A sum above `2^-SAFE` has lost about a rounding error at most to `DEPTH`, even from 10,000 states.
    const SAFE: i32;
    /// ln 2, as a part with trailing zero bits and the rest.
    const LN_2: [f64; 2];
    /// `(exp(r) - 1 - r) / r²` on `|r| ≤ ln 2 / 2`, by Chebyshev interpolation, lowest power first.
    const EXP_SERIES: &'static [f64];
    /// `(2 atanh(s) / s - 2) / s²` in powers of `s²`, on `|s| ≤ 3 - 2√2`, made the same way.
    const LN_SERIES: &'static [f64];

    /// Not generic, so the kernels are compiled in this crate and with its profile.
    fn kernels(backend: Backend) -> &'static dyn Kernels<Self>
    where
        Self: Float;
}

impl Float for f32 {
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }
}

impl Sealed for f32 {
    type Line = [Self; 16];

    const FRACTION_BITS: u32 = 23;
    const BIAS: i32 = 127;
    const FLUSH: i32 = 62;
    const DEPTH: i32 = 120;
    const SAFE: i32 = 82;
    const LN_2: [f64; 2] = [0.69140625, 0.0017409305599453094];
    const EXP_SERIES: &'static [f64] = &[
        0.5,
        0.16666573381900845,
        0.04166655011030512,
        0.008363773874405574,
        0.0013926926614021907,
    ];
    const LN_SERIES: &'static [f64] =
        &[0.6666668560327356, 0.39988550988935756, 0.29590317357160395];

    #[inline(never)]
    fn kernels(backend: Backend) -> &'static dyn Kernels<Self> {
        struct Single;
        impl Visitor for Single {
            type Output = &'static dyn Kernels<f32>;
            fn visit<I: Isa>(self, isa: I) -> Self::Output {
                dispatch::compiled::<I::Single>(isa)
            }
        }
        backend.visit(Single)
    }
}

impl Sealed for f64 {
    type Line = [Self; 8];

    const FRACTION_BITS: u32 = 52;
    const BIAS: i32 = 1023;
    const FLUSH: i32 = 500;
    const DEPTH: i32 = 1010;
    const SAFE: i32 = 940;
    const LN_2: [f64; 2] = [0.6931471228599548, 5.7699990475432854e-8];
    const EXP_SERIES: &'static [f64] = &[
        0.5000000000000001,
        0.16666666666666669,
        0.04166666666662064,
        0.008333333333329793,
        0.0013888888918939168,
        0.00019841269864380513,
        2.4801518641395993e-5,
        2.75572664186123e-6,
        2.7621338669142925e-7,
        2.510134692835034e-8,
    ];
    const LN_SERIES: &'static [f64] = &[
        0.666666666666667,
        0.3999999999989322,
        0.28571428628810996,
        0.22222210674238516,
        0.18182922513515942,
        0.15330617306743305,
        0.1463003136412286,
    ];

    #[inline(never)]
    fn kernels(backend: Backend) -> &'static dyn Kernels<Self> {
        struct Double;
        impl Visitor for Double {
            type Output = &'static dyn Kernels<f64>;
            fn visit<I: Isa>(self, isa: I) -> Self::Output {
                dispatch::compiled::<I::Double>(isa)
            }
        }
        backend.visit(Double)
    }
}

/// The same thing in both precisions, such as `PerFloat<Vec<f32>, Vec<f64>>`, for code that is
/// generic over [`Float`] to pick from.
#[derive(Clone, Debug, Default)]
pub struct PerFloat<Single, Double>(pub Single, pub Double);

impl<Single: Any, Double: Any> PerFloat<Single, Double> {
    /// The member of type `T`. The choice is made at compile time.
    ///
    /// # Panics
    /// If neither member is a `T`.
    #[inline]
    pub fn get<T: Any>(&self) -> &T {
        let members: [&dyn Any; 2] = [&self.0, &self.1];
        let found = members[0].downcast_ref().or(members[1].downcast_ref());
        found.expect("one member for each precision")
    }

    /// As [`get`](Self::get), to change it.
    #[inline]
    pub fn get_mut<T: Any>(&mut self) -> &mut T {
        let (single, double): (&mut dyn Any, &mut dyn Any) = (&mut self.0, &mut self.1);
        let found = single.downcast_mut().or(double.downcast_mut());
        found.expect("one member for each precision")
    }
}
