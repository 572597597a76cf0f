"""Decode each row once, find its disc, and keep the part that training draws from."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from oculi.errors import OculiError, UnreadableError
from oculi.images.photograph import Photograph, read_photograph
from oculi.images.pixels import Pixels
from oculi.inference.framing import Frame
from oculi.inference.geometry import Disc, Square
from oculi.inference.locator import Locator
from oculi.inference.model_folder import open_model
from oculi.inference.pairing import Pair
from oculi.inference.parallel import map_in_order
from oculi.inference.runtime import open_network
from oculi.training.recipe import Recipe
from oculi.training.sources import Row
from oculi.training.store import Prepared

CONTEXT = 1.5
"""A stored crop is this many times wider than the network's, which leaves room to turn and zoom."""


class Preparer:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self._discless: set[str] = set()

    @cached_property
    def locator(self) -> Locator:
        model = open_model(self.recipe.locator)
        return Locator(open_network(model), model.info.preprocessing)

    def prepare(self, rows: list[Row]) -> Iterator[Prepared]:
        """A square and a box for each row. After the last, raise if any could not be read or few show a disc."""
        problems = []
        for result in map_in_order(self._attempt, rows):
            if isinstance(result, str):
                problems.append(result)
            else:
                yield result
        if problems:
            raise OculiError("\n  ".join(["These rows cannot be used. Mend or remove them:", *problems]))
        if len(self._discless) > 0.3 * len(rows):
            raise OculiError(
                f"No optic disc was found in {len(self._discless)} of {len(rows)} pictures, such as "
                f"{min(self._discless)}. To classify whole pictures, add --whole-image."
            )

    def _attempt(self, row: Row) -> Prepared | str:
        case, preprocessing = row.case, self.recipe.preprocessing
        try:
            if preprocessing.volume:
                square, scans = Pair.read(case.image, case.volume, preprocessing, case.eye).pixels()
                return Prepared(square, Disc(0, 0, 0, 0), scans)
            if case.image is None:
                raise UnreadableError("this network needs an image, and the row has none. For volumes, use mod-net")
            return Prepared(*self._prepare(row, read_photograph(case.image, short_side=4 * preprocessing.size)))
        except UnreadableError as error:
            return f"{case.name}: {error}"

    def _prepare(self, row: Row, photograph: Photograph) -> tuple[Pixels, Disc]:
        preprocessing = self.recipe.preprocessing
        frame = Frame(photograph)
        field = frame.field
        whole = Square.covering(field)
        if preprocessing.view == "whole" and not self.recipe.is_locator:
            disc = Disc(whole.cx, whole.cy, *[whole.side / preprocessing.diameters] * 2)
        elif row.case.cx is None or row.case.cy is None:
            disc = self._find(field, row)
        else:
            disc = Disc(row.case.cx, row.case.cy, row.case.width or 0, row.case.height or 0)
            disc = self._measure(field, frame.to_field(disc))
        if self.recipe.is_locator:
            region, size = whole, 3 * preprocessing.size
        else:
            region = Square.around(disc, CONTEXT * preprocessing.diameters)
            size = round(CONTEXT * preprocessing.size * 1.25)
        left, top, side = region.bounds
        return region.cut(field, size), disc.moved(dx=-left, dy=-top).moved(scale=size / side)

    def _find(self, field: Pixels, row: Row) -> Disc:
        """A model-labelled box, averaged over mirror images."""
        height, width = field.shape[:2]
        middle = Disc(width / 2, height / 2, 0.4 * width, 0.4 * width)
        boxes = []
        for mirrored in (False, True):
            view = np.ascontiguousarray(field[:, ::-1]) if mirrored else field
            sighting = self.locator.locate(view)[0]
            disc = sighting.disc
            if sighting.logit < 0:
                self._discless.add(str(row.case.image))
            if row.source.centred and not _is_plausible_crop(disc, width, height):
                disc = self.locator.look_closely(view, middle).disc
                disc = disc if _is_plausible_crop(disc, width, height) else middle
            boxes.append((width - disc.cx if mirrored else disc.cx, disc.cy, disc.width, disc.height))
        agree = abs(boxes[0][0] - boxes[1][0]) + abs(boxes[0][1] - boxes[1][1]) < boxes[0][2] / 2
        return Disc(*np.mean(boxes if agree else boxes[:1], axis=0).tolist())

    def _measure(self, field: Pixels, disc: Disc) -> Disc:
        """Keep a given centre. A classifier takes its size from the locator, as it will when predicting."""
        if not disc.width or not disc.height:
            usual = field.shape[1] / 6.6  # in a field of 45 to 50 degrees
            disc = Disc(disc.cx, disc.cy, 0.95 * usual, 1.05 * usual)
        if self.recipe.is_locator:
            return disc
        found = self.locator.look_closely(field, disc).disc
        return found if found.distance(disc) < disc.diameter / 3 else disc


def _is_plausible_crop(disc: Disc, width: int, height: int) -> bool:
    is_central = max(abs(disc.cx / width - 0.5), abs(disc.cy / height - 0.5)) < 0.22
    return is_central and 0.2 < disc.diameter / width < 0.75
