"""Choosing among models, and matching one's states to another's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from . import _native
from ._arguments import whole
from ._base import BaseHMM
from ._parameters import together

Model = TypeVar("Model", bound=BaseHMM)


@dataclass(frozen=True)
class Selection(Generic[Model]):
    """The fit and the score for each number of states, and the fit whose score is lowest."""

    best: Model
    scores: dict[int, float]
    models: dict[int, Model]


def select_states(
    estimator: Model,
    states: Iterable[int],
    X: Any,
    lengths: Any = None,
    *,
    criterion: Literal["aic", "bic", "cross_validated"],
    folds: int | None = None,
) -> Selection[Model]:
    """Fits a copy of `estimator` with each number of `states`, in parallel, and scores it.

    "cross_validated" needs `folds`. Its score is -2 times the held-out log-likelihood.

    >>> from hmmkit import PoissonHMM
    >>> counts = [1, 0, 2, 1, 0, 1, 30, 28, 32, 27, 31, 1, 2, 0]
    >>> select_states(PoissonHMM(), range(1, 4), counts, criterion="bic").best
    PoissonHMM(n_components=2)
    """
    candidates = {n: estimator.__sklearn_clone__().set_params(n_components=n) for n in states}
    if not candidates:
        raise ValueError("there are no numbers of states to choose from")
    reader, data = next(iter(candidates.values()))._training_data(X, lengths)
    plans = [candidate._shared_plan(reader, data, 1) for candidate in candidates.values()]
    folds = None if folds is None else whole("folds", folds)
    trainers = [plan.trainer for plan in plans]
    fits, best = _native.select_states(trainers, data, criterion, folds, estimator.n_jobs)
    for candidate, plan, (fit, _) in zip(candidates.values(), plans, fits, strict=True):
        candidate._adopt(*fit, plan, reader)
    scores = {count: score for count, (_, score) in zip(candidates, fits, strict=True)}
    return Selection(list(candidates.values())[best], scores, candidates)


def align_states(model: BaseHMM, reference: BaseHMM, X: Any, lengths: Any = None) -> list[int]:
    """The order in which the states of `model` best match those of `reference` on some data.

    Pass it to `model.reordered`.
    """
    (ours, theirs), reader = together([model, reference])
    return ours.align_states(theirs, reader.read(X, lengths), model.n_jobs)
