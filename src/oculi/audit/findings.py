"""Audit a data set: find what would make a score on it misleading."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from oculi.audit.shortcuts import Shortcut, measure_shortcut
from oculi.audit.volumes import VolumeCheck, check_volume
from oculi.core.arrays import Floats
from oculi.core.case import Case
from oculi.core.parallel import map_in_order
from oculi.datasets.groups import connected_groups, group_positions
from oculi.datasets.loading import inspect_cases
from oculi.datasets.matching.same_eye import match_eyes
from oculi.datasets.matching.signatures import Signature, read_signatures
from oculi.datasets.patient_ids import IdColumn, find_id_columns
from oculi.datasets.renaming import ColumnNames

Groups = list[list[int]]
"""Each holds positions in the list of cases."""
Progress = Callable[[Iterable[Any], int], Iterable[Any]]
"""Passes on the files as they are read, given how many there are."""

MOST_SITES = 100


@dataclass(frozen=True, kw_only=True)
class Audit:
    """What was found. Every number is a position in `cases`."""

    data: Path
    cases: list[Case]
    faults: list[str]
    signatures: dict[int, Signature]
    unreadable: dict[int, str]
    ungradable: dict[int, str]
    """Why the disc model would not grade a photograph, or that a volume is blank."""
    duplicates: Groups
    same_eye: Groups
    """Includes the duplicates."""
    people: Groups
    """Every case, grouped by patient and by eye."""
    id_columns: list[str]
    """The headings of columns that look like patient ids, where `patient` is not filled."""
    shortcuts: list[Shortcut]

    @property
    def conflicts(self) -> Groups:
        """Eyes with more than one label."""
        return self._that_differ(self.same_eye, "label")

    @property
    def mixed_patients(self) -> Groups:
        """Eyes with more than one patient id."""
        return self._that_differ(self.same_eye, "patient")

    @property
    def leaks(self) -> Groups:
        """Eyes and patients that lie in more than one split."""
        return self._that_differ(self.people, "split")

    def _that_differ(self, groups: Groups, field: str) -> Groups:
        def values(group: list[int]) -> set[str]:
            return {getattr(self.cases[index], field) for index in group} - {None}

        return [group for group in groups if len(values(group)) > 1]


def audit(
    data: Path, *, columns: ColumnNames | None = None, progress: Progress = lambda items, _: items
) -> Audit:
    """Audit whatever `load_cases` reads. Bad rows are findings here, not refusals.

    for group in audit(Path("study/labels.xlsx")).leaks: ...
    """
    cases, faults = inspect_cases(data, need_labels=False, columns=columns)
    signatures, unreadable = _read_images(cases, progress)
    ungradable = {index: each.ungradable for index, each in signatures.items() if each.ungradable}
    volumes = _check_volumes(cases, progress)
    for index, volume in volumes.items():
        name = Path(cases[index].volume or "").name
        if volume.error:
            _add_reason(unreadable, index, f"Volume {name}: {volume.error}")
        if volume.is_blank:
            _add_reason(ungradable, index, f"Volume {name}: every B-scan is blank")

    matches = match_eyes(signatures)
    digests = [volumes[index].digest if index in volumes else None for index in range(len(cases))]
    same_eye = _groups_of_several(len(cases), [*matches, *group_positions(digests)])
    # Photographs that share a volume are of one eye, but each is an exposure of its own.
    lone_volumes = (None if case.image else digests[index] for index, case in enumerate(cases))
    copies = [pair for pair, match in matches.items() if match.is_copy]
    id_columns = find_id_columns(cases)
    people = _find_people(cases, same_eye, id_columns)
    return Audit(
        data=data,
        cases=cases,
        faults=faults,
        signatures=signatures,
        unreadable=dict(sorted(unreadable.items())),
        ungradable=dict(sorted(ungradable.items())),
        duplicates=_groups_of_several(len(cases), [*copies, *group_positions(lone_volumes)]),
        same_eye=same_eye,
        people=people,
        id_columns=[column.heading for column in id_columns],
        shortcuts=_find_shortcuts(cases, signatures, people),
    )


def _read_images(
    cases: list[Case], progress: Progress
) -> tuple[dict[int, Signature], dict[int, str]]:
    """The signature of each photograph that can be read, and why each other cannot."""
    images = {index: case.image for index, case in enumerate(cases) if case.image}
    results = progress(read_signatures(list(images.values())), len(images))
    signatures = {}
    unreadable = {}
    for index, result in zip(images, results, strict=True):
        if isinstance(result, Signature):
            signatures[index] = result
        else:
            unreadable[index] = result
    return signatures, unreadable


def _check_volumes(cases: list[Case], progress: Progress) -> dict[int, VolumeCheck]:
    wanted = {index: (case.volume, case.eye) for index, case in enumerate(cases) if case.volume}
    if not wanted:
        return {}
    distinct = list(dict.fromkeys(wanted.values()))
    checks = progress(map_in_order(lambda each: check_volume(*each), distinct), len(distinct))
    by_file = dict(zip(distinct, checks, strict=True))
    return {index: by_file[file] for index, file in wanted.items()}


def _add_reason(reasons: dict[int, str], index: int, reason: str) -> None:
    reasons[index] = f"{reasons[index]}. {reason}" if index in reasons else reason


def _groups_of_several(count: int, links: Iterable[Sequence[int]]) -> Groups:
    return [group for group in connected_groups(count, links) if len(group) > 1]


def _find_people(cases: list[Case], same_eye: Groups, id_columns: list[IdColumn]) -> Groups:
    links = same_eye + group_positions(case.patient for case in cases)
    for column in id_columns:
        if column.is_likely:
            links += group_positions(column.ids)
    return connected_groups(len(cases), links)


def _find_shortcuts(
    cases: list[Case], signatures: dict[int, Signature], people: Groups
) -> list[Shortcut]:
    """Each person is kept to one fold, or recognising people would pass for a shortcut."""
    person_of = {index: str(number) for number, group in enumerate(people) for index in group}
    cues = {
        "colour": {index: each.colours for index, each in signatures.items()},
        "size": {index: _size(each) for index, each in signatures.items()},
        "site": _one_hot_sites(cases),
    }
    shortcuts = []
    for cue, features in cues.items():
        subjects = [Case(label=cases[index].label, patient=person_of[index]) for index in features]
        table = np.array(list(features.values()), np.float32)  # (cases, features)
        if shortcut := measure_shortcut(cue, subjects, table):
            shortcuts.append(shortcut)
    return shortcuts


def _size(signature: Signature) -> Floats:
    return np.array([signature.width, signature.height, signature.width / signature.height])


def _one_hot_sites(cases: list[Case]) -> dict[int, Floats]:
    counts = Counter(case.site for case in cases if case.site)
    sites = [site for site, _ in counts.most_common(MOST_SITES)]
    if not sites:
        return {}
    return {
        index: np.array([case.site == site for site in sites]) for index, case in enumerate(cases)
    }
