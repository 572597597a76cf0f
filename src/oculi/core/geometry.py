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
