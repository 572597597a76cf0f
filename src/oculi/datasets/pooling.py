"""Split several manifests that are trained on together, with each patient on one side of all."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeGuard

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.column_parsers import is_unknown, plain_id
from oculi.datasets.groups import connected_groups, group_positions
from oculi.datasets.patient_ids import find_id_columns
from oculi.datasets.people import INFERRED, given_splits, link_by_file, link_by_vessels
from oculi.datasets.splits import SHARES, assign_splits

MOST_SERIAL_DIGITS = 5
"""Public sets number their patients from 1. A longer number is taken for a hospital's own id."""
MOST_LEAKS_LISTED = 10


@dataclass(frozen=True, kw_only=True)
class _Entry:
    manifest: int
    given: Case
    """As its manifest has it."""
    assigned: Case
    """With the split and the patient that it gets in its manifest alone."""
    ids: tuple[str, ...]
    """Whatever may name its patient in another manifest too."""


def assign_pooled_splits(
    manifests: Sequence[tuple[str, list[Case]]], *, seed: int, shares: Sequence[float] = SHARES
) -> list[list[Case]]:
    """Split each named manifest by itself, then bring each patient that they share to one side.

    Given splits that put a shared patient on two sides are refused.

        clinic, trial = assign_pooled_splits([("clinic.csv", first), ("trial.csv", second)], seed=0)
    """
    entries = []
    for number, (_, cases) in enumerate(manifests):
        assigned = assign_splits(cases, seed=seed, shares=shares)
        for case, split_case, ids in zip(cases, assigned, _ids(cases), strict=True):
            entries.append(_Entry(manifest=number, given=case, assigned=split_case, ids=ids))
    names = [name for name, _ in manifests]
    result = [entry.assigned for entry in entries]
    leaks = []
    for person in _shared_people(entries, names):
        members = [entries[index] for index in person]
        if _is_divided(members):
            leaks.append(_describe(members, names))
        side = _common_side(members)
        for index in person:
            result[index] = replace(result[index], split=side)
    if leaks:
        heading = (
            f"The manifests' splits put {len(leaks)} of their shared patients on two sides. Move "
            "each to one side. If these are different people, add a prefix to one manifest's ids:"
        )
        raise OculiError("\n  ".join([heading, *leaks[:MOST_LEAKS_LISTED]]))
    return [
        [case for case, entry in zip(result, entries, strict=True) if entry.manifest == number]
        for number in range(len(manifests))
    ]


def _ids(cases: list[Case]) -> list[tuple[str, ...]]:
    columns = [column for column in find_id_columns(cases, must_repeat=False) if column.is_likely]
    result = []
    for case in cases:
        cells = [case.columns.get(column.heading) for column in columns]
        ids = [case.patient] if case.patient else cells
        result.append(tuple(id_ for id_ in ids if _is_real_id(id_)))
    return result


def _is_real_id(text: str | None) -> TypeGuard[str]:
    return text is not None and not is_unknown(text) and not text.startswith(INFERRED)


def _shared_people(entries: list[_Entry], names: list[str]) -> list[list[int]]:
    """The positions of each person who is in more than one manifest."""
    by_id = defaultdict(list)
    for index, entry in enumerate(entries):
        for id_ in entry.ids:
            by_id[plain_id(id_)].append(index)
    shared = {id_: group for id_, group in by_id.items() if _spans_manifests(entries, group)}
    clashes = {
        id_: group
        for id_, group in shared.items()
        if _is_clash_of_serial_numbers(id_, [entries[index] for index in group])
    }
    if clashes and not _show_the_same_people(entries, list(clashes.values())):
        clashing = {names[entries[index].manifest] for group in clashes.values() for index in group}
        warnings.warn(
            f"{' and '.join(sorted(clashing))} use the same patient numbers in different splits. "
            "Their sites and pictures do not match, so they are taken to be different people.",
            stacklevel=2,
        )
        shared = {id_: group for id_, group in shared.items() if id_ not in clashes}
    links = [
        *shared.values(),
        *link_by_file([entry.given for entry in entries]),
        *group_positions((entry.manifest, entry.assigned.patient) for entry in entries),
    ]
    people = connected_groups(len(entries), links)
    in_use = ([index for index in person if entries[index].assigned.split] for person in people)
    return [person for person in in_use if _spans_manifests(entries, person)]


def _is_clash_of_serial_numbers(id_: str, members: list[_Entry]) -> bool:
    """Leading zeros count towards a number's length, since hospitals pad their ids."""
    shortest = min(len(text) for member in members for text in member.ids if plain_id(text) == id_)
    return id_.isdecimal() and shortest <= MOST_SERIAL_DIGITS and _is_divided(members)


def _spans_manifests(entries: list[_Entry], group: list[int]) -> bool:
    return len({entries[index].manifest for index in group}) > 1


def _is_divided(members: list[_Entry]) -> bool:
    return len(given_splits(member.given for member in members)) > 1


def _show_the_same_people(entries: list[_Entry], groups: list[list[int]]) -> bool:
    """Whether any number means the same site, or the same eye, in two manifests."""
    numbers = {index: number for number, group in enumerate(groups) for index in group}
    members = [entries[index] for index in numbers]

    def any_shared(links: list[list[int]]) -> bool:
        link_of = {member: number for number, link in enumerate(links) for member in link}
        keys = (
            (number, link_of[member]) if member in link_of else None
            for member, number in enumerate(numbers.values())
        )
        return any(_spans_manifests(members, group) for group in group_positions(keys))

    cases = [member.given for member in members]
    by_site = group_positions(case.site for case in cases)
    return any_shared(by_site) or any_shared(link_by_vessels(cases))


def _common_side(members: list[_Entry]) -> str | None:
    """A given split decides, and else the first manifest that has this person."""
    with_given_split = [member.assigned for member in members if member.given.split]
    if with_given_split:
        return given_splits(with_given_split)[0]
    return members[0].assigned.split


def _describe(members: list[_Entry], names: list[str]) -> str:
    places = (
        f"{member.given.split} in {names[member.manifest]}, {member.given.place}"
        for member in members
        if member.given.split
    )
    who = members[0].ids[0] if members[0].ids else members[0].given.name
    return f'"{who}": {"; ".join(places)}'
