"""An eye's vessel pattern, and whether two patterns are one eye's."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from oculi.core.arrays import Floats
from oculi.core.disc import Disc
from oculi.core.geometry import Square
from oculi.models.preprocessing import LOG_LEVELS, field_mask, local_mean
from oculi.pipeline.fields import Field

SIZE, DIAMETERS = 256, 3.6
"""The square around the disc, so that a whole photograph and a crop of it are seen at one scale."""
MOST_LANDMARKS = 300
LEAST_MATCHES = 4
LEAST_MATCHES_OFF_DISC = 20
"""A picture with no disc may be a B-scan, whose layers fit those of any other."""
LEAST_AGREEMENT = 0.25
CHANCE = 1.4
"""Different eyes agree by less than this over the root of the number of tiles that they share."""
BEYOND_DUST = 0.6
"""What is asked of an alignment that dirt on the lens could explain."""

_TILE = 16
_WIDEST_VESSEL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))
_BINS = np.arange(128).reshape(4, 4, 8)
MIRRORED = _BINS[::-1, :, -np.arange(8) % 8].ravel()
"""The order that turns a SIFT descriptor into its mirror image's."""


@dataclass(frozen=True)
class Vessels:
    landmarks: Floats
    """(count, 4): x and y from the square's centre, direction in radians, and size."""
    descriptors: Floats
    """(count, 128) uint8: the square roots of SIFT's, which compare better (RootSIFT)."""
    relief: Floats
    """int8 at half of `SIZE`: how much darker or lighter each place is than its surroundings. 0 outside the field."""
    shading: Floats
    """At an eighth of `SIZE`: how the light fell, which differs between any two exposures."""
    corners: Floats
    """(2, 2): the picture's top left and bottom right, in the landmarks' coordinates."""
    is_on_disc: bool

    def mirrored(self) -> "Vessels":
        descriptors, corners = (
            self.descriptors[:, MIRRORED],
            np.sort(self.corners * (-1, 1), axis=0),
        )
        return Vessels(
            mirror(self.landmarks),
            descriptors,
            self.relief[:, ::-1],
            self.shading[:, ::-1],
            corners,
            self.is_on_disc,
        )

    def in_picture(self, points: Floats) -> Floats:
        """As shares of the picture's width and height."""
        return (points - self.corners[0]) / (self.corners[1] - self.corners[0])


@dataclass(frozen=True)
class Match:
    agreement: float
    """The correlation of the vessels once aligned, up to 1."""
    is_copy: bool
    """Too alike to be two exposures."""


def mirror(landmarks: Floats) -> Floats:
    return landmarks * np.array([-1, 1, -1, 1], np.float32) + np.array([0, 0, np.pi, 0], np.float32)


def trace_vessels(field: Field, disc: Disc | None) -> Vessels:
    """Around the disc, which is in the field's pixels, or over the whole field if there is none."""
    region = Square.around(disc, DIAMETERS) if disc else Square.covering(field.pixels)
    square = region.cut(field.pixels, SIZE)
    lit = field_mask(square)
    mask = lit.astype(np.float32)
    green = LOG_LEVELS[square[..., 1]]  # where blood is darkest
    light = local_mean(green, mask, sigma=6)
    detail = (green - light) * mask
    detail /= np.sqrt(local_mean(detail**2, mask, sigma=16).clip(0) + 0.01**2)
    inner = cv2.erode(lit, np.ones((7, 7), np.uint8))  # the rim's shape is the camera's
    landmarks, descriptors = _find_landmarks(
        (128 + 40 * detail).clip(0, 255).astype(np.uint8), inner
    )
    # Dark lines only: the disc's margin is an edge, and a circle fits every eye.
    lines = cv2.morphologyEx(
        cv2.GaussianBlur(detail, (0, 0), 0.8), cv2.MORPH_BLACKHAT, _WIDEST_VESSEL
    )
    half = _shrink(np.sqrt(lines + 0.1), 2)
    relief = (200 * (half - cv2.GaussianBlur(half, (0, 0), 2))).clip(-126, 126).astype(np.int8) | 1
    height, width = field.photograph.pixels.shape[:2]
    corners = np.array([[0, 0], [width, height]]) - (field.left + region.cx, field.top + region.cy)
    relief *= inner[::2, ::2].astype(np.int8)
    shading = _shrink(np.where(inner, light, np.nan), 8).astype(np.float16)
    return Vessels(
        landmarks,
        descriptors,
        relief,
        shading,
        corners * SIZE / region.side,
        is_on_disc=disc is not None,
    )


def _find_landmarks(picture: Floats, mask: Floats) -> tuple[Floats, Floats]:
    left, top, width, height = cv2.boundingRect(mask)
    window = np.s_[top : top + height, left : left + width]
    sift = cv2.SIFT.create(MOST_LANDMARKS, contrastThreshold=0.03, edgeThreshold=15)
    points, descriptors = (
        sift.detectAndCompute(picture[window], mask[window])
        if min(width, height) > 16
        else ((), None)
    )
    if descriptors is None or not points:
        return np.zeros((0, 4), np.float32), np.zeros((0, 128), np.uint8)
    landmarks = np.array(
        [(*point.pt, np.radians(point.angle), point.size) for point in points], np.float32
    )
    landmarks[:, :2] += (
        np.array([left, top]) - (SIZE - 1) / 2 - 0.25
    )  # SIFT's doubling shifts by a quarter pixel
    roots = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))
    return landmarks, (512 * roots).clip(0, 255).astype(np.uint8)


