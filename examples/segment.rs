//! Cuts a signal into its two levels, with a closure for each state's density.
//!
//! The numbers are those of the example in the documentation of sktime's `HMM`.

use std::f64::consts::TAU;

use hmmkit::emission::from_density;
use hmmkit::{Chain, Hmm, Path, Result};

fn decode() -> Result<Path> {
    let bell = |center: f64, sd: f64| {
        from_density(move |x: &f64| (-0.5 * ((x - center) / sd).powi(2)).exp() / (sd * TAU.sqrt()))
    };
    // With no initial distribution, both states are equally likely at the start.
    let chain = Chain::new([[0.25, 0.75], [0.666, 0.333]])?;
    let model = Hmm::new(chain, [bell(3.5, 0.25), bell(-5.0, 0.25)])?;
    model.viterbi(&[3.7, 3.2, 3.4, 3.6, -5.1, -5.2, -4.9])
}

fn main() -> Result<()> {
    let path = decode()?;
    println!("labels: {:?}", path.states);
    for segment in path.segments() {
        println!("frames {:?} are in state {}", segment.frames, segment.state);
    }
    Ok(())
}

#[test]
fn the_labels_are_those_of_sktime() {
    main().unwrap();
    assert_eq!(decode().unwrap().states, [0, 0, 0, 0, 1, 1, 1]);
}
