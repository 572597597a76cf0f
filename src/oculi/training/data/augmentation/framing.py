"""Where the camera pointed, how far it zoomed, and what its aperture hid."""

import cv2
import numpy as np
from numpy.random import Generator

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import Square


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def any_tilt(rng: Generator) -> float:
    """The `degrees` of one draw. Most photographs are upright, but a file may be turned any way."""
    return 180 if rng.random() < 0.6 else 25


def jitter(region: Square, rng: Generator, *, zoom: tuple[float, float], shift: float) -> Square:
    """`shift` is the standard deviation of the centre's move, as a share of the side."""
    dx, dy = rng.normal(0, shift * region.side, 2)
    return Square(region.cx + dx, region.cy + dy, region.side * log_uniform(rng, *zoom))


def reframe(
    pixels: Pixels,
    disc: Disc,
    region: Square,
    size: int,
    rng: Generator,
    *,
    degrees: float,
    squeeze: float,
    upright: bool = False,
) -> tuple[Pixels, Disc]:
    """Cut out `region`, turned, flipped and stretched at random, and say where the disc went.

    If `upright`, it is flipped only from left to right.
    """
    large = 2 * size if region.side > 1.4 * size else size  # a warp does not filter as it shrinks
    angle = np.radians(rng.uniform(-degrees, degrees))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = log_uniform(rng, 1 / squeeze, squeeze) ** np.array([0.5, -0.5])
    flips = rng.choice([-1, 1], 2)  # across, down
    if upright:
        flips[1] = 1
    linear = np.diag(stretch * flips) @ turn * large / region.side
    shift = large / 2 - linear @ [region.cx, region.cy]
    # OpenCV puts a pixel's centre at its index; boxes here put it half a pixel on.
    matrix = np.c_[linear, shift + linear.sum(axis=1) / 2 - 0.5]
    warped = cv2.warpAffine(pixels, matrix, (large, large))
    centre = linear @ [disc.cx, disc.cy] + shift
    extent = np.hypot(*(linear * [disc.width, disc.height]).T)
    moved = Disc(*centre.tolist(), *extent.tolist()).moved(scale=size / large)
    return cv2.resize(warped, (size, size), interpolation=cv2.INTER_AREA), moved


def add_border(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """Black out what lies past the rim of a camera's field, or past the edges of a tight crop."""
    if rng.random() < 0.5:
        return cut_by_rim(square, disc, rng, clearance=rng.uniform(0.6, 1.4))
    cx, cy = (np.array([disc.cx, disc.cy]) + rng.uniform(-0.2, 0.2, 2) * disc.diameter).tolist()
    side = rng.uniform(1.6, 3) * disc.diameter
    angle = rng.uniform(0, 90) if rng.random() < 0.7 else 0
    corners = cv2.boxPoints(((cx, cy), (side, side), angle)).round().astype(np.int32)
    mask = cv2.fillConvexPoly(np.zeros(square.shape[:2], np.uint8), corners, 1)
    return cv2.bitwise_and(square, square, mask=mask)


def cut_by_rim(square: Pixels, disc: Disc, rng: Generator, *, clearance: float) -> Pixels:
    """End the camera's field `clearance` diameters from the disc's centre, on a random side."""
    radius = rng.uniform(2, 4) * disc.diameter
    angle = rng.uniform(0, 2 * np.pi)
    distance = radius - clearance * disc.diameter
    centre = round(disc.cx + distance * np.cos(angle)), round(disc.cy + distance * np.sin(angle))
    mask = cv2.circle(np.zeros(square.shape[:2], np.uint8), centre, round(radius), 1, cv2.FILLED)
    return cv2.bitwise_and(square, square, mask=mask)
