"""A model to evaluate, as the predictors that answer for it: one, or one for each fold of a run."""

import json
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.manifest import read_manifest
from oculi.models.folder import ModelFolder, open_model
from oculi.pipeline.predictor import Predictor, load

FOLDS = "folds.json"
FORMAT_VERSION = 1

Files = tuple[Path | None, Path | None]


@dataclass(frozen=True, kw_only=True)
class Fold:
    """One trained model, and the cases that it answers for."""

    name: str
    model: ModelFolder
    load: Callable[[], Predictor]
    held_out: frozenset[Files] | None = None
    """None for a model that is not part of a cross-validation, and answers for any case."""

    def answers_for(self, case: Case) -> bool:
        return self.held_out is None or files_of(case) in self.held_out


def open_folds(name: str, *, locator: str | Path | None, threshold: float | None) -> list[Fold]:
    """From a model's name or folder, or from the `folds.json` of a cross-validated run."""
    if Path(name).name == FOLDS:
        return open_fold_runs(_read_fold_runs(Path(name)), locator=locator, threshold=threshold)
    model = open_model(name)
    if model.spec.task != "classification":
        raise OculiError(f"{name} finds discs and gives no label. Give it as --locator.")
    predictor = load(name, locator=locator, threshold=threshold)
    return [Fold(name=name, model=model, load=lambda: predictor)]


def open_fold_runs(
    runs: dict[str, Path], *, locator: str | Path | None = None, threshold: float | None = None
) -> list[Fold]:
    """From each fold's name and training folder. Only one of their networks is kept in memory."""
    load_one = lru_cache(maxsize=1)(partial(load, locator=locator, threshold=threshold))
    return [
        Fold(
            name=name, model=open_model(run), load=partial(load_one, run), held_out=held_out_of(run)
        )
        for name, run in runs.items()
    ]


def held_out_of(run: Path) -> frozenset[Files]:
    """The files of a training run's test split."""
    cases = read_manifest(run / "splits.csv")
    return frozenset(files_of(case) for case in cases if case.split == "test")


def files_of(case: Case) -> Files:
    return case.image and case.image.resolve(), case.volume and case.volume.resolve()


def describe_fold_runs(
    runs: dict[str, Path], cases: Sequence[int], accuracies: Sequence[float]
) -> str:
    """The content of `folds.json`, with each fold's number of held-out cases and its accuracy."""
    folds = [
        {"run": run.name, "name": name, "cases": count, "accuracy": accuracy}
        for (name, run), count, accuracy in zip(runs.items(), cases, accuracies, strict=True)
    ]
    content = {
        "format_version": FORMAT_VERSION,
        "mean_accuracy": statistics.mean(accuracies),
        "standard_deviation": statistics.stdev(accuracies),
        "folds": folds,
    }
    return json.dumps(content, indent=2) + "\n"


def _read_fold_runs(path: Path) -> dict[str, Path]:
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise OculiError(f"{path} was written by a later Oculi: upgrade to open it.")
        return {
            fold.get("name", str(number)): path.parent / fold["run"]
            for number, fold in enumerate(content["folds"], start=1)
        }
    except OSError as error:
        raise OculiError(f"{path}: {error.strerror}. Cross-validation writes this file.") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise OculiError(f"{path} is damaged, or was not written by oculi train.") from None
