"""Pictures of eyes for tests that have no research data."""

import io

import numpy as np
from PIL import Image

from oculi.datasets.samples.fundus import LOOKS, draw_fundus


def drawn_eye(label, *, seed=0, size=512):
    return draw_fundus(np.random.default_rng(seed), LOOKS[label], size=size, is_right=False)[0]


def encode(pixels, kind="JPEG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **{"quality": 95} | options)
    return file.getvalue()
