//! Nested emissions, tied covariances, and the user's own types.

use std::sync::atomic::{AtomicUsize, Ordering};

use hmmkit::emission::*;
use hmmkit::{Chain, Float, Hmm, Result, Stop, Trainer};

use crate::bad_input::assert_refused;
use crate::contract::{assert_all_close, assert_close, assert_exact};
use crate::families::alone;
use crate::oracle::Table;
use crate::random::{self, rng};

fn movement(zeros: f64, step: f64, turn: f64) -> Result<Product<Boxed>> {
    Product::new([
        ZeroInflated::continuous(zeros, Gamma::new(3.0, step)?)?.boxed(),
        VonMises::new(turn, 3.0)?.boxed(),
    ])
}

fn nested() -> Result<Vec<Boxed>> {
    let plane = |x: f64| Gaussian::new([x, -x], [[1.0, 0.4], [0.4, 0.7]]);
    Ok(vec![
        Mixture::new([0.3, 0.7], [plane(0.0)?, plane(3.0)?])?.boxed(),
        Mixture::new([0.5, 0.5], [plane(0.0)?.tied("both"), plane(3.0)?.tied("both")])?.boxed(),
        Mixture::new([0.4, 0.6], [movement(0.2, 0.1, 3.0)?, movement(0.05, 2.0, 0.0)?])?.boxed(),
        Product::new([
            Mixture::new([0.5, 0.5], [Poisson::new(1.0)?, Poisson::new(12.0)?])?.boxed(),
            Frozen(Normal::default()).boxed(),
        ])?
        .boxed(),
        Product::new([
            ZeroInflated::counts(0.3, NegativeBinomial::new(6.0, 4.0)?)?.boxed(),
            ZeroInflated::continuous(0.5, Exponential::new(2.0)?)?.boxed(),
        ])?
        .boxed(),
        Frozen(plane(1.0)?).boxed(),
    ])
}

#[test]
fn combinators_conform_with_and_without_gaps() {
    for (index, emission) in nested().unwrap().into_iter().enumerate() {
        assert_eq!(conformance::check(&emission), Ok(()), "case {index}");
        let mut frames = [random::frames(&mut rng(2), &alone(emission.clone()), 3000)];
        random::spoil(&mut rng(3), &mut frames, 0.25, f64::NAN);
        assert_eq!(conformance::check_on(&emission, &frames[0]), Ok(()), "case {index}, with gaps");
    }
}

#[test]
fn a_different_family_for_each_state_scores_exactly_and_trains() {
    let model = Hmm::new(Chain::ergodic(6, 0.9).unwrap(), nested().unwrap()).unwrap();
    let mut sequences: Vec<_> = (0..20).map(|k| random::frames(&mut rng(k), &model, 150)).collect();
    random::spoil(&mut rng(1), &mut sequences, 0.1, f64::NAN);
    assert_exact(&model, &sequences);
    let fit = Trainer::from_model(model).max_iterations(15).fit(&sequences).unwrap();
    assert!(fit.objectives.len() > 5 && fit.objectives.is_sorted(), "{:?}", fit.objectives);
}

#[test]
fn zero_inflation_has_its_formula() {
    let counts = ZeroInflated::counts(0.25, Poisson::new(2.0).unwrap()).unwrap();
    assert_close(counts.log_density(&[0.0]).exp(), 0.25 + 0.75 * (-2.0_f64).exp(), 1e-15);
    assert_close((0..60).map(|x| counts.log_density(&[f64::from(x)]).exp()).sum(), 1.0, 1e-14);
    let waits = ZeroInflated::continuous(0.25, Exponential::new(2.0).unwrap()).unwrap();
    assert_all_close(
        &[0.0, 0.5].map(|x| waits.log_density(&[x]).exp()),
        &[0.25, 1.5 * (-1.0_f64).exp()],
        1e-15,
    );
}

#[test]
fn a_mixture_starts_from_the_data() {
    let state = |means: [f64; 2]| {
        Mixture::new([0.3, 0.7], means.map(|mean| Normal::new(mean, 1.0).unwrap())).unwrap()
    };
    let truth =
        Hmm::new(Chain::left_to_right(2, 0.95).unwrap(), [state([0.0, 6.0]), state([20.0, 27.0])])
            .unwrap();
    let sequences: Vec<_> = (0..100).map(|k| random::frames(&mut rng(k), &truth, 40)).collect();
    let fit = Trainer::left_to_right(2, Mixture::of(2, Normal::default()).unwrap())
        .unwrap()
        .fit(&sequences)
        .unwrap();
    let gain = fit.log_likelihood
        - sequences.iter().map(|frames| truth.log_likelihood(frames).unwrap()).sum::<f64>();
    assert!((0.0..20.0).contains(&gain), "{gain}");
}

fn spread_out(levels: &[(f64, f64)]) -> Vec<Table> {
    let emissions =
        levels.iter().map(|&(mean, variance)| SphericalGaussian::new([mean; 3], variance).unwrap());
    vec![random::frames(
        &mut rng(1),
        &Hmm::new(Chain::ergodic(levels.len(), 0.9).unwrap(), emissions).unwrap(),
        2000,
    )]
}

