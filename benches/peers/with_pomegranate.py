"""pomegranate: dense models on whole batches, in float64, with its input checks off."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from pomegranate import distributions as d
from pomegranate.gmm import GeneralMixtureModel
from pomegranate.hmm import DenseHMM
from workload import Array, Attempt, Model, Workload

torch.set_default_dtype(torch.float64)

MOST_STEPS = 30_000
"""It takes tens of microseconds for each step and model in Python, so more are left out."""
MOST_CELLS = 100_000_000
"""Its smoother holds frames x states x states values."""


def _diagonal(mean: Any, variances: Any) -> Any:
    return d.Normal(mean, variances, "diag", check_data=False)


STATES: dict[str, Callable[[dict[str, Any]], Any]] = {
    "gaussian": lambda p: d.Normal(p["mean"], p["covariance"], "full", check_data=False),
    "diagonal-gaussian": lambda p: _diagonal(p["mean"], p["variances"]),
    "spherical-gaussian": lambda p: _diagonal(p["mean"], p["variance"].repeat(len(p["mean"]))),
    "exponential": lambda p: d.Exponential(1 / p["rate"][None], check_data=False),
    "gamma": lambda p: d.Gamma(p["shape"][None], 1 / p["scale"][None], check_data=False),
    "log-normal": lambda p: d.LogNormal(
        p["log_mean"][None], p["log_sd"][None] ** 2, "diag", check_data=False
    ),
    "bernoulli": lambda p: d.Bernoulli(p["probability"][None], check_data=False),
    "categorical": lambda p: d.Categorical(p["probabilities"][None], check_data=False),
    "poisson": lambda p: d.Poisson(p["rate"][None], check_data=False),
    "mixture(diagonal-gaussian)": lambda p: GeneralMixtureModel(
        list(map(_diagonal, p["mean"], p["variances"])), p["weights"], check_data=False
    ),
}
"""The families that it has. Its Student t is a product of columns, which ours is not."""


def attempts(workload: Workload, job: str) -> Iterator[tuple[str, Attempt]]:
    passes = workload.iterations if job == "em" else len(workload.models)
    pairs = len(workload.frames) * workload.models[0].states ** 2
    if (
        workload.family not in STATES
        or workload.has_gaps
        or max(workload.lengths) * passes > MOST_STEPS
        or (job in ["smooth", "em"] and pairs > MOST_CELLS)
        # It has no padding, which only a score can do without.
        or (job != "score" and len(set(workload.lengths)) > 1)
        or job not in ["score", "viterbi", "smooth", "em"]
    ):
        return
    kind = torch.long if workload.family == "categorical" else torch.float64
    batches = [(torch.tensor(x).to(kind), real.sum(1) - 1) for x, real in workload.batches()]
    models = [_build(workload, model) for model in workload.models]
    yield "pomegranate", partial(_run, workload, job, models, batches)


def _run(workload: Workload, job: str, models: list[Any], batches: list[tuple[Any, Any]]) -> Array:
    if job == "score":
        ends = [[m.forward(x)[torch.arange(len(x)), last] for m in models] for x, last in batches]
        return workload.in_order([torch.stack(end, 1).logsumexp(2).numpy() for end in ends])
    [(x, _)] = batches
    if job == "viterbi":
        return _log_probability(workload.models[0], models[0], x, models[0].viterbi(x).numpy())
    if job == "smooth":
        return np.asarray(models[0].predict_proba(x)).reshape(len(workload.frames), -1)
    model, scores = _build(workload, workload.models[0]), []
    for _ in range(workload.iterations):
        scores.append(model.summarize(x).sum().item())
        model.from_summaries()
    return np.array(scores)


def _log_probability(model: Model, built: Any, x: Any, paths: Any) -> Array:
    emitted = np.zeros(paths.shape)
    for state in np.unique(paths):
        frames = paths == state
        emitted[frames] = built.distributions[state].log_probability(x[frames]).numpy()
    moves = np.log(model.transitions[paths[:, :-1], paths[:, 1:]]).sum(1)
    return np.asarray(np.log(model.initial[paths[:, 0]]) + moves + emitted.sum(1))


def _build(workload: Workload, model: Model) -> Any:
    states = [
        STATES[workload.family]({name: torch.tensor(v[k]) for name, v in model.emissions.items()})
        for k in range(model.states)
    ]
    edges, starts = torch.tensor(model.transitions), torch.tensor(model.initial)
    return DenseHMM(states, edges, starts, ends=torch.ones(model.states), check_data=False)
