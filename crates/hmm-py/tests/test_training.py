"""What the arguments of training do, and what happens to supplied parameters."""

import numpy as np
import pytest
from hmmkit import (
    GMMHMM,
    HMM,
    CategoricalHMM,
    GaussianHMM,
    MultinomialHMM,
    PoissonHMM,
    align_states,
    select_states,
)
from hmmkit.emission import Normal
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture
def X(levels):
    return levels.sample(600, random_state=1)[0]


def test_the_report_is_of_the_model_that_is_returned(X):
    model = GaussianHMM(2, starts=5).fit(X)
    report = model.report_
    assert (report.stop, model.monitor_.converged) == ("converged", True)
    assert_allclose([report.log_likelihood, report.objectives[-1]], model.score(X))
    assert_allclose([report.aic, report.bic], [model.aic(X), model.bic(X)])
    assert sorted(start.won for start in report.starts) == [False] * 4 + [True]


def test_running_out_of_steps_is_not_convergence(X):
    model = GaussianHMM(2, n_iter=2).fit(X)
    assert (model.report_.stop, *model.monitor_[1:3]) == ("iteration_limit", 2, False)


def test_tol_is_for_all_frames_together(X):
    best, rough = (GaussianHMM(2, tol=tol, starts=1).fit(X).score(X) for tol in (1e-9, 0.5))
    assert 1e-6 < best - rough < 0.5


def test_floors_are_reported(X):
    twice = np.hstack([X, X])
    low, high = (GaussianHMM(2, "full", variance_floor=floor).fit(twice) for floor in (1e-6, 1e-3))
    assert {repair[:2] for repair in high.report_.repairs} == {(0, "floored"), (1, "floored")}
    least = [np.linalg.eigvalsh(model.covars_).min() for model in (low, high)]
    assert_allclose(least[1] / least[0], 1000, rtol=1e-3)


def test_a_left_to_right_script_keeps_its_zeros(X):
    model = GaussianHMM(3, init_params="cm", params="cmt")
    model.startprob_ = [1, 0, 0]
    model.transmat_ = [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]]
    model.fit(X, [20] * 30)
    assert_array_equal(model.startprob_, [1, 0, 0])
    assert_array_equal(model.transmat_ > 0, [[1, 1, 0], [0, 1, 1], [0, 0, 1]])
    assert model.report_.free_parameters == 2 + 6


@pytest.mark.parametrize("kind", [GaussianHMM, GMMHMM])
@pytest.mark.parametrize("letter", "stmc")
def test_one_supplied_parameter_is_the_start_and_can_be_held(X, kind, letter):
    name, value = {
        "s": ("startprob_", [0.3, 0.7]),
        "t": ("transmat_", [[0.7, 0.3], [0.4, 0.6]]),
        "m": ("means_", [[3.1], [0.1]] if kind is GaussianHMM else [[[3.1]], [[0.1]]]),
        "c": ("covars_", [[[2.2]], [[1.1]]]),
    }[letter]
    for arguments in ({"n_iter": 0}, {"params": "stmcw".replace(letter, "")}):
        model = kind(2, **arguments)
        setattr(model, name, value)
        assert_array_equal(getattr(model.fit(X), name), value)
    assert model.score(X) > GaussianHMM(1).fit(X).score(X) + 50


def test_init_params_says_what_is_taken_anew(X):
    model = GaussianHMM(2, init_params="stmc")
    model.means_ = [[3.0], [0.0]]
    assert model.fit(X).means_[0] < model.means_[1]
    model.init_params = None
    assert model.fit(X).means_[0] > model.means_[1]


def test_a_second_fit_starts_afresh_unless_told_to_go_on(X):
    model = GaussianHMM(2, n_iter=2)
    first = model.fit(X).report_
    assert model.fit(X).report_ == first
    model.init_params = ""
    assert_allclose(model.fit(X).report_.objectives[0], first.objectives[-1])


def test_a_change_after_a_fit_is_kept_and_changes_nothing_else(levels, X):
    fitted = levels.fit(X).transmat_
    levels.initial = [1, 0]
    assert levels.transmat_ is fitted
    assert levels.monitor_.converged
    model = GaussianHMM(2).fit(X)
    model.transmat_[0] = [1, 0]
    assert model.fit(X).transmat_[0, 1] == 0
    held = GaussianHMM(2).fit(X)
    assert_array_equal(held.transmat_, held.set_params(params="smc").fit(X).transmat_)


def test_what_names_a_state_follows_it_to_its_new_number(levels, X):
    levels.set_params(freeze=np.int64(0), startprob_prior=[1e9, 1])
    swapped = levels.reordered([1, 0]).fit(X)
    assert swapped.emissions_[1] == Normal(0, 1)
    assert swapped.startprob_[1] > 0.999
    runs = np.repeat([0, 50, 100], 20) + np.tile([0, 1], 30)
    model = GaussianHMM(3).fit(runs)
    assert_allclose(model.reordered([2, 1, 0]).bic(runs), model.bic(runs))


def test_an_alphabet_is_counted_anew_unless_it_is_given():
    assert CategoricalHMM(1).fit([0, 1, 0]).fit([0, 1, 2]).n_features == 3
    assert CategoricalHMM(1, n_features=5).fit([0, 1]).emissionprob_.shape == (1, 5)


def test_topology_and_end_probabilities():
    words = [np.repeat([0.0, 5.0], [4, 10]) + np.linspace(0, 0.1, 14)] * 3
    model = GaussianHMM(2, topology="left-right", with_end=True).fit(words)
    assert_allclose(model.transmat_, [[0.75, 0.25], [0, 0.9]])
    assert_allclose(model.endprob_, [0, 0.1])


