//! hmmkit's side of `benches/compare.sh`.
//!
//! With no arguments it lists the workloads. With a [`Request`] in JSON it times one, and writes
//! its models, data, answers and times to a folder for the other interfaces and the peers.

mod common;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use common::{EM_ITERATIONS, Instance, Job, Result, Workload};
use hmm_io::ModelFile;
use hmm_io::data::{Options, Reader};
use hmmkit::{Backend, Float};
use serde::Deserialize;
use serde_json::json;

/// The variants take turns, so that a slow spell of the machine falls on all of them.
const ROUNDS: usize = 3;

#[derive(Deserialize)]
struct Request {
    /// As [`Workload::parse`] takes it; or, with `data`, a model file.
    workload: String,
    data: Option<PathBuf>,
    jobs: Option<Vec<Job>>,
    folder: PathBuf,
    backend: Option<String>,
    /// Of `f64`, `f32`, `one-thread`, and the names of back ends. Those that it lacks are left out.
    variants: Vec<String>,
    /// Runs repeat for this long, and the best counts.
    seconds: f64,
}

fn main() -> Result<()> {
    let Some(request) = std::env::args().skip(1).find(|argument| argument != "--bench") else {
        common::table().iter().for_each(|workload| println!("{}", workload.name));
        return Ok(());
    };
    let request: Request = serde_json::from_str(&request)?;
    let (instance, shape) = match &request.data {
        Some(data) => (read(request.workload.as_ref(), data)?, None),
        None => Workload::parse(&request.workload).and_then(|it| Ok((it.instance()?, Some(it))))?,
    };
    let backend = request.backend.as_deref().map_or(Some(Backend::best()), backend);
    let backend = backend.ok_or("this processor has no such back end")?;
    let instance = instance.on(backend);

    let usual = || vec![Job::Score, Job::Viterbi, Job::Smooth, Job::Em];
    let jobs = request.jobs.clone().or(shape.clone().map(|it| it.jobs)).unwrap_or_else(usual);
    let jobs = jobs.into_iter().map(|job| measure(&instance, job, &request));
    let description = json!({
        "shape": shape,
        "backend": backend.name(),
        "width": instance.width,
        "lengths": instance.lengths,
        "iterations": EM_ITERATIONS,
        "jobs": jobs.collect::<Result<Vec<_>>>()?,
    });
    let bytes: Vec<_> = instance.values.iter().flat_map(|value| value.to_le_bytes()).collect();
    std::fs::write(request.folder.join("frames.f64"), bytes)?;
    instance.file()?.save(request.folder.join("models.json"))?;
    Ok(std::fs::write(request.folder.join("workload.json"), description.to_string())?)
}

fn backend(name: &str) -> Option<Backend> {
    Backend::available().into_iter().find(|backend| backend.name() == name)
}

fn read(model: &Path, data: &Path) -> Result<Instance> {
    let file = ModelFile::load(model)?;
    let (batch, _) = Reader::for_model(Options::default(), &file)?.read(data)?;
    Ok(Instance {
        models: file.models().to_vec(),
        values: batch.values().to_vec(),
        lengths: batch.spans().iter().map(|span| span.frames.len()).collect(),
        width: batch.width(),
    })
}

fn measure(instance: &Instance, job: Job, request: &Request) -> Result<serde_json::Value> {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let (mut seconds, budget) = (BTreeMap::new(), request.seconds / ROUNDS as f64);
    for variant in std::iter::repeat_n(&request.variants, ROUNDS).flatten() {
        let found = match variant.as_str() {
            "f64" => best_seconds::<f64>(instance, job, budget)?,
            "f32" => best_seconds::<f32>(instance, job, budget)?,
            "one-thread" => one_thread.install(|| best_seconds::<f64>(instance, job, budget))?,
            name => match backend(name) {
                Some(backend) => best_seconds::<f64>(&instance.on(backend), job, budget)?,
                None => continue,
            },
        };
        seconds.entry(variant).and_modify(|best| *best = found.min(*best)).or_insert(found);
    }
    // JSON has no infinity, so the answers go as text.
    let answers = instance.prepare(job, &instance.corpus::<f64>()?)?()?;
    let answers: Vec<_> = answers.iter().map(f64::to_string).collect();
    Ok(json!({"name": job, "units": instance.units(job)?, "seconds": seconds, "answers": answers}))
}

/// The first run lays the model out, so there are at least two.
fn best_seconds<F: Float>(instance: &Instance, job: Job, budget: f64) -> Result<f64> {
    let corpus = instance.corpus::<F>()?;
    let run = instance.prepare(job, &corpus)?;
    let (began, mut best, mut runs) = (Instant::now(), f64::INFINITY, 0);
    while runs < 2 || began.elapsed().as_secs_f64() < budget {
        let start = Instant::now();
        std::hint::black_box(run()?);
        (best, runs) = (best.min(start.elapsed().as_secs_f64()), runs + 1);
    }
    Ok(best)
}
