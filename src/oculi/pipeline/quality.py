"""Measures of how well a disc and its vessels can be seen."""

from dataclasses import dataclass

import cv2
import numpy as np

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import Square
from oculi.models.preprocessing import LOG_LEVELS, field_mask

SIZE, DIAMETERS = 128, 2.4
"""Everything is measured at one scale, so that it does not depend on the picture's resolution."""
BURNT_OUT = 250

_STEPS = (np.arange(SIZE) + 0.5 - SIZE / 2) * DIAMETERS / SIZE
_ON_DISC = np.hypot(_STEPS[None], _STEPS[:, None]) < 0.5


@dataclass(frozen=True)
class Quality:
    visible: float
    """The share of the disc that lies inside the camera's field."""
    brightness: float
    """The mean red level around the disc, from 0 to 255."""
    glare: float
    """The share of the crop that is burnt out to white."""
    contrast: float
    """How much darker the clearest vessels are than their surroundings. Haze lowers it."""
    sharpness: float
    """Those vessels' contrast at a fine scale over that at a coarse one. Defocus lowers it."""
    detail: float
    """That fine contrast on the disc over that in the whole crop. Covering the disc lowers it."""
    banding: float
    """How far the crop's grey levels crowd into separate steps. Too few colours raise it."""


def measure_quality(field: Pixels, disc: Disc) -> Quality:
    crop = Square.around(disc, DIAMETERS).cut(field, SIZE)
    lit = field_mask(crop)
    inner = cv2.erode(lit, np.ones((11, 11), np.uint8)).astype(bool)
    visible = float(lit[_ON_DISC].mean())
    if inner.sum() < SIZE:
        return Quality(visible, 0, 0, 0, 0, 0, 0)
    green = cv2.LUT(cv2.extractChannel(crop, 1), LOG_LEVELS)  # where blood is darkest
    fine, middle, coarse = (cv2.GaussianBlur(green, (0, 0), sigma) for sigma in (0.9, 1.8, 3.6))
    small, large = (_near_top(band[inner]) for band in (middle - fine, coarse - middle))
    return Quality(
        visible=visible,
        brightness=float(crop[..., 0][inner].mean()),
        glare=float((crop[..., 1][inner] > BURNT_OUT).mean()),
        contrast=large,
        sharpness=small / max(large, 1e-4),
        detail=_near_top(((middle - fine) * inner)[_ON_DISC]) / max(small, 1e-4),
        banding=_banding(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)[inner]),
    )


def _banding(grey: Pixels) -> float:
    """How much the histogram rises again after it has fallen: 0 for one hump of any width."""
    counts = np.bincount(grey, minlength=256)[:BURNT_OUT]
    shares = cv2.GaussianBlur(counts / max(counts.sum(), 1), (0, 0), 1).ravel()
    climb = np.diff(shares, prepend=0).clip(0).sum()
    return float(climb - shares.max())


def _near_top(values: Floats) -> float:
    """The 97th percentile. np.quantile takes several times as long, and 30 ms to load."""
    rank = round(0.97 * (len(values) - 1))
    return float(np.partition(values, rank)[rank])
