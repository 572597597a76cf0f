"""The runs of a cross-validation: which rows each one learns from, and which it holds out."""

import re
from dataclasses import dataclass, replace

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.column_parsers import SPLIT_NAMES, bare, is_unknown
from oculi.datasets.people import find_people
from oculi.datasets.splits import assign_splits
from oculi.evaluation.groups import cell, check_column
from oculi.io.discovery import natural_key
from oculi.training.data.sources import Row, cross_validation


@dataclass(frozen=True, kw_only=True)
class FoldPlan:
    """One run. The held-out rows are its `test` split, so they never choose its weights."""

    name: str
    """The fold's number, or the value that it holds out."""
    folder: str
    rows: list[Row]

    def labels(self, split: str) -> set[str]:
        return {row.case.label for row in self.rows if row.case.label and row.case.split == split}


def plan_folds(rows: list[Row], count: int, *, seed: int) -> list[FoldPlan]:
    """Divide the patients of `train` and `val` at random. The run's own `test` split stays out."""
    return [
        FoldPlan(name=str(number), folder=f"fold-{number}-of-{count}", rows=fold)
        for number, fold in enumerate(cross_validation(rows, count, seed=seed), start=1)
    ]


def plan_column_folds(rows: list[Row], heading: str, *, seed: int) -> list[FoldPlan]:
    """Hold out each value of a column in turn, such as each site.

    Every row takes part, unless the data itself marks it as `test`. A row with no value is never
    held out. A held-out patient's rows under other values are dropped from that fold.
    """
    rows = [row for row in rows if row.case.split and not _is_given_as_test(row.case)]
    cases = [row.case for row in rows]
    column = check_column(cases, heading, option="--cross-validate")
    values = [cell(case, column) for case in cases]
    names = sorted({value for value in values if not is_unknown(value)}, key=natural_key)
    if len(names) < 2:
        raise OculiError(
            f"--cross-validate {column}: outside the test split, that column has fewer than two "
            "values. Choose another column, or use --folds."
        )
    people = find_people([replace(case, split=None) for case in cases])

    plans = []
    for number, name in enumerate(names, start=1):
        sides: dict[int, str] = {}
        for person in people:
            held_out = [index for index in person if values[index] == name]
            sides |= dict.fromkeys(held_out, "test") or dict.fromkeys(person, "train")
        used = sorted(sides)
        split = assign_splits(
            [replace(cases[index], split=sides[index]) for index in used], seed=seed
        )
        plans.append(
            FoldPlan(
                name=name,
                folder=f"fold-{number}-without-" + re.sub(r"\W+", "-", name)[:40].strip("-"),
                rows=[
                    replace(rows[index], case=case) for index, case in zip(used, split, strict=True)
                ],
            )
        )
    return plans


def check_classes(plans: list[FoldPlan]) -> list[str]:
    """Refuse folds that could not be trained or pooled. Return a warning for each lesser gap."""
    every_label = set().union(*(plan.labels("test") | plan.labels("train") for plan in plans))
    gaps = {plan.name: sorted(every_label - plan.labels("train")) for plan in plans}
    warnings = [
        f"The fold '{name}' has no training picture of {' or '.join(missing)}."
        for name, missing in gaps.items()
        if missing
    ]
    if all(gaps.values()) or any(len(plan.labels("train")) < 2 for plan in plans):
        advice = "Each class needs patients in at least two folds: join some folds or some classes."
        raise OculiError("\n  ".join(["These folds cannot be cross-validated.", *warnings, advice]))
    return [f"{warning} It will miss every such case." for warning in warnings]


def _is_given_as_test(case: Case) -> bool:
    """Whether the user's own sheet or folder says so, and not the split that Oculi made."""
    return SPLIT_NAMES.get(bare(case.columns.get("split", ""))) == "test"
