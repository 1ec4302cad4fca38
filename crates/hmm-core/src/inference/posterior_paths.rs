//! Paths drawn from `P(path | frames)`: filter forwards, then draw each state backwards from
//! `P(state i | next state j) ∝ α(i) A(i, j)`.

use hmm_kernels::trellis::{Forward, History, Transitions};
use rand::Rng;

use super::checkpoints::there_and_back;
use super::{Path, Reader, Tile};
use crate::emission::Emission;
use crate::parameters::{check_paths, draw};
use crate::{Float, Hmm, Result, Sequence};

/// A smaller product of probabilities moves into a logarithm, long before it could underflow.
const LEAST_PRODUCT: f64 = 1e-100;

/// `P(state | next state, frames so far)`, for the states that can lead to the next.
#[derive(Clone, Default)]
pub(super) struct Origins {
    pub states: Vec<usize>,
    pub probabilities: Vec<f64>,
}

impl Origins {
    /// From `ln α`. With no `next` state, this is the last frame.
    pub fn set(&mut self, transitions: &Transitions, log_alpha: &[f64], next: Option<usize>) {
        self.states.clear();
        self.probabilities.clear();
        let mut add = |(state, log): (usize, f64)| {
            self.states.push(state);
            self.probabilities.push(log_alpha[state] + log);
        };
        match next {
            Some(next) => transitions.moves_into(next).for_each(add),
            None => (0..log_alpha.len()).for_each(|state| add((state, 0.0))),
        }
        let odds = &mut self.probabilities[..];
        let top = odds.iter().copied().fold(f64::MIN, f64::max);
        odds.iter_mut().for_each(|log| *log -= top);
        transitions.backend().kernels().exp(odds);
        self.normalise();
    }

    /// From `α` itself, which is quicker.
    fn set_plain<F: Float>(&mut self, transitions: &Transitions, alpha: &[F], next: usize) {
        self.states.clear();
        self.states.extend(transitions.sources_of(next).iter().map(|&state| state as usize));
        let moves = self.states.iter().zip(transitions.probabilities_into(next));
        self.probabilities.clear();
        self.probabilities.extend(moves.map(|(&state, step)| alpha[state].into() * step));
        self.normalise();
    }

    /// If nothing leads there, the zeros stay.
    fn normalise(&mut self) {
        let scale = self.probabilities.iter().sum::<f64>().max(f64::MIN_POSITIVE).recip();
        self.probabilities.iter_mut().for_each(|odds| *odds *= scale);
    }
}

/// Hands `visit` each frame, last first, with a history and the step of it that holds the frame's `α`.
/// Returns the log-likelihood.
pub(super) fn alpha_backwards<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    mut visit: impl FnMut(usize, &History<F>, usize),
) -> Result<f64> {
    let mut reader = Reader::new(tile, model.backend(), model.states());
    let mut history = History::default();
    let pass = Forward::new(model.chain().prepared(), tile.lengths());
    let (block_steps, bytes) = (reader.block_steps, pass.bytes_per_step());
    let pass = there_and_back(pass, tile.steps(), block_steps, bytes, |pass, segment, turn| {
        history.keep(if turn { segment.len() } else { 0 });
        for steps in reader.blocks(segment.clone()) {
            model.backend().kernels().forward(pass, reader.table(model, steps)?, &mut history);
        }
        reader.verdict(model, 0, pass.outcome(0))??;
        for (step, frame) in segment.enumerate().rev().take_while(|_| turn) {
            visit(frame, &history, step);
        }
        Ok(())
    })?;
    Ok(reader.verdict(model, 0, pass.outcome(0))??)
}

impl<E: Emission> Hmm<E> {
    /// Draws `count` independent paths, each with its probability given the whole sequence. They
    /// answer any question about paths, such as how long a stay was.
    ///
    /// ```
    /// # use hmmkit::{Chain, Hmm, emission::Normal, rand::{SeedableRng, rngs::StdRng}};
    /// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(0.0, 1.0)?, Normal::new(6.0, 1.0)?])?;
    /// let paths = model.sample_paths(&mut StdRng::seed_from_u64(1), &[0.0, 3.0, 6.0], 1000)?;
    /// let early = paths.iter().filter(|path| path.states == [0, 1, 1]).count();
    /// assert!((450..550).contains(&early));
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`smooth`](Self::smooth), and if `count` is zero or above [`MAX_PATHS`](crate::MAX_PATHS).
    pub fn sample_paths<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        sequence: &(impl Sequence<E::Observation> + ?Sized),
        count: usize,
    ) -> Result<Vec<Path>> {
        let tile = Tile::alone(sequence, self.width())?;
        let empty = Path { states: vec![0; tile.steps()], log_probability: 0.0 };
        let mut paths = vec![empty; check_paths(count, tile.steps())?];
        // For each next state, its origins and the frame that they are for.
        let mut known = vec![(Origins::default(), None); self.states()];

        // A path's probability is a product for as long as that is safe, which saves logarithms.
        let (mut products, mut log_alpha) = (vec![1.0_f64; count], vec![0.0; self.states()]);
        let transitions = self.chain().prepared();

        let log_likelihood = alpha_backwards(self, &tile, |frame, history, step| {
            let plain = history.plain_row(step, self.states()).filter(|_| frame + 1 < tile.steps());
            if plain.is_none() {
                history.log_row(step, &mut log_alpha);
            }
            for (path, product) in paths.iter_mut().zip(&mut products) {
                let next = path.states.get(frame + 1).copied();
                let (origins, made_for) = &mut known[next.unwrap_or(0)];
                if made_for.replace(frame) != Some(frame) {
                    match plain.zip(next) {
                        Some((alpha, next)) => origins.set_plain(transitions, alpha, next),
                        None => origins.set(transitions, &log_alpha, next),
                    }
                }
                let drawn = draw(rng, &origins.probabilities, 1.0);
                path.states[frame] = origins.states[drawn];
                if *product * origins.probabilities[drawn] < LEAST_PRODUCT {
                    path.log_probability += std::mem::replace(product, 1.0).ln();
                }
                *product *= origins.probabilities[drawn];
            }
        })?;
        for (path, product) in paths.iter_mut().zip(products) {
            path.log_probability += product.ln() + log_likelihood;
        }
        Ok(paths)
    }
}
