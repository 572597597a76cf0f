"""One examination as three DICOM objects: a PDF, an overlay and a structured report."""

import io
from dataclasses import replace
from datetime import datetime
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

from oculi.core.record import DISCLAIMER, Record
from oculi.io.photograph import Photograph
from oculi.pacs.source import MANUFACTURER, SourceImage
from oculi.pacs.structured_report import PRIVATE_SCHEME, StructuredReport, as_ascii
from oculi.pacs.uids import IMPLEMENTATION_NAME, IMPLEMENTATION_UID, derive_uid, digest
from oculi.pipeline.predictor import Examination, Predictor
from oculi.reports.explanation import caveat, other_eyes
from oculi.reports.overlay import draw_overlay
from oculi.reports.referral import MOST_LETTERS, Letter, image_referral
from oculi.reports.wording import headline

SOP_CLASSES = {
    "pdf": uid.EncapsulatedPDFStorage,
    "overlay": uid.SecondaryCaptureImageStorage,
    "sr": uid.ComprehensiveSRStorage,
}
UNVERIFIED = "Not verified by a clinician"
_LATERALITY_WORDS = {"R": "right eye", "L": "left eye", "B": "both eyes", "": "eye not stated"}
_BLACK = Photograph(np.zeros((1, 1, 3), np.uint8), 1, 1)
_VERSION = version("oculi")


class Results:
    """The objects for one image.

    Their UIDs follow from the image's fingerprint and the answer, so a repeat is no second result.
    """

    def __init__(
        self,
        source: SourceImage,
        fingerprint: str,
        examination: Examination,
        predictor: Predictor,
        *,
        caution: str = "",
    ) -> None:
        # A local path means nothing in a PACS, and an unreadable image's record knows no tags.
        record = replace(
            examination.record,
            input=source.instance,
            volume=_name_volume(examination.record, source),
            patient=examination.record.patient or source.identity.patient,
            eye=examination.record.eye or source.identity.eye,
            date=examination.record.date or source.identity.date,
        )
        self.key = digest(fingerprint, record.to_dict(), predictor.threshold, caution, _VERSION)
        self._source = source
        self._record = record
        self._examination = replace(examination, record=record, identity=source.identity)
        self._predictor = predictor
        self._policy = predictor.spec.policy
        self._caution = caution
        self._laterality = source.laterality(record.eye)
        self._eye_words = _LATERALITY_WORDS[self._laterality]
        self._shared_tags = _shared_tags(source, predictor.model_id)
        self._reference = _item(
            ReferencedSOPClassUID=source.sop_class, ReferencedSOPInstanceUID=source.instance
        )
        remarks = [
            headline(record, self._policy),
            f"Triage: {record.triage}",
            record.advice,
            record.reason,
            other_eyes(record, self._policy),
            caveat(record, self._policy),
            caution,
            UNVERIFIED,
            DISCLAIMER,
        ]
        self._comments = [remark for remark in remarks if remark]

    def encode(self) -> dict[str, bytes]:
        """A DICOM file for each key of `SOP_CLASSES`."""
        datasets = {"pdf": self._pdf(), "overlay": self._overlay(), "sr": self._report()}
        return {kind: _to_bytes(dataset) for kind, dataset in datasets.items()}

    def _pdf(self) -> Dataset:
        letter = Letter(
            notes=self._caution,
            details={
                "Accession": self._source.text("AccessionNumber")[:MOST_LETTERS],
                "Verification": UNVERIFIED,
            },
        )
        document = image_referral(self._examination, self._predictor, letter)
        return self._object(
            "pdf",
            "report",
            Modality="DOC",
            ConversionType="WSD",
            AcquisitionDateTime=None,
            BurnedInAnnotation="YES",
            ImageLaterality=self._laterality,
            SourceInstanceSequence=[self._reference],
            DocumentTitle=f"Oculi report, {self._eye_words}",
            ConceptNameCodeSequence=[],
            VerificationFlag="UNVERIFIED",
            MIMETypeOfEncapsulatedDocument="application/pdf",
            EncapsulatedDocument=document + b"\0" * (len(document) % 2),
            EncapsulatedDocumentLength=len(document),
        )

    def _overlay(self) -> Dataset:
        """Even an unreadable image gets one, since some viewers show nothing but pictures."""
        dataset = self._object(
            "overlay",
            "overlay",
            Modality="OT",
            ConversionType="WSD",
            ImageType=["DERIVED", "SECONDARY"],
            BodyPartExamined="EYE",
            PatientOrientation=None,
            SourceImageSequence=[self._reference],
            ImageComments=as_ascii("\r\n".join(self._comments)),
        )
        if self._laterality:
            dataset.ImageLaterality = self._laterality
        else:
            dataset.Laterality = None
        # The overlay shows the photograph, with any name burned into it, and any loss it has had.
        for keyword in ("BurnedInAnnotation", "LossyImageCompression"):
            if self._source.text(keyword) in ("YES", "NO", "00", "01"):
                setattr(dataset, keyword, self._source.text(keyword))
        shown = replace(self._examination, photograph=self._examination.photograph or _BLACK)
        pixels = draw_overlay(shown, self._policy)
        dataset.set_pixel_data(pixels, "RGB", 8, generate_instance_uid=False)
        return dataset

    def _report(self) -> Dataset:
        series = _item(
            SeriesInstanceUID=self._source.text("SeriesInstanceUID"),
            ReferencedSOPSequence=[self._reference],
        )
        study = _item(
            StudyInstanceUID=self._source.text("StudyInstanceUID"),
            ReferencedSeriesSequence=[series],
        )
        scheme = _item(CodingSchemeDesignator=PRIVATE_SCHEME, CodingSchemeName="Oculi's findings")
        dataset = self._object(
            "sr",
            "findings",
            Modality="SR",
            CompletionFlag="COMPLETE",
            VerificationFlag="UNVERIFIED",
            PreliminaryFlag="PRELIMINARY",
            PerformedProcedureCodeSequence=[],
            ReferencedPerformedProcedureStepSequence=[],
            CodingSchemeIdentificationSequence=[scheme],
            CurrentRequestedProcedureEvidenceSequence=[study],
        )
        report = StructuredReport(
            source=self._source,
            record=self._record,
            laterality=self._laterality,
            policy=self._policy,
            threshold=self._predictor.threshold,
            key=self.key,
            comments=self._comments,
        )
        dataset.update(report.content())
        return dataset

    def _object(self, kind: str, title: str, **tags: Any) -> Dataset:
        """Each has its own series, since a series has one modality and one eye."""
        description = f"Oculi {title}, {self._eye_words} (unverified): {self._record.triage}"
        dataset = _item(
            SOPClassUID=SOP_CLASSES[kind],
            SOPInstanceUID=derive_uid(self.key, kind, "instance"),
            SeriesInstanceUID=derive_uid(self.key, kind, "series"),
            SeriesNumber=9001 + list(SOP_CLASSES).index(kind),
            SeriesDescription=description,
            **tags,
        )
        dataset.update(self._shared_tags)
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        dataset.file_meta.ImplementationClassUID = IMPLEMENTATION_UID
        dataset.file_meta.ImplementationVersionName = IMPLEMENTATION_NAME
        return dataset


