"""Picture files to the pictures that they hold. Each format's reader lists them undecoded."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

from oculi.core.errors import UnreadableError
from oculi.io.formats import VOLUMES, describe_unread
from oculi.io.frames import Picture
from oculi.io.pictures.heic import list_heic
from oculi.io.pictures.jpeg import list_jpeg, list_jpeg2000
from oculi.io.pictures.pdf import list_pdf
from oculi.io.pictures.pillow import list_with_pillow
from oculi.io.pictures.png import list_png
from oculi.io.pictures.tiff import list_tiff

__all__ = ["list_pictures"]

_READERS: dict[str, Callable[[BinaryIO], Iterator[Picture]]] = {
    "JPEG": list_jpeg,
    "PNG": list_png,
    "TIFF": list_tiff,
    "BMP": list_with_pillow,
    "GIF": list_with_pillow,
    "WebP": list_with_pillow,
    "AVIF": list_with_pillow,
    "HEIC": list_heic,
    "JPEG 2000": list_jpeg2000,
    "PDF": list_pdf,
}


def list_pictures(file: BinaryIO, kind: str | None) -> Iterator[Picture]:
    """Every picture in a file of this format, previews included, but no gain or depth map."""
    if kind is None:
        raise UnreadableError("Not a JPEG, PNG, TIFF, DICOM or other picture file that Oculi knows")
    if kind in VOLUMES:
        raise UnreadableError(f"This is a {kind} volume, not a photograph")
    if kind not in _READERS:
        raise UnreadableError(describe_unread(kind))
    return _READERS[kind](file)
