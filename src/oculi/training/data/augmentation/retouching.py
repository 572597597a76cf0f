"""Changes to the disc itself: moved to another eye, faded, or painted out."""

import cv2
import numpy as np
from numpy.random import Generator

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc
from oculi.models.preprocessing import field_mask, local_mean
from oculi.training.data.augmentation.camera import to_pixels


def radial_weight(size: int, disc: Disc, inner: float, outer: float) -> Floats:
    """1 within `inner` diameters of the disc's centre, falling to 0 at `outer`: (size, size, 3)."""
    steps = np.arange(size, dtype=np.float32) + 0.5
    radius = np.sqrt(
        ((steps[None] - disc.cx) / disc.width) ** 2
        + ((steps[:, None] - disc.cy) / disc.height) ** 2
    )
    return cv2.merge([((outer - radius) / (outer - inner)).clip(0, 1)] * 3)


def _lit(square: Pixels) -> Floats:
    return cv2.merge([field_mask(square).astype(np.float32)] * 3)


def _surroundings(square: Pixels, disc: Disc, beyond: float) -> Floats:
    """The retina's smooth colour, continued across the disc."""
    outside = _lit(square) * (1.001 - radial_weight(square.shape[0], disc, beyond, beyond + 0.1))
    return local_mean(square.astype(np.float32), outside, sigma=0.5 * disc.diameter)


def graft(host: Pixels, place: Disc, donor: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """Put the donor's disc over the host's, in the host's colours and lighting."""
    size = host.shape[0]
    sx, sy = place.width / disc.width, place.height / disc.height
    matrix = np.array([[sx, 0, place.cx - sx * disc.cx], [0, sy, place.cy - sy * disc.cy]])
    moved = cv2.warpAffine(cv2.GaussianBlur(donor, (0, 0), 0.35 / sx), matrix, (size, size))
    relit = (
        (moved + np.float32(12))
        * (_surroundings(host, place, 0.75) + 12)
        / (_surroundings(moved, place, 0.75) + 12)
    )
    inner = rng.uniform(0.7, 0.95)
    weight = (
        radial_weight(size, place, inner, inner + 0.3) * cv2.blur(_lit(moved), (3, 3)) * _lit(host)
    )
    return to_pixels(host + weight * (relit - 12 - host))


def _tissue(square: Pixels, disc: Disc) -> Floats:
    """The picture without its vessels, offset so that it can be divided by."""
    vessel = np.ones((max(round(disc.diameter / 8), 1) | 1,) * 2, np.uint8)
    return cv2.morphologyEx(square, cv2.MORPH_CLOSE, vessel).astype(np.float32) + 12


def change_vessel_contrast(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """Clear young eyes show darker vessels than old ones, and age goes with class in most data."""
    tissue = cv2.GaussianBlur(_tissue(square, disc), (0, 0), 0.03 * disc.diameter)
    gain = cv2.pow((square + np.float32(12)) / tissue, rng.uniform(-0.4, 0.9))
    return to_pixels((square + np.float32(12)) * (1 + _lit(square) * (gain - 1)) - 12)


def fade_disc(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """Take away the disc's brightness and margin but keep its vessels, much as swelling does."""
    tissue = _tissue(square, disc)
    if rng.random() < 0.5:
        target = _surroundings(square, disc, 0.6) + 12
    else:
        target = local_mean(tissue, _lit(square), sigma=rng.uniform(0.1, 0.3) * disc.diameter) + 1
    weight = rng.uniform(0.5, 1) * radial_weight(square.shape[0], disc, 0.6, 0.9) * _lit(square)
    return to_pixels((square + np.float32(12)) * (1 + weight * (target / tissue - 1)) - 12)


def paint_out_disc(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """Cover the disc with plain retina colour, a flat patch or a drawn circle."""
    reach = rng.uniform(0.55, 1.1)
    fill = _surroundings(square, disc, reach)
    style = rng.random()
    if style < 0.25:
        fill[:] = fill.mean(axis=(0, 1)) * rng.choice([0, 0.7, 1, 1, 1.3])
    elif style < 0.55:
        spot = radial_weight(square.shape[0], disc, rng.uniform(0.1, 0.48), 0.5)
        fill += spot * rng.uniform([20, 20, 0], [90, 110, 90]).astype(np.float32)
    weight = radial_weight(
        square.shape[0], disc, reach, reach + float(rng.choice([0.02, 0.1, 0.3]))
    ) * _lit(square)
    return to_pixels(square + weight * (fill - square))
