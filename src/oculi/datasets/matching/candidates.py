"""Which pairs of pictures are worth comparing, found in n log n time."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oculi.core.arrays import Floats
from oculi.core.parallel import map_in_order
from oculi.pipeline.vessels import MIRRORED, Vessels, mirror, share_a_motion

TREES = 4
LEAF = 1024
NEIGHBOURS = 2
PARTNERS = 12
"""How many other pictures each is compared with."""

_DIMENSIONS = 48
_SAMPLE = 512
_GAP = 12
"""Each match is checked against at most this many others with the same picture."""


def find_candidates(patterns: Sequence[Vessels]) -> list[tuple[int, int, bool]]:
    """Two positions, and whether one picture is mirrored. Alike landmarks vote for their pictures and a motion."""
    owners = np.repeat(np.arange(len(patterns)), [len(pattern.landmarks) for pattern in patterns])
    if len(owners) == 0 or len(patterns) < 2:
        return []
    keys, handedness = _search_keys(patterns)
    landmarks = np.concatenate([pattern.landmarks for pattern in patterns])
    neighbours = np.hstack(
        list(map_in_order(lambda seed: _search_tree(keys, owners, seed), range(TREES)))
    )
    starts = np.searchsorted(owners, np.arange(len(patterns) + 1))
    pairs = set()
    for picture in range(len(patterns)):
        found = np.sort(neighbours[starts[picture] : starts[picture + 1]], axis=1)
        rows, columns = np.nonzero(
            np.diff(found, axis=1, prepend=-1)
        )  # each once, and not the -1 of "none"
        ours, theirs = rows + starts[picture], found[rows, columns]
        is_mirrored = handedness[ours] != handedness[theirs]
        for other, flipped in _elect(
            landmarks[ours], landmarks[theirs], 2 * owners[theirs] + is_mirrored
        ):
            pairs.add((min(picture, other), max(picture, other), flipped))
    return sorted(pairs)


def _search_keys(patterns: Sequence[Vessels]) -> tuple[Floats, Floats]:
    """Short descriptors, all turned to one handedness, and which of them had to be mirrored for that."""

    def halves(descriptors: Floats) -> tuple[Floats, Floats]:
        values = descriptors.astype(np.float32) / 1024
        return values + values[:, MIRRORED], values - values[:, MIRRORED]

    even, odd = halves(
        np.concatenate([pattern.descriptors for pattern in patterns[:: len(patterns) // 200 + 1]])
    )
    mean = even.sum(axis=0) / max(len(even), 1)
    even_axes, odd_axes = (_main_axes(part, _DIMENSIONS // 2) for part in (even - mean, odd))
    keys, handedness = [], []
    for pattern in patterns:
        even, odd = halves(pattern.descriptors)
        odd = odd @ odd_axes
        key = np.hstack([(even - mean) @ even_axes, odd * np.sign(odd[:, :1])])
        keys.append((250 * key).round().clip(-127, 127).astype(np.int8))
        handedness.append(odd[:, 0] < 0)
    return np.concatenate(keys), np.concatenate(handedness)


def _main_axes(centred: Floats, count: int) -> Floats:
    return np.linalg.eigh(centred.T @ centred)[1][:, : -count - 1 : -1].copy()


def _search_tree(keys: Floats, owners: Floats, seed: int) -> Floats:
    """For each landmark, its nearest few in other pictures among those in its leaf, or -1."""
    nearest = np.full((len(keys), NEIGHBOURS), -1, np.int32)
    for leaf in _leaves(keys, np.arange(len(keys)), np.random.default_rng(seed)):
        points, rows = keys[leaf].astype(np.float32), np.arange(len(leaf))
        closeness = points @ points.T
        closeness -= (points**2).sum(axis=1) / 2
        pictures = owners[leaf].astype(np.int32)
        closeness[pictures == pictures[:, None]] = -np.inf
        for rank in range(NEIGHBOURS):
            best = closeness.argmax(axis=1)
            nearest[leaf, rank] = np.where(closeness[rows, best] > -np.inf, leaf[best], -1)
            closeness[rows, best] = -np.inf
    return nearest


def _leaves(keys: Floats, members: Floats, random: np.random.Generator) -> Iterator[Floats]:
    """Halve the landmarks, along a random one of the directions in which they spread, until few are left."""
    if len(members) <= LEAF:
        yield members
        return
    sample = keys[random.choice(members, _SAMPLE)].astype(np.float32)
    direction = _main_axes(sample - sample.mean(axis=0), 4) @ random.standard_normal(4, np.float32)
    heights = np.concatenate(
        [keys[part] @ direction for part in np.array_split(members, len(members) // 8192 + 1)]
    )
    half = len(members) // 2
    is_low = np.zeros(len(members), bool)
    is_low[np.argpartition(heights, half)[:half]] = True
    yield from _leaves(keys, members[is_low], random)
    yield from _leaves(keys, members[~is_low], random)


def _elect(ours: Floats, theirs: Floats, ballots: Floats) -> list[tuple[int, bool]]:
    """The pictures whose matches agree most on a motion. A ballot is twice a position, plus 1 if mirrored."""
    if len(ballots) == 0:
        return []
    order = np.argsort(ballots, kind="stable")
    ours, theirs, ballots = ours[order], theirs[order], ballots[order]
    theirs = np.where(ballots[:, None] % 2, mirror(theirs), theirs)
    a, gap = np.nonzero(
        ballots[:, None] == sliding_window_view(np.append(ballots[1:], [-1] * _GAP), _GAP)
    )
    b = a + gap + 1
    agrees = share_a_motion(ours[a], theirs[a], ours[b], theirs[b])
    names, votes = np.unique(ballots[a[agrees]], return_counts=True)
    return [
        (int(name) // 2, bool(name % 2))
        for name in names[np.argsort(-votes, kind="stable")[:PARTNERS]]
    ]
