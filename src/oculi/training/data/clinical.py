"""The manifest columns that a model reads beside the pictures."""

import numpy as np
from numpy.random import Generator

from oculi.core.arrays import Floats
from oculi.core.errors import OculiError
from oculi.models.clinical import (
    CategoryColumn,
    ClinicalColumn,
    NumberColumn,
    encode_history,
    parse_number,
    tidy_name,
    tidy_value,
)
from oculi.training.data.sources import Row
from oculi.training.recipe import Recipe

MOST_CATEGORIES = 20
"""A column with more is free text or an id. Its values would also be written into the model."""
WITHHELD = 0.15
"""How often each value is withheld in training, so that the model learns to do without it."""


def fit_clinical_columns(recipe: Recipe, rows: list[Row]) -> Recipe:
    """The recipe, with each of its `clinical` columns described as the training rows have it."""
    if not recipe.clinical:
        return recipe
    if recipe.is_locator or recipe.teachers:
        raise OculiError("A locator, or a model with teachers, cannot read clinical columns.")
    names = dict.fromkeys(map(tidy_name, recipe.clinical))
    columns = tuple(_describe(name, rows) for name in names)
    preprocessing = recipe.preprocessing.model_copy(update={"clinical": columns})
    return recipe.model_copy(update={"preprocessing": preprocessing})


def draw_history(
    columns: tuple[ClinicalColumn, ...], row: Row, rng: Generator, *, withhold: bool
) -> Floats:
    """The row's history as the network takes it: (features,)."""
    kept = [column.name for column in columns if not (withhold and rng.random() < WITHHELD)]
    cells = {name: row.case.columns.get(name, "") for name in kept}
    return encode_history(columns, cells).features


def _describe(name: str, rows: list[Row]) -> ClinicalColumn:
    headings = dict.fromkeys(heading for row in rows for heading in row.case.columns)
    if name not in headings:
        raise OculiError(
            f"The data has no column '{name}' to read as clinical history. "
            f"It has: {', '.join(headings)}."
        )
    cells = [(row.case, tidy_value(row.case.columns.get(name, ""))) for row in rows]
    known = [(case, value) for case, value in cells if value is not None]
    training = [value for case, value in known if case.split == "train"]
    if len(set(training)) < 2:
        raise OculiError(f"The column '{name}' has fewer than two values in the training rows.")
    if all(value == tidy_value(case.label or "") for case, value in known):
        raise OculiError(f"The column '{name}' holds the label, so it cannot be an input.")

    not_numbers = [case for case, value in known if parse_number(value) is None]
    if len(not_numbers) > len(known) / 2:
        return _describe_categories(name, training)
    if not_numbers:
        places = ", ".join(case.place for case in not_numbers[:10])
        raise OculiError(
            f"The column '{name}' holds numbers, but not in {places}. Mend or empty those cells."
        )
    numbers = np.array([parse_number(value) for value in training], float)
    return NumberColumn(
        name=name,
        mean=float(numbers.mean()),
        spread=float(numbers.std()) or 1,
        lowest=float(numbers.min()),
        highest=float(numbers.max()),
    )


def _describe_categories(name: str, values: list[str]) -> CategoryColumn:
    categories = sorted(set(values))
    if len(categories) > MOST_CATEGORIES:
        raise OculiError(
            f"The column '{name}' has {len(categories)} different values. A clinical column holds "
            f"numbers, or at most {MOST_CATEGORIES} categories."
        )
    return CategoryColumn(name=name, categories=tuple(categories))
