"""What inference and training give back."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from ._arguments import Floats, States


class Segment(NamedTuple):
    """A run of frames in one state."""

    state: int
    frames: range


class Path(NamedTuple):
    """A state for each frame, and the log of their joint probability with the frames."""

    log_probability: float
    states: States

    def segments(self) -> list[Segment]:
        """The path as runs of one state."""
        starts = np.flatnonzero(np.diff(self.states, prepend=-1)).tolist()
        frames = map(range, starts, [*starts[1:], len(self.states)])
        return list(map(Segment, self.states[starts].tolist(), frames))


class Filtered(NamedTuple):
    """What is known at each frame from that frame and the earlier ones.

    `surprises` is minus the log-density of each frame given the earlier ones, in nats, and
    `running_log_likelihood` is minus their sum so far in the sequence.
    """

    probabilities: Floats
    running_log_likelihood: Floats
    surprises: Floats


class Progress(NamedTuple):
    """Where training is: a start is about to take an iteration, on all the data or a sample."""

    start: int
    iteration: int
    objective: float
    on_sample: bool


class Start(NamedTuple):
    """How one start fared. One with fewer `collapses` beats one with a higher objective."""

    kind: str
    iterations: int
    objective: float
    collapses: int
    won: bool


class Repair(NamedTuple):
    """A state that these consecutive iterations found "floored" or "starved"."""

    state: int
    kind: str
    iterations: range


class Monitor(NamedTuple):
    """A report in hmmlearn's names."""

    history: list[float]
    iter: int
    converged: bool
    n_iter: int | None
    tol: float | None


@dataclass(frozen=True)
class Report:
    """How a fit came about.

    `log_likelihood` is that of the model that was returned. `objectives` has the winning start's
    objective before its first iteration and after each.
    """

    stop: Literal["converged", "iteration_limit", "objective_fell", "cancelled"]
    log_likelihood: float
    free_parameters: int
    frames: float
    aic: float
    bic: float
    repairs: list[Repair]
    objectives: list[float] = field(repr=False)
    starts: list[Start] = field(repr=False)

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> "Report":
        starts = [Start(*start) for start in fields["starts"]]
        repairs = [Repair(state, kind, range(*steps)) for state, kind, *steps in fields["repairs"]]
        return cls(**{**fields, "starts": starts, "repairs": repairs})
