"""The one way in for a 2D image, whatever its format."""

import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity
from oculi.io.picture import decode_picture
from oculi.io.pixels import to_rgb

Source = str | os.PathLike[str] | bytes | NDArray[Any]
"""A path, a file's bytes, or an RGB array."""


@dataclass(frozen=True)
class Photograph:
    """Upright RGB pixels, which may be a reduced copy of a picture of `width` x `height`."""

    pixels: Pixels
    width: int
    height: int
    identity: Identity = field(default_factory=Identity)
    """What the file states. Only DICOM states anything."""
    frame: int = 0
    frames: int = 1
    """How many different pictures the file holds, of which this is number `frame`, from 0."""

    @property
    def scale(self) -> float:
        """Full-size pixels to one of `pixels`."""
        return self.width / self.pixels.shape[1]


def read_photograph(source: Source, *, short_side: int | None = None, frame: int = 0) -> Photograph:
    """Read a picture by its content, not its suffix, or raise UnreadableError.

    With `short_side`, a JPEG is decoded at the smallest scale that keeps its shorter side that long.
    """
    if isinstance(source, np.ndarray):
        pixels = to_rgb(source)
        return Photograph(pixels, pixels.shape[1], pixels.shape[0])
    with _open(source) as file:
        return _decode(file, short_side)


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


def _decode(file: BinaryIO, short_side: int | None) -> Photograph:
    try:
        header = file.read(132)
        file.seek(0)
        if not header:
            raise UnreadableError("The file is empty")
        if not is_dicom(header):
            pixels, size = decode_picture(file, short_side=short_side)
            return Photograph(pixels, *size)
        from oculi.io.dicom import decode_dicom  # pydicom is slow to import

        pixels, size, identity = decode_dicom(file, short_side=short_side)
        return Photograph(pixels, *size, identity)
    except UnreadableError:
        raise
    except Exception as error:  # decoders raise nearly anything on damaged bytes
        raise UnreadableError("The file is truncated or damaged") from error
