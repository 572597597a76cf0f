"""A clinical history to network input. Training and prediction both call this module."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat

from oculi.core.arrays import Floats
from oculi.core.errors import UnreadableError

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?", "-", "unknown", "missing"}
_SAME_AS = {"m": "male", "f": "female", "y": "yes", "n": "no", "true": "yes", "false": "no"}


class NumberColumn(BaseModel):
    """A column such as age. The figures are those of the training rows."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    mean: float
    spread: PositiveFloat
    lowest: float
    highest: float

    @property
    def features(self) -> int:
        return 2

    @property
    def hint(self) -> str:
        return f"a number, learnt from {self.lowest:g} to {self.highest:g}"

    def encode(self, value: str) -> list[float] | None:
        """1 for "known", and the standard score. None if it is far from all that was learnt."""
        number = parse_number(value)
        if number is None:
            raise UnreadableError(f"The {self.name} is not a number. Give one, or leave it empty")
        if not self.lowest - self.spread <= number <= self.highest + self.spread:
            return None
        return [1, (min(max(number, self.lowest), self.highest) - self.mean) / self.spread]


class CategoryColumn(BaseModel):
    """A column such as sex, with the values that the training rows have."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    categories: tuple[str, ...]

    @property
    def features(self) -> int:
        return len(self.categories)

    @property
    def hint(self) -> str:
        return "one of " + ", ".join(self.categories)

    def encode(self, value: str) -> list[float] | None:
        """1 for its category, and 0 for the others. None if it is none of them."""
        if value not in self.categories:
            return None
        return [float(value == category) for category in self.categories]


ClinicalColumn = NumberColumn | CategoryColumn


class EncodedHistory(NamedTuple):
    features: Floats
    """Each column's features in turn. Those of a missing value are all 0."""
    doubts: list[str]
    """Reasons for review. They never quote a value."""


def encode_history(columns: Sequence[ClinicalColumn], cells: Mapping[str, str]) -> EncodedHistory:
    """Encode the `cells` that the columns name. Raise UnreadableError if a number is not one.

    An empty cell says that the value is unknown, which the model has learnt to do without. A column
    that is not there at all may have been forgotten or misspelt, so it is a reason for review.

    >>> sex = CategoryColumn(name="sex", categories=("female", "male"))
    >>> encode_history([sex], {"sex": "M"}).features.tolist()
    [0.0, 1.0]
    >>> encode_history([sex], {}).doubts
    ['No sex was given, and this model reads it']
    """
    features: list[float] = []
    doubts = []
    for column in columns:
        value = tidy_value(cells.get(column.name, ""))
        encoded = None if value is None else column.encode(value)
        if column.name not in cells:
            doubts.append(f"No {column.name} was given, and this model reads it")
        elif value is not None and encoded is None:
            doubts.append(f"The {column.name} was not used, since this model takes {column.hint}")
        features += encoded or [0] * column.features
    return EncodedHistory(np.array(features, np.float32), doubts)


def tidy_name(name: str) -> str:
    """A column's name as a manifest's headings are kept."""
    return " ".join(name.lower().split())


def tidy_value(cell: str) -> str | None:
    """One spelling for each value, or None if the cell says that it is unknown."""
    value = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    return None if value in _MISSING else _SAME_AS.get(value, value)


def parse_number(value: str) -> float | None:
    """The decimal mark may be a point or a comma, unless the comma could be one of thousands."""
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", value):
        return None
    try:
        number = float(value.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
