"""Splits and folds: stratified by label, seeded, and with each patient on one side."""

import os
import random
from collections import Counter, defaultdict
from dataclasses import replace

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.faults import list_places
from oculi.datasets.groups import alike, join

SHARES = {"train": 0.7, "val": 0.15, "test": 0.15}
INFERRED = "inferred-"
"""Begins each patient id that is made up for a case with none."""

Labels = Counter[str | None]


def assign_splits(cases: list[Case], *, seed: int) -> list[Case]:
    """Give every case a split and a patient. A given split is kept, but a missing `val` is carved from `train`.

    A picture is left with no split if its vessels match those of a picture on a more closely held side.
    """
    cases, people = _identify(cases)
    people = [_without_inferred_leak(cases, person) for person in people]
    given = {case.split for case in cases} - {None}
    sides = _given_sides(cases, people)
    names = list(SHARES) if not given else ["train"] if "val" in given else ["train", "val"]
    free = [number for number, side in enumerate(sides) if side in (None, "train")]
    dealt = _deal(
        cases, [people[number] for number in free], [SHARES[name] for name in names], seed
    )
    for number, side in zip(free, dealt, strict=True):
        sides[number] = names[side]
    return _with_splits(cases, people, sides)


def assign_folds(cases: list[Case], folds: int, *, seed: int) -> list[list[Case]]:
    """All the cases once for each fold. Each is `val` in exactly one, except those given as `test`, which stay so."""
    cases, people = _identify(cases)
    free = [number for number, side in enumerate(_given_sides(cases, people)) if side != "test"]
    if not 2 <= folds <= len(free):
        raise OculiError(
            f"{folds} folds are not possible: ask for 2 or more, and at most one a patient ({len(free)})."
        )
    dealt = dict(
        zip(
            free,
            _deal(cases, [people[number] for number in free], [1 / folds] * folds, seed),
            strict=True,
        )
    )

    def side(number: int, fold: int) -> str:
        return "test" if number not in dealt else "val" if dealt[number] == fold else "train"

    return [
        _with_splits(cases, people, [side(n, fold) for n in range(len(people))])
        for fold in range(folds)
    ]


def _identify(cases: list[Case]) -> tuple[list[Case], list[list[int]]]:
    """The cases with their patients, and the positions of the cases that must stay together."""
    links = alike(case.patient for case in cases)
    for files in ([case.image for case in cases], [case.volume for case in cases]):
        links += alike(file and os.path.normpath(file) for file in files)
    if any(case.image and case.patient is None for case in cases):
        from oculi.datasets.matching.same_eye import same_eye_groups  # loads the disc locator

        positions, paths = zip(
            *((index, case.image) for index, case in enumerate(cases) if case.image), strict=True
        )
        links += [[positions[member] for member in group] for group in same_eye_groups(paths)]
    # Sorted by name, so that sorting the spreadsheet's rows changes no split.
    people = sorted(
        join(len(cases), links), key=lambda person: min(cases[index].name for index in person)
    )
    taken = {case.patient for case in cases}
    spare = (
        name
        for number in range(1, 2 * len(cases) + 1)
        if (name := f"{INFERRED}{number}") not in taken
    )
    filled = list(cases)
    for person in people:
        patient = next(filter(None, (cases[index].patient for index in person)), None) or next(
            spare
        )
        for index in person:
            filled[index] = (
                cases[index] if cases[index].patient else replace(cases[index], patient=patient)
            )
    return filled, people


def _without_inferred_leak(cases: list[Case], person: list[int]) -> list[int]:
    """A match by vessels is Oculi's own finding and may be wrong, so it costs the picture and not the whole run."""
    sides = [side for side in SHARES if any(cases[index].split == side for index in person)]
    if not all((cases[index].patient or "").startswith(INFERRED) for index in person):
        return person
    return [index for index in person if cases[index].split not in sides[:-1]]


def _given_sides(cases: list[Case], people: list[list[int]]) -> list[str | None]:
    """Each person's given split, or an error that names everybody who has two."""
    sides = [{cases[index].split for index in person} - {None} for person in people]
    leaks = []
    for person, found in zip(people, sides, strict=True):
        if len(found) > 1:
            members = [cases[index] for index in person]
            who = f'patient "{members[0].patient}"'
            by_side = {
                side: [case for case in members if case.split == side]
                for side in SHARES
                if side in found
            }
            leaks.append(
                f"{who}: "
                + "; ".join(f"{side} has {list_places(rows)}" for side, rows in by_side.items())
            )
    if leaks:
        advice = "Move each to one side, or remove the split and let Oculi make one"
        raise OculiError(
            "\n  ".join([f"The split puts the same patient on two sides. {advice}:", *leaks])
        )
    return [next(iter(found), None) for found in sides]


def _with_splits(cases: list[Case], people: list[list[int]], sides: list[str | None]) -> list[Case]:
    splits = {index: side for person, side in zip(people, sides, strict=True) for index in person}
    return [replace(case, split=splits.get(index)) for index, case in enumerate(cases)]


def _deal(cases: list[Case], people: list[list[int]], shares: list[float], seed: int) -> list[int]:
    """A side for each person. The largest go first, each to where their labels are most lacking (Sainte-Laguë)."""
    hands = [Counter(cases[index].label for index in person) for person in people]
    totals = Counter(cases[index].label for person in people for index in person)
    order = random.Random(seed).sample(range(len(hands)), len(hands))
    order.sort(key=lambda number: -hands[number].total())
    held: list[Labels] = [Counter() for _ in shares]
    sizes, sides = [0] * len(shares), [0] * len(hands)
    holders = defaultdict(list)

    def crowding(hand: Labels, side: int) -> tuple[float, int]:
        excess = sum(
            count * (2 * held[side][label] + count) / totals[label] for label, count in hand.items()
        )
        return excess / shares[side], sizes[side]

    def place(number: int, side: int) -> None:
        sides[number] = side
        held[side].update(hands[number])

    for number in order:
        place(number, min(range(len(shares)), key=lambda side: crowding(hands[number], side)))
        sizes[sides[number]] += hands[number].total()
        for label in hands[number]:
            holders[label].append(number)
    # Rounding leaves a rare label off the small sides: take it from a side that keeps all of its own labels.
    for label in sorted(totals, key=lambda label: (totals[label], label or "")):
        for side in (side for side in range(len(shares)) if not held[side][label]):
            is_training = side == 0 and shares[0] > shares[-1]
            for number in reversed(holders[label]):
                if is_training or all(
                    held[sides[number]][name] > count for name, count in hands[number].items()
                ):
                    held[sides[number]].subtract(hands[number])
                    place(number, side)
                    break
    return sides
