//! Is the animal foraging or travelling? A track gives step lengths, some exactly zero, and turning
//! angles. Each state is a product of a zero-inflated gamma and a von Mises, and the GPS has gaps.

use hmmkit::emission::{Boxed, Gamma, Product, Trainable, VonMises, ZeroInflated};
use hmmkit::rand::rngs::StdRng;
use hmmkit::rand::{RngExt, SeedableRng};
use hmmkit::{Chain, Hmm, Result, Trainer};

fn behaviour(rests: f64, step: Gamma, turn: VonMises) -> Result<Product<Boxed>> {
    Product::new([ZeroInflated::continuous(rests, step)?.boxed(), turn.boxed()])
}

/// A track of `[step in km, turn in radians]`, and what the animal was really doing.
fn simulate() -> Result<(Vec<[f64; 2]>, Vec<usize>)> {
    let foraging = behaviour(0.15, Gamma::new(1.5, 0.2)?, VonMises::new(3.1, 0.6)?)?;
    let travelling = behaviour(0.01, Gamma::new(3.0, 0.8)?, VonMises::new(0.0, 5.0)?)?;
    let animal = Hmm::new(Chain::new([[0.95, 0.05], [0.1, 0.9]])?, [foraging, travelling])?;

    let rng = &mut StdRng::seed_from_u64(7);
    let drawn = animal.sample(rng, 3000)?;
    let mut track = drawn.values().as_chunks::<2>().0.to_vec();
    for fix in &mut track {
        if rng.random_bool(0.1) {
            *fix = [f64::NAN; 2];
        } else if fix[0] == 0.0 {
            // An animal that stood still has no heading.
            fix[1] = f64::NAN;
        }
    }
    Ok((track, drawn.states))
}

/// Prints the fitted behaviours, and returns the share of fixes that they label rightly.
fn run() -> Result<f64> {
    let (track, truth) = simulate()?;
    let family = behaviour(0.1, Gamma::default(), VonMises::default())?;
    let model = Trainer::ergodic(2, family)?.fit(&[&track])?.model;

    let mut steps = Vec::new();
    for (state, emission) in model.emissions().iter().enumerate() {
        let step: &ZeroInflated<Gamma> =
            emission.parts()[0].downcast_ref().expect("the first part");
        let turn: &VonMises = emission.parts()[1].downcast_ref().expect("the second part");
        steps.push(step.inner().shape() * step.inner().scale());
        println!(
            "state {state}: rests {:.0}% of the time, steps {:.2} km, turns by {:.2} rad (concentration {:.1})",
            100.0 * step.zero_probability(),
            steps[state],
            turn.mean(),
            turn.concentration()
        );
    }

    let travelling = usize::from(steps[1] > steps[0]);
    let decoded = model.viterbi(&track)?.states;
    let right = decoded
        .iter()
        .zip(truth)
        .filter(|&(&state, truth)| (state == travelling) == (truth == 1))
        .count();
    println!("{right} of {} fixes get the right behaviour, the missing ones included", track.len());
    Ok(right as f64 / track.len() as f64)
}

fn main() -> Result<()> {
    run().map(drop)
}

#[test]
fn the_behaviours_are_recovered() {
    assert!(run().unwrap() > 0.97);
}
