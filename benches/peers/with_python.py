"""hmmkit through its Python package."""

from collections.abc import Iterator
from typing import Any

import hmmkit
import numpy as np
from workload import Attempt, Workload


def load(workload: Workload) -> list[Any]:
    loaded = hmmkit.load(workload.folder / "models.json")
    models: list[Any] = getattr(loaded, "models_", [loaded])
    for model in models:
        model.backend, model.n_iter, model.tol = workload.backend, workload.iterations, 0
    return models


def attempts(workload: Workload, job: str, precision: str) -> Iterator[tuple[str, Attempt]]:
    models, X = load(workload), workload.frames.astype(precision.replace("f", "float"))
    model, lengths = models[0], np.array(workload.lengths) if len(workload.lengths) > 1 else None
    calls: dict[str, Attempt] = {
        "score": lambda: hmmkit.score_matrix(models, X, lengths),
        "viterbi": lambda: np.array(model.decode(X, lengths)[0]),
        "smooth": lambda: model.predict_proba(X, lengths),
        "em": lambda: model.fit(X, lengths).report_.objectives,
    }
    if len(models) == 1 and lengths is None:
        calls["score"] = lambda: model.score(X)
    if job in calls:
        yield "hmmkit", calls[job]
