"""Splits and folds: stratified by label, seeded, and with each patient on one side."""

import math
from collections.abc import Sequence
from dataclasses import replace

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.people import (
    INFERRED,
    SPLITS,
    Person,
    describe_splits,
    find_people,
    given_splits,
    name_patients,
)
from oculi.datasets.stratification import stratify

SHARES = (70, 15, 15)
"""Of `train`, `val` and `test`."""


def assign_splits(cases: list[Case], *, seed: int, shares: Sequence[float] = SHARES) -> list[Case]:
    """Give every case a split and a patient.

    `shares` are those of `train`, `val` and `test`, in any unit. A given split is kept, but a
    missing `val` is carved from `train`. A picture is left with no split if its vessels match those
    of a picture on a more closely held side.

    >>> cases = [Case(label="flat", patient=str(number)) for number in range(20)]
    >>> [case.split for case in assign_splits(cases, seed=0)].count("test")
    3
    """
    share_of = dict(zip(SPLITS, check_shares(shares), strict=True))
    people = find_people(cases)
    cases = name_patients(cases, people)
    people = [_without_inferred_leak(cases, person) for person in people]
    sides = _given_sides(cases, people)
    open_sides = [side for side in _sides_to_fill(given_splits(cases)) if share_of[side]]
    free = [number for number, side in enumerate(sides) if side in (None, "train")]
    labels = [_labels(cases, people[number]) for number in free]
    parts = stratify(labels, [share_of[side] for side in open_sides], seed=seed)
    for number, part in zip(free, parts, strict=True):
        sides[number] = open_sides[part]
    return _with_splits(cases, people, sides)


def assign_folds(cases: list[Case], folds: int, *, seed: int) -> list[list[Case]]:
    """All the cases once for each fold. Each is `val` in just one, but a given `test` stays so.

    >>> cases = [Case(label="flat", patient=str(number)) for number in range(6)]
    >>> [[case.split for case in fold].count("val") for fold in assign_folds(cases, 3, seed=0)]
    [2, 2, 2]
    """
    people = find_people(cases)
    cases = name_patients(cases, people)
    free = [number for number, side in enumerate(_given_sides(cases, people)) if side != "test"]
    if not 2 <= folds <= len(free):
        raise OculiError(
            f"{folds} folds are not possible: ask for 2 or more, "
            f"and at most one a patient ({len(free)})."
        )
    labels = [_labels(cases, people[number]) for number in free]
    parts = stratify(labels, [1 / folds] * folds, seed=seed)
    result = []
    for fold in range(folds):
        sides: list[str | None] = ["test"] * len(people)
        for number, part in zip(free, parts, strict=True):
            sides[number] = "val" if part == fold else "train"
        result.append(_with_splits(cases, people, sides))
    return result


def check_shares(shares: Sequence[float]) -> list[float]:
    """The shares of `train`, `val` and `test` as fractions, or an OculiError. `test` may be 0.

    >>> check_shares([8, 2, 0])
    [0.8, 0.2, 0.0]
    """
    total = sum(shares)
    if len(shares) != 3 or not math.isfinite(total) or min(shares[:2]) <= 0 or shares[2] < 0:
        raise OculiError(
            "A split needs three shares, for train, val and test, such as 80/10/10. "
            "Only the last may be 0."
        )
    return [share / total for share in shares]


def _labels(cases: list[Case], person: Person) -> list[str | None]:
    return [cases[index].label for index in person]


def _sides_to_fill(given: list[str]) -> list[str]:
    """Where the people go who are marked `train` or not at all."""
    if not given:
        return ["train", "val", "test"]
    return ["train"] if "val" in given else ["train", "val"]


def _without_inferred_leak(cases: list[Case], person: Person) -> Person:
    """A match by vessels may be wrong, so it costs the less closely held pictures, not the run."""
    if not all((cases[index].patient or "").startswith(INFERRED) for index in person):
        return person
    less_held = given_splits(cases[index] for index in person)[:-1]
    return [index for index in person if cases[index].split not in less_held]


def _given_sides(cases: list[Case], people: list[Person]) -> list[str | None]:
    """Each person's given split, or an error that names everybody who has two."""
    sides: list[str | None] = []
    leaks = []
    for person in people:
        members = [cases[index] for index in person]
        splits = given_splits(members)
        sides.append(splits[0] if splits else None)
        if len(splits) > 1:
            leaks.append(f'patient "{members[0].patient}": {describe_splits(members)}')
    if leaks:
        heading = (
            "The split puts the same patient on two sides. "
            "Move each to one side, or remove the split and let Oculi make one:"
        )
        raise OculiError("\n  ".join([heading, *leaks]))
    return sides


def _with_splits(cases: list[Case], people: list[Person], sides: list[str | None]) -> list[Case]:
    splits = {index: side for person, side in zip(people, sides, strict=True) for index in person}
    return [replace(case, split=splits.get(index)) for index, case in enumerate(cases)]
