//! Watches a simulated pump's vibration as it arrives: its state now, its history a little later,
//! and readings that fit no state.

use hmmkit::emission::Normal;
use hmmkit::rand::{SeedableRng, rngs::StdRng};
use hmmkit::stream::{Filter, OnlineViterbi};
use hmmkit::{Chain, Hmm, Result};

const STATES: [&str; 3] = ["idle", "running", "straining"];
const READINGS: usize = 300;
/// The reading at which something hits the pump.
const KNOCK: usize = 170;
/// A reading is odd when its density is under `e^-ALARM`.
const ALARM: f64 = 20.0;

/// The odd readings, and the share of the readings whose decoded state was right.
fn monitor() -> Result<(Vec<usize>, f64)> {
    let chain = Chain::new([[0.97, 0.03, 0.0], [0.02, 0.96, 0.02], [0.01, 0.05, 0.94]])?;
    let pump =
        Hmm::new(chain, [Normal::new(0.2, 0.2)?, Normal::new(2.0, 0.5)?, Normal::new(3.5, 0.9)?])?;
    let truth = pump.sample(&mut StdRng::seed_from_u64(3), READINGS)?;
    let mut readings = truth.values().to_vec();
    readings[KNOCK] = 12.0;

    let mut filter = Filter::new(pump.clone());
    let mut decoder = OnlineViterbi::with_max_delay(pump, 10)?;
    let (mut alarms, mut history) = (Vec::new(), Vec::new());
    for (now, mut reading) in readings.into_iter().enumerate() {
        if filter.forecast()?.log_density(&[reading])? < -ALARM {
            println!("{now:3}: a reading of {reading} fits no state, so it counts as missing");
            alarms.push(now);
            reading = f64::NAN;
        }
        filter.push(&[reading])?;
        for state in decoder.push(&[reading])? {
            if history.last() != Some(&state) {
                println!("{now:3}: {} since reading {}", STATES[state], history.len());
            }
            history.push(state);
        }
    }
    history.extend(decoder.finish()?.states);

    let later = filter.forecast()?.ahead(9)?;
    println!(
        "P(straining) is {:.2} now, and {:.2} in ten readings",
        filter.probabilities()[2],
        later.probabilities()[2]
    );
    let right = history.iter().zip(&truth.states).filter(|(found, real)| found == real).count();
    Ok((alarms, right as f64 / READINGS as f64))
}

fn main() -> Result<()> {
    println!("{:.1}% of the states were right", 100.0 * monitor()?.1);
    Ok(())
}

#[test]
fn it_finds_the_knock_and_the_states() {
    let (alarms, accuracy) = monitor().unwrap();
    assert_eq!(alarms, [KNOCK]);
    assert!(accuracy > 0.95);
}
