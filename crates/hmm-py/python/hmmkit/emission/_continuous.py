"""Families of real numbers.

Training gives one covariance to all the Gaussians of a kind that have the same name in `tied`.
"""

from dataclasses import dataclass
from typing import Any

from .. import _native
from .._arguments import Floats, floats, whole
from .._data import as_floats, gather
from ._family import DEFAULT, Family, Matrix, Vector


@dataclass(frozen=True, eq=False, repr=False)
class Normal(Family, name="normal"):
    """A Gaussian of one column, with a mean and a standard deviation."""

    mean: float = DEFAULT
    sd: float = DEFAULT
    tied: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class SphericalGaussian(Family, name="spherical-gaussian"):
    """A Gaussian whose columns are independent, and share one variance."""

    mean: Vector
    variance: float
    tied: str | None = None

    @classmethod
    def standard(cls, width: int) -> "SphericalGaussian":
        """A template for training, over this many columns."""
        return cls._template(width=width)


@dataclass(frozen=True, eq=False, repr=False)
class DiagonalGaussian(Family, name="diagonal-gaussian"):
    """A Gaussian whose columns are independent."""

    mean: Vector
    variances: Vector
    tied: str | None = None

    @classmethod
    def standard(cls, width: int) -> "DiagonalGaussian":
        """A template for training, over this many columns."""
        return cls._template(width=width)


@dataclass(frozen=True, eq=False, repr=False)
class Gaussian(Family, name="gaussian"):
    """A Gaussian with a full covariance matrix."""

    mean: Vector
    covariance: Matrix
    tied: str | None = None

    @classmethod
    def standard(cls, width: int) -> "Gaussian":
        """A template for training, over this many columns."""
        return cls._template(width=width)


@dataclass(frozen=True, eq=False, repr=False)
class StudentT(Family, name="student-t"):
    """Student's t, whose tails are heavier the fewer degrees of freedom (`dof`) it has."""

    location: Vector
    scale_matrix: Matrix
    dof: float

    @classmethod
    def standard(cls, width: int) -> "StudentT":
        """A template for training, over this many columns."""
        return cls._template(width=width)


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Family, name="regression"):
    """Gaussian outputs about `intercept + coefficients @ inputs`. The inputs come first."""

    coefficients: Matrix
    intercept: Vector
    covariance: Matrix

    @classmethod
    def standard(cls, inputs: int, outputs: int) -> "Regression":
        """A template for training, over this many columns of each kind."""
        return cls._template(inputs=inputs, outputs=outputs)

    @staticmethod
    def lagged(sequence: Any, lags: int) -> Floats:
        """Frames for autoregression: the `lags` frames before each, nearest first, then itself.

        >>> Regression.lagged([1, 2, 3], 1).tolist()
        [[nan, 1.0], [1.0, 2.0], [2.0, 3.0]]
        """
        frames = as_floats(gather(sequence, [len(sequence)], None, None, many=False)).arrays[0]
        return _native.lagged(floats("sequence", frames), whole("lags", lags))


@dataclass(frozen=True, eq=False, repr=False)
class Exponential(Family, name="exponential"):
    """Waiting times, with a mean of `1 / rate`."""

    rate: float = DEFAULT


@dataclass(frozen=True, eq=False, repr=False)
class Gamma(Family, name="gamma"):
    """Positive numbers, with a mean of `shape * scale`."""

    shape: float = DEFAULT
    scale: float = DEFAULT


@dataclass(frozen=True, eq=False, repr=False)
class LogNormal(Family, name="log-normal"):
    """Positive numbers whose logarithm is normal."""

    log_mean: float = DEFAULT
    log_sd: float = DEFAULT


@dataclass(frozen=True, eq=False, repr=False)
class Beta(Family, name="beta"):
    """Proportions, with a mean of `alpha / (alpha + beta)`."""

    alpha: float = DEFAULT
    beta: float = DEFAULT


@dataclass(frozen=True, eq=False, repr=False)
class VonMises(Family, name="von-mises"):
    """Angles in radians."""

    mean: float = DEFAULT
    concentration: float = DEFAULT
