"""dynamax: its inference routines, jitted and mapped over sequences and models, in x64.

Emissions are written as matrix products, which is far faster than its own model classes.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from dynamax.hidden_markov_model import hmm_filter, hmm_posterior_mode, hmm_smoother
from jax_families import FAMILIES, Family
from workload import Array, Attempt, Workload

jax.config.update("jax_enable_x64", True)


def attempts(workload: Workload, job: str) -> Iterator[tuple[str, Attempt]]:
    family = FAMILIES[workload.family]
    x, real = map(jnp.asarray, workload.padded())
    models = [(model.initial, model.transitions, model.emissions) for model in workload.models]
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *models)
    first = jax.tree.map(lambda leaf: leaf[0], stacked)

    if job == "score":
        # Which way over the models is faster depends on the shape.
        def side_by_side(models: Any, x: Any) -> Any:
            return jax.vmap(lambda model: _score(family, model, x, real))(models).T

        def in_turn(models: Any, x: Any) -> Any:
            return jax.lax.map(lambda model: _score(family, model, x, real), models).T

        yield "dynamax", partial(_fetch, jax.jit(side_by_side), stacked, x)
        if len(models) > 1:
            yield "dynamax, models in turn", partial(_fetch, jax.jit(in_turn), stacked, x)
    else:
        em = partial(_em, workload.iterations)
        jobs: dict[str, Callable[..., Any]] = {"viterbi": _viterbi, "smooth": _smooth, "em": em}
        yield "dynamax", partial(_fetch, jax.jit(partial(jobs[job], family)), first, x)


def _fetch(compiled: Any, *arguments: Any) -> Array:
    return np.asarray(compiled(*arguments))


def _table(family: Family, emissions: Any, x: Any) -> Any:
    return family.log_densities(emissions, x.reshape(-1, x.shape[2])).reshape(*x.shape[:2], -1)


def _score(family: Family, model: Any, x: Any, real: Any) -> Any:
    initial, transitions, emissions = model
    # A frame that every state emits with probability one leaves the score as it was.
    table = jnp.where(real[..., None], _table(family, emissions, x), 0)
    return jax.vmap(lambda one: hmm_filter(initial, transitions, one).marginal_loglik)(table)


def _viterbi(family: Family, model: Any, x: Any) -> Any:
    initial, transitions, emissions = model
    table = _table(family, emissions, x)[0]
    path = hmm_posterior_mode(initial, transitions, table)
    moves = jnp.log(transitions)[path[:-1], path[1:]].sum()
    return (jnp.log(initial[path[0]]) + moves + table[jnp.arange(len(path)), path].sum())[None]


def _smooth(family: Family, model: Any, x: Any) -> Any:
    initial, transitions, emissions = model
    table = _table(family, emissions, x)[0]
    return hmm_smoother(initial, transitions, table).smoothed_probs


def _em(iterations: int, family: Family, model: Any, x: Any) -> Any:
    def step(model: Any, _: None) -> tuple[Any, Any]:
        initial, transitions, emissions = model
        smooth = jax.vmap(lambda table: hmm_smoother(initial, transitions, table))
        posterior = smooth(_table(family, emissions, x))
        moves = posterior.trans_probs.sum(0)
        weights = posterior.smoothed_probs.reshape(-1, len(initial))
        updated = (
            posterior.smoothed_probs[:, 0].mean(0),
            moves / moves.sum(1, keepdims=True),
            family.update(emissions, x.reshape(-1, x.shape[2]), weights),
        )
        return updated, posterior.marginal_loglik.sum()

    return jax.lax.scan(step, model, length=iterations)[1]
