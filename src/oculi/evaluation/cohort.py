"""Which rows are scored, which are left out and why, and which of them a model has met."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.parallel import map_in_order
from oculi.datasets.fingerprints import Seen, take_fingerprint
from oculi.evaluation.outcomes import Array
from oculi.io.discovery import natural_key

MOST_GROUPS = 500
NOT_GIVEN = "(not given)"

EXCLUSIONS = {
    "other_split": "in another split",
    "no_label": "with no label",
    "label_left_out": "with a label left out by --rename",
    "used_in_training": "used in training, or from a patient who was",
}


@dataclass(frozen=True)
class Cohort:
    rows: int
    split: str
    excluded: dict[str, int]
    """Counts of rows, by the keys of `EXCLUSIONS`."""
    cases: list[Case]
    overlaps: list[list[str] | None] = field(default_factory=list)
    """For each model and case: "file", "patient" or "". None for a model that does not say what it saw."""


def choose_rows(rows: list[Case], split: str | None, *, left_out: set[str]) -> Cohort:
    """The labelled rows of a split, which by default is `test` if there is one."""
    splits = {row.split for row in rows}
    split = split or ("test" if "test" in splits else "all")
    if split != "all" and split not in splits:
        raise OculiError(
            f"No row has the split '{split}'. For a training run's own splits, give its splits.csv."
        )
    chosen = [row for row in rows if split in ("all", row.split)]
    labelled = [row for row in chosen if row.label]
    cases = [row for row in labelled if row.label not in left_out]
    if not cases:
        raise OculiError(
            "No row to score has a label. Give a 'label' column, or a folder for each class."
        )
    counts = len(rows) - len(chosen), len(chosen) - len(labelled), len(labelled) - len(cases), 0
    return Cohort(len(rows), split, dict(zip(EXCLUSIONS, counts, strict=True)), cases)


def check_overlap(
    cohort: Cohort, rows: list[Case], seen: list[Seen | None], *, leave_out: bool
) -> Cohort:
    """Mark the cases that each model has met. A named split is scored as it stands.

    Data with no test split may be the very sheet that a model was trained on. With `leave_out`, the
    cases that any model has met are then dropped, unless that leaves none.
    """
    overlaps = _find_overlaps(cohort.cases, rows, seen)
    is_new = [
        not any(overlap and overlap[index] for overlap in overlaps)
        for index in range(len(cohort.cases))
    ]
    if not (leave_out and cohort.split == "all" and any(is_new)):
        return replace(cohort, overlaps=overlaps)
    return replace(
        cohort,
        excluded=cohort.excluded | {"used_in_training": is_new.count(False)},
        cases=list(compress(cohort.cases, is_new)),
        overlaps=[overlap and list(compress(overlap, is_new)) for overlap in overlaps],
    )


def _find_overlaps(
    cases: list[Case], rows: list[Case], seen: list[Seen | None]
) -> list[list[str] | None]:
    """A model holds no patient ids, but the data's own rows show whose files it saw."""
    if not any(seen):
        return [None] * len(seen)
    patients = {case.patient for case in cases if case.patient}
    related = list(dict.fromkeys([*cases, *(row for row in rows if row.patient in patients)]))
    prints = list(map_in_order(take_fingerprint, related))

    def overlap(model: Seen) -> list[str]:
        met = {case for case, item in zip(related, prints, strict=True) if item in model}
        met_patients = {case.patient for case in met if case.patient}
        return [
            "file" if case in met else "patient" if case.patient in met_patients else ""
            for case in cases
        ]

    return [overlap(model) if model else None for model in seen]


def cell(case: Case, column: str) -> str:
    """The tidied value where the manifest defines the column, and else the cell as it was typed."""
    tidied = (
        getattr(case, column) if column in ("label", "patient", "eye", "site", "split") else None
    )
    return tidied or case.columns.get(column, "")


def choose_columns(cases: list[Case], asked: list[str]) -> list[str]:
    """The columns to group by: `site` where it varies, and those asked for."""
    columns = [name.strip().lower() for name in asked]
    for column in columns:
        values = {cell(case, column) for case in cases}
        if values == {""}:
            known = ", ".join(
                dict.fromkeys(
                    name for case in cases for name, value in case.columns.items() if value
                )
            )
            raise OculiError(
                f"--by {column}: no case has a value there. Columns with values: {known or 'label'}."
            )
        if len(values) > MOST_GROUPS:
            raise OculiError(
                f"--by {column}: {len(values)} values, past the limit of {MOST_GROUPS}. Put them in bands."
            )
    has_sites = 1 < len({case.site for case in cases}) <= MOST_GROUPS
    return list(dict.fromkeys(["site"] * has_sites + columns))


def group_rows(cases: list[Case], column: str) -> dict[str, Array]:
    groups = defaultdict(list)
    for index, case in enumerate(cases):
        groups[cell(case, column) or NOT_GIVEN].append(index)
    return {value: np.array(groups[value]) for value in sorted(groups, key=natural_key)}
