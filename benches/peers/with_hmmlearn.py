"""hmmlearn, in its log mode and its scaling mode."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from hmmlearn import hmm
from hmmlearn.base import BaseHMM
from workload import Array, Attempt, Model, Workload

logging.getLogger("hmmlearn").setLevel(logging.ERROR)

GAUSSIANS = {
    "gaussian": ("full", "covariance"),
    "tied gaussian": ("tied", "covariance"),
    "diagonal-gaussian": ("diag", "variances"),
    "spherical-gaussian": ("spherical", "variance"),
}
MIXTURE = "mixture(diagonal-gaussian)"
COUNTS = ["bernoulli", "categorical", "multinomial", "poisson"]

MOST_CALLS = 30_000
"""It takes tens of microseconds for each sequence and model in Python, so more are left out."""


class Own(BaseHMM):  # type: ignore[misc]
    """A diagonal Gaussian, written as a user writes an emission for hmmlearn."""

    def _compute_log_likelihood(self, X: Array) -> Any:
        squares = ((X[:, None, :] - self.mean) ** 2 / self.variances).sum(2)
        return -0.5 * (squares + np.log(2 * np.pi * self.variances).sum(1))


def attempts(workload: Workload, job: str) -> Iterator[tuple[str, Attempt]]:
    calls = len(workload.lengths) * (workload.iterations if job == "em" else len(workload.models))
    if workload.has_gaps or calls > MOST_CALLS:
        return
    if workload.family in COUNTS:
        workload = replace(workload, frames=workload.frames.astype(int))
    elif workload.family not in [*GAUSSIANS, MIXTURE]:
        return
    modes = dict.fromkeys(["score", "score-own", "smooth", "em"], ("log", "scaling"))
    for mode in (modes | {"viterbi": ("log",), "sample": ("log",)}).get(job, ()):
        build = _build_own if job == "score-own" else partial(_build, workload)
        models = [build(model, mode) for model in workload.models]
        yield f"hmmlearn, {mode}", partial(_run, workload, job, mode, models, workload.sequences())


def _run(workload: Workload, job: str, mode: str, models: list[Any], xs: list[Array]) -> Array:
    if job.startswith("score"):
        return np.array([[model.score(x) for model in models] for x in xs])
    if job == "viterbi":
        return np.array([models[0].decode(x)[0] for x in xs])
    if job == "smooth":
        return np.asarray(models[0].predict_proba(workload.frames, workload.lengths))
    if job == "sample":
        return np.concatenate([models[0].sample(len(x))[0] for x in xs])
    fitted = _build(workload, workload.models[0], mode).fit(workload.frames, workload.lengths)
    return np.array(fitted.monitor_.history)


def _build_own(model: Model, mode: str) -> Own:
    built = Own(model.states, implementation=mode)
    built.__dict__.update(model.emissions, startprob_=model.initial, transmat_=model.transitions)
    return built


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
    elif family == MIXTURE:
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
