//! What may be known about training sequences besides their frames.

use hmm_core::emission::Observation;
use hmm_core::engine::{Piece, Range, check_each, check_length};
use hmm_core::{Error, Float, Result};

/// Weights and known states, for [`Trainer::fit_with`](crate::Trainer::fit_with).
///
/// ```
/// use hmmkit::{Annotations, Trainer, emission::Normal};
///
/// let sequences = [[9.1, 8.8, 0.2, -0.1, 0.3, 9.0]];
/// // One label is enough to make the high state number 0.
/// let states = [vec![Some(0), None, None, None, None, None]];
/// let fit = Trainer::ergodic(2, Normal::default())?.fit_with(&sequences, &Annotations::default().states(&states))?;
/// assert!(fit.model.emissions()[0].mean() > 8.0);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Annotations<'a> {
    weights: Option<&'a [f64]>,
    states: Option<&'a [Vec<Option<usize>>]>,
}

impl<'a> Annotations<'a> {
    /// Makes each sequence count this many times. One of weight zero is left out.
    pub fn weights(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Gives the state of each frame of each sequence, where it is known. An empty list stands for
    /// a sequence with no known state. With all known, training is supervised. For a few frames,
    /// or to allow several states, [`Constrained`](hmm_core::Constrained) sequences do too.
    pub fn states(self, states: &'a [Vec<Option<usize>>]) -> Self {
        Self { states: Some(states), ..self }
    }

    pub(super) fn attach<O: Observation + ?Sized, F: Float>(
        &self,
        pieces: &mut Vec<Piece<'a, O, F>>,
        states: usize,
    ) -> Result<()> {
        if let Some(labels) = self.states {
            check_length("states", labels.len(), pieces.len())?;
            for (piece, known) in
                pieces.iter_mut().zip(labels).filter(|(_, known)| !known.is_empty())
            {
                check_length(format_args!("states[{}]", piece.index()), known.len(), piece.len())?;
                let named =
                    known.iter().enumerate().filter_map(|(frame, state)| Some((frame, (*state)?)));
                if let Some((frame, state)) = { named }.find(|&(_, state)| state >= states) {
                    return Err(Error::NoSuchState { at: Some(piece.place(frame)), state, states });
                }
                piece.known = known;
            }
        }
        if let Some(weights) = self.weights {
            check_length("weights", weights.len(), pieces.len())?;
            check_each("weights", weights, Range::NonNegative)?;
            pieces.iter_mut().zip(weights).for_each(|(piece, &weight)| piece.weight = weight);
            pieces.retain(|piece| piece.weight > 0.0);
        }
        Ok(())
    }
}
