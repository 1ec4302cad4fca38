//! Simulation: draw a path from the chain, then a frame from each of its states.

use rand::Rng;

use crate::emission::{Regression, Sample};
use crate::parameters::{Range, check_each, check_length};
use crate::{Error, Frames, Hmm, Observation, Place, Result, Sequence};

/// A sequence that was drawn from a model. It can be passed wherever a sequence can.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Simulation {
    /// The hidden state of each frame.
    pub states: Vec<usize>,
    values: Vec<f64>,
    width: usize,
}

impl Simulation {
    /// The frames.
    pub fn frames(&self) -> Frames<'_> {
        Frames::flat(&self.values, self.width)
    }

    /// All values, frame after frame.
    pub fn values(&self) -> &[f64] {
        &self.values
    }
}

impl Sequence<[f64]> for Simulation {
    type Float = f64;

    fn view(&self) -> Frames<'_> {
        self.frames()
    }
}

impl<E: Sample<Observation = [f64]>> Hmm<E> {
    /// Draws a sequence of `len` frames with the caller's generator, or of fewer if the chain ends first.
    ///
    /// ```
    /// # use hmmkit::{Chain, Hmm, emission::Normal};
    /// use hmmkit::rand::{SeedableRng, rngs::StdRng};
    ///
    /// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(0.0, 1.0)?, Normal::new(50.0, 1.0)?])?;
    /// let drawn = model.sample(&mut StdRng::seed_from_u64(1), 100)?;
    /// assert_eq!(model.viterbi(&drawn)?.states, drawn.states);
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If no emission states its width, or one cannot be sampled.
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R, len: usize) -> Result<Simulation> {
        self.simulate(rng, self.chain().initial(), len)
    }

    pub(crate) fn simulate<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        first: &[f64],
        len: usize,
    ) -> Result<Simulation> {
        let width = self
            .width()
            .filter(|&width| width > 0)
            .ok_or(Error::CannotSample("emissions that do not state their width"))?;
        let states = self.chain().sample_from(rng, first, len);
        let mut values = vec![f64::NAN; states.len() * width];
        self.emit(rng, &states, values.chunks_exact_mut(width))?;
        Ok(Simulation { states, values, width })
    }
}

impl Hmm<Regression> {
    /// Draws `len` frames of an autoregressive model, one that observes [`Regression::lagged`]
    /// frames. `inputs` are those of the first frame. The result holds the outputs alone.
    ///
    /// # Errors
    /// Unless `inputs` are finite, and whole earlier frames for every state.
    pub fn sample_lagged<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        inputs: &[f64],
        len: usize,
    ) -> Result<Simulation> {
        let width = self.emissions()[0].intercept().len();
        check_each("inputs", inputs, Range::Finite)?;
        self.emissions().iter().try_for_each(|state| {
            check_length("inputs", inputs.len(), state.coefficients().ncols())
        })?;
        Frames::new(inputs, width)?;

        let (states, mut values) = (self.chain().sample(rng, len), Vec::new());
        let mut frame = [inputs, &vec![0.0; width]].concat();
        for &state in &states {
            self.emissions()[state].sample(rng, &mut frame)?;
            values.extend_from_slice(&frame[inputs.len()..]);
            frame.rotate_right(width);
        }
        Ok(Simulation { states, values, width })
    }
}

impl<E: Sample> Hmm<E> {
    /// Overwrites each of `frames` with a draw, and returns the hidden states. This serves
    /// observations of any type. If the chain ends first, the other frames stay as they were.
    ///
    /// # Errors
    /// If a row has the wrong width, or an emission cannot be sampled.
    pub fn sample_into<'a, R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        frames: impl IntoIterator<Item = &'a mut E::Observation, IntoIter: ExactSizeIterator>,
    ) -> Result<Vec<usize>>
    where
        E::Observation: 'a,
    {
        let frames = frames.into_iter();
        let states = self.chain().sample(rng, frames.len());
        self.emit(rng, &states, frames)?;
        Ok(states)
    }

    /// Overwrites each of `frames` with a draw from its state.
    pub(crate) fn emit<'a, R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        states: &[usize],
        frames: impl Iterator<Item = &'a mut E::Observation>,
    ) -> Result<()>
    where
        E::Observation: 'a,
    {
        for (frame, (&state, x)) in states.iter().zip(frames).enumerate() {
            if let (Some(expected), Some(found)) = (self.width(), E::Observation::row_width(x))
                && expected != found
            {
                return Err(Error::WrongWidth {
                    at: Place { model: None, sequence: None, frame },
                    expected,
                    found,
                });
            }
            self.emissions()[state].sample(rng, x)?;
        }
        Ok(())
    }
}
