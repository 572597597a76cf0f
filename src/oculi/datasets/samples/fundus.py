"""Draw a picture that looks like a fundus photograph.

Lengths are in disc diameters, from the disc's centre.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc

_SHIFT = 4
"""Bits of sub-pixel precision in OpenCV's drawing."""


@dataclass(frozen=True)
class DiscStyle:
    """How a class draws the disc."""

    radius: float
    edge: float
    """The width of the margin's blur."""
    cup: float
    veil: float
    """How far swelling hides the vessels at the margin."""
    lumps: int


LOOKS = {
    "no_swelling": DiscStyle(radius=0.46, edge=0.045, cup=1, veil=0, lumps=0),
    "edema": DiscStyle(radius=0.62, edge=0.09, cup=0, veil=0.65, lumps=0),
    "pseudopapilledema": DiscStyle(radius=0.5, edge=0.05, cup=0, veil=0, lumps=9),
}


def draw_fundus(
    random: Generator, style: DiscStyle, *, size: int, is_right: bool, spot: bool = False
) -> tuple[Pixels, Disc]:
    """Each call has its own vessels. The background has nothing to do with the class."""
    diameter = size * random.uniform(0.155, 0.18)
    centre = size * (np.array([0.3, 0.48]) + random.uniform(-0.04, 0.04, 2))
    steps = np.arange(size, dtype=np.float32)
    across = (steps - float(centre[0])) / diameter  # (size,)
    down = (steps[:, None] - float(centre[1])) / diameter  # (size, 1)

    def distance(x: float, y: float) -> Floats:
        return np.sqrt((across - x) ** 2 + (down - y) ** 2)

    def patch(x: float, y: float, radius: float, edge: float) -> Floats:
        return (1 - np.tanh((distance(x, y) - radius) / (2 * edge))) / 2

    def paint(colour: tuple[int, int, int], opacity: Floats) -> None:
        planes[:] += (_planar(colour) - planes) * opacity

    def mottle(cells: int, depth: float) -> Floats:
        coarse = 1 + depth * random.standard_normal((4, cells, cells), np.float32)
        tinted = 0.7 * coarse[0] + 0.3 * coarse[1:]
        return np.stack(
            [cv2.resize(plane, (size, size), interpolation=cv2.INTER_CUBIC) for plane in tinted]
        )

    planes = _planar(np.array([150, 70, 32]) * random.uniform(0.92, 1.08, 3)) * mottle(7, 0.05)
    macula = patch(2.4, 0.15, 0.35, 0.18)
    paint((85, 32, 20), 0.55 * macula)
    disc = patch(0, 0, style.radius, style.edge)
    paint((250, 145, 90), disc * (0.8 + 0.4 * across.clip(-0.5, 0.5)))
    cup = patch(0.1, 0, random.uniform(0.18, 0.26), 0.06)
    paint((255, 210, 135), style.cup * cup)
    for angle in random.uniform(0, 2 * np.pi, style.lumps).tolist():
        lump = patch(0.36 * math.cos(angle), 0.36 * math.sin(angle), 0.09, 0.02)
        paint((255, 215, 135), 0.7 * lump)
    veil = style.veil * np.exp(-(((distance(0, 0) - 0.5) / 0.2) ** 2))
    vessels = _draw_vessels(random, size, centre, diameter) * (1 - veil)
    planes *= 1 - _planar((0.13, 0.42, 0.25)) * vessels
    if spot:
        lesion = patch(random.uniform(1.8, 2.6), random.uniform(-0.6, 0.6), 0.7, 0.04)
        paint((255, 245, 150), lesion)

    rim = ((steps - size / 2) ** 2 + (steps[:, None] - size / 2) ** 2) / (0.49 * size) ** 2
    planes *= mottle(45, 0.03) * mottle(size // 3, 0.025) * (1 - 0.35 * rim) * (rim < 1)
    pixels = cv2.merge(list(planes.clip(0, 255).astype(np.uint8)))
    pixels = cv2.flip(pixels, 1) if is_right else pixels
    cv2.putText(
        pixels, "SYNTHETIC", (2, size - 3), cv2.FONT_HERSHEY_SIMPLEX, size / 1100, (200, 200, 200)
    )
    cx = size - 1 - centre[0] if is_right else centre[0]
    side = round(2 * style.radius * diameter, 1)
    return pixels, Disc(round(float(cx), 1), round(float(centre[1]), 1), side, side)


def _planar(colour: ArrayLike) -> Floats:
    return np.asarray(colour, np.float32)[:, None, None]


def _draw_vessels(random: Generator, size: int, centre: Floats, diameter: float) -> Floats:
    """Their opacity. Arcades bend towards the macula, which lies to the right."""
    layer = np.zeros((2 * size, 2 * size), np.uint8)
    trunks = [(90, -0.06, 0.12), (75, -0.05, 0.085), (115, 0.015, 0.065)]
    for side in (-1, 1):
        for degrees, bend, width in trunks:
            heading = side * np.radians(degrees + random.uniform(-12, 12))
            shade = int(2100 * width)
            start = random.normal([-0.1, 0.06 * side], 0.06)
            for points, calibre in _grow(random, start, heading, side * bend, width):
                line = ((centre + points * diameter) * 2 * 2**_SHIFT).astype(np.int32)
                thickness = max(round(1.7 * calibre * diameter), 1)
                cv2.polylines(layer, [line], False, shade, thickness, shift=_SHIFT)
    opacity = cv2.resize(layer, (size, size), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    return cv2.GaussianBlur(opacity, (0, 0), 0.011 * diameter)


def _grow(
    random: Generator, start: Floats, heading: float, bend: float, width: float
) -> Iterator[tuple[Floats, float]]:
    """A wandering stretch of vessel, then the two that it forks into."""
    headings = heading + np.cumsum(bend + random.normal(0, 0.13, random.integers(4, 13)))
    points = np.vstack(
        [start, start + 0.09 * np.cumsum(np.c_[np.cos(headings), np.sin(headings)], axis=0)]
    )
    yield points, width
    if width > 0.033:
        yield from _grow(random, points[-1], headings[-1], bend * 0.8, width * 0.82)
        turn = random.choice([-1, 1]) * random.uniform(0.5, 1)
        yield from _grow(random, points[-1], headings[-1] + turn, 0, width * 0.45)
