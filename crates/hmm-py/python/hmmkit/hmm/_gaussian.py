"""Models of real numbers."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

import numpy as np

from .._arguments import Floats, one_of, shaped, whole
from .._native import MAX_STATES
from .._parameters import Values
from .._training import Extent
from ..emission import DiagonalGaussian, Family, Gaussian, Mixture, SphericalGaussian
from ._shared import ArrayHMM

CovarianceType: TypeAlias = Literal["spherical", "diag", "full", "tied"]

# The family of each covariance type, the field of its covariance, and the dimensions of that.
KINDS: dict[str, tuple[Any, str, int]] = {
    "spherical": (SphericalGaussian, "variance", 0),
    "diag": (DiagonalGaussian, "variances", 1),
    "full": (Gaussian, "covariance", 2),
    "tied": (Gaussian, "covariance", 2),
}


@dataclass(eq=False, repr=False, kw_only=True)
class Gaussians(ArrayHMM):
    covariance_type: CovarianceType = "diag"
    min_covar: float | None = None
    means_prior: Any = None
    means_weight: Any = None
    covars_prior: Any = None
    covars_weight: Any = None

    _UNUSED: ClassVar = {
        "min_covar": ((), "variance_floor, which follows the units of the data"),
        "means_prior": ((0,), "emission_prior"),
        "means_weight": ((0,), "emission_prior"),
        "covars_prior": ((0,), "emission_prior and variance_floor"),
        "covars_weight": ((0, 1), "emission_prior"),
    }

    def _kind(self) -> tuple[Any, str, int]:
        one_of("covariance_type", self.covariance_type, KINDS)
        return KINDS[self.covariance_type]

    def _gaussian(self, mean: Floats, covariance: Floats, group: str) -> Family:
        tied = group if self.covariance_type == "tied" else None
        gaussian: Family = self._kind()[0](mean, covariance, tied)
        return gaussian

    def _standard(self, width: int, group: str) -> Family:
        family, name, _ = self._kind()
        standard = family.standard(width)
        return self._gaussian(standard.mean, getattr(standard, name), group)

    def _covariances(self, covars: Floats, means: Floats) -> Floats:
        """A covariance for each of the `means`. A tied one serves the innermost list of them."""
        *lead, width = means.shape
        own = (width,) * self._kind()[2]
        if self.covariance_type != "tied":
            return shaped("covars_", covars, *lead, *own)
        shared = shaped("covars_", covars, *lead[:-1], *own)
        return np.broadcast_to(np.expand_dims(shared, -3), (*lead, *own))

    def _covars(self, gaussians: Sequence[Any]) -> Floats:
        """The reverse, for Gaussians that may be tied to each other."""
        covariances = np.array([getattr(gaussian, self._kind()[1]) for gaussian in gaussians])
        return np.array(covariances[0]) if self.covariance_type == "tied" else covariances


@dataclass(eq=False, repr=False)
class GaussianHMM(Gaussians):
    """A Gaussian for each of `n_components` states. See `BaseHMM` for the other arguments.

    `covariance_type` is "spherical", "diag", "full", or "tied" for one matrix that all share.

    Attributes
    ----------
    means_
        A row for each state.
    covars_
        A matrix for each state. Set it to that, or to a variance for each state ("spherical"), a
        row of them ("diag") or one matrix ("tied").

    Examples
    --------
    >>> model = GaussianHMM(2, "full").fit([1.1, 0.9, 1.0, 5.2, 4.8, 5.0])
    >>> model.means_.round(2).tolist()
    [[1.0], [5.0]]
    """

    covariance_type: CovarianceType = "diag"

    _EMISSION: ClassVar[dict[str, str]] = {"means_": "m", "_covars_": "c"}

    if TYPE_CHECKING:

        def __post_init__(self) -> None:
            self.means_: Floats
            self._covars_: Floats
            self.n_features: int

    @property
    def covars_(self) -> Floats:
        if self.covariance_type == "full" or self._covars_.ndim == 3:
            return self._covars_
        if self.covariance_type == "diag":
            return self._matrices(self._covars_, self._covars_.shape[-1])
        width = self._covars_.shape[-1] if self.covariance_type == "tied" else self.means_.shape[1]
        return self._matrices(self._covars_, width)

    @covars_.setter
    def covars_(self, covars: Any) -> None:
        self._covars_ = covars

    def _matrices(self, covars: Floats, width: int) -> Floats:
        """A copy with a matrix for each state. It is read-only, as a change would be lost."""
        if self.covariance_type == "tied":
            return np.broadcast_to(covars, (self._states(), width, width))
        matrices = covars.reshape(len(covars), -1, 1) * np.eye(width)
        matrices.flags.writeable = False
        return matrices

    def _compact(self, covars: Floats, states: int, width: int) -> Floats:
        """`covars` in the shape of their type, if they came as matrices or as rows of equals."""
        if self.covariance_type == "spherical" and covars.ndim == 2:
            covars = self._matrices(covars, width) if covars.shape[1] in (1, width) else covars
        if self.covariance_type == "full" or covars.shape != (states, width, width):
            return covars
        diagonals = covars.diagonal(axis1=1, axis2=2)
        forms = {"spherical": diagonals[:, 0], "diag": diagonals, "tied": covars[0]}
        compact: Floats = forms[self.covariance_type]
        if not np.array_equal(self._matrices(compact, width), covars):
            raise ValueError(f"covars_ has matrices that are not {self.covariance_type!r}")
        return compact

    def _emissions(self, values: Values) -> Sequence[Family]:
        self._kind()
        means = shaped("means_", values["means_"], self._states(), None)
        covariances = self._covariances(self._compact(values["_covars_"], *means.shape), means)
        return self._each_state(self._gaussian, means, covariances, ["all"] * len(means))

    def _values(self, emissions: Sequence[Any]) -> dict[str, Any]:
        means = np.array([gaussian.mean for gaussian in emissions])
        return {"means_": means, "_covars_": self._covars(emissions), "n_features": means.shape[1]}

    def _templates(self, extent: Extent) -> Sequence[Family]:
        return [self._standard(extent.width, "all")] * self._states()


@dataclass(eq=False, repr=False)
class GMMHMM(Gaussians):
    """A mixture of `n_mix` Gaussians for each state. See `BaseHMM` for the other arguments.

    `covariance_type` is "spherical", "diag", "full", or "tied" for one matrix in each state.

    Attributes
    ----------
    weights_, means_, covars_
        By state, and then by component, except that tied `covars_` are by state alone.
    """

    n_mix: int = 1
    _: KW_ONLY
    weights_prior: Any = None

    _EMISSION: ClassVar[dict[str, str]] = {"weights_": "w", "means_": "m", "covars_": "c"}
    _UNUSED: ClassVar = Gaussians._UNUSED | {"weights_prior": ((1,), "emission_prior")}

    if TYPE_CHECKING:

        def __post_init__(self) -> None:
            self.weights_: Floats
            self.means_: Floats
            self.covars_: Floats
            self.n_features: int

    def _emissions(self, values: Values) -> Sequence[Family]:
        def mixture(state: int, weights: Floats, means: Floats, covariances: Floats) -> Family:
            groups = [f"state {state}"] * len(means)
            return Mixture(weights, list(map(self._gaussian, means, covariances, groups)))

        lead = self._states(), whole("n_mix", self.n_mix, least=1)
        weights = shaped("weights_", values["weights_"], *lead)
        means = shaped("means_", values["means_"], *lead, None)
        covariances = self._covariances(values["covars_"], means)
        return self._each_state(mixture, range(len(means)), weights, means, covariances)

    def _values(self, emissions: Sequence[Any]) -> dict[str, Any]:
        means = np.array([[part.mean for part in mixture.components] for mixture in emissions])
        return {
            "weights_": np.array([mixture.weights for mixture in emissions]),
            "means_": means,
            "covars_": np.array([self._covars(mixture.components) for mixture in emissions]),
            "n_features": means.shape[2],
        }

    def _templates(self, extent: Extent) -> Sequence[Family]:
        count = whole("n_mix", self.n_mix, 1, MAX_STATES)
        return [
            Mixture.of(count, self._standard(extent.width, f"state {state}"))
            for state in range(self._states())
        ]
