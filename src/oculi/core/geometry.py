"""Squares of a picture, and how they are cut out and resized."""

from dataclasses import dataclass

import cv2
import numpy as np

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc

BLACK_LEVEL = 14
"""A pixel with no channel above this lies outside the camera's field."""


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
        rows = slice(max(top, 0), max(top + side, 0))
        columns = slice(max(left, 0), max(left + side, 0))
        inside = pixels[rows, columns]

        def place(start: int, length: int) -> tuple[int, int]:
            offset = max(-start, 0)
            return round(offset * size / side), round((offset + length) * size / side)

        x0, x1 = place(left, inside.shape[1])
        y0, y1 = place(top, inside.shape[0])
        result = np.zeros((size, size, 3), np.uint8)
        if x1 > x0 and y1 > y0:
            result[y0:y1, x0:x1] = resize(inside, x1 - x0, y1 - y0)
        return result


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize without aliasing, by exact halving where it can: that is several times faster."""
    while pixels.shape[0] >= 4 * height and pixels.shape[1] >= 4 * width:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if pixels.shape[0] >= 2 * height and pixels.shape[1] >= 2 * width:
        pixels = cv2.resize(pixels, (2 * width, 2 * height))  # by under 2, so no pixel is skipped
    method = cv2.INTER_AREA if pixels.shape[1] > width else cv2.INTER_CUBIC
    return cv2.resize(pixels, (width, height), interpolation=method)


def every_nth_pixel(pixels: Pixels, step: int) -> Pixels:
    """A copy of `pixels[::step, ::step]`, which OpenCV makes several times faster than NumPy."""
    height, width = pixels[::step, ::step].shape[:2]
    spacing = np.array([[step, 0, 0], [0, step, 0]], np.float64)
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, spacing, (width, height), flags=flags)


def brightest_channel(pixels: Pixels) -> Pixels:
    """(height, width, 3) to (height, width)."""
    red, green, blue = cv2.split(pixels)
    return cv2.max(cv2.max(red, green), blue)
