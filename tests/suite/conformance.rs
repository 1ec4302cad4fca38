//! The conformance check itself, on a family that is broken in one way at a time.

use hmmkit::emission::conformance::{self, Failure};
use hmmkit::emission::{Block, Emission, Exponential, Safeguards, Sample, Statistics, Trainable};
use hmmkit::{Float, Result};

/// An exponential with one fault.
#[derive(Clone)]
struct Broken {
    rate: f64,
    fault: &'static str,
}

impl Emission for Broken {
    type Observation = [f64];

    fn log_density(&self, x: &[f64]) -> f64 {
        self.rate.ln() - self.rate * x[0]
    }

    fn width(&self) -> Option<usize> {
        Some(1)
    }

    fn log_densities<F: Float>(&self, block: Block, out: &mut [F]) {
        let len = if self.fault == "tail" && block.len() % 16 == 11 {
            block.len() - 1
        } else {
            block.len()
        };
        out.iter_mut()
            .zip(block.frames())
            .take(len)
            .for_each(|(out, x)| *out = F::from_f64(self.log_density(x)));
    }
}

impl Sample for Broken {
    fn sample<R: hmmkit::rand::Rng + ?Sized>(&self, rng: &mut R, x: &mut [f64]) -> Result<()> {
        Exponential::new(self.rate * if self.fault == "sampler" { 1.2 } else { 1.0 })?
            .sample(rng, x)
    }
}

impl Trainable for Broken {
    fn statistics(&self) -> Statistics {
        Statistics::means(1)
    }

    fn accumulate(&self, block: Block, weights: &[f64], statistics: &mut Statistics) {
        let skipped = usize::from(self.fault == "merge");
        block
            .frames()
            .zip(weights)
            .skip(skipped)
            .for_each(|(x, &weight)| statistics.add(x, weight));
    }

    fn update(&mut self, statistics: &Statistics, _: &Safeguards) -> Result<()> {
        match self.fault {
            "step" => self.rate = statistics.mean()[0],
            "idle" => {}
            _ => self.rate = statistics.mean()[0].recip(),
        }
        Ok(())
    }
}

#[test]
fn each_fault_of_a_broken_family_is_caught() {
    let check = |fault| conformance::check(&Broken { rate: 3.0, fault });
    assert_eq!(check("none"), Ok(()));
    assert!(matches!(check("tail"), Err(Failure::BlockDiffers { len: 11, frame: 10, .. })));
    assert!(matches!(check("merge"), Err(Failure::MergeDiffers { .. })));
    assert!(matches!(check("step"), Err(Failure::StepFell { .. })));
    assert!(matches!(check("idle"), Err(Failure::NotRecovered { gain: 0.0, .. })));
    assert!(matches!(check("sampler"), Err(Failure::NotRecovered { gain: 20.0.., .. })));
}
