//! A distribution of your own: one type and one method.

use hmmkit::emission::Emission;
use hmmkit::{Chain, Hmm, Posterior, Result};

struct Laplace {
    center: f64,
    scale: f64,
}

impl Emission for Laplace {
    type Observation = f64;

    fn log_density(&self, x: &f64) -> f64 {
        -(x - self.center).abs() / self.scale - (2.0 * self.scale).ln()
    }
}

fn smooth() -> Result<Posterior> {
    let calm = Laplace { center: 0.0, scale: 0.2 };
    let wild = Laplace { center: 0.0, scale: 3.0 };
    let model = Hmm::new(Chain::ergodic(2, 0.9)?, [calm, wild])?;
    model.smooth(&[0.1, -0.2, 0.0, 4.0, -2.5, 0.1, 6.0, 0.1, 0.0, -0.1])
}

fn main() -> Result<()> {
    for (frame, probabilities) in smooth()?.frames().enumerate() {
        println!("frame {frame} is wild with probability {:.3}", probabilities[1]);
    }
    Ok(())
}

#[test]
fn one_quiet_frame_does_not_end_a_wild_stretch() {
    main().unwrap();
    assert_eq!(smooth().unwrap().likeliest_states(), [0, 0, 0, 1, 1, 1, 1, 0, 0, 0]);
}
