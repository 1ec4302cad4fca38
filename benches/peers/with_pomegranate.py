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

MOST_STEPS = 100_000
"""It takes tens of microseconds for each step in Python, so longer sequences are left out."""


def _diagonal(mean: Any, variances: Any) -> Any:
    return d.Normal(mean, variances, "diag", check_data=False)


STATES: dict[str, Callable[[dict[str, Any]], Any]] = {
    "full": lambda p: d.Normal(p["mean"], p["covariance"], "full", check_data=False),
    "diagonal": lambda p: _diagonal(p["mean"], p["variances"]),
    "spherical": lambda p: _diagonal(p["mean"], p["variance"].repeat(len(p["mean"]))),
    "exponential": lambda p: d.Exponential(1 / p["rate"][None], check_data=False),
    "gamma": lambda p: d.Gamma(p["shape"][None], 1 / p["scale"][None], check_data=False),
    "lognormal": lambda p: d.LogNormal(
        p["log_mean"][None], p["log_sd"][None] ** 2, "diag", check_data=False
    ),
    "bernoulli": lambda p: d.Bernoulli(p["probability"][None], check_data=False),
    "categorical": lambda p: d.Categorical(p["probabilities"][None], check_data=False),
    "poisson": lambda p: d.Poisson(p["rate"][None], check_data=False),
    "mixture": lambda p: GeneralMixtureModel(
        list(map(_diagonal, p["mean"], p["variances"])), p["weights"], check_data=False
    ),
}
"""The families that it has. Its Student t is a product of columns, which ours is not."""


def attempts(workload: Workload, job: str) -> Iterator[tuple[str, Attempt]]:
    if workload.family not in STATES or max(workload.lengths) > MOST_STEPS:
        return
    x, real = map(torch.tensor, workload.padded())
    x = x.long() if workload.family == "categorical" else x
    models = [_build(workload, model) for model in workload.models]
    yield "pomegranate", partial(_run, workload, job, models, x, real.sum(1) - 1)


def _run(workload: Workload, job: str, models: list[Any], x: Any, last: Any) -> Array:
    if job == "score":
        ends = [model.forward(x)[torch.arange(len(x)), last] for model in models]
        return np.asarray(torch.stack(ends, 1).logsumexp(2))
    if job == "viterbi":
        return _log_probability(workload.models[0], models[0], x, models[0].viterbi(x)[0].numpy())
    if job == "smooth":
        return np.asarray(models[0].predict_proba(x))
    model, scores = _build(workload, workload.models[0]), []
    for _ in range(workload.iterations):
        scores.append(model.summarize(x).sum().item())
        model.from_summaries()
    return np.array(scores)


def _log_probability(model: Model, built: Any, x: Any, path: Any) -> Array:
    emitted = sum(
        state.log_probability(x[0, path == index]).sum().item()
        for index, state in enumerate(built.distributions)
        if (path == index).any()
    )
    moves = np.log(model.transitions[path[:-1], path[1:]]).sum()
    return np.array([np.log(model.initial[path[0]]) + moves + emitted])


def _build(workload: Workload, model: Model) -> Any:
    states = [
        STATES[workload.family]({name: torch.tensor(v[k]) for name, v in model.emissions.items()})
        for k in range(model.states)
    ]
    edges, starts = torch.tensor(model.transitions), torch.tensor(model.initial)
    return DenseHMM(states, edges, starts, ends=torch.ones(model.states), check_data=False)
