"""The frames of a DICOM object as photographs."""

import io
from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image
from pydicom import Dataset
from pydicom.encaps import get_frame
from pydicom.pixels import pixel_array
from pydicom.uid import JPEGBaseline8Bit

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.io.dicom.dataset import holds_volume, number_of_frames
from oculi.io.dicom.pixels import as_displayed, describe_decoding_failure
from oculi.io.frames import Picture
from oculi.io.pixels import Raster, to_raster


def list_photographs(dataset: Dataset) -> Iterator[Picture]:
    """A picture for each frame of an object of any SOP class, unless it is a volume."""
    count = number_of_frames(dataset)
    if holds_volume(dataset):
        raise UnreadableError(
            f"This DICOM file holds {count} frames: it is a volume, not a photograph"
        )
    for index in range(count):
        yield Picture(dataset.Columns, dataset.Rows, partial(_decode, dataset, index))


def _decode(dataset: Dataset, index: int, short_side: int | None) -> Raster:
    try:
        reduced = _decode_reduced(dataset, index, short_side) if short_side else None
        frame = pixel_array(dataset, index=index) if reduced is None else reduced
    except (RuntimeError, ValueError, OSError):
        raise UnreadableError(describe_decoding_failure(dataset)) from None
    samples = as_displayed(frame, dataset)
    bits = min(dataset.BitsStored, 8 * samples.itemsize)
    if samples.dtype.kind != "i":
        return to_raster(samples, bits=bits)
    if samples.min() >= 0:
        return to_raster(samples, bits=bits - 1)
    return to_raster(samples + np.float32(2 ** (bits - 1)), bits=bits)


def _decode_reduced(dataset: Dataset, index: int, short_side: int) -> Pixels | None:
    """Most cameras wrap an ordinary JPEG, which decodes many times faster at a reduced scale."""
    is_baseline = dataset.file_meta.TransferSyntaxUID == JPEGBaseline8Bit
    if not is_baseline or dataset.PhotometricInterpretation not in ("YBR_FULL", "YBR_FULL_422"):
        return None
    content = get_frame(dataset.PixelData, index, number_of_frames=number_of_frames(dataset))
    image = Image.open(io.BytesIO(content), formats=["JPEG"])
    if image.size != (dataset.Columns, dataset.Rows) or image.info.get("adobe_transform") == 0:
        return None  # the JPEG and the tags disagree, which is for pydicom to settle
    image.draft(None, (short_side, short_side))
    return np.asarray(image) if image.width < dataset.Columns else None
