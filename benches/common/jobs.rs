//! What is timed.

use std::hint::black_box;

use hmm_io::{Label, ModelFile};
use hmmkit::emission::{Boxed, DiagonalGaussian, Emission};
use hmmkit::rand::{SeedableRng, rngs::StdRng};
use hmmkit::stream::{Filter, LagSmoother, OnlineViterbi};
use hmmkit::{
    Backend, Classifier, Corpus, Criterion, Float, Hmm, Trainer, filter_all, score_matrix,
    select_states, smooth_all, viterbi_all,
};
use serde::{Deserialize, Serialize};

use super::Result;

/// M-steps in one run of [`Job::Em`].
pub const EM_ITERATIONS: usize = 10;
/// Paths for each sequence, and the frames of hindsight in a stream.
const SEVERAL: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job {
    Score,
    /// With each diagonal Gaussian rewritten as a user would: one scalar method.
    ScoreOwn,
    Viterbi,
    Smooth,
    Em,
    Filter,
    BestPaths,
    SamplePaths,
    Sample,
    /// These three push one frame at a time.
    StreamFilter,
    StreamViterbi,
    StreamSmooth,
    /// With the defaults, from the data alone.
    Train,
    /// Among one state fewer, as many, and one more.
    Select,
    Load,
}

/// Models, and stacked sequences. Jobs that take one model take the first.
#[derive(Clone)]
pub struct Instance {
    pub models: Vec<Hmm<Boxed>>,
    pub values: Vec<f64>,
    pub lengths: Vec<usize>,
    pub width: usize,
}

/// Does a job once, and gives the numbers that the peers must agree on.
pub type Run<'a> = Box<dyn Fn() -> Result<Vec<f64>> + Sync + 'a>;

impl Instance {
    pub fn corpus<F: Float>(&self) -> hmmkit::Result<Corpus<'static, F>> {
        let values: Vec<_> = self.values.iter().copied().map(F::from_f64).collect();
        Corpus::new(values, self.width, &self.lengths)
    }

    pub fn on(&self, backend: Backend) -> Self {
        let models = self.models.iter().map(|model| model.clone().with_backend(backend));
        Self { models: models.collect(), ..self.clone() }
    }

    pub fn file(&self) -> Result<ModelFile> {
        let classes = (0..).map(Label::Integer).zip(self.models.iter().cloned());
        Ok(match &self.models[..] {
            [model] => model.clone().into(),
            _ => Classifier::new(classes)?.into(),
        })
    }

    /// What times are divided by: frames, times models or EM steps; or the bytes of the file.
    pub fn units(&self, job: Job) -> Result<usize> {
        let frames = self.lengths.iter().sum::<usize>();
        Ok(match job {
            Job::Score | Job::ScoreOwn => frames * self.models.len(),
            Job::Em => frames * EM_ITERATIONS,
            Job::Load => self.file()?.to_json()?.len(),
            _ => frames,
        })
    }

    pub fn prepare<'a, F: Float>(&'a self, job: Job, corpus: &'a Corpus<'_, F>) -> Result<Run<'a>> {
        let model = &self.models[0];
        let rng = || StdRng::seed_from_u64(1);
        let trainer = |states| Trainer::ergodic(states, model.emissions()[0].clone());
        let frames = || self.values.chunks_exact(self.width);
        Ok(match job {
            Job::Score => Box::new(|| Ok(score_matrix(&self.models, corpus)?.into_vec())),
            Job::ScoreOwn => {
                let models = self.models.iter().map(Own::model).collect::<Result<Vec<_>>>()?;
                Box::new(move || Ok(score_matrix(&models, corpus)?.into_vec()))
            }
            Job::Viterbi => Box::new(|| {
                let paths = black_box(viterbi_all(model, corpus)?);
                paths.into_iter().map(|path| Ok(path?.log_probability)).collect()
            }),
            Job::Smooth => Box::new(|| {
                let posteriors = black_box(smooth_all(model, corpus)?);
                posteriors.into_iter().map(|posterior| Ok(posterior?.frame(0)[0])).collect()
            }),
            Job::Em => Box::new(|| {
                let trainer = Trainer::from_model(model.clone()).tolerance(0.0);
                Ok(trainer.max_iterations(EM_ITERATIONS).fit(corpus)?.objectives)
            }),
            Job::Filter => Box::new(|| {
                let filtered = black_box(filter_all(model, corpus)?);
                filtered.into_iter().map(|one| Ok(one?.probabilities.log_likelihood())).collect()
            }),
            Job::BestPaths => Box::new(|| {
                let best = |one| Ok(black_box(model.best_paths(&one, SEVERAL)?)[0].log_probability);
                corpus.iter().map(best).collect()
            }),
            Job::SamplePaths => Box::new(move || {
                let rng = &mut rng();
                each(corpus.iter(), |one| model.sample_paths(rng, &one, SEVERAL))
            }),
            Job::Sample => Box::new(move || {
                let rng = &mut rng();
                each(&self.lengths, |&length| model.sample(rng, length))
            }),
            Job::StreamFilter => Box::new(move || {
                let mut filter = Filter::new(model.clone());
                each(frames(), |x| filter.push(x))
            }),
            Job::StreamViterbi => Box::new(move || {
                let mut decoder = OnlineViterbi::new(model.clone());
                each(frames(), |x| decoder.push(x).map(drop))
            }),
            Job::StreamSmooth => Box::new(move || {
                let mut smoother = LagSmoother::new(model.clone(), SEVERAL)?;
                each(frames(), |x| smoother.push(x).map(drop))
            }),
            Job::Train => Box::new(move || each([model.states()], |n| trainer(n)?.fit(corpus))),
            Job::Select => Box::new(move || {
                let counts = (model.states() - 1).max(1)..=model.states() + 1;
                each([counts], |counts| select_states(counts, trainer, corpus, Criterion::Bic))
            }),
            Job::Load => {
                let text = self.file()?.to_json()?;
                Box::new(move || Ok(black_box(ModelFile::from_json(&text)).map(|_| Vec::new())?))
            }
        })
    }
}

/// For jobs whose answers are random, or that no peer has.
fn each<T, U>(
    items: impl IntoIterator<Item = T>,
    mut work: impl FnMut(T) -> hmmkit::Result<U>,
) -> Result<Vec<f64>> {
    items.into_iter().try_for_each(|item| work(item).map(black_box).map(drop))?;
    Ok(Vec::new())
}

struct Own {
    /// The mean and the standard deviation of each.
    columns: Vec<(f64, f64)>,
    log_peak: f64,
}

impl Own {
    fn model(model: &Hmm<Boxed>) -> Result<Hmm<Self>> {
        let own = |state: &Boxed| {
            let state: &DiagonalGaussian = state.downcast_ref()?;
            let sds = state.variances().iter().map(|variance| variance.sqrt());
            let columns = state.mean().iter().copied().zip(sds).collect();
            Some(Self { columns, log_peak: state.log_density(state.mean()) })
        };
        let states = model.emissions().iter().map(own).collect::<Option<Vec<_>>>();
        Ok(Hmm::new(model.chain().clone(), states.ok_or("score-own needs diagonal Gaussians")?)?)
    }
}

impl Emission for Own {
    type Observation = [f64];

    fn log_density(&self, x: &[f64]) -> f64 {
        let squares = x.iter().zip(&self.columns).map(|(x, (mean, sd))| ((x - mean) / sd).powi(2));
        self.log_peak - 0.5 * squares.sum::<f64>()
    }
}
