"""What the papers' benchmarks share: cross-validate several recipes, and tabulate their answers.

Every case is answered once, by the fold's model that never saw it, and the answers are pooled.
The metrics and their intervals are those of `oculi evaluate`.
"""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from multiprocessing import Queue, get_context
from pathlib import Path

import torch
from lightning.pytorch.callbacks import Timer

import oculi
from oculi.core.case import Case
from oculi.core.record import Record
from oculi.evaluation.answers import answer_cases
from oculi.evaluation.bootstrap import Estimate
from oculi.evaluation.comparison import compare
from oculi.evaluation.intervals import score
from oculi.evaluation.outcomes import Outcomes
from oculi.reports import evaluation_wording as wording
from oculi.training.data.sources import Row
from oculi.training.recipe import Recipe
from oculi.training.run import train
from oculi.training.run_folder import HISTORY, MODEL

ANSWERS = "answers.json"
ACCURACY = "accuracy_all_cases"


@dataclass(frozen=True)
class Experiment:
    """One row of a table: a recipe, and the same cases split in one way for each run."""

    name: str
    recipe: Recipe
    runs: dict[str, list[Row]]
    """By the name of the run's folder. Each run answers its `test` rows."""

    def folder(self, out: Path, run: str) -> Path:
        return out / self.name / run


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="It resumes from this folder")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--epochs", type=int, help="Default: the recipe's")
    parser.add_argument(
        "--scratch", nargs="+", default=[], metavar="NETWORK", help="Download no weights for these"
    )
    parser.add_argument("--jobs", type=int, default=1, help="Runs side by side, to fill a GPU")
    parser.add_argument("--minutes", type=float, help="End a run's training after this long")
    parser.add_argument(
        "--report", action="store_true", help="Tabulate what is done; train nothing"
    )


def numbered(folds: list[list[Row]]) -> dict[str, list[Row]]:
    return {f"fold-{number}-of-{len(folds)}": rows for number, rows in enumerate(folds, start=1)}


def run_all(experiments: list[Experiment], options: argparse.Namespace) -> None:
    """Train and test each run that has no answers yet."""
    if options.report:
        return
    context = get_context("spawn")
    places = context.Queue()
    for place in range(options.jobs):
        places.put(place)
    with ProcessPoolExecutor(options.jobs, context, _take_cores, (places, options.jobs)) as pool:
        pending = [
            pool.submit(_run, rows, each.recipe, each.folder(options.out, run), options.minutes)
            for each in experiments
            for run, rows in each.runs.items()
            if not (each.folder(options.out, run) / ANSWERS).exists()
        ]
    for future in pending:
        future.result()


def print_table(
    experiments: list[Experiment], cases: list[Case], out: Path, columns: dict[str, str]
) -> None:
    """A Markdown row for each finished experiment. `columns` has a metric's name by heading."""
    headings = ["", "Start", "Cases", "Epochs", "Accuracy", "Against the first row", *columns]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    first = None
    for experiment in experiments:
        files = [experiment.folder(out, run) / ANSWERS for run in experiment.runs]
        if not all(file.exists() for file in files):
            continue
        runs = [json.loads(file.read_bytes()) for file in files]
        outcomes = _pool(runs, cases)
        overall = score(outcomes).overall
        epochs = sorted({run["epochs"] for run in runs})
        cells = [
            experiment.name,
            "ImageNet" if experiment.recipe.pretrained else "Scratch",
            str(len(outcomes)),
            f"{epochs[0]} to {epochs[-1]}" if len(epochs) > 1 else str(epochs[0]),
            _cell(overall[ACCURACY], ACCURACY),
            "" if first is None else _difference(outcomes, first),
            *(_cell(overall[metric], metric) for metric in columns.values()),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
        first = first or outcomes


def _take_cores(places: "Queue[int]", jobs: int) -> None:
    """Keep each job to a few cores, so that it starts few threads and loading processes."""
    place = places.get()
    if jobs > 1 and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        start = place * len(cores) // jobs
        share = (2 * cores)[start : start + len(cores) // jobs + 1]
        os.sched_setaffinity(0, share)
        torch.set_num_threads(len(set(share)))


def _run(rows: list[Row], recipe: Recipe, folder: Path, minutes: float | None) -> None:
    if not (folder / MODEL).exists():
        limits = [Timer(timedelta(minutes=minutes), "epoch", verbose=False)] if minutes else []
        train(rows, recipe, folder, callbacks=limits, say=lambda line: None)
    predictor = oculi.load(folder)
    tested = [position for position, row in enumerate(rows) if row.case.split == "test"]
    records = answer_cases(predictor, [rows[position].case for position in tested]).records
    answers = {
        "classes": predictor.spec.classes,
        "epochs": len((folder / HISTORY).read_text().splitlines()) - 1,
        "records": dict(zip(tested, (record.to_dict() for record in records), strict=True)),
    }
    (folder / ANSWERS).write_text(json.dumps(answers), encoding="utf-8")


def _pool(runs: list[dict], cases: list[Case]) -> Outcomes:
    records = {int(row): record for run in runs for row, record in run["records"].items()}
    rows = sorted(records)
    answers = [Record.from_dict(records[row]) for row in rows]
    return Outcomes.of([cases[row] for row in rows], answers, runs[0]["classes"])


def _difference(outcomes: Outcomes, first: Outcomes) -> str:
    return _cell(compare(outcomes, first).differences[ACCURACY], ACCURACY, is_difference=True)


def _cell(estimate: Estimate, metric: str, *, is_difference: bool = False) -> str:
    value = wording.number(estimate.value, metric, is_difference=is_difference)
    return f"{value} {wording.interval(estimate, metric, is_difference=is_difference)}".strip()
