"""Times the Python package beside Rust and hmmlearn, on the workloads of benches/export.rs.

Install the package and hmmlearn, then run this from the root of the repository:

    PYTHONPATH=benches/peers python crates/hmm-py/benches/overhead.py [WORKLOAD...]
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hmmkit
import numpy as np
import with_hmmlearn
from workload import Model, Workload

EXPORT = ["cargo", "bench", "--quiet", "--bench", "export", "--"]
WORKLOADS = [
    *("words-full", "words-diag", "words-left-right-full", "words-left-right-diag", "many-short"),
    *("long", "genome", "wide", "huge", "banded", "fit", "mixture-fit", "tiny"),
]
BUDGET_SECONDS = 0.7


def build(workload: Workload, model: Model) -> Any:
    settings: Any = {"n_components": model.states, "n_iter": workload.iterations, "tol": 0}
    given = model.emissions
    built: Any
    match workload.family:
        case "categorical":
            built = hmmkit.CategoricalHMM(**settings)
            built.emissionprob_ = given["probabilities"]
        case "mixture":
            built = hmmkit.GMMHMM(n_mix=given["weights"].shape[1], **settings)
            built.weights_, built.means_ = given["weights"], given["mean"]
            built.covars_ = given["variances"]
        case family:
            kind, field = with_hmmlearn.GAUSSIANS[family]
            built = hmmkit.GaussianHMM(covariance_type=kind, **settings)  # type: ignore[arg-type]
            built.means_, built.covars_ = given["mean"], given[field]
    built.startprob_, built.transmat_ = model.initial, model.transitions
    return built


def attempt(workload: Workload, job: str) -> Callable[[], Any]:
    """The call that a user would make for the job. It gives the numbers that Rust exported."""
    models = [build(workload, model) for model in workload.models]
    model, X = models[0], workload.frames
    lengths = np.array(workload.lengths) if len(workload.lengths) > 1 else None
    if len(models) > 1 or (job == "score" and lengths is not None):
        return lambda: hmmkit.score_matrix(models, X, lengths)
    return {
        "score": lambda: model.score(X),
        "viterbi": lambda: model.decode(X, lengths)[0],
        "smooth": lambda: model.predict_proba(X, lengths),
        "em": lambda: model.fit(X, lengths).report_.objectives,
    }[job]


def best_seconds(call: Callable[[], object]) -> float:
    began, best = time.perf_counter(), np.inf
    while (start := time.perf_counter()) < began + BUDGET_SECONDS:
        call()
        best = min(best, time.perf_counter() - start)
    return best


def compare(name: str, workload: Workload, job: str) -> None:
    call, rust = attempt(workload, job), workload.jobs[job]
    np.testing.assert_allclose(np.ravel(call()), workload.answers[job], rtol=1e-9, atol=1e-9)
    python = best_seconds(call)
    peer = min(best_seconds(form) for _, form in with_hmmlearn.attempts(workload, job))
    times = [f"{seconds / rust['units'] * 1e9:.1f}" for seconds in (rust["f64"], python)]
    ratios = [f"{python / rust['f64']:.2f}", f"{peer / python:.0f}x"]
    print(f"| {' | '.join([name, job, *times, *ratios])} |", flush=True)


def main() -> None:
    print("| Workload | Job | Rust | Python | Python / Rust | Gain on hmmlearn |")
    print("|---|---|--:|--:|--:|--:|")
    for name in sys.argv[1:] or WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([*EXPORT, name, folder], check=True)
            workload = Workload.load(Path(folder))
        for job in workload.jobs:
            compare(name, workload, job)
    print("\nTimes are ns for each frame, and model or EM step.")


if __name__ == "__main__":
    main()
