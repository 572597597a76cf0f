"""What the sections share: counts, scratch files, contenders' processes, and taking turns."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
ENVIRONMENT = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
"""As it was before Oculi loaded, so that no rival inherits Oculi's own tuning."""

Trial = Callable[[], float]
"""Does one round's work and returns its figure."""


@dataclass(frozen=True)
class Result:
    """A contender's rounds. Oculi's are compared with the rivals' of the same `measure`."""

    measure: str
    unit: str
    contender: str
    rounds: list[float]
    is_rival: bool = False

    @property
    def median(self) -> float:
        return statistics.median(self.rounds)


@dataclass(frozen=True)
class Bench:
    sets: dict[str, list[Path]]
    scratch: Path
    peers: Path
    rounds: int
    scale: float
    running: ExitStack
    """Ends servers and workers when a section does."""

    @property
    def photographs(self) -> list[Path]:
        """The first set."""
        return next(iter(self.sets.values()))

    def count(self, usual: int) -> int:
        return max(math.ceil(usual * self.scale), 2)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def copies(self, usual: int, files: Sequence[Path] = ()) -> list[Path]:
        """Links in a new folder, as many to each file, unless `scale` leaves too few for that."""
        folder = self.folder()
        files = files or self.photographs
        count = self.count(usual)
        if self.scale >= 1 or count > len(files):
            count = math.ceil(count / len(files)) * len(files)
        links = [folder / f"{number}{files[number % len(files)].suffix}" for number in range(count)]
        for number, link in enumerate(links):
            link.symlink_to(files[number % len(files)].resolve())
        return links

    def worker(self, module: str, *arguments: object, python: Path | None = None) -> "Worker":
        command = [
            python or sys.executable,
            "-m",
            f"benchmarks.speed.{module}",
            *map(str, arguments),
        ]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen(command, cwd=ROOT, env=ENVIRONMENT, **pipes)
        return Worker(self.running.enter_context(process))

    def compare(
        self,
        measure: str,
        unit: str,
        ours: dict[str, Trial],
        rivals: dict[str, Trial] | None = None,
        rounds: int = 0,
    ) -> list[Result]:
        """Everyone takes a turn in each round, so that a slow spell falls on all."""
        trials = ours | (rivals or {})
        results = [Result(measure, unit, name, [], name not in ours) for name in trials]
        for number in range(rounds or self.rounds):
            for result in results[:: -1 if number % 2 else 1]:
                result.rounds.append(trials[result.contender]())
        return results


class Worker:
    """A contender's process, which does a job for each line that it is sent. See `jobs.py`."""

    def __init__(self, process: subprocess.Popen) -> None:
        self.process = process

    def begin(self, job: object) -> None:
        print(json.dumps(job, default=str), file=self.process.stdin, flush=True)

    def wait(self) -> None:
        if not self.process.stdout.readline():
            sys.exit(f"{' '.join(map(str, self.process.args))} failed.")

    def do(self, job: object) -> None:
        self.begin(job)
        self.wait()


def rate(count: int, work: Callable[[], object]) -> Trial:
    return lambda: count / seconds(work)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
