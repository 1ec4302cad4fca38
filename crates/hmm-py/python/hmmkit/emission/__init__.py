"""What a state emits: the built-in families, the combinators, and callables of your own.

A family is checked when it is made, and never changes. Its fields are those of the model file.

>>> Mixture([0.25, 0.75], [Normal(0, 1), Exponential(rate=2)]).components[1]
Exponential(rate=2.0)

As a template for training, only its kind and width matter: `Gamma()`, `Gaussian.standard(3)`.
"""

from ._callables import Density, from_density, from_log_density
from ._combinators import Frozen, Mixture, Product, ZeroInflated
from ._continuous import (
    Beta,
    DiagonalGaussian,
    Exponential,
    Gamma,
    Gaussian,
    LogNormal,
    Normal,
    Regression,
    SphericalGaussian,
    StudentT,
    VonMises,
)
from ._discrete import Bernoulli, Categorical, Multinomial, NegativeBinomial, Poisson
from ._family import Emission, Family

__all__ = [
    "Bernoulli",
    "Beta",
    "Categorical",
    "Density",
    "DiagonalGaussian",
    "Emission",
    "Exponential",
    "Family",
    "Frozen",
    "Gamma",
    "Gaussian",
    "LogNormal",
    "Mixture",
    "Multinomial",
    "NegativeBinomial",
    "Normal",
    "Poisson",
    "Product",
    "Regression",
    "SphericalGaussian",
    "StudentT",
    "VonMises",
    "ZeroInflated",
    "from_density",
    "from_log_density",
]
