"""The pattern of an eye's vessels, traced from a photograph. `vessel_match` compares two."""

from dataclasses import dataclass

import cv2
import numpy as np

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import Square
from oculi.models.preprocessing import LOG_LEVELS, field_mask, local_mean
from oculi.pipeline.fields import Field

DIAMETERS = 3.6
"""The side of the traced square, in discs. A photograph and its crop are thus seen at one scale."""
SIZE = 256
"""That side in pixels."""
MOST_LANDMARKS = 300

_WIDEST_VESSEL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))
_SIFT_BINS = np.arange(128).reshape(4, 4, 8)  # (row, column, direction)
MIRRORED_BINS = _SIFT_BINS[::-1, :, -np.arange(8) % 8].ravel()
"""The order that turns a SIFT descriptor into its mirror image's."""


@dataclass(frozen=True, kw_only=True)
class Vessels:
    """One eye's pattern, in a square of `SIZE` pixels whose centre is the origin."""

    landmarks: Floats
    """(count, 4): x, y, direction in radians, and size."""
    descriptors: Floats
    """(count, 128) uint8: the square roots of SIFT's, which compare better (RootSIFT)."""
    vessel_map: Floats
    """(SIZE / 2, SIZE / 2) int8: high on thin dark lines. Exactly 0 outside the camera's field."""
    shading: Floats
    """(SIZE / 8, SIZE / 8): how the light fell, which differs between any two exposures."""
    corners: Floats
    """(2, 2): x and y of the whole picture's top left and bottom right."""
    is_on_disc: bool

    def mirrored(self) -> "Vessels":
        """The pattern of the same picture flipped from left to right."""
        return Vessels(
            landmarks=mirror_landmarks(self.landmarks),
            descriptors=self.descriptors[:, MIRRORED_BINS],
            vessel_map=self.vessel_map[:, ::-1],
            shading=self.shading[:, ::-1],
            corners=np.sort(self.corners * (-1, 1), axis=0),
            is_on_disc=self.is_on_disc,
        )

    def in_picture(self, points: Floats) -> Floats:
        """(count, 2) points of the square, as shares of the whole picture's width and height."""
        top_left, bottom_right = self.corners
        return (points - top_left) / (bottom_right - top_left)


def trace_vessels(field: Field, disc: Disc | None) -> Vessels:
    """Trace around the disc, which is in the field's pixels, or the whole field if there is none.

    vessels = trace_vessels(field, field.to_field(disc))
    """
    region = Square.around(disc, DIAMETERS) if disc else Square.covering(field.pixels)
    square = region.cut(field.pixels, SIZE)  # (SIZE, SIZE, 3)
    is_lit = field_mask(square)
    detail, light = separate_lighting(square, is_lit)
    inside_rim = cv2.erode(is_lit, np.ones((7, 7), np.uint8))  # the rim's shape is the camera's
    landmarks, descriptors = _find_landmarks(detail, inside_rim)

    height, width = field.photograph.pixels.shape[:2]
    centre = (field.left + region.cx, field.top + region.cy)
    corners = np.array([[0, 0], [width, height]]) - centre
    return Vessels(
        landmarks=landmarks,
        descriptors=descriptors,
        vessel_map=_map_vessels(detail, inside_rim),
        shading=shrink(np.where(inside_rim, light, np.nan), 8).astype(np.float16),
        corners=corners * SIZE / region.side,
        is_on_disc=disc is not None,
    )


def separate_lighting(square: Pixels, is_lit: Floats) -> tuple[Floats, Floats]:
    """A square's fine detail, evened in contrast, and its lighting. Both are (size, size)."""
    weights = is_lit.astype(np.float32)
    green = LOG_LEVELS[square[..., 1]]  # the channel in which blood is darkest
    light = local_mean(green, weights, sigma=6)
    detail = (green - light) * weights
    detail /= np.sqrt(local_mean(detail**2, weights, sigma=16).clip(0) + 0.01**2)
    return detail, light


def mirror_landmarks(landmarks: Floats) -> Floats:
    """(count, 4) landmarks as they lie in the mirror image."""
    signs = np.array([-1, 1, -1, 1], np.float32)
    return landmarks * signs + np.array([0, 0, np.pi, 0], np.float32)


def shrink(values: Floats, factor: int) -> Floats:
    """The mean of each block of `factor` by `factor` values."""
    return cv2.resize(values, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def _map_vessels(detail: Floats, mask: Floats) -> Floats:
    """Dark lines only: the disc's margin is an edge, and a circle would fit every eye."""
    smooth = cv2.GaussianBlur(detail, (0, 0), 0.8)
    lines = cv2.morphologyEx(smooth, cv2.MORPH_BLACKHAT, _WIDEST_VESSEL)
    half_size = shrink(np.sqrt(lines + 0.1), 2)
    contrast = 200 * (half_size - cv2.GaussianBlur(half_size, (0, 0), 2))
    never_zero = contrast.clip(-126, 126).astype(np.int8) | 1
    return never_zero * mask[::2, ::2].astype(np.int8)


def _find_landmarks(detail: Floats, mask: Floats) -> tuple[Floats, Floats]:
    """SIFT landmarks, (count, 4), and their descriptors, (count, 128)."""
    nothing = np.zeros((0, 4), np.float32), np.zeros((0, 128), np.uint8)
    left, top, width, height = cv2.boundingRect(mask)
    if min(width, height) <= 16:
        return nothing
    window = np.s_[top : top + height, left : left + width]
    picture = (128 + 40 * detail).clip(0, 255).astype(np.uint8)
    sift = cv2.SIFT.create(MOST_LANDMARKS, contrastThreshold=0.03, edgeThreshold=15)
    points, descriptors = sift.detectAndCompute(picture[window], mask[window])
    if descriptors is None or not points:
        return nothing
    rows = [(*point.pt, np.radians(point.angle), point.size) for point in points]
    landmarks = np.array(rows, np.float32)
    # SIFT doubles the picture first, which shifts its points by a quarter of a pixel.
    landmarks[:, :2] += np.array([left, top]) - (SIZE - 1) / 2 - 0.25
    roots = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))
    return landmarks, (512 * roots).clip(0, 255).astype(np.uint8)
