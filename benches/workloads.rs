//! Criterion benchmarks of every workload, in both precisions: `cargo bench -- words-full`.

#[expect(dead_code, reason = "the rest serves the comparison with peers")]
mod common;

use std::time::Duration;

use common::{Instance, Job, Result};
use criterion::{Criterion, Throughput};
use hmmkit::Float;

fn measure<F: Float>(
    criterion: &mut Criterion,
    name: &str,
    instance: &Instance,
    job: Job,
) -> Result<()> {
    let corpus = instance.corpus::<F>()?;
    let run = instance.prepare(job, &corpus)?;
    let label = format!("{job:?}/{}", std::any::type_name::<F>()).to_lowercase();
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(instance.units(job)? as u64));
    group.bench_function(label, |bencher| bencher.iter(|| run().expect("a valid workload")));
    Ok(())
}

fn main() -> Result<()> {
    let criterion = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(500));
    let mut criterion = criterion.measurement_time(Duration::from_secs(2)).configure_from_args();
    for workload in common::table() {
        let instance = workload.instance()?;
        for &job in &workload.jobs {
            measure::<f64>(&mut criterion, &workload.name, &instance, job)?;
            measure::<f32>(&mut criterion, &workload.name, &instance, job)?;
        }
    }
    criterion.final_summary();
    Ok(())
}
