"""Inference and streams, against the reference cases and against every path written out."""

import itertools
import json
import pickle

import hmmkit
import numpy as np
import pandas as pd
import pytest
from hmmkit import HMM, Chain, Constrained, HMMClassifier, stream
from hmmkit.emission import Categorical, Normal
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

X = np.array([0.2, 1.9, 1.1, 3.5, 2.0, -0.4])
PATHS = np.array(list(itertools.product([0, 1], repeat=len(X))))


def density(x):
    return stats.norm.pdf(x, [0, 3], [1, 1.5])


@pytest.fixture(params=["families", "callables"])
def model(request, levels):
    mixed = HMM([stats.norm(), Normal(3, 1.5)], levels.chain)
    return levels if request.param == "families" else mixed


@pytest.fixture
def joint(levels):
    """The probability of the frames and each of the paths."""
    moves = levels.transmat_[PATHS[:, :-1], PATHS[:, 1:]].prod(axis=1)
    frames = density(X[:, None])[np.arange(len(X)), PATHS].prod(axis=1)
    return levels.startprob_[PATHS[:, 0]] * moves * frames


def test_reference_cases(root):
    cases = sorted((root / "tests/reference").glob("*/"))
    assert len(cases) >= 8
    for case in cases:
        model, table = hmmkit.load(case / "model.json"), pd.read_csv(case / "data.csv")
        expected = json.loads((case / "expected.json").read_text())
        assert_allclose(model.score(table), expected["log_likelihood"], rtol=1e-10)
        assert_allclose(model.decode(table)[0], expected["viterbi_log_probability"], rtol=1e-10)
        assert_allclose(model.filter(table).probabilities, expected["filtered"], atol=1e-8)
        assert_allclose(model.predict_proba(table), expected["smoothed"], atol=1e-8)


def test_best_paths(model, joint):
    paths, order = model.best_paths(X, 5), np.argsort(-joint)[:5]
    assert_array_equal([path.states for path in paths], PATHS[order])
    assert_allclose([path.log_probability for path in paths], np.log(joint[order]))


def test_sampled_paths(model, joint):
    drawn = np.array([path.states for path in model.sample_paths(X, 4000, random_state=0)])
    assert_allclose(drawn.mean(axis=0), joint @ PATHS / joint.sum(), atol=0.03)


def test_pairs(model, joint):
    expected = np.zeros((len(X) - 1, 2, 2))
    for path, probability in zip(PATHS, joint / joint.sum(), strict=True):
        expected[np.arange(len(X) - 1), path[:-1], path[1:]] += probability
    assert_allclose(list(model.smooth_pairs(X)), expected)
    assert_allclose(model.smooth_pairs(X)[-1], expected[-1])
    assert_allclose(model.expected_transitions(X), expected.sum(axis=0))


def test_constraints(model, joint):
    ruled = Constrained(X).force(0, 1).allow(range(3, 5), [0])
    allowed = joint[(PATHS[:, [0, 3, 4]] == [1, 0, 0]).all(axis=1)].sum()
    assert_allclose(hmmkit.score_matrix([model], [X, ruled]), np.log([[joint.sum()], [allowed]]))
    with pytest.raises(ValueError, match="there is no state 2"):
        model.predict(ruled.force(1, 2))


def test_smooth_each_stops_when_asked(model):
    rows = []
    model.smooth_each(X, lambda frame, row: rows.append(row) or frame == 3)
    assert_allclose(rows, model.predict_proba(X)[:4])
    with pytest.raises(ZeroDivisionError):
        model.smooth_each(X, lambda frame, row: 1 / frame)


def test_forecasts(model):
    later = model.filter(X).probabilities[-1] @ np.linalg.matrix_power(model.transmat_, 3)
    forecast = model.forecast(X).ahead(1).ahead(1)
    assert forecast.frame == len(X) + 2
    assert_allclose(forecast.probabilities, later)
    assert_allclose(forecast.log_density(1.0), np.log(later @ density(1.0)))
    frames = [forecast.sample(random_state=seed)[0][0, 0] for seed in range(500)]
    assert abs(np.mean(frames) - 3 * later[1]) < 0.25


