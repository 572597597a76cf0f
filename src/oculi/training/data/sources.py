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
from oculi.training.recipe import DataSource, Recipe, RowRule


@dataclass(frozen=True)
class Row:
    case: Case
    source: DataSource
    or_label: str | None = None


def collect_rows(data: Path, recipe: Recipe) -> list[Row]:
    """Every row, with its split. If the recipe lists manifests, `data` is their folder."""
    own = DataSource(manifest=data.name, name="The trainer's own data")
    sources = _kept_sources(recipe) or [own]
    manifests = [(source.manifest, _read_source(data, source, recipe)) for source in sources]
    assigned = assign_pooled_splits(manifests, seed=recipe.seed, shares=recipe.split)
    rows = [
        _row(case, source)
        for source, cases in zip(sources, assigned, strict=True)
        for case in cases
    ]
    if recipe.is_locator and all(row.case.cx is None for row in rows):
        raise OculiError(
            f"{data}: a disc locator learns from the columns cx, cy, width and height, "
            "and no row has them."
        )
    return rows


def _kept_sources(recipe: Recipe) -> list[DataSource]:
    if unknown := set(recipe.leave_out) - {source.manifest for source in recipe.data}:
        raise OculiError(f"'{min(unknown)}' cannot be left out: it is not in the recipe's data.")
    kept = [source for source in recipe.data if source.manifest not in recipe.leave_out]
    if recipe.data and not kept:
        raise OculiError("All of the recipe's data is left out.")
    return kept


def _read_source(data: Path, source: DataSource, recipe: Recipe) -> list[Case]:
    path = data / source.manifest if recipe.data else data
    is_label_optional = recipe.is_locator or source.label or source.rules
    cases = load_cases(
        path, need_labels=not is_label_optional, columns=source.columns or recipe.columns
    )
    for column in (*source.exclude, *(column for rule in source.rules for column in rule.where)):
        if column not in cases[0].columns:
            raise OculiError(f"{source.manifest} has no column '{column}' to choose rows by.")
    return [
        replace(
            case,
            label=case.label or (_rule_for(case, source) or source).label,
            split="train" if source.train_only else case.split,
        )
        for case in cases
        if not _is_excluded(case, source)
    ]


def _row(case: Case, source: DataSource) -> Row:
    if source.train_only and case.split == "val":  # splitting carves one from a lone `train`
        case = replace(case, split="train")
    if rule := _rule_for(case, source):
        source = source.model_copy(update={"weight": source.weight * rule.weight})
        return Row(case, source, rule.or_label)
    return Row(case, source)


def _rule_for(case: Case, source: DataSource) -> RowRule | None:
    for rule in source.rules:
        if all(pattern.search(case.columns[column]) for column, pattern in rule.where.items()):
            return rule
    return None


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
                replace(row, case=case)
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
