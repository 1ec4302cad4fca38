"""Every form of data gives the same answer, and bad data names its fault."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hmmkit import CategoricalHMM, GaussianHMM, score_matrix
from numpy.testing import assert_allclose, assert_array_equal


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        unaligned,
        pd.DataFrame,
        lambda X: pd.DataFrame(X, columns=["a", "b"]).convert_dtypes(),
        lambda X: np.repeat(X, 2, axis=0)[::2],
        lambda X: X[::-1].copy()[::-1],
        lambda X: X.astype(">f8"),
        lambda X: X.astype(np.int8),
        lambda X: X.astype(np.float16),
        lambda X: X.astype(object),
        lambda X: [X],
        lambda X: X[None],
        list,
    ],
)
def test_forms_of_one_sequence(plane, form):
    X = plane.sample(30, random_state=0)[0].round()
    assert_array_equal(plane.predict_proba(form(X)), plane.predict_proba(X))


@pytest.mark.parametrize("form", [np.ravel, lambda X: pd.Series(X[:, 0]), lambda X: list(X.flat)])
def test_one_dimension_is_one_column(levels, form):
    X = levels.sample(30, random_state=0)[0]
    assert levels.score(form(X)) == levels.score(X)


@pytest.mark.parametrize("seed", range(5))
def test_forms_of_several_sequences(levels, seed):
    lengths = np.random.default_rng(seed).integers(0, 9, 300)
    X = levels.sample(lengths.sum(), random_state=seed)[0]
    parts = np.split(X, lengths.cumsum()[:-1])
    scores = [[levels.score(part)] for part in parts]
    assert_allclose(score_matrix([levels], X, lengths), scores)
    for form in (parts, [part[:, 0] for part in parts], [part[:, 0].tolist() for part in parts]):
        assert_allclose(score_matrix([levels], form), scores)
    assert_allclose(score_matrix([levels], pd.Series(parts)), scores)
    assert_array_equal(levels.predict(parts), np.concatenate([levels.predict(x) for x in parts]))


def test_many_short_arrays_cross_as_one(plane):
    parts = np.split(plane.sample(900, random_state=0)[0], 300)
    assert len(plane._compiled().reader.read(parts).arrays) == 1
    assert plane.score(parts) == plane.score(np.array(parts))
    mixed = [parts[0].astype(np.float32), *(part.astype(np.int8) for part in parts)]
    assert plane.score(mixed) == plane.score([part.astype(float) for part in mixed])
    with pytest.raises(ValueError, match="sequence 300, frame 0: found 3 columns"):
        plane.score([*parts, np.zeros((1, 3))])
    with pytest.raises(ValueError, match="sequence 300, frame 1: column 0 is inf"):
        plane.score([*parts, np.array([[0, 0], [np.inf, 0]])])


def test_equal_lengths(plane):
    X = plane.sample(40, random_state=0)[0]
    assert plane.score(X.reshape(4, 10, 2)) == plane.score(X, [10] * 4) != plane.score(X)


def test_rows_are_never_mistaken_for_sequences(plane):
    X = plane.sample(40, random_state=0)[0]
    with pytest.raises(ValueError, match="could be 40 frames of 2 columns"):
        GaussianHMM(2).fit(list(X))
    assert len(GaussianHMM(2).fit_each(X)) == 1


def test_no_move_is_learnt_across_sequences():
    steps = [np.repeat([0, 1], 10)] * 50
    assert CategoricalHMM(2).fit(steps).transmat_[1, 0] < 1e-9


def test_nothing_scores_zero(plane):
    assert plane.score([]) == plane.score(np.empty((0, 2))) == 0
    assert plane.predict_proba([]).shape == (0, 2)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", [np.asarray, lambda X: np.split(X, 4), lambda X: X[None]])
def test_floats_are_not_copied(plane, dtype, form):
    X = plane.sample(100_000, random_state=0)[0]
    given = form(X.astype(dtype))
    tracemalloc.start()
    score = plane.score(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 20
    assert_allclose(score, plane.score(form(X)), rtol=1e-5)
    assert (score == plane.score(form(X))) == (dtype == np.float64)


def test_every_mark_of_a_missing_value(levels):
    chain = levels.chain
    skipped = levels.filter([1.0]).probabilities[0] @ chain.transitions @ chain.transitions
    resumed = levels.__sklearn_clone__().set_params(initial=skipped)
    expected = levels.score([1.0]) + resumed.score([4.0])
    masked = np.ma.masked_equal([1, -9, 4], -9)
    for X in (
        [1, np.nan, 4],
        [1, None, 4],
        pd.Series([1, pd.NA, 4]),
        [1, pd.NA, 4],
        masked,
        list(masked[:, None]),
    ):
        assert_allclose(levels.score(X), expected)


def test_columns_are_matched_by_name(plane):
    table = pd.DataFrame(plane.sample(200, random_state=0)[0], columns=["a", "b"])
    model = GaussianHMM(2).fit(table)
    assert model.score(table[["b", "a"]].assign(note="text")) == model.score(table.to_numpy())
    assert model.score([row for _, row in table[["b", "a"]].iterrows()]) == model.score(table)
    with pytest.raises(ValueError, match=r"lacks the model's columns \['b'\]"):
        model.score(table.rename(columns={"b": "c"}))


@pytest.mark.parametrize(
    ("X", "lengths", "error", "message"),
    [
        ([[0, 0], [0, np.inf]], None, ValueError, "frame 1: column 1 is inf"),
        (np.zeros((4, 3)), None, ValueError, "found 3 columns, but expected 2"),
        ([np.zeros((1, 2)), np.zeros((1, 3))], None, ValueError, "sequence 1, frame 0: found 3"),
        (np.zeros((4, 0)), None, ValueError, "0 columns"),
        (np.zeros((4, 2)), [3, 2], ValueError, "lengths sum to 5, but X has 4"),
        (np.zeros((4, 2)), [5, -1], ValueError, r"lengths\[1\] is -1"),
        (np.zeros((4, 2)), [1.5, 2.5], ValueError, r"lengths\[0\] is 1.5"),
        (np.zeros((4, 2)), 4, ValueError, "lengths is 0-D"),
        (np.zeros((1, 1, 1, 2)), None, ValueError, "X is 4-D"),
        (None, None, ValueError, "X is 0-D"),
        (np.zeros((4, 2), complex), None, TypeError, "complex128"),
        (["a", "b"], None, TypeError, "must hold real numbers"),
        (pd.DataFrame({"a": [1], "b": ["x"]}), None, ValueError, "not an array of numbers.*'x'"),
    ],
)
def test_bad_data(plane, X, lengths, error, message):
    for call in (plane.score, plane.predict, plane.predict_proba, plane.fit):
        with pytest.raises(error, match=message):
            call(X, lengths)
