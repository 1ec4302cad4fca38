"""Pickles and the model file."""

import json
import pickle

import hmmkit
import numpy as np
import pytest
from hmmkit import GMMHMM, HMM, CategoricalHMM, GaussianHMM, HMMClassifier, PoissonHMM
from numpy.testing import assert_array_equal
from scipy import stats
from sklearn.base import clone


@pytest.mark.parametrize(
    "model", [GaussianHMM(2, "tied"), GMMHMM(2, 2), CategoricalHMM(2), PoissonHMM(2)], ids=repr
)
def test_a_model_comes_back_bit_for_bit(model, tmp_path):
    X = np.random.default_rng(0).poisson(3, 200)
    model.fit(X).save(tmp_path / "model.json")
    pickled = pickle.loads(pickle.dumps(model))
    assert pickled.report_ == model.report_
    for copy in (pickled, hmmkit.load(tmp_path / "model.json")):
        assert_array_equal(copy.predict_proba(X), model.predict_proba(X))


def test_a_classifier_comes_back_with_its_labels_and_columns(speakers, tmp_path):
    train, (X, _) = speakers
    classifier = HMMClassifier(GaussianHMM(2, topology="left-right")).fit(*train)
    classifier.save(tmp_path / "speakers.json")
    reversed_columns = [x.iloc[:, ::-1] for x in X]
    for copy in (pickle.loads(pickle.dumps(classifier)), hmmkit.load(tmp_path / "speakers.json")):
        assert_array_equal(copy.predict(reversed_columns), classifier.predict(X), strict=True)
        assert_array_equal(copy.predict_proba(X), classifier.predict_proba(X))


@pytest.mark.parametrize("name", ["families", "classifier"])
def test_a_file_from_rust_is_saved_as_it_was(root, tmp_path, name):
    original = root / f"crates/hmm-io/tests/version-1/{name}.json"
    pickle.loads(pickle.dumps(hmmkit.load(original))).save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(original.read_text())


def test_names_stay_as_long_as_they_are_true(root):
    model = clone(hmmkit.load(root / "tests/reference/seasons-waukegan/model.json"))
    assert (list(model.feature_names_in_), model.state_names_[0]) == (["high", "low"], "winter")
    X = model.sample(50, random_state=0)[0]
    assert not hasattr(model.set_params(init_params="ste").fit(X), "state_names_")


def test_callables_pickle_but_have_no_file(tmp_path):
    model = HMM([stats.norm(), (stats.norm.pdf, {"loc": 3})], [[0.9, 0.1], [0.1, 0.9]])
    assert pickle.loads(pickle.dumps(model)).score([0, 3]) == model.score([0, 3])
    with pytest.raises(ValueError, match="pickle the model instead"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_bad_files(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.json"):
        hmmkit.load(tmp_path / "absent.json")
    (tmp_path / "new.json").write_text('{"format": "hmmkit", "version": 2}')
    with pytest.raises(ValueError, match=r"new\.json: version: it is 2"):
        hmmkit.load(tmp_path / "new.json")
