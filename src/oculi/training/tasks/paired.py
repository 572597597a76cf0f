"""Teaching a classifier of an image and a volume."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from oculi.core.errors import OculiError, UnreadableError
from oculi.io.photograph import read_photograph
from oculi.io.volumes import read_volume, spread
from oculi.pipeline.gradability import is_colour_fundus
from oculi.pipeline.pairing import pair_inputs
from oculi.training.data.augmentation.pairs import augment_pair
from oculi.training.data.sources import Row
from oculi.training.recipe import Recipe
from oculi.training.tasks.classification import ClassificationTask
from oculi.training.tasks.task import Sample

PROBED = 6

Item = TypeVar("Item")
Result = TypeVar("Result")


class PairedTask(ClassificationTask):
    pictures = ("image", "volume", "present")

    def sample(self, index: int, rng: Generator, *, augment: bool) -> Sample:
        recipe = self.recipe
        assert recipe.preprocessing.volume
        square = self.store.square(index)
        scans = self.store.scans(index)
        present = np.array([square.any(), scans.any()], np.float32)
        if augment and recipe.augmentation != "none":
            square, scans = augment_pair(square, scans, recipe, rng)
        if augment and present.all():
            chances = recipe.modality_dropout
            present -= rng.multinomial(1, [*chances, 1 - sum(chances)])[:2]
        # A dropped modality keeps its pixels, so that batch norm goes on seeing real ones.
        pair = pair_inputs(recipe.preprocessing, square, scans) | {"present": present}
        return pair | self.facts(index, rng, augment=augment)


def fit_to_data(recipe: Recipe, rows: list[Row]) -> Recipe:
    """Unless the recipe says what the 2D image is, let the data settle that and the sizes."""
    settings = recipe.preprocessing.volume
    if settings is None or settings.image:
        return recipe
    cases = [row.case for row in rows if row.case.split != "test"]
    images = [case.image for case in cases if case.image]
    files = [(case.volume, case.eye) for case in cases if case.volume]
    if not files:
        raise OculiError(
            f"{recipe.architecture} learns from volumes, and no row has one. Add a 'volume' column."
        )
    volumes = _probe(files, lambda file: read_volume(file[0], most=1, eye=file[1]))
    largest = np.max(
        [(1, 32, 32), *((volume.count, *volume.scans.shape[1:]) for volume in volumes)], axis=0
    )
    sizes = dict(
        zip(("slices", "depth", "width"), np.minimum(settings.shape, largest).tolist(), strict=True)
    )
    changes = {name: size for name, size in sizes.items() if name not in settings.model_fields_set}
    if images:
        colours = _probe(
            images, lambda image: is_colour_fundus(read_photograph(image, short_side=64).pixels)
        )
        changes["image"] = "photograph" if all(colours) else "picture"
    elif all(volume.fundus is not None for volume in volumes):
        changes["image"] = "fundus"
    else:
        changes |= (
            {"image": "projection"}
            if largest[0] > 1
            else {"image": "picture", "branches": "volume"}
        )
    preprocessing = recipe.preprocessing.model_copy(
        update={"volume": settings.model_copy(update=changes)}
    )
    return recipe.model_copy(update={"preprocessing": preprocessing})


def _probe(items: list[Item], read: Callable[[Item], Result]) -> list[Result]:
    results = []
    for index in spread(min(PROBED, len(items)), len(items)):
        with suppress(UnreadableError):  # every bad row is listed when the rows are prepared
            results.append(read(items[index]))
    return results
