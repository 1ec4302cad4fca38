"""The classifier, alone and in scikit-learn."""

import numpy as np
import pytest
from hmmkit import HMM, CategoricalHMM, GaussianHMM, HMMClassifier, score_matrix
from hmmkit.emission import Categorical
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler


@pytest.fixture
def words():
    """Rises and falls, which only their order tells apart."""
    rise = np.repeat([0.0, 4.0], 6) + np.random.default_rng(0).normal(size=(24, 12))
    return np.concatenate([rise[:15], rise[15:, ::-1]]), np.repeat(["rise", "fall"], [15, 9])


def in_order(states=2):
    return HMMClassifier(GaussianHMM(states, "full", topology="left-right"))


def test_speakers(speakers):
    train, test = speakers
    assert in_order(3).fit(*train).score(*test) >= 0.97


def test_probabilities_follow_bayes_rule(words):
    X, y = words
    for priors, expected in ((None, [9 / 24, 15 / 24]), ({"rise": 0.1, "fall": 0.9}, [0.9, 0.1])):
        classifier = in_order().set_params(priors=priors).fit(X, y)
        scores = score_matrix(classifier.models_, X[:, :1, None])
        assert_allclose(classifier.predict_proba(X[:, :1]), softmax(scores + np.log(expected), 1))


def test_forms_of_data(words):
    X, y = words
    expected = in_order().fit(X, y).predict_proba(X)
    for form, lengths in ((list(X), None), (X[..., None], None), (X.ravel(), [12] * 24)):
        assert_array_equal(in_order().fit(form, y, lengths).predict_proba(form, lengths), expected)


def test_classes_share_one_alphabet():
    classifier = HMMClassifier(CategoricalHMM(2)).fit([[0, 1, 2, 1], [3, 0, 3]], ["a", "b"])
    assert np.isfinite(score_matrix(classifier.models_, [0, 3, 1])).all()


def test_an_impossible_sequence_has_no_class():
    models = {label: HMM([Categorical(np.eye(3)[label])], [[1]]) for label in (0, 1)}
    classifier = HMMClassifier.from_models(models)
    assert classifier.predict([[1], [2]]).tolist() == [1, None]
    assert classifier.predict_proba([[1], [2]]).tolist() == [[0, 1], [0, 0]]
    assert classifier.score([[1], [2]], [1, 0]) == 0.5


def test_a_clone_keeps_what_was_supplied_and_nothing_that_was_fitted(words):
    estimator = GaussianHMM(2)
    estimator.startprob_ = [1, 0]
    copy = clone(HMMClassifier(estimator.fit(words[0].ravel())).fit(*words))
    assert is_classifier(copy)
    assert copy.estimator.startprob_.tolist() == [1, 0]
    assert not hasattr(copy, "classes_")
    assert not hasattr(copy.estimator, "means_")
    assert repr(copy) == "HMMClassifier(estimator=GaussianHMM(n_components=2))"


def test_pipelines_and_cross_validation(words):
    X, y = words
    ragged = [x[: 9 + index % 4] for index, x in enumerate(X)]
    negate = FunctionTransformer(lambda sequences: [-x for x in sequences])
    assert min(cross_val_score(make_pipeline(negate, in_order()), ragged, y, cv=3)) == 1
    scaled = make_pipeline(StandardScaler(with_mean=False), in_order())
    assert min(cross_val_score(scaled, X, y, cv=3, scoring="roc_auc")) == 1


def test_a_grid_search_in_other_processes(words):
    search = GridSearchCV(in_order(), {"estimator__n_components": [1, 2]}, cv=3, n_jobs=2)
    assert search.fit(*words).best_params_ == {"estimator__n_components": 2}
    assert_array_equal(search.predict(words[0]), words[1])


def test_bad_use(words):
    X, y = words
    with pytest.raises(ValueError, match="fit it"):
        in_order().predict(X)
    with pytest.raises(ValueError, match="labels has 23 entries, but needs 24"):
        in_order().fit(X, y[1:])
    with pytest.raises(ValueError, match=r"y\[1\] is nan"):
        in_order().fit(X[:2], [0, np.nan])
    with pytest.raises(ValueError, match="no parameter 'states'"):
        in_order().set_params(estimator__states=2)
