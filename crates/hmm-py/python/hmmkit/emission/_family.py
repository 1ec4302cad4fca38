"""What all families share. Each is a checked description, as the model file has it."""

from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np

from .. import _native
from .._arguments import Floats, floats, whole

Description: TypeAlias = dict[str, Any]
Vector: TypeAlias = Sequence[float] | Floats
Matrix: TypeAlias = Sequence[Vector] | Floats
AnyFamily = TypeVar("AnyFamily", bound="Family")

# Stands for a field that the caller left to the Rust library.
DEFAULT: Any = None
# The fields that hold other families, and those that hold neither families nor floats.
NESTED = ("inner", "components", "parts")
VERBATIM = ("tied", "kind", "symbols", "trials")

_FAMILIES: dict[str, type["Family"]] = {}


class Emission:
    """The distribution of what one state emits: a `Family` or a `Density`."""

    @property
    def width(self) -> int | None:
        """The number of columns in a frame, if it is known."""
        return None

    def _draw(self, count: int, seed: int) -> Floats:
        raise NotImplementedError


class Family(Emission):
    """A built-in family or a combinator of them. It can score, sample, train and be saved."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    _name: ClassVar[str]
    _description: Description

    def __init_subclass__(cls, name: str | None = None) -> None:
        if name:
            cls._name, _FAMILIES[name] = name, cls

    def __post_init__(self) -> None:
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        described = {name: _described(name, one) for name, one in given.items() if one is not None}
        description, self.__dict__["width"] = _native.checked({"family": self._name, **described})
        self._take(description)

    def _take(self, description: Description) -> None:
        values = {one.name: _value(one.name, description.get(one.name)) for one in fields(self)}
        self.__dict__.update(values, _description=description)

    @classmethod
    def _template(cls: type[AnyFamily], **sizes: int) -> AnyFamily:
        family = object.__new__(cls)
        family._take(_native.template(cls._name, [whole(*size) for size in sizes.items()]))
        return family

    @cached_property
    def width(self) -> int:
        """The number of columns in a frame."""
        return _native.checked(self._description)[1]

    def _draw(self, count: int, seed: int) -> Floats:
        alone = _native.Model(_native.Chain([[1.0]]), [self._description], (0, 0))
        return alone.sample(count, seed, None, None)[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Family) and self._description == other._description

    def __hash__(self) -> int:
        return hash(repr(self._description))

    def __reduce__(self) -> tuple[Any, ...]:
        return from_description, (self._description,)

    def __repr__(self) -> str:
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        shown = ", ".join(f"{name}={brief(value)}" for name, value in values if value is not None)
        return f"{type(self).__name__}({shown})"


def from_description(description: Description) -> Family:
    """The family of a description that came from Rust, and so needs no check."""
    family = object.__new__(_FAMILIES[description["family"]])
    family._take(description)
    return family


def brief(value: Any) -> str:
    """A repr on one line, which leaves out the middle of a long list or array."""
    if isinstance(value, np.ndarray):
        return " ".join(np.array2string(value, separator=", ", threshold=24, edgeitems=2).split())
    if isinstance(value, list | tuple):
        items = [*value[:2], ..., *value[-2:]] if len(value) > 8 else value
        return f"[{', '.join('...' if item is ... else brief(item) for item in items)}]"
    return repr(value)


def _described(name: str, value: Any) -> Any:
    if name == "inner":
        return _part(name, value)
    if name in NESTED:
        return [_part(f"{name}[{index}]", part) for index, part in enumerate(value)]
    if name == "symbols":
        return [str(symbol) for symbol in value]
    if name in VERBATIM:
        return whole(name, value) if name == "trials" else value
    array = floats(name, value)
    if not np.isfinite(array).all():
        at = np.unravel_index(np.isfinite(array).argmin(), array.shape)
        place = "".join(f"[{index}]" for index in at)
        raise ValueError(f"{name}{place} is {array[at]}, but must be finite")
    return array.tolist()


def _part(name: str, part: Any) -> Description:
    if not isinstance(part, Family):
        raise TypeError(f"{name} is {part!r}, but a combinator takes only built-in families")
    return part._description


def _value(name: str, described: Any) -> Any:
    if name in NESTED:
        is_one = name == "inner"
        return from_description(described) if is_one else tuple(map(from_description, described))
    if not isinstance(described, list):
        return described
    if name in VERBATIM:
        return tuple(described)
    array = np.array(described)
    array.flags.writeable = False
    return array
