"""The camera's field of view within a picture. A printout or a montage has one for each eye."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import BLACK_LEVEL, Square, brightest_channel
from oculi.io.photograph import Photograph

SAMPLE_SIDE = 160
"""Fields are found on a sample of pixels whose shorter side is at least this long."""
MOST_FIELDS = 24
SMALLEST_SHARE = 0.2
"""A patch of colour that is narrower than this share of the widest is a mark, not a field."""
WAIST = 0.75
"""Two fields that touch are told apart if they meet in a waist below this share of their width."""

Mask = NDArray[np.uint8]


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


@dataclass(frozen=True)
class _Circle:
    """The largest circle that fits in a patch of colour, in pixels of the sample."""

    x: int
    y: int
    radius: float


def find_fields(photograph: Photograph) -> list[Field]:
    """A field for each separate picture on the page, or else one for the whole photograph."""
    sample, step = _sample(photograph.pixels)
    patches = _solid(_is_coloured(sample) & ~_is_paper(sample))
    circles = _find_circles(patches, sample)
    if len(circles) < 2:
        return [Field.whole(photograph)]
    fields = []
    for x, y, width, height in _share_out(patches, circles):
        left = max(x * step - step // 2, 0)
        top = max(y * step - step // 2, 0)
        part = photograph.pixels[top : (y + height) * step, left : (x + width) * step]
        pixels, dx, dy = trim_to_field(part)
        fields.append(Field(photograph, pixels, left + dx, top + dy))
    return sorted(fields, key=lambda field: (field.left, field.top))


def trim_to_field(pixels: Pixels) -> tuple[Pixels, int, int]:
    """Drop black, white or grey margins. Return what is left, and its left and top edges.

    A grey picture is kept whole, even if something on it is in colour.
    """
    sample, step = _sample(pixels)
    coloured = _is_coloured(sample)
    if not coloured.any():
        return pixels, 0, 0
    top, bottom = _extent(coloured.sum(axis=1))
    left, right = _extent(coloured.sum(axis=0))
    if _is_caption(sample, coloured, coloured[top:bottom, left:right]):
        return pixels, 0, 0
    return pixels[top * step : bottom * step, left * step : right * step], left * step, top * step


def _sample(pixels: Pixels) -> tuple[Pixels, int]:
    step = max(min(pixels.shape[:2]) // SAMPLE_SIDE, 1)
    return np.ascontiguousarray(pixels[::step, ::step]), step


def _is_coloured(sample: Pixels) -> NDArray[np.bool_]:
    high = brightest_channel(sample)
    low = 255 - brightest_channel(255 - sample)
    return (high > BLACK_LEVEL) & (high - low > 3)


def _is_paper(sample: Pixels) -> NDArray[np.bool_]:
    """Tinted paper, or the base of scanned film: the colour of the corners, if they agree."""
    corners = sample[[0, 0, -1, -1], [0, -1, 0, -1]].astype(int)  # (4, 3)
    if np.ptp(corners, axis=0).max() > 10:
        return np.zeros(sample.shape[:2], bool)
    return cv2.inRange(sample, corners.min(axis=0) - 8, corners.max(axis=0) + 8) > 0


def _extent(counts: NDArray[np.intp]) -> tuple[int, int]:
    """A tenth of the longest run passes over burnt-in captions and the orientation notch."""
    kept = np.flatnonzero(counts > counts.max() / 10)
    return int(kept[0]), int(kept[-1]) + 1


def _is_caption(sample: Pixels, coloured: NDArray[np.bool_], box: NDArray[np.bool_]) -> bool:
    """Whether the colour is lettering or a bar, beside a larger picture in shades of grey."""
    is_compact = box.mean() > 0.55 and max(box.shape) < 2.5 * min(box.shape)
    if is_compact and min(box.shape) > min(coloured.shape) / 5:
        return False
    levels = np.bincount(sample[..., 1][~coloured] // 8, minlength=32)[2:-1]  # less black and white
    shaded = levels.sum() - levels.max()  # and less a grey margin
    return bool(shaded > coloured.sum())


def _solid(mask: NDArray[np.bool_]) -> Mask:
    """With its holes filled: a dark macula or a white disc is part of the field."""
    outlines, _ = cv2.findContours(
        cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)),
        cv2.RETR_CCOMP,
        cv2.CHAIN_APPROX_SIMPLE,
    )
    solid = np.zeros(mask.shape, np.uint8)
    for outline in outlines:
        cv2.drawContours(solid, [outline], 0, 1, cv2.FILLED)
    return solid


def _find_circles(patches: Mask, sample: Pixels) -> list[_Circle]:
    """The middle of each field, the widest first."""
    framed = cv2.copyMakeBorder(patches, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    depth = cv2.distanceTransform(framed, cv2.DIST_L2, 5)[1:-1, 1:-1]  # to the nearest edge
    unclaimed = depth.copy()
    circles: list[_Circle] = []
    for _ in range(2 * MOST_FIELDS):
        _, radius, _, (x, y) = cv2.minMaxLoc(unclaimed)
        widest = circles[0].radius if circles else radius
        if radius < max(SMALLEST_SHARE * widest, 4):
            break
        _, cores = cv2.connectedComponents((depth > WAIST * radius).astype(np.uint8))
        is_apart = all(cores[other.y, other.x] != cores[y, x] for other in circles)
        circle = _Circle(x, y, radius)
        if is_apart and (radius > widest / 2 or _is_red(sample, circle)):  # a logo seldom is
            circles.append(circle)
        unclaimed[cores == cores[y, x]] = 0
        cv2.circle(unclaimed, (x, y), round(radius), 0, cv2.FILLED)
    return circles


def _is_red(sample: Pixels, circle: _Circle) -> bool:
    reach = int(circle.radius / 2)
    middle = sample[circle.y - reach : circle.y + reach, circle.x - reach : circle.x + reach]
    return bool(np.argmax(cv2.mean(middle)[:3]) == 0)


def _share_out(patches: Mask, circles: list[_Circle]) -> list[cv2.typing.Rect]:
    """Each field's box. A patch that holds two is cut along the line where their circles meet."""
    _, labels = cv2.connectedComponents(patches)
    rows, columns = np.indices(patches.shape)
    powers = np.stack(
        [
            np.where(
                labels == labels[circle.y, circle.x],
                (columns - circle.x) ** 2 + (rows - circle.y) ** 2 - circle.radius**2,
                np.inf,
            )
            for circle in circles
        ]
    )  # (circles, height, width)
    owners = np.where(np.isfinite(powers.min(axis=0)), powers.argmin(axis=0), -1)
    return [cv2.boundingRect((owners == index).astype(np.uint8)) for index in range(len(circles))]
