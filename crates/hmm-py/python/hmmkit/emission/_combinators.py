"""Families that are made of others. They nest, and their parts keep their speed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .. import _native
from .._arguments import whole
from ._family import Family, Vector


@dataclass(frozen=True, eq=False, repr=False)
class Mixture(Family, name="mixture"):
    """A weighted sum of families of one width."""

    weights: Vector
    components: Sequence[Family]

    @classmethod
    def of(cls, count: int, family: Family) -> "Mixture":
        """A template for training, with this many components."""
        count = whole("count", count, least=1, most=_native.MAX_STATES)
        return cls([1 / count] * count, [family] * count)


@dataclass(frozen=True, eq=False, repr=False)
class Product(Family, name="product"):
    """Independent parts, each taking the next columns."""

    parts: Sequence[Family]


@dataclass(frozen=True, eq=False, repr=False)
class ZeroInflated(Family, name="zero-inflated"):
    """Extra zeros, around a family of "counts" or a "continuous" one."""

    zero_probability: float
    kind: Literal["counts", "continuous"]
    inner: Family


@dataclass(frozen=True, eq=False, repr=False)
class Frozen(Family, name="frozen"):
    """A state, or a part of one, that training leaves as it is."""

    inner: Family