def test_stationary_viterbi_and_the_emission_prior(X):
    settled = GaussianHMM(2, stationary=True).fit(X)
    assert_allclose(settled.startprob_ @ settled.transmat_, settled.startprob_)
    hard = GaussianHMM(2, viterbi=True).fit(X)
    assert_allclose(hard.means_[0], X[hard.predict(X) == 0].mean())
    assert np.ptp(GaussianHMM(2, emission_prior=1e6).fit(X).means_) < 0.01


def test_known_states_and_weights(levels):
    X, states = levels.sample(200, random_state=0)
    for known in (states, [states[:50], states[50:]]):
        model = GaussianHMM(2).fit(X, [50, 150], states=known, weights=[3, 1])
        mean = np.average(X[:, 0], weights=np.repeat([3, 1], [50, 150]) * states)
        assert_allclose(model.means_[1], mean)


def test_a_callback_can_stop_training_or_fail(X, capsys):
    model = GaussianHMM(2, verbose=True).fit(X, on_progress=lambda at: at.iteration == 3)
    assert model.report_.stop == "cancelled"
    assert "iteration    3" in capsys.readouterr().err
    means = model.means_
    with pytest.raises(ZeroDivisionError):
        model.fit(X, on_progress=lambda at: 1 / 0)
    assert model.means_ is means


def test_a_fit_for_each_sequence(X):
    first, empty, last = GaussianHMM(2).fit_each([X[:300], [], X[300:]])
    assert isinstance(empty, ValueError)
    assert_array_equal(first.means_, GaussianHMM(2).fit(X[:300]).means_)
    assert_array_equal(last.means_, GaussianHMM(2).fit(X[300:]).means_)


def test_minibatches(levels):
    batches = (levels.sample(500, random_state=seed)[0] for seed in range(40))
    assert_allclose(GaussianHMM(2).fit_stepwise(batches).means_, [[0], [3]], atol=0.1)
    with pytest.raises(ZeroDivisionError):
        GaussianHMM(2).fit_stepwise(np.arange(9.0) * (1 / n) for n in (2, 1, 0))


@pytest.mark.parametrize(
    "criterion", [{"criterion": "bic"}, {"criterion": "cross_validated", "folds": 3}]
)
def test_selection(X, criterion):
    selection = select_states(HMM(Normal()), [1, 2], X, **criterion)
    assert selection.best is selection.models[2]
    assert selection.scores[2] < selection.scores[1] - 100


def test_alignment(levels, X):
    swapped = levels.reordered([1, 0])
    assert swapped.emissions_ == levels.emissions_[::-1]
    assert_allclose(swapped.predict_proba(X), levels.predict_proba(X)[:, ::-1])
    assert align_states(swapped, levels, X) == [1, 0]
    assert swapped.fit(X).emissions_[0].mean > 2


def test_random_states(levels):
    def draw(random_state):
        return levels.sample(5, random_state)[0].tolist()

    for make in (int, np.random.default_rng, np.random.RandomState, np.random.seed):
        assert draw(make(1)) == draw(make(1)) != draw(make(2))
    assert draw(None) != draw(None)


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (GaussianHMM(0), ValueError, "n_components is 0"),
        (GaussianHMM(10**9), ValueError, "must be from 1 to 10000"),
        (GaussianHMM(2.5), TypeError, "n_components is 2.5"),
        (GaussianHMM(2, "round"), ValueError, "covariance_type is 'round'"),
        (GaussianHMM(2, n_iter=-1), ValueError, "n_iter is -1"),
        (GaussianHMM(2, tol="small"), TypeError, "tol is 'small'"),
        (GaussianHMM(2, tol=np.nan), ValueError, "NaN"),
        (GaussianHMM(2, n_jobs=0), ValueError, "n_jobs is 0"),
        (GaussianHMM(2, topology="ring"), ValueError, "topology is 'ring'"),
        (GaussianHMM(2, params="stq"), ValueError, "params is 'stq'"),
        (HMM([Normal()] * 2, params="stmc"), ValueError, "letters are 'ste'"),
        (PoissonHMM(2, init_params="ste"), ValueError, "letters are 'stl'"),
        (GaussianHMM(2, params="stc"), ValueError, "holds means_ fixed"),
        (GaussianHMM(2, plain=True), ValueError, "needs n_iter"),
        (GaussianHMM(2, transmat_prior=0.5), ValueError, "transmat_prior has 0.5"),
        (GaussianHMM(2, startprob_prior=[1, 2, 3]), ValueError, r"shape \(3,\)"),
        (GMMHMM(2, 2, params="stmc"), ValueError, '"w" can be left out only'),
        (PoissonHMM(2, random_state=-1), ValueError, "random_state is -1"),
        (MultinomialHMM(2, [1, 2, 3, 5]), ValueError, r"n_trials\[3\] is 5, but X has 4"),
        (HMM(Normal()), ValueError, "give n_components"),
        (HMM([Normal()] * 2, starts=3), ValueError, "the only start"),
        (HMM([Normal()] * 2, freeze=["mean"]), ValueError, 'freeze has "mean"'),
        (HMM([Normal()] * 2, freeze=[2]), ValueError, "no state 2"),
    ],
    ids=str,
)
def test_bad_settings(model, error, message):
    with pytest.raises(error, match=message):
        model.fit([1, 2, 3, 4])


def test_a_model_says_what_it_lacks():
    model = GaussianHMM(1)
    model.transmat_, model.means_ = [[1]], [[0]]
    with pytest.raises(ValueError, match="has no covars_"):
        model.score([0.0])
