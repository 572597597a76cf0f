"""A run's folder, which is resumed when it matches and never overwritten."""

import hashlib
import json
import shutil
from pathlib import Path

from oculi.core.errors import OculiError
from oculi.training.data.sources import Row
from oculi.training.recipe import Recipe

FORMAT_VERSION = 1
RUN, CHECKPOINT, CACHE, MODEL, SPLITS, HISTORY = (
    "run.json",
    "checkpoint.ckpt",
    "cache",
    "model",
    "splits.csv",
    "history.csv",
)


def claim(out: Path, recipe: Recipe, rows: list[Row]) -> None:
    """Accept a new folder, an unfinished run of the same recipe and data, or a run that never got going."""
    digest = _digest(rows)
    run = {
        "format_version": FORMAT_VERSION,
        "recipe": recipe.model_dump(mode="json"),
        "data": digest,
    }
    if (out / MODEL).exists():
        raise OculiError(f"{out} already holds a finished run. Choose another folder.")
    if not (out / RUN).exists():
        if out.exists() and any(not path.name.startswith(".") for path in out.iterdir()):
            raise OculiError(f"{out} is not empty. Choose another folder.")
    elif difference := _difference(json.loads((out / RUN).read_bytes()), recipe, digest):
        if any(out.rglob(CHECKPOINT)):
            raise OculiError(
                f"{out} holds an unfinished run with {difference}. Choose another folder."
            )
        shutil.rmtree(out / CACHE, ignore_errors=True)
    else:
        return
    out.mkdir(parents=True, exist_ok=True)
    (out / RUN).write_text(json.dumps(run, indent=2), encoding="utf-8")


def _difference(earlier: dict, recipe: Recipe, digest: str) -> str | None:
    if earlier["format_version"] > FORMAT_VERSION:
        return "a later Oculi's format"
    if Recipe.model_validate(earlier["recipe"]) != recipe:
        return "other settings"
    return "other data" if earlier["data"] != digest else None


def _digest(rows: list[Row]) -> str:
    """Of names and sizes, not folders or dates, so that a run can move to another computer with its data."""
    digest = hashlib.sha256()
    for case in (row.case for row in rows):
        files = [
            (path.name, path.is_file() and path.stat().st_size)
            for path in (case.image, case.volume)
            if path
        ]
        digest.update(
            ascii(
                (files, case.label, case.split, case.cx, case.cy, case.width, case.height)
            ).encode()
        )
    return digest.hexdigest()
