"""The one way in for a 2D image, whatever its format."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from oculi.errors import UnreadableError
from oculi.images.picture import decode_picture
from oculi.images.pixels import Pixels, to_rgb

Source = str | os.PathLike[str] | bytes | NDArray[Any]
"""A path, a file's bytes, or an RGB array."""


@dataclass(frozen=True)
class Photograph:
    """Upright RGB pixels, which may be a reduced copy of a picture of `width` x `height`."""

    pixels: Pixels
    width: int
    height: int

    @property
    def scale(self) -> float:
        """Full-size pixels to one of `pixels`."""
        return self.width / self.pixels.shape[1]


def read_photograph(source: Source, *, short_side: int | None = None) -> Photograph:
    """Read a picture by its content, not its suffix, or raise UnreadableError.

    With `short_side`, a JPEG is decoded at the smallest scale that keeps its shorter side that long.
    """
    if isinstance(source, np.ndarray):
        pixels = to_rgb(source)
        size = pixels.shape[1], pixels.shape[0]
    else:
        with _open(source) as file:
            pixels, size = _decode(file, short_side)
    return Photograph(pixels, *size)


def is_dicom(header: bytes) -> bool:
    """Whether a file's first 132 bytes carry the DICOM marker."""
    return header[128:132] == b"DICM"


def _open(source: str | os.PathLike[str] | bytes) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        return Path(source).open("rb")
    except OSError as error:
        raise UnreadableError(f"The file cannot be opened: {error.strerror}") from None


def _decode(file: BinaryIO, short_side: int | None) -> tuple[Pixels, tuple[int, int]]:
    try:
        header = file.read(132)
        file.seek(0)
        if not header:
            raise UnreadableError("The file is empty")
        if not is_dicom(header):
            return decode_picture(file, short_side=short_side)
        from oculi.images.dicom import decode_dicom  # pydicom is slow to import

        return decode_dicom(file, short_side=short_side)
    except UnreadableError:
        raise
    except Exception as error:  # decoders raise nearly anything on damaged bytes
        raise UnreadableError("The file is truncated or damaged") from error
