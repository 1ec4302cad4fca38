"""hmmlearn, in its log mode and its scaling mode."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from hmmlearn import hmm
from workload import Array, Attempt, Model, Workload


def attempts(workload: Workload, job: str) -> Iterator[tuple[str, Attempt]]:
    for mode in ["log"] if job == "viterbi" else ["log", "scaling"]:
        models = [_build(workload, model, mode) for model in workload.models]
        yield f"hmmlearn {mode}", partial(_run, workload, job, mode, models, workload.sequences())


def _run(workload: Workload, job: str, mode: str, models: list[Any], xs: list[Array]) -> Array:
    if job == "score":
        return np.array([[model.score(x) for model in models] for x in xs])
    if job == "viterbi":
        return np.array([models[0].decode(x)[0] for x in xs])
    if job == "smooth":
        return np.asarray(models[0].predict_proba(workload.frames, workload.lengths))
    fitted = _build(workload, workload.models[0], mode).fit(workload.frames, workload.lengths)
    return np.array(fitted.monitor_.history)


def _build(workload: Workload, model: Model, mode: str) -> Any:
    settings = {
        "n_components": model.states,
        "implementation": mode,
        "init_params": "",
        "n_iter": workload.iterations,
        "tol": -np.inf,
    }
    parameters = {name: values.copy() for name, values in model.emissions.items()}
    kind = {"full": "full", "diagonal": "diag"}[workload.family]
    built = hmm.GaussianHMM(covariance_type=kind, covars_prior=0, **settings)
    built.n_features = workload.frames.shape[1]
    built.means_ = parameters["mean"]
    built.covars_ = parameters["covariance" if kind == "full" else "variances"]
    built.startprob_, built.transmat_ = model.initial.copy(), model.transitions.copy()
    return built
