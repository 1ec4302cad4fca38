//! EM finds the nearest maximum, so several starts race: all get a few iterations, the best third get
//! more, and the best few run to the end. On a large corpus they race on a sample, and only the
//! winner sees all the data.
//!
//! A state that sits on a few equal values has a likelihood as high as its floor is low. So starts
//! are ranked by their collapses first, and only then by their objective.

use std::sync::atomic::{AtomicBool, Ordering};

use hmm_core::emission::{Observation, Trainable};
use hmm_core::engine::{
    Maximiser, Piece, Run, Settings, Survey, canonical_order, landmarks, split_mixtures, start,
};
use hmm_core::{Chain, Fit, Float, Hmm, Part, Result, Start, StartKind, Stop};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::Trainer;
use super::expectation::Expecter;
use super::trainer::Given;

const STARTS: usize = 36;
/// Slices in time leave little to chance.
const STARTS_IN_ORDER: usize = 4;
/// The M-steps that a start has had after each heat.
const HEATS: [usize; 2] = [12, 40];
/// The most that a finalist gets on a sample.
const FINAL_ON_SAMPLE: usize = 100;
/// The M-steps in which a model finds its states, before its mixtures split.
const BEFORE_SPLIT: usize = 6;

/// The share of its first chain that a model gets back when it moves on to other frames or emissions.
pub(super) const REOPENED: f64 = 1e-3;

/// A sample is this small a share of the corpus, unless that leaves fewer frames than
/// `LEAST_SAMPLE`, or fewer frames times parameters than `LEAST_WORK`.
const SAMPLE_SHARE: usize = 256;
const LEAST_SAMPLE: usize = 4096;
const LEAST_WORK: usize = 1 << 19;
/// A sample takes a long sequence in stretches of this many frames.
const STRETCH: usize = 256;

/// Where training is, as [`Trainer::on_progress`] hears of it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The start that is about to take an M-step.
    pub start: usize,
    /// The M-steps that it has taken on these frames.
    pub iteration: usize,
    /// Its objective on them.
    pub objective: f64,
    /// Whether they are a part of the data: the sample of a race, or a minibatch.
    pub on_sample: bool,
}

/// Data, with the settings under which it is trained on.
struct Track<'a, O: Observation + ?Sized, F: Float> {
    expecter: Expecter<'a, O, F>,
    /// For Viterbi training, the E-step over all paths.
    soft: Option<Expecter<'a, O, F>>,
    settings: Settings,
}

struct Entrant<E> {
    index: usize,
    kind: StartKind,
    first_chain: Chain,
    run: Run<E>,
}

pub(super) struct Race<'r, 'a, E: Trainable, F: Float> {
    trainer: &'r Trainer<E>,
    pieces: &'r [Piece<'a, E::Observation, F>],
    survey: Survey<'a, E::Observation, F>,
    cancelled: AtomicBool,
}

