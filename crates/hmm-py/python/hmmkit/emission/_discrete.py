"""Families of symbols and counts, which are whole numbers in a frame.

Training adds `pseudocount` to the count of each outcome, so that an unseen one stays possible.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from .._arguments import States
from ._family import DEFAULT, Family, Vector


@dataclass(frozen=True, eq=False, repr=False)
class Bernoulli(Family, name="bernoulli"):
    """A 1 with this probability, and otherwise a 0."""

    probability: float = DEFAULT
    pseudocount: float = DEFAULT


@dataclass(frozen=True, eq=False, repr=False)
class Categorical(Family, name="categorical"):
    """One of several symbols, numbered from 0. `symbols` gives them names."""

    probabilities: Vector
    symbols: Sequence[str] | None = None
    pseudocount: float = DEFAULT

    @classmethod
    def uniform(cls, symbols: int) -> "Categorical":
        """A template for training, over this many symbols."""
        return cls._template(symbols=symbols)

    def encode(self, names: Iterable[str]) -> States:
        """The numbers of named symbols, as data.

        >>> Categorical([0.3, 0.2, 0.2, 0.3], symbols="ACGT").encode("GATT")
        array([2, 0, 3, 3])
        """
        numbers = {name: number for number, name in enumerate(self.symbols or ())}
        try:
            return np.fromiter(map(numbers.__getitem__, names), np.intp)
        except KeyError as error:
            raise ValueError(f"{error} is not one of the symbols {self.symbols}") from None


@dataclass(frozen=True, eq=False, repr=False)
class Multinomial(Family, name="multinomial"):
    """A column of counts for each outcome. With `trials`, a frame must have that total."""

    probabilities: Vector
    trials: int | None = None
    pseudocount: float = DEFAULT

    @classmethod
    def uniform(cls, outcomes: int) -> "Multinomial":
        """A template for training, over this many outcomes."""
        return cls._template(outcomes=outcomes)


@dataclass(frozen=True, eq=False, repr=False)
class Poisson(Family, name="poisson"):
    """Counts, with a mean and a variance of `rate`."""

    rate: float = DEFAULT


@dataclass(frozen=True, eq=False, repr=False)
class NegativeBinomial(Family, name="negative-binomial"):
    """Counts, with a variance of `mean + mean**2 / size`."""

    mean: float = DEFAULT
    size: float = DEFAULT
