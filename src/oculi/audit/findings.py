"""Audit a data set: find what would make a score on it misleading."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oculi.audit.shortcuts import Shortcut, measure_shortcut
from oculi.core.arrays import Floats
from oculi.core.case import Case
from oculi.core.parallel import map_in_order
from oculi.datasets.fingerprints import take_fingerprint
from oculi.datasets.groups import connected_groups, group_positions
from oculi.datasets.loading import inspect_cases
from oculi.datasets.matching.same_eye import match_eyes
from oculi.datasets.matching.signatures import Signature, read_signatures

Groups = list[list[int]]
"""Each holds positions in the list of cases."""
Progress = Callable[[Iterable[Signature | str], int], Iterable[Signature | str]]
"""Passes on the pictures as they are read, given how many there are."""

MOST_SITES = 100


@dataclass(frozen=True, kw_only=True)
class Audit:
    """What was found. Every number is a position in `cases`."""

    data: Path
    cases: list[Case]
    faults: list[str]
    signatures: dict[int, Signature]
    unreadable: dict[int, str]
    duplicates: Groups
    same_eye: Groups
    """Includes the duplicates."""
    shortcuts: list[Shortcut]

    @property
    def ungradable(self) -> dict[int, str]:
        """Why the disc model would not grade a picture."""
        return {
            index: each.ungradable for index, each in self.signatures.items() if each.ungradable
        }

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
        return self._that_differ(_people(self.cases, self.same_eye), "split")

    def _that_differ(self, groups: Groups, field: str) -> Groups:
        def values(group: list[int]) -> set[str]:
            return {getattr(self.cases[index], field) for index in group} - {None}

        return [group for group in groups if len(values(group)) > 1]


def audit(data: Path, *, progress: Progress = lambda pictures, count: pictures) -> Audit:
    """Audit whatever `load_cases` reads. Bad rows are findings here, not refusals.

    for group in audit(Path("study/labels.xlsx")).leaks: ...
    """
    cases, faults = inspect_cases(data, need_labels=False)
    images = {index: case.image for index, case in enumerate(cases) if case.image}
    results = progress(read_signatures(list(images.values())), len(images))
    signatures = {}
    unreadable = {}
    for index, result in zip(images, results, strict=True):
        if isinstance(result, Signature):
            signatures[index] = result
        else:
            unreadable[index] = result
    matches = match_eyes(signatures)
    copies = [pair for pair, match in matches.items() if match.is_copy]
    same_volume = group_positions(map_in_order(_volume_digest, cases))
    same_eye = _groups_of_several(len(cases), [*matches, *same_volume])
    return Audit(
        data=data,
        cases=cases,
        faults=faults,
        signatures=signatures,
        unreadable=unreadable,
        duplicates=_groups_of_several(len(cases), [*copies, *same_volume]),
        same_eye=same_eye,
        shortcuts=_find_shortcuts(cases, signatures, _people(cases, same_eye)),
    )


def _volume_digest(case: Case) -> frozenset[str] | None:
    return take_fingerprint(Case(volume=case.volume)).digests or None


def _groups_of_several(count: int, links: Iterable[Sequence[int]]) -> Groups:
    return [group for group in connected_groups(count, links) if len(group) > 1]


def _people(cases: list[Case], same_eye: Groups) -> Groups:
    return connected_groups(len(cases), same_eye + group_positions(case.patient for case in cases))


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
