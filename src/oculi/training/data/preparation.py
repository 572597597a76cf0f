"""Decode each row once, find its disc as prediction will, and keep what training draws from."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc
from oculi.core.errors import OculiError, UnreadableError
from oculi.core.geometry import Square
from oculi.core.parallel import map_in_order
from oculi.io.photograph import read_photograph
from oculi.models.folder import open_model
from oculi.models.spec import QualityLimits
from oculi.pipeline.fields import Field
from oculi.pipeline.locator import SURE_LOGIT, Locator
from oculi.pipeline.pairing import pair_pixels
from oculi.pipeline.prepare import Preparer
from oculi.pipeline.request import Request
from oculi.pipeline.views import View
from oculi.training.data.sources import Row
from oculi.training.data.store import LeftOut, Stored
from oculi.training.recipe import Recipe

CONTEXT = 1.5
"""A stored crop is this many times wider than the network's, which leaves room to turn and zoom."""
MOST_LEFT_OUT = 0.3
"""If a larger share of pictures shows no disc, they are probably not of discs at all."""
USUAL_DIAMETERS = 6.6
"""The width of a field of 45 to 50 degrees."""


@dataclass(frozen=True)
class _Unusable:
    message: str


class RowPreparer:
    """Turns a recipe's rows into what the store keeps."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.locator = Locator(open_model(recipe.locator))
        self.preparer = Preparer(recipe.preprocessing, self.locator, QualityLimits())

    def prepare(self, rows: list[Row]) -> Iterator[Stored | LeftOut]:
        """One item for each row. After the last, raise if any was unreadable or few show a disc."""
        problems = []
        left_out = []
        for row, result in zip(rows, map_in_order(self._attempt, rows), strict=True):
            if isinstance(result, _Unusable):
                problems.append(f"{row.case.name}: {result.message}")
                continue
            if isinstance(result, LeftOut):
                left_out.append(row.case.name)
            yield result
        if problems:
            heading = "These rows cannot be used. Mend or remove them:"
            raise OculiError("\n  ".join([heading, *problems]))
        if len(left_out) > MOST_LEFT_OUT * len(rows):
            raise OculiError(
                f"No optic disc was found in {len(left_out)} of {len(rows)} pictures, such as "
                f"{min(left_out)}. To classify whole pictures, add --whole-image."
            )

    def _attempt(self, row: Row) -> Stored | LeftOut | _Unusable:
        try:
            if row.case.image is None and not self.recipe.preprocessing.volume:
                raise UnreadableError(
                    "this network needs an image, and the row has none. For volumes, use mod-net"
                )
            return self._for_locator(row) if self.recipe.is_locator else self._for_classifier(row)
        except UnreadableError as error:
            return _Unusable(str(error))

    def _for_classifier(self, row: Row) -> Stored | LeftOut:
        preprocessing = self.recipe.preprocessing
        # Without its identity: a study's own patient numbers need not be those in its DICOM files.
        request = Request.typed(row.case.image, volume=row.case.volume, eye=row.case.eye)
        [prepared] = self.preparer.prepare([request])
        if prepared.error is not None:
            raise UnreadableError(prepared.error)
        if preprocessing.volume:
            square, scans = pair_pixels(prepared.views[0], preprocessing)
            return Stored(square, Disc(0, 0, 0, 0), square, scans)

        view = self._choose_view(row, prepared.views)
        if isinstance(view, LeftOut):
            return view
        field = view.camera_field
        assert field and view.region and view.square is not None
        side = view.region.side / preprocessing.diameters
        disc = field.to_field(view.disc or Disc(view.region.cx, view.region.cy, side, side))
        context = Square.around(disc, CONTEXT * preprocessing.diameters)
        size = round(CONTEXT * preprocessing.size * 1.25)
        return Stored(*_cut(field.pixels, context, disc, size), view.square)

    def _choose_view(self, row: Row, views: list[View]) -> View | LeftOut:
        """Prediction's own view, unless the manifest or the recipe puts the disc elsewhere."""
        preprocessing = self.recipe.preprocessing
        view = views[0]
        field = view.camera_field
        assert field
        given = _given_disc(row, field) if preprocessing.view == "disc" else None
        if given:
            for found in views:
                if found.disc and found.disc.distance(given) < given.diameter / 3:
                    return found
            return View.cut(field, given, preprocessing)
        if row.source.centred and preprocessing.view == "disc":
            if view.disc and _is_plausible_crop(field.to_field(view.disc), field.pixels):
                return view
            return View.cut(field, field.to_picture(self._middle(field.pixels)), preprocessing)
        if len(views) > 1:
            return LeftOut("it shows several eyes, and has one label")
        return LeftOut("no optic disc was found in it") if view.square is None else view

    def _for_locator(self, row: Row) -> Stored | LeftOut:
        assert row.case.image
        size = self.recipe.preprocessing.size
        field = Field.whole(read_photograph(row.case.image, short_side=4 * size))
        given = _given_disc(row, field)
        disc = field.to_field(given) if given else self._model_labelled(field.pixels, row)
        if disc is None:
            return LeftOut("it has no box, and no optic disc was surely found in it")
        whole = Square.covering(field.pixels)
        return Stored(*_cut(field.pixels, whole, disc, 3 * size), whole.cut(field.pixels, size))

    def _model_labelled(self, pixels: Pixels, row: Row) -> Disc | None:
        """The mean of the locator's box and the mirror image's, if both are sure and agree."""
        first = self._locate(pixels, row)
        second = self._locate(np.ascontiguousarray(pixels[:, ::-1]), row)
        if first is None or second is None:
            return None
        second = Disc(pixels.shape[1] - second.cx, second.cy, second.width, second.height)
        if first.distance(second) > first.diameter / 2:
            return first if row.source.centred else None
        return Disc(*np.mean([astuple(first), astuple(second)], axis=0).tolist())

    def _locate(self, pixels: Pixels, row: Row) -> Disc | None:
        [[best, *_]] = self.locator.locate([pixels])
        if row.source.centred:
            return best.disc if _is_plausible_crop(best.disc, pixels) else self._middle(pixels)
        return best.disc if best.logit >= SURE_LOGIT else None

    def _middle(self, pixels: Pixels) -> Disc:
        """The disc of a crop that is known to have one near its middle."""
        height, width = pixels.shape[:2]
        guess = Disc(width / 2, height / 2, 0.4 * width, 0.4 * width)
        [seen] = self.locator.look_closely([pixels], [guess])
        return seen.disc if _is_plausible_crop(seen.disc, pixels) else guess


def _given_disc(row: Row, field: Field) -> Disc | None:
    """The manifest's box in full-size pixels. A centre alone gets the usual size."""
    case = row.case
    if case.cx is None or case.cy is None:
        return None
    if case.width and case.height:
        return Disc(case.cx, case.cy, case.width, case.height)
    usual = field.pixels.shape[1] * field.photograph.scale / USUAL_DIAMETERS
    return Disc(case.cx, case.cy, 0.95 * usual, 1.05 * usual)


def _cut(pixels: Pixels, region: Square, disc: Disc, size: int) -> tuple[Pixels, Disc]:
    """The region at `size`, and the disc's box within it."""
    left, top, side = region.bounds
    return region.cut(pixels, size), disc.moved(dx=-left, dy=-top).moved(scale=size / side)


def _is_plausible_crop(disc: Disc, pixels: Pixels) -> bool:
    height, width = pixels.shape[:2]
    is_central = max(abs(disc.cx / width - 0.5), abs(disc.cy / height - 0.5)) < 0.22
    return is_central and 0.2 < disc.diameter / width < 0.75
