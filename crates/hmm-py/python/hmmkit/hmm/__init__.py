"""hmmlearn's models: change `from hmmlearn import hmm` to `from hmmkit import hmm`."""

from .._base import BaseHMM
from ._counts import CategoricalHMM, MultinomialHMM, PoissonHMM
from ._gaussian import GMMHMM, GaussianHMM

__all__ = ["GMMHMM", "BaseHMM", "CategoricalHMM", "GaussianHMM", "MultinomialHMM", "PoissonHMM"]
