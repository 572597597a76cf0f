"""Decode each row once, find its disc, and keep the part that training draws from."""

from functools import cached_property

import numpy as np

from oculi.errors import OculiError, UnreadableError
from oculi.images.photograph import read_photograph
from oculi.images.pixels import Pixels
from oculi.inference.framing import Frame
from oculi.inference.geometry import Disc, Square
from oculi.inference.locator import Locator
from oculi.inference.model_folder import open_model
from oculi.inference.runtime import open_network
from oculi.training.recipe import Recipe
from oculi.training.sources import Row

CONTEXT = 1.5
"""A stored crop is this many times wider than the network's, which leaves room to turn and zoom."""


class Preparer:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    @cached_property
    def locator(self) -> Locator:
        model = open_model(self.recipe.locator)
        return Locator(open_network(model), model.info.preprocessing)

    def __call__(self, row: Row) -> tuple[Pixels, Disc]:
        preprocessing = self.recipe.preprocessing
        try:
            photograph = read_photograph(row.case.image or b"", short_side=4 * preprocessing.size)
        except UnreadableError as error:
            raise OculiError(f"{row.case.image}: {error}") from None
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
            disc = self.locator.locate(view)[0].disc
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
