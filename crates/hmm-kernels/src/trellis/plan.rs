//! A chain's probabilities, laid out for each recursion the first time that it runs.

use std::sync::OnceLock;

use super::dense::Dense;
use super::exact::{Edges, Exact};
use super::graph::Graph;
use super::layout::{Arrangement, Layout};
use super::product::{Matrix, SumProduct};
use super::pruning::Pruning;
use super::skipping::{negligible_share, states_that_count};
use super::sparse::Sparse;
use crate::extended::ExtendedBuffer;
use crate::math::two_to;
use crate::simd::Vector;
use crate::{Backend, Buffer, Float, PerFloat};

type PerLayout<T> = [OnceLock<T>; 2];

/// Initial and transition probabilities, ready for the kernels of one back end.
#[derive(Debug)]
pub struct Transitions {
    backend: Backend,
    initial: Vec<f64>,
    pub(super) graph: Graph,
    sum_product: PerFloat<PerLayout<SumPlan<f32>>, PerLayout<SumPlan<f64>>>,
    max_plus: PerLayout<MaxPlan>,
    reversed: OnceLock<Box<Self>>,
}

impl Transitions {
    /// Row `i` of the row-major `matrix` holds the moves out of state `i`.
    pub fn new(backend: Backend, initial: &[f64], matrix: &[f64]) -> Self {
        Self::of_graph(backend, initial.to_vec(), Graph::new(initial.len(), matrix))
    }

    /// The same moves, for another back end or from another start.
    pub fn restarted(&self, backend: Backend, initial: &[f64]) -> Self {
        Self::of_graph(backend, initial.to_vec(), self.graph.clone())
    }

    /// The chain in which the [`edges`](Self::edges) have these `probabilities`.
    pub fn reweighted(&self, initial: &[f64], probabilities: Vec<f64>) -> Self {
        Self::of_graph(self.backend, initial.to_vec(), self.graph.reweighted(probabilities))
    }

    fn of_graph(backend: Backend, initial: Vec<f64>, graph: Graph) -> Self {
        let (sum_product, max_plus, reversed) = Default::default();
        Self { backend, initial, graph, sum_product, max_plus, reversed }
    }

    /// Every move the other way, from an initial row of ones.
    pub fn reversed(&self) -> &Self {
        self.reversed.get_or_init(|| {
            Self::of_graph(self.backend, vec![1.0; self.states()], self.graph.reversed()).into()
        })
    }

    /// The back end whose kernels must run the passes over this chain.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The probability of starting in each state.
    pub fn initial(&self) -> &[f64] {
        &self.initial
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.graph.states
    }

    /// The number of non-zero transitions.
    pub fn edge_count(&self) -> usize {
        self.graph.sources.len()
    }

    /// Whether a Viterbi pass over one sequence is likely to skip so many states that it beats a pass
    /// over a full tile.
    pub fn prunes_well(&self) -> bool {
        Pruning::beats_tiles(&self.graph)
    }

    /// Each non-zero transition as `(from, to)`, ordered by `to` and then by `from`.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.graph.edges().map(|(from, to, _)| (from, to))
    }

    /// The state that each of the [`edges`](Self::edges) leaves.
    pub fn sources(&self) -> &[u32] {
        &self.graph.sources
    }

    /// The states that can move to `target`.
    pub fn sources_of(&self, target: usize) -> &[u32] {
        &self.graph.sources[self.graph.edges_into(target)]
    }

    /// The probability of each of those moves.
    pub fn probabilities_into(&self, target: usize) -> &[f64] {
        &self.graph.probabilities[self.graph.edges_into(target)]
    }

    /// The probability of each of the [`edges`](Self::edges).
    pub fn probabilities(&self) -> &[f64] {
        &self.graph.probabilities
    }

    /// Each state that can move to `target`, in order, with the log-probability of the move.
    #[inline]
    pub fn moves_into(&self, target: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let (edges, weights) =
            (self.graph.edges_into(target), &self.max_plan(Layout::States).edge_weights);
        let sources = self.graph.sources[edges.clone()].iter().map(|&source| source as usize);
        sources.zip(weights[edges].iter().copied())
    }

    #[inline]
    pub(super) fn sum_plan<F: Float>(&self, layout: Layout) -> &SumPlan<F> {
        let plans: &PerLayout<SumPlan<F>> = self.sum_product.get();
        plans[layout as usize].get_or_init(|| SumPlan::new(self, layout))
    }

    pub(super) fn max_plan(&self, layout: Layout) -> &MaxPlan {
        self.max_plus[layout as usize].get_or_init(|| MaxPlan::new(self, layout))
    }

    fn initial_row<F: Float>(&self, layout: Layout) -> Vec<f64> {
        let copies = layout.sequences_per_line::<F>();
        let state = |index: usize| self.initial.get(index / copies).copied().unwrap_or(0.0);
        (0..layout.row_len::<F>(self.states())).map(state).collect()
    }
}

