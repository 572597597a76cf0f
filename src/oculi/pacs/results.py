"""One examination as three DICOM objects: an Encapsulated PDF, a Secondary Capture and a structured report."""

import copy
import io
from dataclasses import replace
from datetime import datetime
from importlib.metadata import version
from typing import Any

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

from oculi.core.record import DISCLAIMER
from oculi.io.photograph import Photograph
from oculi.pacs.measurements import PRIVATE_SCHEME, as_ascii, measurement_report
from oculi.pacs.source import EYE_WORDS, MANUFACTURER, Source
from oculi.pacs.uids import IMPLEMENTATION_NAME, IMPLEMENTATION_UID, derive_uid, digest
from oculi.pipeline.predictor import Examination, Predictor
from oculi.reports.explanation import caveat
from oculi.reports.overlay import draw_overlay
from oculi.reports.referral import referral_pdf
from oculi.reports.wording import headline

SOP_CLASSES = {
    "pdf": uid.EncapsulatedPDFStorage,
    "overlay": uid.SecondaryCaptureImageStorage,
    "sr": uid.ComprehensiveSRStorage,
}
UNVERIFIED = "Not verified by a clinician"
_VERSION = version("oculi")


class Results:
    """The objects for one image. Their UIDs follow from the image and the answer, so a repeat is no second result."""

    def __init__(
        self,
        source: Source,
        identity: str,
        examination: Examination,
        predictor: Predictor,
        *,
        caution: str = "",
    ) -> None:
        record = replace(
            examination.record, input=source.instance
        )  # a local path means nothing in a PACS
        self.key = digest(identity, record.to_dict(), predictor.threshold, caution, _VERSION)
        self._source, self._predictor, self._caution = source, predictor, caution
        self._examination = replace(examination, record=record)
        self._now = datetime.now()
        policy = predictor.spec.policy
        remarks = [
            headline(record, policy),
            record.reason,
            caveat(record, policy),
            caution,
            UNVERIFIED,
            DISCLAIMER,
        ]
        self._comments = [remark for remark in remarks if remark]

    def encode(self) -> dict[str, bytes]:
        """A DICOM file for each key of `SOP_CLASSES`."""
        files = {}
        for kind, dataset in {
            "pdf": self._pdf(),
            "overlay": self._overlay(),
            "sr": self._report(),
        }.items():
            file = io.BytesIO()
            dataset.save_as(file, enforce_file_format=True)
            files[kind] = file.getvalue()
        return files

    def _pdf(self) -> Dataset:
        details = self._source.details | {"Verification": UNVERIFIED}
        if self._caution:
            details["Caution"] = self._caution
        document = referral_pdf(self._examination, self._predictor, details=details)
        return self._object(
            "pdf",
            "report",
            Modality="DOC",
            ConversionType="WSD",
            AcquisitionDateTime=None,
            BurnedInAnnotation="YES",
            ImageLaterality=self._source.eye,
            SourceInstanceSequence=[self._reference()],
            DocumentTitle=f"Oculi report, {EYE_WORDS[self._source.eye]}",
            ConceptNameCodeSequence=[],
            VerificationFlag="UNVERIFIED",
            MIMETypeOfEncapsulatedDocument="application/pdf",
            EncapsulatedDocument=document + b"\0" * (len(document) % 2),
            EncapsulatedDocumentLength=len(document),
        )

    def _overlay(self) -> Dataset:
        """An unreadable image gets a caption under a black panel: some viewers show nothing but pictures."""
        photograph = self._examination.photograph or Photograph(np.zeros((1, 1, 3), np.uint8), 1, 1)
        eye = self._source.eye
        dataset = self._object(
            "overlay",
            "overlay",
            Modality="OT",
            ConversionType="WSD",
            ImageType=["DERIVED", "SECONDARY"],
            BodyPartExamined="EYE",
            PatientOrientation=None,
            BurnedInAnnotation="NO",
            SourceImageSequence=[self._reference()],
            ImageComments=as_ascii("\r\n".join(self._comments)),
            **({"ImageLaterality": eye} if eye else {"Laterality": None}),
        )
        pixels = draw_overlay(
            replace(self._examination, photograph=photograph), self._predictor.spec.policy
        )
        dataset.set_pixel_data(pixels, "RGB", 8, generate_instance_uid=False)
        return dataset

    def _report(self) -> Dataset:
        source, threshold = self._source, self._predictor.threshold
        series = _item(SeriesInstanceUID=source.series, ReferencedSOPSequence=[self._reference()])
        dataset = self._object(
            "sr",
            "findings",
            Modality="SR",
            CompletionFlag="COMPLETE",
            VerificationFlag="UNVERIFIED",
            PreliminaryFlag="PRELIMINARY",
            PerformedProcedureCodeSequence=[],
            ReferencedPerformedProcedureStepSequence=[],
            CodingSchemeIdentificationSequence=[
                _item(CodingSchemeDesignator=PRIVATE_SCHEME, CodingSchemeName="Oculi's findings")
            ],
            CurrentRequestedProcedureEvidenceSequence=[
                _item(StudyInstanceUID=source.study, ReferencedSeriesSequence=[series])
            ],
        )
        dataset.update(
            measurement_report(
                source,
                self._examination,
                key=self.key,
                threshold=threshold,
                policy=self._predictor.spec.policy,
                comments=self._comments,
            )
        )
        return dataset

    def _object(self, kind: str, title: str, **tags: Any) -> Dataset:
        """What all three share. Each is alone in its series, because a series has one modality and one eye."""
        date, time = self._now.strftime("%Y%m%d"), self._now.strftime("%H%M%S")
        dataset = _item(
            SOPClassUID=SOP_CLASSES[kind],
            SOPInstanceUID=derive_uid(self.key, kind, "instance"),
            SeriesInstanceUID=derive_uid(self.key, kind, "series"),
            SeriesNumber=9001 + list(SOP_CLASSES).index(kind),
            SeriesDescription=f"Oculi {title}, {EYE_WORDS[self._source.eye]} (unverified)",
            InstanceNumber=1,
            SeriesDate=date,
            SeriesTime=time,
            ContentDate=date,
            ContentTime=time,
            Manufacturer=MANUFACTURER,
            ManufacturerModelName=as_ascii(self._predictor.model_id)[-64:],
            SoftwareVersions=_VERSION,
            **tags,
        )
        dataset.update(copy.deepcopy(self._source.filing))
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        dataset.file_meta.ImplementationClassUID = IMPLEMENTATION_UID
        dataset.file_meta.ImplementationVersionName = IMPLEMENTATION_NAME
        return dataset

    def _reference(self) -> Dataset:
        return _item(
            ReferencedSOPClassUID=self._source.sop_class,
            ReferencedSOPInstanceUID=self._source.instance,
        )


def _item(**tags: Any) -> Dataset:
    item = Dataset()
    for keyword, value in tags.items():
        setattr(item, keyword, value)
    return item
