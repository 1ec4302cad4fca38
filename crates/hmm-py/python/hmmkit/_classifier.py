"""Several models at once."""

import copy
import os
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._arguments import Floats, States
from ._base import BaseHMM
from ._data import Array
from ._estimator import Estimator
from ._parameters import NotFittedError, together
from ._reader import Reader


def score_matrix(
    models: Iterable[BaseHMM],
    X: Any,
    lengths: Any = None,
    *,
    n_jobs: int | None = None,
    backend: str | None = None,
) -> Floats:
    """Log-likelihoods, with a row for each sequence and a column for each model.

    An impossible sequence scores -inf, and affects no other. `backend` overrides the models' own.
    """
    natives, reader = together(list(models), backend)
    return _native.score_matrix(natives, reader.read(X, lengths), n_jobs)


@dataclass(eq=False, repr=False)
class HMMClassifier(Estimator):
    """One model for each class, and Bayes' rule.

    `X` holds one sequence for each label: a list, a 3-D array, a 2-D array whose rows are
    sequences of one column, or frames that are stacked with their `lengths`.

    Parameters
    ----------
    estimator
        The model that is fitted to each class. It stays as it is.
    priors
        The probability of each class beforehand: by label, or in the order of `classes_`. By
        default, its share of the training sequences.
    n_jobs, backend
        The most threads to use, and the SIMD instructions. By default, the estimator's.

    Attributes
    ----------
    classes_, models_, priors_
        The label, the model and the prior of each class.

    Examples
    --------
    >>> from hmmkit import GaussianHMM
    >>> words = [[0.1, -0.2, 0.3, 4.9, 5.2], [5.3, 4.8, 0.2, -0.1]]
    >>> classifier = HMMClassifier(GaussianHMM(2, topology="left-right"))
    >>> classifier.fit(words, ["rise", "fall"]).predict([[0.0, 5.1, 5.0]]).tolist()
    ['rise']
    """

    estimator: BaseHMM
    _: KW_ONLY
    priors: Any = None
    n_jobs: int | None = None
    backend: str | None = None

    if TYPE_CHECKING:

        def __post_init__(self) -> None:
            self.classes_: Array
            self.models_: list[BaseHMM]
            self.priors_: Floats

    @classmethod
    def from_models(cls, models: Mapping[Any, BaseHMM], priors: Any = None) -> "HMMClassifier":
        """From a model for each label. Without `priors`, all are equally likely."""
        members = list(models.values())
        checked = _native.checked_priors(together(members)[0], _in_order(priors, models))
        classifier = cls(members[0], priors=priors)
        # NumPy would turn numbers among text into text.
        is_mixed = len(set(map(type, models))) > 1
        classifier.classes_ = np.array(list(models), object if is_mixed else None)
        classifier.models_, classifier.priors_ = members, checked
        return classifier

    def fit(self, X: Any, y: Any, lengths: Any = None) -> "HMMClassifier":
        """Fits a copy of the estimator to the sequences of each label, in parallel."""
        if not isinstance(estimator := self.estimator, BaseHMM):
            raise TypeError(f"estimator is {estimator!r}, but must be one of hmmkit's models")
        estimator = copy.copy(estimator).set_params(backend=self._setting("backend"))
        classes, numbers = np.unique(_labels(y), return_inverse=True)
        reader, data = estimator._training_data(X, lengths, many=True)
        plan = estimator._shared_plan(reader, data, len(classes))
        fits, shares = plan.trainer.fit_classes(data, numbers.tolist(), self._setting("n_jobs"))
        priors = shares if self.priors is None else _in_order(self.priors, classes.tolist())
        self.priors_ = _native.checked_priors([model for model, _ in fits], priors)
        self.models_ = [estimator._fitted_copy(*fit, plan, reader) for fit in fits]
        self.classes_ = classes
        return self

    def predict(self, X: Any, lengths: Any = None) -> Array:
        """The likeliest label of each sequence, or None if it is empty or no class can emit it."""
        winners, _ = self._classify(X, lengths)
        labels: Array = self.classes_[winners]
        return labels if (winners >= 0).all() else np.where(winners < 0, np.array(None), labels)

    def predict_proba(self, X: Any, lengths: Any = None) -> Floats:
        """The probability of each class for each sequence; all zero where `predict` gives None."""
        return self._classify(X, lengths)[1]

    def score(self, X: Any, y: Any, lengths: Any = None) -> float:
        """The share of the sequences whose label is predicted."""
        predicted, labels = self.predict(X, lengths), _labels(y)
        if len(predicted) != len(labels) or not len(labels):
            raise ValueError(f"there are {len(labels)} labels for {len(predicted)} sequences")
        return float(np.mean(predicted == labels))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file. Its labels are whole numbers or text."""
        columns, labels = self._together()[1].columns, self.classes_.tolist()
        if odd := [label for label in labels if type(label) not in (int, str)]:
            raise ValueError(f"a model file's labels are whole numbers or text, not {odd[0]!r}")
        models = [model._savable() for model in self.models_]
        states = [model._state_names() for model in self.models_]
        _native.save(path, models, states, columns, (labels, self.priors_.tolist()))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.target_tags.required = True
        return tags

    def _setting(self, name: str) -> Any:
        return getattr(self.estimator, name) if (own := getattr(self, name)) is None else own

    def _together(self) -> tuple[list[_native.Model], Reader]:
        if "models_" not in vars(self):
            raise NotFittedError("HMMClassifier has no models: fit it, or use from_models")
        return together(self.models_, self._setting("backend"))

    def _classify(self, X: Any, lengths: Any) -> tuple[States, Floats]:
        models, reader = self._together()
        data = reader.read(X, lengths, many=True)
        return _native.classify(models, self.priors_, data, self._setting("n_jobs"))


def _in_order(priors: Any, labels: Iterable[Any]) -> Any:
    """Priors that come by label, in a dict or a Series, as a list."""
    if not hasattr(priors, "keys"):
        return priors
    if set(priors.keys()) != set(labels):
        raise ValueError(f"priors has the labels {list(priors.keys())}, but needs {list(labels)}")
    return [priors[label] for label in labels]


def _labels(y: Any) -> Array:
    labels = np.asarray(y)
    if labels.ndim != 1:
        raise ValueError(f"y is {labels.ndim}-D, but must have one label for each sequence")
    for at in np.flatnonzero(labels != labels)[:1]:
        raise ValueError(f"y[{at}] is {labels[at]}, but every sequence needs a label")
    return labels
