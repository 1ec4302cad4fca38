"""hmmkit through its command: a whole process, which reads an `.npz` file and writes CSV."""

import subprocess
from collections.abc import Callable
from functools import cache

import hmmkit
import numpy as np
import pandas as pd
import with_python
from workload import Array, Workload, build

Command = tuple[Callable[[], object], Callable[[], Array]]
"""What runs it, and what then reads its answer."""


@cache
def _program() -> str:
    return build("build", "--release", "--package", "hmm-cli")


def command(workload: Workload, job: str, precision: str) -> Command | None:
    model, data, out = (workload.folder / name for name in ["models.json", "data.npz", "out"])
    np.savez(data, X=workload.frames, lengths=workload.lengths)
    several = len(workload.models) > 1
    steps = ["--max-iter", str(workload.iterations), "--tolerance", "0"]
    by_job: dict[str, list[object]] = {
        "score": ["classify" if several else "score", model],
        "viterbi": ["decode", model],
        "smooth": ["smooth", model],
        "em": ["fit", "--init", model, *steps, "-o", workload.folder / "fitted.json"],
    }
    if (words := by_job.get(job)) is None or (several and job != "score"):
        return None
    options = ["--quiet", "--precision", precision, "--backend", workload.backend]
    line = [_program(), *map(str, words), str(data), *options]

    def run() -> None:
        with out.open("wb") as file:
            subprocess.run(line, stdout=file, check=True)

    def answer() -> Array:
        if job == "em":
            return np.array(_score(workload, hmmkit.load(workload.folder / "fitted.json")))
        table = pd.read_csv(out).to_numpy()
        if job == "viterbi":
            return _is_best(workload, table[:, 2])
        columns = len(workload.models) if job == "score" else workload.models[0].states
        return np.asarray(table[:, -columns:], float)

    return run, answer


def _score(workload: Workload, model: hmmkit.HMM) -> float:
    return model.score(workload.frames, workload.lengths)


def _is_best(workload: Workload, states: Array) -> Array:
    """The command prints no score. Paths that are Python's, but for near ties, have Python's."""
    score, path = with_python.load(workload)[0].decode(workload.frames, workload.lengths)
    return np.array(score if np.mean(path == states) > 0.99 else np.nan)
