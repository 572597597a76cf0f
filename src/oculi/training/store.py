"""Squares of pixels kept on disk, so that each file is decoded once and memory does not grow with the data."""

import math
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oculi.images.pixels import Pixels
from oculi.inference.geometry import Disc
from oculi.inference.scans import Scans


class Prepared(NamedTuple):
    square: Pixels
    disc: Disc
    scans: Scans | None = None


class Store:
    """A square picture for each row, the disc's box within it, and any B-scans."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def is_filled(self) -> bool:
        return (self.folder / "discs.npy").exists()

    def fill(self, items: Iterable[Prepared]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        discs = []
        with (self.folder / "pixels.bin").open("wb") as file, (self.folder / "scans.bin").open("wb") as volumes:
            for square, disc, scans in items:
                file.write(square.tobytes())
                volumes.write(b"" if scans is None else scans.tobytes())
                discs.append((disc.cx, disc.cy, disc.width, disc.height, square.shape[0]))
        np.save(self.folder / "partial.npy", discs)
        (self.folder / "partial.npy").replace(self.folder / "discs.npy")

    @cached_property
    def _discs(self) -> NDArray[Any]:
        return np.load(self.folder / "discs.npy")

    def __getitem__(self, index: int) -> tuple[Pixels, Disc]:
        *box, side = self._discs[index].tolist()
        length = int(side) ** 2 * 3
        pixels = np.fromfile(self.folder / "pixels.bin", np.uint8, length, offset=int(index) * length)
        return pixels.reshape(int(side), int(side), 3), Disc(*box)

    def scans(self, index: int, shape: tuple[int, int, int]) -> Scans:
        length = math.prod(shape)
        return np.fromfile(self.folder / "scans.bin", np.uint8, length, offset=int(index) * length).reshape(shape)
