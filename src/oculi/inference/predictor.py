"""The one predictor behind every interface."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from oculi.errors import OculiError, UnreadableError
from oculi.images.photograph import Photograph, Source
from oculi.images.volumes import is_volume
from oculi.inference.framing import Framing
from oculi.inference.geometry import Disc, Square
from oculi.inference.gradability import UngradableError
from oculi.inference.locator import Locator
from oculi.inference.model_folder import DEFAULT_LOCATOR, DEFAULT_MODEL, ModelFolder, open_model
from oculi.inference.occlusion import ScanEvidence, weigh_scans
from oculi.inference.pairing import VOLUME_UNUSED, Pair, network_inputs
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
    scans: ScanEvidence | None = None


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

    @property
    def takes_volume(self) -> bool:
        return self.info.preprocessing.volume is not None

    def predict(
        self,
        source: Source | None = None,
        *,
        volume: Source | None = None,
        disc: Disc | None = None,
        name: str | None = None,
        eye: str | None = None,
    ) -> Record:
        """Answer for a path, a file's bytes or an RGB array. A bad picture gives a record, not an exception.

        `volume` may also be a folder of B-scans, or an array of (B-scan, depth, width), and must be of the same
        `eye`. `disc` replaces the locator's box, and `name` the record's `input`.
        """
        return self.examine(source, volume=volume, disc=disc, name=name, eye=eye, explain=False).record

    def predict_many(self, sources: Iterable[Source]) -> Iterator[Record]:
        """One record for each source, in order, using every core."""
        return map_in_order(self.predict, sources)

    def examine(
        self,
        source: Source | None = None,
        *,
        volume: Source | None = None,
        disc: Disc | None = None,
        name: str | None = None,
        eye: str | None = None,
        explain: bool = True,
    ) -> Examination:
        """As `predict`, but keep the pixels and the heat maps. `scans` costs more passes, so it needs `explain`."""
        name = _name_of(volume if source is None else source) if name is None else name
        try:
            if source is None and (volume is None or not self.takes_volume):
                raise UnreadableError("This model needs a photograph, and the case has none")
            if self.takes_volume:
                return self._examine_pair(source, volume, name, eye, explain)
            assert source is not None
            return self._examine_photograph(source, disc, name, [] if volume is None else [VOLUME_UNUSED])
        except UnreadableError as error:
            return Examination(Record(input=name, status="error", reason=str(error), model=self.model_id))

    def _examine_photograph(self, source: Source, disc: Disc | None, name: str, doubts: list[str]) -> Examination:
        framing = Framing.read(source, self.info.preprocessing)
        try:
            doubts = framing.find_disc(self._locator, disc) + doubts
        except UngradableError as error:
            return Examination(self._refuse(name, error, framing.disc), framing.frame.photograph)
        square, region = framing.crop()
        outputs = self._network(image=self.info.preprocessing.normalize(square))
        record = self._decide(name, outputs, framing.disc, doubts)
        heat = _heat(outputs["maps"][self.info.classes.index(str(record.label))])
        return Examination(record, framing.frame.photograph, region, heat)

    def _examine_pair(
        self, image: Source | None, volume: Source | None, name: str, eye: str | None, explain: bool
    ) -> Examination:
        if volume is None and image is not None and is_volume(image):
            image, volume = None, image
        pair = Pair.read(image, volume, self.info.preprocessing, eye)
        try:
            pair.check()
        except UngradableError as error:
            return Examination(self._refuse(name, error, None), pair.photograph)

        def run(case: Pair) -> dict[str, Floats]:
            return self._network(**network_inputs(self.info.preprocessing, *case.pixels()))

        outputs = run(pair)
        record = self._decide(name, outputs, None, pair.doubts)
        label = self.info.classes.index(str(record.label))

        def log_odds(case: Pair) -> float:
            logits = (outputs if case is pair else run(case))["logits"] / self.info.calibration.temperature
            return float(logits[label] - np.logaddexp.reduce(np.delete(logits, label)))

        image_heat, scan_heat = (_heat(maps[label] - maps.mean(0)) for maps in outputs["maps"])
        scans = None
        if explain and pair.scans is not None:
            scans = ScanEvidence(pair.scans, pair.numbers, weigh_scans(pair, log_odds), scan_heat)
        return Examination(record, pair.photograph, pair.region, image_heat if pair.region else None, scans)

    def _refuse(self, name: str, error: UngradableError, disc: Disc | None) -> Record:
        return Record(input=name, status="ungradable", disc=_rounded(disc), reason=str(error), model=self.model_id)

    def _decide(self, name: str, outputs: dict[str, Floats], disc: Disc | None, doubts: list[str]) -> Record:
        calibration = self.info.calibration
        chances = calibration.apply(outputs["logits"], self.info.classes).round(6)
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


def _heat(evidence: Floats) -> Floats:
    heat = evidence.clip(0, None)
    return heat / max(heat.max(), 1e-12)


def _name_of(source: Source | None) -> str:
    if source is None:
        return "<nothing>"
    if isinstance(source, bytes | np.ndarray):
        return "<bytes>" if isinstance(source, bytes) else "<array>"
    return os.fspath(source)


def _rounded(disc: Disc | None) -> Disc | None:
    return disc and Disc(*(round(value, 1) for value in astuple(disc)))
