"""What is measured. At `--scale 1`, the counts give each contender a few seconds a round."""

import itertools
import sys
from functools import partial
from pathlib import Path

from benchmarks.speed import contenders
from benchmarks.speed.bench import Bench, Result, Trial, rate, seconds
from benchmarks.speed.contenders import (
    OCULI,
    PEER,
    answer_times,
    peer,
    predict,
    through,
)
from benchmarks.speed.files import FORMATS, converted, disc_crops

RATE = "photographs a second"
BATCH = 24
PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e6)
"""
"""A process's peak includes its parent's, so a small one starts the command."""


def throughput(bench: Bench) -> list[Result]:
    """Every interface, on the first set."""
    many = bench.copies(600)
    some = bench.copies(192)
    few = bench.copies(48)
    ours = {
        "Python API": through([bench.worker("api")], some),
        f"oculi predict, {len(many)} files": predict(bench, many, out=False),
        f"oculi predict --out, {len(many)} files": predict(bench, many),
        "Server": contenders.many_clients(bench, some),
        "DICOM node": contenders.dicom_node(bench, few),
    }
    return bench.compare("Interfaces", RATE, ours, {PEER: through(peer(bench), few)})


def sets(bench: Bench) -> list[Result]:
    """Each set of JPEGs, from Python."""
    ours = [bench.worker("api")]
    theirs = peer(bench)
    results = []
    for folder, photographs in bench.sets.items():
        paths = bench.copies(16 * min(len(photographs), 12), photographs)
        name = "/".join(Path(folder).parts[-2:])
        rivals = {PEER: through(theirs, paths)}
        results += bench.compare(name, RATE, {"Python API": through(ours, paths)}, rivals)
    return results


def formats(bench: Bench) -> list[Result]:
    """The first set in other formats. The peer cannot read DICOM."""
    ours = [bench.worker("api")]
    theirs = peer(bench)
    results = []
    for name, suffix in FORMATS.items():
        paths = bench.copies(24, converted(bench, suffix))
        rivals = {} if suffix == ".dcm" else {PEER: through(theirs, paths)}
        results += bench.compare(name, RATE, {"Python API": through(ours, paths)}, rivals)
    return results


def latency(bench: Bench) -> list[Result]:
    post, rounds = contenders.server(bench), bench.count(12)
    answer_times(bench.photographs[0])  # fills the file cache
    starts, cards, records = (itertools.cycle(bench.photographs) for _ in range(3))
    requests: dict[str, Trial] = {
        "With its heat map": lambda: 1000 * seconds(lambda: post("/page/card", next(cards))),
        "The record alone": lambda: 1000 * seconds(lambda: post("/v1/predict", next(records))),
    }
    start = {"oculi predict": lambda: 1000 * answer_times(next(starts))[0]}
    return [
        *bench.compare("Start to first answer", "ms", start, rounds=rounds),
        *bench.compare("One warm request", "ms", requests, rounds=2 * rounds),
    ]


def training(bench: Bench) -> list[Result]:
    data, steps, trials = disc_crops(bench), bench.count(10), []
    for role in ("oculi", "plain"):
        worker = bench.worker("trainers", role, data, bench.folder() / "run", BATCH)
        worker.do(bench.count(3))
        trials.append(rate(steps * BATCH, partial(worker.do, steps)))
    return bench.compare(
        "Training", "images a second", {"oculi train": trials[0]}, {"A plain torch loop": trials[1]}
    )


def evaluate(bench: Bench) -> list[Result]:
    """With the intervals and the report. The labels mean nothing."""
    paths, manifest = bench.copies(240), bench.folder() / "manifest.csv"
    rows = [
        f"{path},{('no_swelling', 'edema')[number % 2]},{number}"
        for number, path in enumerate(paths)
    ]
    manifest.write_text("\n".join(["image,label,patient", *rows]), encoding="utf-8")
    trial = contenders.command(bench, len(paths), "evaluate", manifest)
    return bench.compare(
        "Evaluation", RATE, {f"oculi evaluate, {len(paths)} files": trial}, rounds=1
    )


def ray(bench: Bench) -> list[Result]:
    """Starting Ray takes seconds, so a second rate leaves out the first quarter of the answers."""
    paths = bench.copies(768)
    times = answer_times(paths[0].parent, "--ray", "--out", bench.folder())
    rates, skipped = (
        {f"{len(paths)} files, with Ray's start": len(paths) / times[-1]},
        len(times) // 4,
    )
    if len(paths) >= 256:  # answers come many at a time
        rates["Once running"] = (len(times) - skipped) / (times[-1] - times[skipped - 1])
    return [Result("Local Ray", RATE, name, [figure]) for name, figure in rates.items()]


def memory(bench: Bench) -> list[Result]:
    def peak(folder: object) -> float:
        command = [*OCULI, "predict", folder, "--out", bench.folder()]
        return float(contenders.run(sys.executable, "-c", PEAK_OF_CHILD, *command))

    sets = [bench.copies(count) for count in (1000, 10_000)]
    trials = {
        f"oculi predict --out, {len(paths):,} files": partial(peak, paths[0].parent)
        for paths in sets
    }
    return bench.compare("Peak memory", "MB", trials, rounds=1)