#[test]
fn a_tied_covariance_is_the_weighted_average() {
    let family = DiagonalGaussian::standard(1).unwrap().tied("all");
    let frames = [[-1.0, 1.0, -1.0, 1.0, -1.0, 1.0, 97.0, 103.0]];
    let model = Trainer::left_to_right(2, family).unwrap().fit(&frames).unwrap().model;
    assert_all_close(
        &[0, 1].map(|state| model.emissions()[state].variances()[0]),
        &[3.0; 2],
        1e-12,
    );
}

#[test]
fn ties_hold_through_boxes_mixtures_products_and_starved_states() {
    let plane = |x: f64| Gaussian::new([x, x], [[1.0, 0.0], [0.0, 1.0]]).unwrap().tied("plane");
    let with_third = |part: Boxed| {
        Product::new([part, Frozen(Normal::new(10.0, 20.0).unwrap()).boxed()]).unwrap()
    };
    let mixture = Mixture::new([0.5, 0.5], [plane(10.0), plane(20.0)]).unwrap();
    let states = [plane(0.0).boxed(), mixture.boxed(), plane(1e4).boxed()].map(with_third);
    let model = Hmm::new(Chain::ergodic(3, 0.9).unwrap(), states).unwrap();
    let fit = Trainer::from_model(model)
        .fit(&spread_out(&[(0.0, 0.5), (10.0, 2.0), (20.0, 4.0)]))
        .unwrap();
    assert_eq!(fit.stop, Stop::Converged);

    let part = |state: usize| &fit.model.emissions()[state].parts()[0];
    let (first, starved): (&Gaussian, &Gaussian) =
        (part(0).downcast_ref().unwrap(), part(2).downcast_ref().unwrap());
    let mixture: &Mixture<Gaussian> = part(1).downcast_ref().unwrap();
    assert!(
        mixture
            .components()
            .iter()
            .chain([starved])
            .all(|member| member.covariance() == first.covariance())
    );
    assert_close(first.covariance()[0], 6.5 / 3.0, 0.3);
    assert_eq!(starved.mean(), [1e4; 2]);
}

#[test]
fn a_frozen_member_holds_its_group() {
    let member =
        |mean: f64, variance: f64| SphericalGaussian::new([mean; 3], variance).unwrap().tied("all");
    let families = [Frozen(member(0.0, 0.7)).boxed(), member(0.0, 1.0).boxed()];
    let fit = Trainer::with_chain(Chain::ergodic(2, 0.9).unwrap(), families)
        .unwrap()
        .fit(&spread_out(&[(0.0, 1.0), (9.0, 4.0)]))
        .unwrap();
    let free: &SphericalGaussian = fit.model.emissions()[1].downcast_ref().unwrap();
    assert_eq!(free.variance(), 0.7);
    assert_close(free.mean()[0], 9.0, 0.2);
}

#[test]
fn combinators_keep_the_block_method_and_never_pass_on_an_empty_frame() {
    #[derive(Clone)]
    struct BlocksOnly;
    impl Emission for BlocksOnly {
        type Observation = [f64];
        fn log_density(&self, _: &[f64]) -> f64 {
            f64::NAN
        }
        fn width(&self) -> Option<usize> {
            Some(1)
        }
        fn log_densities<F: Float>(&self, block: Block, out: &mut [F]) {
            out.iter_mut().zip(block.column::<F>(0)).for_each(|(out, &x)| *out = -x);
        }
    }
    let inner = Frozen(
        Mixture::of(2, ZeroInflated::continuous(0.0, Boxed::fixed(BlocksOnly)).unwrap()).unwrap(),
    );
    let model = alone(Product::new([inner.clone().boxed(), inner.boxed()]).unwrap());
    assert_close(
        model.log_likelihood(&[[1.0, 2.0], [f64::NAN, 4.0], [f64::NAN; 2]]).unwrap(),
        -7.0,
        1e-14,
    );
}

