"""Times hmmkit and its peers on the same models and data, checks the answers, and prints ratios."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import with_dynamax
import with_hmmlearn
import with_pomegranate
from workload import Array, Attempt, Workload

PEERS = {"hmmlearn": with_hmmlearn, "dynamax": with_dynamax, "pomegranate": with_pomegranate}
EXPORT = ["cargo", "bench", "--quiet", "--bench", "export", "--"]
BUDGET_SECONDS = 0.7
TOLERANCE = 1e-6


def agrees(job: str, theirs: Array, ours: Array) -> bool:
    if job == "em":
        # Peers differ in priors and in what they re-estimate, so only the start must be equal.
        theirs, ours = theirs[:1], ours[:1]
    return bool(np.allclose(theirs.ravel(), ours, rtol=TOLERANCE, atol=TOLERANCE))


def measure(attempt: Attempt, job: str, ours: Array) -> tuple[float, bool]:
    """The best time of a warm attempt, and whether its answer is hmmkit's."""
    right = agrees(job, attempt(), ours)
    times: list[float] = []
    while sum(times) < BUDGET_SECONDS:
        start = time.perf_counter()
        attempt()
        times.append(time.perf_counter() - start)
    return min(times), right


def best_of(peer: str, workload: Workload, job: str) -> tuple[float, bool] | None:
    """The peer's fastest right form or, if it has none, its fastest wrong one."""
    results = []
    for name, attempt in PEERS[peer].attempts(workload, job):
        try:
            results.append(measure(attempt, job, workload.answers[job]))
        except (ValueError, RuntimeError, IndexError) as error:
            print(f"{name} fails: {str(error).splitlines()[0]}", file=sys.stderr)
    return min(results, key=lambda result: (not result[1], result[0]), default=None)


def compare(name: str, workload: Workload, job: str) -> bool:
    """Prints one row, and says whether any peer confirmed hmmkit's answer."""
    ours = workload.jobs[job]
    results = {peer: best_of(peer, workload, job) for peer in PEERS}
    timed = [result for result in results.values() if result]

    def ns(seconds: float) -> str:
        value = seconds / ours["units"] * 1e9
        return f"{value:.1f}" if value < 100 else f"{value:.0f}"

    cells = [name, job, ns(ours["f64"])]
    cells += [ns(r[0]) + ("" if r[1] else " (wrong)") if r else "" for r in results.values()]
    cells.append(f"**{min(seconds for seconds, _ in timed) / ours['f64']:.1f}x**" if timed else "")
    cells += [f"{ours['f64'] / ours['f32']:.2f}", f"{ours['one_thread'] / ours['f64']:.2f}"]
    print("| " + " | ".join(cells) + " |", flush=True)
    return not timed or any(right for _, right in timed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="all by default")
    parser.add_argument("--backend", help="portable, avx2 or avx512; the best by default")
    arguments = parser.parse_args()
    names = arguments.workloads or subprocess.check_output(EXPORT, text=True).split()
    backend = [arguments.backend] if arguments.backend else []

    header = ["Workload", "Job", "hmmkit", *PEERS, "Ratio", "f32 gain", "Threads gain"]
    print("| " + " | ".join(header) + " |\n|---|---|" + "--:|" * (len(header) - 2))
    unconfirmed = []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([*EXPORT, name, folder, *backend], check=True)
            workload = Workload.load(Path(folder))
        unconfirmed += [
            f"{name} {job}" for job in workload.jobs if not compare(name, workload, job)
        ]
    print(f"\nTimes are ns for each frame, and model or EM step. Back end: {workload.backend}.")
    if unconfirmed:
        sys.exit(f"No peer agrees with hmmkit on: {', '.join(unconfirmed)}")


if __name__ == "__main__":
    main()
