"""Reading the model file."""

import os
from typing import Any

from . import _native
from ._classifier import HMMClassifier
from ._model import HMM
from ._parameters import names_array
from ._reader import emissions_of


def load(path: str | os.PathLike[str]) -> Any:
    """Reads a model file. It gives an `HMM`, or an `HMMClassifier` if the file holds classes."""
    natives, states, columns, classes = _native.load(path)
    models = [HMM(emissions_of(native), native.chain) for native in natives]
    for model, names in zip(models, states, strict=True):
        if columns is not None:
            model.feature_names_in_ = names_array(columns)
        if names is not None:
            model.state_names_ = names
    if classes is None:
        return models[0]
    labels, priors = classes
    return HMMClassifier.from_models(dict(zip(labels, models, strict=True)), priors)
