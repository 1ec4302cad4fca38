"""The multiply-adds that a job needs, and how many this machine can do."""

import timeit
from typing import Any

import numpy as np
from workload import Workload

EXP = 14
"""The multiply-adds in an `exp` or a `ln` that is right to the last place."""

# How often a job goes through the moves, the densities, and an `exp` for each state.
PASSES = {"score": (1, 1, 1), "viterbi": (2, 1, 0), "smooth": (2, 1, 1), "em": (3, 2, 1)}


def share_of_peak(workload: Workload, job: str, seconds: float, peak: float) -> float | None:
    """What the job's arithmetic would take at `peak` GFLOP/s, over `seconds`."""
    if job not in PASSES:
        return None
    moves, densities, exps = PASSES[job]
    step = np.mean(
        [
            moves * np.count_nonzero(model["transitions"])
            + sum(densities * _density(state) + exps * EXP for state in model["emissions"])
            for model in (workload.described if job == "score" else workload.described[:1])
        ]
    )
    return float(2 * step * workload.jobs[job].units / (peak * 1e9) / seconds)


def _density(state: dict[str, Any]) -> int:
    width = np.size(state.get("mean", state.get("location", 0)))
    match state["family"]:
        case "gaussian" | "student-t":
            return width * (width + 3) // 2 + (EXP if state["family"] == "student-t" else 0)
        case "regression":
            return int(np.size(state["coefficients"]) + np.size(state["covariance"]))
        case "multinomial":
            return len(state["probabilities"])
        case "mixture":
            return EXP + sum(_density(component) + EXP for component in state["components"])
        case "product":
            return sum(map(_density, state["parts"]))
        case _:
            return _density(state["inner"]) if "inner" in state else 2 * width


def measured_peak() -> float:
    """GFLOP/s on all cores, as NumPy's product of two large matrices has them."""
    matrix = np.ones((2048, 2048))
    seconds = min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=9))
    return 2 * len(matrix) ** 3 / seconds / 1e9
