//! The forward pass between two frames of a stream.

use std::f64::consts::LN_2;

use hmm_kernels::Columns;
use hmm_kernels::trellis::{Forward, History, Probabilities};

use super::feed::{Feed, Outcome};
use crate::emission::{Emission, log_sum_exp};
use crate::inference::{Serial, Windows, score_windows};
use crate::{Chain, Error, Float, Hmm, Result, Sequence};

/// Of the fields of a saved state.
const VERSION: u32 = 1;

/// All that a [`Filter`](super::Filter) remembers of its frames. With the `serde` feature it can be
/// stored, and it carries the version of its format.
#[derive(Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FilterState {
    version: u32,
    chain_hash: u32,
    pub(super) frames: usize,
    /// What the forward pass resumes from.
    predicted: Vec<f64>,
    pub(super) probabilities: Vec<f64>,
    /// The likelihood is `2^exponent · exp(log_rest)`. The exponent is whole, so it gathers no rounding.
    pub(super) exponent: f64,
    pub(super) log_rest: f64,
    pub(super) log_gain: f64,
    /// The `log_rest` of the sequence if it ends here, unless it cannot.
    pub(super) log_rest_at_end: Option<f64>,
}

/// Storage that passes reuse. A clone starts empty.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub history: History<f64>,
    pub block: Probabilities<f64>,
    scales: Vec<[f64; 2]>,
}

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl FilterState {
    pub(super) fn new(chain: &Chain) -> Self {
        Self {
            version: VERSION,
            chain_hash: 0,
            frames: 0,
            predicted: Forward::first_row(chain.prepared()),
            probabilities: chain.initial().to_vec(),
            exponent: 0.0,
            log_rest: 0.0,
            log_gain: 0.0,
            log_rest_at_end: Some(0.0),
        }
    }

    /// The same, marked as of `chain` so that it can be saved.
    pub(super) fn marked(chain: &Chain) -> Self {
        let moves = chain.transitions().flatten();
        let all = chain.initial().iter().chain(moves).chain(chain.end().unwrap_or_default());
        // FNV-1a, which no release of Rust can change. Skipping zeros keeps sparse chains cheap.
        let words = (0_u64..).zip(all).filter(|(_, probability)| **probability > 0.0);
        let bytes = words.flat_map(|(k, p)| [k, p.to_bits()]).flat_map(u64::to_le_bytes);
        let hash = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        Self { chain_hash: bytes.fold(0x811c_9dc5, hash), ..Self::new(chain) }
    }

    /// Becomes `saved`, if a filter of the same `chain` could have come to that.
    pub(super) fn restore(&mut self, saved: &Self, chain: &Chain) -> Result<()> {
        if saved.version != VERSION {
            return Err(Error::InvalidParameter {
                name: "the saved filter's version".into(),
                value: saved.version.into(),
                expected: "1",
            });
        }
        if saved.chain_hash != self.chain_hash {
            return Err(Error::Conflict(
                "the saved filter is of another model: the chain's probabilities differ",
            ));
        }
        if !saved.fits(chain) {
            return Err(Error::Conflict("the saved filter is damaged"));
        }
        self.clone_from(saved);
        Ok(())
    }

    fn fits(&self, chain: &Chain) -> bool {
        let scalars =
            [self.exponent, self.log_rest, self.log_gain, self.log_rest_at_end.unwrap_or(0.0)];
        Forward::is_row(chain.prepared(), &self.predicted)
            && self.frames <= usize::MAX / 2
            && self.probabilities.len() == chain.states()
            && self.probabilities.iter().all(|probability| (0.0..=1.0).contains(probability))
            && !scalars.iter().any(|value| value.is_nan())
    }

    /// The state after a chunk. It leaps over most of a long one, if the windows of that agree with
    /// each other and with the row that it brings.
    pub(super) fn after<E: Emission, S: Sequence<E::Observation> + ?Sized>(
        &self,
        model: &Hmm<E>,
        chunk: &S,
        feed: &mut Feed,
        scratch: &mut Scratch,
    ) -> Result<Self> {
        let in_stream = |error: Error| error.after(self.frames);
        let tile = feed.open(model, (chunk.view(), chunk.rules())).map_err(in_stream)?;
        let mut walk_to = |state: &mut Self, end: usize| {
            let frames = state.frames - self.frames..end;
            feed.read(model, &tile, frames, |table| state.advance(model.chain(), table, scratch))
                .map_err(in_stream)
        };
        let mut state = self.clone();
        for cut in Windows::cuts(model.chain(), &tile, S::Float::LANES, false) {
            // The gain of the last frame needs the one before it.
            let (cut, frames) = cut.shortened(2);
            let Some(Some(windows)) = score_windows(&[model], &tile, cut, &Serial).pop() else {
                continue;
            };
            walk_to(&mut state, frames.start)?;
            if let Some((row, offset)) = windows.carry(state.log_predicted().collect()) {
                state.set_predicted(&row, offset);
                state.frames += frames.len();
                break;
            }
        }
        walk_to(&mut state, tile.steps())?;
        Ok(state)
    }

    /// From logarithms, less `offset`.
    fn set_predicted(&mut self, logs: &[f64], offset: f64) {
        let top = logs.iter().copied().fold(f64::MIN, f64::max);
        let size = (offset + top) / LN_2;
        let whole = size.ceil();
        self.exponent += whole;
        let (mantissas, exponents) = self.predicted.split_at_mut(logs.len());
        for (state, log) in logs.iter().enumerate() {
            let log2 = (log - top) / LN_2 + (size - whole);
            (mantissas[state], exponents[state]) = if log2.is_finite() {
                ((log2 - log2.floor()).exp2(), log2.floor())
            } else {
                (0.0, 0.0)
            };
        }
    }

    /// Takes the steps of a table, or none if one is impossible. The gain and the end are right
    /// only after a table of one frame.
    pub(super) fn advance(
        &mut self,
        chain: &Chain,
        table: Columns<'_, f64>,
        scratch: &mut Scratch,
    ) -> Outcome {
        let (Scratch { history, block, scales }, kernels) = (scratch, chain.backend().kernels());
        // The row below may drop a state that is far behind, and that may be the only one that can end.
        let ending = chain.end().map(|end| {
            let states = (0..end.len()).filter(|&state| end[state] > 0.0);
            log_sum_exp(states.map(|j| self.log_of(j) + table.column(j)[0] + end[j].ln()))
        });

        let mut pass = Forward::resume(chain.prepared(), &self.predicted, history);
        history.keep(0);
        kernels.forward(&mut pass, table, history);
        history.keep_last();
        scales.clear();
        kernels.filtered(&pass, history, block, scales);
        let taken_out = pass.suspend(&mut self.predicted, history)?;

        let [top, log_rest] = scales[0];
        block.copy_sequence(0, &mut self.probabilities);
        self.frames += table.column(0).len();
        self.exponent += taken_out;
        self.log_gain = top + (log_rest - std::mem::replace(&mut self.log_rest, log_rest));
        self.log_rest_at_end =
            Some(ending.map_or(log_rest, |log| log - top)).filter(|log| log.is_finite());
        Ok(())
    }

    /// The log of the probability of each state at the next frame, up to a constant.
    pub(super) fn log_predicted(&self) -> impl Iterator<Item = f64> + Clone {
        (0..self.probabilities.len()).map(|state| self.log_of(state))
    }

    fn log_of(&self, state: usize) -> f64 {
        self.predicted[state].ln() + self.predicted[self.probabilities.len() + state] * LN_2
    }
}

impl Clone for FilterState {
    fn clone(&self) -> Self {
        Self {
            predicted: self.predicted.clone(),
            probabilities: self.probabilities.clone(),
            ..*self
        }
    }

    /// Allocates nothing.
    fn clone_from(&mut self, source: &Self) {
        let (mut predicted, mut probabilities) =
            (std::mem::take(&mut self.predicted), std::mem::take(&mut self.probabilities));
        predicted.clone_from(&source.predicted);
        probabilities.clone_from(&source.probabilities);
        *self = Self { predicted, probabilities, ..*source };
    }
}
