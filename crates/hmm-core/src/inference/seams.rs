//! The proof that [windows](super::windows) give the answer of one straight pass.
//!
//! At a seam, the window before has its row from the true past, and the window after has it from a
//! guess. No step of either recursion widens the span of the difference between two rows of
//! logarithms. So if they differ by a constant at the seam, they do ever after. Likewise backwards,
//! no step widens the difference between two smoothed rows, and two best paths that meet stay one.

use super::Summand;
use crate::Float;

/// A row of logarithms less an offset, and that offset.
type Frontier = (Vec<f64>, f64);

/// How far rows may differ at a seam: far under the accuracy contract, and above rounding.
const fn tolerance<F: Float>() -> f64 {
    if F::IS_SINGLE { 1e-5 } else { 1e-12 }
}

/// What one window found at a seam.
#[derive(Clone, Default)]
struct Side {
    frontier: Frontier,
    /// From the way back: the smoothed row, or the state of the best path.
    hindsight: Vec<f64>,
}

/// Watches a pass over a tile. By default it notes nothing.
#[derive(Clone, Default)]
pub(crate) struct Seams {
    /// The first of the windows' own steps, and the first after them.
    steps: Option<[usize; 2]>,
    lanes: Vec<[Side; 2]>,
}

impl Seams {
    pub(super) fn at(steps: [usize; 2]) -> Self {
        Self { steps: Some(steps), lanes: vec![Default::default(); hmm_kernels::MAX_LANES] }
    }

    pub(super) fn steps(&self) -> Option<[usize; 2]> {
        self.steps
    }

    fn sides(&mut self, step: usize, lanes: usize) -> impl Iterator<Item = (usize, &mut Side)> {
        let side = self.steps.and_then(|steps| steps.iter().position(|&seam| seam == step));
        self.lanes
            .iter_mut()
            .take(lanes)
            .enumerate()
            .filter_map(move |(lane, sides)| Some((lane, &mut sides[side?])))
    }

    /// Takes the `frontier` of each sequence, if a pass that is about to take `step` is at a seam.
    /// What a window scores in its halo then never enters a sum, where it could swamp the rest.
    pub(super) fn note_frontier(
        &mut self,
        step: usize,
        lengths: &[usize],
        mut frontier: impl FnMut(usize) -> Frontier,
    ) {
        let running = lengths.iter().filter(|&&length| length >= step).count();
        self.sides(step, running).for_each(|(lane, side)| side.frontier = frontier(lane));
    }

    /// Notes what the way back found for each lane at `step`, if that is a seam.
    pub(super) fn note_hindsight(
        &mut self,
        step: usize,
        lanes: usize,
        hindsight: impl Fn(usize) -> Vec<f64>,
    ) {
        self.sides(step, lanes).for_each(|(lane, side)| side.hindsight = hindsight(lane));
    }

    /// Joins the windows of a tile, given their lengths, and their scores from a pass in precision `F`.
    pub(crate) fn join<F: Float>(
        self,
        lengths: &[usize],
        scores: impl IntoIterator<Item = f64>,
    ) -> Option<Stretch> {
        let exit_step = self.steps?[1];
        let window = |(([entry, exit], &length), score): (([Side; 2], _), f64)| {
            // A window that goes on past its exit has had that offset taken out of its score.
            let last_score = score + if length > exit_step { exit.frontier.1 } else { 0.0 };
            score.is_finite().then_some(Stretch {
                entry,
                exit,
                shift: 0.0,
                last_score,
                tolerance: tolerance::<F>(),
            })
        };
        let windows = self.lanes.into_iter().zip(lengths).zip(scores).map(window);
        windows.reduce(|before, after| before?.plus(after?))?
    }
}

/// Consecutive windows whose seams hold.
pub(crate) struct Stretch {
    entry: Side,
    exit: Side,
    /// The score from the entry of the first window to that of the last, and from there on.
    shift: f64,
    last_score: f64,
    tolerance: f64,
}

impl Summand for Stretch {
    fn plus(self, after: Self) -> Option<Self> {
        let shift = self.shift + self.exit.above(&after.entry, self.tolerance)? + after.shift;
        Some(Self { entry: self.entry, shift, ..after })
    }
}

/// Those of several models, which is worth going on with while any holds.
impl Summand for Vec<Option<Stretch>> {
    fn plus(self, later: Self) -> Option<Self> {
        let sums: Self =
            self.into_iter().zip(later).map(|(ours, theirs)| ours?.plus(theirs?)).collect();
        sums.iter().any(Option::is_some).then_some(sums)
    }
}

impl Stretch {
    /// If `row` agrees with the row at the first seam: what it has become at the last, less an offset,
    /// and that offset. The last window must end at its seam.
    pub fn carry(self, row: Vec<f64>) -> Option<Frontier> {
        let gap = Side { frontier: (row, 0.0), hindsight: Vec::new() }
            .above(&self.entry, self.tolerance)?;
        let (row, offset) = self.exit.frontier;
        Some((row, gap + self.shift + offset))
    }

    pub fn score(self) -> f64 {
        self.entry.frontier.1 + self.shift + self.last_score
    }
}

impl Side {
    /// The constant by which this exit's row, with its offset, exceeds that entry's, if the two agree.
    fn above(&self, other: &Self, tolerance: f64) -> Option<f64> {
        let ((ours, our_offset), (theirs, _)) = (&self.frontier, &other.frontier);
        let (our_top, their_top) = ours.iter().zip(theirs).max_by(|a, b| a.0.total_cmp(b.0))?;
        let gap = our_top - their_top;
        // A state that is far behind is known only to the rounding of its lag.
        let level = |(a, b): (&f64, &f64)| {
            a == b || (a - gap - b).abs() < tolerance + 4.0 * f64::EPSILON * a.abs()
        };
        let same = |(a, b): (&f64, &f64)| (a - b).abs() < tolerance;
        let holds = ours.iter().zip(theirs).all(level)
            && self.hindsight.iter().zip(&other.hindsight).all(same);
        holds.then_some(our_offset + gap)
    }
}
