//! Turns the frames of a tile into tables of log-densities, a block at a time, and refuses bad ones.

use std::ops::Range;

use hmm_kernels::{Buffer, Columns};

use super::restriction::restrict;
use super::{Tile, gather};
use crate::emission::Emission;
use crate::{Backend, Block, Error, Float, Hmm, Impossible, Observation, Result};

/// The frames of a block stay in the first-level cache while every state reads them.
const FRAME_BYTES: usize = 20 << 10;
/// Its table stays in the second.
const TABLE_BYTES: usize = 128 << 10;
/// Vectors of frames in a block. The least fills the registers, and more than the most gains nothing.
const VECTORS: Range<usize> = 8..32;
const TRAINING_SCALE: usize = 4;

pub(crate) struct Reader<'t, 'a, O: Observation + ?Sized + 'a, F: Float> {
    pub(super) tile: &'t Tile<'a, O, F>,
    backend: Backend,
    pub block_steps: usize,
    /// The steps in `store`.
    loaded: Range<usize>,
    store: O::Store<'a>,
    /// Whether to keep each block for the way back, with all that emissions have derived from it.
    pub keep_blocks: bool,
    kept: Vec<(Range<usize>, O::Store<'a>)>,
    pub(super) table: Buffer<F>,
}

impl<'t, 'a, O: Observation + ?Sized, F: Float> Reader<'t, 'a, O, F> {
    /// A reader for models of up to `states` states.
    pub fn new(tile: &'t Tile<'a, O, F>, backend: Backend, states: usize) -> Self {
        Self::scaled(tile, backend, states, 1)
    }

    /// The same for an E-step, whose blocks are longer, since each ends in a merge of statistics.
    pub fn for_training(tile: &'t Tile<'a, O, F>, backend: Backend, states: usize) -> Self {
        Self::scaled(tile, backend, states, TRAINING_SCALE)
    }

    fn scaled(tile: &'t Tile<'a, O, F>, backend: Backend, states: usize, scale: usize) -> Self {
        let frame_bytes = scale * FRAME_BYTES / tile.width().unwrap_or(1).max(1);
        let fitting = frame_bytes.min(TABLE_BYTES / states) / 64;
        let vectors =
            (fitting / VECTORS.start * VECTORS.start).clamp(VECTORS.start, scale * VECTORS.end);
        let steps = vectors * F::LANES / tile.lanes;
        let block_steps = tile.grain.map_or(steps, |grain| grain.min(1 << steps.ilog2()));
        Self {
            tile,
            backend,
            block_steps,
            loaded: 0..0,
            store: Default::default(),
            keep_blocks: false,
            kept: Vec::new(),
            table: Buffer::default(),
        }
    }

    /// Cuts `steps` into blocks.
    pub fn blocks(
        &self,
        steps: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Range<usize>> + use<O, F> {
        let (len, end) = (self.block_steps, steps.end);
        steps.step_by(len).map(move |start| start..end.min(start + len))
    }

    /// The frames of `steps`, step after step, with one for each lane.
    pub fn frames<E: Emission>(&mut self, steps: Range<usize>) -> Result<Block<'_, O>> {
        if let Some(kept) = self.kept.pop_if(|(kept, _)| *kept == steps) {
            (self.loaded, self.store) = kept;
        } else if self.loaded != steps {
            if self.keep_blocks && self.loaded.end == steps.start && !self.loaded.is_empty() {
                self.kept.push((self.loaded.clone(), std::mem::take(&mut self.store)));
            }
            let (tile, check) = (self.tile, !E::OBSERVES_LOG_DENSITIES);
            let lane = |lane| (tile.piece(lane), steps.start);
            gather(&mut self.store, self.backend, [steps.len(), tile.lanes], check, lane)?;
            self.loaded = steps;
        }
        Ok(O::block(&self.store, self.backend))
    }

