"""A workload as benches/export.rs times and writes it, and the shape of an attempt at it."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).parents[2]

Array = NDArray[np.float64]

Attempt = Callable[[], Array]
"""Does a job once. It returns the scores (sequences by models), the log-probabilities of the best
paths, the smoothed probabilities (of every frame, or of each first one), or the log-likelihood
before each step of EM."""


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
class Job:
    """What hmmkit found from Rust. `seconds` has the best time of each variant."""

    units: int
    seconds: dict[str, float]
    answers: Array


@dataclass
class Workload:
    """Models and stacked frames. `family` is empty if no peer could take the models."""

    folder: Path
    shape: dict[str, Any] | None
    backend: str
    described: list[dict[str, Any]]
    family: str
    models: list[Model]
    frames: Array
    lengths: list[int]
    iterations: int
    jobs: dict[str, Job]

    @staticmethod
    def export(folder: Path, **request: Any) -> "Workload":
        """Has Rust time a workload. `Request` in benches/export.rs lists the arguments."""
        subprocess.run([exporter(), json.dumps(request | {"folder": str(folder)})], check=True)
        found = json.loads((folder / "workload.json").read_text())
        file = json.loads((folder / "models.json").read_text())
        described = [one["model"] for one in file["classes"]] if "classes" in file else [file]
        families = {_family(state) for model in described for state in model["emissions"]}
        is_plain = len(families) == 1 and not any("end" in model for model in described)
        return Workload(
            folder=folder,
            shape=found["shape"],
            backend=found["backend"],
            described=described,
            family=families.pop() if is_plain else "",
            models=[_model(model, is_plain) for model in described],
            frames=np.fromfile(folder / "frames.f64", "<f8").reshape(-1, found["width"]),
            lengths=found["lengths"],
            iterations=found["iterations"],
            jobs={
                job["name"]: Job(job["units"], job["seconds"], np.array(job["answers"], float))
                for job in found["jobs"]
            },
        )

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.frames).any())

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """The first frame of each sequence."""
        return np.cumsum([0, *self.lengths[:-1]])

    def sequences(self) -> list[Array]:
        return np.split(self.frames, self.starts[1:])

    @cached_property
    def _groups(self) -> list[NDArray[np.intp]]:
        """Sequences whose lengths are within a factor of four."""
        sizes = np.log2(max(self.lengths) / np.array(self.lengths)) // 2
        return [np.flatnonzero(sizes == size) for size in np.unique(sizes)]

    def batches(self) -> list[tuple[Array, NDArray[np.bool_]]]:
        """Each group as one array, padded with last frames, and which of its frames are real."""
        batches = []
        for group in self._groups:
            lengths = np.array(self.lengths)[group, None]
            steps = np.arange(lengths.max())
            frames = self.starts[group, None] + np.minimum(steps, lengths - 1)
            batches.append((self.frames[frames], steps < lengths))
        return batches

    def in_order(self, parts: list[Array]) -> Array:
        """Joins the batches' results for each sequence."""
        if len(parts) == 1:
            return parts[0]
        return np.concatenate(parts)[np.argsort(np.concatenate(self._groups))]


def build(*arguments: str) -> str:
    """The path of the program that cargo builds with these arguments."""
    command = ["cargo", *arguments, "--quiet", "--message-format=json"]
    lines = subprocess.check_output(command, cwd=ROOT)
    return str([path for x in lines.splitlines() if (path := json.loads(x).get("executable"))][-1])


@cache
def exporter() -> str:
    return build("bench", "--no-run", "--bench", "export")


def _family(state: dict[str, Any]) -> str:
    name = "diagonal-gaussian" if state["family"] == "normal" else state["family"]
    inner = state.get(
        "components", state.get("parts", [state["inner"]] if "inner" in state else [])
    )
    names = ", ".join(dict.fromkeys(map(_family, inner)))
    return "tied " * ("tied" in state) + name + (f"({names})" if names else "")


def _parameters(state: dict[str, Any]) -> dict[str, Any]:
    """The numbers of a state and its parts. Those of components have a row for each."""
    if state["family"] == "normal":
        return {"mean": [state["mean"]], "variances": [state["sd"] ** 2]}
    ignored = ["family", "tied", "kind", "trials", "pseudocount", "symbols"]
    own = {name: value for name, value in state.items() if name not in ignored}
    for part in own.pop("parts", []) + ([own.pop("inner")] if "inner" in own else []):
        own |= _parameters(part)
    components = own.pop("components", None)
    return own | _stacked(components) if components else own


def _stacked(states: list[dict[str, Any]]) -> dict[str, Array]:
    rows = [_parameters(state) for state in states]
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def _model(described: dict[str, Any], is_plain: bool) -> Model:
    transitions = np.array(described["transitions"], float)
    initial = described.get("initial", np.full(len(transitions), 1 / len(transitions)))
    emissions = _stacked(described["emissions"]) if is_plain else {}
    return Model(np.array(initial, float), transitions, emissions)
