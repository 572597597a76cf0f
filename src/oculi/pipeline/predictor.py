"""The one predictor behind every interface: prepare, run, decide."""

import datetime
import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from oculi.core.arrays import Floats
from oculi.core.case import Case
from oculi.core.disc import Disc
from oculi.core.errors import OculiError
from oculi.core.geometry import Square
from oculi.core.identity import Identity
from oculi.core.parallel import map_in_batches
from oculi.core.record import Record
from oculi.io.photograph import Photograph, Source
from oculi.models.clinical import tidy_name
from oculi.models.folder import DEFAULT_MODEL, ModelFolder, open_model
from oculi.models.runtime import Tensors
from oculi.pipeline.classifier import Classifier
from oculi.pipeline.decide import Decider
from oculi.pipeline.explanation import ScanEvidence, image_heat, scan_evidence
from oculi.pipeline.fields import Field
from oculi.pipeline.locator import Locator
from oculi.pipeline.patients import PatientAnswer, by_patient
from oculi.pipeline.prepare import Preparer, failed
from oculi.pipeline.request import Request
from oculi.pipeline.views import Prepared

Input = Source | Case | Request
"""A photograph alone, a manifest's case, or a request that an interface built."""


@dataclass(frozen=True)
class Examination:
    """A record, with what is needed to draw the eye that fills it."""

    record: Record
    photograph: Photograph | None = None
    region: Square | None = None
    """What the classifier saw, in full-size pixels."""
    heat: Floats | None = None
    """Where `region` speaks for the label, from 0 to 1. All 0 if no place does."""
    scans: ScanEvidence | None = None
    camera_field: Field | None = None
    """The part of `photograph` that shows this eye."""
    identity: Identity = field(default_factory=Identity)
    """As settled, with the name and date of birth, which no record holds."""
    is_disputed: bool = False
    """Whether the record is an error because sources disagree about the patient, eye or date."""


