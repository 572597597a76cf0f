"""Which pairs of pictures are worth comparing, found in n log n time.

Each landmark finds its nearest in other pictures through a forest of random search trees. Pictures
whose near landmarks agree on a motion become candidates. The trees are written out because
splitting needs them in the core install, and because a million landmarks must stay int8.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oculi.core.arrays import Floats
from oculi.core.parallel import map_in_order
from oculi.pipeline.vessel_match import share_a_motion
from oculi.pipeline.vessels import MIRRORED_BINS, Vessels, mirror_landmarks

TREES = 4
LEAF_SIZE = 1024
NEIGHBOURS = 2
"""For each landmark in each tree."""
MOST_CANDIDATES = 12
"""How many other pictures each is compared with."""

_KEY_LENGTH = 48
_SAMPLE_SIZE = 512
_MOST_CHECKS = 12
"""Each match of landmarks is checked against at most this many others with the same picture."""
_NO_NEIGHBOUR = -1


class Candidate(NamedTuple):
    """The positions of two pictures that may show one eye."""

    first: int
    second: int
    is_mirrored: bool


def find_candidates(patterns: Sequence[Vessels]) -> list[Candidate]:
    """The pairs of patterns to give to `match_vessels`.

    for first, second, is_mirrored in find_candidates(patterns): ...
    """
    counts = [len(pattern.landmarks) for pattern in patterns]
    pictures = np.repeat(np.arange(len(patterns)), counts)  # (landmarks,)
    if len(pictures) == 0 or len(patterns) < 2:
        return []
    keys, was_mirrored = _search_keys(patterns)
    landmarks = np.concatenate([pattern.landmarks for pattern in patterns])
    by_tree = map_in_order(lambda seed: _search_tree(keys, pictures, seed), range(TREES))
    neighbours = np.hstack(list(by_tree))  # (landmarks, TREES * NEIGHBOURS)
    starts = np.cumsum([0, *counts])
    candidates = set()
    for picture in range(len(patterns)):
        found = np.sort(neighbours[starts[picture] : starts[picture + 1]], axis=1)
        rows, columns = np.nonzero(np.diff(found, axis=1, prepend=_NO_NEIGHBOUR))  # each once
        ours = rows + starts[picture]
        theirs = found[rows, columns]
        is_mirrored = was_mirrored[ours] != was_mirrored[theirs]
        best = _best_pictures(landmarks[ours], landmarks[theirs], pictures[theirs], is_mirrored)
        for other, is_flipped in best:
            candidates.add(Candidate(min(picture, other), max(picture, other), is_flipped))
    return sorted(candidates)


def _search_keys(patterns: Sequence[Vessels]) -> tuple[Floats, Floats]:
    """Short descriptors that a mirror does not change, and which were mirrored to make them so.

    Returns (landmarks, _KEY_LENGTH) int8 and (landmarks,) bool.
    """
    sample = patterns[:: len(patterns) // 200 + 1]
    even, odd = _even_and_odd(np.concatenate([pattern.descriptors for pattern in sample]))
    mean = even.sum(axis=0) / max(len(even), 1)
    even_axes = _principal_axes(even - mean, _KEY_LENGTH // 2)
    odd_axes = _principal_axes(odd, _KEY_LENGTH // 2)
    keys = []
    was_mirrored = []
    for pattern in patterns:
        even, odd = _even_and_odd(pattern.descriptors)
        odd = odd @ odd_axes
        key = np.hstack([(even - mean) @ even_axes, odd * np.sign(odd[:, :1])])
        keys.append((250 * key).round().clip(-127, 127).astype(np.int8))
        was_mirrored.append(odd[:, 0] < 0)
    return np.concatenate(keys), np.concatenate(was_mirrored)


def _even_and_odd(descriptors: Floats) -> tuple[Floats, Floats]:
    """The part of each descriptor that a mirror keeps, and the part whose sign it changes."""
    values = descriptors.astype(np.float32) / 1024
    return values + values[:, MIRRORED_BINS], values - values[:, MIRRORED_BINS]


def _principal_axes(centred: Floats, count: int) -> Floats:
    """(dimensions, count): the directions of the most variance."""
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors
    return axes[:, ::-1][:, :count].copy()


def _search_tree(keys: Floats, pictures: Floats, seed: int) -> Floats:
    """(landmarks, NEIGHBOURS): each landmark's nearest in its leaf that are in other pictures."""
    nearest = np.full((len(keys), NEIGHBOURS), _NO_NEIGHBOUR, np.int32)
    for leaf in _leaves(keys, np.arange(len(keys)), np.random.default_rng(seed)):
        points = keys[leaf].astype(np.float32)
        closeness = points @ points.T  # (leaf, leaf)
        closeness -= (points**2).sum(axis=1) / 2
        leaf_pictures = pictures[leaf].astype(np.int32)
        closeness[leaf_pictures == leaf_pictures[:, None]] = -np.inf
        rows = np.arange(len(leaf))
        for rank in range(NEIGHBOURS):
            best = closeness.argmax(axis=1)
            is_found = closeness[rows, best] > -np.inf
            nearest[leaf, rank] = np.where(is_found, leaf[best], _NO_NEIGHBOUR)
            closeness[rows, best] = -np.inf
    return nearest


def _leaves(keys: Floats, members: Floats, random: np.random.Generator) -> Iterator[Floats]:
    """Halve the landmarks along a random direction in which they spread, until few are left."""
    if len(members) <= LEAF_SIZE:
        yield members
        return
    sample = keys[random.choice(members, _SAMPLE_SIZE)].astype(np.float32)
    axes = _principal_axes(sample - sample.mean(axis=0), 4)
    direction = axes @ random.standard_normal(4, np.float32)
    blocks = np.array_split(members, len(members) // 8192 + 1)  # floats take four times the memory
    heights = np.concatenate([keys[block] @ direction for block in blocks])
    half = len(members) // 2
    is_low = np.zeros(len(members), bool)
    is_low[np.argpartition(heights, half)[:half]] = True
    yield from _leaves(keys, members[is_low], random)
    yield from _leaves(keys, members[~is_low], random)


def _best_pictures(
    ours: Floats, theirs: Floats, pictures: Floats, is_mirrored: Floats
) -> list[tuple[int, bool]]:
    """The pictures whose matches with ours agree most on a motion, and whether each is mirrored.

    There is a row for each match: `ours` and `theirs` are (matches, 4), and the others (matches,).
    """
    if len(pictures) == 0:
        return []
    theirs = np.where(is_mirrored[:, None], mirror_landmarks(theirs), theirs)
    views = 2 * pictures + is_mirrored  # a picture and its mirror image count apart
    order = np.argsort(views, kind="stable")
    views = views[order]
    following = sliding_window_view(np.append(views[1:], [-1] * _MOST_CHECKS), _MOST_CHECKS)
    rows, offsets = np.nonzero(views[:, None] == following)
    one = order[rows]
    other = order[rows + offsets + 1]
    agree = share_a_motion(ours[one], theirs[one], ours[other], theirs[other])
    found, agreements = np.unique(views[rows[agree]], return_counts=True)
    best = found[np.argsort(-agreements, kind="stable")[:MOST_CANDIDATES]]
    return [(int(view) // 2, bool(view % 2)) for view in best]