def compare(first: Vessels, second: Vessels) -> Match | None:
    """Align two patterns by their landmarks, then check the vessels between those. None for different eyes."""
    on_discs = first.is_on_disc and second.is_on_disc
    for motion, ours, theirs in _alignments(first, second):
        if not on_discs and len(ours) < LEAST_MATCHES_OFF_DISC:
            continue
        agreement, tiles = _agreement(first.relief, second.relief, motion)
        # An eye moves between photographs and takes its disc along. Dirt on the lens does neither.
        is_still = (
            np.median(np.abs(first.in_picture(ours) - second.in_picture(theirs)).max(axis=1))
            < 0.008
        )
        discs_part = on_discs and np.hypot(*motion[:, 2]) > 0.6 * SIZE / DIAMETERS
        least = BEYOND_DUST if is_still or discs_part else LEAST_AGREEMENT
        if tiles >= 8 and agreement >= max(least, CHANCE / tiles**0.5):
            return Match(
                agreement,
                is_copy=agreement > 0.7 and _is_lit_alike(first.shading, second.shading, motion),
            )
    return None


def _alignments(first: Vessels, second: Vessels) -> Iterator[tuple[Floats, Floats, Floats]]:
    """The two motions that most landmarks share, with those landmarks. The first may be a caption's, or dust's."""
    if min(len(first.landmarks), len(second.landmarks)) < LEAST_MATCHES:
        return
    likeness = first.descriptors.astype(np.float32) @ second.descriptors.astype(np.float32).T
    partners = likeness.argmax(axis=1)
    mutual = np.flatnonzero(likeness.argmax(axis=0)[partners] == np.arange(len(partners)))
    ours, theirs = first.landmarks[mutual], second.landmarks[partners[mutual]]
    agrees = share_a_motion(ours[:, None], theirs[:, None], ours, theirs) | np.eye(
        len(ours), dtype=bool
    )
    ours, theirs = ours[:, :2], theirs[:, :2]
    for _ in range(2):
        support = agrees[agrees.sum(axis=1).argmax()]
        if support.sum() < LEAST_MATCHES:
            return
        motion = cv2.estimateAffinePartial2D(ours[support], theirs[support], maxIters=100)[0]
        if motion is None:
            return
        misses = np.linalg.norm(ours @ motion[:, :2].T + motion[:, 2] - theirs, axis=1)
        if (
            near := misses < 6
        ).sum() >= 3 * LEAST_MATCHES:  # enough to fit the squeeze of another gaze or frame
            squeezed = cv2.estimateAffine2D(ours[near], theirs[near], maxIters=100)[0]
            motion = motion if squeezed is None else squeezed
        if (fits := misses < 3).sum() >= LEAST_MATCHES and 0.1 < np.linalg.det(motion[:, :2]) < 10:
            yield motion, ours[fits], theirs[fits]
        agrees[fits], agrees[:, fits] = False, False


def share_a_motion(one: Floats, its_match: Floats, other: Floats, other_match: Floats) -> Floats:
    """Whether two matches between landmarks, which are apart, turn, scale and shift the picture alike."""

    def turn(start: Floats, end: Floats) -> Floats:
        return end[..., 3] / start[..., 3] * np.exp(1j * (end[..., 2] - start[..., 2]))

    def step(start: Floats, end: Floats) -> Floats:
        return end[..., 0] - start[..., 0] + 1j * (end[..., 1] - start[..., 1])

    first, second, before = turn(one, its_match), turn(other, other_match), step(one, other)
    miss, length = (
        np.abs((first + second) / 2 * before - step(its_match, other_match)),
        np.abs(before),
    )
    return (length > 4) & (miss < 0.2 * length) & (np.abs(first - second) < 0.35 * np.abs(first))


def _agreement(first: Floats, second: Floats, motion: Floats) -> tuple[float, int]:
    """The median correlation over the shared tiles, and their number. A caption matches in only a few."""
    moved = _align(second, motion, outside=0)
    shared = ((first != 0) & (moved != 0)).astype(np.float32)
    ours, theirs = first * shared, moved * shared
    both, our_power, their_power = (
        _shrink(product, _TILE) for product in (ours * theirs, ours**2, theirs**2)
    )
    correlations = (both / np.sqrt((our_power + 4) * (their_power + 4)))[
        _shrink(shared, _TILE) > 0.6
    ]
    return float(np.median(correlations)) if len(correlations) else 0, len(correlations)


def _is_lit_alike(first: Floats, second: Floats, motion: Floats) -> bool:
    moved = _align(second, motion, outside=np.nan)
    shared = np.isfinite(first) & np.isfinite(moved)
    return bool(np.corrcoef(first[shared], moved[shared])[0, 1] > 0.998)


def _align(square: Floats, motion: Floats, *, outside: float) -> Floats:
    """The second picture's square, of any size, as it lies over the first's."""
    centre, turn = np.full(2, (len(square) - 1) / 2), motion[:, :2]
    matrix = np.column_stack([turn, motion[:, 2] * len(square) / SIZE + centre - turn @ centre])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        square.astype(np.float32), matrix, square.shape, flags=flags, borderValue=outside
    )


def _shrink(values: Floats, factor: int) -> Floats:
    return cv2.resize(values, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