def test_each_sequence_is_filtered_from_its_own_start(model):
    together, apart = model.filter(X, [2, len(X) - 2]), [model.filter(X[:2]), model.filter(X[2:])]
    for found, parts in zip(together, zip(*apart, strict=True), strict=True):
        assert_allclose(found, np.concatenate(parts))


def test_a_filter_goes_on_after_an_error_and_a_pickle(model):
    whole, running = model.filter(X), stream.Filter(model)
    running.extend(X[:3])
    with pytest.raises(ValueError, match="columns"):
        running.push([1.0, 2.0])
    running = pickle.loads(pickle.dumps(running))
    for frame in range(3, len(X)):
        running.push(X[frame])
        assert_allclose(running.probabilities, whole.probabilities[frame])
        assert_allclose(running.surprise, whole.surprises[frame])
        assert_allclose(running.log_likelihood, whole.running_log_likelihood[frame])
    assert (running.frame_count, running.finish()) == (len(X), pytest.approx(model.score(X)))


def test_a_lag_smoother(model):
    smoother = stream.LagSmoother(model, lag=2)
    assert smoother.push(X[0]) is None
    rows = [*smoother.extend(X[1:5]), smoother.push(X[5]), *smoother.finish()]
    assert_allclose(rows, [model.predict_proba(X[: t + 3])[t] for t in range(len(X))])


def test_online_viterbi(model):
    frames, decoder = model.sample(200, random_state=0)[0], stream.OnlineViterbi(model)
    early = [decoder.extend(frames[:100]), *map(decoder.push, frames[100:])]
    rest, best = decoder.finish(), model.decode(frames)
    assert_array_equal(np.concatenate([*early, rest.states]), best.states)
    assert_allclose(rest.log_probability, best.log_probability)
    assert len(stream.OnlineViterbi(model, max_delay=1).extend(frames)) >= 199


def test_a_running_classifier(model):
    classifier = HMMClassifier.from_models({"two": model, "one": HMM([Normal(9)], [[1]])})
    running = stream.RunningClassifier(classifier)
    running.extend(X[:-1])
    running.push(X[-1])
    assert running.label == running.finish() == "two"
    assert_allclose(running.probabilities, classifier.predict_proba([X])[0])
    assert_allclose(running.log_likelihoods[1], stats.norm.logpdf(X, 9).sum())


def test_end_probabilities():
    model = HMM([Categorical([1, 0]), Categorical([0, 1])], [[0.5, 0.5], [0, 0.9]], end=[0, 0.1])
    assert_allclose(model.score([0, 1, 1]), np.log(0.5 * 0.5 * 0.9 * 0.1))
    assert model.score([0, 0]) == -np.inf
    assert len(model.sample(10**15, random_state=0)[1]) < 1000


def test_a_chain_sums_itself_up():
    chain = Chain([[0.9, 0.1], [0.3, 0.7]], [1, 0])
    assert_allclose([chain.stationary(), chain.long_run()], [[0.75, 0.25]] * 2)
    assert_allclose(chain.dwell_times(), [10, 1 / 0.3])
    assert_allclose(chain.occupancy(2), [1.9, 0.1])
    ending = chain.ending_in([1], 0.5)
    assert pickle.loads(pickle.dumps(ending)) == ending == eval(repr(ending), vars(hmmkit)) != chain


def test_segments(levels):
    assert levels.decode([0, 0, 6, 6, 6]).segments() == [(0, range(2)), (1, range(2, 5))]
    assert levels.decode([]).segments() == []


def test_a_call_for_one_sequence_refuses_several(levels):
    with pytest.raises(ValueError, match="one sequence, but was given 2"):
        levels.expected_transitions([X, X])
