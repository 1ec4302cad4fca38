"""pomegranate: dense models on whole batches, in float64, with its input checks off."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from pomegranate import distributions
from pomegranate.hmm import DenseHMM
from workload import Array, Attempt, Model, Workload

torch.set_default_dtype(torch.float64)

MOST_STEPS = 100_000
"""It takes tens of microseconds for each step in Python, so longer sequences are left out."""


def attempts(workload: Workload, job: str) -> Iterator[tuple[str, Attempt]]:
    if max(workload.lengths) > MOST_STEPS:
        return
    x, real = map(torch.tensor, workload.padded())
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
        _state(workload.family, {name: torch.tensor(v[k]) for name, v in model.emissions.items()})
        for k in range(model.states)
    ]
    edges, starts = torch.tensor(model.transitions), torch.tensor(model.initial)
    return DenseHMM(states, edges, starts, ends=torch.ones(model.states), check_data=False)


def _state(family: str, p: dict[str, Any]) -> Any:
    if family == "full":
        return distributions.Normal(p["mean"], p["covariance"], "full", check_data=False)
    return distributions.Normal(p["mean"], p["variances"], "diag", check_data=False)
