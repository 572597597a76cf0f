"""A record as the content of a structured report: TID 1500, Measurement Report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from oculi.core.disc import Disc
from oculi.core.record import Finding, Record
from oculi.models.policy import Policy
from oculi.pacs.source import MANUFACTURER, SourceImage
from oculi.pacs.uids import IMPLEMENTATION_UID, derive_uid
from oculi.reports.wording import STATUS_WORDS, TONES

PRIVATE_SCHEME = "99OCULI"
_SIDES = {"R": codes.SCT.Right, "L": codes.SCT.Left, "B": codes.SCT.Bilateral}


def as_ascii(text: str) -> str:
    """Results keep the image's character set, and ASCII is what all of those share."""
    return text.replace("“", '"').replace("”", '"').encode("ascii", "xmlcharrefreplace").decode()


@dataclass(frozen=True, kw_only=True)
class StructuredReport:
    """A measurement group for each eye in the image, the most urgent first."""

    source: SourceImage
    record: Record
    laterality: str
    policy: Policy
    threshold: float
    key: str
    """Unique to this result."""
    comments: list[str]

    def content(self) -> Dataset:
        """The root of the content tree."""
        findings = [self.record, *self.record.other_discs]
        groups = [self._group(finding, number) for number, finding in enumerate(findings)]
        groups[0][0].ContentSequence.extend(
            sr.TextContentItem(codes.DCM.Comment, as_ascii(comment), "CONTAINS")
            for comment in self.comments
        )
        device = sr.DeviceObserverIdentifyingAttributes(IMPLEMENTATION_UID, name=MANUFACTURER)
        observer = sr.ObservationContext(
            observer_device_context=sr.ObserverContext(codes.DCM.Device, device)
        )
        return sr.MeasurementReport(observer, codes.SCT.ImagingProcedure, groups)[0]

    def _group(self, finding: Finding, number: int) -> Any:
        """TID 1410 where there is a disc to outline, or else TID 1501."""
        words = self.policy.label_words
        name, _, version = as_ascii(self.record.model).rpartition("@")
        # Nothing says which of several discs is which eye.
        side = None if self.record.other_discs else _SIDES.get(self.laterality)
        status = _private(finding.status, STATUS_WORDS[finding.status])
        triage = _private(finding.triage.value, TONES[finding.triage].word)
        tracking_uid = derive_uid(self.key, "finding", number)
        content: dict[str, Any] = {
            "tracking_identifier": sr.TrackingIdentifier(tracking_uid, "Optic disc"),
            "finding_type": finding.label and _private(finding.label, words(finding.label)),
            "finding_sites": [sr.FindingSite(codes.SCT.OpticNerveHead, laterality=side)],
            "algorithm_id": sr.AlgorithmIdentification(
                name, version, [f"threshold={self.threshold}"]
            ),
            "qualitative_evaluations": [
                sr.QualitativeEvaluation(_private("status", "Status"), status),
                sr.QualitativeEvaluation(_private("triage", "Triage"), triage),
            ],
            "measurements": [
                sr.Measurement(
                    _private(f"p_{label}", f"Probability: {words(label)}"),
                    chance,
                    codes.UCUM.NoUnits,
                )
                for label, chance in (finding.probabilities or {}).items()
            ],
        }
        frames = [finding.frame + 1] if finding.disc and self.source.frames > 1 else None
        reference = (self.source.sop_class, self.source.instance, frames)
        if finding.disc is None:
            image = sr.SourceImageForMeasurementGroup(*reference)
            return sr.MeasurementsAndQualitativeEvaluations(**content, source_images=[image])
        outline = self._outline(finding.disc)
        region = sr.ImageRegion("POLYLINE", outline, sr.SourceImageForRegion(*reference))
        return sr.PlanarROIMeasurementsAndQualitativeEvaluations(
            **content, referenced_region=region
        )

    def _outline(self, disc: Disc) -> np.ndarray:
        """The disc's box as a closed line of (column, row) points within the image."""
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
        points = (disc.cx, disc.cy) + corners * (disc.width / 2, disc.height / 2)
        return points.clip(0, (self.source.header.Columns, self.source.header.Rows))


def _private(value: str, meaning: str) -> Code:
    """A code of Oculi's own. A backslash would part a DICOM value in two."""
    value, meaning = (as_ascii(text).replace("\\", "/") for text in (value, meaning))
    return Code(value, PRIVATE_SCHEME, meaning[:64])
