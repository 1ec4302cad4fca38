"""hmmlearn as a live reference, on random models of every type that the two share."""

import numpy as np
import pytest
from hmmkit import hmm as ours
from hmmlearn import hmm as theirs
from numpy.testing import assert_allclose, assert_array_equal

STATES, WIDTH, MIX = 3, 2, 2
LENGTHS = [90, 1, 140, 69]
TYPES = ["spherical", "diag", "full", "tied"]
KINDS = [
    *((name, kind) for name in ("GaussianHMM", "GMMHMM") for kind in TYPES),
    *((name, None) for name in ("CategoricalHMM", "MultinomialHMM", "PoissonHMM")),
]
every_kind = pytest.mark.parametrize(("name", "kind"), KINDS)


def covariances(rng, kind, *lead):
    if kind in ("spherical", "diag"):
        return rng.uniform(0.5, 2, (*lead, WIDTH) if kind == "diag" else lead)
    root = rng.normal(size=(*(lead[:-1] if kind == "tied" else lead), WIDTH, WIDTH))
    return root @ root.swapaxes(-1, -2) + np.eye(WIDTH)


def draw(rng, name, kind):
    """The arguments and the parameters of a random model."""
    chain = {
        "startprob_": rng.dirichlet([2] * STATES),
        "transmat_": rng.dirichlet([2] * STATES, STATES),
    }
    lead = (STATES, MIX) if name == "GMMHMM" else (STATES,)
    if kind:
        chain["means_"] = rng.normal(0, 3, (*lead, WIDTH))
        chain["covars_"] = covariances(rng, kind, *lead)
    arguments, parameters = {
        "GaussianHMM": ({"covariance_type": kind}, {}),
        "GMMHMM": (
            {"covariance_type": kind, "n_mix": MIX},
            {"weights_": rng.dirichlet([3] * MIX, STATES)},
        ),
        "CategoricalHMM": ({}, {"emissionprob_": rng.dirichlet([2] * 4, STATES)}),
        "MultinomialHMM": ({"n_trials": 7}, {"emissionprob_": rng.dirichlet([2] * 4, STATES)}),
        "PoissonHMM": ({}, {"lambdas_": rng.uniform(1, 20, (STATES, WIDTH))}),
    }[name]
    return arguments, chain | parameters


def pair(name, kind, seed=0, mine=None, reference=None, **both):
    """The same model in both libraries, and data from it."""
    arguments, parameters = draw(np.random.default_rng(seed), name, kind)
    models = []
    for library, extra in ((ours, mine), (theirs, reference)):
        model = getattr(library, name)(STATES, **arguments, **both, **(extra or {}))
        for attribute, value in parameters.items():
            setattr(model, attribute, value.copy())
        models.append(model)
    return *models, models[0].sample(sum(LENGTHS), random_state=seed)[0]


@every_kind
@pytest.mark.parametrize("seed", range(4))
def test_inference_gives_the_same_answers(name, kind, seed):
    mine, reference, X = pair(name, kind, seed)
    for lengths in (None, LENGTHS):
        score, posteriors = reference.score_samples(X, lengths)
        assert_allclose(mine.score(X, lengths), score, rtol=1e-10)
        assert_allclose(mine.score_samples(X, lengths)[0], score, rtol=1e-10)
        assert_allclose(mine.predict_proba(X, lengths), posteriors, atol=1e-8, strict=True)
        assert_allclose(mine.decode(X, lengths)[0], reference.decode(X, lengths)[0], rtol=1e-10)
        assert_array_equal(mine.decode(X, lengths, "map")[1], posteriors.argmax(axis=1))
        # Paths through symbols tie.
        if name != "CategoricalHMM":
            assert_array_equal(mine.predict(X, lengths), reference.predict(X, lengths), strict=True)
    assert_allclose(mine.get_stationary_distribution(), reference.get_stationary_distribution())


