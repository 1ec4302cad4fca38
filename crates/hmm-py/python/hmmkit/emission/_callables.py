"""Emissions from Python functions, and from SciPy's frozen distributions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._arguments import Floats, floats
from .._data import Array
from ._family import Emission


class Density(Emission):
    """An emission that Python computes. Training leaves it as it is, and it cannot be saved."""

    def _log_densities(self, frames: Array) -> Floats:
        raise NotImplementedError

    def _draw(self, count: int, seed: int) -> Floats:
        raise ValueError(f"cannot sample from {self!r}")


def from_log_density(log_density: Callable[..., Any], /, **arguments: Any) -> Density:
    """An emission from `log_density(x, **arguments)`.

    It is first given all the frames at once: a 1-D array if they have one column, and otherwise a
    row each. If it cannot answer with a number for each, it is given them one at a time.

    >>> from hmmkit import HMM, Chain
    >>> def laplace(x, center):
    ...     return -abs(x - center) - np.log(2)
    >>> states = [from_log_density(laplace, center=0), from_log_density(laplace, center=5)]
    >>> HMM(states, Chain.ergodic(2, 0.9)).predict([0.2, -0.4, 5.1, 4.7])
    array([0, 0, 1, 1])
    """
    return Function(log_density, arguments, is_log=True)


def from_density(density: Callable[..., Any], /, **arguments: Any) -> Density:
    """As `from_log_density`, from the density itself. That underflows far out in the tails."""
    return Function(density, arguments, is_log=False)


def as_emission(name: str, given: Any) -> Emission:
    """A bare callable is a density, as is a pair of one and its keyword arguments."""
    match given:
        case Emission():
            return given
        case type():
            raise TypeError(f"{name} is the class {given.__name__}, but must be an instance")
        case (function, Mapping() as arguments) if callable(function):
            return from_density(function, **arguments)
    # SciPy's newer random variables have both methods.
    is_discrete = any(base.__name__ == "DiscreteDistribution" for base in type(given).__mro__)
    for method in ("logpmf",) if is_discrete else ("logpdf", "logpmf"):
        if hasattr(given, method):
            return Distribution(getattr(given, method), {}, True, given)
    if callable(given):
        return from_density(given)
    raise TypeError(f"{name} is {given!r}, but must be a family, a distribution or a callable")


@dataclass(frozen=True, eq=False)
class Function(Density):
    function: Callable[..., Any]
    arguments: dict[str, Any]
    is_log: bool

    def _log_densities(self, frames: Array) -> Floats:
        values = self._values(frames[:, 0] if frames.shape[1] == 1 else frames)
        # Rust names the frame at which a negative density becomes NaN.
        with np.errstate(divide="ignore", invalid="ignore"):
            return values if self.is_log else np.log(values)

    def _values(self, frames: Array) -> Floats:
        # On a square array, a function of one frame could give a number a column, and pass.
        is_square = frames.shape == (len(frames), len(frames))
        whole = np.concatenate([frames, frames[:1]]) if is_square else frames
        try:
            values = floats("the density", self.function(whole, **self.arguments))
        except (TypeError, ValueError, AttributeError, IndexError, AssertionError):
            # The ways in which a function of one frame refuses an array. A real fault comes again.
            return self._one_by_one(frames)
        if values.shape in ((len(whole),), (len(whole), 1)):
            return values.ravel()[: len(frames)]
        return self._one_by_one(frames)

    def _one_by_one(self, frames: Array) -> Floats:
        values = floats("the density", [self.function(x, **self.arguments) for x in frames])
        if values.size != len(frames):
            raise ValueError(f"{self!r} gave the shape {values.shape[1:]} for one frame")
        return values.ravel()

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", None) or repr(self.function)
        arguments = "".join(f", {name}={value!r}" for name, value in self.arguments.items())
        return f"from_{'log_' * self.is_log}density({name}{arguments})"


@dataclass(frozen=True, eq=False)
class Distribution(Function):
    """One of SciPy's, which can also sample."""

    distribution: Any

    @property
    def width(self) -> int | None:
        columns = getattr(self.distribution, "dim", None)
        return columns if isinstance(columns, int) else None

    def _draw(self, count: int, seed: int) -> Floats:
        generator = np.random.default_rng(seed)
        if hasattr(self.distribution, "rvs"):
            draws = self.distribution.rvs(size=count, random_state=generator)
        elif hasattr(self.distribution, "sample"):
            draws = self.distribution.sample(count, rng=generator)
        else:
            return super()._draw(count, seed)
        return floats("the draws", draws).reshape(count, -1)

    def __repr__(self) -> str:
        return repr(self.distribution)


@dataclass(frozen=True)
class Precomputed(Density):
    """Reads one state's column of a table of log-likelihoods."""

    state: int
    states: int = field(repr=False)

    @classmethod
    def table(cls, states: int) -> list["Precomputed"]:
        return [cls(state, states) for state in range(states)]

    @classmethod
    def is_table(cls, densities: list[Density]) -> bool:
        return densities == cls.table(len(densities))

    @property
    def width(self) -> int:
        return self.states

    def _log_densities(self, frames: Array) -> Floats:
        return frames[:, self.state]
