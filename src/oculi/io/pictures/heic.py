"""HEIC, as phones write it. libheif turns each picture upright, and keeps its maps apart."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import numpy as np

from oculi.io.frames import Picture
from oculi.io.pixels import Raster, to_raster


def list_heic(file: BinaryIO) -> Iterator[Picture]:
    import pi_heif  # loaded only for such a file, to keep the start quick

    content = file.read()

    def decode(index: int, short_side: int | None) -> Raster:
        image = pi_heif.open_heif(content)[index]  # anew, since an image keeps its pixels
        return to_raster(np.asarray(image)[:, : image.size[0]], short_side=short_side)

    for index, image in enumerate(pi_heif.open_heif(content)):
        width, height = image.size
        yield Picture(width, height, partial(decode, index))