impl<'r, 'a, E: Trainable, F: Float> Race<'r, 'a, E, F> {
    pub fn new(
        trainer: &'r Trainer<E>,
        pieces: &'r [Piece<'a, E::Observation, F>],
    ) -> Result<Self> {
        Ok(Self {
            trainer,
            pieces,
            survey: Survey::new(pieces, &trainer.model)?,
            cancelled: AtomicBool::new(false),
        })
    }

    pub fn run(&self) -> Result<Fit<E>> {
        self.fit().map_err(|error| self.survey.explain(error, &self.trainer.model))
    }

    fn fit(&self) -> Result<Fit<E>> {
        let Trainer { model, settings, .. } = self.trainer;
        let (count, parameters) = (self.count(), settings.free_parameters(model));
        let track = |pieces: Vec<_>, provisional| Track {
            soft: settings.viterbi.then(|| Expecter::new(pieces.clone(), model.chain(), false)),
            expecter: Expecter::new(pieces, model.chain(), settings.viterbi),
            settings: Settings {
                provisional: provisional || settings.provisional,
                ..settings.clone()
            },
        };
        let whole = track(self.pieces.to_vec(), false);
        let maximiser = Maximiser::new(&whole.settings, &self.survey)?;
        let sample = (count > 1)
            .then(|| self.sample(parameters, &maximiser))
            .flatten()
            .map(|pieces| track(pieces, true));
        let (mut winner, starts) =
            self.race(count, sample.as_ref().unwrap_or(&whole), sample.is_some())?;

        if sample.is_some() {
            let chain =
                settings.reopened(winner.run.model().chain(), &winner.first_chain, REOPENED)?;
            winner.run =
                self.begin(winner.run.model().clone().with_chain(chain)?, &whole, &maximiser)?;
            self.advance(winner.index, &mut winner.run, usize::MAX, &whole, &maximiser)?;
        }
        let run = winner.run;
        let order = if self.is_exchangeable() {
            canonical_order(run.model(), run.expectation().occupancy(), &maximiser)
        } else {
            (0..model.states()).collect()
        };
        let mut fit = run.finish(&order, starts, parameters)?;
        if let Some(soft) = &whole.soft {
            fit.log_likelihood = soft.expect(&fit.model)?.log_likelihood();
        }
        if self.cancelled.load(Ordering::Relaxed) {
            fit.stop = Stop::Cancelled;
        }
        Ok(fit)
    }

    fn count(&self) -> usize {
        let Trainer { model, given, starts, .. } = self.trainer;
        let is_supervised =
            || self.pieces.iter().all(|piece| piece.known.iter().flatten().count() == piece.len());
        starts.unwrap_or_else(|| match given {
            Given::Model => 1,
            _ if model.chain().is_left_to_right() || is_supervised() => STARTS_IN_ORDER,
            _ => STARTS,
        })
    }

    /// Whether nothing but chance decides which state gets which number.
    fn is_exchangeable(&self) -> bool {
        let Trainer { model, given, settings, .. } = self.trainer;
        let is_named = settings.frozen.iter().any(|part| matches!(part, Part::State(_)))
            || self.survey.names_states();
        let has_prior =
            !(settings.initial_prior.is_empty() && settings.transition_prior.is_empty());
        *given == Given::Shape && !(model.chain().is_left_to_right() || is_named || has_prior)
    }

    /// An even spread of the data and its landmarks, if that is less than half of it.
    fn sample(
        &self,
        parameters: usize,
        maximiser: &Maximiser<'_, '_, E::Observation>,
    ) -> Option<Vec<Piece<'a, E::Observation, F>>> {
        let Trainer { model, given, .. } = self.trainer;
        let frames: usize = self.pieces.iter().map(Piece::len).sum();
        let wanted = (frames / SAMPLE_SHARE)
            .max(LEAST_SAMPLE)
            .max(LEAST_WORK / parameters.max(1))
            .max(STRETCH * model.states());
        if frames < 2 * wanted {
            return None;
        }
        // A stretch may begin in any state, which only some chains allow.
        let may_cut = model.chain().initial().iter().all(|&probability| probability > 0.0)
            && !(*given == Given::Shape && model.chain().is_left_to_right());
        let stretches = self.pieces.iter().flat_map(|piece| {
            let step =
                if may_cut && piece.len() > 2 * STRETCH { STRETCH } else { piece.len().max(1) };
            (0..piece.len())
                .step_by(step)
                .map(move |first| piece.window(first..piece.len().min(first + step)))
        });
        let (mut rng, share) =
            (StdRng::seed_from_u64(self.trainer.seed), wanted as f64 / frames as f64);
        let landmarks = landmarks(&self.survey, maximiser, model.states(), &mut rng);
        let is_taken = |(index, stretch): &(usize, Piece<'a, E::Observation, F>)| {
            let at = |frame| (stretch.index(), stretch.place(frame).frame);
            rng.random_bool(share)
                || *index == 0
                || landmarks.range(at(0)..at(stretch.len())).next().is_some()
        };
        Some(stretches.enumerate().filter(is_taken).map(|(_, stretch)| stretch).collect())
    }

    /// The winner, and how each start fared.
    fn race(
        &self,
        count: usize,
        track: &Track<'a, E::Observation, F>,
        on_sample: bool,
    ) -> Result<(Entrant<E>, Vec<Start>)> {
        let entrants: Vec<_> = (0..count)
            .into_par_iter()
            .with_max_len(1)
            .filter_map(|index| self.enter(index, track))
            .collect();
        let mut field = entrants.into_iter().collect::<Result<Vec<_>>>()?;
        let rank = |field: &mut [Entrant<E>]| {
            field.sort_by(|a, b| {
                a.run
                    .collapses()
                    .cmp(&b.run.collapses())
                    .then(b.run.objective().total_cmp(&a.run.objective()))
            });
        };
        let heat = |field: &mut [Entrant<E>], until: usize| {
            let advance = |entrant: &mut Entrant<E>| {
                self.advance(
                    entrant.index,
                    &mut entrant.run,
                    until,
                    track,
                    &Maximiser::new(&track.settings, &self.survey)?,
                )
            };
            field
                .par_iter_mut()
                .with_max_len(1)
                .map(advance)
                .collect::<Vec<_>>()
                .into_iter()
                .collect::<Result<()>>()
        };

        rank(&mut field);
        let second = field.len().div_ceil(3);
        heat(&mut field[..second], HEATS[1])?;
        rank(&mut field[..second]);
        // Finalists may still collapse. Then those behind them get their turn.
        let (finalists, mut done) = (second.div_ceil(3), 0);
        while done < field.len()
            && (done == 0
                || field[done..]
                    .iter()
                    .any(|other| other.run.collapses() < field[0].run.collapses()))
        {
            let next = field.len().min(done + finalists);
            heat(&mut field[done..next], if on_sample { FINAL_ON_SAMPLE } else { usize::MAX })?;
            done = next;
            rank(&mut field[..done]);
        }

        let mut starts: Vec<_> = field
            .iter()
            .enumerate()
            .map(|(place, entrant)| (entrant.index, entrant.run.summary(entrant.kind, place == 0)))
            .collect();
        starts.sort_by_key(|&(index, _)| index);
        Ok((field.swap_remove(0), starts.into_iter().map(|(_, start)| start).collect()))
    }

    /// Makes a start and runs its first heat. After a cancellation only the first start is made.
    fn enter(
        &self,
        index: usize,
        track: &Track<'a, E::Observation, F>,
    ) -> Option<Result<Entrant<E>>> {
        let Trainer { model, given, settings, seed, .. } = self.trainer;
        (index == 0 || !self.cancelled.load(Ordering::Relaxed)).then(|| {
            let maximiser = Maximiser::new(&track.settings, &self.survey)?;
            let rng = &mut StdRng::seed_from_u64(
                StdRng::seed_from_u64(*seed).random::<u64>() ^ index as u64,
            );
            let keep_chain = *given == Given::Chain || settings.freezes(Part::Transitions);
            let (mut model, kind, unsplit) = match given {
                Given::Model => (
                    model.clone().with_chain(settings.constrained(model.chain().clone())?)?,
                    StartKind::Given,
                    false,
                ),
                _ => start(model, (index, keep_chain), &self.survey, &maximiser, rng)?,
            };
            let first_chain = model.chain().clone();
            // Hard counts would rule out for good every move that a rough start does not use.
            if let Some(soft) = track.soft.as_ref().filter(|_| *given != Given::Model) {
                let mut run = Run::new(model.clone(), soft.expect(&model)?, &maximiser);
                let go_on = |_: &Run<E>| !self.cancelled.load(Ordering::Relaxed);
                run.advance::<F>(HEATS[0], &maximiser, |model| soft.expect(model), go_on)?;
                model = run.model().clone();
            }
            let mut run = self.begin(model, track, &maximiser)?;
            if unsplit {
                self.advance(index, &mut run, BEFORE_SPLIT, track, &maximiser)?;
                let split =
                    split_mixtures(run.model(), run.expectation().occupancy(), &maximiser, rng)?;
                run = self.begin(
                    split.with_chain(settings.reopened(
                        run.model().chain(),
                        &first_chain,
                        REOPENED,
                    )?)?,
                    track,
                    &maximiser,
                )?;
            }
            let until = if *given == Given::Model { usize::MAX } else { HEATS[0] };
            self.advance(index, &mut run, until, track, &maximiser)?;
            Ok(Entrant { index, kind, first_chain, run })
        })
    }

    fn begin(
        &self,
        model: Hmm<E>,
        track: &Track<'a, E::Observation, F>,
        maximiser: &Maximiser<'_, '_, E::Observation>,
    ) -> Result<Run<E>> {
        let expectation = track.expecter.expect(&model)?;
        Ok(Run::new(model, expectation, maximiser))
    }

    fn advance(
        &self,
        start: usize,
        run: &mut Run<E>,
        until: usize,
        track: &Track<'a, E::Observation, F>,
        maximiser: &Maximiser<'_, '_, E::Observation>,
    ) -> Result<()> {
        let go_on = |run: &Run<E>| {
            let progress = Progress {
                start,
                iteration: run.iterations(),
                objective: run.objective(),
                on_sample: track.settings.provisional,
            };
            let stop = self.cancelled.load(Ordering::Relaxed) || !self.trainer.may_go_on(progress);
            !(self.cancelled.fetch_or(stop, Ordering::Relaxed) || stop)
        };
        run.advance::<F>(until, maximiser, |model| track.expecter.expect(model), go_on)
    }
}
