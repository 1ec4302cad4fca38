//! The accuracy contract, as assertions against the oracle.

use hmmkit::emission::Emission;
use hmmkit::{
    Backend, Corpus, Error, Float, Hmm, Impossible, Path, Posterior, filter_all, score_matrix,
    smooth_all, viterbi_all,
};

use crate::oracle::{self, Answers, Table};

/// For a log-likelihood, relative to the size of its terms; and for a probability.
pub fn tolerances<F: Float>() -> (f64, f64) {
    if F::IS_SINGLE { (1e-5, 1e-3) } else { (1e-10, 1e-8) }
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        found == expected || (found - expected).abs() <= tolerance,
        "found {found:e}, expected {expected:e} ± {tolerance:e}"
    );
}

#[track_caller]
pub fn assert_all_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (&found, &expected) in found.iter().zip(expected) {
        assert_close(found, expected, tolerance);
    }
}

pub fn corpus<F: Float>(sequences: &[Table], width: usize) -> Corpus<'static, F> {
    let values: Vec<_> = sequences.iter().flatten().flatten().copied().map(F::from_f64).collect();
    Corpus::new(values, width, &sequences.iter().map(Vec::len).collect::<Vec<_>>()).unwrap()
}

/// The scalar log-densities of each frame.
pub fn table<E: Emission<Observation = [f64]>>(model: &Hmm<E>, frames: &Table) -> Table {
    let density = |emission: &E, x: &[f64]| {
        if x.iter().all(|x| x.is_nan()) { 0.0 } else { emission.log_density(x) }
    };
    frames
        .iter()
        .map(|x| model.emissions().iter().map(|emission| density(emission, x)).collect())
        .collect()
}

/// Checks every question about every sequence, alone and in a batch, in both precisions and on
/// every back end. The values must be exact in `f32`.
pub fn assert_exact<E: Emission<Observation = [f64]> + Clone>(model: &Hmm<E>, sequences: &[Table]) {
    let tables: Vec<_> = sequences
        .iter()
        .map(|frames| oracle::ended(model.chain(), &table(model, frames)))
        .collect();
    let answers: Vec<_> =
        tables.iter().map(|table| oracle::recursions(model.chain(), table)).collect();
    for backend in Backend::available() {
        let model = model.clone().with_backend(backend);
        assert_exact_in::<E, f64>(&model, sequences, &tables, &answers);
        assert_exact_in::<E, f32>(&model, sequences, &tables, &answers);
    }
}

fn assert_exact_in<E: Emission<Observation = [f64]>, F: Float>(
    model: &Hmm<E>,
    sequences: &[Table],
    tables: &[Table],
    answers: &[Result<Answers, usize>],
) {
    let corpus = corpus::<F>(sequences, model.width().unwrap());
    let scores = score_matrix(std::slice::from_ref(model), &corpus).unwrap();
    let (paths, posteriors) =
        (viterbi_all(model, &corpus).unwrap(), smooth_all(model, &corpus).unwrap());
    let all_filtered = filter_all(model, &corpus).unwrap();

    for (index, frames) in corpus.iter().enumerate() {
        let scores = [scores.row(index)[0], model.log_likelihood(&frames).unwrap()];
        let paths = [paths[index].clone().map_err(Error::from), model.viterbi(&frames)];
        let posteriors = [posteriors[index].clone().map_err(Error::from), model.smooth(&frames)];
        let filtered = [all_filtered[index].clone().map_err(Error::from), model.filter(&frames)];
        // A filter leaves the end out, so the tests of streams cover it with one.
        let filtered = filtered.into_iter().filter(|_| model.chain().end().is_none());
        match &answers[index] {
            Ok(answers) => {
                let expected = Expected::new::<F>(&tables[index], answers);
                scores.into_iter().for_each(|score| expected.score(score));
                paths.into_iter().for_each(|path| expected.path(model, &path.unwrap()));
                posteriors.into_iter().for_each(|posterior| expected.smoothed(&posterior.unwrap()));
                for filtered in filtered.map(Result::unwrap) {
                    expected.probabilities(&filtered.probabilities, &answers.filtered);
                    let gains: Vec<_> =
                        filtered.surprises.iter().map(|surprise| -surprise).collect();
                    assert_all_close(&gains, &answers.gains, expected.score_tolerance);
                }
            }
            &Err(frame) => {
                assert_eq!(scores, [f64::NEG_INFINITY; 2]);
                let errors = [paths.map(Result::err), posteriors.map(Result::err)].concat();
                for error in errors.into_iter().chain(filtered.map(Result::err)) {
                    assert!(
                        matches!(error, Some(Error::Impossible(Impossible { at, .. })) if at.frame == frame),
                        "{error:?}"
                    );
                }
            }
        }
    }
}

struct Expected<'a> {
    table: &'a Table,
    answers: &'a Answers,
    score_tolerance: f64,
    probability_tolerance: f64,
}

impl<'a> Expected<'a> {
    fn new<F: Float>(table: &'a Table, answers: &'a Answers) -> Self {
        let (relative, absolute) = tolerances::<F>();
        let size: f64 = answers.gains.iter().map(|gain| gain.abs().max(1.0)).sum();
        // Beyond the sizes that the contract covers, the rounding of `f32` log-densities shows.
        let finite = table.iter().flatten().filter(|value| value.is_finite());
        let largest = finite.fold(0.0, |largest, value| value.abs().max(largest));
        let excess = if F::IS_SINGLE { (largest / 1e3).max(1.0) } else { 1.0 };
        Self {
            table,
            answers,
            score_tolerance: relative * size,
            probability_tolerance: (absolute * excess).min(1.0),
        }
    }

    fn score(&self, score: f64) {
        assert_close(score, self.answers.gains.iter().sum(), self.score_tolerance);
    }

    fn path<E>(&self, model: &Hmm<E>, path: &Path) {
        assert_eq!(path.states.len(), self.table.len());
        assert_close(path.log_probability, self.answers.best, self.score_tolerance);
        let recomputed = oracle::path_log_probability(model.chain(), self.table, &path.states);
        assert_close(recomputed, self.answers.best, self.score_tolerance);
    }

    fn probabilities(&self, posterior: &Posterior, expected: &Table) {
        self.score(posterior.log_likelihood());
        assert_all_close(posterior.values(), &expected.concat(), self.probability_tolerance);
    }

    fn smoothed(&self, posterior: &Posterior) {
        self.probabilities(posterior, &self.answers.smoothed);
        for (&probability, &ruled_out) in
            posterior.frames().flatten().zip(self.answers.ruled_out.iter().flatten())
        {
            assert!(!ruled_out || probability == 0.0, "{probability:e} should be exactly zero");
        }
    }
}