#[test]
fn a_product_over_a_struct_equals_one_over_columns_and_picks_each_field_once() {
    static PICKS: AtomicUsize = AtomicUsize::new(0);
    struct Fix {
        step: f64,
        turn: Option<f64>,
    }
    fn step(fix: &Fix) -> [f64; 1] {
        PICKS.fetch_add(1, Ordering::Relaxed);
        [fix.step]
    }
    let truth = Hmm::new(
        Chain::ergodic(2, 0.9).unwrap(),
        [movement(0.2, 0.1, 3.0).unwrap(), movement(0.05, 2.0, 0.0).unwrap()],
    )
    .unwrap();
    let mut rows = random::frames(&mut rng(1), &truth, 1000);
    rows.iter_mut().step_by(7).for_each(|row| row[1] = f64::NAN);
    let mut fixes: Vec<_> = rows
        .iter()
        .map(|row| Fix { step: row[0], turn: Some(row[1]).filter(|turn| !turn.is_nan()) })
        .collect();

    let over_fixes = |state: &Product<Boxed>| {
        let turn =
            Fields::new(|fix: &Fix| [fix.turn.unwrap_or(f64::NAN)], state.parts()[1].clone())
                .unwrap();
        Product::new([Fields::new(step, state.parts()[0].clone()).unwrap().boxed(), turn.boxed()])
            .unwrap()
    };
    let model = Hmm::new(truth.chain().clone(), truth.emissions().iter().map(over_fixes)).unwrap();
    assert_close(
        model.log_likelihood(&fixes).unwrap(),
        truth.log_likelihood(&rows).unwrap(),
        1e-10,
    );
    assert_eq!(PICKS.load(Ordering::Relaxed), fixes.len());

    let expected = Trainer::from_model(truth).fit(&[&rows]).unwrap().log_likelihood;
    let fit = Trainer::ergodic(2, model.emissions()[0].clone()).unwrap().fit(&[&fixes]).unwrap();
    assert_close(fit.log_likelihood, expected, 1e-3);

    fixes[3].step = f64::INFINITY;
    assert_refused(
        model.smooth(&fixes),
        "frame 3: in part 0, a field is inf; write a missing value as NaN",
    );
}

#[test]
fn bad_combinations() {
    let closure = from_density(|_: &[f64]| 1.0);
    let message = "part 1 does not state its width; give it one with `Emission::width` or `Boxed::with_width`";
    assert_refused(Product::new([Normal::default().boxed(), closure.clone()]), message);
    assert_eq!(
        Product::new([Normal::default().boxed(), closure.with_width(2)]).unwrap().width(),
        Some(3)
    );
    assert_refused(
        Mixture::new([0.5, 0.6], vec![Normal::default(); 2]),
        "weights sums to 1.1, but must sum to 1",
    );
    assert_refused(
        Categorical::uniform(2).unwrap().with_symbols(["a", "a"]),
        "the symbol \"a\" comes twice",
    );

    let unlike = [
        Gaussian::standard(3).unwrap().tied("all").boxed(),
        DiagonalGaussian::standard(3).unwrap().tied("all").boxed(),
    ];
    let fit = Trainer::with_chain(Chain::ergodic(2, 0.5).unwrap(), unlike)
        .unwrap()
        .fit(&spread_out(&[(0.0, 1.0)]));
    assert_refused(fit, "a covariance that is tied to \"all\" has 3 entries, but needs 9");
}

#[test]
fn em_with_gaps_reaches_the_closed_form_of_a_monotone_pattern() {
    // With x always seen, the maximum factors into x's own moments and the regression of y on x.
    let truth = Gaussian::new([1e6, 5.0], [[2.0, 1.2], [1.2, 1.5]]).unwrap();
    let drawn = alone(truth).sample(&mut rng(1), 400).unwrap();
    let mut frames: Table = drawn.values().chunks(2).map(<[f64]>::to_vec).collect();
    frames.iter_mut().filter(|x| x[0] > 1e6 + 0.5).for_each(|x| x[1] = f64::NAN);

    let (mut all, mut complete) = (Statistics::variances(1), Statistics::covariances(2));
    for x in &frames {
        all.add(&x[..1], 1.0);
        complete.add(x, f64::from(!x[1].is_nan()));
    }
    let (c, variance) = (complete.covariance(), all.covariance()[0]);
    let slope = c[1] / c[0];
    let trainer = Trainer::ergodic(1, Gaussian::standard(2).unwrap())
        .unwrap()
        .tolerance(0.0)
        .max_iterations(200);
    let fitted = trainer.fit(&[frames]).unwrap().model.emissions()[0].clone();
    assert_close(
        fitted.mean()[1],
        complete.mean()[1] + slope * (all.mean()[0] - complete.mean()[0]),
        1e-7,
    );
    let expected =
        [variance, slope * variance, slope * variance, c[3] + slope * slope * (variance - c[0])];
    assert_all_close(fitted.covariance().as_slice(), &expected, 1e-7);
}

#[test]
fn a_group_over_unlike_columns_stays_tied_at_its_floor() {
    let family = Product::new(vec![Normal::default().tied("both"); 2]).unwrap();
    let fit = Trainer::ergodic(1, family).unwrap().fit(&[[[1.0, 1e6]; 4]]).unwrap();
    let parts = fit.model.emissions()[0].parts();
    assert_eq!(parts[0].sd(), parts[1].sd());
}

#[test]
fn zeros_and_other_values_stay_possible_after_training() {
    let trainer =
        Trainer::ergodic(1, ZeroInflated::continuous(0.5, Gamma::default()).unwrap()).unwrap();
    for frames in [[1.0, 2.0, 3.0], [0.0; 3]] {
        assert!(
            trainer.fit(&[frames]).unwrap().model.log_likelihood(&[1.0, 0.0]).unwrap().is_finite()
        );
    }
    let counts = alone(Product::new(vec![Poisson::default(); 2]).unwrap());
    assert_refused(
        counts.log_likelihood(&[[1.0, 2.5]]),
        "frame 0: in column 1, 2.5 is not a count: a whole number from 0 to 2^53",
    );
}
