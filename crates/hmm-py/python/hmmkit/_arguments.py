"""The types of arguments, and checks that name the argument and its value."""

import numbers
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
States: TypeAlias = NDArray[np.intp]
RandomState: TypeAlias = int | np.random.Generator | np.random.RandomState | None


def whole(name: str, value: Any, least: int = 0, most: int = 2**63 - 1) -> int:
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} is {value!r}, but must be a whole number")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} is {value}, but must be from {least} to {most}")
    return int(value)


def number(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} is {value!r}, but must be a number")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} is {value!r}, but must be one of {listed}")


def floats(name: str, value: Any) -> Floats:
    """An aligned array in C order. One that is so already is not copied."""
    try:
        array = np.asarray(value, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise not_numbers(name, error) from None
    return array if array.flags.aligned else array.copy()


def not_numbers(name: str, cause: Exception) -> Exception:
    kind = TypeError if isinstance(cause, TypeError) else ValueError
    return kind(f"{name} is not an array of numbers: {cause}")


def integers(name: str, value: Any, least: int) -> States:
    """A list of whole numbers. Floats will do if they are whole."""
    given = floats(name, value)
    if given.ndim != 1:
        raise ValueError(f"{name} is {given.ndim}-D, but must be 1-D")
    good = (given >= least) & (given < 2**53) & (given == np.floor(given))
    if not good.all():
        at = good.argmin()
        raise ValueError(f"{name}[{at}] is {given[at]:g}, but must be whole and at least {least}")
    return given.astype(np.intp)


def shaped(name: str, array: Floats, *shape: int | None) -> Floats:
    """`array`, if it has this shape. None stands for any length."""
    pairs = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(needed not in (None, found) for needed, found in pairs):
        needs = ", ".join("any" if length is None else str(length) for length in shape)
        raise ValueError(f"{name} has the shape {array.shape}, but needs ({needs})")
    return array


def seed(random_state: Any) -> int:
    """A number is its own seed. A generator gives one, and None takes one from NumPy's global."""
    if random_state is np.random:
        return seed(None)
    if isinstance(random_state, np.random.Generator | np.random.RandomState | None):
        return int.from_bytes((random_state or np.random).bytes(8), "little")
    return whole("random_state", random_state, most=2**64 - 1)
