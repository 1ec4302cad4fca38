//! Criterion benchmarks of every workload, in both precisions: `cargo bench -- words-full`.

#[expect(dead_code, reason = "only the peers need the descriptions")]
mod common;

use std::time::Duration;

use common::{Instance, Job};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use hmmkit::{Backend, Float};

fn measure<F: Float>(criterion: &mut Criterion, name: &str, instance: &Instance, job: Job) {
    let corpus = instance.corpus::<F>().expect("a valid workload");
    let label = format!("{job:?}/{}", std::any::type_name::<F>()).to_lowercase();
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(instance.units(job) as u64));
    group.bench_function(label, |bencher| {
        bencher.iter(|| instance.run(job, &corpus).expect("a valid workload"))
    });
}

fn all(criterion: &mut Criterion) {
    for workload in common::workloads() {
        let instance = workload.instance(Backend::best()).expect("a valid workload");
        for &job in workload.jobs {
            measure::<f64>(criterion, workload.name, &instance, job);
            measure::<f32>(criterion, workload.name, &instance, job);
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = all
}
criterion_main!(benches);
