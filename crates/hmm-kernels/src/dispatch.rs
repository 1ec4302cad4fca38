//! The entry points: each kernel, compiled for one precision and one instruction set.

use crate::simd::{Isa, Vector};
use crate::trellis::{self, Backward, Forward, History, Probabilities, Scores, Viterbi};
use crate::{Columns, QuadraticForm, combine, elementwise, math, moments, quadratic, transpose};

/// Declares the trait and its one implementation from a single list.
macro_rules! kernels {
    (|$isa:ident| $($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)? $body:block)*) => {
        /// The kernels of one [`Backend`](crate::Backend), in precision `F`.
        pub trait Kernels<F: crate::Float>: Send + Sync {
            $($(#[$doc])* fn $name(&self, $($argument: $type),*) $(-> $output)?;)*
        }

        impl<F: crate::Float, V: Vector<Float = F>> Kernels<F> for Compiled<V> {
            $(fn $name(&self, $($argument: $type),*) $(-> $output)? {
                let $isa = self.0;
                $isa.run(#[inline(always)] || $body)
            })*
        }
    };
}

struct Compiled<V: Vector>(V::Isa);

pub(crate) fn compiled<V: Vector + 'static>(isa: V::Isa) -> &'static dyn Kernels<V::Float> {
    // The token has no size, so this allocates nothing.
    const { assert!(size_of::<Compiled<V>>() == 0) };
    Box::leak(Box::new(Compiled::<V>(isa)))
}

kernels! { |isa|
    /// Replaces each value by its exponential, to within 2 ULP.
    fn exp(values: &mut [F]) {
        elementwise::map::<V>(isa, values, #[inline(always)] |x| math::exp(isa, x))
    }

    /// Replaces each value by its natural logarithm, to within 2 ULP.
    fn ln(values: &mut [F]) {
        elementwise::map::<V>(isa, values, #[inline(always)] |x| math::ln(isa, x))
    }

    /// Replaces each value `x > −1` by `constant + scale · ln(1 + x)`.
    fn scaled_ln_1p(values: &mut [F], constant: f64, scale: f64) {
        let (constant, scale) = (V::constant(isa, constant), V::constant(isa, scale));
        elementwise::map::<V>(isa, values, #[inline(always)] |x| math::ln_1p(isa, x).mul_add(scale, constant))
    }

    /// Lays `steps` frames of each sequence out as [`Columns`], step after step. There is one
    /// sequence, or a vector of them, or half of one. Of several, one that runs out repeats its
    /// last frame.
    fn to_columns(sequences: &[&[F]], steps: usize, width: usize, out: &mut [F]) {
        transpose::to_columns::<V>(isa, sequences, [steps, width], out)
    }

    /// `out[t] = constant + coefficients · frame t`.
    fn affine(frames: Columns<'_, F>, coefficients: &[f64], constant: f64, out: &mut [F]) {
        combine::affine::<V>(isa, frames, coefficients, constant, out)
    }

    /// `out[t] = table[frame t]`, or `-inf` if that is no index. For one column and a short table.
    fn look_up(frames: Columns<'_, F>, table: &[f64], out: &mut [F]) {
        combine::look_up::<V>(isa, frames, table, out)
    }

    /// `out[t] = ln Σₖ exp(offsets[k] + column k of table at t)`, where `table` is laid out as
    /// [`Columns`]. Each entry of the table becomes its share of the sum.
    fn log_sum_exp(table: &mut [F], offsets: &[f64], out: &mut [F]) {
        combine::log_sum_exp::<V>(isa, table, offsets, out)
    }

    /// Whether no value is infinite or NaN.
    fn all_finite(values: &[F]) -> bool {
        elementwise::all_bounded::<V>(isa, values, #[inline(always)] |x| x.abs())
    }

    /// Whether no value is infinite.
    fn none_infinite(values: &[F]) -> bool {
        elementwise::all_bounded::<V>(isa, values, #[inline(always)] |x| V::select(x.equals(x), x.abs(), V::zero(isa)))
    }

    /// Appends the position of each NaN.
    fn find_nans(values: &[F], positions: &mut Vec<usize>) {
        elementwise::find_nans::<V>(isa, values, positions)
    }

    /// Whether no value is `+inf` or NaN.
    fn all_log_densities(values: &[F]) -> bool {
        elementwise::all_bounded::<V>(isa, values, #[inline(always)] |x| x)
    }

    /// `out[t] = constant + scale · ‖W (frame t − mean)‖²`.
    fn quadratic(form: &QuadraticForm<F>, frames: Columns<'_, F>, constant: f64, scale: f64, out: &mut [F]) {
        quadratic::evaluate::<V>(isa, form, frames, [constant, scale], out)
    }

    /// For a diagonal `W`: `out[t] = scale · Σₖ (constants[k] + (W (frame t − mean))ₖ²)`, over the
    /// columns that are not NaN.
    fn present_quadratic(form: &QuadraticForm<F>, frames: Columns<'_, F>, constants: &[f64], scale: f64, out: &mut [F]) {
        quadratic::evaluate_present::<V>(isa, form, frames, constants, scale, out)
    }

    /// The weighted mean of the frames and their scatter about it. Returns the total weight.
    /// `scatter` is empty, or as long as `mean` for the diagonal, or square.
    fn moments(frames: Columns<'_, F>, weights: &[F], mean: &mut [f64], scatter: &mut [f64]) -> f64 {
        moments::moments::<V>(isa, frames, weights, mean, scatter)
    }

    /// The weight, the mean and the scatter of each column, over the frames in which it is not NaN.
    fn present_moments(frames: Columns<'_, F>, weights: &[F], out: &mut [[f64; 3]]) {
        moments::present_moments::<V>(isa, frames, weights, out)
    }

    /// Takes the next steps of a forward pass. Column `j` of `table` holds the log-densities of
    /// state `j`, step after step, with one value for each lane of the pass.
    fn forward(pass: &mut Forward<'_, F>, table: Columns<'_, F>, history: &mut History<F>) {
        trellis::by_layout!(pass.layout(), L => trellis::forward::advance::<V, L>(isa, pass, table, history))
    }

    /// The filtered probabilities of the steps in `history`. For each step and lane, `scales` gets
    /// the logarithms of what re-centring took out of the row, and of the row's total after that.
    fn filtered(pass: &Forward<'_, F>, history: &History<F>, out: &mut Probabilities<F>, scales: &mut Vec<[f64; 2]>) {
        trellis::by_layout!(pass.layout(), L => trellis::history::filtered::<V, L>(isa, pass, history, out, scales))
    }

    /// Takes the last `steps` steps off `history`, and gives their smoothed probabilities.
    fn backward(pass: &mut Backward<'_, F>, history: &mut History<F>, steps: usize, out: &mut Probabilities<F>) {
        trellis::by_layout!(pass.layout(), L => trellis::backward::retreat::<V, L>(isa, pass, history, steps, out))
    }

    /// Takes the next steps of a Viterbi pass, from a table laid out as for
    /// [`forward`](Self::forward). The scores are `f64` whatever the table is.
    fn viterbi(pass: &mut Viterbi<'_>, table: Columns<'_, F>, scores: &mut Scores) {
        trellis::by_layout!(pass.layout(), L => trellis::viterbi::advance::<<V::Isa as Isa>::Double, L, F>(isa, pass, table, scores))
    }
}