class Predictor:
    """Grades cases with one model. Make one with `oculi.load`. Threads may share it."""

    def __init__(
        self, model: ModelFolder, locator: ModelFolder, *, threshold: float | None = None
    ) -> None:
        if model.spec.task != "classification" or locator.spec.task != "disc-location":
            raise OculiError(
                f"Expected a classifier and a disc locator, not {model.path} and {locator.path}."
            )
        self.model = model
        self.locator = locator
        self.spec = model.spec
        self.threshold = model.spec.threshold if threshold is None else threshold
        if not 0 <= self.threshold <= 1:
            raise OculiError(f"The threshold is a probability from 0 to 1, not {threshold}.")
        fingerprint = model.spec.fingerprint() + locator.spec.fingerprint()
        self.model_id = f"{model.spec.name}@{hashlib.sha256(fingerprint.encode()).hexdigest()[:8]}"

        with ThreadPoolExecutor(1) as pool:
            loading = pool.submit(Locator, locator)
            self._classifier = Classifier(model)
        self.preparer = Preparer(self.spec.preprocessing, loading.result(), self.spec.quality)
        self._decider = Decider(self.spec, self.threshold, self.model_id)

    @property
    def takes_volume(self) -> bool:
        return self.spec.preprocessing.volume is not None

    def check_clinical(self, names: Iterable[str]) -> None:
        """Raise OculiError unless this model reads each of these items of clinical history."""
        read = [column.name for column in self.spec.preprocessing.clinical or ()]
        for name in names:
            if tidy_name(name) not in read:
                known = f"It reads: {', '.join(read)}." if read else "It reads only pictures."
                raise OculiError(f"This model has no clinical input '{name}'. {known}")

    def predict(
        self,
        source: Source | None = None,
        *,
        volume: Source | None = None,
        disc: Disc | None = None,
        name: str | None = None,
        patient: str | None = None,
        eye: str | None = None,
        date: str | datetime.date | None = None,
        clinical: Mapping[str, object] | None = None,
    ) -> Record:
        """Answer for one case. A bad picture gives a record, not an exception.

        Args:
            source: The photograph, as a path, a file's bytes or an RGB array.
            volume: The same eye's OCT volume, for a model that takes one. It may also be a folder
                of B-scans, or an array of (B-scan, depth, width).
            disc: A box to use instead of the locator's.
            name: The record's `input`, if not the path.
            patient: The patient's id. If a file states another, the record is an `error`.
            eye: `OD` or `OS`, or words such as `right`. It is checked likewise.
            date: The day of the photograph, year first. It is checked likewise.
            clinical: For a model that reads a history, such as `{"age": 54, "sex": None}`.

        >>> from oculi.example import PHOTOGRAPH
        >>> load().predict(PHOTOGRAPH, eye="left").label
        'no_swelling'
        """
        self.check_clinical(clinical or ())
        request = Request.typed(
            source,
            volume=volume,
            disc=disc,
            name=name,
            patient=patient,
            eye=eye,
            date=date,
            clinical=clinical,
        )
        return self.examine(request, explain=False).record

    def predict_many(self, inputs: Iterable[Input]) -> Iterator[Record]:
        """One record for each input, in order, using every core.

        >>> from oculi.example import PHOTOGRAPH
        >>> [record.status for record in load().predict_many([PHOTOGRAPH, b"not a picture"])]
        ['ok', 'error']
        """

        def records(batch: list[Input]) -> list[Record]:
            return [each.record for each in self.examine_batch(batch, explain=False)]

        return map_in_batches(records, inputs)

    def by_patient(self, records: Iterable[Record]) -> list[PatientAnswer]:
        """One answer for each patient and date among this model's records, the most urgent first.

        >>> from oculi.example import PHOTOGRAPH
        >>> predictor = load()
        >>> [answer] = predictor.by_patient([predictor.predict(PHOTOGRAPH, patient="7", eye="OS")])
        >>> print(answer.triage, answer.advice.split(". ")[0])
        retake There is no photograph of the right eye (OD)
        """
        return by_patient(records, self.spec.policy)

    def examine(self, item: Input, *, explain: bool = True) -> Examination:
        """Answer for one input, and keep its pixels. `explain` adds the heat maps.

        >>> from oculi.example import PHOTOGRAPH
        >>> float(load().examine(PHOTOGRAPH).heat.max())
        1.0
        """
        [examination] = self.examine_batch([item], explain=explain)
        return examination

    def examine_batch(self, items: Sequence[Input], *, explain: bool = True) -> list[Examination]:
        """As `examine`, with each network run once on all the inputs, which are all in memory."""
        cases = self.preparer.prepare([Request.of(item) for item in items])
        gradable = [view for case in cases for view in case.views if view.refusal is None]
        outputs = iter(self._classifier.run(gradable))
        return [
            self._conclude(
                case, [None if view.refusal else next(outputs) for view in case.views], explain
            )
            for case in cases
        ]

    def fail(self, item: Input, reason: str) -> Record:
        """The `error` record for an input that something other than its content kept unread."""
        request = Request.of(item)
        return self._decider.record(failed(request, reason, dict(request.stated)), [])

    def _conclude(
        self, case: Prepared, outputs: list[Tensors | None], explain: bool
    ) -> Examination:
        findings = list(map(self._decider.finding, case.views, outputs))
        record = self._decider.record(case, findings)
        examination = Examination(record, identity=case.identity, is_disputed=case.is_disputed)
        if not findings:
            return examination
        chosen = self._decider.most_urgent(findings)
        view = case.views[chosen]
        answer = outputs[chosen]
        if seen := view.camera_field:
            examination = replace(examination, photograph=seen.photograph, camera_field=seen)
        if answer is None or record.label is None:
            return examination
        examination = replace(examination, region=view.region)
        if not explain:
            return examination
        heat = image_heat(self._classifier, view, answer, record.label)
        scans = scan_evidence(self._classifier, view, answer, record.label)
        return replace(examination, heat=heat, scans=scans)


def load(
    model: str | Path = DEFAULT_MODEL,
    *,
    locator: str | Path | None = None,
    threshold: float | None = None,
) -> Predictor:
    """Load a model.

    Args:
        model: A bundled model's name, or a model folder. A locator given here serves the bundled
            classifier.
        locator: Another disc locator than the one that the model was trained with.
        threshold: Answers less confident than this go to review. Default: the model's.

    >>> load().spec.classes
    ['no_swelling', 'edema', 'pseudopapilledema']
    """
    folder = open_model(model)
    if folder.spec.task == "disc-location":
        return Predictor(open_model(DEFAULT_MODEL), folder, threshold=threshold)
    finder = folder.open_locator() if locator is None else open_model(locator)
    return Predictor(folder, finder, threshold=threshold)
