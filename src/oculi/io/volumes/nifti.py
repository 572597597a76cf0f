"""NIfTI-1 and NIfTI-2, plain or gzipped."""

import gzip
import logging
from typing import Any, BinaryIO

import nibabel
import numpy as np

from oculi.core.errors import UnreadableError
from oculi.io.volumes.stack import Stack, measure

logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)  # it reports each odd field


def open_nifti(file: BinaryIO, eye: str | None) -> Stack:
    is_zipped = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    stream: Any = gzip.GzipFile(fileobj=file) if is_zipped else file
    header = stream.read(348)
    if header[4:7] != b"n+2" and header[344:347] != b"n+1":
        raise UnreadableError("This gzip file is not a NIfTI volume: unpack it first")
    stream.seek(0)
    image_class = nibabel.Nifti2Image if header[4:7] == b"n+2" else nibabel.Nifti1Image
    image: Any = image_class.from_stream(stream)
    if any(length > 1 for length in image.shape[3:]):
        raise UnreadableError(
            "This NIfTI file holds several volumes: save each in a file of its own"
        )
    shape = (*image.shape, 1)[:3]
    spacing = (*image.header.get_zooms(), np.inf)[:3]
    axes = _axes(shape, spacing, image.header.get_dim_info()[2])
    numbers = measure(*(shape[axis] for axis in axes), itemsize=image.get_data_dtype().itemsize)
    voxels = np.asanyarray(image.dataobj.get_unscaled()).reshape(shape).transpose(axes)
    # Of the header's scaling, only the sign outlasts the change to 8 bits.
    sign = -1.0 if image.dataobj.slope < 0 else None
    return Stack(
        numbers,
        lambda chosen, _: (voxels[index] * sign if sign else voxels[index] for index in chosen),
    )


def _axes(
    shape: tuple[int, ...], spacing: tuple[float, ...], slice_axis: int | None
) -> tuple[int, int, int]:
    """Which axes are B-scan, depth and width.

    OCT samples depth most finely, and B-scans most coarsely. Where the header says nothing, depth
    is the middle axis, and the shorter of the others counts the B-scans.
    """
    depth = min((axis for axis in (1, 0, 2) if axis != slice_axis), key=lambda axis: spacing[axis])
    others = [axis for axis in (2, 1, 0) if axis != depth]
    scan, width = sorted(others, key=lambda axis: (axis != slice_axis, -spacing[axis], shape[axis]))
    return scan, depth, width
