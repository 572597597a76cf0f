"""Teaching a classifier of an image and a volume."""

from contextlib import suppress

import numpy as np
from numpy.random import Generator

from oculi.errors import OculiError, UnreadableError
from oculi.images.photograph import read_photograph
from oculi.images.volumes import read_volume
from oculi.inference.pairing import is_colour_fundus, network_inputs
from oculi.training.augmentation.pairs import augment_pair
from oculi.training.classification import ClassificationTask
from oculi.training.recipe import Recipe
from oculi.training.sources import Row
from oculi.training.task import Sample

PROBED = 6


class PairedTask(ClassificationTask):
    inputs = ("image", "volume", "present")

    def sample(self, index: int, rng: Generator, *, augment: bool) -> Sample:
        recipe = self.recipe
        assert recipe.preprocessing.volume
        square, scans = self.store[index][0], self.store.scans(index, recipe.preprocessing.volume.shape)
        present = np.array([square.any(), scans.any()], np.float32)
        if augment and recipe.augmentation != "none":
            square, scans = augment_pair(square, scans, recipe, rng)
        if augment and present.all():
            chances = recipe.modality_dropout
            present -= rng.multinomial(1, [*chances, 1 - sum(chances)])[:2]
        # A dropped modality keeps its pixels, so that batch norm goes on seeing real ones.
        return network_inputs(recipe.preprocessing, square, scans) | {"present": present, "label": self.labels[index]}


def fit_to_data(recipe: Recipe, rows: list[Row]) -> Recipe:
    """Unless the recipe says what the 2D image is, go by the data, and ask for no more B-scans than it has."""
    settings = recipe.preprocessing.volume
    if settings is None or settings.image:
        return recipe
    cases = [row.case for row in rows if row.case.split != "test"]
    images, files = [case.image for case in cases if case.image], [case.volume for case in cases if case.volume]
    if not files:
        raise OculiError(f"{recipe.architecture} learns from volumes, and no row has one. Add a 'volume' column.")
    volumes, colours = [], []
    for case in [case for case in cases if case.volume][:: max(len(files) // PROBED, 1)]:
        with suppress(UnreadableError):  # every bad row is listed when the rows are prepared
            volumes.append(read_volume(case.volume or b"", most=1, eye=case.eye))
    for image in images[:: max(len(images) // PROBED, 1)]:
        with suppress(UnreadableError):
            colours.append(is_colour_fundus(read_photograph(image, short_side=64).pixels))
    slices = min(settings.slices, max((volume.count for volume in volumes), default=1))
    if images:
        changes = {"image": "photograph" if all(colours) else "picture"}
    elif all(volume.fundus is not None for volume in volumes):
        changes = {"image": "fundus"}
    else:
        changes = {"image": "projection"} if slices > 1 else {"image": "picture", "branches": "volume"}
    settings = settings.model_copy(update={**changes, "slices": slices})
    return recipe.model_copy(update={"preprocessing": recipe.preprocessing.model_copy(update={"volume": settings})})
