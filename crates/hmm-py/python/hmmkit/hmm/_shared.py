"""What hmmlearn's models share: arrays with a row for each state."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from .._arguments import one_of
from .._base import BaseHMM
from ..emission import Family


@dataclass(eq=False, repr=False, kw_only=True)
class ArrayHMM(BaseHMM):
    n_components: int = field(default=1, kw_only=False)
    implementation: Literal["log", "scaling"] | None = None

    # hmmlearn's arguments that hmmkit has no use for: the values that ask for nothing, and advice.
    _UNUSED: ClassVar[dict[str, tuple[tuple[float, ...], str]]] = {}

    def __setattr__(self, name: str, value: Any) -> None:
        # One algorithm is as exact as the first and faster than the second, so it serves both.
        if name == "implementation":
            one_of(name, value, (None, "log", "scaling"))
        super().__setattr__(name, value)

    def _options(self, frames: float) -> dict[str, Any]:
        for name, (neutral, advice) in self._UNUSED.items():
            if (value := getattr(self, name)) is not None and not np.isin(value, neutral).all():
                warnings.warn(f"hmmkit does not use {name}={value!r}; see {advice}", stacklevel=4)
        return super()._options(frames)

    def _each_state(self, family: Callable[..., Family], *rows: Iterable[Any]) -> list[Family]:
        families = []
        for state, parameters in enumerate(zip(*rows, strict=True)):
            try:
                families.append(family(*parameters))
            except ValueError as error:
                raise ValueError(f"state {state}: {error}") from None
        return families
