"""The camera's field of view within a picture. A printout or a montage has one for each eye."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import BLACK_LEVEL, Square, every_nth_pixel
from oculi.io.photograph import Photograph
from oculi.pipeline.page_layout import Mask, find_separate_photographs

SAMPLE_SIDE = 160
"""Fields are found on a sample of pixels whose shorter side is at least this long."""
MOST_FIELDS = 24


@dataclass(frozen=True)
class Field:
    """Part of a photograph, with the way to and from the pixels of its full-size picture."""

    photograph: Photograph
    pixels: Pixels
    left: int
    top: int

    @classmethod
    def whole(cls, photograph: Photograph) -> "Field":
        """All of the photograph, less its margins."""
        return cls(photograph, *trim_to_field(photograph.pixels))

    def to_picture(self, disc: Disc) -> Disc:
        return disc.moved(dx=self.left, dy=self.top).moved(scale=self.photograph.scale)

    def to_field(self, disc: Disc) -> Disc:
        return disc.moved(scale=1 / self.photograph.scale, dx=-self.left, dy=-self.top)

    def square_to_picture(self, square: Square) -> Square:
        box = self.to_picture(Disc(square.cx, square.cy, square.side, square.side))
        return Square.around(box, 1)

    def holds(self, disc: Disc) -> bool:
        """Whether the centre of a box in full-size pixels lies in this field."""
        height, width = self.pixels.shape[:2]
        inside = self.to_field(disc)
        return 0 <= inside.cx <= width and 0 <= inside.cy <= height


def find_fields(photograph: Photograph) -> list[Field]:
    """A field for each separate picture on the page, or else one for the whole photograph."""
    sample = _Sample(photograph.pixels)
    step = sample.step
    fields = []
    for box in find_separate_photographs(sample.pixels, sample.coloured):
        left = max(box.left * step - step // 2, 0)
        top = max(box.top * step - step // 2, 0)
        part = photograph.pixels[top : box.bottom * step, left : box.right * step]
        pixels, dx, dy = trim_to_field(part)
        fields.append(Field(photograph, pixels, left + dx, top + dy))
    fields.sort(key=lambda field: (field.left, field.top))
    return fields or [Field(photograph, *sample.trim())]


def trim_to_field(pixels: Pixels) -> tuple[Pixels, int, int]:
    """Drop black, white or grey margins. Return what is left, and its left and top edges.

    A grey picture is kept whole, even if something on it is in colour.
    """
    return _Sample(pixels).trim()


class _Sample:
    """Every `step`th pixel of a picture, and which of those are in colour."""

    def __init__(self, picture: Pixels) -> None:
        self.picture = picture
        self.step = max(min(picture.shape[:2]) // SAMPLE_SIDE, 1)
        self.pixels = every_nth_pixel(picture, self.step)
        red, green, blue = cv2.split(self.pixels)
        high = cv2.max(cv2.max(red, green), blue)
        low = cv2.min(cv2.min(red, green), blue)
        self.coloured: Mask = ((high > BLACK_LEVEL) & (high - low > 3)).view(np.uint8)

    def trim(self) -> tuple[Pixels, int, int]:
        if not self.coloured.any():
            return self.picture, 0, 0
        rows = _extent(self.coloured.sum(axis=1, dtype=np.int32))
        columns = _extent(self.coloured.sum(axis=0, dtype=np.int32))
        if self._is_caption(self.coloured[rows, columns]):
            return self.picture, 0, 0
        left = columns.start * self.step
        top = rows.start * self.step
        return self.picture[top : rows.stop * self.step, left : columns.stop * self.step], left, top

    def _is_caption(self, box: Mask) -> bool:
        """Whether the colour is lettering or a bar, beside a larger picture in shades of grey."""
        is_compact = np.count_nonzero(box) > 0.55 * box.size and max(box.shape) < 2.5 * min(
            box.shape
        )
        if is_compact and min(box.shape) > min(self.coloured.shape) / 5:
            return False
        greys = self.pixels[..., 1][self.coloured == 0]
        levels = np.bincount(greys // 8, minlength=32)[2:-1]  # less black and white
        shaded = levels.sum() - levels.max()  # and less a grey margin
        return bool(shaded > np.count_nonzero(self.coloured))


def _extent(counts: NDArray[np.int32]) -> slice:
    """A tenth of the longest run passes over burnt-in captions and the orientation notch."""
    kept = np.flatnonzero(counts > counts.max() / 10)
    return slice(int(kept[0]), int(kept[-1]) + 1)
