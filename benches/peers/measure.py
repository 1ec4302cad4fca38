"""Times one job through each of hmmkit's interfaces and each peer, and checks the answers."""

import importlib
import sys
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from workload import Array, Attempt, Workload

PEERS = ["hmmlearn", "dynamax", "pomegranate"]
TOLERANCES = {"f64": 1e-6, "f32": 2e-3}


class Timing(NamedTuple):
    seconds: float
    is_right: bool


def best_seconds(call: Callable[[], object], budget: float) -> float:
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def agrees(workload: Workload, job: str, theirs: Array, precision: str = "f64") -> bool:
    """Whether an answer is the one that Rust gave. Random answers pass."""
    ours, theirs = workload.jobs[job].answers, np.asarray(theirs)
    if ours.size == 0:
        return True
    if job == "smooth":
        theirs = (theirs if len(theirs) == len(ours) else theirs[workload.starts])[:, 0]
    elif job == "em":
        # Peers differ in priors and in what they re-estimate, so only the start must be equal.
        theirs, ours = (theirs[:1], ours[:1]) if theirs.ndim else (theirs, ours[-1:])
    elif theirs.ndim == 0:
        ours = ours.sum(keepdims=True)
    tolerance = TOLERANCES[precision]
    return bool(np.allclose(theirs.ravel(), ours, rtol=tolerance, atol=tolerance))


def best_of(
    attempts: Iterable[tuple[str, Attempt]], check: Callable[[Array], bool], budget: float
) -> Timing | None:
    """The fastest right form or, if there is none, the fastest wrong one."""
    timings = []
    for name, attempt in attempts:
        try:
            is_right = check(attempt())
            timings.append(Timing(best_seconds(attempt, budget), is_right))
        except (ValueError, RuntimeError, IndexError) as error:
            print(f"{name} fails: {str(error).splitlines()[0]}", file=sys.stderr)
    return min(timings, key=lambda timing: (not timing.is_right, timing.seconds), default=None)


def peer(name: str, workload: Workload, job: str, budget: float) -> Timing | None:
    attempts = importlib.import_module(f"with_{name}").attempts(workload, job)
    return best_of(attempts, lambda answer: agrees(workload, job, answer), budget)


def python(workload: Workload, job: str, precision: str, budget: float) -> Timing | None:
    attempts = importlib.import_module("with_python").attempts(workload, job, precision)
    return best_of(attempts, lambda answer: agrees(workload, job, answer, precision), budget)


def command(workload: Workload, job: str, precision: str, budget: float) -> Timing | None:
    if not (found := importlib.import_module("with_command").command(workload, job, precision)):
        return None
    run, answer = found
    return Timing(best_seconds(run, budget), agrees(workload, job, answer(), precision))
