"""Hidden Markov models that are fast and exact at once.

>>> from hmmkit import GaussianHMM
>>> X = [0.1, -0.2, 0.0, 5.1, 4.8, 5.0, 0.2, -0.1]
>>> GaussianHMM(n_components=2).fit(X).predict(X)
array([0, 0, 0, 1, 1, 1, 0, 0])

`hmmkit.hmm` has hmmlearn's models, `HMM` takes any of `hmmkit.emission`, and `HMMClassifier` tells
sequences apart. `hmmkit.stream` follows live data, and `hmmkit.dask` works on a cluster.
"""

from . import emission, hmm, stream
from ._base import BaseHMM
from ._classifier import HMMClassifier, score_matrix
from ._data import Constrained
from ._file import load
from ._model import HMM
from ._native import VERSION, Chain
from ._results import Filtered, Path, Progress, Report
from ._selection import Selection, align_states, select_states
from .hmm import GMMHMM, CategoricalHMM, GaussianHMM, MultinomialHMM, PoissonHMM

__version__ = VERSION

__all__ = [
    "GMMHMM",
    "HMM",
    "BaseHMM",
    "CategoricalHMM",
    "Chain",
    "Constrained",
    "Filtered",
    "GaussianHMM",
    "HMMClassifier",
    "MultinomialHMM",
    "Path",
    "PoissonHMM",
    "Progress",
    "Report",
    "Selection",
    "align_states",
    "emission",
    "hmm",
    "load",
    "score_matrix",
    "select_states",
    "stream",
]
