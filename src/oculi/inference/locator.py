"""Find the optic disc: look at the whole field, then closely at what was found."""

from dataclasses import dataclass

import numpy as np

from oculi.images.pixels import Pixels
from oculi.inference.geometry import Disc, Square
from oculi.inference.preprocessing import Floats, Preprocessing
from oculi.inference.runtime import Network

CLOSE_UP_DIAMETERS = 2.8
"""The second look has the same scale whether the picture is a whole photograph or a ready-made crop."""


@dataclass(frozen=True)
class Sighting:
    disc: Disc
    logit: float
    """The log odds of this disc against "no disc here"."""


class Locator:
    def __init__(self, network: Network, preprocessing: Preprocessing) -> None:
        self.network = network
        self.preprocessing = preprocessing

    def locate(self, field: Pixels) -> list[Sighting]:
        """One or two places that may be a disc, the likelier first."""
        found = [sighting for region in _search_regions(field) for sighting in self.look(field, region)]
        first, second, *_ = sorted(found, key=lambda sighting: -sighting.logit)
        sightings = [self.look_closely(field, first.disc)]
        if second.logit > min(first.logit - 3, 0):
            other = self.look_closely(field, second.disc)
            if other.disc.distance(sightings[0].disc) > sightings[0].disc.diameter:
                sightings.append(other)
        return sorted(sightings, key=lambda sighting: -sighting.logit)

    def look_closely(self, field: Pixels, disc: Disc) -> Sighting:
        return self.look(field, Square.around(disc, CLOSE_UP_DIAMETERS))[0]

    def look(self, field: Pixels, region: Square) -> tuple[Sighting, Sighting]:
        """The best and the next best place within a region."""
        image = self.preprocessing.normalize(region.cut(field, self.preprocessing.size))
        cells = self.network(image=image)["cells"].reshape(5, -1).astype(np.float64)
        left, top, side = region.bounds
        logits, boxes = cells[0], cells[1:] * side + np.array([[left], [top], [0], [0]])
        first, remaining = _pool_peak(logits, boxes)
        return first, _pool_peak(remaining, boxes)[0]


def _search_regions(field: Pixels) -> list[Square]:
    """The whole field, or each half of one so long that it may hold both eyes."""
    height, width = field.shape[:2]
    if width > 1.7 * height:
        return [Square(width * share, height / 2, max(height, width / 2)) for share in (0.25, 0.75)]
    if height > 1.7 * width:
        return [Square(width / 2, height * share, max(width, height / 2)) for share in (0.25, 0.75)]
    return [Square.covering(field)]


def _pool_peak(logits: Floats, boxes: Floats) -> tuple[Sighting, Floats]:
    """Average the cells that agree with the best one. Also return the logits without its surroundings."""
    best = int(logits.argmax())
    distances = np.hypot(*(boxes[:2] - boxes[:2, [best]])) / boxes[2:, best].mean()
    weights = np.exp(logits - logits[best]) * (distances < 0.4)
    disc = Disc(*(boxes @ weights / weights.sum()).tolist())
    return Sighting(disc, float(logits[best] + np.log(weights.sum()))), np.where(distances < 1, -99.0, logits)