@every_kind
def test_criteria_and_shapes_are_the_same(name, kind):
    mine, reference, X = pair(name, kind)
    reference.score(X)
    # hmmlearn counts the weights of one state's mixture only.
    missed = (STATES - 1) * (MIX - 1) * (name == "GMMHMM")
    assert_allclose(mine.aic(X), reference.aic(X) + 2 * missed)
    assert_allclose(mine.bic(X), reference.bic(X) + np.log(len(X)) * missed)
    for a, b in zip(mine.sample(5), reference.sample(5), strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
    assert mine.sample(1, currstate=2)[1] == [2]
    if kind:
        assert_array_equal(mine.covars_, reference.covars_, strict=True)


@every_kind
def test_plain_steps_of_em_are_the_same(name, kind):
    # hmmlearn's mixtures take their covariances about the old means, so those are held.
    params = {"params": "stcw"} if name == "GMMHMM" else {}
    neutral = {"tol": -np.inf} | ({"covars_prior": 0} if name == "GaussianHMM" else {})
    mine, reference, X = pair(
        name, kind, mine={"plain": True}, reference=neutral, n_iter=4, init_params="", **params
    )
    mine.fit(X, LENGTHS), reference.fit(X, LENGTHS)
    assert_allclose(mine.monitor_.history[:4], reference.monitor_.history, rtol=1e-9)
    assert_allclose(mine.monitor_.history[4], reference.score(X, LENGTHS), rtol=1e-9)
    for attribute in draw(np.random.default_rng(), name, kind)[1]:
        expected = getattr(reference, attribute)
        if (name, kind, attribute) == ("GaussianHMM", "spherical", "covars_"):
            expected = expected[::WIDTH]  # After a fit, hmmlearn repeats each matrix.
        assert_allclose(getattr(mine, attribute), expected, atol=1e-7, strict=True)


@every_kind
def test_a_default_fit_beats_the_truth_and_hmmlearn_agrees_on_its_score(name, kind):
    truth, reference, X = pair(name, kind)
    arguments, parameters = draw(np.random.default_rng(0), name, kind)
    fitted = getattr(ours, name)(STATES, **arguments).fit(X, LENGTHS)
    assert fitted.score(X, LENGTHS) > truth.score(X, LENGTHS)
    for attribute in parameters:
        source = "_covars_" if (name, attribute) == ("GaussianHMM", "covars_") else attribute
        setattr(reference, attribute, getattr(fitted, source))
    assert_allclose(fitted.report_.log_likelihood, reference.score(X, LENGTHS), rtol=1e-8)


def test_dirichlet_priors_are_the_same():
    priors = {"startprob_prior": np.array([2, 1, 4]), "transmat_prior": 3.0}
    steps = {"n_iter": 3, "tol": -np.inf, "init_params": "", "emissionprob_prior": 1.5}
    mine, reference, X = pair("CategoricalHMM", None, **priors, **steps)
    mine.fit(X, LENGTHS), reference.fit(X, LENGTHS)
    for attribute in ("startprob_", "transmat_", "emissionprob_"):
        assert_allclose(getattr(mine, attribute), getattr(reference, attribute), atol=1e-10)


def test_parameters_may_change_in_place():
    mine, reference, X = pair("GaussianHMM", "full")
    before = mine.score(X)
    assert_allclose(before, reference.score(X))
    for model in (mine, reference):
        model.transmat_[0] = [0.5, 0, 0.5]
        model.means_ += 1
        model.covars_[1] *= 2
    assert mine.score(X) != before
    assert_allclose(mine.score(X), reference.score(X))


@pytest.mark.parametrize("kind", TYPES)
def test_covariances_can_be_set_as_they_were_read(kind):
    mine, _, X = pair("GaussianHMM", kind)
    before = mine.score(X)
    mine.covars_ = mine.covars_
    assert mine.score(X) == before
    if kind != "full":
        mine.covars_ = covariances(np.random.default_rng(0), "full", STATES)
        with pytest.raises(ValueError, match=f"not '{kind}'"):
            mine.score(X)


def test_a_change_to_a_copy_of_the_covariances_is_not_lost_in_silence():
    with pytest.raises(ValueError, match="read-only"):
        pair("GaussianHMM", "diag")[0].covars_[0] *= 2


@pytest.mark.parametrize(
    "argument", ["min_covar", "means_prior", "means_weight", "covars_prior", "covars_weight"]
)
def test_an_argument_that_is_not_used_says_so(argument):
    with pytest.warns(UserWarning, match=f"does not use {argument}=2") as caught:
        ours.GaussianHMM(2, **{argument: 2}).fit([0.0, 0.1, 5.0, 5.1])
    assert caught[0].filename == __file__


def test_a_subclass_cannot_rely_on_hooks_that_are_never_called():
    with pytest.raises(TypeError, match="_compute_log_likelihood"):
        type("Custom", (ours.GaussianHMM,), {"_compute_log_likelihood": print})
