"""Whether two vessel patterns are one eye's, and how one lies over the other."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from oculi.core.arrays import Floats
from oculi.pipeline.vessels import DIAMETERS, SIZE, Vessels, shrink

LEAST_LANDMARKS = 4
LEAST_LANDMARKS_OFF_DISC = 20
"""A picture with no disc may be a B-scan, whose layers fit those of any other."""
LEAST_TILES = 8
LEAST_CORRELATION = 0.25
LEAST_TILES_DESPITE_DUST = 20
LEAST_CORRELATION_DESPITE_DUST = 0.6
"""Both are asked of an alignment that dirt on the lens, or a caption, could explain."""
CHANCE = 1.4
"""Different eyes correlate by less than this over the root of the number of tiles they share."""

_TILE = 16
"""The side of a tile of the vessel map, in its own pixels."""


@dataclass(frozen=True, kw_only=True)
class Match:
    """Two pictures of one eye."""

    correlation: float
    """Of the vessels once they are aligned, up to 1."""
    is_copy: bool
    """They are too alike to be two exposures."""
    motion: Floats = field(compare=False)
    """(2, 3): the affine map from the first pattern's coordinates to the second's."""


@dataclass(frozen=True, kw_only=True)
class _Alignment:
    motion: Floats
    """(2, 3)"""
    first_points: Floats
    """(count, 2): the landmarks that the motion fits, in the first pattern."""
    second_points: Floats


def match_vessels(first: Vessels, second: Vessels) -> Match | None:
    """Align two patterns by their landmarks, then check the vessels. None means different eyes.

    is_same_eye = match_vessels(earlier, later) is not None
    """
    on_discs = first.is_on_disc and second.is_on_disc
    for alignment in _find_alignments(first, second):
        if not on_discs and len(alignment.first_points) < LEAST_LANDMARKS_OFF_DISC:
            continue
        motion = alignment.motion
        correlations = _correlate_tiles(first.vessel_map, second.vessel_map, motion)
        is_suspect = _could_be_dust(alignment, first, second)
        if len(correlations) < (LEAST_TILES_DESPITE_DUST if is_suspect else LEAST_TILES):
            continue
        correlation = float(np.median(correlations))  # a caption matches in only a few tiles
        least = LEAST_CORRELATION_DESPITE_DUST if is_suspect else LEAST_CORRELATION
        if correlation >= max(least, CHANCE / len(correlations) ** 0.5):
            is_copy = correlation > 0.7 and _is_lit_alike(first.shading, second.shading, motion)
            return Match(correlation=correlation, is_copy=is_copy, motion=motion)
    return None


def share_a_motion(one: Floats, its_match: Floats, other: Floats, other_match: Floats) -> Floats:
    """Whether two separate matches of landmarks turn, scale and shift the picture alike.

    Each argument is (..., 4). Turns and steps are complex numbers, so that turning is multiplying.
    """

    def turn(start: Floats, end: Floats) -> Floats:
        return end[..., 3] / start[..., 3] * np.exp(1j * (end[..., 2] - start[..., 2]))

    def step(start: Floats, end: Floats) -> Floats:
        return end[..., 0] - start[..., 0] + 1j * (end[..., 1] - start[..., 1])

    one_turn = turn(one, its_match)
    other_turn = turn(other, other_match)
    step_before = step(one, other)
    distance = np.abs(step_before)
    error = np.abs((one_turn + other_turn) / 2 * step_before - step(its_match, other_match))
    turns_agree = np.abs(one_turn - other_turn) < 0.35 * np.abs(one_turn)
    return (distance > 4) & (error < 0.2 * distance) & turns_agree


def _could_be_dust(alignment: _Alignment, first: Vessels, second: Vessels) -> bool:
    """An eye moves between photographs and takes its disc along. Dirt on the lens does neither."""
    shifts = first.in_picture(alignment.first_points) - second.in_picture(alignment.second_points)
    is_still = np.median(np.abs(shifts).max(axis=1)) < 0.008
    discs_apart = np.hypot(*alignment.motion[:, 2]) > 0.6 * SIZE / DIAMETERS
    return bool(is_still or (first.is_on_disc and second.is_on_disc and discs_apart))


def _find_alignments(first: Vessels, second: Vessels) -> Iterator[_Alignment]:
    """The two motions that most landmarks share, since the first may be a caption's or dust's."""
    if min(len(first.landmarks), len(second.landmarks)) < LEAST_LANDMARKS:
        return
    ours, theirs = _pair_landmarks(first, second)  # (pairs, 4) each
    agree = share_a_motion(ours[:, None], theirs[:, None], ours, theirs)  # (pairs, pairs)
    np.fill_diagonal(agree, True)
    ours = ours[:, :2]
    theirs = theirs[:, :2]
    for _ in range(2):
        largest_set = agree[agree.sum(axis=1).argmax()]
        if largest_set.sum() < LEAST_LANDMARKS:
            return
        motion, _ = cv2.estimateAffinePartial2D(
            ours[largest_set], theirs[largest_set], maxIters=100
        )
        if motion is None:
            return
        errors = np.linalg.norm(ours @ motion[:, :2].T + motion[:, 2] - theirs, axis=1)
        near = errors < 6
        if near.sum() >= 3 * LEAST_LANDMARKS:  # enough to fit the squeeze of another gaze or frame
            squeezed, _ = cv2.estimateAffine2D(ours[near], theirs[near], maxIters=100)
            motion = motion if squeezed is None else squeezed
        fits = errors < 3
        if fits.sum() >= LEAST_LANDMARKS and 0.1 < np.linalg.det(motion[:, :2]) < 10:
            yield _Alignment(motion=motion, first_points=ours[fits], second_points=theirs[fits])
        agree[fits] = False
        agree[:, fits] = False


def _pair_landmarks(first: Vessels, second: Vessels) -> tuple[Floats, Floats]:
    """The landmarks of two patterns that are each other's nearest."""
    likeness = first.descriptors.astype(np.float32) @ second.descriptors.astype(np.float32).T
    nearest = likeness.argmax(axis=1)
    is_mutual = likeness.argmax(axis=0)[nearest] == np.arange(len(nearest))
    return first.landmarks[is_mutual], second.landmarks[nearest[is_mutual]]


def _correlate_tiles(first: Floats, second: Floats, motion: Floats) -> Floats:
    """The correlation of two vessel maps in each tile that lies mostly inside both."""
    moved = _lay_over_first(second, motion, outside=0)
    shared = ((first != 0) & (moved != 0)).astype(np.float32)
    ours = first * shared
    theirs = moved * shared
    covariance = shrink(ours * theirs, _TILE)
    variances = (shrink(ours**2, _TILE) + 4) * (shrink(theirs**2, _TILE) + 4)
    return (covariance / np.sqrt(variances))[shrink(shared, _TILE) > 0.6]


def _is_lit_alike(first: Floats, second: Floats, motion: Floats) -> bool:
    moved = _lay_over_first(second, motion, outside=np.nan)
    shared = np.isfinite(first) & np.isfinite(moved)
    return bool(np.corrcoef(first[shared], moved[shared])[0, 1] > 0.998)


def _lay_over_first(square: Floats, motion: Floats, *, outside: float) -> Floats:
    """A map of the second pattern's square, of any size, as it lies over the first's."""
    centre = np.full(2, (len(square) - 1) / 2)
    linear = motion[:, :2]
    shift = motion[:, 2] * len(square) / SIZE + centre - linear @ centre
    return cv2.warpAffine(
        square.astype(np.float32),
        np.column_stack([linear, shift]),
        square.shape,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=outside,
    )
