"""Each library's error in the log-likelihood and the smoothed probabilities of the hard cases."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import with_dynamax
import with_hmmlearn
import with_pomegranate
import with_python
from workload import ROOT, Attempt, Workload

CASES = ["comeback", "far-outlier", "tiny-transition"]


def attempts(workload: Workload, job: str) -> Iterator[tuple[str, Attempt]]:
    yield from with_python.attempts(workload, job, "f64")
    for peer in [with_hmmlearn, with_dynamax, with_pomegranate]:
        yield from peer.attempts(workload, job)


def error(attempt: Attempt, exact: object) -> str:
    try:
        worst = np.abs(np.ravel(attempt()) - np.ravel(np.array(exact))).max()
    except ValueError:
        return "fails"
    return "NaN" if np.isnan(worst) else f"{worst:.{3 if worst > 1e-3 else 1}g}"


def main() -> None:
    cells: dict[str, list[str]] = {}
    for case in (ROOT / "tests/reference" / name for name in CASES):
        exact = json.loads((case / "expected.json").read_text())
        with tempfile.TemporaryDirectory() as folder:
            files = {"workload": str(case / "model.json"), "data": str(case / "data.csv")}
            workload = Workload.export(Path(folder), **files, jobs=[], variants=[], seconds=0)
            pairs = zip(attempts(workload, "score"), attempts(workload, "smooth"), strict=True)
            for (name, score), (_, smooth) in pairs:
                errors = error(score, exact["log_likelihood"]), error(smooth, exact["smoothed"])
                cells.setdefault(name, []).append(", ".join(errors))
    print(f"| | {' | '.join(CASES)} |\n|---|{'--:|' * len(CASES)}")
    for name, row in cells.items():
        print(f"| {name} | {' | '.join(row)} |")


if __name__ == "__main__":
    main()
