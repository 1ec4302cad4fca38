"""The choice of SIMD instructions."""

import hmmkit
import numpy as np
import pytest
from hmmkit import HMM, GaussianHMM, HMMClassifier

X = np.random.default_rng(0).normal(size=(4, 30, 2))
LABELS = [0, 1, 0, 1]


@pytest.mark.parametrize("call", ["score", "decode", "predict_proba", "fit"])
def test_a_back_end_that_the_processor_lacks_is_refused(plane, call):
    plane.backend = "mmx"
    with pytest.raises(ValueError, match=r"backend is 'mmx', but this processor has \[portable"):
        getattr(plane, call)(X)


def test_a_loaded_model_takes_a_back_end_and_does_not_save_it(plane, tmp_path):
    plane.save(path := tmp_path / "model.json")
    text, model = path.read_text(), hmmkit.load(path)
    best = model.score(X)
    model.backend = "portable"
    assert model._compiled().model.backend == "portable"
    assert model.score(X) == pytest.approx(best)
    model.save(path)
    assert path.read_text() == text


@pytest.mark.parametrize("start", ["shape", "chain", "model"])
def test_training_takes_the_back_end(plane, start):
    family = plane.emissions_[0]
    starts = {"shape": GaussianHMM(2), "chain": HMM(family, plane.transmat_), "model": plane}
    model = starts[start].set_params(backend="portable")
    assert model._shared_plan(*model._training_data(X, None), 1).trainer.backend == "portable"


def test_several_models_take_one_back_end(plane):
    with pytest.raises(ValueError, match="backend is 'mmx'"):
        hmmkit.score_matrix([plane, plane], X, backend="mmx")
    classifier = HMMClassifier(GaussianHMM(1), backend="portable").fit(X, LABELS)
    assert [model.backend for model in classifier.models_] == ["portable"] * 2
    assert classifier.estimator.backend is None
    classifier.backend = "mmx"
    with pytest.raises(ValueError, match="backend is 'mmx'"):
        classifier.predict(X)
