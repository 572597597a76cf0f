"""What would make a score on a data set a lie."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oculi.audit.shortcuts import Shortcut, measure_shortcut
from oculi.core.case import Case
from oculi.core.parallel import map_in_order
from oculi.datasets.fingerprints import take_fingerprint
from oculi.datasets.groups import connected_groups, group_positions
from oculi.datasets.loading import inspect_cases
from oculi.datasets.matching.same_eye import match_eyes
from oculi.datasets.matching.signatures import Look, survey

Groups = list[list[int]]
Progress = Callable[[Iterable[Look | str], int], Iterable[Look | str]]

MOST_SITES = 100


@dataclass(frozen=True)
class Audit:
    """Every number is a position in `cases`."""

    data: Path
    cases: list[Case]
    faults: list[str]
    looks: dict[int, Look]
    unreadable: dict[int, str]
    duplicates: Groups
    same_eye: Groups
    """Duplicates are of one eye too."""
    shortcuts: list[Shortcut]

    @property
    def ungradable(self) -> dict[int, str]:
        return {index: look.ungradable for index, look in self.looks.items() if look.ungradable}

    @property
    def conflicts(self) -> Groups:
        return self._differing(self.same_eye, "label")

    @property
    def mixed_patients(self) -> Groups:
        return self._differing(self.same_eye, "patient")

    @property
    def leaks(self) -> Groups:
        """Eyes and patients that lie in more than one split."""
        return self._differing(_people(self.cases, self.same_eye), "split")

    def _differing(self, groups: Groups, field: str) -> Groups:
        return [
            group
            for group in groups
            if len({getattr(self.cases[index], field) for index in group} - {None}) > 1
        ]


def audit(data: Path, *, progress: Progress = lambda looks, count: looks) -> Audit:
    """Audit whatever `load_cases` reads. Bad rows are findings here, not refusals."""
    cases, faults = inspect_cases(data, need_labels=False)
    images = {index: case.image for index, case in enumerate(cases) if case.image}
    results = dict(zip(images, progress(survey(list(images.values())), len(images)), strict=True))
    matches = match_eyes([results.get(index, "") for index in range(len(cases))])
    volumes = group_positions(
        map_in_order(lambda case: take_fingerprint(Case(volume=case.volume)).digests or None, cases)
    )
    copies = [pair for pair, match in matches.items() if match.is_copy]
    duplicates, same_eye = (
        [group for group in connected_groups(len(cases), [*pairs, *volumes]) if len(group) > 1]
        for pairs in (copies, matches)
    )
    looks = {index: result for index, result in results.items() if isinstance(result, Look)}
    unreadable = {index: result for index, result in results.items() if isinstance(result, str)}
    return Audit(
        data,
        cases,
        faults,
        looks,
        unreadable,
        duplicates,
        same_eye,
        _shortcuts(cases, looks, same_eye),
    )


def _people(cases: list[Case], same_eye: Groups) -> Groups:
    return connected_groups(len(cases), same_eye + group_positions(case.patient for case in cases))


def _shortcuts(cases: list[Case], looks: dict[int, Look], same_eye: Groups) -> list[Shortcut]:
    """Each person is kept to one fold, or a forest that only recognised them would seem to have found a shortcut."""
    person = {
        index: str(number)
        for number, group in enumerate(_people(cases, same_eye))
        for index in group
    }
    sites = [
        site
        for site, _ in Counter(case.site for case in cases if case.site).most_common(MOST_SITES)
    ]
    cues = {
        "colour": {index: look.colours for index, look in looks.items()},
        "size": {
            index: np.array([look.width, look.height, look.width / look.height])
            for index, look in looks.items()
        },
        "site": {
            index: np.array([case.site == site for site in sites])
            for index, case in enumerate(cases)
            if sites
        },
    }
    shortcuts = []
    for cue, rows in cues.items():
        subjects = [Case(label=cases[index].label, patient=person[index]) for index in rows]
        shortcuts.append(measure_shortcut(cue, subjects, np.array(list(rows.values()), np.float32)))
    return [shortcut for shortcut in shortcuts if shortcut]
