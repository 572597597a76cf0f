"""Pixels kept on disk, so that each file is decoded once and memory does not grow with the data."""

import json
import math
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import astuple
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc
from oculi.models.scans import Scans

INDEX = "index.json"
_ARRAYS = ("context", "square", "scans")


class Stored(NamedTuple):
    context: Pixels
    """A square with room around the network's, which augmentation draws from."""
    disc: Disc
    """In pixels of `context`."""
    square: Pixels
    """Exactly what the network would see of this row when predicting."""
    scans: Scans | None = None


class LeftOut(NamedTuple):
    """A row that was read, but has nothing to learn from."""

    reason: str


class Store:
    """The rows that were kept, numbered from 0 in their order."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def is_filled(self) -> bool:
        return (self.folder / INDEX).exists()

    def fill(self, items: Iterable[Stored | LeftOut]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        index: dict[str, Any] = {"discs": [], "shapes": {}, "left_out": {}}
        with ExitStack() as stack:
            files = {name: stack.enter_context(self._path(name).open("wb")) for name in _ARRAYS}
            for position, item in enumerate(items):
                if isinstance(item, LeftOut):
                    index["left_out"][position] = item.reason
                    continue
                index["discs"].append(astuple(item.disc))
                for name in _ARRAYS:
                    if (array := getattr(item, name)) is not None:
                        files[name].write(array.tobytes())
                        index["shapes"][name] = array.shape
        partial = self.folder / "partial.json"
        partial.write_text(json.dumps(index), encoding="utf-8")
        partial.replace(self.folder / INDEX)

    @property
    def left_out(self) -> dict[int, str]:
        """Why rows were not kept, by their position among all that were offered."""
        return {int(position): reason for position, reason in self._index["left_out"].items()}

    def __getitem__(self, row: int) -> tuple[Pixels, Disc]:
        """The row's context, and the disc's box within it."""
        return self._read("context", row), Disc(*self._index["discs"][row])

    def square(self, row: int) -> Pixels:
        return self._read("square", row)

    def scans(self, row: int) -> Scans:
        return self._read("scans", row)

    @cached_property
    def _index(self) -> dict[str, Any]:
        return json.loads((self.folder / INDEX).read_bytes())

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.bin"

    def _read(self, name: str, row: int) -> NDArray[Any]:
        shape = self._index["shapes"][name]
        length = math.prod(shape)
        values = np.fromfile(self._path(name), np.uint8, length, offset=int(row) * length)
        return values.reshape(shape)
