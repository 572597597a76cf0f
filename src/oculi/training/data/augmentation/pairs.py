"""Crops, flips, turns and noise for an image and its volume (MOD-Net, section 4.2)."""

import cv2
import numpy as np
from numpy.random import Generator

from oculi.core.arrays import Floats, Pixels
from oculi.core.geometry import BLACK_LEVEL, brightest_channel
from oculi.models.scans import Scans
from oculi.training.data.augmentation.camera import change_camera
from oculi.training.data.augmentation.framing import log_uniform
from oculi.training.recipe import Recipe

NOISY_SHARE = 0.6


def augment_pair(
    square: Pixels, scans: Scans, recipe: Recipe, rng: Generator
) -> tuple[Pixels, Scans]:
    """Flips apply to the eye as a whole: turned upside down, its B-scans come in reverse order."""
    across, down = rng.choice([-1, 1], 2)
    square, scans = square[::down, ::across], scans[::down, :, ::across]
    assert recipe.preprocessing.volume
    kind = recipe.preprocessing.volume.image

    square = _move(
        square[None], rng, degrees=15, border=cv2.BORDER_REFLECT if kind == "projection" else 0
    )[0]
    if recipe.augmentation == "robust" and kind == "photograph":
        square = change_camera(square, rng, blur=0.8)
    lit = brightest_channel(square)[..., None] > (-1 if kind == "projection" else BLACK_LEVEL)
    scans = _move(scans, rng, degrees=3, border=cv2.BORDER_REFLECT)
    return _expose(square, recipe, rng) * lit, _expose(scans, recipe, rng)


def _move(pictures: Floats, rng: Generator, *, degrees: float, border: int) -> Floats:
    """One turn, zoom and shift for all. The zoom is slight, since thickness is a sign."""
    height, width = pictures.shape[1:3]
    centre = (width - 1) / 2, (height - 1) / 2
    matrix = cv2.getRotationMatrix2D(
        centre, rng.uniform(-degrees, degrees), log_uniform(rng, 0.96, 1.08)
    )
    matrix[:, 2] = matrix[:, 2] + rng.normal(0, 0.025, 2) * [width, height]
    options = {"flags": cv2.INTER_CUBIC, "borderMode": border}
    return np.stack(
        [cv2.warpAffine(item, matrix, (width, height), None, **options) for item in pictures]
    )


def _expose(pixels: Floats, recipe: Recipe, rng: Generator) -> Floats:
    values = pixels * np.float32(rng.uniform(0.88, 1.12))
    if rng.random() < NOISY_SHARE:
        values += (
            255
            * rng.uniform(*recipe.noise_variance) ** 0.5
            * rng.standard_normal(values.shape, np.float32)
        )
    return values.clip(0, 255).round().astype(np.uint8)
