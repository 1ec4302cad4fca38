"""A workload as benches/export.rs writes it, and the shape of a peer's attempt at it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

Attempt = Callable[[], Array]
"""Does a job once. It returns the scores (sequences by models), the log-probabilities of the best
paths, the smoothed probabilities, or the log-likelihood before each step of EM, as far as the peer
reports it."""


@dataclass
class Model:
    """One model. `emissions` maps each parameter to an array with a row for each state."""

    initial: Array
    transitions: Array
    emissions: dict[str, Array]

    @property
    def states(self) -> int:
        return len(self.initial)


@dataclass
class Workload:
    """Models, stacked frames, and hmmkit's times and answers for each job."""

    backend: str
    family: str
    models: list[Model]
    frames: Array
    lengths: list[int]
    iterations: int
    jobs: dict[str, dict[str, float]]
    answers: dict[str, Array]

    @staticmethod
    def load(folder: Path) -> "Workload":
        described = json.loads((folder / "workload.json").read_text())
        return Workload(
            backend=described["backend"],
            family=described["family"],
            models=[_model(model) for model in described["models"]],
            frames=np.fromfile(folder / "frames.f64", "<f8").reshape(-1, described["width"]),
            lengths=described["lengths"],
            iterations=described["iterations"],
            jobs=described["jobs"],
            answers={job: np.fromfile(folder / f"{job}.f64", "<f8") for job in described["jobs"]},
        )

    def sequences(self) -> list[Array]:
        return np.split(self.frames, np.cumsum(self.lengths)[:-1])

    def padded(self) -> tuple[Array, NDArray[np.bool_]]:
        """The sequences as one array, each repeating its last frame, and which frames are real."""
        longest = max(self.lengths)
        padded = [np.pad(x, ((0, longest - len(x)), (0, 0)), "edge") for x in self.sequences()]
        return np.stack(padded), np.arange(longest) < np.array(self.lengths)[:, None]


def _model(described: dict[str, Any]) -> Model:
    states = described["emissions"]
    emissions = {name: np.array([state[name] for state in states], float) for name in states[0]}
    return Model(np.array(described["initial"]), np.array(described["transitions"]), emissions)
