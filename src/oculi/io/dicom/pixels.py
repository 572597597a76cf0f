"""A DICOM frame's samples."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels import apply_color_lut


def as_displayed(frame: NDArray[Any], dataset: Dataset) -> NDArray[Any]:
    """Look up a palette's colours, and invert MONOCHROME1."""
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        colours = apply_color_lut(np.arange(int(frame.max()) + 1, dtype=frame.dtype), dataset)
        has_high_bytes = colours.max() > 255  # entries of 8 bits are often declared as 16
        return (colours >> 8 if has_high_bytes else colours).astype(np.uint8)[frame]
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        white = -1 if dataset.PixelRepresentation else 2**dataset.BitsStored - 1
        return np.subtract(white, frame, dtype=frame.dtype)
    return frame


def describe_decoding_failure(dataset: Dataset) -> str:
    """Name the likely cause when the codec rejects the pixel data."""
    is_compressed = dataset.file_meta.TransferSyntaxUID.is_compressed
    if is_compressed and "zeiss" in str(dataset.get("Manufacturer", "")).lower():
        return (
            "Zeiss scrambles the frames of this export: "
            "export again as standard DICOM or as a picture"
        )
    return "The DICOM pixel data is truncated or damaged"
