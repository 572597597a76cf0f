"""Find optic discs: look at the whole field, then closely at what was found."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import Square
from oculi.models.folder import ModelFolder
from oculi.models.runtime import Network

CLOSE_UP_DIAMETERS = 2.8
"""The second look has one scale, whether the picture is a whole photograph or a ready-made crop."""
FIELD_DIAMETERS = 7
"""The usual width of a camera's field."""
ROOMY_DIAMETERS = 10
"""A field wider than this may be several photographs with no gap between them."""
MOST_TILES_ACROSS = 5
SURE_LOGIT = 2.5
"""A sighting above this is taken for a disc, even beside a likelier one."""


@dataclass(frozen=True)
class Sighting:
    disc: Disc
    logit: float
    """The log odds of this disc against "no disc here"."""


Look = tuple[Pixels, Square]
"""A field, and the region of it to look at."""


class Locator:
    """Each method takes a list and runs the network on it as one batch."""

    def __init__(self, model: ModelFolder) -> None:
        self.model = model
        self._network = Network(model)

    def locate(self, fields: Sequence[Pixels]) -> list[list[Sighting]]:
        """For each field its likeliest place, which may be no disc, and then every other disc."""
        found = self._search(fields, [_whole_or_halves(field) for field in fields])
        tiles = [_tiles(field, seen[0]) for field, seen in zip(fields, found, strict=True)]
        more = self._search(fields, tiles)
        return [_distinct(first + second) for first, second in zip(found, more, strict=True)]

    def look_closely(self, fields: Sequence[Pixels], discs: Sequence[Disc]) -> list[Sighting]:
        """The best place near each disc."""
        regions = [Square.around(disc, CLOSE_UP_DIAMETERS) for disc in discs]
        return [next(peaks) for peaks in self._look(list(zip(fields, regions, strict=True)))]

    def _search(
        self, fields: Sequence[Pixels], regions: Sequence[list[Square]]
    ) -> list[list[Sighting]]:
        """Look at each field's regions, then closely at the promising places. Likeliest first."""
        looks = [(field, one) for field, own in zip(fields, regions, strict=True) for one in own]
        best_two = (islice(peaks, 2) for peaks in self._look(looks))
        places = [_promising([peak for _ in own for peak in next(best_two)]) for own in regions]
        confirmed = iter(
            self.look_closely(
                [field for field, own in zip(fields, places, strict=True) for _ in own],
                [place.disc for own in places for place in own],
            )
        )
        return [_by_likelihood([next(confirmed) for _ in own]) for own in places]

    def _look(self, looks: Sequence[Look]) -> list[Iterator[Sighting]]:
        """The places within each region, the likeliest first."""
        preprocessing = self.model.spec.preprocessing
        squares = [region.cut(field, preprocessing.size) for field, region in looks]
        outputs = self._network([{"image": preprocessing.normalize(one)} for one in squares])
        peaks = []
        for (_, region), output in zip(looks, outputs, strict=True):
            cells = output["cells"].reshape(5, -1).astype(np.float64)  # logit and box, by cell
            left, top, side = region.bounds
            boxes = cells[1:] * side + np.array([[left], [top], [0], [0]])  # (4, cells)
            peaks.append(_peaks(cells[0], boxes))
        return peaks


def _whole_or_halves(field: Pixels) -> list[Square]:
    """The whole field, or each half of one that is too long for a square to show it well."""
    height, width = field.shape[:2]
    if width > 1.7 * height:
        return [Square(width * share, height / 2, max(height, width / 2)) for share in (0.25, 0.75)]
    if height > 1.7 * width:
        return [Square(width / 2, height * share, max(width, height / 2)) for share in (0.25, 0.75)]
    return [Square.covering(field)]


def has_room_for_more(field: Pixels, disc: Disc) -> bool:
    """Whether the disc is so small a part of the field that other eyes may lie beside it."""
    return max(field.shape[:2]) > ROOMY_DIAMETERS * disc.diameter


def _tiles(field: Pixels, best: Sighting) -> list[Square]:
    """Overlapping squares of the size of one photograph, if the field has room for several."""
    if best.logit < 0 or not has_room_for_more(field, best.disc):
        return []
    height, width = field.shape[:2]
    side = max(FIELD_DIAMETERS * best.disc.diameter, max(height, width) / MOST_TILES_ACROSS)

    def centres(length: int) -> list[float]:
        if length <= 1.15 * side:
            return [length / 2]
        count = math.ceil((length - side) / (0.75 * side)) + 1
        return np.linspace(side / 2, length - side / 2, count).tolist()

    return [Square(x, y, side) for y in centres(height) for x in centres(width)]


def _promising(peaks: list[Sighting]) -> list[Sighting]:
    """The best place, and others that are likely in themselves or nearly as likely as the best."""
    ranked = _by_likelihood(peaks)
    return [peak for peak in ranked if peak.logit > min(ranked[0].logit - 3, 0)]


def _distinct(sightings: list[Sighting]) -> list[Sighting]:
    """The first, and each later one that is surely another disc."""
    kept = sightings[:1]
    for sighting in sightings[1:]:
        is_new = all(sighting.disc.distance(seen.disc) > seen.disc.diameter for seen in kept)
        if is_new and sighting.logit > SURE_LOGIT:
            kept.append(sighting)
    return kept


def _by_likelihood(sightings: list[Sighting]) -> list[Sighting]:
    return sorted(sightings, key=lambda sighting: -sighting.logit)


def _peaks(logits: Floats, boxes: Floats) -> Iterator[Sighting]:
    """Average the cells that agree with the best one, then do the same away from that place."""
    while True:
        best = int(logits.argmax())
        offsets = boxes[:2] - boxes[:2, best, None]  # (2, cells)
        diameter = (boxes[2, best] + boxes[3, best]) / 2
        distances = np.hypot(*offsets) / diameter
        weights = np.exp(logits - logits[best]) * (distances < 0.4)
        total = weights.sum()
        disc = Disc(*(boxes @ weights / total).tolist())
        yield Sighting(disc, float(logits[best]) + math.log(total))
        logits = np.where(distances < 1, -99.0, logits)
