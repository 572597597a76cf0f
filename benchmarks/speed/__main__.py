"""Oculi's speed beside the paper's pipeline and Ultralytics, in one run.

    python -m benchmarks.speed [SECTION...] [--photos FOLDER] [--out FOLDER]

Contenders take turns, round after round, and each figure is the median of its rounds. Use an idle machine.
Prints a Markdown table, and writes it with speed.json and speed.png. `make bench` also installs the peers.
"""

import argparse
import os
import re
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.speed import sections
from benchmarks.speed.bench import ROOT, Bench
from benchmarks.speed.files import find_photographs
from benchmarks.speed.report import describe_run, write_report

SECTIONS = ("throughput", "formats", "latency", "training", "evaluate", "ray", "memory")
TUNING = re.compile(
    r"(OMP|KMP|GOMP|MKL|OPENBLAS|MALLOC|THP|OPENCV)_.*|GLIBC_TUNABLES|LD_PRELOAD|PYTHONMALLOC"
)


def restart_untuned() -> None:
    """A shell's thread and allocator settings would change every figure. Some act before Python starts."""
    if (
        names := sorted(filter(TUNING.fullmatch, os.environ))
    ) and "OCULI_BENCH_RESTARTED" not in os.environ:
        print(f"Leaving out of the environment: {', '.join(names)}", file=sys.stderr, flush=True)
        kept = {name: value for name, value in os.environ.items() if name not in names}
        os.execve(
            sys.executable,
            [sys.executable, *sys.orig_argv[1:]],
            kept | {"OCULI_BENCH_RESTARTED": "1"},
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"{', '.join(SECTIONS)}. Default: not memory.",
    )
    parser.add_argument(
        "--photos", type=Path, help="JPEG photographs. Default: the example, at 8 to 12 megapixels."
    )
    parser.add_argument("--out", type=Path, default=ROOT / "runs/speed")
    parser.add_argument(
        "--peers", type=Path, default=ROOT / ".venv/peers", help="The environment with Ultralytics."
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="Multiplies every count.")
    arguments = parser.parse_args()
    names = arguments.sections or SECTIONS[:-1]
    if unknown := set(names) - set(SECTIONS):
        parser.error(f"no section {min(unknown)}: choose from {', '.join(SECTIONS)}")
    if {"throughput", "formats"} & set(names) and not (arguments.peers / "bin/python").exists():
        parser.error(f"no peers in {arguments.peers}: run `make bench`, which installs them")
    restart_untuned()

    with tempfile.TemporaryDirectory() as scratch, ExitStack() as running:
        photographs = find_photographs(arguments.photos, Path(scratch))
        bench = Bench(
            photographs, Path(scratch), arguments.peers, arguments.rounds, arguments.scale, running
        )
        run, results = describe_run(bench), []
        for name in names:
            print(f"Measuring {name}", file=sys.stderr, flush=True)
            with running:
                results += getattr(sections, name)(bench)
            table = write_report(
                arguments.out, run, results
            )  # a later section's failure loses nothing
    print(table)


main()
