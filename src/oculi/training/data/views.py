"""A stored disc, as some other camera might have shown it."""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.random import Generator

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import Square
from oculi.models.preprocessing import Preprocessing
from oculi.training.data.augmentation.camera import change_camera
from oculi.training.data.augmentation.framing import add_border, any_tilt, jitter, reframe
from oculi.training.data.augmentation.retouching import change_vessel_contrast, graft
from oculi.training.data.store import Store

GRAFTED_SHARE = 0.4


@dataclass(frozen=True)
class DiscViews:
    """Shows every class in every look, so that none can be told by its camera."""

    store: Store
    preprocessing: Preprocessing
    hosts: Sequence[int]
    """The rows whose retina other discs may be moved into."""

    def as_another_camera(
        self, row: int, rng: Generator, *, keep_clear: bool = False
    ) -> tuple[Pixels, Disc]:
        """The network's square and the disc within it. `keep_clear` adds no haze and no blur."""
        square, disc = self._reframed(row, rng)
        if self.hosts and rng.random() < GRAFTED_SHARE:
            host, place = self._reframed(rng.choice(self.hosts), rng)
            square = graft(host, place, square, disc, rng)
            disc = place
        if rng.random() < 0.5:
            square = change_vessel_contrast(square, disc, rng)
        square = change_camera(square, rng, blur=0 if keep_clear else 0.025 * disc.diameter)
        return add_border(square, disc, rng) if rng.random() < 0.4 else square, disc

    def _reframed(self, row: int, rng: Generator) -> tuple[Pixels, Disc]:
        pixels, disc = self.store[row]
        region = Square.around(disc, self.preprocessing.diameters)
        return reframe(
            pixels,
            disc,
            jitter(region, rng, zoom=(0.8, 1.25), shift=0.03),
            self.preprocessing.size,
            rng,
            degrees=any_tilt(rng),
            squeeze=rng.choice([1.1, 1.1, 1.6]),
        )
