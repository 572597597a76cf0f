"""Which rows are scored, which are left out and why, and which of them a model has met."""

from dataclasses import dataclass, field, replace
from itertools import compress

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.parallel import map_in_order
from oculi.datasets.fingerprints import Seen, take_fingerprint

EXCLUSIONS = {
    "other_split": "in another split",
    "no_label": "with no label",
    "label_left_out": "with a label left out by --rename",
    "used_in_training": "used in training, or from a patient who was",
    "never_held_out": "kept for the final test, or in no fold",
}

Overlap = list[str] | None
"""For each case, what a model met in training: "file", "patient" or "". None if it does not say."""


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """The cases to score, and what became of the data's other rows."""

    rows: int
    split: str
    excluded: dict[str, int]
    """Counts of rows, by the keys of `EXCLUSIONS`."""
    cases: list[Case]
    overlaps: list[Overlap] = field(default_factory=list)
    """One for each model."""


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
    excluded = {
        "other_split": len(rows) - len(chosen),
        "no_label": len(chosen) - len(labelled),
        "label_left_out": len(labelled) - len(cases),
        "used_in_training": 0,
    }
    return Cohort(rows=len(rows), split=split, excluded=excluded, cases=cases)


def mark_overlap(cohort: Cohort, overlaps: list[Overlap], *, leave_out: bool) -> Cohort:
    """Mark the cases that each model has met. A named split is scored as it stands.

    Data with no test split may be the very sheet that a model was trained on. With `leave_out`, the
    cases that any model has met are then dropped, unless that leaves none.
    """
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


def find_overlaps(cases: list[Case], rows: list[Case], seen: list[Seen | None]) -> list[Overlap]:
    """One for each model. A model holds no patient ids, but `rows` show whose files it saw."""
    if not any(seen):
        return [None] * len(seen)
    patients = {case.patient for case in cases if case.patient}
    related = list(dict.fromkeys([*cases, *(row for row in rows if row.patient in patients)]))
    fingerprints = dict(zip(related, map_in_order(take_fingerprint, related), strict=True))

    def overlap_with(model: Seen) -> list[str]:
        met_files = {case for case in related if fingerprints[case] in model}
        met_patients = {case.patient for case in met_files if case.patient}
        return [
            "file" if case in met_files else "patient" if case.patient in met_patients else ""
            for case in cases
        ]

    return [overlap_with(model) if model else None for model in seen]
