//! The cases of `tests/reference`, in both precisions, on every back end, alone and in a batch.

use std::path::PathBuf;

use hmmkit::emission::{Boxed, Gaussian, from_density};
use hmmkit::nalgebra::Vector2;
use hmmkit::{Backend, Float, Hmm, score_matrix, smooth_all, viterbi_all};
use serde::Deserialize;

use crate::contract::{assert_all_close, assert_close, corpus, tolerances};
use crate::described::Model;
use crate::oracle::Table;

#[derive(Deserialize)]
struct Expected {
    log_likelihood: f64,
    viterbi_path: Vec<usize>,
    viterbi_log_probability: f64,
    filtered: Table,
    smoothed: Table,
    lecture_formula_log_likelihood: Option<f64>,
}

pub struct Case {
    pub model: Hmm<Boxed>,
    pub frames: Table,
    expected: Expected,
}

fn folder() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "reference"].iter().collect()
}

pub fn case(name: &str) -> Case {
    let read = |file: &str| std::fs::read(folder().join(name).join(file)).unwrap();
    let model: Model = serde_json::from_slice(&read("model.json")).unwrap();
    Case {
        model: model.build().unwrap(),
        frames: csv::Reader::from_reader(&read("data.csv")[..])
            .deserialize()
            .map(Result::unwrap)
            .collect(),
        expected: serde_json::from_slice(&read("expected.json")).unwrap(),
    }
}

fn check<F: Float>(Case { model, frames, expected }: &Case) {
    let (relative, absolute) = tolerances::<F>();
    let tolerance = relative * expected.log_likelihood.abs();
    // Enough copies to fill a vector of f32 and spill into the next.
    let batch = corpus::<F>(&vec![frames.clone(); 27], frames[0].len());
    let alone = batch.iter().next().unwrap();

    let scores = score_matrix(std::slice::from_ref(model), &batch).unwrap().into_vec();
    for score in scores.into_iter().chain([model.log_likelihood(&alone).unwrap()]) {
        assert_close(score, expected.log_likelihood, tolerance);
    }
    for path in viterbi_all(model, &batch)
        .unwrap()
        .into_iter()
        .map(Result::unwrap)
        .chain([model.viterbi(&alone).unwrap()])
    {
        assert_eq!(path.states, expected.viterbi_path);
        assert_close(path.log_probability, expected.viterbi_log_probability, tolerance);
    }
    for smoothed in smooth_all(model, &batch)
        .unwrap()
        .into_iter()
        .map(Result::unwrap)
        .chain([model.smooth(&alone).unwrap()])
    {
        assert_all_close(smoothed.values(), &expected.smoothed.concat(), absolute);
    }
    let filtered = model.filter(&alone).unwrap();
    assert_close(
        *filtered.running_log_likelihood.last().unwrap(),
        expected.log_likelihood,
        tolerance,
    );
    assert_all_close(filtered.probabilities.values(), &expected.filtered.concat(), absolute);
}

#[test]
fn every_case_has_its_exact_answers() {
    let folders = std::fs::read_dir(folder())
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_dir());
    let names: Vec<_> = folders.map(|entry| entry.file_name().into_string().unwrap()).collect();
    assert_eq!(names.len(), 8);
    for name in names {
        for backend in Backend::available() {
            println!("{name} on {backend}");
            let mut case = case(&name);
            case.model = case.model.with_backend(backend);
            check::<f64>(&case);
            check::<f32>(&case);
        }
    }
}

#[test]
fn the_lectures_own_density_gives_its_value() {
    for name in ["seasons-carbondale", "seasons-waukegan"] {
        let Case { model, frames, expected } = case(name);
        let lecture = |emission: &Boxed| {
            let gaussian: &Gaussian = emission.downcast_ref().unwrap();
            let (mean, s) = (
                Vector2::from_row_slice(gaussian.mean()),
                gaussian.covariance().fixed_view::<2, 2>(0, 0).into_owned(),
            );
            from_density(move |x: &[f64]| {
                let d = Vector2::from_row_slice(x) - mean;
                (-0.5 * d.dot(&(s.try_inverse().unwrap() * d))).exp() / s.determinant()
            })
        };
        let model = Hmm::new(model.chain().clone(), model.emissions().iter().map(lecture)).unwrap();
        assert_close(
            model.log_likelihood(&frames).unwrap(),
            expected.lecture_formula_log_likelihood.unwrap(),
            1e-10,
        );
    }
}

#[test]
fn per_frame_decoding_may_break_the_topology_but_viterbi_does_not() {
    let Case { model, frames, .. } = case("impossible-marginals");
    assert_eq!(model.smooth(&frames).unwrap().likeliest_states(), [0, 2]);
    assert_eq!(model.viterbi(&frames).unwrap().states, [0, 0]);
}

#[test]
fn later_frames_do_not_change_what_the_filter_said() {
    let Case { model, frames, .. } = case("look-ahead");
    let (early, late) = (model.filter(&frames[..3]).unwrap(), model.filter(&frames).unwrap());
    assert_eq!(early.probabilities.frame(2), late.probabilities.frame(2));
    assert_eq!(early.running_log_likelihood, late.running_log_likelihood[..3]);
}
