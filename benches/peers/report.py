"""The comparison as a Markdown table, a ranking and a chart."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from measure import PEERS, Timing

WORST = 12


@dataclass
class Row:
    """One job. `seconds` is hmmkit's time from Rust, and `shape` is given for a random draw."""

    name: str
    shape: dict[str, Any] | None
    job: str
    units: int
    seconds: float
    share: float | None
    timings: dict[str, Timing | None]

    @property
    def ratio(self) -> float | None:
        """Of the fastest peer, right or wrong, to hmmkit."""
        times = [timing.seconds for peer in PEERS if (timing := self.timings.get(peer))]
        return min(times) / self.seconds if times else None

    @property
    def disagrees_with_itself(self) -> bool:
        return any(t and not t.is_right for name, t in self.timings.items() if name not in PEERS)


def header(columns: list[str]) -> str:
    names = ["Workload", "Job", "Rust", *columns, "Ratio", "Of peak"]
    return f"| {' | '.join(names)} |\n|---|---|{'--:|' * (len(names) - 2)}"


def line(row: Row, columns: list[str]) -> str:
    def cell(timing: Timing | None) -> str:
        if timing is None:
            return ""
        ns = timing.seconds / row.units * 1e9
        return f"{ns:.{int(ns < 100)}f}" + " (wrong)" * (not timing.is_right)

    shape = (
        "{name}: {models} x {states} {moves}, {family} {width}, apart {separation}, "
        "missing {missing}, {sequences} of {shortest}-{longest}"
    )
    cells = [shape.format(**row.shape) if row.shape else row.name, row.job]
    cells += [cell(Timing(row.seconds, True)), *(cell(row.timings.get(name)) for name in columns)]
    cells += [f"**{row.ratio:.1f}x**" if row.ratio else "", f"{row.share:.0%}" if row.share else ""]
    return f"| {' | '.join(cells)} |"


def summary(rows: list[Row], columns: list[str]) -> str:
    """The worst rows by each measure."""
    parts = []
    for title, field in [("ratio", "ratio"), ("share of the peak", "share")]:
        ranked = sorted((r for r in rows if getattr(r, field)), key=lambda r: getattr(r, field))
        if values := [getattr(row, field) for row in ranked]:
            least, tenth, median = np.percentile(values, [0, 10, 50])
            parts.append(
                f"\nBy {title}, of {len(values)}: least {least:.3g}, a tenth under {tenth:.3g}, "
                f"median {median:.3g}.\n\n{header(columns)}"
            )
            parts += [line(row, columns) for row in ranked[:WORST]]
    return "\n".join(parts)


def chart(rows: list[Row], path: Path) -> None:
    """How many times as long as hmmkit each peer takes."""
    from matplotlib import pyplot, rcParams

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "hmmkit", "text.parse_math": False})
    figure, axes = pyplot.subplots(figsize=(8, 1.2 + 0.26 * len(rows)), layout="constrained")
    for peer, marker in zip(PEERS, "osD", strict=True):
        timings = [(y, row.timings.get(peer), row.seconds) for y, row in enumerate(rows)]
        points = [(timing.seconds / ours, y) for y, timing, ours in timings if timing]
        axes.scatter(*np.reshape(points, (-1, 2)).T, marker=marker, s=28, label=peer, zorder=3)
    axes.axvline(1, color="black", label="hmmkit")
    axes.set(xscale="log", xlabel="Time, as a multiple of hmmkit's", ylim=(len(rows), -1))
    axes.set_yticks(range(len(rows)), [f"{row.name}, {row.job}" for row in rows])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(color="0.9")
    figure.legend(loc="outside upper right", ncols=4, frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
