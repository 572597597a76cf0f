"""The one predictor behind every interface."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from oculi.errors import OculiError, UnreadableError
from oculi.images.photograph import Photograph, Source
from oculi.inference.framing import Framing
from oculi.inference.geometry import Disc, Square
from oculi.inference.gradability import UngradableError
from oculi.inference.locator import Locator
from oculi.inference.model_folder import DEFAULT_LOCATOR, DEFAULT_MODEL, ModelFolder, open_model
from oculi.inference.parallel import map_in_order
from oculi.inference.preprocessing import Floats
from oculi.inference.record import Record
from oculi.inference.runtime import open_network

LOW_CONFIDENCE = "Low diagnostic confidence: clinical review recommended"
UNFAMILIAR = "Unlike the pictures this model learnt from: clinical review recommended"


@dataclass(frozen=True)
class Examination:
    """A record, with what is needed to draw it."""

    record: Record
    photograph: Photograph | None = None
    region: Square | None = None
    """What the classifier saw, in full-size pixels."""
    heat: Floats | None = None
    """Grad-CAM for the label over `region`, from 0 to 1. All 0 if no place speaks for the label."""


class Predictor:
    """Reads, locates, judges gradability, crops and classifies. Safe to share between threads."""

    def __init__(self, model: ModelFolder, locator: ModelFolder, *, threshold: float | None = None) -> None:
        if model.info.task != "classification" or locator.info.task != "disc-location":
            raise OculiError(f"Expected a classifier and a disc locator, not {model.path} and {locator.path}.")
        self.info = model.info
        self.threshold = model.info.threshold if threshold is None else threshold
        if not 0 <= self.threshold <= 1:
            raise OculiError(f"The threshold is a probability from 0 to 1, not {threshold}.")
        digest = hashlib.sha256((model.fingerprint() + locator.fingerprint()).encode()).hexdigest()
        self.model_id = f"{model.info.name}@{digest[:8]}"
        self._network, find = map_in_order(open_network, (model, locator))
        self._locator = Locator(find, locator.info.preprocessing)

    def predict(self, source: Source, *, disc: Disc | None = None, name: str | None = None) -> Record:
        """Answer for a path, a file's bytes or an RGB array. A bad picture gives a record, not an exception.

        `disc` replaces the locator's box, and `name` the record's `input`.
        """
        return self.examine(source, disc=disc, name=name).record

    def predict_many(self, sources: Iterable[Source]) -> Iterator[Record]:
        """One record for each source, in order, using every core."""
        return map_in_order(self.predict, sources)

    def examine(self, source: Source, *, disc: Disc | None = None, name: str | None = None) -> Examination:
        """As `predict`, but keep the pixels and the heat map."""
        name = _name_of(source) if name is None else name
        try:
            framing = Framing.read(source, self.info.preprocessing)
            doubts = framing.find_disc(self._locator, disc)
        except UnreadableError as error:
            return Examination(Record(input=name, status="error", reason=str(error), model=self.model_id))
        except UngradableError as error:
            box = _rounded(framing.disc)
            record = Record(input=name, status="ungradable", disc=box, reason=str(error), model=self.model_id)
            return Examination(record, framing.frame.photograph)
        square, region = framing.crop()
        outputs = self._network(image=self.info.preprocessing.normalize(square))
        record = self._decide(name, outputs, framing.disc, doubts)
        heat = outputs["maps"][self.info.classes.index(str(record.label))].clip(0, None)
        return Examination(record, framing.frame.photograph, region, heat / max(heat.max(), 1e-12))

    def _decide(self, name: str, outputs: dict[str, Floats], disc: Disc | None, doubts: list[str]) -> Record:
        calibration = self.info.calibration
        logits = outputs["logits"].astype(np.float64) / calibration.temperature
        logits += np.log([calibration.odds.get(name, 1) for name in self.info.classes])
        chances = np.exp(logits - np.logaddexp.reduce(logits)).round(6)
        label, confidence = self.info.classes[chances.argmax()], float(chances.max())
        reasons = list(doubts)
        if label in self.info.policy.always_review:
            reasons.insert(0, self.info.policy.always_review[label])
        if not confidence >= self.threshold:
            reasons.append(LOW_CONFIDENCE)
        elif outputs["familiarity"] < calibration.min_familiarity:
            reasons.append(UNFAMILIAR)
        return Record(
            input=name,
            status="review" if reasons else "ok",
            label=label,
            confidence=confidence,
            probabilities=dict(zip(self.info.classes, chances.tolist(), strict=True)),
            disc=_rounded(disc),
            reason=". ".join(reasons) or None,
            model=self.model_id,
        )


def load(
    model: str | Path = DEFAULT_MODEL, *, locator: str | Path = DEFAULT_LOCATOR, threshold: float | None = None
) -> Predictor:
    """Load a bundled model by name, or a model folder. A locator given as `model` serves the bundled classifier."""
    folder = open_model(model)
    if folder.info.task == "disc-location":
        return Predictor(open_model(DEFAULT_MODEL), folder, threshold=threshold)
    return Predictor(folder, open_model(locator), threshold=threshold)


def _name_of(source: Source) -> str:
    if isinstance(source, bytes | np.ndarray):
        return "<bytes>" if isinstance(source, bytes) else "<array>"
    return os.fspath(source)


def _rounded(disc: Disc | None) -> Disc | None:
    return disc and Disc(*(round(value, 1) for value in astuple(disc)))
