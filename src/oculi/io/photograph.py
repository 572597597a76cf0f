"""The one way in for a 2D image, whatever its format."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity
from oculi.io.discovery import unpack
from oculi.io.files import File, open_file
from oculi.io.formats import PICTURES, format_of, identify
from oculi.io.frames import Picture, find_frames, within_limits
from oculi.io.pictures import list_pictures
from oculi.io.pixels import to_raster, turn_upright

Source = File | NDArray[Any]
"""A path, a file's bytes, or an RGB array."""

MOST_FILE_BYTES = 1024**3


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
    place: int = 0
    """Its place among all the pictures in the file, previews included."""
    refusal: str | None = None
    """Why it cannot be graded, where only its decoder can tell."""

    @property
    def scale(self) -> float:
        """Full-size pixels to one of `pixels`."""
        return self.width / self.pixels.shape[1]


def read_photograph(source: Source, *, short_side: int | None = None, frame: int = 0) -> Photograph:
    """Read one frame of a file by its content, not its suffix, or raise UnreadableError.

    With `short_side`, the pixels may be reduced, but their shorter side stays at least that long.

    >>> from oculi.example import PHOTOGRAPH
    >>> photograph = read_photograph(PHOTOGRAPH, short_side=300)
    >>> photograph.width, photograph.pixels.shape
    (1411, (353, 353, 3))
    """
    with _open_pictures(source) as (pictures, identity):
        places = find_frames(pictures)
        if not 0 <= frame < len(places):
            raise UnreadableError(f"The file has no frame {frame}: the last is {len(places) - 1}")
        photograph = _decode(pictures, places[frame], short_side)
        return replace(photograph, identity=identity, frame=frame, frames=len(places))


def read_frames(source: Source, *, short_side: int | None = None) -> Iterator[Photograph]:
    """Each different picture in a file, decoded as it is asked for.

    >>> from oculi.example import PHOTOGRAPH
    >>> [photograph.frame for photograph in read_frames(PHOTOGRAPH, short_side=100)]
    [0]
    """
    with _open_pictures(source) as (pictures, identity):
        places = find_frames(pictures)
        for frame, place in enumerate(places):
            photograph = _decode(pictures, place, short_side)
            yield replace(photograph, identity=identity, frame=frame, frames=len(places))


def read_again(source: Source, photograph: Photograph, *, short_side: int | None) -> Photograph:
    """The same frame at another scale, without decoding the file's other pictures.

    For example, `read_again(path, small, short_side=None)` gives `small` at its full size.
    """
    with _open_pictures(source) as (pictures, _):
        return replace(photograph, pixels=_decode(pictures, photograph.place, short_side).pixels)


@contextmanager
def _open_pictures(source: Source) -> Iterator[tuple[list[Picture], Identity]]:
    """The pictures can be decoded within the block, where any failure becomes UnreadableError."""
    if isinstance(source, np.ndarray):
        raster = to_raster(source)
        height, width = raster.pixels.shape[:2]
        yield [Picture(width, height, lambda _: raster)], Identity()
        return
    try:
        with open_file(source) as file:
            yield _read_headers(_only_member(file) if identify(file) == "ZIP" else file)
    except UnreadableError:
        raise
    except MemoryError:
        raise UnreadableError("There is not enough memory to decode this file") from None
    except Exception as error:  # decoders raise nearly anything on damaged bytes
        raise UnreadableError("The file is truncated or damaged") from error


def _only_member(file: BinaryIO) -> BinaryIO:
    """One record cannot answer for several files, which may be of different patients."""
    members = list(islice(unpack(file), 2))
    if not members:
        raise UnreadableError("The ZIP file holds no pictures")
    if len(members) > 1:
        raise UnreadableError(
            "The ZIP file holds several files: give it to oculi predict as an input, or unpack it"
        )
    [(_, read)] = members
    content = read()
    if format_of(content) == "ZIP":  # it could not be entered
        raise UnreadableError(
            "A ZIP file inside this one is damaged or past the limits: unpack them first"
        )
    return io.BytesIO(content)


def _read_headers(file: BinaryIO) -> tuple[list[Picture], Identity]:
    kind = identify(file)
    if kind in PICTURES and file.seek(0, io.SEEK_END) > MOST_FILE_BYTES:
        raise UnreadableError("The file is past the limit of 1 GB for a photograph")
    file.seek(0)
    if kind != "DICOM":
        return within_limits(list_pictures(file, kind)), Identity()
    from oculi.io import dicom  # pydicom is slow to import

    dataset = dicom.read_dataset(file)
    return within_limits(dicom.list_photographs(file, dataset)), dicom.read_identity(dataset)


def _decode(pictures: list[Picture], place: int, short_side: int | None) -> Photograph:
    picture = pictures[place]
    raster = picture.read(short_side)
    pixels = turn_upright(raster.pixels, picture.orientation)
    return Photograph(pixels, *picture.upright_size, place=place, refusal=raster.refusal)
