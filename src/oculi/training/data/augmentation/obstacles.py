"""What can keep a disc from being seen. Each obstacle is drawn from mild to ruinous.

Swollen and flat discs meet them alike, so that none can be learnt as a sign of either.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import resize
from oculi.models.spec import Obstacle
from oculi.training.data.augmentation.camera import (
    add_grain,
    keep_inside,
    lit_mask,
    save_as_jpeg,
    smooth_noise,
    to_pixels,
)
from oculi.training.data.augmentation.framing import cut_by_rim, log_uniform
from oculi.training.data.augmentation.retouching import paint_out_disc, radial_weight


def obscure(square: Pixels, disc: Disc, obstacle: Obstacle, rng: Generator) -> Pixels:
    """The same view, with an obstacle of random strength."""
    lit = lit_mask(square)
    return keep_inside(_PAINTERS[obstacle](square, disc, rng), lit) if lit.any() else square


def add_flare(square: Pixels, place: Disc, rng: Generator) -> Pixels:
    """A reflection in the lens: a bright patch or ring, soft or sharp, that fills `place`."""
    size = len(square)
    core = rng.uniform(0, 0.45)
    weight = radial_weight(size, place, core, rng.uniform(0.5, 0.9))
    if rng.random() < 0.2:
        weight -= radial_weight(size, place, 0.5 * core, core + 0.02)
    weight *= rng.uniform(0.3, 1) * (1 + rng.uniform(0, 0.2) * smooth_noise(rng, size, 9, 1))
    colour = rng.uniform([200, 170, 90], [290, 280, 280]).astype(np.float32)
    return keep_inside(to_pixels(square + weight.clip(0, 1) * (colour - square)), lit_mask(square))


def _recorded(values: Floats, rng: Generator) -> Pixels:
    """As a camera stores it. Its noise and compression are what destroy faint detail."""
    pixels = to_pixels(add_grain(values, rng, log_uniform(rng, 0.1, 2)))
    return save_as_jpeg(pixels, rng.uniform(70, 98)) if rng.random() < 0.6 else pixels


def _haze(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """A cataract, a small pupil or a dirty lens."""
    size = len(square)
    values = cv2.GaussianBlur(square.astype(np.float32), (0, 0), _share(disc, rng, 0.005, 0.04))
    mean = np.array(cv2.mean(square, mask=lit_mask(square))[:3], np.float32)
    colour = mean + rng.uniform(0, 0.6) * (rng.uniform(60, 220) - mean)
    veil = colour * (1 + rng.uniform(0, 0.08) * smooth_noise(rng, size, 3, 1))
    glow = rng.uniform(0, 0.6)  # light that is scattered only a little keeps the disc bright
    veil = (1 - glow) * veil + glow * cv2.blur(values, (size // 6, size // 6))
    passed = log_uniform(rng, 0.08, 0.7)
    return _recorded(passed * values + (1 - passed) * veil, rng)


def _blur(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """Defocus, or an eye that moved."""
    sigma = _share(disc, rng, 0.012, 0.09)
    values = square.astype(np.float32)
    if rng.random() < 0.6:
        return _recorded(cv2.GaussianBlur(values, (0, 0), sigma), rng)
    reach = max(round(2 * sigma), 1)
    axes = (reach, reach if rng.random() < 0.5 else 0)  # a circle of confusion, or a streak
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    cv2.ellipse(kernel, (reach, reach), axes, rng.uniform(0, 180), 0, 360, 1, cv2.FILLED)
    return _recorded(cv2.filter2D(values, -1, kernel / kernel.sum()), rng)


def _shrink(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """A thumbnail, in which the disc is 8 to 45 pixels wide."""
    size = len(square)
    side = int(np.clip(size * log_uniform(rng, 8, 45) / disc.diameter, 8, size))
    small = resize(square, side, side)
    if rng.random() < 0.6:
        small = save_as_jpeg(small, rng.uniform(60, 96))
    methods = (cv2.INTER_CUBIC, cv2.INTER_CUBIC, cv2.INTER_LINEAR, cv2.INTER_NEAREST_EXACT)
    return cv2.resize(small, (size, size), interpolation=methods[rng.integers(len(methods))])


def _band(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """Too few colours or too much compression, which turn a soft margin into steps."""
    size = len(square)
    side = round(size * rng.uniform(0.8, 1.7))  # the file's own pixels are not the network's
    pixels = cv2.GaussianBlur(resize(square, side, side), (0, 0), 0.6)
    kind = rng.random()
    if kind < 0.55:  # a disc gets only part of the whole photograph's palette
        sample = Image.fromarray(np.ascontiguousarray(pixels[::6, ::6]))
        palette = sample.quantize(round(log_uniform(rng, 5, 80)))
        dither = Image.Dither.FLOYDSTEINBERG if rng.random() < 0.2 else Image.Dither.NONE
        banded = Image.fromarray(pixels).quantize(palette=palette, dither=dither)
        pixels = np.asarray(banded.convert("RGB"))
    elif kind < 0.8:
        step = round(log_uniform(rng, 6, 40))
        pixels = to_pixels((pixels // step + np.float32(0.5)) * step)
    else:
        pixels = save_as_jpeg(pixels, log_uniform(rng, 5, 35))
    if rng.random() < 0.6:
        pixels = save_as_jpeg(pixels, rng.uniform(70, 98))
    return resize(pixels, size, size)


def _glare(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """Reflections on and around the disc, as in a phone's view through a hand-held lens."""
    for _ in range(rng.integers(1, 4)):
        square = add_flare(square, _patch_near(disc, rng, widest=2.2), rng)
    softness = _share(disc, rng, 0.004, 0.02)
    return _recorded(cv2.GaussianBlur(square.astype(np.float32), (0, 0), softness), rng)


