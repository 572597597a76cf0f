"""A record as the content of a structured report: TID 1500, Measurement Report."""

import numpy as np
from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from oculi.models.policy import Policy
from oculi.pacs.source import MANUFACTURER, Source
from oculi.pacs.uids import IMPLEMENTATION_UID, derive_uid
from oculi.pipeline.predictor import Examination
from oculi.reports.wording import STATUS_WORDS

PRIVATE_SCHEME = "99OCULI"
_SIDES = {"R": codes.SCT.Right, "L": codes.SCT.Left, "B": codes.SCT.Bilateral}


def as_ascii(text: str) -> str:
    """Results keep the image's character set, and ASCII is what all of those share."""
    return text.replace("“", '"').replace("”", '"').encode("ascii", "xmlcharrefreplace").decode()


def measurement_report(
    source: Source,
    examination: Examination,
    *,
    key: str,
    threshold: float,
    policy: Policy,
    comments: list[str],
) -> Dataset:
    """The root of the content tree. `key` is unique to this result."""
    group = _group(source, examination, key, threshold, policy)
    group[0].ContentSequence.extend(
        sr.TextContentItem(codes.DCM.Comment, as_ascii(comment), "CONTAINS") for comment in comments
    )
    device = sr.DeviceObserverIdentifyingAttributes(IMPLEMENTATION_UID, name=MANUFACTURER)
    observer = sr.ObservationContext(
        observer_device_context=sr.ObserverContext(codes.DCM.Device, device)
    )
    return sr.MeasurementReport(observer, codes.SCT.ImagingProcedure, [group])[0]


def _group(
    source: Source, examination: Examination, key: str, threshold: float, policy: Policy
) -> sr.MeasurementsAndQualitativeEvaluations | sr.PlanarROIMeasurementsAndQualitativeEvaluations:
    """TID 1410 where there is a disc to outline, else TID 1501."""
    record, photograph = examination.record, examination.photograph
    name, _, version = as_ascii(record.model).rpartition("@")
    status = _private(record.status, STATUS_WORDS[record.status])
    content = {
        "tracking_identifier": sr.TrackingIdentifier(derive_uid(key, "finding"), "Optic disc"),
        "finding_type": _private(record.label, policy.label_words(record.label))
        if record.label
        else None,
        "finding_sites": [
            sr.FindingSite(codes.SCT.OpticNerveHead, laterality=_SIDES.get(source.eye))
        ],
        "algorithm_id": sr.AlgorithmIdentification(name, version, [f"threshold={threshold}"]),
        "qualitative_evaluations": [sr.QualitativeEvaluation(_private("status", "Status"), status)],
        "measurements": [
            sr.Measurement(
                _private(f"p_{label}", f"Probability: {policy.label_words(label)}"),
                chance,
                codes.UCUM.NoUnits,
            )
            for label, chance in (record.probabilities or {}).items()
        ],
    }
    if record.disc is None or photograph is None:
        image = sr.SourceImageForMeasurementGroup(source.sop_class, source.instance)
        return sr.MeasurementsAndQualitativeEvaluations(**content, source_images=[image])  # type: ignore[arg-type]
    disc = record.disc
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * (
        disc.width / 2,
        disc.height / 2,
    )
    outline = np.add(corners, (disc.cx, disc.cy)).clip(0, (photograph.width, photograph.height))
    region = sr.ImageRegion(
        "POLYLINE", outline, sr.SourceImageForRegion(source.sop_class, source.instance)
    )
    return sr.PlanarROIMeasurementsAndQualitativeEvaluations(**content, referenced_region=region)  # type: ignore[arg-type]


def _private(value: str, meaning: str) -> Code:
    return Code(
        as_ascii(value).replace("\\", "/"),
        PRIVATE_SCHEME,
        as_ascii(meaning).replace("\\", "/")[:64],
    )
