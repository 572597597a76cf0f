"""The look of another camera: its colours, lighting, optics and compression."""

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


def to_pixels(values: Floats) -> Pixels:
    return cv2.convertScaleAbs(cv2.max(values, np.zeros_like(values)))


def change_camera(square: Pixels, rng: Generator, *, blur: float) -> Pixels:
    """`blur` is the widest Gaussian blur to apply, in pixels."""
    size = square.shape[0]
    lit = (brightest_channel(square) > BLACK_LEVEL).astype(np.uint8)
    if not lit.any():
        return square
    values = _recolour(square, lit, rng)
    if rng.random() < 0.5:
        values *= 1 + rng.uniform(0, 0.15) * smooth_noise(rng, size, 3, channels=1)
    if rng.random() < 0.25:  # haze
        veil = rng.uniform(0.1, 0.55)
        values = cv2.addWeighted(
            values, 1 - veil, cv2.blur(values, (size // 3,) * 2), veil, 30 * veil
        )
    optics = rng.random()
    if optics < 0.35:
        values = cv2.GaussianBlur(values, (0, 0), rng.uniform(0.3, 1) * blur)
    elif optics < 0.65:
        amount = rng.uniform(0.2, 1.3)
        values = cv2.addWeighted(
            values, 1 + amount, cv2.GaussianBlur(values, (0, 0), rng.uniform(0.7, 3)), -amount, 0
        )
    if rng.random() < 0.5:
        values += log_uniform(rng, 0.4, 3) * rng.standard_normal(values.shape, np.float32)
    result = to_pixels(values)
    if rng.random() < 0.25:
        encoded = cv2.imencode(
            ".jpg", result[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 96))]
        )[1]
        result = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    return cv2.bitwise_and(result, result, mask=lit)


def _recolour(square: Pixels, lit: Pixels, rng: Generator) -> Floats:
    """Move the mean colour anywhere among real cameras' palettes, with a new contrast and crosstalk."""
    values = square.astype(np.float32)
    if rng.random() < 0.15:
        return values
    values = cv2.transform(
        values, np.eye(3) + rng.uniform(-0.06, 0.14, (3, 3)) * (1 - np.eye(3))
    ).clip(1, None)
    mean = np.array(cv2.mean(values, mask=lit)[:3])
    red = rng.uniform(70, 235)
    green = red * rng.uniform(0.35, 0.8)
    target = np.array([red, green, green * rng.uniform(0.1, 1)])
    gamma = log_uniform(rng, 0.7, 1.4) * np.exp(rng.uniform(-0.2, 0.2, 3))
    channels = zip(cv2.split(values), mean, gamma, target, strict=True)
    return cv2.merge(
        [
            cv2.pow(plane / old.astype(np.float32), power) * float(new)
            for plane, old, power, new in channels
        ]
    )


def change_like_the_paper(square: Pixels, rng: Generator) -> Pixels:
    """Brightness, contrast and Gaussian noise (WHA-Net, section 4.1)."""
    values = square.astype(np.float32)
    values = ((values - values.mean()) * rng.uniform(0.8, 1.2) + values.mean()) * rng.uniform(
        0.8, 1.2
    )
    return to_pixels(values + rng.uniform(0, 5) * rng.standard_normal(values.shape, np.float32))
