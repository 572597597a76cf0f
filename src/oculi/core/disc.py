"""The optic disc's place in a picture."""

import math
from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Disc:
    """The box around an optic disc: its centre and size, in pixels.

    >>> Disc(cx=100, cy=80, width=30, height=34).diameter
    32.0
    """

    cx: float
    cy: float
    width: float
    height: float

    @property
    def diameter(self) -> float:
        return (self.width + self.height) / 2

    def distance(self, other: "Disc") -> float:
        """From centre to centre."""
        return math.hypot(self.cx - other.cx, self.cy - other.cy)

    def moved(self, *, scale: float = 1, dx: float = 0, dy: float = 0) -> "Disc":
        """The same box in coordinates that are first scaled, then shifted."""
        return Disc(
            cx=self.cx * scale + dx,
            cy=self.cy * scale + dy,
            width=self.width * scale,
            height=self.height * scale,
        )

    def rounded(self) -> "Disc":
        """To a tenth of a pixel, as records give it."""
        return Disc(*(round(value, 1) for value in astuple(self)))
