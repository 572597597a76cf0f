"""Picture files to the pictures that they hold. Each format's reader lists them undecoded."""

from collections.abc import Iterator
from typing import BinaryIO

from oculi.core.errors import UnreadableError
from oculi.io.frames import Picture
from oculi.io.pictures.jpeg import list_jpeg
from oculi.io.pictures.pillow import list_with_pillow
from oculi.io.pictures.png import list_png
from oculi.io.pictures.tiff import list_tiff

__all__ = ["list_pictures"]

_READERS = {"JPEG": list_jpeg, "PNG": list_png, "TIFF": list_tiff, "BMP": list_with_pillow}


def list_pictures(file: BinaryIO, kind: str | None) -> Iterator[Picture]:
    """Every picture in a file of this format, previews included, but no gain or depth map."""
    if kind not in _READERS:
        raise UnreadableError("Not a JPEG, PNG, TIFF, BMP or DICOM file, or its header is damaged")
    return _READERS[kind](file)
