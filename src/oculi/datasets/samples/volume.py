"""Draw an array that looks like a macular OCT volume."""

import numpy as np
from numpy.random import Generator

from oculi.core.arrays import Pixels

SHAPE = (16, 48, 40)
"""B-scans, depth and width: unequal, so that a muddle of axes shows."""


def draw_volume(random: Generator, *, has_fluid: bool) -> Pixels:
    """Layers of retina with speckle. Fluid is a dark pocket in the middle B-scans."""
    scan, depth, width = np.meshgrid(
        *(np.linspace(-1, 1, size) for size in SHAPE), indexing="ij", sparse=True
    )
    level = depth - random.uniform(-0.1, 0.1) - random.uniform(-0.12, 0.12) * width
    bands = ((-0.5, 0.08, 90), (0.5, 0.07, 110))  # level, thickness and brightness
    retina = 20 + 100 * (np.abs(level) < 0.55)
    layers = sum(peak * np.exp(-(((level - at) / thick) ** 2)) for at, thick, peak in bands)
    across, along = random.uniform(-0.2, 0.2, 2)
    pocket = ((scan - along) / 0.75) ** 2 + (level / 0.36) ** 2 + ((width - across) / 0.6) ** 2
    volume = np.where((pocket < 1) & has_fluid, 15, retina + layers)
    speckled = volume * random.uniform(0.9, 1.1) * random.gamma(40, 1 / 40, SHAPE)
    return speckled.clip(0, 255).astype(np.uint8)
