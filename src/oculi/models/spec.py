"""All that is particular to one model: the content of its `model.json`."""

import json
from enum import StrEnum
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from oculi.core.arrays import Floats
from oculi.models.policy import Policy, check_classes
from oculi.models.preprocessing import Preprocessing
from oculi.models.schema import Strict

FORMAT_VERSION = 2
GRAPH = "model.onnx"


class Screening(Strict):
    """The first question: is there anything but a harmless class? For discs, "is it raised?"

    It carries over to other hospitals far better than the second question, "which kind?", so it
    has its own calibration and its own limit. The defaults change nothing.
    """

    temperature: PositiveFloat = 1.0
    """The log odds of harm are divided by this."""
    odds: PositiveFloat = 1.0
    """The odds of harm are then multiplied by this. More makes more alarms, and fewer misses."""
    clear_below: float = Field(default=1.0, ge=0, le=1)
    """A harmless label goes to review unless the chance of harm is less than this."""
    unclear_share: float = Field(default=0.0, ge=0, le=1)
    """A hazy or blurred picture is cleared too, under this share of `clear_below`."""

    def apply(self, chances: Floats, is_harmless: Floats) -> Floats:
        """Move probability between the harmless classes and the rest, and none within either.

        All three arrays are (classes,).

        >>> chances = np.array([0.5, 0.4, 0.1])
        >>> Screening(odds=3).apply(chances, np.array([True, False, False])).round(2).tolist()
        [0.25, 0.6, 0.15]
        """
        sides = np.array([chances[is_harmless].sum(), chances[~is_harmless].sum()])
        if not sides.all():
            return chances
        log_sides = np.log(sides) / self.temperature + np.log([1, self.odds])
        harmless, harmful = np.exp(log_sides - np.logaddexp.reduce(log_sides)) / sides
        return chances * np.where(is_harmless, harmless, harmful)


class Calibration(Strict):
    """How a network's logits become probabilities."""

    temperature: PositiveFloat = 1.0
    """Logits are divided by this."""
    odds: dict[str, PositiveFloat] = {}
    """These classes share their total chance by these weights."""
    min_familiarity: float = -1.0
    """A case that is less like the training set than this goes to review."""
    screening: Screening = Field(default_factory=Screening)

    def apply(self, logits: Floats, classes: list[str]) -> Floats:
        """Logits to probabilities, both (classes,), before `screening`.

        >>> Calibration(temperature=2).apply(np.log([9, 1]), ["a", "b"]).round(2).tolist()
        [0.75, 0.25]
        """
        scaled = logits.astype(np.float64) / self.temperature
        named = [index for index, name in enumerate(classes) if name in self.odds]
        if named:
            total = np.logaddexp.reduce(scaled[named])
            weighted = scaled[named] + np.log([self.odds[classes[index]] for index in named])
            scaled[named] = weighted - np.logaddexp.reduce(weighted) + total
        return np.exp(scaled - np.logaddexp.reduce(scaled))


class Obstacle(StrEnum):
    """What can keep a disc from being seen, in the order of a graph's `obstacles`."""

    HAZE = "haze"
    BLUR = "blur"
    SMALL_SIZE = "small_size"
    BANDING = "banding"
    GLARE = "glare"
    EXPOSURE = "exposure"
    COVER = "cover"
    EDGE = "edge"


class Limits(Strict):
    """Bounds on the measures of `pipeline.quality.Quality`. All are floors, except for `glare`."""

    visible: float
    brightness: float
    glare: float
    sharpness: float
    contrast: float


class DetailLimits(Strict):
    """Ceilings on a graph's `lost_detail`: its estimate of how much of the disc's detail is gone.

    They are fitted on swollen and flat discs that were obscured alike.
    """

    doubt: float = Field(ge=0, le=1)
    refuse: float = Field(ge=0, le=1)


class QualityLimits(Strict):
    """Haze and blur mimic swelling and also hide it.

    The defaults are for a model that cannot judge a picture itself. Each limit of `doubt` is then
    near the 5th percentile of gradable photographs, and each of `refuse` lies below nearly all.
    """

    refuse: Limits = Limits(visible=0.75, brightness=25, glare=0.4, sharpness=0.46, contrast=0.012)
    doubt: Limits = Limits(visible=0.95, brightness=45, glare=0.2, sharpness=0.6, contrast=0.037)
    least_detail: float = 0.7
    """A disc with less is doubted and never refused, since bad swelling also hides vessels."""
    most_banding: float = 0.04
    """A disc with more is doubted. A network can take a step between two colours for its margin."""
    lost_detail: DetailLimits | None = None
    """For a model with screening heads."""


class LocatorUsed(Strict):
    """The locator that cut a classifier's training crops."""

    name: str
    graph: str
    """The SHA-256 of its graph."""


class DataCredit(Strict):
    name: str
    cases: int
    credit: str = ""
    terms: str = ""


class ModelSpec(Strict):
    """A model's classes, rules and preprocessing. It cannot be built with a rule for no class.

    >>> import oculi
    >>> oculi.load().spec.policy.harmless
    ['no_swelling']
    """

    format_version: int = FORMAT_VERSION
    name: str
    summary: str = ""
    task: Literal["classification", "disc-location"]
    architecture: str
    options: dict[str, Any] = {}
    parameters: int = 0
    classes: list[str] = []
    preprocessing: Preprocessing
    locator: LocatorUsed | None = None
    quality: QualityLimits = Field(default_factory=QualityLimits)
    calibration: Calibration = Field(default_factory=Calibration)
    threshold: float = Field(default=0.95, ge=0, le=1)
    policy: Policy = Field(default_factory=Policy)
    repeat_spread: PositiveFloat | None = None
    """How far the log odds of harm differ between photographs of an unchanged disc, if measured."""
    data: list[DataCredit] = []
    results: dict[str, Any] = {}
    files: dict[str, str] = {}
    """The SHA-256 of each file."""

    @model_validator(mode="after")
    def _rules_name_classes(self) -> Self:
        self.policy.check(self.classes)
        check_classes("odds", list(self.calibration.odds), self.classes)
        return self

    def probabilities(self, logits: Floats) -> Floats:
        """The calibrated chance of each class, from the network's logits. Both are (classes,).

        >>> import oculi
        >>> round(float(oculi.load().spec.probabilities(np.zeros(3)).sum()), 6)
        1.0
        """
        is_harmless = np.isin(self.classes, self.policy.harmless)
        chances = self.calibration.apply(logits, self.classes)
        return self.calibration.screening.apply(chances, is_harmless)

    def chance_of_harm(self, probabilities: dict[str, float]) -> float:
        """Of all the classes that are not harmless, from a record's probabilities.

        >>> import oculi
        >>> oculi.load().spec.chance_of_harm({"no_swelling": 0.75, "edema": 0.25})
        0.25
        """
        harmless = self.policy.harmless
        return sum(chance for name, chance in probabilities.items() if name not in harmless)

    def to_json(self) -> bytes:
        """The content of `model.json`."""
        return (self.model_dump_json(indent=2) + "\n").encode()

    def fingerprint(self) -> str:
        """Everything here that can change a record. The model's id is made from it."""
        settings = self.model_dump(
            include={"classes", "preprocessing", "quality", "calibration", "threshold", "policy"},
            exclude_none=True,
        )
        return json.dumps([self.files.get(GRAPH), settings], sort_keys=True)
