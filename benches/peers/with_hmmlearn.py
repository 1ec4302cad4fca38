"""hmmlearn, in its log mode and its scaling mode."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from hmmlearn import hmm
from workload import Array, Attempt, Model, Workload

logging.getLogger("hmmlearn").setLevel(logging.ERROR)

GAUSSIANS = {
    "full": ("full", "covariance"),
    "tied": ("tied", "covariance"),
    "diagonal": ("diag", "variances"),
    "spherical": ("spherical", "variance"),
}
COUNTS = ["bernoulli", "categorical", "multinomial", "poisson"]


def attempts(workload: Workload, job: str) -> Iterator[tuple[str, Attempt]]:
    if workload.family in COUNTS:
        workload = replace(workload, frames=workload.frames.astype(int))
    elif workload.family not in [*GAUSSIANS, "mixture"]:
        return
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
    family, p = workload.family, {name: values.copy() for name, values in model.emissions.items()}
    if family in GAUSSIANS:
        kind, field = GAUSSIANS[family]
        built = hmm.GaussianHMM(covariance_type=kind, covars_prior=0, **settings)
        built.n_features = workload.frames.shape[1]
        built.means_, built.covars_ = p["mean"], p[field][0] if kind == "tied" else p[field]
    elif family == "mixture":
        built = hmm.GMMHMM(n_mix=p["weights"].shape[1], covariance_type="diag", **settings)
        built.weights_, built.means_, built.covars_ = p["weights"], p["mean"], p["variances"]
    elif family == "poisson":
        built = hmm.PoissonHMM(**settings)
        built.lambdas_ = p["rate"][:, None]
    elif family == "multinomial":
        built = hmm.MultinomialHMM(n_trials=workload.frames[0].sum(), **settings)
        built.emissionprob_ = p["probabilities"]
    else:
        built = hmm.CategoricalHMM(**settings)
        ones = p.get("probability")
        built.emissionprob_ = p["probabilities"] if ones is None else np.stack([1 - ones, ones], 1)
    built.startprob_, built.transmat_ = model.initial.copy(), model.transitions.copy()
    return built
