"""Models of symbols and counts."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .._arguments import Floats, RandomState, States, floats, number, shaped, whole
from .._data import Array, Data
from .._parameters import Values
from .._training import Extent
from ..emission import Categorical, Family, Multinomial, Poisson, Product
from ._shared import ArrayHMM


class Counts(ArrayHMM):
    def _sample(
        self, n_samples: int, random_state: RandomState, initial: Floats | None
    ) -> tuple[Array, States]:
        frames, states = super()._sample(n_samples, random_state, initial)
        return frames.astype(np.int64), states


@dataclass(eq=False, repr=False, kw_only=True)
class CategoricalHMM(Counts):
    """One symbol a frame, numbered from 0. See `BaseHMM` for the other arguments.

    `n_features` is the number of symbols; by default, as many as the data's highest needs.
    `emissionprob_prior` is the concentration of a Dirichlet prior: one number, at least 1.

    Attributes
    ----------
    emissionprob_
        The probability of each symbol, with a row for each state.
    """

    n_features: int | None = None
    emissionprob_prior: float | None = None

    _EMISSION: ClassVar[dict[str, str]] = {"emissionprob_": "e"}
    _WIDTH: ClassVar[int | None] = 1

    if TYPE_CHECKING:

        def __post_init__(self) -> None:
            self.emissionprob_: Floats

    def __setattr__(self, name: str, value: Any) -> None:
        # A fit fills in `n_features`, which must not bind the next fit or a clone.
        if name == "n_features":
            vars(self)["_given_features"] = value
        super().__setattr__(name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | {"n_features": vars(self)["_given_features"]}

    def _symbols(self) -> int | None:
        given = vars(self)["_given_features"]
        return None if given is None else whole("n_features", given, least=1)

    def _with_prior(self, family: Categorical) -> Categorical:
        if self.emissionprob_prior is None:
            return family
        if not (prior := number("emissionprob_prior", self.emissionprob_prior)) >= 1:
            raise ValueError(f"emissionprob_prior is {prior}, but must be at least 1")
        return replace(family, pseudocount=prior - 1)

    def _emissions(self, values: Values) -> Sequence[Family]:
        rows = shaped("emissionprob_", values["emissionprob_"], self._states(), self._symbols())
        return self._each_state(lambda row: self._with_prior(Categorical(row)), rows)

    def _values(self, emissions: Sequence[Any]) -> dict[str, Any]:
        rows = np.array([family.probabilities for family in emissions])
        return {"emissionprob_": rows, "n_features": rows.shape[1]}

    def _extent(self, data: Data) -> Extent:
        highest = (np.max(one, where=np.isfinite(one), initial=0) for one in data.arrays)
        return super()._extent(data)._replace(highest=max(highest, default=0))

    def _templates(self, extent: Extent) -> Sequence[Family]:
        family = Categorical.uniform(self._symbols() or math.floor(extent.highest) + 1)
        return [self._with_prior(family)] * self._states()


@dataclass(eq=False, repr=False)
class MultinomialHMM(Counts):
    """A column of counts for each outcome. See `BaseHMM` for the other arguments.

    With `n_trials`, every frame must have that total, and the model can `sample`. For training it
    may also be a list with the total of each frame.

    Attributes
    ----------
    emissionprob_
        The probability of each outcome, with a row for each state.
    """

    n_trials: Any = None

    _EMISSION: ClassVar[dict[str, str]] = {"emissionprob_": "e"}

    if TYPE_CHECKING:

        def __post_init__(self) -> None:
            self.emissionprob_: Floats
            self.n_features: int

    def _family(self, probabilities: Any) -> Family:
        is_fixed = self.n_trials is not None and np.ndim(self.n_trials) == 0
        return Multinomial(probabilities, whole("n_trials", self.n_trials) if is_fixed else None)

    def _emissions(self, values: Values) -> Sequence[Family]:
        rows = shaped("emissionprob_", values["emissionprob_"], self._states(), None)
        return self._each_state(self._family, rows)

    def _values(self, emissions: Sequence[Any]) -> dict[str, Any]:
        rows = np.array([family.probabilities for family in emissions])
        return {"emissionprob_": rows, "n_features": rows.shape[1]}

    def _extent(self, data: Data) -> Extent:
        if np.ndim(self.n_trials) > 0 and data.frames:
            trials = shaped("n_trials", floats("n_trials", self.n_trials), data.frames)
            totals = np.concatenate([array.sum(axis=1) for array in data.arrays])
            for at in np.flatnonzero(abs(totals - trials) > 0)[:1]:
                raise ValueError(f"n_trials[{at}] is {trials[at]:g}, but X has {totals[at]:g}")
        return super()._extent(data)

    def _templates(self, extent: Extent) -> Sequence[Family]:
        return [self._family(Multinomial.uniform(extent.width).probabilities)] * self._states()


@dataclass(eq=False, repr=False)
class PoissonHMM(Counts):
    """Independent counts in each column. See `BaseHMM` for the arguments.

    Attributes
    ----------
    lambdas_
        The mean of each column, with a row for each state.
    """

    _: KW_ONLY
    lambdas_prior: Any = None
    lambdas_weight: Any = None

    _EMISSION: ClassVar[dict[str, str]] = {"lambdas_": "l"}
    _UNUSED: ClassVar = {
        "lambdas_prior": ((0,), "emission_prior"),
        "lambdas_weight": ((0,), "emission_prior"),
    }

    if TYPE_CHECKING:

        def __post_init__(self) -> None:
            self.lambdas_: Floats
            self.n_features: int

    def _emissions(self, values: Values) -> Sequence[Family]:
        rows = shaped("lambdas_", values["lambdas_"], self._states(), None)
        return self._each_state(lambda rates: _columns(list(map(Poisson, rates))), rows)

    def _values(self, emissions: Sequence[Any]) -> dict[str, Any]:
        rows = np.array([[one.rate for one in getattr(row, "parts", [row])] for row in emissions])
        return {"lambdas_": rows, "n_features": rows.shape[1]}

    def _templates(self, extent: Extent) -> Sequence[Family]:
        return [_columns([Poisson()] * extent.width)] * self._states()


def _columns(parts: Sequence[Family]) -> Family:
    return parts[0] if len(parts) == 1 else Product(parts)
