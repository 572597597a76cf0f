"""Lay one photograph of an eye over another, by the vessels."""

from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import Square
from oculi.models.preprocessing import field_mask
from oculi.pipeline import vessels
from oculi.pipeline.fields import Field
from oculi.pipeline.vessel_match import match_vessels

WIDENINGS = (1, 1.7)
"""Swelling can hide the vessels near the disc, so a wider view is tried if the near one fails."""
REFINING_SIZE = 384
MOST_CORRECTION = 0.04
"""A refinement that moves the picture's middle by more than this share of its side went astray."""


@dataclass(frozen=True)
class Shot:
    """One photograph of an eye."""

    field: Field
    disc: Disc | None
    """In pixels of the field."""

    @property
    def whole(self) -> Square:
        return Square.covering(self.field.pixels)


def register(first: Shot, second: Shot) -> Floats | None:
    """The (3, 3) homography from the first field's pixels to the second's, or None for two eyes.

    homography = register(earlier, later)
    """
    for widening in WIDENINGS:
        ours, our_region = _trace(first, widening)
        theirs, their_region = _trace(second, widening)
        if match := match_vessels(ours, theirs):
            motion = np.vstack([match.motion, [0, 0, 1]])
            into_ours = np.linalg.inv(_from_trace(our_region))
            return _refine(first, second, _from_trace(their_region) @ motion @ into_ours)
    return None


def lay_over(shot: Shot, homography: Floats, region: Square, size: int) -> Pixels:
    """The shot as it lies over a region of the first field, at `size` x `size`.

    aligned = lay_over(later, register(earlier, later), earlier.whole, 800)
    """
    matrix = homography @ _from_square(region, size)
    pixels = shot.field.pixels
    reduction = np.sqrt(abs(np.linalg.det(matrix[:2, :2] / matrix[2, 2])))
    if reduction > 1.5:  # a warp does not filter as it shrinks
        pixels = cv2.GaussianBlur(pixels, (0, 0), 0.4 * reduction)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(pixels, matrix, (size, size), flags=flags)


def _trace(shot: Shot, widening: float) -> tuple[vessels.Vessels, Square]:
    disc = shot.disc
    if disc is None:
        return vessels.trace_vessels(shot.field, None), shot.whole
    disc = replace(disc, width=widening * disc.width, height=widening * disc.height)
    return vessels.trace_vessels(shot.field, disc), Square.around(disc, vessels.DIAMETERS)


def _from_square(region: Square, size: int) -> Floats:
    """(3, 3): from the pixels of a region cut at `size` to those of the field."""
    left, top, side = region.bounds
    scale = side / size
    offset = scale / 2 - 0.5  # OpenCV puts a pixel's centre at its index
    return np.array([[scale, 0, left + offset], [0, scale, top + offset], [0, 0, 1]])


def _from_trace(region: Square) -> Floats:
    """(3, 3): likewise from a vessel pattern's coordinates, whose origin is its middle."""
    middle = (vessels.SIZE - 1) / 2
    to_corner = np.array([[1, 0, middle], [0, 1, middle], [0, 0, 1]])
    return _from_square(region, vessels.SIZE) @ to_corner


def _refine(first: Shot, second: Shot, rough: Floats) -> Floats:
    """Fit the whole field, which a change of gaze bends in a way that the disc does not show."""
    ours, our_mask = _vessel_picture(lay_over(first, np.eye(3), first.whole, REFINING_SIZE))
    theirs, their_mask = _vessel_picture(lay_over(second, rough, first.whole, REFINING_SIZE))
    shared = cv2.bitwise_and(our_mask, their_mask)
    correction: Floats = np.eye(3, dtype=np.float32)
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)
    with suppress(cv2.error):  # it did not converge, and the last fit stands
        for blur in (15, 5):  # coarse, then fine
            correction = cv2.findTransformECC(
                ours, theirs, correction, cv2.MOTION_HOMOGRAPHY, until, shared, blur
            )[1]
    middle = np.full((1, 1, 2), REFINING_SIZE / 2)
    moved = np.linalg.norm(cv2.perspectiveTransform(middle, correction) - middle)
    if not moved < MOST_CORRECTION * REFINING_SIZE:
        return rough
    to_field = _from_square(first.whole, REFINING_SIZE)
    return rough @ to_field @ correction @ np.linalg.inv(to_field)


def _vessel_picture(square: Pixels) -> tuple[Floats, Floats]:
    """The vessels without the lighting, and where they can be trusted. Both are (size, size)."""
    lit = field_mask(square)
    inside_rim = cv2.erode(lit, np.ones((15, 15), np.uint8))
    return vessels.separate_lighting(square, lit)[0].astype(np.float32), inside_rim