def _shared_tags(source: SourceImage, model_id: str) -> Dataset:
    """What all three objects hold: the patient, the study, the time and the equipment."""
    now = datetime.now()
    date = now.strftime("%Y%m%d")
    time = now.strftime("%H%M%S")
    equipment = {
        "Manufacturer": MANUFACTURER,
        "ManufacturerModelName": as_ascii(model_id)[-64:],
        "SoftwareVersions": _VERSION,
    }
    purpose = _item(
        CodeValue="109102", CodingSchemeDesignator="DCM", CodeMeaning="Processing Equipment"
    )
    contribution = _item(
        PurposeOfReferenceCodeSequence=[purpose],
        ContributionDateTime=date + time,
        ContributionDescription=DISCLAIMER,
        **equipment,
    )
    tags = _item(
        InstanceNumber=1,
        SeriesDate=date,
        SeriesTime=time,
        ContentDate=date,
        ContentTime=time,
        ContributingEquipmentSequence=[contribution],
        **equipment,
    )
    tags.update(source.filing)
    return tags


def _name_volume(record: Record, source: SourceImage) -> str | None:
    """By its UID if it is the source itself, and otherwise without its folder."""
    if record.volume is None:
        return None
    return source.instance if record.volume == record.input else PurePath(record.volume).name


def _item(**tags: Any) -> Dataset:
    item = Dataset()
    for keyword, value in tags.items():
        setattr(item, keyword, value)
    return item


def _to_bytes(dataset: Dataset) -> bytes:
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()
