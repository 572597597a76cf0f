"""Which cases are one person's, and so must stay on one side of a split."""

import itertools
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.faults import list_places
from oculi.datasets.groups import connected_groups, group_positions
from oculi.datasets.patient_ids import find_id_columns

INFERRED = "inferred-"
"""Begins each patient id that is made up for a case with none."""
SPLITS = ("train", "val", "test")
"""From the least closely held to the most."""

Person = list[int]
"""The positions of one person's cases."""


def find_people(cases: list[Case]) -> list[Person]:
    """Group cases by patient and by file. Without ids, go by columns like ids and by vessels too.

    People are sorted by their files' names, so that sorting a spreadsheet changes no split.

    >>> find_people([Case(patient="7"), Case(patient="8"), Case(patient="7")])
    [[0, 2], [1]]
    """
    links = [
        *group_positions(case.patient for case in cases),
        *link_by_file(cases),
        *_link_by_id_columns(cases),
    ]
    if any(case.image and case.patient is None for case in cases):
        links += link_by_vessels(cases)
    people = connected_groups(len(cases), links)
    return sorted(people, key=lambda person: min(cases[index].name for index in person))


def name_patients(cases: list[Case], people: list[Person]) -> list[Case]:
    """Give each case with no patient its person's id, or one that is made up."""
    taken = {case.patient for case in cases}
    made_up = (f"{INFERRED}{number}" for number in itertools.count(1))
    unused = (name for name in made_up if name not in taken)
    named = list(cases)
    for person in people:
        known = [cases[index].patient for index in person if cases[index].patient]
        patient = known[0] if known else next(unused)
        for index in person:
            if cases[index].patient is None:
                named[index] = replace(cases[index], patient=patient)
    return named


def link_by_file(cases: Sequence[Case]) -> list[list[int]]:
    """The cases that name the same picture or volume."""
    images = (case.image and os.path.abspath(case.image) for case in cases)  # noqa: PTH100
    volumes = (case.volume and os.path.abspath(case.volume) for case in cases)  # noqa: PTH100
    return group_positions(images) + group_positions(volumes)


def link_by_vessels(cases: Sequence[Case]) -> list[list[int]]:
    """The cases whose photographs show the same eye."""
    from oculi.datasets.matching.same_eye import same_eye_groups  # loads the disc locator

    images = {index: case.image for index, case in enumerate(cases) if case.image}
    positions = list(images)
    groups = same_eye_groups(list(images.values()))
    return [[positions[member] for member in group] for group in groups]


def given_splits(cases: Iterable[Case]) -> list[str]:
    """The splits that these cases are in, from the least closely held."""
    found = {case.split for case in cases}
    return [split for split in SPLITS if split in found]


def describe_splits(cases: list[Case]) -> str:
    """Such as "train has rows 2-3; test has row 9"."""
    return "; ".join(
        f"{split} has {list_places([case for case in cases if case.split == split])}"
        for split in given_splits(cases)
    )


def _link_by_id_columns(cases: list[Case]) -> list[list[int]]:
    """Keeping rows together costs nothing if a column turns out not to be the patient."""
    links = []
    for column in find_id_columns(cases):
        groups = group_positions(column.ids)
        members = ([cases[index] for index in group] for group in groups)
        divided = next((rows for rows in members if len(given_splits(rows)) > 1), None)
        if divided is None:
            links += groups
        elif column.is_likely:
            raise OculiError(
                f"The column '{column.heading}' looks like patient ids, and the split puts "
                f'"{divided[0].columns[column.heading]}" on two sides: {describe_splits(divided)}. '
                "Keep each patient on one side, or remove the split and let Oculi make one. "
                "If these are not patients, add --column ignore=HEADING."
            )
    return links
