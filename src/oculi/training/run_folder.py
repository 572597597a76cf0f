"""A run's folder, which is resumed when it matches and never overwritten."""

import hashlib
import json
import shutil
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from oculi.core.errors import OculiError
from oculi.datasets.manifest import write_manifest
from oculi.models.clinical import tidy_name
from oculi.models.folder import WEIGHTS, open_model
from oculi.models.migrations import options_of_format_1
from oculi.training.data.sources import Row
from oculi.training.recipe import AFTER_TRAINING, Recipe

FORMAT_VERSION = 2

RUN = "run.json"
CHECKPOINT = "checkpoint.ckpt"
CACHE = "cache"
MODEL = "model"
SPLITS = "splits.csv"
HISTORY = "history.csv"

LEFT_OUT = "left_out"
"""The column of `splits.csv` that says why a row is in no split."""


def claim(out: Path, recipe: Recipe, rows: list[Row]) -> None:
    """Take `out` for this run, or raise OculiError if that would lose something.

    It may be new or empty, hold an unfinished run of the same recipe and data, or hold a run that
    never finished an epoch.
    """
    digest = _digest(rows, recipe.clinical)
    if (out / MODEL).exists():
        raise OculiError(f"{out} already holds a finished run. Choose another folder.")
    if (out / RUN).exists():
        difference = _difference(_read_run(out), recipe, digest)
        if difference is None:
            return
        if _has_progress(out):
            raise OculiError(
                f"{out} holds an unfinished run with {difference}. Choose another folder."
            )
        shutil.rmtree(out / CACHE, ignore_errors=True)
    elif out.exists() and any(not path.name.startswith(".") for path in out.iterdir()):
        raise OculiError(f"{out} is not empty. Choose another folder.")
    run = {
        "format_version": FORMAT_VERSION,
        "recipe": recipe.model_dump(mode="json"),
        "data": digest,
        "defaults_from": _source_of_defaults(recipe.start_from),
    }
    out.mkdir(parents=True, exist_ok=True)
    (out / RUN).write_text(json.dumps(run, indent=2), encoding="utf-8")


def settings_before_upgrade(out: Path, start_from: str | None) -> dict[str, Any]:
    """The settings of the unfinished run in `out`, if defaults may have changed since it began."""
    if not (out / RUN).is_file() or not _has_progress(out):
        return {}
    run = _read_run(out)
    is_same_parent = run["recipe"]["start_from"] == start_from
    if not is_same_parent or run.get("defaults_from") == _source_of_defaults(start_from):
        return {}
    return {key: value for key, value in run["recipe"].items() if key not in AFTER_TRAINING}


def write_splits(out: Path, rows: list[Row], left_out: dict[int, str]) -> None:
    """List every row with its split. `left_out` has, by position, why a row has none."""
    cases = []
    for position, row in enumerate(rows):
        columns = {name: cell for name, cell in row.case.columns.items() if name != LEFT_OUT}
        if position in left_out:
            columns[LEFT_OUT] = left_out[position]
        split = None if position in left_out else row.case.split
        cases.append(replace(row.case, split=split, columns=columns))
    write_manifest(cases, out / SPLITS)


def _read_run(out: Path) -> dict[str, Any]:
    try:
        run = json.loads((out / RUN).read_bytes())
        is_later = run["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise OculiError(f"{out / RUN} is not an Oculi run's. Choose another folder.") from None
    if is_later:
        raise OculiError(f"{out} holds a run of a later Oculi: upgrade to resume it.")
    if run["format_version"] == 1:
        recipe = run["recipe"]
        recipe["options"] = options_of_format_1(recipe["architecture"], recipe["options"])
    return run


def _has_progress(out: Path) -> bool:
    return any(out.rglob(CHECKPOINT))


def _source_of_defaults(start_from: str | None) -> dict[str, str | None]:
    parent = open_model(start_from).spec.files.get(WEIGHTS) if start_from else None
    return {"oculi": version("oculi"), "parent": parent}


def _difference(earlier: dict[str, Any], recipe: Recipe, digest: str) -> str | None:
    """How the earlier run differs in anything that its weights depend on."""
    before = Recipe.model_validate(earlier["recipe"]).model_dump(exclude=AFTER_TRAINING)
    now = recipe.model_dump(exclude=AFTER_TRAINING)
    if changed := [key for key in now if now[key] != before[key]]:
        return f"other settings ({', '.join(changed)})"
    return "other data" if earlier["data"] != digest else None


def _digest(rows: list[Row], clinical: list[str]) -> str:
    """A hash of the rows. It takes files' names and sizes only, so that a run can be moved."""
    digest = hashlib.sha256()
    for case in (row.case for row in rows):
        paths = filter(None, (case.image, case.volume))
        files = [(path.name, path.is_file() and path.stat().st_size) for path in paths]
        facts = (files, case.label, case.split, case.cx, case.cy, case.width, case.height)
        history = [case.columns.get(tidy_name(name)) for name in clinical]
        digest.update(ascii((*facts, *history)).encode())
    return digest.hexdigest()
