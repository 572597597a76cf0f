"""Oculi's speed beside Ultralytics with a process for each core, in one run.

    python -m benchmarks.speed [SECTION...] [--photos FOLDER]... [--out FOLDER]

Contenders take turns, round after round, and each figure is the median of its rounds. Use an idle
machine. Prints a Markdown table, and writes it with speed.json and speed.png. `make bench` also
installs the peer.
"""

import argparse
import os
import re
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.speed import features, sections
from benchmarks.speed.bench import ROOT, Bench
from benchmarks.speed.files import find_photographs
from benchmarks.speed.report import describe_run, write_report

SECTIONS = {
    "throughput": sections.throughput,
    "sets": sections.sets,
    "formats": sections.formats,
    "latency": sections.latency,
    "features": features.features,
    "training": sections.training,
    "evaluate": sections.evaluate,
    "ray": sections.ray,
    "memory": sections.memory,
}
TUNING = re.compile(
    r"(OMP|KMP|GOMP|MKL|OPENBLAS|MALLOC|THP|OPENCV)_.*|GLIBC_TUNABLES|LD_PRELOAD"
    r"|PYTHONMALLOC|PYTHONDONTWRITEBYTECODE"
)


def restart_untuned() -> None:
    """A shell's thread and allocator settings would change every figure. Some act before Python."""
    names = sorted(filter(TUNING.fullmatch, os.environ))
    if names and "OCULI_BENCH_RESTARTED" not in os.environ:
        print(f"Leaving out of the environment: {', '.join(names)}", file=sys.stderr, flush=True)
        kept = {name: value for name, value in os.environ.items() if name not in names}
        command = [sys.executable, *sys.orig_argv[1:]]
        os.execve(sys.executable, command, kept | {"OCULI_BENCH_RESTARTED": "1"})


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
        "--photos",
        type=Path,
        action="append",
        help="A set of JPEGs. The first serves every section, and all serve `sets`. "
        "Default: the example, at 8 to 12 megapixels.",
    )
    parser.add_argument("--out", type=Path, default=ROOT / "runs/speed")
    parser.add_argument(
        "--peers", type=Path, default=ROOT / ".venv/peers", help="The environment with Ultralytics."
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="Multiplies every count.")
    arguments = parser.parse_args()
    names = arguments.sections or list(SECTIONS)[:-1]
    if unknown := set(names) - set(SECTIONS):
        parser.error(f"no section {min(unknown)}: choose from {', '.join(SECTIONS)}")
    if {"throughput", "sets", "formats"} & set(names) and not (
        arguments.peers / "bin/python"
    ).exists():
        parser.error(f"no peers in {arguments.peers}: run `make bench`, which installs them")
    restart_untuned()

    with tempfile.TemporaryDirectory() as scratch, ExitStack() as running:
        folders = arguments.photos or [None]
        bench = Bench(
            sets={str(folder): find_photographs(folder, Path(scratch)) for folder in folders},
            scratch=Path(scratch),
            peers=arguments.peers,
            rounds=arguments.rounds,
            scale=arguments.scale,
            running=running,
        )
        run = describe_run(bench)
        results = []
        for name in names:
            print(f"Measuring {name}", file=sys.stderr, flush=True)
            with running:
                results += SECTIONS[name](bench)
            table = write_report(arguments.out, run, results)  # a later failure loses nothing
    print(table)


main()
