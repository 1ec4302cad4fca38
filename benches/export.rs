//! hmmkit's side of `benches/compare.sh`.
//!
//! With no arguments it lists the workloads. With `NAME FOLDER [BACKEND]` it times one, and writes
//! its models, data, answers and times to the folder for the peers.

mod common;

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use common::{EM_ITERATIONS, Instance, Job, Workload};
use hmmkit::{Backend, Corpus, Float};
use serde_json::json;

/// Runs repeat for this long, and the best counts.
const BUDGET: Duration = Duration::from_millis(700);

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [name, folder, backend @ ..] = &arguments[..] else {
        common::workloads().iter().for_each(|workload| println!("{}", workload.name));
        return Ok(());
    };
    let workload = common::workloads()
        .into_iter()
        .find(|workload| workload.name == name)
        .ok_or("no such workload")?;
    let chosen = |candidate: &Backend| backend.iter().all(|name| name == candidate.name());
    let backend = Backend::available()
        .into_iter()
        .rfind(chosen)
        .ok_or("no such back end on this processor")?;
    export(&workload, backend, Path::new(folder))
}

fn export(workload: &Workload, backend: Backend, folder: &Path) -> Result<(), Box<dyn Error>> {
    let instance = workload.instance(backend)?;
    let (double, single) = (instance.corpus::<f64>()?, instance.corpus::<f32>()?);
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let write = |name: &str, values: &[f64]| {
        std::fs::write(
            folder.join(name),
            values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>(),
        )
    };

    write("frames.f64", &instance.values)?;
    let mut jobs = serde_json::Map::new();
    for &job in workload.jobs {
        let name = format!("{job:?}").to_lowercase();
        write(&format!("{name}.f64"), &instance.run(job, &double)?)?;
        let times = json!({
            "units": instance.units(job),
            "f64": best_seconds(&instance, job, &double)?,
            "f32": best_seconds(&instance, job, &single)?,
            "one_thread": one_thread.install(|| best_seconds(&instance, job, &double))?,
        });
        jobs.insert(name, times);
    }
    let description = json!({
        "backend": backend.name(),
        "family": format!("{:?}", workload.family).to_lowercase(),
        "width": instance.width,
        "lengths": instance.lengths,
        "models": instance.descriptions,
        "iterations": EM_ITERATIONS,
        "jobs": jobs,
    });
    Ok(std::fs::write(folder.join("workload.json"), description.to_string())?)
}

fn best_seconds<F: Float>(
    instance: &Instance,
    job: Job,
    corpus: &Corpus<'_, F>,
) -> hmmkit::Result<f64> {
    let (began, mut best) = (Instant::now(), Duration::MAX);
    while began.elapsed() < BUDGET {
        let start = Instant::now();
        std::hint::black_box(instance.run(job, corpus)?);
        best = best.min(start.elapsed());
    }
    Ok(best.as_secs_f64())
}
