"""Each architecture's size, for installs with no torch to count with. A test recounts them."""

from typing import Any, NamedTuple


class Architecture(NamedTuple):
    name: str
    options: dict[str, Any]
    size: int
    parameters: float
    """In millions, with three classes."""
    multiply_adds: int
    """In millions."""


ARCHITECTURES = (
    Architecture("wha-net", {}, 256, 2.154, 809),
    Architecture("wha-net", {"plan": "mobilenet"}, 128, 1.686, 106),
    Architecture("disc-locator", {}, 128, 0.564, 72),
    Architecture("mod-net", {}, 128, 45.159, 2203),
)
