"""Drawn pictures that are not a retina, from which the locator learns to say "no disc here"."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from oculi.core.arrays import Pixels
from oculi.training.data.augmentation.camera import smooth_noise, to_pixels
from oculi.training.data.augmentation.framing import log_uniform


def draw_decoy(size: int, rng: Generator) -> Pixels:
    painters = (_noise, _text, _shapes, _shapes, _spot, _spot, _outer_eye)
    canvas = np.full((size, size, 3), rng.integers(20, 256, 3), np.uint8)
    picture = painters[rng.integers(len(painters))](canvas, rng)
    if rng.random() < 0.4:
        aperture = np.zeros((size, size), np.uint8)
        cv2.circle(aperture, (size // 2, size // 2), size // 2, 1, cv2.FILLED)
        picture = cv2.bitwise_and(picture, picture, mask=aperture)
    return picture


def _colour(rng: Generator) -> list[int]:
    return rng.integers(0, 256, 3).tolist()


def _noise(canvas: Pixels, rng: Generator) -> Pixels:
    size = canvas.shape[0]
    channels = int(rng.choice([1, 3]))
    layers = [
        smooth_noise(rng, size, round(log_uniform(rng, 3, size)), channels)
        for _ in range(rng.integers(1, 5))
    ]
    return to_pixels(canvas + log_uniform(rng, 2, 50) * np.sum(layers, axis=0))


def _text(canvas: Pixels, rng: Generator) -> Pixels:
    scale = log_uniform(rng, 0.2, 1.5)
    ink = _colour(rng)
    for y in range(0, canvas.shape[0], round(36 * scale)):
        line = "".join(rng.choice(list(string.ascii_letters + " " * 12), rng.integers(1, 40)))
        cv2.putText(canvas, line, (int(rng.integers(20)), y), cv2.FONT_HERSHEY_SIMPLEX, scale, ink)
    return canvas


def _shapes(canvas: Pixels, rng: Generator) -> Pixels:
    """Overlapping shapes of all sizes, with the statistics of everyday photographs."""
    size = canvas.shape[0]
    for _ in range(round(log_uniform(rng, 2, 150))):
        centre = rng.integers(0, size, 2).tolist()
        axes = [round(log_uniform(rng, 2, size / 3)) for _ in "xy"]
        thickness = int(rng.choice([cv2.FILLED, cv2.FILLED, 1, 2]))
        cv2.ellipse(
            canvas, centre, axes, rng.uniform(0, 180), 0, 360, _colour(rng), thickness, cv2.LINE_AA
        )
    return _noise(canvas, rng) if rng.random() < 0.5 else canvas


def _spot(canvas: Pixels, rng: Generator) -> Pixels:
    """A bright circle on orange, sometimes crossed by straight lines."""
    size = canvas.shape[0]
    canvas[:] = rng.integers([140, 50, 10], [240, 140, 80])
    centre = rng.integers(size // 5, size - size // 5, 2)
    radius = round(log_uniform(rng, size / 20, size / 3))
    bright = rng.integers([230, 140, 40], [256, 240, 200]).tolist()
    cv2.circle(canvas, centre.tolist(), radius, bright, cv2.FILLED, cv2.LINE_AA)
    for _ in range(rng.choice([0, 0, 4, 9])):
        end = (centre + rng.normal(0, size, 2)).astype(int).tolist()
        cv2.line(canvas, centre.tolist(), end, (120, 25, 20), int(rng.integers(1, 3)), cv2.LINE_AA)
    return cv2.GaussianBlur(canvas, (0, 0), log_uniform(rng, 0.3, radius / 2))


def _outer_eye(canvas: Pixels, rng: Generator) -> Pixels:
    size = canvas.shape[0]
    centre = rng.integers(size // 3, size - size // 3, 2).tolist()
    iris = round(rng.uniform(0.12, 0.45) * size)
    cv2.ellipse(
        canvas, centre, (2 * iris, round(1.1 * iris)), 0, 0, 360, (235, 220, 210), cv2.FILLED
    )
    cv2.circle(canvas, centre, iris, rng.integers(20, 140, 3).tolist(), cv2.FILLED)
    pupil = (20, 15, 15) if rng.random() < 0.5 else (230, 110, 50)  # dark, or lit by the red reflex
    cv2.circle(canvas, centre, round(iris * rng.uniform(0.3, 0.7)), pupil, cv2.FILLED)
    return _noise(canvas, rng)
