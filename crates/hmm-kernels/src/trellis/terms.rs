//! A sparse matrix as vector operations: each line of the result is a sum of terms, and a term
//! brings at most one edge into each state of the line.

use std::cmp::min_by_key;
use std::ops::Range;

use super::graph::Graph;

/// The states that the lanes of a term come from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source<'a> {
    /// All from one state: a row of the matrix.
    One(usize),
    /// From consecutive states: a diagonal of the matrix.
    Run(usize),
    /// From anywhere.
    Scattered(&'a [u32]),
}

impl Source<'_> {
    #[inline(always)]
    pub fn first(self) -> usize {
        match self {
            Self::One(state) | Self::Run(state) => state,
            Self::Scattered(states) => states[0] as usize,
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Pattern {
    One,
    Run,
    Scattered,
}

/// A scattered load costs about this many plain ones.
const SCATTERED_COST: usize = 3;

/// A term has one slot for each state of a line. Slots with no edge have probability zero.
#[derive(Debug, Default)]
pub(super) struct Terms {
    slots: usize,
    /// Where the terms of each line begin, and their total.
    starts: Vec<usize>,
    /// Whether each line has a term for every state.
    pub is_full: Vec<bool>,
    /// Of each term, with its first source.
    patterns: Vec<(Pattern, u32)>,
    sources: Vec<u32>,
    /// The edge in each slot. An empty one names edge 0, and adds nothing to it.
    pub edges: Vec<u32>,
}

impl Terms {
    /// The terms for lines of `slots` states, and the probability in each slot. With `in_full`, a
    /// line that at least half of the states lead to has a term for every state, in order.
    pub fn new(graph: &Graph, slots: usize, in_full: bool) -> (Self, Vec<f64>) {
        let mut terms = Self { slots, starts: vec![0], ..Self::default() };
        let mut probabilities = Vec::with_capacity(graph.sources.len());
        for first in (0..graph.states).step_by(slots) {
            let targets = first..graph.states.min(first + slots);
            let is_busy = |target| 2 * graph.edges_into(target).len() >= graph.states;
            let is_full = in_full && targets.clone().any(is_busy);
            if is_full {
                terms.push_every_source(graph, targets, &mut probabilities);
            } else {
                for term in group_edges(graph, targets, slots).chunks(slots) {
                    terms.push(graph, term);
                    probabilities.extend(
                        term.iter().map(|edge| edge.map_or(0.0, |edge| graph.probabilities[edge])),
                    );
                }
            }
            terms.is_full.push(is_full);
            terms.starts.push(terms.patterns.len());
        }
        (terms, probabilities)
    }

    fn push_every_source(&mut self, graph: &Graph, targets: Range<usize>, weights: &mut Vec<f64>) {
        let (first, slots) = (self.edges.len(), self.slots);
        self.patterns.extend((0..graph.states as u32).map(|state| (Pattern::One, state)));
        self.sources.resize(first + graph.states * slots, 0);
        for (state, sources) in (0..).zip(self.sources[first..].chunks_exact_mut(slots)) {
            sources[0] = state;
        }
        self.edges.resize(self.sources.len(), 0);
        weights.resize(self.sources.len(), 0.0);
        for (slot, target) in targets.enumerate() {
            for edge in graph.edges_into(target) {
                let place = first + graph.sources[edge] as usize * slots + slot;
                (self.edges[place], weights[place]) = (edge as u32, graph.probabilities[edge]);
            }
        }
    }

    fn push(&mut self, graph: &Graph, term: &[Option<usize>]) {
        let filled = || {
            term.iter()
                .enumerate()
                .filter_map(|(slot, edge)| Some((slot, graph.sources[(*edge)?] as usize)))
        };
        let (first_slot, first_source) = filled().next().unwrap_or_default();
        let padded_states = graph.states.next_multiple_of(self.slots);
        let run = first_source.checked_sub(first_slot).filter(|&start| {
            start + self.slots <= padded_states
                && filled().all(|(slot, source)| source == start + slot)
        });
        let (pattern, start) = match run {
            _ if filled().all(|(_, source)| source == first_source) => (Pattern::One, first_source),
            Some(start) => (Pattern::Run, start),
            None => (Pattern::Scattered, first_source),
        };
        self.patterns.push((pattern, start as u32));
        // Empty slots name different states, so that their stores need not wait for each other.
        let source =
            |(slot, edge): (u32, &Option<usize>)| edge.map_or(slot, |edge| graph.sources[edge]);
        self.sources.extend((0..).zip(term).map(source));
        self.edges.extend(term.iter().map(|edge| edge.unwrap_or(0) as u32));
    }

    #[inline(always)]
    pub fn of_line(&self, line: usize) -> Range<usize> {
        self.starts[line]..self.starts[line + 1]
    }

    /// `slots` is passed in so that it is a constant.
    #[inline(always)]
    pub fn source(&self, term: usize, slots: usize) -> Source<'_> {
        if slots == 1 {
            return Source::One(self.sources[term] as usize);
        }
        match self.patterns[term] {
            (Pattern::One, state) => Source::One(state as usize),
            (Pattern::Run, first) => Source::Run(first as usize),
            (Pattern::Scattered, _) => Source::Scattered(&self.sources[term * slots..][..slots]),
        }
    }
}

/// Deals the edges into `targets` out to terms of `slots` edges, by source, by diagonal or by rank,
/// whichever is cheapest.
fn group_edges(graph: &Graph, targets: Range<usize>, slots: usize) -> Vec<Option<usize>> {
    if slots == 1 {
        return graph.edges_into(targets.start).map(Some).collect();
    }
    let edges = || {
        targets.clone().flat_map(|target| graph.edges_into(target).map(move |edge| (target, edge)))
    };
    let key = |grouping: Pattern, (target, edge): (usize, usize)| match grouping {
        Pattern::One => graph.sources[edge] as usize,
        Pattern::Run => graph.sources[edge] as usize + targets.end - target,
        Pattern::Scattered => edge - graph.edges_into(target).start,
    };
    // Keys are numbered as they first come, and that number is the term.
    let number = |grouping| {
        let (mut numbers, mut count) = (vec![u32::MAX; graph.states + slots], 0);
        edges().for_each(|edge| {
            let number = &mut numbers[key(grouping, edge)];
            if *number == u32::MAX {
                (*number, count) = (count as u32, count + 1);
            }
        });
        (grouping, numbers, count)
    };
    // A diagonal that leaves the row cannot be loaded in one piece.
    let runs = targets.len()..=targets.len() + graph.states.next_multiple_of(slots) - slots;
    let cost = |(grouping, numbers, count): &(Pattern, Vec<u32>, usize)| {
        let plain = match grouping {
            Pattern::One => *count,
            Pattern::Run => {
                let inside = |(key, &number): (usize, _)| number != u32::MAX && runs.contains(&key);
                numbers.iter().enumerate().filter(|&entry| inside(entry)).count()
            }
            Pattern::Scattered => 0,
        };
        plain + (count - plain) * SCATTERED_COST
    };
    let [by_source, by_diagonal, by_rank] =
        [Pattern::One, Pattern::Run, Pattern::Scattered].map(number);
    let (grouping, numbers, count) =
        min_by_key(min_by_key(by_source, by_diagonal, cost), by_rank, cost);

    let mut terms = vec![None; count * slots];
    edges().for_each(|(target, edge)| {
        let term = numbers[key(grouping, (target, edge))] as usize;
        terms[term * slots + target - targets.start] = Some(edge);
    });
    terms
}