def _misexpose(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    red, green, *_ = cv2.mean(square, mask=lit_mask(square))
    is_dark = rng.random() < 0.5
    gain = rng.uniform(18, 55) / (red + 1) if is_dark else rng.uniform(150, 300) / (green + 1)
    return _recorded(square * np.float32(gain), rng)


def _cover(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    """A floater, an eyelash's shadow or a mark on the picture, over part of the disc or all."""
    if rng.random() < 0.5:
        return paint_out_disc(square, disc, rng)
    weight = radial_weight(
        len(square), _patch_near(disc, rng, widest=1.8), 0.5, rng.uniform(0.52, 0.8)
    )
    colour = np.array(cv2.mean(square, mask=lit_mask(square))[:3], np.float32)
    return to_pixels(square + weight * (colour * rng.uniform(0.1, 1.2) - square))


def _cut_off(square: Pixels, disc: Disc, rng: Generator) -> Pixels:
    return cut_by_rim(square, disc, rng, clearance=rng.uniform(-0.05, 0.6))


def _share(disc: Disc, rng: Generator, low: float, high: float) -> float:
    """A random length between two shares of the disc's diameter, in pixels."""
    return log_uniform(rng, low, high) * disc.diameter


def _patch_near(disc: Disc, rng: Generator, *, widest: float) -> Disc:
    dx, dy = rng.normal(0, 0.45 * disc.diameter, 2).tolist()
    width = _share(disc, rng, 0.3, widest)
    return Disc(disc.cx + dx, disc.cy + dy, width, width * log_uniform(rng, 0.5, 2))


_PAINTERS: dict[Obstacle, Callable[[Pixels, Disc, Generator], Pixels]] = {
    Obstacle.HAZE: _haze,
    Obstacle.BLUR: _blur,
    Obstacle.SMALL_SIZE: _shrink,
    Obstacle.BANDING: _band,
    Obstacle.GLARE: _glare,
    Obstacle.EXPOSURE: _misexpose,
    Obstacle.COVER: _cover,
    Obstacle.EDGE: _cut_off,
}
