"""The look of another camera: its colours, lighting, optics and compression."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from oculi.core.arrays import Floats, Pixels
from oculi.core.geometry import BLACK_LEVEL, brightest_channel
from oculi.training.data.augmentation.framing import log_uniform


def smooth_noise(rng: Generator, size: int, cells: int, channels: int = 3) -> Floats:
    """Noise that varies `cells` times across the picture: (size, size, 3)."""
    coarse = rng.standard_normal((cells, cells, channels), np.float32) * np.ones(3, np.float32)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)


def add_grain(values: Floats, rng: Generator, strength: float) -> Floats:
    """A sensor's noise, with a standard deviation of `strength` levels."""
    uniform = rng.random(values.shape, np.float32) - 0.5  # several times faster than Gaussian
    return values + uniform * (strength * 12**0.5)


def to_pixels(values: Floats) -> Pixels:
    return cv2.convertScaleAbs(cv2.max(values, np.zeros_like(values)))


def save_as_jpeg(square: Pixels, quality: float) -> Pixels:
    encoded = cv2.imencode(".jpg", square[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))


def lit_mask(square: Pixels) -> Pixels:
    """1 inside the camera's field and 0 outside: (size, size)."""
    return (brightest_channel(square) > BLACK_LEVEL).astype(np.uint8)


def keep_inside(square: Pixels, mask: Pixels) -> Pixels:
    return cv2.bitwise_and(square, square, mask=mask)


def change_camera(square: Pixels, rng: Generator, *, blur: float) -> Pixels:
    """`blur` is the widest Gaussian blur to apply, in pixels. With 0 there is no haze either."""
    size = square.shape[0]
    lit = lit_mask(square)
    if not lit.any():
        return square
    values = _recolour(square, lit, rng)
    if rng.random() < 0.5:  # uneven lighting
        values *= 1 + rng.uniform(0, 0.15) * smooth_noise(rng, size, 3, channels=1)
    if blur and rng.random() < 0.25:  # mild haze
        veil = rng.uniform(0.1, 0.55)
        scattered = cv2.blur(values, (size // 3, size // 3))
        values = cv2.addWeighted(values, 1 - veil, scattered, veil, 30 * veil)
    optics = rng.random()
    if blur and optics < 0.35:
        values = cv2.GaussianBlur(values, (0, 0), rng.uniform(0.3, 1) * blur)
    elif optics > 0.7:  # sharpening
        amount = rng.uniform(0.2, 1.3)
        soft = cv2.GaussianBlur(values, (0, 0), rng.uniform(0.7, 3))
        values = cv2.addWeighted(values, 1 + amount, soft, -amount, 0)
    if rng.random() < 0.5:
        values = add_grain(values, rng, log_uniform(rng, 0.4, 3))
    result = to_pixels(values)
    if rng.random() < 0.3:
        result = save_as_jpeg(result, rng.uniform(55, 96))
    return keep_inside(result, lit)


def _recolour(square: Pixels, lit: Pixels, rng: Generator) -> Floats:
    """Move the mean colour anywhere among real cameras' palettes, with a new contrast.

    The palettes run from film, whose red is saturated, to the grey of some portable cameras.
    """
    values = square.astype(np.float32)
    if rng.random() < 0.15:
        return values
    crosstalk = np.eye(3) + rng.uniform(-0.06, 0.14, (3, 3)) * (1 - np.eye(3))
    values = cv2.transform(values, crosstalk).clip(1, None)
    old_means = cv2.mean(values, mask=lit)[:3]
    red = rng.uniform(55, 270)
    green = min(red * rng.uniform(0.3, 0.9), 175)
    blue = green * rng.uniform(0.1, 1.1)
    gammas = log_uniform(rng, 0.7, 1.5) * np.exp(rng.uniform(-0.2, 0.2, 3))
    planes: Sequence[Floats] = cv2.split(values)
    channels = zip(planes, old_means, gammas, (red, green, blue), strict=True)
    return cv2.merge([cv2.pow(plane / old, gamma) * new for plane, old, gamma, new in channels])


def change_like_the_paper(square: Pixels, rng: Generator) -> Pixels:
    """Brightness, contrast and Gaussian noise (WHA-Net, section 4.1)."""
    values = square.astype(np.float32)
    values = (values - values.mean()) * rng.uniform(0.8, 1.2) + values.mean()
    values *= rng.uniform(0.8, 1.2)
    return to_pixels(values + rng.uniform(0, 5) * rng.standard_normal(values.shape, np.float32))
