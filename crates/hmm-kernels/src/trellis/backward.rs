//! The backward pass, on smoothed probabilities `γ` rather than on `β`:
//!
//! ```text
//! ξ(i, j) = α(i) A(i, j) / predicted(j) · γ_next(j)        γ(i) = Σⱼ ξ(i, j)
//! ```
//!
//! The fraction is the share of state `j`'s mass that came from `i`, so nothing here exceeds one,
//! and what underflows never matters. It needs no densities and no `exp`. Where the forward pass
//! trusted its plain product, so does this. Elsewhere it forms the shares edge by edge.

use super::exact::Exact;
use super::history::{History, plain, total};
use super::layout::{Arrangement, Layout, Operand, Whole};
use super::plain::safe_sum;
use super::plan::{SumPlan, Transitions};
use super::probabilities::Probabilities;
use super::product::{Matrix, Semiring, SumProduct, dot};
use super::progress::ending_at;
use crate::extended::{Extended, Row};
use crate::float::Sealed;
use crate::math::two_to;
use crate::simd::{Isa, Vector, strips, unroll};
use crate::{Buffer, Float, MAX_LANES};

/// A backward pass between two blocks. A clone is a checkpoint.
#[derive(Clone, Debug)]
pub struct Backward<'a, F: Float> {
    transitions: &'a Transitions,
    plan: &'a SumPlan<F>,
    lengths: &'a [usize],
    weights: [F; MAX_LANES],
    /// One in the lanes whose moves are counted, and zero in the others.
    counted: [F; MAX_LANES],
    /// The number of steps still to undo.
    step: usize,
    /// `γ` of the step after, times the weight. It is zero past the end of a sequence.
    next: Buffer<F>,
    /// The factors `α(i)` and `γ_next(j) / predicted(j)` of each step of a block.
    aligned: Buffer<F>,
    ratios: Buffer<F>,
    near: Vec<u32>,
    is_counting: bool,
    /// `Σ ξ` for each slot of each term, from the shares. Empty until one is counted.
    slot_counts: Buffer<f64>,
    /// `Σ ξ(i, j) / A(i, j)` from the plain product: a padded row for each `j` of a dense matrix, or
    /// the slots of a sparse one.
    pair_sums: Buffer<f64>,
}

impl<'a, F: Float> Backward<'a, F> {
    /// Starts at the end of the sequences of a [`Forward`](super::Forward) pass. Given a weight of
    /// at most one for each, it also sums their expected transitions.
    pub fn new(
        transitions: &'a Transitions,
        lengths: &'a [usize],
        weights: Option<&[f64]>,
    ) -> Self {
        let count = weights.is_some();
        let weight = |lane: usize| {
            weights
                .and_then(|weights| weights.get(lane.min(lengths.len() - 1)))
                .map_or(F::one(), |&weight| F::from_f64(weight))
        };
        let plan: &SumPlan<F> = transitions.sum_plan(Layout::of(lengths.len()));
        let padded_states = plan.row_len / plan.layout.sequences_per_line::<F>();
        let pairs = match &plan.matrix {
            _ if !count => 0,
            Matrix::Dense(_) => transitions.states() * padded_states,
            Matrix::Sparse(matrix) => matrix.probabilities.len(),
        };
        Self {
            transitions,
            plan,
            lengths,
            weights: std::array::from_fn(weight),
            counted: [F::one(); MAX_LANES],
            step: lengths[0],
            next: Buffer::zeros(plan.row_len),
            aligned: Buffer::default(),
            ratios: Buffer::default(),
            near: Vec::new(),
            is_counting: count,
            slot_counts: Buffer::default(),
            pair_sums: Buffer::zeros(pairs),
        }
    }

    /// Whether it sums the expected transitions.
    pub fn is_counting(&self) -> bool {
        self.is_counting
    }

    /// From here on, counts the moves of only those sequences that are `chosen`.
    pub fn count_only(&mut self, chosen: impl Fn(usize) -> bool) {
        let last = self.lengths.len() - 1;
        self.counted = std::array::from_fn(|lane| F::from_f64(chosen(lane.min(last)).into()));
    }

