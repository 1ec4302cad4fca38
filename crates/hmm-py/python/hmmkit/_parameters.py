"""A model's parameters, which are attributes that users may set, and the Rust model behind them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar

import numpy as np

from . import _native
from ._arguments import Floats, floats, shaped, whole
from ._data import Columns
from ._estimator import Estimator
from ._native import Chain
from ._reader import Reader
from .emission import Emission

Self = TypeVar("Self", bound="Parameters")
Values: TypeAlias = Mapping[str, Any]

# The parameters of the chain, with their letters in `params` and `init_params`.
CHAIN = {"startprob_": "s", "transmat_": "t", "endprob_": "t"}


class NotFittedError(ValueError, AttributeError):
    """A model lacks parameters. It has the bases of scikit-learn's error of this name."""


class Compiled(NamedTuple):
    """The Rust model, and the bytes that the arrays of parameters had when it was built."""

    model: _native.Model
    reader: Reader
    emissions: Sequence[Emission]
    snapshots: list[bytearray]
    arrays: list[Any]


@dataclass(eq=False, repr=False, kw_only=True)
class Parameters(Estimator):
    n_jobs: int | None = None
    backend: str | None = None

    # The parameters of the emissions, with their letters.
    _EMISSION: ClassVar[dict[str, str]]

    def __new__(cls: type[Self], *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self.__dict__.update(_cache=None, _supplied={}, _fitted={})
        return self

    def _states(self) -> int:
        return whole("n_components", vars(self)["n_components"], 1, _native.MAX_STATES)

    def _emissions(self, values: Values) -> Sequence[Emission]:
        """The emissions that have these parameters."""
        raise NotImplementedError

    def _values(self, emissions: Sequence[Any]) -> dict[str, Any]:
        """The parameters that these emissions have."""
        raise NotImplementedError

    def _converted(self, name: str, value: Any) -> Any:
        return floats(name.lstrip("_"), value)

    def __setattr__(self, name: str, value: Any) -> None:
        state = self.__dict__
        state["_cache"] = None
        if name not in CHAIN and name not in self._EMISSION:
            return super().__setattr__(name, value)
        supplied = {other: one for other, one in state["_supplied"].items() if other != name}
        if value is None:
            state.pop(name, None)
        else:
            state[name] = supplied[name] = self._converted(name, value)
        state["_supplied"] = supplied
        state.pop("_free_in_fit", None)

    def __delattr__(self, name: str) -> None:
        setattr(self, name, None)
        self.__dict__.pop(name, None)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_cache": None}

    def __sklearn_is_fitted__(self) -> bool:
        return not self._absent()

    def __sklearn_clone__(self: Self) -> Self:
        """A copy with no fit. It keeps what the user supplied, which `clone` would drop."""
        clone = type(self)(**self.get_params(deep=False))
        for name, value in vars(self)["_supplied"].items():
            setattr(clone, name, value.copy() if isinstance(value, np.ndarray) else value)
        if self._EMISSION.keys() <= vars(self)["_supplied"].keys():
            names = {"feature_names_in_", "state_names_"} & vars(self).keys()
            vars(clone).update({name: vars(self)[name] for name in names})
        return clone

    @property
    def chain(self) -> Chain:
        """The chain that the parameters make, which has summaries such as `dwell_times`."""
        return self._compiled().model.chain

    def get_stationary_distribution(self) -> Floats:
        """The distribution that the transitions leave unchanged."""
        return self._chain(vars(self)).stationary()

    def _absent(self) -> list[str]:
        needed = ("transmat_", *self._EMISSION)
        return [name.lstrip("_") for name in needed if name not in vars(self)]

    def _columns(self) -> Columns:
        names = vars(self).get("feature_names_in_")
        return None if names is None else tuple(names)

    def _state_names(self) -> list[str] | None:
        names = vars(self).get("state_names_")
        return None if names is None else list(names)

    def _chain(self, values: Values) -> Chain:
        if "transmat_" not in values:
            raise NotFittedError(f"{type(self).__name__} has no transmat_: fit it, or set that")
        transitions = shaped("transmat_", values["transmat_"], self._states(), self._states())
        return Chain(transitions, values.get("startprob_"), values.get("endprob_"))

    def _compiled(self) -> Compiled:
        state = self.__dict__
        cache: Compiled | None = state["_cache"]
        # An array may have been changed in place. A bytearray compares with its memory.
        if cache is not None and cache.snapshots == cache.arrays:
            return cache
        if absent := self._absent():
            lacks = " or ".join(absent)
            raise NotFittedError(f"{type(self).__name__} has no {lacks}: fit it, or set them")
        parameters = [state.get(name) for name in (*CHAIN, *self._EMISSION)]
        arrays = [array for array in parameters if isinstance(array, np.ndarray)]
        snapshots = [bytearray(array.data) for array in arrays]
        chain, emissions = self._chain(state), self._emissions(state)
        reader = Reader(emissions, self._columns())
        model = reader.model(chain, emissions, self.backend)
        cache = Compiled(model, reader, emissions, snapshots, arrays)
        state["_cache"] = cache
        if "emissions_" not in self._EMISSION:
            state["n_features"] = self._values(emissions)["n_features"]
        return cache

    def _become(self, chain: Chain, emissions: Sequence[Emission], **attributes: Any) -> None:
        """Takes parameters that the user did not supply. An attribute of None is removed."""
        attributes |= {"startprob_": chain.initial, "transmat_": chain.transitions}
        attributes |= {"endprob_": chain.end, **self._values(emissions)}
        for name, value in attributes.items():
            self.__dict__.pop(name, None)
            if value is not None:
                self.__dict__[name] = value
        arrays = {name: attributes[name] for name in (*CHAIN, *self._EMISSION)}
        fitted = {name: one.copy() for name, one in arrays.items() if isinstance(one, np.ndarray)}
        self.__dict__.update(_cache=None, _fitted=fitted)


def names_array(columns: Sequence[str] | None) -> Any:
    """Names of columns as scikit-learn keeps them. They are read-only, as a model caches them."""
    return None if columns is None else np.broadcast_to(np.array(columns, object), len(columns))


def together(
    models: Sequence[Parameters], backend: str | None = None
) -> tuple[list[_native.Model], Reader]:
    """Rust models that can share their data, and its reader. `backend` overrides their own."""
    if len(models) == 1 and isinstance(models[0], Parameters):
        alone = models[0]._compiled()
        return [alone.model.with_backend(backend)], alone.reader
    if not models:
        raise ValueError("there are no models")
    for index, model in enumerate(models):
        if not isinstance(model, Parameters):
            raise TypeError(f"model {index} is {model!r}, but must be one of hmmkit's")
    compiled = [model._compiled() for model in models]
    named = [one.reader for one in compiled if one.reader.columns]
    reader = named[0] if named else compiled[0].reader
    if other := next((one for one in named if one.columns != reader.columns), None):
        raise ValueError(f"the models' columns differ: {reader.columns} and {other.columns}")
    if not any(one.reader.densities for one in compiled):
        return [one.model.with_backend(backend) for one in compiled], reader
    reader = Reader((emission for one in compiled for emission in one.emissions), reader.columns)
    return [
        reader.model(one.model.chain, one.emissions, backend or one.model.backend)
        for one in compiled
    ], reader
