"""Times the Python package beside Rust, on the workloads of benches/export.rs.

It runs in the environment that benches/compare.sh makes, from the root of the repository:

    target/peers/bin/pip install .
    PYTHONPATH=benches/peers target/peers/bin/python crates/hmm-py/benches/overhead.py [WORKLOAD...]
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
from compare import BUDGET_SECONDS, EXPORT, PEERS, best_of
from numpy.testing import assert_allclose
from workload import Model, Workload

WORKLOADS = [
    *("words-full", "words-diag", "words-left-right-full", "words-left-right-diag", "many-short"),
    *("long", "genome", "wide", "huge", "banded", "fit", "mixture-fit", "tiny"),
]
# The two sides take turns, so that a slow spell of the machine falls on both.
ROUNDS = 3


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


def export(name: str) -> Workload:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*EXPORT, name, folder], check=True)
        return Workload.load(Path(folder))


def report(name: str) -> None:
    rounds: dict[str, list[tuple[float, float]]] = {}
    for _ in range(ROUNDS):
        workload = export(name)
        for job, rust in workload.jobs.items():
            call = attempt(workload, job)
            assert_allclose(np.ravel(call()), workload.answers[job], rtol=1e-9, atol=1e-9)
            rounds.setdefault(job, []).append((rust["f64"], best_seconds(call)))
    for job, times in rounds.items():
        scale = 1e9 / workload.jobs[job]["units"]
        rust_ns, python_ns = np.min(times, axis=0) * scale
        print(f"| {name} | {job} | {rust_ns:.1f} | {python_ns:.1f} | {python_ns / rust_ns:.2f} |")
        if name == "tiny":
            for peer in PEERS:
                results = filter(None, (best_of(peer, workload, job) for _ in range(ROUNDS)))
                peer_ns = min(results)[0] * scale
                print(f"| | {peer} | | {peer_ns:.1f} | {peer_ns / rust_ns:.2f} |")


def main() -> None:
    print("| Workload | Job | Rust | Python | Ratio |\n|---|---|--:|--:|--:|")
    for name in sys.argv[1:] or WORKLOADS:
        report(name)
    print("\nTimes are ns for each frame, and model or EM step.")


if __name__ == "__main__":
    main()
