"""Where the camera pointed, how far it zoomed, and what its aperture hid."""

import cv2
import numpy as np
from numpy.random import Generator

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import Square


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def reframe(
    pixels: Pixels,
    disc: Disc,
    region: Square,
    size: int,
    rng: Generator,
    *,
    degrees: float,
    squeeze: float,
) -> tuple[Pixels, Disc]:
    """Cut out `region`, turned, flipped and stretched at random, and say where the disc went."""
    large = 2 * size if region.side > 1.4 * size else size  # a warp does not filter as it shrinks
    angle = np.radians(rng.uniform(-degrees, degrees))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = log_uniform(rng, 1 / squeeze, squeeze) ** np.array([0.5, -0.5])
    linear = np.diag(stretch * rng.choice([-1, 1], 2)) @ turn * large / region.side
    shift = large / 2 - linear @ [region.cx, region.cy]
    # OpenCV puts a pixel's centre at its index; boxes here put it half a pixel on.
    warped = cv2.warpAffine(
        pixels, np.c_[linear, shift + linear.sum(axis=1) / 2 - 0.5], (large, large)
    )
    centre = linear @ [disc.cx, disc.cy] + shift
    extent = np.hypot(*(linear * [disc.width, disc.height]).T)
    moved = Disc(*centre.tolist(), *extent.tolist()).moved(scale=size / large)
    return cv2.resize(warped, (size, size), interpolation=cv2.INTER_AREA), moved


def add_border(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """Black out what lies past the rim of a camera's field, or past the edges of a tight crop."""
    mask = np.zeros(square.shape[:2], np.uint8)
    if rng.random() < 0.55:
        radius = rng.uniform(2, 4) * disc.diameter
        angle, distance = rng.uniform(0, 2 * np.pi), radius - rng.uniform(0.6, 1.4) * disc.diameter
        centre = (
            round(disc.cx + distance * np.cos(angle)),
            round(disc.cy + distance * np.sin(angle)),
        )
        cv2.circle(mask, centre, round(radius), 1, cv2.FILLED)
    else:
        left, top, right, bottom = (
            rng.uniform(0.7, 1.5) + rng.uniform(-0.15, 0.15, 4)
        ) * disc.diameter
        corners = (
            (round(disc.cx - left), round(disc.cy - top)),
            (round(disc.cx + right), round(disc.cy + bottom)),
        )
        cv2.rectangle(mask, *corners, 1, cv2.FILLED)
    return cv2.bitwise_and(square, square, mask=mask)
