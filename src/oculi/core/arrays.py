"""Names for the kinds of array that pass between packages."""

from typing import Any

from numpy.typing import NDArray

Pixels = NDArray[Any]
"""uint8, (height, width, 3), in RGB order."""

Floats = NDArray[Any]
"""Floating-point values, whose shape is given where they are used."""
