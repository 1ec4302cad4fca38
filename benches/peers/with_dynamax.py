"""dynamax: its inference routines, jitted and mapped over sequences and models, in x64.

Emissions are written as matrix products, which is far faster than its own model classes.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from dynamax.hidden_markov_model import (
    hmm_filter,
    hmm_posterior_mode,
    hmm_posterior_sample,
    hmm_smoother,
)
from jax_families import FAMILIES, Family
from workload import Array, Attempt, Workload

jax.config.update("jax_enable_x64", True)

PATHS = 10
"""Sampled for each sequence."""


def attempts(workload: Workload, job: str) -> Iterator[tuple[str, Attempt]]:
    # Only frames that are wholly missing can be masked for any family.
    partly = workload.has_gaps and workload.frames.shape[1] > 1
    family = FAMILIES.get(workload.family + " with gaps" * partly)
    if family is None or len({model.states for model in workload.models}) > 1:
        return
    batches = [_batch(x, real, workload.has_gaps and not partly) for x, real in workload.batches()]
    models = [(model.initial, model.transitions, model.emissions) for model in workload.models]
    stacked = jax.tree.map(lambda *leaves: jnp.asarray(np.stack(leaves)), *models)
    first = jax.tree.map(lambda leaf: leaf[0], stacked)

    def attempt(work: Callable[..., Any], model: Any, finish: Callable[..., Array]) -> Attempt:
        compiled = jax.jit(lambda model, batches: [work(family, model, one) for one in batches])
        return lambda: finish([np.asarray(part) for part in compiled(model, batches)])

    jobs = {"viterbi": _viterbi, "filter": _filter, "sample-paths": _sample_paths}
    if job == "score":
        # Which way over the models is faster depends on the shape.
        yield "dynamax", attempt(_side_by_side, stacked, workload.in_order)
        if len(models) > 1:
            yield "dynamax, models in turn", attempt(_in_turn, stacked, workload.in_order)
    elif job == "smooth":
        yield "dynamax", attempt(_smooth, first, lambda parts: _first_rows(workload, parts))
    elif job == "em":
        em = jax.jit(partial(_em, workload.iterations, family))
        yield "dynamax", lambda: np.asarray(em(first, batches))
    elif job in jobs:
        finish = workload.in_order if job != "sample-paths" else lambda parts: parts[0]
        yield "dynamax", attempt(jobs[job], first, finish)


class Batch(NamedTuple):
    """Padded frames, and masks where they are needed: of the real frames, and of those seen."""

    x: Any
    real: Any
    seen: Any


def _batch(x: Array, real: Any, mask_gaps: bool) -> Batch:
    seen = real & ~np.isnan(x[..., 0]) if mask_gaps else real
    x = np.nan_to_num(x, nan=np.nanmin(x)) if mask_gaps else x
    return Batch(jnp.asarray(x), *(None if m.all() else jnp.asarray(m) for m in (real, seen)))


def _first_rows(workload: Workload, parts: list[Array]) -> Array:
    """A lone sequence's probabilities, or else those of each first frame."""
    return (
        parts[0][0] if len(workload.lengths) == 1 else workload.in_order([p[:, 0] for p in parts])
    )


def _table(family: Family, emissions: Any, batch: Batch) -> Any:
    """A frame that every state emits with probability one changes no score and no probability."""
    x = batch.x
    table = family.log_densities(emissions, x.reshape(-1, x.shape[2])).reshape(*x.shape[:2], -1)
    return table if batch.seen is None else jnp.where(batch.seen[..., None], table, 0)


def _each(routine: Callable[..., Any], family: Family, model: Any, batch: Batch) -> Any:
    initial, transitions, emissions = model
    return jax.vmap(partial(routine, initial, transitions))(_table(family, emissions, batch))


def _score(family: Family, model: Any, batch: Batch) -> Any:
    return _each(hmm_filter, family, model, batch).marginal_loglik


def _side_by_side(family: Family, models: Any, batch: Batch) -> Any:
    return jax.vmap(lambda model: _score(family, model, batch))(models).T


def _in_turn(family: Family, models: Any, batch: Batch) -> Any:
    return jax.lax.map(lambda model: _score(family, model, batch), models).T


def _filter(family: Family, model: Any, batch: Batch) -> Any:
    posterior = _each(hmm_filter, family, model, batch)
    return posterior.marginal_loglik * posterior.filtered_probs.sum(2).mean(1)


def _smooth(family: Family, model: Any, batch: Batch) -> Any:
    return _each(hmm_smoother, family, model, batch).smoothed_probs


def _sample_paths(family: Family, model: Any, batch: Batch) -> Any:
    def draw(key: Any) -> Any:
        return _each(partial(hmm_posterior_sample, key), family, model, batch)[1]

    return jax.vmap(draw)(jax.random.split(jax.random.key(0), PATHS))


def _viterbi(family: Family, model: Any, batch: Batch) -> Any:
    initial, transitions, emissions = model

    def best(table: Any, real: Any) -> Any:
        def moves(t: Any) -> Any:
            return jnp.where(real[t + 1], transitions, jnp.eye(len(initial)))

        given = (transitions, table) if real is None else (None, table, moves)
        path = hmm_posterior_mode(initial, *given)
        logs = jnp.log(transitions)[path[:-1], path[1:]]
        logs = logs if real is None else jnp.where(real[1:], logs, 0)
        return jnp.log(initial[path[0]]) + logs.sum() + table[jnp.arange(len(path)), path].sum()

    return jax.vmap(best)(_table(family, emissions, batch), batch.real)


def _em(iterations: int, family: Family, model: Any, batches: list[Batch]) -> Any:
    def flat(arrays: Iterable[Any]) -> Any:
        return jnp.concatenate([array.reshape(-1, array.shape[-1]) for array in arrays])

    def step(model: Any, _: None) -> tuple[Any, Any]:
        posteriors = [_each(hmm_smoother, family, model, batch) for batch in batches]
        weights = flat(
            one.smoothed_probs * (1 if batch.seen is None else batch.seen[..., None])
            for one, batch in zip(posteriors, batches, strict=True)
        )
        moves: Any = sum(one.trans_probs.sum(0) for one in posteriors)
        updated = (
            flat(one.smoothed_probs[:, 0] for one in posteriors).mean(0),
            moves / moves.sum(1, keepdims=True),
            family.update(model[2], flat(batch.x for batch in batches), weights),
        )
        return updated, sum(one.marginal_loglik.sum() for one in posteriors)

    return jax.lax.scan(step, model, length=iterations)[1]
