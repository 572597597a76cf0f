"""The rows that a recipe trains on."""

from dataclasses import dataclass, replace
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.loading import load_cases
from oculi.datasets.pooling import assign_pooled_splits
from oculi.datasets.splits import assign_folds, assign_splits
from oculi.models.folder import ModelFolder
from oculi.models.spec import DataCredit
from oculi.training.recipe import DataSource, Recipe


@dataclass(frozen=True)
class Row:
    case: Case
    source: DataSource


def collect_rows(data: Path, recipe: Recipe) -> list[Row]:
    """Every row, with its split. If the recipe lists manifests, `data` is their folder."""
    own = DataSource(manifest=data.name, name="The trainer's own data")
    sources = recipe.data or [own]
    manifests = []
    for source in sources:
        need_labels = not recipe.is_locator and source.label is None
        cases = load_cases(
            data / source.manifest if recipe.data else data,
            need_labels=need_labels,
            columns=source.columns or recipe.columns,
        )
        if missing := [column for column in source.exclude if column not in cases[0].columns]:
            raise OculiError(f"{source.manifest} has no column '{missing[0]}' to exclude rows by.")
        kept = [
            replace(case, label=case.label or source.label)
            for case in cases
            if not _is_excluded(case, source)
        ]
        manifests.append((source.manifest, kept))
    rows = []
    for source, cases in zip(
        sources, assign_pooled_splits(manifests, seed=recipe.seed, shares=recipe.split), strict=True
    ):
        rows += [Row(case, source) for case in cases]
    if recipe.is_locator and all(row.case.cx is None for row in rows):
        raise OculiError(
            f"{data}: a disc locator learns from the columns cx, cy, width and height, "
            "and no row has them."
        )
    return rows


def _is_excluded(case: Case, source: DataSource) -> bool:
    return any(case.columns.get(column) in values for column, values in source.exclude.items())


def cross_validation(rows: list[Row], folds: int, *, seed: int) -> list[list[Row]]:
    """The rows of each fold. The held-out part is its `test`, so it never chooses the weights."""
    rows = [row for row in rows if row.case.split in ("train", "val")]
    result = []
    for cases in assign_folds([replace(row.case, split=None) for row in rows], folds, seed=seed):
        held_out = [
            replace(case, split="test" if case.split == "val" else "train") for case in cases
        ]
        result.append(
            [
                Row(case, row.source)
                for case, row in zip(assign_splits(held_out, seed=seed), rows, strict=True)
            ]
        )
    return result


def credit_sources(rows: list[Row], parents: list[ModelFolder]) -> list[DataCredit]:
    """The sets of these rows, then those that the models it learnt from credit."""
    credits: dict[str, DataCredit] = {}
    for row in rows:
        name = row.source.name or row.source.manifest
        empty = DataCredit(name=name, cases=0, credit=row.source.credit, terms=row.source.terms)
        credits.setdefault(name, empty).cases += 1
    result = list(credits.values())
    for parent in parents:
        credited = {item.credit for item in result}
        result += [item for item in parent.spec.data if item.credit and item.credit not in credited]
    return result
