"""Which of the pictures in a file are frames: all that are not a copy or preview of another."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.io.budget import PIXELS_BEING_DECODED
from oculi.io.pixels import MAX_PIXELS, Raster, check_size, turn_upright

MOST_PICTURES = 100
MOST_PIXELS_IN_FILE = 4 * MAX_PIXELS

COMPARED_SIDE = 128
"""Pictures are compared at no more than this size, at which a disc is some 20 pixels wide."""
NOISE_LEVELS = 10
"""How far a preview's compression may move a level, where the picture is smooth."""
EDGE_SHARE = 0.4
"""It may move further by this share of the local contrast, since resizing shifts edges."""


@dataclass(frozen=True)
class Picture:
    """A picture in a file, measured by its header and not yet decoded."""

    width: int
    height: int
    decode: Callable[[int | None], Raster]
    """Given a length, it may reduce the picture while the shorter side stays that long."""
    orientation: int = 1
    """The EXIF code for how the stored pixels are turned."""
    is_scalable: bool = False
    """Whether it is reduced as it is decoded, and so never takes up its full size."""

    def read(self, short_side: int | None) -> Raster:
        """Decode, once the pictures that other threads are decoding leave room."""
        most = min(self.width, self.height) // short_side if self.is_scalable and short_side else 1
        factor = next(factor for factor in (8, 4, 2, 1) if factor <= max(most, 1))
        with PIXELS_BEING_DECODED.reserve(self.area // factor**2):
            return self.decode(short_side)

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def upright_size(self) -> tuple[int, int]:
        is_sideways = self.orientation in (5, 6, 7, 8)
        return (self.height, self.width) if is_sideways else (self.width, self.height)


def within_limits(pictures: Iterable[Picture]) -> list[Picture]:
    """A file's pictures, or UnreadableError if their headers promise too much work."""
    listed = list(islice(pictures, MOST_PICTURES + 1))
    if not listed:
        raise UnreadableError("The file holds no picture")
    for picture in listed:
        check_size(picture.width, picture.height)
    if len(listed) > MOST_PICTURES or sum(p.area for p in listed) > MOST_PIXELS_IN_FILE:
        raise UnreadableError(
            f"The file holds more than {MOST_PICTURES} pictures or 400 megapixels in all: "
            "save each photograph in a file of its own"
        )
    return listed


def find_frames(pictures: list[Picture]) -> list[int]:
    """The places of the different pictures, in the file's order.

    Content decides, since a small picture may be the other eye. In doubt a picture is kept.
    """
    if len(pictures) == 1:
        return [0]
    sketches = [_sketch(picture) for picture in pictures]
    kept: list[int] = []
    for place in sorted(range(len(pictures)), key=lambda place: -pictures[place].area):
        is_repeat = any(
            np.array_equal(sketches[place], sketches[other])
            if pictures[place].area == pictures[other].area
            else _is_preview(sketches[place], sketches[other])
            for other in kept
        )
        if not is_repeat:
            kept.append(place)
    return sorted(kept)


def _sketch(picture: Picture) -> Pixels:
    """Upright, and small enough to keep one of every picture."""
    pixels = picture.read(2 * COMPARED_SIDE).pixels
    factor = min(4 * COMPARED_SIDE / max(pixels.shape[:2]), 1)
    return turn_upright(_resize(pixels, *_scaled_size(pixels, factor)), picture.orientation)


def _is_preview(small: Pixels, large: Pixels) -> bool:
    """A preview may be squeezed, have bars added or lack its turn. A mirror image is none."""
    for quarter_turns in range(4):
        turned = np.rot90(small, quarter_turns)
        if _look_alike(turned, large) or _look_alike(_without_bars(turned, large), large):
            return True
    return False


def _without_bars(small: Pixels, large: Pixels) -> Pixels:
    """The middle of `small`, in the shape of `large`."""
    factor = min(small.shape[0] / large.shape[0], small.shape[1] / large.shape[1])
    width, height = _scaled_size(large, factor)
    top = (small.shape[0] - height) // 2
    left = (small.shape[1] - width) // 2
    return small[top : top + height, left : left + width]


def _look_alike(small: Pixels, large: Pixels) -> bool:
    """Every part must agree: two pictures may differ in nothing but the disc."""
    size = _scaled_size(small, min(COMPARED_SIDE / max(small.shape[:2]), 0.5))
    first = cv2.blur(_resize(small, *size), (3, 3))
    second = cv2.blur(_resize(large, *size), (3, 3))
    contrast = cv2.morphologyEx(second, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    allowed = NOISE_LEVELS + EDGE_SHARE * contrast.max(axis=2, keepdims=True)
    return bool((cv2.absdiff(first, second) <= allowed).all())


def _scaled_size(pixels: Pixels, factor: float) -> tuple[int, int]:
    return max(round(pixels.shape[1] * factor), 1), max(round(pixels.shape[0] * factor), 1)


def _resize(pixels: Pixels, width: int, height: int) -> Pixels:
    return cv2.resize(np.ascontiguousarray(pixels), (width, height), interpolation=cv2.INTER_AREA)
