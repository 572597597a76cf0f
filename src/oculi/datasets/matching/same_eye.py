"""Find the pictures that show the same eye, without comparing all pairs."""

from collections.abc import Sequence
from pathlib import Path

from oculi.datasets.groups import connected_groups, group_positions
from oculi.datasets.matching.candidates import find_candidates
from oculi.datasets.matching.signatures import Look, survey
from oculi.pipeline.vessels import Match, Vessels, compare

Pair = tuple[int, int]


def same_eye_groups(paths: Sequence[Path]) -> list[list[int]]:
    """Positions in `paths` of each eye that appears more than once. Copies count, and unreadable files do not."""
    return [
        group
        for group in connected_groups(len(paths), match_eyes(list(survey(paths))))
        if len(group) > 1
    ]


def match_eyes(looks: Sequence[Look | str]) -> dict[Pair, Match]:
    """Enough matching pairs, by position, to connect the pictures of each eye."""
    copies = group_positions(look.digest if isinstance(look, Look) else None for look in looks)
    matches = {
        (first, other): Match(1, is_copy=True) for first, *others in copies for other in others
    }
    readable = {position: look for position, look in enumerate(looks) if isinstance(look, Look)}
    # In the order of their content, so that neither names nor the order of rows can change what is found.
    distinct = sorted(
        (first for first, *_ in copies), key=lambda position: readable[position].digest
    )
    patterns = {position: readable[position].vessels for position in distinct}
    tried: set[tuple[int, int, bool]] = set()
    matches |= _search(patterns, tried)
    # Many variants of one photograph are each other's nearest, and hide the eye's other visit. Look past them.
    eyes = {
        member: eye
        for eye, group in enumerate(connected_groups(len(looks), matches))
        for member in group
    }
    spokesmen = {eyes[position]: position for position in patterns}.values()
    if len(spokesmen) < len(patterns):
        matches |= _search({position: patterns[position] for position in spokesmen}, tried)
    return matches


def _search(patterns: dict[int, Vessels], tried: set[tuple[int, int, bool]]) -> dict[Pair, Match]:
    positions, matches = list(patterns), {}
    for a, b, is_mirrored in find_candidates(list(patterns.values())):
        first, second = positions[a], positions[b]
        if (first, second) in matches or (first, second, is_mirrored) in tried:
            continue
        tried.add((first, second, is_mirrored))
        if match := compare(
            patterns[first], patterns[second].mirrored() if is_mirrored else patterns[second]
        ):
            matches[first, second] = match
    return matches
