"""The frames of a DICOM object as photographs."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
from pydicom import Dataset

from oculi.core.errors import UnreadableError
from oculi.io.dicom.dataset import holds_volume, number_of_frames
from oculi.io.dicom.pixels import decode_frame
from oculi.io.frames import Picture
from oculi.io.pixels import Raster, to_raster


def list_photographs(file: BinaryIO, dataset: Dataset) -> Iterator[Picture]:
    """A picture for each frame of an object of any SOP class, unless it is a volume."""
    count = number_of_frames(dataset)
    if holds_volume(dataset):
        raise UnreadableError(
            f"This DICOM file holds {count} frames: it is a volume, not a photograph"
        )
    for index in range(count):
        yield Picture(dataset.Columns, dataset.Rows, partial(_decode, file, dataset, index))


def _decode(file: BinaryIO, dataset: Dataset, index: int, short_side: int | None) -> Raster:
    samples, bits = decode_frame(file, dataset, index, short_side=short_side)
    if samples.dtype.kind == "i" and samples.min() >= 0:
        bits -= 1  # the sign's bit is unused
    elif samples.dtype.kind == "i":
        samples = samples + np.float32(2 ** (bits - 1))
    is_reduced = len(samples) < dataset.Rows
    return to_raster(samples, bits=bits, short_side=None if is_reduced else short_side)