    /// The log-densities of those frames, with a column for each state, and with
    /// [what restricts the paths](restrict).
    pub fn table<E: Emission<Observation = O>>(
        &mut self,
        model: &Hmm<E>,
        steps: Range<usize>,
    ) -> Result<Columns<'_, F>> {
        let len = self.frames::<E>(steps.clone())?.len();
        let mut block = O::block(&self.store, self.backend);
        block.is_kept = self.keep_blocks;
        let stride = Columns::<F>::stride(len);
        if self.table.len() != model.states() * stride {
            let columns = self.table.reuse(model.states() * stride).chunks_exact_mut(stride);
            columns.filter(|_| len < stride).for_each(|column| column[len..].fill(F::zero()));
        }
        let table = &mut *self.table;
        for (emission, column) in model.emissions().iter().zip(table.chunks_exact_mut(stride)) {
            block.score(emission, &mut column[..len]);
        }
        // The padding holds zeros, or log-densities that passed this check before.
        if !block.kernels().all_log_densities(table) {
            let cells = (0..len)
                .flat_map(|position| (0..model.states()).map(move |state| (position, state)));
            for (position, state) in cells {
                let value: f64 = table[state * stride + position].into();
                if value.is_nan() || value == f64::INFINITY {
                    let at = self.tile.place(
                        position % self.tile.lanes,
                        steps.start + position / self.tile.lanes,
                    );
                    let exact = block
                        .frames()
                        .nth(position)
                        .filter(|_| F::IS_SINGLE)
                        .map(|x| model.emissions()[state].log_density(x));
                    return Err(match exact.filter(|&exact| exact < f64::INFINITY) {
                        Some(log_density) => {
                            Error::BeyondSinglePrecision { at, state, log_density }
                        }
                        None => Error::InvalidLogDensity { at, state, value },
                    });
                }
            }
        }
        for (lane, piece) in self.tile.pieces().iter().enumerate() {
            let position = |step: usize| (step - steps.start) * self.tile.lanes + lane;
            restrict(piece, model.chain(), steps.clone(), |step, state, log| {
                let entry = &mut table[state * stride + position(step)];
                *entry = F::from_f64((*entry).into() + log);
            })?;
        }
        Ok(Columns::new(table, len))
    }

    /// The same for a sequence that is alone, last frame first.
    pub fn reversed_table<E: Emission<Observation = O>>(
        &mut self,
        model: &Hmm<E>,
        steps: Range<usize>,
    ) -> Result<Columns<'_, F>> {
        let len = self.table(model, steps)?.column(0).len();
        self.table
            .chunks_exact_mut(Columns::<F>::stride(len))
            .for_each(|column| column[..len].reverse());
        Ok(Columns::new(&self.table, len))
    }

    /// The [`verdict`](Self::verdict) on each sequence.
    pub fn verdicts<E: Emission<Observation = O>>(
        &self,
        model: &Hmm<E>,
        outcome: impl Fn(usize) -> Result<f64, usize>,
    ) -> Result<Vec<Result<f64, Impossible>>> {
        (0..self.tile.lengths().len())
            .map(|lane| self.verdict(model, lane, outcome(lane)))
            .collect()
    }

    /// Judges the outcome of a pass for one lane. A sequence that came out impossible is bad input
    /// if a frame is to blame rather than the model. Looking only then costs good data nothing.
    #[inline]
    pub fn verdict<E: Emission<Observation = O>>(
        &self,
        model: &Hmm<E>,
        lane: usize,
        outcome: Result<f64, usize>,
    ) -> Result<Result<f64, Impossible>> {
        outcome.map_or_else(|frame| self.blame(model, lane, frame).map(Err), |score| Ok(Ok(score)))
    }

    #[cold]
    fn blame<E: Emission<Observation = O>>(
        &self,
        model: &Hmm<E>,
        lane: usize,
        first: usize,
    ) -> Result<Impossible> {
        let tile = self.tile;
        for steps in self.blocks(first..tile.lengths()[lane]) {
            let store =
                tile.gather(lane, steps.clone(), self.backend, !E::OBSERVES_LOG_DENSITIES)?;
            let block = O::block(&store, self.backend);
            for (step, x) in steps.clone().zip(block.frames()).filter(|(_, x)| !O::is_missing(x)) {
                let rejects = |emission: &E| emission.log_density(x) == f64::NEG_INFINITY;
                let reason = model.emissions().iter().find_map(|emission| emission.malformed(x));
                if let Some(reason) = reason.filter(|_| model.emissions().iter().all(rejects)) {
                    return Err(Error::Malformed { at: tile.place(lane, step), reason });
                }
            }
            if F::IS_SINGLE
                && steps.start == first
                && let Some((state, log_density)) = lost_in::<E, F>(model, block)
            {
                return Err(Error::BeyondSinglePrecision {
                    at: tile.place(lane, first),
                    state,
                    log_density,
                });
            }
        }
        let is_last = tile.piece(lane).is_last && first + 1 == tile.lengths()[lane];
        let must_end = is_last && model.chain().end().is_some();
        Ok(Impossible { at: tile.place(lane, first), must_end })
    }
}

/// A state that can emit the first frame of `block`, but not in precision `F`, and its log-density.
fn lost_in<E: Emission, F: Float>(
    model: &Hmm<E>,
    block: Block<'_, E::Observation>,
) -> Option<(usize, f64)> {
    let (first, mut rounded) = (block.frames().next()?, vec![F::zero(); block.len()]);
    model.emissions().iter().enumerate().find_map(|(state, emission)| {
        block.score(emission, &mut rounded);
        // The forward pass takes logarithms to base 2, which overflow a little sooner.
        let exact =
            (rounded[0] + rounded[0] == F::neg_infinity()).then(|| emission.log_density(first))?;
        exact.is_finite().then_some((state, exact))
    })
}
