"""Where the separate photographs lie on a page, such as a printout of both eyes.

Everything here works on a sample of the page's pixels.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from oculi.core.arrays import Pixels

Mask = NDArray[Any]
"""uint8, (height, width): not 0 where something is."""

MOST_PATCHES = 48
SMALLEST_SHARE = 0.2
"""A patch of colour that is narrower than this share of the widest is a mark, not a photograph."""
WAIST = 0.75
"""Photographs that touch are told apart if they meet in a waist below this share of their width."""
MOST_OVERLAP = 0.15
"""Boxes that share more of their area are parts of one photograph, which a shadow divides."""


@dataclass(frozen=True)
class Box:
    left: int
    top: int
    right: int
    bottom: int

    @property
    def area(self) -> int:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)

    def __and__(self, other: "Box") -> "Box":
        return Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def __or__(self, other: "Box") -> "Box":
        return Box(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )


@dataclass(frozen=True)
class _Circle:
    """The largest circle that fits in a patch of colour."""

    x: int
    y: int
    radius: float


def find_separate_photographs(page: Pixels, coloured: Mask) -> list[Box]:
    """The boxes of two or more photographs, or no box for a page that holds only one."""
    not_paper = cv2.subtract(coloured, _is_paper(page))
    printed = cv2.morphologyEx(not_paper, cv2.MORPH_OPEN, np.ones((3, 3)))
    outlines, _ = cv2.findContours(printed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if len(outlines) == 1 and _is_convex(outlines[0]):  # most photographs: spare them the rest
        return []
    patches = np.zeros_like(printed)
    # With holes filled: a dark macula or a white disc is part of the eye.
    cv2.drawContours(patches, outlines, -1, 1, cv2.FILLED)
    circles = _find_circles(patches, page)
    boxes = _join_overlapping(_share_out(patches, circles)) if len(circles) > 1 else []
    return boxes if len(boxes) > 1 else []


def _is_paper(page: Pixels) -> Mask:
    """Tinted paper, or the base of scanned film: the colour of the corners, if they agree."""
    corners = page[[0, 0, -1, -1], [0, -1, 0, -1]].astype(int)  # (4, 3)
    darkest = corners.min(axis=0)
    lightest = corners.max(axis=0)
    if (lightest - darkest).max() > 10:
        return np.zeros(page.shape[:2], np.uint8)
    return cv2.inRange(page, darkest - 8, lightest + 8)


def _is_convex(outline: cv2.typing.MatLike) -> bool:
    return cv2.contourArea(outline) > 0.98 * cv2.contourArea(cv2.convexHull(outline))


def _find_circles(patches: Mask, page: Pixels) -> list[_Circle]:
    """The middle of each photograph, the widest first."""
    framed = cv2.copyMakeBorder(patches, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    depth = cv2.distanceTransform(framed, cv2.DIST_L2, 5)[1:-1, 1:-1]  # to the nearest edge
    unclaimed = depth.copy()
    circles: list[_Circle] = []
    for _ in range(MOST_PATCHES):
        _, radius, _, (x, y) = cv2.minMaxLoc(unclaimed)
        widest = circles[0].radius if circles else radius
        if radius < max(SMALLEST_SHARE * widest, 4):
            break
        _, cores = cv2.connectedComponents((depth > WAIST * radius).astype(np.uint8))
        is_apart = all(cores[other.y, other.x] != cores[y, x] for other in circles)
        circle = _Circle(x, y, radius)
        if is_apart and (radius > widest / 2 or _is_red(page, circle)):  # as a logo seldom is
            circles.append(circle)
        unclaimed[cores == cores[y, x]] = 0
        cv2.circle(unclaimed, (x, y), round(radius), 0, cv2.FILLED)
    return circles


def _is_red(page: Pixels, circle: _Circle) -> bool:
    reach = int(circle.radius / 2)
    middle = page[circle.y - reach : circle.y + reach, circle.x - reach : circle.x + reach]
    return bool(np.argmax(cv2.mean(middle)[:3]) == 0)


def _share_out(patches: Mask, circles: list[_Circle]) -> list[Box]:
    """Each circle's box. A patch that holds two is cut along the line where they meet."""
    _, labels = cv2.connectedComponents(patches)
    height, width = patches.shape
    rows = np.arange(height)[:, None]
    columns = np.arange(width)
    powers = np.empty((len(circles), height, width))  # least in a pixel's own circle
    for index, circle in enumerate(circles):
        squared_distance = (columns - circle.x) ** 2 + (rows - circle.y) ** 2
        own_patch = labels == labels[circle.y, circle.x]
        powers[index] = np.where(own_patch, squared_distance - circle.radius**2, np.inf)
    owned = np.isfinite(powers) & (powers == powers.min(axis=0))
    rectangles = [cv2.boundingRect(mask.astype(np.uint8)) for mask in owned]
    return [Box(x, y, x + across, y + down) for x, y, across, down in rectangles]


def _join_overlapping(boxes: list[Box]) -> list[Box]:
    for first, second in combinations(boxes, 2):
        if (first & second).area >= MOST_OVERLAP * min(first.area, second.area):
            others = [box for box in boxes if box is not first and box is not second]
            return _join_overlapping([first | second, *others])
    return boxes