/// For the forward and backward passes.
#[derive(Debug)]
pub(super) struct SumPlan<F: Float> {
    pub layout: Layout,
    states: usize,
    pub row_len: usize,
    pub initial: ExtendedBuffer<F>,
    /// Whether `initial` is level.
    pub starts_level: bool,
    pub matrix: Matrix<F>,
    /// From an `α` this large, every move gives a safe sum.
    pub least_alpha: f64,
    negligible_share: Option<f64>,
    transposed: OnceLock<Matrix<F>>,
    edges: OnceLock<Edges<F>>,
}

impl<F: Float> SumPlan<F> {
    /// An exact edge takes about this many operations, where the dense product takes one.
    const EDGE_COST: usize = 8;

    fn new(transitions: &Transitions, layout: Layout) -> Self {
        let (initial, safe) = (transitions.initial_row::<F>(layout), two_to(-F::SAFE));
        let starts_level = initial.iter().all(|&p| p == 0.0 || p >= safe);
        let matrix = Self::matrix::<false>(transitions, layout);
        Self {
            layout,
            row_len: layout.row_len::<F>(transitions.states()),
            initial: if starts_level { ExtendedBuffer::level } else { ExtendedBuffer::new }(
                &initial,
            ),
            starts_level,
            negligible_share: negligible_share::<F>(&transitions.graph)
                .filter(|_| matches!(matrix, Matrix::Dense(_))),
            matrix,
            states: transitions.states(),
            least_alpha: 2.0 * safe / transitions.graph.least_probability,
            transposed: OnceLock::new(),
            edges: OnceLock::new(),
        }
    }

    fn matrix<const TRANSPOSED: bool>(transitions: &Transitions, layout: Layout) -> Matrix<F> {
        let Transitions { backend, graph, .. } = transitions;
        let kept = |p: f64| if p >= two_to(-F::DEPTH) { p } else { 0.0 };
        // Going forwards, padding states get sums that never look like an underflow.
        if graph.is_dense(Self::EDGE_COST) {
            let (entry, padding) = (|edge| kept(graph.probabilities[edge]), f64::from(!TRANSPOSED));
            return Matrix::Dense(Dense::new::<TRANSPOSED>(
                *backend,
                layout,
                graph,
                entry,
                [0.0, padding],
            ));
        }
        let graph = if TRANSPOSED { &transitions.reversed().graph } else { graph };
        let entries = |slots: &[f64]| slots.iter().map(|&p| F::from_f64(kept(p))).collect();
        let starts = [F::min_positive_value().into(), two_to(-F::SAFE)];
        Matrix::Sparse(Sparse::new(layout, graph, entries, starts))
    }

    /// `out = row · matrix`, for this plan's matrix or its transpose.
    #[inline(always)]
    pub fn multiply<V: Vector<Float = F>, L: Arrangement>(
        &self,
        isa: V::Isa,
        matrix: &Matrix<F>,
        step: usize,
        row: &[F],
        out: &mut [F],
        scratch: &mut Vec<u32>,
    ) {
        let only = states_that_count::<V, L>(isa, row, self.states, self.negligible_share, scratch);
        matrix.multiply::<V, L, SumProduct>(isa, step, row, only, out);
    }

    #[inline]
    pub fn is_dense(&self) -> bool {
        matches!(self.matrix, Matrix::Dense(_))
    }

    #[inline]
    pub fn transposed(&self, transitions: &Transitions) -> &Matrix<F> {
        self.transposed.get_or_init(|| Self::matrix::<true>(transitions, self.layout))
    }

    #[inline]
    pub fn edges(&self, graph: &Graph) -> Exact<'_, F> {
        self.edges.get_or_init(|| Edges::new(graph, self.layout, self.is_dense())).exact()
    }
}

/// For the Viterbi pass. Everything is a logarithm.
#[derive(Debug)]
pub(super) struct MaxPlan {
    pub layout: Layout,
    pub initial: Buffer<f64>,
    /// For each edge of the graph.
    pub edge_weights: Vec<f64>,
    pub matrix: Matrix<f64>,
    pub pruning: Option<Pruning>,
}

impl MaxPlan {
    /// An edge takes about this many times as long as an entry of the product.
    const EDGE_COST: usize = 3;

    fn new(transitions: &Transitions, layout: Layout) -> Self {
        let Transitions { backend, graph, .. } = transitions;
        const NEVER: [f64; 2] = [f64::NEG_INFINITY; 2];
        // One function for every logarithm, so the way back finds the very sums of the way forward.
        let ln = |probabilities: &[f64]| {
            let mut logs = Buffer::from(probabilities);
            backend.kernels().ln(&mut logs);
            logs
        };
        let edge_weights = ln(&graph.probabilities).to_vec();
        let is_dense = graph.is_dense(Self::EDGE_COST);
        let matrix = if is_dense {
            let entry = |edge: usize| edge_weights[edge];
            Matrix::Dense(Dense::new::<false>(*backend, layout, graph, entry, NEVER))
        } else {
            Matrix::Sparse(Sparse::new(layout, graph, ln, NEVER))
        };
        let prunes = is_dense && layout == Layout::States && graph.states >= Pruning::LEAST_STATES;
        Self {
            layout,
            initial: ln(&transitions.initial_row::<f64>(layout)),
            pruning: prunes.then(|| Pruning::new(graph, &edge_weights)),
            edge_weights,
            matrix,
        }
    }
}
