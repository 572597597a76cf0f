"""Where the camera's field and the disc are, and squares cut around them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from oculi.images.pixels import Pixels

BLACK_LEVEL = 14
"""A pixel with no channel above this lies outside the camera's field."""


@dataclass(frozen=True)
class Disc:
    """The box around an optic disc: its centre and size, in pixels."""

    cx: float
    cy: float
    width: float
    height: float

    @property
    def diameter(self) -> float:
        return (self.width + self.height) / 2

    def distance(self, other: "Disc") -> float:
        return math.hypot(self.cx - other.cx, self.cy - other.cy)

    def moved(self, *, scale: float = 1, dx: float = 0, dy: float = 0) -> "Disc":
        """The same box in coordinates that are first scaled, then shifted."""
        return Disc(self.cx * scale + dx, self.cy * scale + dy, self.width * scale, self.height * scale)


@dataclass(frozen=True)
class Square:
    """A square region by its centre and side. It may reach outside the picture."""

    cx: float
    cy: float
    side: float

    @classmethod
    def around(cls, disc: Disc, diameters: float) -> "Square":
        return cls(disc.cx, disc.cy, disc.diameter * diameters)

    @classmethod
    def covering(cls, pixels: Pixels) -> "Square":
        height, width = pixels.shape[:2]
        return cls(width / 2, height / 2, max(width, height))

    @property
    def bounds(self) -> tuple[int, int, int]:
        """Left, top and side in whole pixels."""
        side = max(round(self.side), 1)
        return round(self.cx - side / 2), round(self.cy - side / 2), side

    def cut(self, pixels: Pixels, size: int) -> Pixels:
        """This region at `size` x `size`, black where it leaves the picture."""
        left, top, side = self.bounds
        result = np.zeros((size, size, 3), np.uint8)
        inside = pixels[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
        x0, y0 = max(-left, 0), max(-top, 0)
        edges = (x0, y0, x0 + inside.shape[1], y0 + inside.shape[0])
        x0, y0, x1, y1 = (round(edge * size / side) for edge in edges)
        if x1 > x0 and y1 > y0:
            result[y0:y1, x0:x1] = resize(inside, x1 - x0, y1 - y0)
        return result


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize without aliasing. Exact halving is several times faster than the general case."""
    while pixels.shape[0] >= 4 * height and pixels.shape[1] >= 4 * width:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    method = cv2.INTER_AREA if pixels.shape[1] > width else cv2.INTER_CUBIC
    return cv2.resize(pixels, (width, height), interpolation=method)


def brightest_channel(pixels: Pixels) -> Pixels:
    red, green, blue = cv2.split(pixels)
    return cv2.max(cv2.max(red, green), blue)


def trim_to_field(pixels: Pixels) -> tuple[Pixels, int, int]:
    """Drop black, white or grey margins. Return what is left, and its left and top edges."""
    step = max(min(pixels.shape[:2]) // 160, 1)
    sample = np.ascontiguousarray(pixels[::step, ::step])
    high = brightest_channel(sample)
    low = 255 - brightest_channel(255 - sample)
    lit = (high > BLACK_LEVEL) & (high - low > 3)
    rows, columns = lit.sum(axis=1), lit.sum(axis=0)
    if not rows.any():
        return pixels, 0, 0
    # A tenth of the longest run passes over burnt-in captions and the camera's orientation notch.
    top, bottom = np.flatnonzero(rows > rows.max() / 10)[[0, -1]] * step
    left, right = np.flatnonzero(columns > columns.max() / 10)[[0, -1]] * step
    return pixels[top : bottom + step, left : right + step], int(left), int(top)
