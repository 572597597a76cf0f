"""The rows that a recipe trains on."""

from dataclasses import dataclass, replace
from pathlib import Path

from oculi.datasets.manifest import Case, read_manifest
from oculi.errors import OculiError
from oculi.inference.model_folder import DataCredit
from oculi.training.recipe import DataSource, Recipe


@dataclass(frozen=True)
class Row:
    case: Case
    source: DataSource


def collect_rows(data: Path, recipe: Recipe) -> list[Row]:
    """The `train` and `val` rows of `data`: a manifest, or the folder that holds the recipe's manifests."""
    folder, sources = (data, recipe.data) if recipe.data else (data.parent, [DataSource(manifest=data.name)])
    rows = [
        Row(replace(case, label=case.label or source.label), source)
        for source in sources
        for case in read_manifest(folder / source.manifest)
        if case.split in ("train", "val") and not _is_excluded(case, source)
    ]
    for split in ("train", "val"):
        if not any(row.case.split == split for row in rows):
            raise OculiError(f"{data}: no row has the split '{split}'.")
    return rows


def _is_excluded(case: Case, source: DataSource) -> bool:
    return any(case.columns.get(column) in values for column, values in source.exclude.items())


def credit_sources(rows: list[Row]) -> list[DataCredit]:
    credits: dict[str, DataCredit] = {}
    for row in rows:
        name = row.source.name or row.source.manifest
        empty = DataCredit(name=name, cases=0, credit=row.source.credit, terms=row.source.terms)
        credits.setdefault(name, empty).cases += 1
    return list(credits.values())
