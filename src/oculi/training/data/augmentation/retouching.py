"""Changes to the disc itself: moved to another eye, faded, engorged, or painted out."""

import cv2
import numpy as np
from numpy.random import Generator

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc
from oculi.models.preprocessing import field_mask, local_mean
from oculi.training.data.augmentation.camera import smooth_noise, to_pixels


def radial_weight(size: int, disc: Disc, inner: float, outer: float) -> Floats:
    """1 within `inner` diameters of the disc's centre, and 0 past `outer`: (size, size, 3)."""
    steps = np.arange(size, dtype=np.float32) + 0.5
    across = (steps[None] - disc.cx) / disc.width
    down = (steps[:, None] - disc.cy) / disc.height
    radius = np.sqrt(across**2 + down**2)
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
    sx = place.width / disc.width
    sy = place.height / disc.height
    matrix = np.array([[sx, 0, place.cx - sx * disc.cx], [0, sy, place.cy - sy * disc.cy]])
    moved = cv2.warpAffine(cv2.GaussianBlur(donor, (0, 0), 0.35 / sx), matrix, (size, size))
    lighting = (_surroundings(host, place, 0.75) + 12) / (_surroundings(moved, place, 0.75) + 12)
    relit = (moved + np.float32(12)) * lighting - 12
    inner = rng.uniform(0.7, 0.95)
    both_lit = cv2.blur(_lit(moved), (3, 3)) * _lit(host)
    weight = radial_weight(size, place, inner, inner + 0.3) * both_lit
    return to_pixels(host + weight * (relit - host))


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


def engorge_disc(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """Make the disc darker than the retina, among flames of blood, as a vein occlusion does."""
    size = square.shape[0]
    steps = np.arange(size, dtype=np.float32) + 0.5
    turns = np.arctan2(steps[:, None] - disc.cy, steps[None] - disc.cx) / (2 * np.pi) + 0.5
    rays = rng.standard_normal(rng.integers(30, 120), np.float32)
    streaks = rays[(turns * (len(rays) - 1)).round().astype(int)]  # (size, size)
    patches = smooth_noise(rng, size, max(round(rng.uniform(2, 6) * size / disc.diameter), 2), 1)
    flames = (0.4 * streaks[..., None] + 0.6 * patches + rng.uniform(-0.5, 0.5)).clip(0, 1)
    flames = cv2.GaussianBlur(flames, (0, 0), max(0.015 * disc.diameter, 0.5))
    blood = flames * radial_weight(size, disc, 0.5, rng.uniform(0.9, 3.5)) * rng.uniform(0.2, 1)
    blood += radial_weight(size, disc, 0.3, rng.uniform(0.6, 1.2)) * rng.uniform(0, 0.6)
    absorbed = rng.uniform([0.1, 0.4, 0.3], [0.45, 0.7, 0.6]).astype(np.float32)
    faded = change_vessel_contrast(fade_disc(square, disc, rng), disc, rng)
    return to_pixels(faded * (1 - blood.clip(0, 1) * absorbed))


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
    softness = float(rng.choice([0.02, 0.1, 0.3]))
    weight = radial_weight(square.shape[0], disc, reach, reach + softness) * _lit(square)
    return to_pixels(square + weight * (fill - square))
