//! Counting parameters, choosing among models, and matching their states.

use hmmkit::emission::*;
use hmmkit::{Chain, Classifier, Criterion, Part, Result, Trainer, align_states, select_states};

use crate::bad_input::assert_refused;
use crate::contract::assert_close;
use crate::random::{self, normals, rng};

fn count<E: Trainable<Observation = [f64]>>(trainer: Result<Trainer<E>>, width: usize) -> usize {
    let frames: Vec<Vec<f64>> =
        (0..12).map(|t| (0..width).map(|k| ((t * (k + 1) + k) % 3) as f64).collect()).collect();
    trainer.unwrap().starts(1).max_iterations(0).fit(&[frames]).unwrap().free_parameters
}

#[test]
fn only_free_parameters_are_counted() -> Result<()> {
    let plane = Gaussian::standard(2)?;
    let three = || Trainer::ergodic(3, plane.clone());
    assert_eq!(count(three(), 2), 2 + 6 + 3 * 5);
    assert_eq!(count(Trainer::left_to_right(3, plane.clone()), 2), 2 + 3 * 5);
    assert_eq!(count(Trainer::ergodic(3, plane.clone().tied("all")), 2), 2 + 6 + 3 * 2 + 3);
    for (part, frozen) in [
        (Part::Initial, 2),
        (Part::Transitions, 6),
        (Part::Means, 6),
        (Part::Covariances, 9),
        (Part::State(1), 5),
    ] {
        assert_eq!(count(three().map(|trainer| trainer.freeze(part)), 2), 23 - frozen, "{part:?}");
    }
    let held = Trainer::ergodic(2, plane.clone().tied("all"))?.freeze(Part::State(0));
    assert_eq!(count(Ok(held), 2), 1 + 2 + 2);

    let families = [
        (SphericalGaussian::standard(3)?.boxed(), 4),
        (DiagonalGaussian::standard(3)?.boxed(), 6),
        (StudentT::standard(2)?.boxed(), 6),
        (Regression::standard(2, 2)?.boxed(), 9),
        (Exponential::default().boxed(), 1),
        (VonMises::default().boxed(), 2),
        (Poisson::default().boxed(), 1),
        (NegativeBinomial::default().boxed(), 2),
        (Categorical::new([0.2, 0.3, 0.5, 0.0])?.boxed(), 2),
        (Multinomial::uniform(3)?.boxed(), 2),
        (Mixture::of(3, plane.clone())?.boxed(), 17),
        (
            Product::new([
                ZeroInflated::continuous(0.1, Gamma::default())?.boxed(),
                Frozen(plane).boxed(),
            ])?
            .boxed(),
            3,
        ),
    ];
    for (family, expected) in families {
        assert_eq!(
            count(Trainer::ergodic(1, family.clone()), family.width().unwrap()),
            expected,
            "{family:?}"
        );
    }
    Ok(())
}

#[test]
fn every_criterion_rejects_too_few_states_and_bic_too_many() {
    let truth = normals(Chain::ergodic(3, 0.9).unwrap(), &[(0.0, 1.0), (4.0, 1.0), (8.0, 1.0)]);
    let trainer = |states| Ok(Trainer::ergodic(states, Normal::default())?.starts(4));
    for (count, len) in [(1, 600), (12, 50)] {
        let data: Vec<_> =
            (0..count).map(|seed| random::frames(&mut rng(seed), &truth, len)).collect();
        let best =
            |criterion| select_states(1..=4, trainer, &data, criterion).unwrap().best().clone();
        assert_eq!(best(Criterion::Bic).fit.model.states(), 3);
        assert!(best(Criterion::Aic).fit.model.states() >= 3);
        let validated = best(Criterion::CrossValidated { folds: 3 });
        // Held-out frames score a little worse than those that were fitted.
        assert!(
            validated.fit.model.states() >= 3
                && (0.0..150.0).contains(&(validated.score + 2.0 * validated.fit.log_likelihood))
        );
    }
    let fit = trainer(2).unwrap().fit(&[[0.0, 1.0, 5.0, 7.0]]).unwrap();
    assert_close(fit.bic() - fit.aic(), 7.0 * (4.0_f64.ln() - 2.0), 1e-12);
    let one_fold =
        select_states([2], trainer, &[[0.0, 1.0]], Criterion::CrossValidated { folds: 1 });
    assert_refused(
        one_fold,
        "folds is 1.0, but must be at least 2, and no more than the data can fill",
    );
}

#[test]
fn cross_validation_never_shows_a_classifier_its_own_test() {
    let trainer = Trainer::ergodic(1, Normal::default()).unwrap();
    let sequences =
        [[0.0, 1.0], [9.0, 10.0], [0.1, 0.9], [9.2, 9.9], [0.2, 1.1], [9.1, 10.1], [50.0, 51.0]];
    let result =
        Classifier::cross_validate(&trainer, &sequences, &['a', 'b', 'a', 'b', 'a', 'b', 'c'], 3)
            .unwrap();
    assert_eq!(result.predictions, ['a', 'b', 'a', 'b', 'a', 'b', 'b'].map(Some));
    assert_eq!(result.accuracy, 6.0 / 7.0);
}

#[test]
fn aligning_undoes_a_shuffle() {
    let chain = Chain::new([
        [0.7, 0.1, 0.1, 0.1],
        [0.2, 0.6, 0.1, 0.1],
        [0.1, 0.3, 0.5, 0.1],
        [0.0, 0.1, 0.1, 0.8],
    ])
    .unwrap();
    let reference = normals(chain, &[(0.0, 1.0), (3.0, 1.0), (6.0, 1.0), (6.0, 5.0)]);
    let (shuffled, data) = (
        reference.clone().reordered(&[2, 0, 3, 1]).unwrap(),
        [reference.sample(&mut rng(1), 300).unwrap()],
    );
    assert_close(
        shuffled.log_likelihood(&data[0]).unwrap(),
        reference.log_likelihood(&data[0]).unwrap(),
        1e-10,
    );
    let order = align_states(&shuffled, &reference, &data).unwrap();
    assert_eq!(shuffled.reordered(&order).unwrap(), reference);
    assert_refused(reference.reordered(&[0, 1, 1, 2]), "the order must name each state once");
}
