//! The best path, `argmax over paths P(path, frames)`, by the Viterbi algorithm.

use std::ops::Range;

use hmm_kernels::trellis::{Scores, Viterbi, trace_back};

use super::checkpoints::there_and_back;
use super::reader::Reader;
use super::windows::Windows;
use super::{Executor, Piece, Seams, Serial, Tile};
use crate::emission::Emission;
use crate::{Chain, Float, Hmm, Impossible, Observation, Result, Sequence};

/// Shorter sequences need each other to fill a block of densities.
const LEAST_FRAMES_ALONE: usize = 32;

/// A state for each frame of a sequence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// The states.
    pub states: Vec<usize>,
    /// The log of the joint probability of these states and the frames.
    pub log_probability: f64,
}

/// A run of frames in one state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// The state.
    pub state: usize,
    /// The frames.
    pub frames: Range<usize>,
}

impl Path {
    /// The path as runs of one state.
    pub fn segments(&self) -> impl Iterator<Item = Segment> {
        self.states.chunk_by(|a, b| a == b).scan(0, |end, run| {
            *end += run.len();
            Some(Segment { state: run[0], frames: *end - run.len()..*end })
        })
    }
}

impl<E: Emission> Hmm<E> {
    /// The likeliest path. Exact ties go to the lowest state, from the last frame backwards.
    ///
    /// ```
    /// # use hmmkit::{Chain, Hmm, Segment, emission::Normal};
    /// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(0.0, 1.0)?, Normal::new(5.0, 1.0)?])?;
    /// let path = model.viterbi(&[0.1, -0.4, 5.2, 4.7, 5.1])?;
    /// assert_eq!(path.states, [0, 0, 1, 1, 1]);
    /// assert_eq!(path.segments().last(), Some(Segment { state: 1, frames: 2..5 }));
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`log_likelihood`](Self::log_likelihood), and if the sequence is impossible.
    pub fn viterbi(&self, sequence: &(impl Sequence<E::Observation> + ?Sized)) -> Result<Path> {
        let tile = Tile::alone(sequence, self.width())?;
        Ok(decode_tile(self, &tile, &Serial)?.remove(0)?)
    }
}

/// How many sequences of about so many `frames` to decode together. Scores are always `f64`.
fn lanes_for(chain: &Chain, frames: usize) -> usize {
    if frames >= LEAST_FRAMES_ALONE && chain.prepared().prunes_well() { 1 } else { f64::LANES }
}

impl<'a, O: Observation + ?Sized, F: Float> Tile<'a, O, F> {
    /// As [`plan`](Self::plan), for [`decode_tile`].
    pub fn plan_decoding(pieces: Vec<Piece<'a, O, F>>, chain: &Chain) -> Vec<Self> {
        let frames = pieces.iter().map(Piece::len).sum::<usize>() / pieces.len().max(1);
        Self::plan(pieces, lanes_for(chain, frames), [chain])
    }
}

/// Decodes each sequence of a tile from [`Tile::plan_decoding`].
///
/// # Errors
/// As [`Hmm::log_likelihood`].
pub fn decode_tile<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    executor: &impl Executor,
) -> Result<Vec<Result<Path, Impossible>>> {
    let lanes =
        Windows::lanes(model.chain(), tile, executor, lanes_for(model.chain(), tile.steps()));
    let joined = Windows::cuts(model.chain(), tile, lanes, true).find_map(|cut| {
        let mut states = vec![0; tile.steps()];
        let whole = cut.run(tile, executor, (&mut states, 1), |windows, shares, mut seams| {
            let paths = decode_straight(model, windows, &Serial, &mut seams).ok()?;
            let paths = paths.into_iter().collect::<Result<Vec<_>, _>>().ok()?;
            for (share, path) in shares.iter_mut().zip(&paths) {
                share.out.copy_from_slice(&path.states[share.steps.clone()]);
            }
            for step in seams.steps().into_iter().flatten() {
                let state = |lane: usize| paths[lane].states.get(step).map(|&state| state as f64);
                seams.note_hindsight(step, paths.len(), |lane| state(lane).into_iter().collect());
            }
            let scores = paths.iter().map(|path| path.log_probability);
            seams.join::<f64>(windows.lengths(), scores)
        })?;
        Some(Path { states, log_probability: whole.score() })
    });
    match joined {
        Some(path) => Ok(vec![Ok(path)]),
        None => decode_straight(model, tile, executor, &mut Seams::default()),
    }
}

fn decode_straight<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    executor: &impl Executor,
    seams: &mut Seams,
) -> Result<Vec<Result<Path, Impossible>>> {
    let mut reader = Reader::new(tile, model.backend(), model.states());
    let mut paths: Vec<_> = tile.lengths().iter().map(|&length| vec![0; length]).collect();
    let pass = walk(
        model,
        tile,
        executor,
        &mut reader,
        &mut Scores::default(),
        seams,
        |pass, _, scores| {
            trace_back(pass, scores, &mut paths);
        },
    )?;
    let path = |(lane, states)| {
        let verdict = reader.verdict(model, lane, pass.outcome(lane))?;
        Ok(verdict.map(|log_probability| Path { states, log_probability }))
    };
    paths.into_iter().enumerate().map(path).collect()
}

/// One Viterbi pass. `trace` gets each segment that is walked, with the `scores` kept for it: none
/// on the way out, and all of its rows on the way back.
pub(super) fn walk<'a, E: Emission, F: Float>(
    model: &'a Hmm<E>,
    tile: &'a Tile<'_, E::Observation, F>,
    executor: &impl Executor,
    reader: &mut Reader<'_, '_, E::Observation, F>,
    scores: &mut Scores,
    seams: &mut Seams,
    mut trace: impl FnMut(&Viterbi<'_>, Range<usize>, &Scores),
) -> Result<Viterbi<'a>> {
    let kernels = model.backend().kernels();
    let pass = Viterbi::new(model.chain().prepared(), tile.lengths());
    let (block_steps, bytes_per_step) = (reader.block_steps, pass.bytes_per_step());
    there_and_back(pass, tile.steps(), block_steps, bytes_per_step, |pass, segment, turn| {
        scores.keep(if turn { segment.len() } else { 0 });
        reader.each_table(model, segment.clone(), executor, |steps, table| {
            kernels.viterbi(pass, table, scores);
            seams.note_frontier(steps.end, tile.lengths(), |lane| pass.take_frontier(lane));
        })?;
        trace(pass, segment, scores);
        Ok(())
    })
}
