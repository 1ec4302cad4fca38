"""Each family's log-densities and M-step as matrix products, for dynamax.

`p` maps parameters to arrays with a row for each state, `x` is frames by columns, and `w` is frames
by states.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp

Parameters = dict[str, Any]


class Family(NamedTuple):
    log_densities: Callable[[Parameters, Any], Any]
    update: Callable[[Parameters, Any, Any], Parameters]


def _average(features: Any, w: Any) -> Any:
    return w.T @ features / w.sum(0)[:, None]


def _diagonal(p: Parameters, x: Any) -> Any:
    mean, precision = p["mean"], 1 / p["variances"]
    constant = (mean**2 * precision + jnp.log(2 * jnp.pi / precision)).sum(1)
    return x @ (mean * precision).T - 0.5 * (x**2 @ precision.T + constant)


def _update_diagonal(_: Parameters, x: Any, w: Any) -> Parameters:
    mean = _average(x, w)
    return {"mean": mean, "variances": _average(x**2, w) - mean**2}


def _full(p: Parameters, x: Any) -> Any:
    states, width = p["mean"].shape
    whitening = jnp.linalg.inv(jnp.linalg.cholesky(p["covariance"]))
    z = (x @ whitening.reshape(-1, width).T).reshape(-1, states, width)
    z -= jnp.einsum("kij,kj->ki", whitening, p["mean"])
    log_det = jnp.log(jnp.diagonal(whitening, axis1=1, axis2=2)).sum(1)
    return log_det - 0.5 * ((z**2).sum(2) + width * jnp.log(2 * jnp.pi))


def _update_full(p: Parameters, x: Any, w: Any) -> Parameters:
    mean = _average(x, w)
    second = _average((x[:, :, None] * x[:, None, :]).reshape(len(x), -1), w)
    covariance = second.reshape(p["covariance"].shape) - mean[:, :, None] * mean[:, None, :]
    return {"mean": mean, "covariance": covariance}


FAMILIES = {
    "diagonal": Family(_diagonal, _update_diagonal),
    "full": Family(_full, _update_full),
}
