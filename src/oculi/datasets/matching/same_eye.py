"""Find the pictures that show the same eye, without comparing all pairs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from oculi.datasets.groups import connected_groups, group_positions
from oculi.datasets.matching.candidates import Candidate, find_candidates
from oculi.datasets.matching.signatures import Signature, read_signatures
from oculi.pipeline.vessel_match import Match, match_vessels
from oculi.pipeline.vessels import Vessels

Pair = tuple[int, int]

_EXACT_COPY = Match(correlation=1, is_copy=True, motion=np.eye(2, 3))


def same_eye_groups(paths: Sequence[Path]) -> list[list[int]]:
    """The positions in `paths` of each eye that appears more than once, copies included.

    same_eye_groups([first_visit, other_eye, second_visit])  # [[0, 2]]
    """
    results = enumerate(read_signatures(paths))
    readable = {position: result for position, result in results if isinstance(result, Signature)}
    groups = connected_groups(len(paths), match_eyes(readable))
    return [group for group in groups if len(group) > 1]


def match_eyes(signatures: Mapping[int, Signature]) -> dict[Pair, Match]:
    """Enough matching pairs to connect the pictures of each eye. Pictures go by their positions."""
    count = max(signatures, default=-1) + 1
    digests = (signatures[index].digest if index in signatures else None for index in range(count))
    copies = group_positions(digests)
    matches = {(first, other): _EXACT_COPY for first, *others in copies for other in others}
    # In the order of their content, so that neither names nor the order of rows changes the result.
    distinct = sorted((group[0] for group in copies), key=lambda index: signatures[index].digest)
    patterns = {position: signatures[position].vessels for position in distinct}
    tried: set[Candidate] = set()
    matches |= _match_candidates(patterns, tried)

    # Many variants of one photograph are each other's nearest, and hide the eye's other visit.
    # So search again with one picture of each eye.
    eyes = connected_groups(count, matches)
    eye_of = {position: eye for eye, group in enumerate(eyes) for position in group}
    one_of_each = {eye_of[position]: position for position in patterns}.values()
    if len(one_of_each) < len(patterns):
        matches |= _match_candidates({index: patterns[index] for index in one_of_each}, tried)
    return matches


def _match_candidates(patterns: dict[int, Vessels], tried: set[Candidate]) -> dict[Pair, Match]:
    positions = list(patterns)
    matches = {}
    for found in find_candidates(list(patterns.values())):
        first = positions[found.first]
        second = positions[found.second]
        candidate = Candidate(first, second, found.is_mirrored)
        if (first, second) in matches or candidate in tried:
            continue
        tried.add(candidate)
        other = patterns[second].mirrored() if found.is_mirrored else patterns[second]
        if match := match_vessels(patterns[first], other):
            matches[first, second] = match
    return matches
