//! Filtering: `P(state at t | frames up to t)`, which is the forward pass, normalised.

use hmm_kernels::trellis::{Forward, History, Probabilities};

use super::reader::Reader;
use super::windows::{Share, Summand};
use super::{Executor, Posterior, Seams, Serial, Tile, promising_cuts};
use crate::emission::Emission;
use crate::{Float, Hmm, Impossible, Result, Sequence};

/// What is known at each frame from that frame and the earlier ones.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Filtered {
    /// The probability of each state at each frame: the scaled `α`.
    pub probabilities: Posterior,
    /// The log-likelihood of the frames up to and including each one: the sum of `ln G`.
    pub running_log_likelihood: Vec<f64>,
    /// Minus the log-density of each frame given the earlier ones, in nats: `−ln G`, where `G` is the
    /// gain by which `α` is scaled.
    pub surprises: Vec<f64>,
}

impl Filtered {
    #[doc(hidden)]
    pub fn new(probabilities: Posterior, surprises: Vec<f64>) -> Self {
        let mut total = 0.0;
        let less = |surprise: &f64| {
            total -= surprise;
            total
        };
        let running_log_likelihood = surprises.iter().map(less).collect();
        Self { probabilities, running_log_likelihood, surprises }
    }
}

impl<E: Emission> Hmm<E> {
    /// The state probabilities and the log-likelihood at each frame, without looking ahead. That
    /// leaves out any end probabilities.
    ///
    /// ```
    /// # use hmmkit::{Chain, Hmm, emission::Normal};
    /// let model = Hmm::new(Chain::ergodic(2, 0.95)?, [Normal::new(0.0, 1.0)?, Normal::new(3.0, 1.0)?])?;
    /// let data = [0.0, 0.0, 2.0, 3.0, 3.0];
    /// // At frame 2 the change is in doubt. Only hindsight settles it.
    /// assert!(model.filter(&data)?.probabilities.frame(2)[1] < 0.2);
    /// assert!(model.smooth(&data)?.frame(2)[1] > 0.8);
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`log_likelihood`](Self::log_likelihood), and if the sequence is impossible.
    pub fn filter<S: Sequence<E::Observation> + ?Sized>(&self, sequence: &S) -> Result<Filtered> {
        let tile = Tile::unfinished((sequence.view(), sequence.rules()), self.width())?;
        let mut surprises = Vec::new();
        let probabilities = Posterior::one(tile.steps(), self.states(), |table| {
            let score;
            (score, surprises) = filter_tile(self, &tile, &Serial, &mut [table])?.remove(0);
            Ok(score)
        })?;
        Ok(Filtered::new(probabilities, surprises))
    }
}

/// A sequence's log-likelihood and its surprises.
type Outcome = (Result<f64, Impossible>, Vec<f64>);

/// Filters each sequence of a tile of [unfinished](super::Piece::unfinished) pieces into its table.
///
/// # Errors
/// As [`Hmm::log_likelihood`].
pub fn filter_tile<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    executor: &impl Executor,
    tables: &mut [&mut [f64]],
) -> Result<Vec<Outcome>> {
    let states = model.states();
    // Where moves sum to less than one, a seam does not vouch for the surprise that follows it.
    let cuts = model.chain().end().is_none().then(|| promising_cuts(model, tile, executor, false));
    let joined = cuts.into_iter().flatten().find_map(|cut| {
        cut.run(tile, executor, (&mut *tables[0], states), |windows, shares, mut seams| {
            let (scores, surprises) =
                filter_straight(model, windows, &Serial, &mut seams, shares).ok()?;
            let scores = scores.into_iter().collect::<Result<Vec<_>, _>>().ok()?;
            Some((seams.join::<F>(windows.lengths(), scores)?, surprises))
        })
    });
    if let Some((whole, surprises)) = joined {
        return Ok(vec![(Ok(whole.score()), surprises.concat())]);
    }
    let mut shares = Share::wholes(tables, states);
    let (scores, surprises) =
        filter_straight(model, tile, executor, &mut Seams::default(), &mut shares)?;
    Ok(scores.into_iter().zip(surprises).collect())
}

/// The surprises of consecutive windows.
type Surprises = Vec<Vec<f64>>;

impl Summand for Surprises {
    fn plus(mut self, later: Self) -> Option<Self> {
        self.extend(later);
        Some(self)
    }
}

/// Writes each sequence's share of the probabilities, and gives its score and its own surprises.
fn filter_straight<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    executor: &impl Executor,
    seams: &mut Seams,
    shares: &mut [Share<'_, f64>],
) -> Result<(Vec<Result<f64, Impossible>>, Surprises)> {
    let kernels = model.backend().kernels();
    let mut reader = Reader::new(tile, model.backend(), model.states());
    let mut pass = Forward::new(model.chain().prepared(), tile.lengths());
    let (mut history, mut block) = (History::default(), Probabilities::default());
    let mut surprises: Surprises =
        shares.iter().map(|share| Vec::with_capacity(share.steps.len())).collect();
    let (mut scales, mut last_totals) = (Vec::new(), vec![0.0; shares.len()]);

    reader.each_table(model, 0..tile.steps(), executor, |steps, table| {
        history.keep(steps.len());
        kernels.forward(&mut pass, table, &mut history);
        seams.note_frontier(steps.end, tile.lengths(), |lane| pass.take_frontier(lane));
        scales.clear();
        kernels.filtered(&pass, &history, &mut block, &mut scales);
        for (lane, share) in shares.iter_mut().enumerate() {
            share.take(lane, steps.start, &block);
            // Differences of running totals would lose every surprise after a far outlier.
            for (step, &[top, total]) in
                steps.clone().zip(scales[lane..].iter().step_by(tile.lanes))
            {
                let before = std::mem::replace(&mut last_totals[lane], total);
                surprises[lane].extend(share.steps.contains(&step).then_some(before - total - top));
            }
        }
    })?;
    Ok((reader.verdicts(model, |lane| pass.outcome(lane))?, surprises))
}