    /// Adds `factor` times the expected number of uses of each of the [`Transitions::edges`].
    pub fn add_counts(&self, factor: f64, totals: &mut [f64]) {
        let graph = &self.transitions.graph;
        if !self.slot_counts.is_empty() {
            for (&edge, count) in self.plan.edges(graph).terms.edges.iter().zip(&*self.slot_counts)
            {
                totals[edge as usize] += factor * count;
            }
        }
        if let Matrix::Sparse(matrix) = &self.plan.matrix {
            let slots = matrix.terms.edges.iter().zip(&matrix.probabilities);
            for ((&edge, probability), sum) in slots.zip(&*self.pair_sums) {
                totals[edge as usize] += factor * (sum * probability);
            }
            return;
        }
        let stride = (self.pair_sums.len() / graph.states).max(1);
        for (target, sums) in self.pair_sums.chunks_exact(stride).enumerate() {
            for edge in graph.edges_into(target) {
                let count = sums[graph.sources[edge] as usize] * graph.probabilities[edge];
                totals[edge] += factor * count;
            }
        }
    }

    pub(crate) fn layout(&self) -> Layout {
        self.plan.layout
    }
}

/// The counts of a pass that `is_counting`, ready for shares.
#[inline(always)]
fn slots<'c, F: Float>(
    counts: &'c mut Buffer<f64>,
    is_counting: bool,
    exact: Exact<'_, F>,
) -> &'c mut [f64] {
    if is_counting && counts.is_empty() {
        *counts = Buffer::zeros(exact.terms.edges.len());
    }
    counts
}

#[inline(always)]
pub(crate) fn retreat<V: Vector, L: Arrangement>(
    isa: V::Isa,
    pass: &mut Backward<'_, V::Float>,
    history: &mut History<V::Float>,
    steps: usize,
    out: &mut Probabilities<V::Float>,
) {
    let Backward { transitions, plan, .. } = *pass;
    let row_len = plan.row_len;
    let lines = row_len / V::LEN;
    let (zero, safe) = (V::zero(isa), safe_sum::<V>(isa));
    let rows = out.reuse(L::LAYOUT, transitions.states(), steps);
    // The factors of each step are kept only if their products are wanted.
    let factors_stride = if pass.pair_sums.is_empty() { 0 } else { row_len };
    let factors_len = row_len.max(steps * factors_stride);
    let counted = V::load(isa, &pass.counted);
    let (all_aligned, all_ratios) =
        (pass.aligned.reuse(factors_len), pass.ratios.reuse(factors_len));
    let next = &mut pass.next[..row_len];
    let mut free = steps;

    for gamma in rows.chunks_exact_mut(row_len).rev() {
        pass.step -= 1;
        history.steps -= 1;
        let alpha = history.row(history.steps, row_len);

        let is_plain = alpha.exponents.is_empty();
        if is_plain || plan.is_dense() {
            free -= 1;
            let sums = &history.sums[history.steps * row_len..][..row_len];
            let aligned = &mut all_aligned[free * factors_stride..][..row_len];
            let ratios = &mut all_ratios[free * factors_stride..][..row_len];
            let mut any_unsafe = false;
            // Lines go backwards as the rows do, so that the processor sees one run to prefetch.
            for line in (0..lines).rev() {
                let sum = V::get(isa, sums, line);
                let trusted = is_plain || !V::any(sum.lt(safe));
                any_unsafe |= !trusted;
                (if trusted { V::get(isa, next, line) / sum } else { zero }).put(ratios, line);
            }
            let transposed = plan.transposed(transitions);
            plan.multiply::<V, L>(isa, transposed, pass.step, ratios, gamma, &mut pass.near);
            for line in (0..lines).rev() {
                let alpha = plain::<V>(isa, alpha, line);
                (alpha * counted).put(aligned, line);
                alpha.mul_add(V::get(isa, gamma, line), SumProduct::start(isa)).put(gamma, line);
            }
            if any_unsafe {
                let exact = plan.edges(&transitions.graph);
                exact.find_near::<V, L>(isa, alpha, &mut pass.near);
                for line in 0..lines {
                    let next = V::get(isa, next, line);
                    if V::any(V::get(isa, sums, line).lt(safe)) && V::any(zero.lt(next)) {
                        let sum = exact.predict_from::<V, L>(isa, alpha, line, &pass.near);
                        let counts =
                            (slots(&mut pass.slot_counts, pass.is_counting, exact), counted);
                        share_out::<V, L>(isa, (exact, alpha), sum, next, gamma, counts);
                    }
                }
            }
        } else {
            let exact = plan.edges(&transitions.graph);
            for line in 0..lines {
                zero.put(gamma, line);
            }
            for line in 0..lines {
                let next = V::get(isa, next, line);
                if V::any(zero.lt(next)) {
                    let sum = (exact.predict::<V, L>(isa, alpha, line), exact.terms.of_line(line));
                    let counts = (slots(&mut pass.slot_counts, pass.is_counting, exact), counted);
                    share_out::<V, L>(isa, (exact, alpha), sum, next, gamma, counts);
                }
            }
        }

        // At a sequence's last frame, smoothing is filtering.
        let ending = ending_at(pass.lengths, pass.step);
        if !ending.is_empty() {
            let ends = |lane| f64::from(L::LAYOUT == Layout::States || ending.contains(&lane));
            let ends = V::from_fn(isa, |lane| V::Float::from_f64(ends(lane)))
                / total::<V, L>(isa, alpha).max(safe);
            for line in 0..lines {
                plain::<V>(isa, alpha, line)
                    .mul_add(ends, V::get(isa, gamma, line))
                    .put(gamma, line);
            }
        }
        normalise::<V, L>(isa, gamma, V::load(isa, &pass.weights), next);
    }

    if !pass.pair_sums.is_empty() && free < steps {
        let (ratios, aligned) = (&all_ratios[free * row_len..], &all_aligned[free * row_len..]);
        let sums = &mut pass.pair_sums;
        match &plan.matrix {
            Matrix::Dense(_) => add_outer_products::<V, L>(isa, ratios, aligned, row_len, sums),
            Matrix::Sparse(matrix) => {
                matrix.add_outer_products::<V, L>(isa, [aligned, ratios], sums);
            }
        }
    }
}

