//! Tells nine speakers apart by how they say two vowels: one model for each, and Bayes' rule.

use std::error::Error;
use std::time::{Duration, Instant};

use hmmkit::emission::Gaussian;
use hmmkit::{Backend, Classifier, Corpus, Trainer};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SPEAKERS: usize = 9;
const COEFFICIENTS: usize = 12;
const STATES: usize = 3;

/// The utterances of a file, and their speakers.
fn read(file: &str) -> Result<(Corpus<'static>, Vec<usize>)> {
    let rows: Vec<(usize, usize, [f64; COEFFICIENTS])> =
        csv::Reader::from_reader(file.as_bytes()).deserialize().collect::<csv::Result<_>>()?;
    let (mut corpus, mut speakers) = (Corpus::empty(COEFFICIENTS)?, Vec::new());
    for utterance in rows.chunk_by(|a, b| a.0 == b.0) {
        corpus.push(&utterance.iter().flat_map(|row| row.2).collect::<Vec<_>>())?;
        speakers.push(utterance[0].1);
    }
    Ok((corpus, speakers))
}

/// Prints a report, and returns the accuracy in percent.
fn run() -> Result<f64> {
    let (train, train_speakers) = read(include_str!("data/japanese-vowels-train.csv"))?;
    let (test, test_speakers) = read(include_str!("data/japanese-vowels-test.csv"))?;

    let began = Instant::now();
    let trainer = Trainer::left_to_right(STATES, Gaussian::standard(COEFFICIENTS)?)?;
    let classifier = Classifier::fit(&trainer, &train, &train_speakers)?;
    println!("trained {SPEAKERS} models on {} utterances in {:.1?}", train.len(), began.elapsed());

    let mut confusion = [[0; SPEAKERS]; SPEAKERS];
    for (answer, truth) in classifier.classify_all(&test)?.iter().zip(&test_speakers) {
        confusion[truth - 1][answer.label().ok_or("no model can emit an utterance")? - 1] += 1;
    }
    let right: usize = (0..SPEAKERS).map(|speaker| confusion[speaker][speaker]).sum();
    let accuracy = 100.0 * right as f64 / test.len() as f64;
    println!("accuracy: {accuracy:.1}% ({right} of {})\n", test.len());

    println!(
        "speaker \\ answer{}",
        (1..=SPEAKERS).map(|answer| format!("{answer:4}")).collect::<String>()
    );
    for (speaker, row) in (1..).zip(confusion) {
        println!("{speaker:16}{}", row.map(|count| format!("{count:4}")).concat());
    }

    // One pass is too short to time.
    let (began, mut passes) = (Instant::now(), 0.0);
    while began.elapsed() < Duration::from_millis(200) {
        classifier.classify_all(&test)?;
        passes += 1.0;
    }
    let rate = passes / began.elapsed().as_secs_f64();
    let frames = rate * (test.frame_count() * SPEAKERS) as f64;
    println!(
        "\nthroughput: {:.0} utterances a second, {:.1} ns per frame and model",
        rate * test.len() as f64,
        1e9 / frames
    );
    println!("back end: {}", Backend::best());
    Ok(accuracy)
}

fn main() -> Result<()> {
    run().map(drop)
}

#[test]
fn at_least_97_percent_are_right() {
    assert!(run().unwrap() >= 97.0);
}
