"""Each family's log-densities and M-step as matrix products, for dynamax.

`p` maps parameters to arrays with a row for each state, `x` is frames by columns, and `w` is frames
by states. Where maximum likelihood needs iteration, the M-step is by moments, which costs less.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.special import gammaln, i0e, logsumexp

Parameters = dict[str, Any]


class Family(NamedTuple):
    log_densities: Callable[[Parameters, Any], Any]
    update: Callable[[Parameters, Any, Any], Parameters]


def _average(features: Any, w: Any) -> Any:
    return w.T @ features / w.sum(0)[:, None]


def _moments(x: Any, w: Any) -> tuple[Any, Any]:
    """The mean and variance of one column."""
    mean, square = _average(jnp.hstack([x, x**2]), w).T
    return mean, square - mean**2


def _diagonal(p: Parameters, x: Any) -> Any:
    mean, precision = p["mean"], 1 / p["variances"]
    constant = (mean**2 * precision + jnp.log(2 * jnp.pi / precision)).sum(1)
    return x @ (mean * precision).T - 0.5 * (x**2 @ precision.T + constant)


def _fit_diagonal(_: Parameters, x: Any, w: Any) -> Parameters:
    mean = _average(x, w)
    return {"mean": mean, "variances": _average(x**2, w) - mean**2}


def _diagonal_with_gaps(p: Parameters, x: Any) -> Any:
    mean, precision, (x, seen) = p["mean"], 1 / p["variances"], (jnp.nan_to_num(x), ~jnp.isnan(x))
    constants = mean**2 * precision + jnp.log(2 * jnp.pi / precision)
    return x @ (mean * precision).T - 0.5 * (x**2 @ precision.T + seen @ constants.T)


def _fit_diagonal_with_gaps(_: Parameters, x: Any, w: Any) -> Parameters:
    x, totals = jnp.nan_to_num(x), w.T @ ~jnp.isnan(x)
    mean = w.T @ x / totals
    return {"mean": mean, "variances": w.T @ x**2 / totals - mean**2}


def _spherical(p: Parameters, x: Any) -> Any:
    return _diagonal(p | {"variances": p["variance"][:, None] * jnp.ones(x.shape[1])}, x)


def _fit_spherical(p: Parameters, x: Any, w: Any) -> Parameters:
    fitted = _fit_diagonal(p, x, w)
    return {"mean": fitted["mean"], "variance": fitted["variances"].mean(1)}


def _distances(p: Parameters, x: Any) -> tuple[Any, Any]:
    """Squared Mahalanobis distances, and the log-determinant of each whitening matrix."""
    states, width = p["mean"].shape
    whitening = jnp.linalg.inv(jnp.linalg.cholesky(p["covariance"]))
    z = (x @ whitening.reshape(-1, width).T).reshape(-1, states, width)
    z -= jnp.einsum("kij,kj->ki", whitening, p["mean"])
    return (z**2).sum(2), jnp.log(jnp.diagonal(whitening, axis1=1, axis2=2)).sum(1)


def _full(p: Parameters, x: Any) -> Any:
    squared, log_det = _distances(p, x)
    return log_det - 0.5 * (squared + x.shape[1] * jnp.log(2 * jnp.pi))


def _fit_full(_: Parameters, x: Any, w: Any) -> Parameters:
    mean, width = _average(x, w), x.shape[1]
    second = _average((x[:, :, None] * x[:, None, :]).reshape(len(x), -1), w)
    covariance = second.reshape(-1, width, width) - mean[:, :, None] * mean[:, None, :]
    return {"mean": mean, "covariance": covariance}


def _tied(p: Parameters, x: Any) -> Any:
    whitening = jnp.linalg.inv(jnp.linalg.cholesky(p["covariance"][0]))
    unit = {"mean": p["mean"] @ whitening.T, "variances": jnp.ones_like(p["mean"])}
    return _diagonal(unit, x @ whitening.T) + jnp.log(jnp.diag(whitening)).sum()


def _fit_tied(p: Parameters, x: Any, w: Any) -> Parameters:
    mean = _average(x, w)
    shared = (x.T @ x - mean.T * w.sum(0) @ mean) / len(x)
    return {"mean": mean, "covariance": jnp.broadcast_to(shared, p["covariance"].shape)}


def _student_distances(p: Parameters, x: Any) -> tuple[Any, Any]:
    return _distances({"mean": p["location"], "covariance": p["scale_matrix"]}, x)


def _student(p: Parameters, x: Any) -> Any:
    (squared, log_det), dof, width = _student_distances(p, x), p["dof"], x.shape[1]
    constant = gammaln((dof + width) / 2) - gammaln(dof / 2) - width / 2 * jnp.log(jnp.pi * dof)
    return log_det + constant - (dof + width) / 2 * jnp.log1p(squared / dof)


def _fit_student(p: Parameters, x: Any, w: Any) -> Parameters:
    w *= (p["dof"] + x.shape[1]) / (p["dof"] + _student_distances(p, x)[0])
    return p | dict(zip(["location", "scale_matrix"], _fit_full(p, x, w).values(), strict=True))


def _regression(p: Parameters, x: Any) -> Any:
    residual = x[:, -1:] - x[:, :-1] @ p["coefficients"][:, 0].T - p["intercept"][:, 0]
    variance = p["covariance"][:, 0, 0]
    return -0.5 * (residual**2 / variance + jnp.log(2 * jnp.pi * variance))


def _fit_regression(p: Parameters, x: Any, w: Any) -> Parameters:
    mean, joint = _fit_full(p, x, w).values()
    slopes = jnp.linalg.solve(joint[:, :-1, :-1], joint[:, :-1, -1:])[..., 0]
    return {
        "coefficients": slopes[:, None],
        "intercept": (mean[:, -1] - (slopes * mean[:, :-1]).sum(1))[:, None],
        "covariance": (joint[:, -1, -1] - (slopes * joint[:, :-1, -1]).sum(1))[:, None, None],
    }


def _gamma(p: Parameters, x: Any) -> Any:
    shape, scale = p["shape"], p["scale"]
    return jnp.log(x) * (shape - 1) - x / scale - (shape * jnp.log(scale) + gammaln(shape))


def _fit_gamma(_: Parameters, x: Any, w: Any) -> Parameters:
    mean, variance = _moments(x, w)
    return {"shape": mean**2 / variance, "scale": variance / mean}


def _log_normal(p: Parameters, x: Any) -> Any:
    normal = {"mean": p["log_mean"][:, None], "variances": p["log_sd"][:, None] ** 2}
    return _diagonal(normal, jnp.log(x)) - jnp.log(x)


def _fit_log_normal(_: Parameters, x: Any, w: Any) -> Parameters:
    mean, variance = _moments(jnp.log(x), w)
    return {"log_mean": mean, "log_sd": jnp.sqrt(variance)}


def _beta(p: Parameters, x: Any) -> Any:
    a, b = p["alpha"], p["beta"]
    return jnp.hstack([jnp.log(x), jnp.log1p(-x)]) @ jnp.stack([a - 1, b - 1]) - (
        gammaln(a) + gammaln(b) - gammaln(a + b)
    )


def _fit_beta(_: Parameters, x: Any, w: Any) -> Parameters:
    mean, variance = _moments(x, w)
    total = mean * (1 - mean) / variance - 1
    return {"alpha": mean * total, "beta": (1 - mean) * total}


def _unit(angles: Any) -> Any:
    return jnp.hstack([jnp.cos(angles), jnp.sin(angles)])


def _von_mises(p: Parameters, x: Any) -> Any:
    k = p["concentration"]
    return (_unit(x) @ _unit(p["mean"][:, None]).T - 1) * k - jnp.log(2 * jnp.pi * i0e(k))


def _fit_von_mises(_: Parameters, x: Any, w: Any) -> Parameters:
    cos, sin = _average(_unit(x), w).T
    r = jnp.hypot(cos, sin)
    return {"mean": jnp.arctan2(sin, cos), "concentration": r * (2 - r**2) / (1 - r**2)}


def _log_gamma_of_counts(x: Any, offset: Any) -> Any:
    """`gammaln(x + offset)`, from a table."""
    return gammaln(jnp.arange(2048.0)[:, None] + offset)[x[:, 0].astype(int)]


def _poisson(p: Parameters, x: Any) -> Any:
    return x * jnp.log(p["rate"]) - p["rate"] - _log_gamma_of_counts(x, 1)


def _negative_binomial(p: Parameters, x: Any) -> Any:
    size, q = p["size"], p["mean"] / (p["mean"] + p["size"])
    choose = _log_gamma_of_counts(x, size) - _log_gamma_of_counts(x, 1) - gammaln(size)
    return choose + x * jnp.log(q) + size * jnp.log1p(-q)


def _fit_negative_binomial(_: Parameters, x: Any, w: Any) -> Parameters:
    mean, variance = _moments(x, w)
    return {"mean": mean, "size": mean**2 / jnp.maximum(variance - mean, 1e-3)}


def _fit_categorical(p: Parameters, x: Any, w: Any) -> Parameters:
    return {"probabilities": _average(x == jnp.arange(p["probabilities"].shape[1]), w)}


def _multinomial(p: Parameters, x: Any) -> Any:
    cells = _log_gamma_of_counts(x.reshape(-1, 1), 1).reshape(x.shape).sum(1, keepdims=True)
    total = _log_gamma_of_counts(x.sum(1, keepdims=True), 1)
    return x @ jnp.log(p["probabilities"]).T + total - cells


def _fit_multinomial(_: Parameters, x: Any, w: Any) -> Parameters:
    counts = w.T @ x
    return {"probabilities": counts / counts.sum(1, keepdims=True)}


def _components(p: Parameters, x: Any) -> Any:
    flat = {name: p[name].reshape(-1, x.shape[1]) for name in ["mean", "variances"]}
    return _diagonal(flat, x).reshape(-1, *p["weights"].shape) + jnp.log(p["weights"])


def _fit_mixture(p: Parameters, x: Any, w: Any) -> Parameters:
    shares = jax.nn.softmax(_components(p, x), 2) * w[..., None]
    fitted = _fit_diagonal(p, x, shares.reshape(len(x), -1))
    weights = shares.sum(0) / w.sum(0)[:, None]
    return {name: values.reshape(p[name].shape) for name, values in fitted.items()} | {
        "weights": weights
    }


def _movement(p: Parameters, x: Any) -> Any:
    step, zeros = x[:, :1], p["zero_probability"]
    moved = jnp.log1p(-zeros) + _gamma(p, step)
    return jnp.where(step == 0, jnp.log(zeros), moved) + _von_mises(p, x[:, 1:])


def _fit_movement(p: Parameters, x: Any, w: Any) -> Parameters:
    step = x[:, :1]
    zeros = {"zero_probability": _average(step == 0, w)[:, 0]}
    return zeros | _fit_gamma(p, step, w * (step > 0)) | _fit_von_mises(p, x[:, 1:], w)


FAMILIES = {
    "gaussian": Family(_full, _fit_full),
    "diagonal-gaussian": Family(_diagonal, _fit_diagonal),
    "diagonal-gaussian with gaps": Family(_diagonal_with_gaps, _fit_diagonal_with_gaps),
    "spherical-gaussian": Family(_spherical, _fit_spherical),
    "tied gaussian": Family(_tied, _fit_tied),
    "student-t": Family(_student, _fit_student),
    "regression": Family(_regression, _fit_regression),
    "exponential": Family(
        lambda p, x: jnp.log(p["rate"]) - x * p["rate"],
        lambda _, x, w: {"rate": 1 / _average(x, w)[:, 0]},
    ),
    "gamma": Family(_gamma, _fit_gamma),
    "log-normal": Family(_log_normal, _fit_log_normal),
    "beta": Family(_beta, _fit_beta),
    "von-mises": Family(_von_mises, _fit_von_mises),
    "bernoulli": Family(
        lambda p, x: jnp.where(x == 1, jnp.log(p["probability"]), jnp.log1p(-p["probability"])),
        lambda _, x, w: {"probability": _average(x, w)[:, 0]},
    ),
    "categorical": Family(
        lambda p, x: jnp.log(p["probabilities"]).T[x[:, 0].astype(int)], _fit_categorical
    ),
    "multinomial": Family(_multinomial, _fit_multinomial),
    "poisson": Family(_poisson, lambda _, x, w: {"rate": _average(x, w)[:, 0]}),
    "negative-binomial": Family(_negative_binomial, _fit_negative_binomial),
    "mixture(diagonal-gaussian)": Family(
        lambda p, x: logsumexp(_components(p, x), 2), _fit_mixture
    ),
    "product(zero-inflated(gamma), von-mises)": Family(_movement, _fit_movement),
}
