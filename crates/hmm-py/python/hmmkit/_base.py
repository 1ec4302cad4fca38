"""What every model can do, once training is added to inference."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from . import _native
from ._arguments import Floats, States, floats, integers, shaped
from ._data import Data, columns_of
from ._reader import Reader
from ._results import Monitor, Report
from ._training import Callback, Plan, Training

Self = TypeVar("Self", bound="BaseHMM")


@dataclass(eq=False, repr=False, kw_only=True)
class BaseHMM(Training):
    """The base of `HMM`, `GaussianHMM` and the others. An argument of None leaves Rust's default.

    Data `X` is one sequence, with a row for each frame; or several, stacked with their `lengths`,
    in a list, or in a 3-D array. Results for each frame come stacked. NaN is a missing value.

    Parameters
    ----------
    n_iter, tol
        The most iterations of EM, and the gain still to come under which it stops.
    params
        The letters of what training changes: "s" for `startprob_`, "t" for `transmat_`, and the
        first letter of each parameter of the emissions. All by default.
    init_params
        The letters of what training takes anew from the data. By default, what you did not set.
    topology, with_end
        "ergodic" or "left-right"; and whether the chain gets end probabilities.
    starts, random_state
        How many starts race, and their seed.
    variance_floor
        The least variance of a state, as a fraction of the column's.
    startprob_prior, transmat_prior
        The concentrations of Dirichlet priors, at least 1.
    emission_prior
        How many frames' worth of the whole data each state also sees.
    stationary, viterbi, plain
        Start from the stationary distribution; train on best paths; run textbook EM `n_iter` times.
    algorithm
        The default of `decode`.
    verbose, n_jobs
        Whether to print each iteration, and the most threads to use.
    backend
        The SIMD instructions: "portable", "avx2" or "avx512". By default, the processor's best.

    Attributes
    ----------
    startprob_, transmat_, endprob_
        The chain. Set them, or fit them.
    report_
        How the last fit went.
    feature_names_in_, state_names_
        Names from a DataFrame or a model file. DataFrames are then read by these names.
    """

    if TYPE_CHECKING:
        # These are no arguments, so they stay out of the dataclass.
        def __post_init__(self) -> None:
            self.startprob_: Floats
            self.transmat_: Floats
            self.endprob_: Floats
            self.report_: Report
            self.feature_names_in_: Any
            self.state_names_: list[str]

    def __init_subclass__(cls) -> None:
        for hook in ("_init", "_compute_likelihood", "_compute_log_likelihood", "_do_mstep"):
            if hook in vars(cls):
                raise TypeError(f"hmmkit would never call {hook}; give `HMM` a callable instead")

    def fit(
        self: Self,
        X: Any,
        lengths: Any = None,
        *,
        weights: Any = None,
        states: Any = None,
        on_progress: Callback | None = None,
    ) -> Self:
        """Trains by EM. If that fails or is interrupted, the model stays as it was.

        `weights` has how many times each sequence counts. `states` has the state of each frame, or
        -1 where it is unknown, stacked or in a list for each sequence. `on_progress` is called
        before each iteration, from any thread, and ends training if it returns True.
        """
        reader, data = self._training_data(X, lengths)
        extent = self._extent(data)
        if weights is not None:
            weights = shaped("weights", floats("weights", weights), len(data.sizes())).tolist()
            weighted = float(np.dot(weights, data.sizes()))
            extent = extent._replace(frames=weighted) if 0 < weighted < math.inf else extent
        plan = self._plan(reader, data, extent, on_progress)
        known = None if states is None else _known_states(states, data.sizes())
        self._adopt(*plan.trainer.fit(data, weights, known, self.n_jobs), plan, reader)
        return self

    def fit_each(self: Self, X: Any, lengths: Any = None) -> list[Self | ValueError]:
        """A fitted copy for each sequence, or the error that its fit gave. They run in parallel."""
        reader, data = self._training_data(X, lengths)
        plan = self._shared_plan(reader, data, len(data.sizes()))
        fits = plan.trainer.fit_each(data, self.n_jobs)
        return [
            fit if isinstance(fit, ValueError) else self._fitted_copy(*fit, plan, reader)
            for fit in fits
        ]

    def fit_stepwise(
        self: Self, batches: Iterable[Any], on_progress: Callback | None = None
    ) -> Self:
        """Trains on minibatches, each of them an `X`, for a corpus that does not fit in memory.

        The first must be a fair sample, since starts race on it. `n_iter` and `tol` apply to that
        race; each later batch is one iteration. There is no `report_`.
        """
        if self.plain:
            raise ValueError("minibatches cannot take plain iterations")
        batches = iter(batches)
        first: Any = next(batches, [])
        reader, data = self._training_data(first, None)
        plan = self._plan(reader, data, self._extent(data), on_progress)
        later = chain([data], map(reader.read, batches))
        model = plan.trainer.fit_stepwise(lambda: next(later, None), self.n_jobs)
        self._adopt(model, None, plan, reader)
        return self

    def aic(self, X: Any, lengths: Any = None) -> float:
        """Akaike's criterion. Lower is better. Zeros and frozen parameters do not count."""
        return 2 * self._free_parameters() - 2 * self.score(X, lengths)

    def bic(self, X: Any, lengths: Any = None) -> float:
        """The Bayesian criterion, likewise."""
        compiled = self._compiled()
        data = compiled.reader.read(X, lengths)
        if not data.frames:
            raise ValueError("there are no frames to take the BIC of")
        score = compiled.model.log_likelihood(data, self.n_jobs)
        return self._free_parameters() * math.log(data.frames) - 2 * score

    @property
    def monitor_(self) -> Monitor:
        """`report_` in hmmlearn's names. A fit that ran out of iterations has not `converged`."""
        objectives, converged = self.report_.objectives, self.report_.stop == "converged"
        return Monitor(objectives, len(objectives) - 1, converged, self.n_iter, self.tol)

    def _free_parameters(self) -> int:
        # A probability that training drove to zero was free all the same.
        if "_free_in_fit" in vars(self):
            return int(vars(self)["_free_in_fit"])
        return self._compiled().model.free_parameters(self._freezing())

    def _training_data(self, X: Any, lengths: Any, many: bool = False) -> tuple[Reader, Data]:
        is_table = many and lengths is None and hasattr(X, "columns")
        reader = self._training_reader(None if is_table else columns_of(X))
        return reader, reader.read(X, lengths, many)

    def _shared_plan(self, reader: Reader, data: Data, fits: int) -> Plan:
        """One plan for this many fits, each to its share of the data."""
        extent = self._extent(data)
        return self._plan(reader, data, extent._replace(frames=extent.frames / max(fits, 1)))

    def _fitted_copy(
        self: Self, model: _native.Model, report: dict[str, Any], plan: Plan, reader: Reader
    ) -> Self:
        fitted = copy.copy(self)
        fitted._adopt(model, report, plan, reader)
        return fitted


def _known_states(states: Any, sizes: list[int]) -> list[States]:
    if np.ndim(next(iter(states), 0)) > 0:
        return [integers(f"states[{index}]", one, least=-1) for index, one in enumerate(states)]
    stacked = integers("states", states, least=-1)
    if len(stacked) != sum(sizes):
        raise ValueError(f"states has {len(stacked)} entries, but X has {sum(sizes)} frames")
    return np.split(stacked, np.cumsum(sizes))[:-1]
