"""Times hmmkit and its peers on the same models and data, checks the answers, and prints ratios.

A WORKLOAD is a row of the table (all by default) or `draw-N`, with any changes after it:

    wide,states=100,frames=5000,family=full,jobs=score+em

The fields are jobs, family, models, states, width, moves, separation, missing, sequences, and
frames or shortest and longest. With --data it is a model file instead.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import measure
from arithmetic import measured_peak, share_of_peak
from report import Row, chart, header, line, summary
from workload import Workload, exporter

VARIANTS = ["f32", "one-thread", "avx2", "portable"]
EXTRAS = [*VARIANTS, "python", "command"]


def rows(name: str, arguments: argparse.Namespace) -> Iterator[Row]:
    precision, seconds, columns = arguments.precision, arguments.seconds, arguments.columns
    with tempfile.TemporaryDirectory() as folder:
        workload = Workload.export(
            Path(folder),
            workload=name,
            data=arguments.data,
            jobs=arguments.jobs,
            backend=arguments.backend,
            variants=sorted({precision} | {*VARIANTS} & set(columns)),
            seconds=seconds,
        )
        for job, rust in workload.jobs.items():
            timings: dict[str, measure.Timing | None] = {
                variant: measure.Timing(best, True) for variant, best in rust.seconds.items()
            }
            for column in columns:
                if column in measure.PEERS:
                    timings[column] = measure.peer(column, workload, job, seconds)
                elif column not in VARIANTS:
                    timings[column] = getattr(measure, column)(workload, job, precision, seconds)
            ours = rust.seconds[precision]
            shape = workload.shape if name.startswith("draw-") else None
            share = share_of_peak(workload, job, ours, arguments.peak)
            yield Row(name, shape, job, rust.units, ours, share, timings)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "benches/compare.sh", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )

    def words(text: str) -> list[str]:
        return text.split(",") if text else []

    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD")
    add("--data", help="your own sequences, in any format that the command reads")
    add("--draws", nargs=2, type=int, metavar=("FIRST", "COUNT"), help="random workloads")
    add("--jobs", type=words, help="in place of the workloads' own; see benches/common/jobs.rs")
    add("--backend", choices=["portable", "avx2", "avx512"], help="the best by default")
    add("--precision", choices=["f64", "f32"], default="f64", help="hmmkit's; peers keep f64")
    add("--columns", type=words, help=f"of {','.join(EXTRAS + measure.PEERS)}")
    add("--seconds", type=float, help="to spend on each timing")
    add("--peak", type=float, metavar="GFLOPS", help="of all cores; by default, NumPy's best")
    add("--chart", type=Path, metavar="SVG", help="draw the ratios")
    arguments = parser.parse_args()
    if arguments.columns is None:
        arguments.columns = ([] if arguments.draws else EXTRAS) + measure.PEERS
    if unknown := set(arguments.columns) - {*EXTRAS, *measure.PEERS}:
        parser.error(f"there is no column {unknown.pop()}")
    arguments.seconds = arguments.seconds or (0.15 if arguments.draws else 0.7)
    arguments.peak = arguments.peak or measured_peak()
    return arguments


def main() -> None:
    arguments = parse()
    first, count = arguments.draws or (0, 0)
    names = arguments.workloads + [f"draw-{seed}" for seed in range(first, first + count)]
    names = names or subprocess.check_output(exporter(), text=True).split()
    print(f"The peak is {arguments.peak:.0f} GFLOP/s. Times are ns for each frame,")
    print("and model or EM step; or for each byte that is loaded.\n")
    print(header(arguments.columns))
    table = []
    for name in names:
        try:
            for row in rows(name, arguments):
                print(line(row, arguments.columns), flush=True)
                table.append(row)
        except subprocess.CalledProcessError:
            sys.exit(f"hmmkit could not do {name}")
    if arguments.draws:
        print(summary(table, arguments.columns))
    if arguments.chart:
        chart(table, arguments.chart)
    if faults := [row.name for row in table if row.disagrees_with_itself]:
        sys.exit(f"hmmkit's interfaces disagree on: {', '.join(faults)}")


if __name__ == "__main__":
    main()