/// Hands the smoothed probabilities `next` of one line back to the states that lead to it.
#[inline(always)]
fn share_out<V: Vector, L: Arrangement>(
    isa: V::Isa,
    (exact, alpha): (Exact<'_, V::Float>, Row<'_, V::Float>),
    (predicted, terms): (Extended<V>, impl Iterator<Item = usize>),
    next: V,
    gamma: &mut [V::Float],
    (counts, counted): (&mut [f64], V),
) {
    // The mantissa is zero for a state that cannot be reached, and otherwise at least one.
    let ratio = next / predicted.mantissa.max(V::constant(isa, 1.0));
    for term in terms {
        let xi = exact.term::<V, L>(isa, alpha, term).aligned(isa, predicted.exponent) * ratio;
        L::scatter(isa, xi, gamma, exact.terms.source(term, L::Weight::len::<V>()));
        if !counts.is_empty() {
            L::tally(isa, xi * counted, counts, term);
        }
    }
}

/// Stops rounding errors from adding up over a long sequence, and keeps subnormals out.
#[inline(always)]
fn normalise<V: Vector, L: Arrangement>(
    isa: V::Isa,
    gamma: &mut [V::Float],
    weights: V,
    weighted: &mut [V::Float],
) {
    let (zero, least) = (V::zero(isa), V::constant(isa, two_to(-V::Float::FLUSH)));
    let mut total = zero;
    for value in gamma.chunks_exact(V::LEN) {
        total = total + V::load(isa, value);
    }
    let scale = V::constant(isa, 1.0) / L::sum_of_states(isa, total).max(least);
    for line in 0..gamma.len() / V::LEN {
        let value = V::get(isa, gamma, line);
        let value = (V::select(least.le(value), value, zero) * scale).min(V::constant(isa, 1.0));
        value.put(gamma, line);
        (value * weights).put(weighted, line);
    }
}

/// `sums(j, i) += Σₜ ratios(t, j) · aligned(t, i)`, over the steps of a block.
#[inline(always)]
fn add_outer_products<V: Vector, L: Arrangement>(
    isa: V::Isa,
    ratios: &[V::Float],
    aligned: &[V::Float],
    row_len: usize,
    sums: &mut [f64],
) {
    let (state_len, slots) = (L::State::len::<V>(), L::Weight::len::<V>());
    let lines = row_len / V::LEN;
    let steps = aligned.len() / row_len;
    for (first, count) in strips(lines, V::Isa::ACCUMULATORS) {
        for (state, sums) in sums.chunks_exact_mut(lines * slots).enumerate() {
            unroll!(N = count, at most V::Isa::ACCUMULATORS, {
                let pairs = (0..steps).map(#[inline(always)] |step| {
                    let (left, right) = (step * row_len + state * state_len, step * row_len + first * V::LEN);
                    (&ratios[left..left + state_len], &aligned[right..right + N * V::LEN])
                });
                for (line, sum) in dot::<V, SumProduct, L::State, Whole, N>(isa, pairs).into_iter().enumerate() {
                    L::tally(isa, sum - SumProduct::start(isa), sums, first + line);
                }
            });
        }
    }
}
